//! Compiling and reflecting CUDA.
//!
//! nvcc makes the PTX, which says what kernels there are, where each parameter is and how the body uses it. libclang
//! reads the same source for the names, types and comments, and its answer is checked against the PTX.

mod architectures;
mod body;
mod clang;
mod defines;
mod host_headers;
mod messages;
mod nvcc;
mod own_names;
mod precompiled;
mod ptx;
mod reflect;

use std::collections::BTreeSet;
use std::sync::{Arc, Once};

use spg_abi::{Code, Language};

pub use self::clang::libclang_version;
use self::nvcc::Unit;
pub(crate) use self::nvcc::is_safe_in_shell;
use crate::compiled::{Compiled, Entry};
use crate::error::Result;
use crate::job::Job;
use crate::source::SourceKind;

pub(crate) fn compile(job: &Job) -> Result<Compiled> {
    if job.kind != SourceKind::Cuda {
        return precompiled::load(job);
    }
    static PREPARED: Once = Once::new();
    let built = std::thread::scope(|scope| {
        PREPARED.call_once(|| drop(scope.spawn(reflect::prepare)));
        architectures::build(job)
    })?;
    let units: Vec<&Unit> = [&built.portable].into_iter().chain(&built.specialized).collect();
    let modules: Vec<_> = units.iter().map(|unit| &unit.module).collect();
    let mut reflection = reflect::reflect(job, &units)?;
    for interface in &mut reflection.kernels {
        ptx::check_alike(job, interface, &modules)?;
        body::apply(interface, &modules);
    }

    let dependencies = units.iter().flat_map(|unit| unit.dependencies.clone()).collect();
    let system_headers: BTreeSet<_> = units.iter().flat_map(|unit| unit.system_headers.clone()).collect();
    let code = Arc::new(Code::Cuda {
        binary: built.binary.into(),
        architectures: built.architectures.into(),
        ptx: built.portable.ptx.into(),
        newer_ptx: built.specialized.into_iter().map(|unit| unit.ptx.into()).collect(),
    });
    Ok(Compiled {
        entries: reflection.kernels.into_iter().map(|interface| Entry { interface, code: Arc::clone(&code) }).collect(),
        constants: reflection.constants,
        numbers: reflection.numbers,
        dependencies,
        system_headers: system_headers.into_iter().collect(),
        warnings: [built.warnings, reflection.warnings].concat(),
        ..Compiled::new(Language::Cuda)
    })
}
