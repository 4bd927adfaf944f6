//! A Slang launch's binders, matched to the shader's descriptors: by kind in a flat list, by slot in a group.

use std::iter::Peekable;
use std::sync::Arc;

use spg_abi::rules::Rule;
use spg_abi::{Backing, Block, BlockPlace, Descriptor, Field, Leaf, ResourceKind, ResourceType, Type};
use spg_runtime::by_name::Argument;
use spg_runtime::raw::checking::{Finding, Given};

use super::block::{Leaves, holds};
use super::translator::{Param, Translator};
use crate::item::{self, Binder, Bound, Item, Kind};

/// Something that the shader needs bound.
struct Need<'a> {
    path: String,
    field: &'a Field,
    /// `None` for push constants.
    descriptor: Option<Descriptor>,
    what: What<'a>,
    class: Class,
}

#[derive(Clone, Copy)]
enum What<'a> {
    /// With its index among the leaves.
    Resource(usize, &'a ResourceType),
    Block(&'a Block),
}

/// A kind of descriptor, with whether the shader writes it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Block,
    Sampler,
    Scene,
    Texture(bool),
    Storage(bool),
    Typed(bool),
}

impl<'a> Translator<'a> {
    pub(super) fn slang_arguments(&mut self) -> Option<Argument<'static>> {
        let all = self.interface.leaves();
        let mut needs = self.needs(&all);
        self.allow_read_binders(&mut needs);
        let mut leaves = Leaves { arguments: vec![None; all.len()], all };
        let mut given: Vec<Option<&Arc<Item>>> = vec![None; needs.len()];
        let (flat, is_bare_spirv) = (&self.launch.arguments, self.context.is_bare_spirv);
        let extra = match self.launch.groups.is_empty() {
            true if is_bare_spirv && match_by_position(&needs, &mut given, flat) => Vec::new(),
            true => match_by_kind(&needs, &mut given, flat),
            false => self.match_by_slot(&needs, &mut given)?,
        };
        given.iter().flatten().for_each(|item| self.settle_backing(item));
        for (need, item) in needs.iter().zip(given) {
            self.supply(need, item, &mut leaves);
        }
        let is_harmless = |item: &Item| match (&item.kind, class_of(item)) {
            (Kind::Block(values), _) if values.is_empty() => true,
            // It may be for a declaration that the compiler dropped.
            (_, Some(class)) => is_bare_spirv && needs.iter().all(|need| need.class != class),
            _ => false,
        };
        for item in extra.into_iter().filter(|item| !is_harmless(item)) {
            let expected = format!("{} binding{}", needs.len(), if needs.len() == 1 { "" } else { "s" });
            let found = format!("{item}, for which it declares nothing");
            let violation = Rule::ArgumentCount.broken(expected, found, "remove it, or declare it in the shader");
            self.add(Finding { violation, parameter: None, line: self.line_of(item) });
        }
        let mut filled = leaves.all.iter().zip(leaves.arguments).peekable();
        let params = self.interface.params.iter().map(|param| assemble(&param.ty, &mut filled));
        Some(self.at_launch(Given::List(params.collect())))
    }

    /// The shader's blocks and resources, each in the order of declaration.
    fn needs(&self, leaves: &[Leaf<'a>]) -> Vec<Need<'a>> {
        let mut needs = Vec::new();
        for block in &self.interface.blocks {
            let Some(first) = leaves.iter().find(|leaf| holds(block, leaf)) else { continue };
            let param = self.interface.params.iter().find(|param| !block.name.is_empty() && param.name == block.name);
            let descriptor = if let BlockPlace::Uniform(descriptor) = block.place { Some(descriptor) } else { None };
            let (path, field) = param.map_or((&first.path, first.field), |param| (&param.name, param));
            needs.push(Need { path: path.clone(), field, descriptor, what: What::Block(block), class: Class::Block });
        }
        for (index, leaf) in leaves.iter().enumerate() {
            if let Type::Resource(resource) = leaf.ty {
                let what = What::Resource(index, resource);
                needs.push(Need {
                    path: leaf.path.clone(),
                    field: leaf.field,
                    descriptor: resource.descriptor,
                    what,
                    class: Class::of(resource),
                });
            }
        }
        needs
    }

    /// `RW` resources that are never written may have binders without `RW`, if all those of their kind do.
    fn allow_read_binders(&self, needs: &mut [Need]) {
        let is_unwritten = |need: &Need| need.descriptor.is_some_and(|it| self.interface.unwritten.contains(&it));
        for kind in [Class::Texture, Class::Storage, Class::Typed] {
            let reads = |need: &Need| need.class == kind(false) || (need.class == kind(true) && is_unwritten(need));
            let binders = self.launch.bindings().filter(|item| class_of(item) == Some(kind(false))).count();
            if binders == needs.iter().filter(|need| reads(need)).count() {
                needs.iter_mut().filter(|need| reads(need)).for_each(|need| need.class = kind(false));
            }
        }
    }

    /// Gives the entries that have no slot, unless the groups themselves are wrong.
    fn match_by_slot(&mut self, needs: &[Need], given: &mut [Option<&'a Arc<Item>>]) -> Option<Vec<&'a Arc<Item>>> {
        let mut spaces: Vec<u32> = needs.iter().filter_map(|need| Some(need.descriptor?.set)).collect();
        spaces.sort_unstable();
        spaces.dedup();
        let (mut stated, mut extra) = (Vec::new(), Vec::new());
        for group in &self.launch.groups {
            let Kind::Group { entries, space } = &group.kind else { continue };
            let only =
                (spaces.len() < 2 && self.launch.groups.len() == 1).then(|| spaces.first().copied().unwrap_or(0));
            let is_known = |set: &u32| spaces.contains(set) || spaces.is_empty() || self.context.is_bare_spirv;
            let set = match space.or(only) {
                Some(set) if is_known(&set) && !stated.contains(&set) => set,
                wrong => {
                    let title = match wrong {
                        None => "this group must state its space".to_owned(),
                        Some(set) if stated.contains(&set) => format!("two groups state space {set}"),
                        Some(set) => format!("a group states space {set}, where the shader declares nothing"),
                    };
                    let spaces: Vec<String> = spaces.iter().map(u32::to_string).collect();
                    let help = format!(
                        "give one `slang.bind(list, space)` for each of the shader's spaces: {}",
                        spaces.join(", ")
                    );
                    return self.refuse(group.line, &title, &help);
                }
            };
            stated.push(set);
            // The entries for an array of resources share its slot.
            let mut entries = entries.iter();
            for binding in 0.. {
                let here = Some(Descriptor { set, binding });
                let at_slot: Vec<usize> = (0..needs.len()).filter(|&index| needs[index].descriptor == here).collect();
                let Some(first) = entries.next() else { break };
                let pushed =
                    (0..needs.len()).find(|&index| needs[index].descriptor.is_none() && given[index].is_none());
                match (at_slot.split_first(), pushed.filter(|_| class_of(first) == Some(Class::Block))) {
                    (Some((&index, rest)), _) => {
                        given[index] = Some(first);
                        rest.iter().for_each(|&index| given[index] = entries.next());
                    }
                    (None, Some(index)) => given[index] = Some(first),
                    (None, None) if self.context.is_bare_spirv => {}
                    (None, None) => extra.push(first),
                }
            }
        }
        Some(extra)
    }

    /// What `empty` describes is what its first binder makes of it.
    fn settle_backing(&mut self, item: &Item) {
        let Kind::Bound(Bound { binder, resource, .. }) = &item.kind else { return };
        let [index] = self.targets_of(resource)[..] else { return };
        let description = &mut self.targets[index].description;
        match (description.backing, binder) {
            (Backing::Storage, Binder::Buffer { .. }) => description.backing = Backing::Typed,
            (Backing::Storage, Binder::Texture { .. }) => {
                *description = item::texture(description.element, description.shape.lengths()).unwrap_or(*description);
            }
            _ => {}
        }
    }

    fn supply(&mut self, need: &Need<'a>, item: Option<&Arc<Item>>, leaves: &mut Leaves<'a>) {
        let line = item.map_or(self.line, |item| self.line_of(item));
        let param = Param { path: need.path.clone(), field: need.field, line };
        let Some(item) = item else {
            let slot = need.descriptor.map(|it| format!(" (slot {} of space {})", it.binding, it.set));
            let fix = format!("add {} in its place{}", need.binder(), slot.unwrap_or_default());
            return self.report(&param, Rule::ArgumentCount.broken(need.binder(), "nothing", fix));
        };
        let rule = match (need.what, &item.kind, need.class, class_of(item)) {
            (What::Block(block), Kind::Block(values), ..) => return self.fill_block(&param, block, values, leaves),
            (What::Resource(leaf, declared), kind, wanted, Some(found)) if wanted == found => {
                match (kind, &declared.kind) {
                    (
                        Kind::Bound(Bound { binder: Binder::Texture { rank, .. }, .. }),
                        ResourceKind::Texture { rank: own, .. },
                    ) if rank != own => Rule::Rank,
                    _ => return leaves.arguments[leaf] = Some(self.argument(item)),
                }
            }
            (.., Class::Storage(_), Some(Class::Typed(_))) | (.., Class::Typed(_), Some(Class::Storage(_))) => {
                Rule::BufferKind
            }
            _ => Rule::Binder,
        };
        let fix = match self.launch.groups.is_empty() {
            true => format!("bind it with {}, or change the declaration", need.binder()),
            false => "a group's entries take slots 0, 1, 2..; order them as the shader's bindings".to_owned(),
        };
        self.report(&param, rule.broken(need.binder(), item, fix));
    }
}

/// Puts the arguments of a type's leaves, which come next, into its shape.
fn assemble<'a>(
    ty: &Type,
    leaves: &mut Peekable<impl Iterator<Item = (&'a Leaf<'a>, Option<Argument<'static>>)>>,
) -> Argument<'static> {
    if let Some((_, argument)) = leaves.next_if(|(leaf, _)| std::ptr::eq(leaf.ty, ty)) {
        return argument.unwrap_or(Given::Skipped.into());
    }
    let parts = match ty {
        Type::Struct(structure) => structure.fields.iter().map(|field| assemble(&field.ty, leaves)).collect(),
        Type::Array { element, length, .. } => (0..*length).map(|_| assemble(element, leaves)).collect(),
        _ => Vec::new(),
    };
    Given::List(parts).into()
}

/// Matches a list that also binds what the compiler dropped, if it follows the slots of one space from 0 or 1.
fn match_by_position<'a>(needs: &[Need], given: &mut [Option<&'a Arc<Item>>], items: &'a [Arc<Item>]) -> bool {
    let from = |first_slot: u32| {
        let entry = |need: &Need| {
            let place = need.descriptor.filter(|it| Some(it.set) == needs[0].descriptor.map(|first| first.set))?;
            let item = items.get(place.binding.checked_sub(first_slot)? as usize)?;
            (class_of(item) == Some(need.class)).then_some(Some(item))
        };
        needs.iter().map(entry).collect::<Option<Vec<_>>>()
    };
    let matched = (items.len() > needs.len()).then(|| from(0).or_else(|| from(1))).flatten();
    matched.map(|matched| given.copy_from_slice(&matched)).is_some()
}

