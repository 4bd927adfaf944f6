//! Bytes to and from NumPy, without a copy. The stable ABI of Python 3.10 has no buffer protocol.

#![allow(unsafe_code, reason = "NumPy gives its memory by an address")]

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// What `numpy.asarray` takes over, as an array of uint8.
#[pyclass(frozen, module = "spg._native")]
pub(crate) struct Bytes {
    address: usize,
    owned: Vec<u8>,
}

#[pymethods]
impl Bytes {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("shape", (self.owned.len(),))?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(mut owned: Vec<u8>) -> Self {
        Self { address: owned.as_mut_ptr().expose_provenance(), owned }
    }
}

/// Shows `look` the elements of an `spg._host.Host`, in their order and with no gaps. It must not run Python.
pub(crate) fn with_packed<T>(host: &Bound<'_, PyAny>, look: impl FnOnce(&[u8]) -> T) -> PyResult<T> {
    let packed = host.call_method0(intern!(host.py(), "packed"))?;
    let length: usize = packed.getattr(intern!(host.py(), "nbytes"))?.extract()?;
    let address: usize =
        packed.getattr(intern!(host.py(), "ctypes"))?.getattr(intern!(host.py(), "data"))?.extract()?;
    // SAFETY: `packed` is a contiguous array, which is held, as is the interpreter.
    let bytes =
        (length > 0).then(|| unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(address), length) });
    Ok(look(bytes.unwrap_or_default()))
}
