//! `spg reflect`: a kernel's entry points and what each takes.

mod json;
mod text;

use std::path::Path;

use spg_build::internal::{Compiler, Options};

use crate::failure::Result;
use crate::report;

pub(crate) fn run(kernel: &Path, as_json: bool) -> Result {
    let compiled = Compiler::new(Options::default()).compile(kernel)?;
    compiled.warnings.iter().for_each(|warning| report::labelled("warning", warning));
    if as_json {
        report::print(format_args!("{:#}", json::document(kernel, &compiled)))
    } else {
        report::print(text::describe(kernel, &compiled))
    }
}
