//! Cuts a module down to what one entry point needs.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{Capability, Decoration, Op, Word};
use spg_abi::Interface;

use crate::error::{Error, Result, malformed};
use crate::index::{Index, Operands, code, compute_name};
use crate::{specialization, verify};

const STORAGE_BUFFERS: &str = "SPV_KHR_storage_buffer_storage_class";

/// Extensions that the rewritten module does without. Each would need one on the device.
const NEEDLESS_EXTENSIONS: [&str; 6] = [
    "SPV_GOOGLE_user_type",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_decorate_string",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_EXT_descriptor_indexing",
];

/// The capabilities for indexing arrays of resources, of which none is left.
const INDEXING: [RangeInclusive<Capability>; 2] = [
    Capability::UniformBufferArrayDynamicIndexing..=Capability::StorageImageArrayDynamicIndexing,
    Capability::InputAttachmentArrayDynamicIndexing..=Capability::StorageTexelBufferArrayNonUniformIndexing,
];

/// Leaves the entry point that `interface` describes, specialized and verified. Returns its function and workgroup.
pub(crate) fn to_interface(module: &mut Module, interface: &Interface) -> Result<(Word, [u32; 3])> {
    let main = to_entry_point(module, &interface.symbol)?;
    specialization::apply(module, &interface.specializations);
    verify::structure(module)?;
    let workgroup = Index::new(module).workgroup(main).ok_or_else(|| malformed("no workgroup size"))?;
    if workgroup.contains(&0) {
        return Err(Error::Unsupported(format!("its `numthreads` is {workgroup:?}"), "make each side 1 or more"));
    }
    if let Some(declared) = interface.required_block.filter(|declared| *declared != workgroup) {
        return Err(Error::Mismatch(format!("`numthreads` is {workgroup:?}, not {declared:?}")));
    }
    Ok((main, workgroup))
}

/// Removes other entry points, and functions and variables that are not used. Returns the entry point's function.
fn to_entry_point(module: &mut Module, symbol: &str) -> Result<Word> {
    module.entry_points.retain(|entry| compute_name(entry) == Some(symbol));
    module.entry_points.truncate(1);
    let Some(entry) = module.entry_points.first_mut() else {
        return Err(Error::Mismatch(format!("it has no compute entry point named `{symbol}`")));
    };
    entry.operands[2] = "main".into();
    let main = entry.id(1)?;
    module.execution_modes.retain(|mode| mode.id(0) == Ok(main));

    let reached = reached_functions(&module.functions, main)?;
    module.functions.retain(|function| function.def_id().is_some_and(|id| reached.contains(&id)));
    let used: HashSet<Word> = code(module).chain(&module.types_global_values).flat_map(Operands::ids).collect();
    let is_used = |global: &Instruction| global.result_id.is_some_and(|id| used.contains(&id));
    module.types_global_values.retain(|global| global.op() != Op::Variable || is_used(global));
    Ok(main)
}

/// The functions that `main` calls at any depth, and itself.
fn reached_functions(functions: &[Function], main: Word) -> Result<HashSet<Word>> {
    let by_id: HashMap<_, _> = functions.iter().filter_map(|it| Some((it.def_id()?, it))).collect();
    let callees = |id: Word| -> Result<Vec<Word>> {
        let function = by_id.get(&id).ok_or_else(|| malformed(format!("function %{id} is missing")))?;
        function.all_inst_iter().filter(|it| it.op() == Op::FunctionCall).map(|call| call.id(0)).collect()
    };
    let mut entered = HashSet::from([main]);
    let mut left = HashSet::new();
    let mut stack = vec![(main, callees(main)?)];
    while let Some((caller, waiting)) = stack.last_mut() {
        match waiting.pop() {
            Some(callee) if entered.insert(callee) => stack.push((callee, callees(callee)?)),
            Some(callee) if left.contains(&callee) => {}
            Some(_) => return Err(Error::Unsupported("it is recursive, which Vulkan forbids".into(), "use a loop")),
            None => {
                left.insert(*caller);
                stack.pop();
            }
        }
    }
    Ok(left)
}

/// Declares the capabilities and extensions that the rewritten module needs, and returns the former.
pub(crate) fn requirements(module: &mut Module) -> Vec<Capability> {
    use Capability as C;
    let mut all = vec![C::ImageQuery, C::StorageImageExtendedFormats];
    for declared in module.capabilities.drain(..) {
        match declared.operands[0].unwrap_capability() {
            C::StorageImageReadWithoutFormat | C::StorageImageWriteWithoutFormat => {}
            C::SampledBuffer | C::ImageBuffer | C::ShaderNonUniform | C::RuntimeDescriptorArray => {}
            C::StoragePushConstant16 => all.push(C::StorageBuffer16BitAccess),
            C::StoragePushConstant8 => all.push(C::StorageBuffer8BitAccess),
            other if INDEXING.iter().any(|range| range.contains(&other)) => {}
            other => all.push(other),
        }
    }
    all.sort_unstable();
    all.dedup();
    let declare = |op, what: Operand| Instruction::new(op, None, None, vec![what]);
    module.capabilities.extend(all.iter().map(|&capability| declare(Op::Capability, capability.into())));

    let is_needless = |name: &str| name == STORAGE_BUFFERS || NEEDLESS_EXTENSIONS.contains(&name);
    module.extensions.retain(|extension| !is_needless(extension.operands[0].unwrap_literal_string()));
    module.extensions.push(declare(Op::Extension, STORAGE_BUFFERS.into()));
    module.annotations.retain(|annotation| {
        matches!(annotation.op(), Op::Decorate | Op::MemberDecorate)
            && annotation.operands.get(1) != Some(&Decoration::NonUniform.into())
    });
    module.debug_names.clear();
    all
}
