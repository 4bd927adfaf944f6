//! `spg stubs`: a file's kernels as Python sees them.

mod annotation;
mod file;
mod names;

use std::path::PathBuf;

use spg::named::Module;

pub use self::annotation::{annotation, numpy_name};
pub use self::file::docstring;
pub use self::names::{attribute, keywords};
use crate::failure::Result;
use crate::{report, save};

pub(crate) fn run(module: &Module, output: Option<PathBuf>) -> Result {
    let name = names::identifier(&module.path().file_name().unwrap_or_default().to_string_lossy());
    let path = output.unwrap_or_else(|| module.path().with_file_name(format!("{name}.pyi")));
    save::text(&path, &file::stub(module))?;
    report::print(format_args!("wrote {}", path.display()))
}
