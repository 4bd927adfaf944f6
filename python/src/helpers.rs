//! The package's Python side, which knows NumPy and the other libraries. It is imported when first needed.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// `spg._arrays`.
pub(crate) fn arrays(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    MODULE.get_or_try_init(py, || py.import("spg._arrays").map(Bound::unbind)).map(|module| module.bind(py))
}

/// Issues an `spg.KernelWarning`.
pub(crate) fn warn(py: Python<'_>, text: &str) -> PyResult<()> {
    py.import("spg._errors")?.call_method1("warn", (text,)).map(drop)
}
