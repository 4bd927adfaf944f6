//! Compiling and reflecting Slang.

use crate::Result;
use crate::compiled::Compiled;
use crate::job::Job;

pub(crate) fn compile(job: &Job) -> Result<Compiled> {
    Err(job.failure("Slang is not supported yet"))
}
