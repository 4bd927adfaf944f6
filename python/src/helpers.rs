//! The package's Python side, which knows NumPy and the other libraries. It is imported when first needed.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// `spg._arrays`.
pub(crate) fn arrays(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    MODULE.get_or_try_init(py, || py.import("spg._arrays").map(Bound::unbind)).map(|module| module.bind(py))
}

/// The same value in numbers, text, lists and dicts, if it is a small array, an enum or a dataclass.
pub(crate) fn plain_value<'py>(given: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let plain = arrays(given.py())?.call_method1(intern!(given.py(), "plain_value"), (given,))?;
    Ok(plain.extract::<(Bound<PyAny>,)>().ok().map(|(plain,)| plain))
}

/// Issues an `spg.KernelWarning`.
pub(crate) fn warn(py: Python<'_>, text: &str) -> PyResult<()> {
    py.import("spg._errors")?.call_method1("warn", (text,)).map(drop)
}
