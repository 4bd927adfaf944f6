//! What the rewritten functions refer to.

use rspirv::spirv::{ImageFormat, Op, StorageClass, Word};
use spg_abi::{Class, Sampling};

use super::emit::{Emitter, Value, ids};
use crate::handles::Handles;
use crate::index::Index;
use crate::layout::Layout;

/// The texels of an image, as the device holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texels {
    /// Their format.
    pub format: ImageFormat,
    /// What a read of that format gives.
    pub class: Class,
    /// Whether a linear filter works on it, if it gives floats.
    pub is_filterable: bool,
}

/// What a pipeline must know about the resource at one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "these are Vulkan's terms")]
pub enum Bound {
    Buffer { writable: bool },
    Image { texels: Texels, storage: bool },
    Sampler(Sampling),
}

pub(super) struct Context<'a> {
    pub(super) layout: &'a Layout,
    pub(super) bound: &'a [Bound],
    pub(super) index: &'a Index<'a>,
    pub(super) handles: Handles<'a>,
    /// The variable at each binding, and the type that it points to.
    pub(super) resources: Vec<(Word, Word)>,
    /// The uniform buffer of [`Layout::measured`], and of a folded grid.
    pub(super) words: Word,
}

impl Context<'_> {
    /// The true length of a measured binding: in elements for a typed buffer, in bytes for a storage buffer.
    pub(super) fn length(&self, binding: usize, out: &mut Emitter) -> Value {
        self.word(self.layout.measured.partition_point(|&it| it < binding), out)
    }

    pub(super) fn word(&self, position: usize, out: &mut Emitter) -> Value {
        let member = out.uint(position as u32);
        let uint = out.numeric(Class::Unsigned, 1);
        let pointer = out.pointer(StorageClass::Uniform, uint);
        let place = out.expression(Op::AccessChain, pointer, ids([self.words, member.id]));
        out.value(Op::Load, Class::Unsigned, 1, ids([place]))
    }
}
