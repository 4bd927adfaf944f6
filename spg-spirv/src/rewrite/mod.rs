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
mod emit;
mod handles;
mod images;
mod layout;
mod prune;

use std::collections::HashMap;

use rspirv::dr::{Instruction, Module};
use rspirv::spirv::{Capability, ExecutionMode, Op, StorageClass};
use spg_abi::Interface;

pub use self::context::{Bound, Texels};
pub use self::images::TYPED_ROW;
pub use self::layout::{Binding, Kind, Layout, Source};
use crate::error::{Error, Result, malformed};
use crate::index::{self, Index, Operands};
use crate::{parse, verify};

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
    /// The version of SPIR-V that it is written in.
    pub version: (u8, u8),
}

impl Shader {
    /// Entry-point uniforms move to a buffer if they are larger than `push_constant_limit`.
    pub fn new(code: &[u8], interface: &Interface, push_constant_limit: usize) -> Result<Self> {
        let mut module = parse::module(code)?;
        let main = prune::to_entry_point(&mut module, &interface.symbol)?;
        verify::structure(&module)?;
        let index = Index::new(&module);
        let workgroup = index.workgroup(main).filter(|sides| !sides.contains(&0));
        let workgroup = workgroup.ok_or_else(|| malformed("no workgroup size"))?;
        if let Some(declared) = interface.required_block.filter(|declared| *declared != workgroup) {
            return Err(Error::Mismatch(format!("`numthreads` is {workgroup:?}, not {declared:?}")));
        }
        let layout = Layout::new(&index, interface, push_constant_limit)?;
        let shared_bytes = shared_bytes(&index);

        // In literals, since constants there need a device feature.
        let mut size = emit::ids([main]);
        size.push(ExecutionMode::LocalSize.into());
        size.extend(workgroup.map(Into::into));
        module.execution_modes.retain(|mode| !index::is_workgroup_size(mode));
        module.execution_modes.push(Instruction::new(Op::ExecutionMode, None, None, size));
        let capabilities = prune::requirements(&mut module);
        let version = index::version(&module);
        Ok(Self { module, layout, workgroup, shared_bytes, capabilities, version })
    }

    /// The module for these resources, one for each binding. Its entry point is named `main`.
    pub fn adapt(&self, bound: &[Bound]) -> Result<Vec<u32>> {
        adapt::module(&self.module, &self.layout, bound)
    }
}

fn shared_bytes(index: &Index<'_>) -> u64 {
    // The parts of a type come before it, and a variable comes after its type.
    let mut sizes = HashMap::new();
    for global in &index.module.types_global_values {
        let mut parts = global.ids().chain(global.result_type).map(|id| sizes.get(&id).copied().unwrap_or(0_u64));
        let count = global.literal(1).ok().or_else(|| index.constant(global.ids().nth(1)?));
        let size = match global.op() {
            Op::TypeBool => 1,
            Op::TypeInt | Op::TypeFloat => u64::from(global.literal(0).unwrap_or(0) / 8),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray => {
                parts.next().unwrap_or(0).saturating_mul(count.unwrap_or(0).into())
            }
            Op::TypeStruct | Op::TypePointer | Op::Variable => parts.fold(0, u64::saturating_add),
            _ => 0,
        };
        sizes.extend(global.result_id.map(|id| (id, size)));
    }
    let shared = index::globals(index.module).filter(|&(_, class)| class == StorageClass::Workgroup);
    shared.map(|(id, _)| sizes[&id]).fold(0, u64::saturating_add)
}
