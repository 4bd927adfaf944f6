//! Makes a kernel check its own accesses.
//!
//! Each address is traced to the objects that it may have come from, and compared with their bounds. An access that
//! fails is skipped, and a read gives zero. The thread keeps its first failure in registers, so that no branch comes
//! between its loads. When it ends, it writes that to a report, unless another thread has claimed the report.

mod access;
mod checks;
mod endings;
mod origins;
mod products;
mod report;
mod words;

use spg_abi::footprint::FAILED_CHECK;
use spg_abi::{Dtype, Field, Interface, ResourceKind, ResourceType, Scalar, Type};

pub use self::report::{Explainer, Fault, REPORT_WORDS, report_tag};
pub use self::words::Extra;
use self::{checks::Rewriter, origins::Origins, words::Word};
use super::excerpt::{self, Addresses, Variables};
use crate::printer::print_edited;
use crate::{Module, Unsupported};

/// What to guard.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The kernel.
    pub interface: &'a Interface,
    /// Whether to check an instruction, given the index of its function and its own.
    pub is_wanted: &'a dyn Fn(usize, usize) -> bool,
    /// The loaded module whose variables the guarded kernel shares.
    pub original: Option<Addresses<'a>>,
    /// A block that must still fit, though the checks take registers.
    pub threads: Option<u32>,
}

/// A kernel that checks its accesses.
#[derive(Debug)]
#[non_exhaustive]
pub struct Guarded {
    /// A module with that kernel alone.
    pub ptx: String,
    /// The kernel's interface. Its last parameters are the `extras`, of eight bytes each.
    pub interface: Interface,
    /// What each added parameter must be given.
    pub extras: Vec<Extra>,
    /// The `__constant__` variables that must be kept like the original's.
    pub constants: Vec<String>,
    /// For each wanted access whose bounds cannot be checked: where it is, and why.
    pub unchecked: Vec<String>,
    /// Puts its reports into words.
    pub explainer: Explainer,
}

/// Rewrites one kernel of `module`.
pub fn guard(module: &Module, request: Request<'_>) -> Result<Guarded, Unsupported> {
    if module.address_size != 64 {
        return Err(Unsupported("its addresses do not have 64 bits".to_owned()));
    }
    let mut indices = excerpt::functions(module, &request.interface.symbol)?;
    indices.retain(|&index| &*module.functions[index].name != FAILED_CHECK);
    let functions = || indices.iter().map(|&index| &module.functions[index]);
    let variables = Variables::of(module, functions(), request.original)?;
    let origins = Origins::of(module, &indices, request.interface);

    let mut rewriter = Rewriter::new(&origins, functions().any(endings::may_trap));
    let mut edits: Vec<_> = indices.iter().map(|&index| rewriter.check(index, request.is_wanted)).collect();
    let Rewriter { words, checks, unchecked, .. } = rewriter;
    words.supply(&origins, &indices, &mut edits);
    edits.iter_mut().for_each(|edits| edits.head.insert_str(0, &variables.head));
    if let Some(threads) = request.threads.filter(|_| origins.kernel().max_threads().is_none()) {
        edits[0].directives.push(format!(".maxntid {threads}, 1, 1"));
    }

    let extras: Vec<Extra> = words.all().iter().filter_map(Word::extra).collect();
    Ok(Guarded {
        ptx: print_edited(module, &variables.declared, &functions().zip(edits).collect::<Vec<_>>())?,
        interface: extended(request.interface, &origins, &extras),
        extras,
        constants: variables.constants,
        unchecked,
        explainer: Explainer::new(&origins, checks, words.all())?,
    })
}

fn extended(interface: &Interface, origins: &Origins<'_>, extras: &[Extra]) -> Interface {
    let (kernel, mut extended) = (origins.kernel(), interface.clone());
    let last = kernel.param_offsets().into_iter().zip(&kernel.params).next_back();
    extended.data_size = last.map_or(0, |(offset, param)| offset + param.size()).next_multiple_of(8) as usize;
    for extra in extras {
        let ty = match extra {
            Extra::Report | Extra::Claim => Type::Resource(ResourceType {
                kind: ResourceKind::Pointer { pointee: None },
                writes: true,
                descriptor: None,
            }),
            _ => Type::packed(Dtype::of(Scalar::Uint64)),
        };
        extended.params.push(Field::bare("guard", extended.data_size, ty));
        extended.data_size += 8;
    }
    extended
}
