//! Adapts a compiler's SPIR-V to wgpu, which passes it to the driver unchecked.
//!
//! [`Shader::new`] checks a module against its interface and numbers the resources that it really
//! uses from 0, in one set. [`Shader::adapt`] then writes it for one choice of formats and samplers.
//!
//! Every image and sampler becomes a plain integer, its binding's number, and each instruction that
//! uses one becomes a call of a small function that picks the binding and adapts the access. Drivers
//! inline those. So each binding can have a format of its own, even if it is an element of an array
//! or is passed to a function that serves others too.

mod adapt;
mod buffers;
mod context;
mod demands;
mod emit;
mod entry;
mod handles;
mod images;
mod layout;
mod prune;

use std::collections::BTreeSet;

use rspirv::dr::{Instruction, Module};
use rspirv::spirv::Capability::{GroupNonUniform, GroupNonUniformQuad};
use rspirv::spirv::{Capability, ExecutionMode, Op};
use spg_abi::Interface;

pub use self::context::{Bound, Texels};
pub use self::entry::Extras;
pub use self::images::TYPED_ROW;
pub use self::layout::{Binding, Kind, Layout, Source};
use crate::error::{Error, Result, malformed};
use crate::index::{self, Index, Operands};
use crate::{parse, specialization, verify};

/// One entry point, checked against its interface.
pub struct Shader {
    module: Module,
    /// What it must be given.
    pub layout: Layout,
    /// The size of its workgroups.
    pub workgroup: [u32; 3],
    /// The least `groupshared` memory that it can need.
    pub shared_bytes: u64,
    /// What the device must support.
    pub capabilities: Vec<Capability>,
    /// Vulkan's names for the features that its atomics need.
    pub atomic_features: BTreeSet<String>,
    /// Whether it has a loop.
    pub has_loops: bool,
    /// Whether the size of a wave can matter to it.
    pub uses_waves: bool,
    /// The version of SPIR-V that it is written in.
    pub version: (u8, u8),
}

impl Shader {
    /// Entry-point uniforms move to a buffer if they are larger than `push_constant_limit`.
    pub fn new(code: &[u8], interface: &Interface, push_constant_limit: usize) -> Result<Self> {
        let mut module = parse::module(code)?;
        let main = prune::to_entry_point(&mut module, &interface.symbol)?;
        specialization::apply(&mut module, &interface.specializations);
        verify::structure(&module)?;
        let index = Index::new(&module);
        let workgroup = index.workgroup(main).ok_or_else(|| malformed("no workgroup size"))?;
        if workgroup.contains(&0) {
            return Err(Error::Unsupported(format!("its `numthreads` is {workgroup:?}"), "make each side 1 or more"));
        }
        if let Some(declared) = interface.required_block.filter(|declared| *declared != workgroup) {
            return Err(Error::Mismatch(format!("`numthreads` is {workgroup:?}, not {declared:?}")));
        }
        let layout = Layout::new(&index, interface, push_constant_limit)?;
        let shared_bytes = demands::shared_bytes(&index);
        let atomic_features = demands::atomic_features(&index);
        let has_loops = index::code(&module).any(|it| it.op() == Op::LoopMerge);

        // In literals, since constants there need a device feature.
        let mut size = emit::ids([main]);
        size.push(ExecutionMode::LocalSize.into());
        size.extend(workgroup.map(Into::into));
        module.execution_modes.retain(|mode| !index::is_workgroup_size(mode));
        module.execution_modes.push(Instruction::new(Op::ExecutionMode, None, None, size));
        let capabilities = prune::requirements(&mut module);
        let uses_waves = capabilities.iter().any(|it| (GroupNonUniform..=GroupNonUniformQuad).contains(it));
        let version = index::version(&module);
        Ok(Self {
            module,
            layout,
            workgroup,
            shared_bytes,
            capabilities,
            atomic_features,
            has_loops,
            uses_waves,
            version,
        })
    }

    /// The module for these resources, one for each binding. Its entry point is named `main`.
    pub fn adapt(&self, bound: &[Bound], extras: Extras) -> Result<Vec<u32>> {
        adapt::module(&self.module, &self.layout, bound, extras)
    }
}
