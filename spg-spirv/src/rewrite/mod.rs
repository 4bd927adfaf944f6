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
mod images;
mod lone_elements;

use std::collections::BTreeSet;

use rspirv::dr::{Instruction, Module};
use rspirv::spirv::Capability::{GroupNonUniform, GroupNonUniformQuad};
use rspirv::spirv::{Capability, ExecutionMode, Op};
use spg_abi::Interface;

pub use self::context::{Bound, Texels};
pub use self::entry::Extras;
pub use self::images::TYPED_ROW;
use crate::error::Result;
use crate::index::{self, Index, Operands};
pub use crate::layout::{Binding, Kind, Layout, Source};
use crate::{parse, prune};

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
        let (main, workgroup) = prune::to_interface(&mut module, interface)?;
        for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
            block.instructions.retain(|instruction| instruction.op() != parse::PRINT);
        }
        lone_elements::index_by_zero(&mut module);
        let index = Index::new(&module);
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
