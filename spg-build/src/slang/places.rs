//! Pairs each declaration with its variable in the SPIR-V.

use std::collections::HashSet;

use spg_abi::{Block, BlockPlace, Descriptor};
use spg_spirv::reflect::{Content, Variable};

use super::json::{self, DESCRIPTORS, SETS};

/// slangc's name for the block of loose globals, and its prefix for resources within them.
pub(super) const GLOBALS: &str = "globalParams";
/// The same for an entry point's parameters.
pub(super) const PARAMETERS: &str = "entryPointParams";

/// A uniform block's size, and its start in a launch's data, are multiples of this.
const BLOCK_ALIGN: usize = 16;

/// Where the JSON puts a declaration. Its indices are relative, and add up on the way down.
#[derive(Clone, Debug, Default)]
pub(super) struct Position {
    /// The names on the way to it, joined by dots.
    pub(super) path: String,
    set: u32,
    binding: u32,
    /// The set of a `ParameterBlock` here.
    own_set: u32,
}

impl Position {
    pub(super) fn named(name: &str) -> Self {
        Self { path: name.to_owned(), ..Self::default() }
    }

    pub(super) fn child(&self, variable: &json::Variable) -> Self {
        let (space, index) = variable.place(DESCRIPTORS).map_or((0, 0), |place| (place.space, place.index));
        let dot = if self.path.is_empty() || variable.name.is_empty() { "" } else { "." };
        Self {
            path: format!("{}{dot}{}", self.path, variable.name),
            set: self.set.saturating_add(space),
            binding: self.binding.saturating_add(index),
            own_set: self.own_set.saturating_add(variable.place(SETS).map_or(0, |place| place.index)),
        }
    }

    /// The start of the set that a `ParameterBlock` here opens.
    pub(super) fn in_own_set(&self) -> Self {
        Self { set: self.own_set, binding: 0, ..self.clone() }
    }

    pub(super) fn descriptor(&self) -> Descriptor {
        Descriptor { set: self.set, binding: self.binding }
    }

    /// The path as the user would write it.
    pub(super) fn shown(&self) -> &str {
        self.path.strip_prefix(PARAMETERS).and_then(|path| path.strip_prefix('.')).unwrap_or(&self.path)
    }

    fn names(&self, variable: &Variable) -> bool {
        let loose = variable.name.strip_prefix(GLOBALS).and_then(|name| name.strip_prefix('.'));
        variable.name == self.path || loose == Some(&self.path)
    }
}

/// The variables of the SPIR-V that no declaration has claimed yet, and the descriptors that are spoken for.
pub(super) struct Places {
    pub(super) unclaimed: Vec<Variable>,
    taken: HashSet<Descriptor>,
    /// Globals of different namespaces that share a name, which only their descriptors tell apart.
    ambiguous: HashSet<String>,
}

impl Places {
    pub(super) fn new(variables: &[Variable], globals: &[json::Variable]) -> Self {
        let descriptor = |variable: &Variable| match variable.place {
            BlockPlace::Uniform(descriptor) => Some(descriptor),
            BlockPlace::PushConstants => None,
        };
        let mut seen = HashSet::new();
        let ambiguous = globals.iter().map(|it| it.name.clone()).filter(|name| !seen.insert(name.clone())).collect();
        Self { unclaimed: variables.to_vec(), taken: variables.iter().filter_map(descriptor).collect(), ambiguous }
    }

    /// The index in `unclaimed` of the variable declared at `position`. There is none if the shader does not use it.
    ///
    /// The name leads, since the JSON's indices are wrong for an entry point's own resources.
    pub(super) fn find(&self, position: &Position) -> Option<usize> {
        let is_placed = |it: &Variable| it.place == BlockPlace::Uniform(position.descriptor());
        let is_unique = !self.ambiguous.contains(position.path.split('.').next().unwrap_or_default());
        let exact = self.unclaimed.iter().position(|it| is_placed(it) && (position.names(it) || it.name.is_empty()));
        exact.or_else(|| self.unclaimed.iter().position(|it| is_unique && position.names(it)))
    }

