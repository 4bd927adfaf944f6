//! Compiling and reflecting CUDA.

use std::path::Path;

use crate::Result;
use crate::compiled::Compiled;
use crate::job::Job;

pub(crate) fn compile(job: &Job) -> Result<Compiled> {
    Err(job.failure("CUDA is not supported yet"))
}

pub(crate) fn libclang_version() -> Result<String> {
    Err(crate::Error::new("CUDA is not supported yet"))
}

pub(crate) fn is_safe_in_shell(_: &Path) -> bool {
    true
}

pub(crate) fn rename_files(ptx: &str, _: impl Fn(&str) -> String) -> String {
    ptx.to_owned()
}
