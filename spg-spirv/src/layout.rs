//! Matches the resources that a module uses with those that its interface promises.

use std::collections::BTreeMap;
use std::ops::Range;

use rspirv::spirv::{Capability, Op, Word};
use spg_abi::{Backing, BlockPlace, Class, Interface, ResourceKind, Slot};

use crate::error::{Error, Result};
use crate::index::{Index, Operands, code, globals};
use crate::reflect::variable::{Content, Variable, count};

/// A sampled image is held as its image's binding plus its sampler's, shifted left by this.
pub(crate) const SAMPLER_SHIFT: u32 = 16;

/// Where in a launch a binding's resource comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// One of the interface's slots.
    Slot(usize),
    /// One of the interface's blocks.
    Block(usize),
}

/// What the shader takes a binding for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are Vulkan's terms")]
pub enum Kind {
    UniformBuffer,
    StorageBuffer { writes: bool },
    Image { backing: Backing, storage: bool, read: Class },
    Sampler,
}

/// One binding of the rewritten module.
#[derive(Clone, Debug)]
pub struct Binding {
    /// What messages call it.
    pub name: String,
    /// Where its resource comes from.
    pub source: Source,
    /// What the shader takes it for.
    pub kind: Kind,
}

/// A variable of the module, and the bindings that take its place.
pub(crate) struct Placed {
    pub(crate) variable: Variable,
    pub(crate) bindings: Range<usize>,
}

/// What a shader must be given.
#[derive(Default)]
pub struct Layout {
    pub(crate) placed: BTreeMap<Word, Placed>,
    /// The resources that it uses, each at the binding of its index.
    pub bindings: Vec<Binding>,
    /// The bindings whose true length it reads: one `u32` each, from a uniform buffer that follows the bindings.
    pub measured: Vec<usize>,
    /// The block of the interface that it reads as push constants.
    pub push_constants: Option<usize>,
}

impl Layout {
    pub(crate) fn new(index: &Index<'_>, interface: &Interface, push_constant_limit: usize) -> Result<Self> {
        // wgpu has no switch for 8- and 16-bit push constants, so a caller's device would lack them.
        let narrow = [Capability::StoragePushConstant8.into(), Capability::StoragePushConstant16.into()];
        let is_narrow = index.module.capabilities.iter().any(|it| narrow.contains(&it.operands[0]));
        let fits = |at: usize| !is_narrow && interface.blocks[at].size.next_multiple_of(4) <= push_constant_limit;
        let slots = interface.slots();
        let mut layout = Self::default();
        for (id, _) in globals(index.module) {
            let Some(variable) = Variable::of(id, index) else { continue };
            let bindings = declared(&variable, interface, &slots)?;
            let range = layout.bindings.len()..layout.bindings.len() + bindings.len();
            match (variable.place, bindings[0].source) {
                (BlockPlace::PushConstants, Source::Block(at)) if fits(at) => layout.push_constants = Some(at),
                _ => {
                    layout.bindings.extend(bindings);
                    layout.placed.insert(id, Placed { variable, bindings: range });
                }
            }
        }
        if layout.bindings.len() >= 1 << SAMPLER_SHIFT {
            let cause = format!("it uses {} resources, more than any device can bind", layout.bindings.len());
            return Err(Error::Unsupported(cause, "use fewer"));
        }
        layout.note_accesses(index)?;
        Ok(layout)
    }

    /// Finds the buffers whose length is asked for, and checks that read-only ones are not written.
    fn note_accesses(&mut self, index: &Index<'_>) -> Result<()> {
        let is_typed = |&at: &usize| matches!(self.bindings[at].kind, Kind::Image { backing: Backing::Typed, .. });
        self.measured = (0..self.bindings.len()).filter(is_typed).collect();
        for access in code(index.module) {
            let op = access.op();
            let writes = matches!(op, Op::Store | Op::CopyMemory) || (access.is_atomic() && op != Op::AtomicLoad);
            if !writes && op != Op::ArrayLength {
                continue;
            }
            let Some(placed) = self.placed.get(&index.path(access.id(0)?)?.root) else { continue };
            let Binding { name, kind, .. } = &self.bindings[placed.bindings.start];
            if !writes {
                self.measured.extend(placed.bindings.clone());
            } else if *kind != (Kind::StorageBuffer { writes: true }) {
                return Err(Error::Mismatch(format!("it writes to `{name}`, which is declared read-only")));
            }
        }
        self.measured.sort_unstable();
        self.measured.dedup();
        Ok(())
    }
}

/// A binding for each element of a variable, of which there is at least one.
fn declared(variable: &Variable, interface: &Interface, slots: &[Slot]) -> Result<Vec<Binding>> {
    let bindings: Vec<Binding> = match &variable.content {
        Content::Unbindable(what) => return Err(what.error(&variable.name)),
        Content::Block { ty, .. } => {
            let here = (0..interface.blocks.len()).filter(|&at| interface.blocks[at].place == variable.place);
            here.map(|at| block(interface, at, ty.size())).collect::<Result<_>>()?
        }
        Content::Resource { kind, writes } => {
            let is_here = |&at: &usize| slots[at].ty.descriptor.map(BlockPlace::Uniform) == Some(variable.place);
            let here = (0..slots.len()).filter(is_here);
            let kinds = [kind, &ResourceKind::Sampler].into_iter().take(variable.slots_per_element()).cycle();
            here.zip(kinds).map(|(at, kind)| resource(slots, at, kind, *writes)).collect::<Result<_>>()?
        }
    };
    let name = &variable.name;
    let used = count(&variable.levels) * variable.slots_per_element();
    match bindings.len() {
        declared if declared == used => Ok(bindings),
        declared => Err(Error::Mismatch(format!("it uses {used} of `{name}`, where {declared} are declared"))),
    }
}

/// Checks that a block holds the bytes that the shader reads.
fn block(interface: &Interface, at: usize, read: usize) -> Result<Binding> {
    let block = &interface.blocks[at];
    let name = if block.name.is_empty() { "uniforms" } else { &block.name }.to_owned();
    if block.offset.saturating_add(block.size) > interface.data_size {
        return Err(Error::Mismatch(format!("`{name}` lies outside the launch's data")));
    }
    if read > block.size {
        return Err(Error::Mismatch(format!("it reads {read} bytes of `{name}`, which has {}", block.size)));
    }
    let kind = match block.place {
        // A uniform buffer would need another layout.
        BlockPlace::PushConstants => Kind::StorageBuffer { writes: false },
        BlockPlace::Uniform(_) => Kind::UniformBuffer,
    };
    Ok(Binding { name, source: Source::Block(at), kind })
}

/// Checks that what the module uses is what a slot declares.
fn resource(slots: &[Slot], at: usize, used: &ResourceKind, storage: bool) -> Result<Binding> {
    use ResourceKind::{ByteAddressBuffer, StructuredBuffer, Texture, TypedBuffer};
    let Slot { path, ty, .. } = &slots[at];
    let kind = match (used, &ty.kind) {
        (StructuredBuffer { .. } | ByteAddressBuffer, StructuredBuffer { .. } | ByteAddressBuffer) => {
            Kind::StorageBuffer { writes: ty.writes }
        }
        _ if *used != ty.kind => return Err(Error::Mismatch(format!("`{path}` is not a `{ty}`"))),
        (&Texture { rank, read }, _) => Kind::Image { backing: rank.backing(), storage, read },
        (&TypedBuffer { read }, _) => Kind::Image { backing: Backing::Typed, storage, read },
        _ => Kind::Sampler,
    };
    Ok(Binding { name: path.clone(), source: Source::Slot(at), kind })
}