/// Gives the entries that are left over.
fn match_by_kind<'a>(
    needs: &[Need],
    given: &mut [Option<&'a Arc<Item>>],
    items: &'a [Arc<Item>],
) -> Vec<&'a Arc<Item>> {
    let mut rest: Vec<&Arc<Item>> = items.iter().collect();
    // What finds nothing of its kind is paired with what it most resembles, which makes the plainest message.
    let passes: [fn(Class, Option<Class>) -> bool; 3] = [
        |wanted, found| Some(wanted) == found,
        |wanted, found| found.is_some_and(|found| std::mem::discriminant(&found) == std::mem::discriminant(&wanted)),
        |wanted, found| (wanted == Class::Block) == (found == Some(Class::Block)) || found.is_none(),
    ];
    for suits in passes {
        rest.retain(|item| {
            let free =
                (0..needs.len()).find(|&index| given[index].is_none() && suits(needs[index].class, class_of(item)));
            free.map(|index| given[index] = Some(*item)).is_none()
        });
    }
    rest
}

fn class_of(item: &Item) -> Option<Class> {
    match &item.kind {
        Kind::Block(_) => Some(Class::Block),
        Kind::Sampler(_) => Some(Class::Sampler),
        Kind::Bound(bound) => match bound.binder {
            Binder::Texture { writes, .. } => Some(Class::Texture(writes)),
            Binder::StructuredBuffer { writes } | Binder::ByteAddressBuffer { writes } => Some(Class::Storage(writes)),
            Binder::Buffer { writes } => Some(Class::Typed(writes)),
            Binder::Scene => Some(Class::Scene),
            Binder::Array | Binder::Address | Binder::TextureObject | Binder::SurfaceObject => None,
        },
        _ => None,
    }
}

impl Class {
    fn of(ResourceType { kind, writes, .. }: &ResourceType) -> Self {
        match kind {
            ResourceKind::Texture { .. } => Self::Texture(*writes),
            ResourceKind::TypedBuffer { .. } => Self::Typed(*writes),
            ResourceKind::Sampler => Self::Sampler,
            _ if kind.is_geometry() => Self::Scene,
            _ => Self::Storage(*writes),
        }
    }
}

impl Need<'_> {
    /// The binder that suits it.
    fn binder(&self) -> String {
        match self.what {
            What::Block(_) => "`slang.ParameterBlock`".to_owned(),
            What::Resource(_, declared) => match declared.kind {
                _ if self.class == Class::Scene => "`slang.binding(\"scene\", inputs.scene)`".to_owned(),
                ResourceKind::StructuredBuffer { .. } => {
                    format!("`{}`", Binder::StructuredBuffer { writes: declared.writes })
                }
                _ => format!("`slang.{declared}`"),
            },
        }
    }
}