    pub(super) fn claim(&mut self, position: &Position) -> Option<Variable> {
        self.find(position).map(|index| self.unclaimed.remove(index))
    }

    /// Claims every variable that is part of the declaration at `position` or holds it. Returns whether any was.
    pub(super) fn claim_around(&mut self, position: &Position) -> bool {
        let within = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'));
        let count = self.unclaimed.len();
        self.unclaimed.retain(|variable| {
            let name = variable.name.strip_prefix(GLOBALS).map_or(&*variable.name, |it| it.trim_start_matches('.'));
            let holds_it =
                matches!(variable.content, Content::Unbindable(_)) && (name.is_empty() || within(&position.path, name));
            !(position.names(variable) || within(name, &position.path) || holds_it)
        });
        self.unclaimed.len() < count
    }

    /// A descriptor for a declaration that the shader does not use: its own, or else the next that is free.
    pub(super) fn reserve(&mut self, position: &Position) -> Descriptor {
        let mut descriptor = position.descriptor();
        while !self.taken.insert(descriptor) {
            descriptor.binding = descriptor.binding.wrapping_add(1);
        }
        descriptor
    }
}

/// Where an entry point's parameters start: after the globals of set 0, and after their parameter blocks.
pub(super) fn parameters_start(globals: &[json::Variable]) -> Position {
    let after = |unit: &str| {
        let places = globals.iter().filter_map(|global| global.place(unit)).filter(|place| place.space == 0);
        places.map(|place| place.index.saturating_add(1)).max()
    };
    let (binding, own_set) = (after(DESCRIPTORS).unwrap_or(0), after(SETS).unwrap_or(1));
    Position { binding, own_set, ..Position::named(PARAMETERS) }
}

/// Where the block of loose globals goes: the first binding of set 0 that no global starts at.
pub(super) fn globals_block(globals: &[json::Variable]) -> Position {
    let starts: HashSet<_> =
        globals.iter().filter_map(|it| it.place(DESCRIPTORS)).map(|it| (it.space, it.index)).collect();
    let binding = (0..).find(|&binding| !starts.contains(&(0, binding))).unwrap_or(0);
    Position { binding, ..Position::named(GLOBALS) }
}

/// Adds a block of `size` bytes to the end of a launch's data, and returns where it starts.
pub(super) fn add_block(blocks: &mut Vec<Block>, name: &str, size: usize, place: BlockPlace) -> usize {
    let offset = data_size(blocks).next_multiple_of(BLOCK_ALIGN);
    let size = size.next_multiple_of(if place == BlockPlace::PushConstants { 4 } else { BLOCK_ALIGN });
    blocks.push(Block { name: name.to_owned(), offset, size, place });
    offset
}

pub(super) fn data_size(blocks: &[Block]) -> usize {
    blocks.last().map_or(0, |last| last.offset + last.size)
}

/// Says so if two variables of one entry point are in the same place.
pub(super) fn clash(variables: &[Variable]) -> Option<String> {
    let (first, second) = variables.iter().enumerate().find_map(|(index, second)| {
        variables[..index]
            .iter()
            .find(|first| first.place == second.place && first.name != second.name)
            .zip(Some(second))
    })?;
    let shown = |variable: &Variable| match &*variable.name {
        PARAMETERS => "the entry point's uniform parameters".to_owned(),
        GLOBALS => "the loose uniforms".to_owned(),
        name => format!("`{name}`"),
    };
    let (first_name, second_name) = (shown(first), shown(second));
    Some(match first.place {
        BlockPlace::PushConstants => format!(
            "{first_name} and {second_name} are both push constants, but a shader has only one such block; merge \
             them, or make one a plain `ConstantBuffer`"
        ),
        BlockPlace::Uniform(Descriptor { set, binding }) => {
            format!("{first_name} and {second_name} share binding {binding} of set {set}; give each its own")
        }
    })
}
