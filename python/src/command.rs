//! The `spg` command.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

/// Runs it, and gives its exit code. `host` has the words that would start it again.
#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, host: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| spg_cli::main(host, arguments))
}

#[pyfunction]
pub(crate) fn has_libclang() -> bool {
    spg_build::tools::libclang_version().is_ok()
}

/// Where `spg setup` puts libclang.
#[pyfunction]
pub(crate) fn libclang_dir() -> Option<PathBuf> {
    spg_cli::libclang_dir()
}
