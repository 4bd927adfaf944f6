//! Compiling and reflecting CUDA.
//!
//! nvcc makes the PTX, which says what kernels there are, where each parameter is and how the body uses it. libclang
//! reads the same source for the names, types and comments, and its answer is checked against the PTX.

mod architectures;
mod body;
mod clang;
mod messages;
mod nvcc;
mod precompiled;
mod ptx;
mod reflect;

use std::sync::{Arc, Once};

use spg_abi::{Code, Language};

use self::architectures::Built;
pub use self::clang::libclang_version;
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
    let Built { portable, specialized, binary, architectures, warnings } = std::thread::scope(|scope| {
        PREPARED.call_once(|| drop(scope.spawn(reflect::prepare)));
        architectures::build(job)
    })?;
    let units = || [&portable].into_iter().chain(&specialized);
    let modules: Vec<_> = units().map(|unit| &unit.module).collect();
    let mut reflection = reflect::reflect(job, &portable)?;
    for interface in &mut reflection.kernels {
        ptx::check_alike(job, interface, &modules)?;
        body::apply(interface, &modules);
    }

    let dependencies = units().flat_map(|unit| unit.dependencies.iter().cloned()).collect();
    let code =
        Arc::new(Code::Cuda { binary: binary.into(), architectures: architectures.into(), ptx: portable.ptx.into() });
    Ok(Compiled {
        entries: reflection.kernels.into_iter().map(|interface| Entry { interface, code: Arc::clone(&code) }).collect(),
        constants: reflection.constants,
        dependencies,
        warnings: [warnings, reflection.warnings].concat(),
        ..Compiled::new(Language::Cuda)
    })
}
