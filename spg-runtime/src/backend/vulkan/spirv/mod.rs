//! Adapts a compiler's SPIR-V to wgpu, which passes it to the driver unchecked.
//!
//! [`Shader::new`] checks a module against its interface and numbers the resources that it really uses from 0, in one
//! set. [`Shader::specialize`] then writes the module for one choice of formats and samplers.
//!
//! Every image and sampler becomes a plain integer, its binding's number, and each instruction that uses one becomes
//! a call of a small function that picks the binding and adapts the access. Drivers inline those. So each binding can
//! have a format of its own, even if it is an element of an array or is passed to a function that serves others too.

mod bindings;
mod buffers;
mod emit;
mod handles;
mod images;
mod index;
mod parse;
mod rewrite;
#[cfg(test)]
mod tests;
mod verify;

use std::collections::HashMap;

use rspirv::dr::Module;
use rspirv::spirv::{Capability, ImageFormat, Word};
use spg_abi::{Class, Interface, Sampling};

pub(super) use self::bindings::{Binding, Dimension, Kind, Source};
use self::bindings::{Layout, Variable};
use self::index::Index;

/// What is wrong with a module, worded to follow the kernel's name.
pub(super) type Result<T> = std::result::Result<T, String>;

/// The texels of an image, as the device holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Texels {
    pub(super) format: ImageFormat,
    /// What a read of that format gives.
    pub(super) class: Class,
    /// Whether a linear filter works on it, if it gives floats.
    pub(super) is_filterable: bool,
}

/// What a pipeline must know about the resource at one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Bound {
    Buffer { writable: bool },
    Image(Texels),
    Sampler(Sampling),
}

/// One entry point, checked against its interface.
pub(super) struct Shader {
    module: Module,
    variables: HashMap<Word, Variable>,
    /// The resources that it uses, each at the binding of its index.
    pub(super) bindings: Vec<Binding>,
    /// The bindings whose true length it reads: one `u32` each, from a uniform buffer that follows the bindings.
    pub(super) measured: Vec<usize>,
    /// The block of the interface that it reads as push constants.
    pub(super) push_constants: Option<usize>,
    pub(super) workgroup: [u32; 3],
    /// The least `groupshared` memory that it can need.
    pub(super) shared_bytes: u64,
}

impl Shader {
    /// Entry-point uniforms move to a buffer if they are larger than `push_constant_limit`.
    pub(super) fn new(code: &[u8], interface: &Interface, push_constant_limit: usize) -> Result<Self> {
        let mut module = parse::entry_point(code, &interface.symbol)?;
        verify::structure(&module)?;
        let workgroup = parse::settle_workgroup(&mut module)?;
        if let Some(declared) = interface.required_block.filter(|declared| *declared != workgroup) {
            return Err(bindings::mismatch(format!("`numthreads` is {workgroup:?}, not {declared:?}")));
        }
        let index = Index::new(&module);
        let Layout { variables, bindings, measured, push_constants } =
            Layout::new(&module, &index, interface, push_constant_limit)?;
        let shared_bytes = index.shared_bytes(&module);
        rewrite::settle_capabilities(&mut module);
        Ok(Self { module, variables, bindings, measured, push_constants, workgroup, shared_bytes })
    }

    /// What the device must support.
    pub(super) fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.module.capabilities.iter().filter_map(rewrite::capability)
    }

    /// The version of SPIR-V that it is written in.
    pub(super) fn version(&self) -> (u8, u8) {
        self.module.header.as_ref().map_or((1, 0), |header| header.version())
    }

    /// The module for these resources, one for each binding. Its entry point is named `main`.
    pub(super) fn specialize(&self, bound: &[Bound]) -> Result<Vec<u32>> {
        rewrite::specialize(self, bound)
    }
}

fn malformed(what: impl std::fmt::Display) -> String {
    format!("its SPIR-V is malformed ({what}); compile the shader again")
}
