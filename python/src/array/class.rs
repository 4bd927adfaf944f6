//! `spg.Array`, and its conversions.

use std::sync::Arc;

use pyo3::exceptions::PyBufferError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyTuple};
use spg::named::{AnyComposite, ApiKind};

use super::bytes::Bytes;
use super::counted::{Channels, Counted};
use super::data::{Contents, Data, Owner};
use super::import::import;
use super::item::Item;
use crate::device::{Open, default_device};
use crate::error::{Result, expected, refusal, without_panic};
use crate::gpu::{CPU, CUDA, Library, Loan, Stream, capsule};
use crate::{frame, helpers};

/// An array on a device, which serves as a buffer or a texture. NumPy and DLPack convert it.
#[pyclass(frozen, module = "spg")]
pub(crate) struct Array {
    /// With all the rows that it has room for, if it is counted.
    whole: Arc<Data>,
    counted: Option<Box<Counted>>,
}

#[pymethods]
impl Array {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.data(py)?.shape.lengths())
    }

    /// NumPy's dtype, or "bfloat16".
    #[getter]
    fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        helpers::arrays(py)?.call_method1(intern!(py, "numpy_dtype"), (self.whole.item.to_python(py)?,))
    }

    #[getter]
    fn ndim(&self) -> usize {
        self.whole.shape.lengths().len()
    }

    #[getter]
    fn size(&self, py: Python<'_>) -> Result<usize> {
        Ok(self.data(py)?.as_buffer().count())
    }

    fn __len__(&self, py: Python<'_>) -> Result<usize> {
        self.data(py)?
            .shape
            .lengths()
            .first()
            .copied()
            .ok_or_else(|| refusal("an array of no axes has no length", "use `size`"))
    }

    /// Otherwise its length would decide.
    fn __bool__(&self) -> Result<bool> {
        Err(refusal("an `spg.Array` is neither true nor false", "convert it with `numpy.asarray`"))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("spg.Array(shape={}, dtype={})", self.shape(py)?, self.dtype(py)?))
    }

    fn _repr_png_<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("spg._files")?.call_method1("picture", (this,))
    }

    #[pyo3(signature = (dtype = None, copy = None))]
    fn __array__<'py>(
        &self,
        py: Python<'py>,
        dtype: Option<Py<PyAny>>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        if copy == Some(false) {
            return Err(pyo3::exceptions::PyValueError::new_err("an `spg.Array` reaches NumPy only as a copy").into());
        }
        let bytes = Bytes::from(self.read(py)?);
        let arguments = (bytes, self.whole.item.to_python(py)?, self.shape(py)?, dtype);
        Ok(helpers::arrays(py)?.call_method1(intern!(py, "to_numpy"), arguments)?)
    }

    fn __dlpack_device__(&self, py: Python<'_>) -> Result<(i32, usize)> {
        let gpu = match &self.data(py)?.owner {
            Owner::Guest(guest) => Some(guest.gpu),
            Owner::Host { .. } => None,
            Owner::Spg(contents) => {
                let open = match Contents::of(contents) {
                    Contents::Placed(open, _) | Contents::Lent(open, ..) => open,
                    _ => default_device(py)?.get().open(py, ApiKind::Cuda)?,
                };
                open.gpu.as_ref().map(|gpu| gpu.index)
            }
        };
        Ok(gpu.map_or((CPU, 0), |index| (CUDA, index)))
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, usize)>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        frame::refuse_in_graph("another library cannot share an array")?;
        if let Owner::Guest(guest) = &self.whole.owner {
            let options = PyDict::new(py);
            stream.iter().try_for_each(|it| options.set_item("stream", it))?;
            max_version.iter().try_for_each(|it| options.set_item("max_version", it))?;
            dl_device.iter().try_for_each(|it| options.set_item("dl_device", it))?;
            copy.iter().try_for_each(|it| options.set_item("copy", it))?;
            return Ok(guest.source.bind(py).call_method("__dlpack__", (), Some(&options))?);
        }
        let own = self.__dlpack_device__(py)?;
        let loan = match dl_device.unwrap_or(own) {
            (CPU, _) if copy != Some(false) => Loan::copy(&self.read(py)?),
            (CPU, _) => return Err(PyBufferError::new_err("an `spg.Array` reaches the host only as a copy").into()),
            wanted if wanted == own => {
                // DLPack's -1 asks for no order.
                let stream = usize::try_from(stream.unwrap_or(1)).ok().map(Stream);
                without_panic(|| frame::lend(py, self.data(py)?, stream, copy == Some(true)))?
            }
            _ => return Err(PyBufferError::new_err("an `spg.Array` cannot move to another GPU").into()),
        };
        self.capsule(py, loan, max_version.is_some_and(|(major, _)| major >= 1)).map(Bound::into_any)
    }
}

impl Array {
    /// `None` unless the composite is a counted one.
    pub(crate) fn of_counted(open: &Arc<Open>, composite: &AnyComposite) -> Result<Option<Self>> {
        let counted = Counted::new(open, composite)?;
        Ok(counted.map(|(counted, whole)| Self { whole: Arc::new(whole), counted: Some(Box::new(counted)) }))
    }

    /// If it is counted, the first call waits for its count.
    #[inline]
    pub(crate) fn data(&self, py: Python<'_>) -> Result<&Arc<Data>> {
        self.counted.as_ref().map_or(Ok(&self.whole), |counted| counted.cut(py, &self.whole))
    }

    pub(crate) fn whole(&self) -> &Arc<Data> {
        &self.whole
    }

    /// If it is counted: its composite, and apart from that its rows and its count. This does not wait.
    pub(crate) fn as_composite(&self) -> Option<(AnyComposite, Channels)> {
        self.counted.as_ref().map(|counted| counted.as_composite(&self.whole))
    }

    /// Waits for its packed bytes.
    pub(crate) fn read(&self, py: Python<'_>) -> Result<Vec<u8>> {
        without_panic(|| frame::read(py, self.data(py)?))
    }

    fn capsule<'py>(&self, py: Python<'py>, loan: Loan, is_versioned: bool) -> Result<Bound<'py, PyCapsule>> {
        let Item::Number(scalar) = self.whole.item else {
            return Err(PyBufferError::new_err("DLPack has no structured dtypes").into());
        };
        Ok(capsule(py, loan, (scalar, self.data(py)?.shape), is_versioned)?)
    }
}

impl From<Data> for Array {
    fn from(data: Data) -> Self {
        Arc::new(data).into()
    }
}

impl From<Arc<Data>> for Array {
    fn from(whole: Arc<Data>) -> Self {
        Self { whole, counted: None }
    }
}

/// Any array as an `spg.Array`. One on a GPU is shared, and one on the host is copied.
#[pyfunction]
pub(crate) fn asarray(array: &Bound<'_, PyAny>) -> Result<Array> {
    let operand = import(array)?.filter(|it| !matches!(it.data.item, Item::Geometry));
    let operand = operand.ok_or_else(|| expected("an array", array))?;
    let Data { item, shape, owner } = &*operand.data;
    if let Owner::Host { .. } = owner {
        let bytes = frame::read(array.py(), &operand.data)?;
        return Data::own(item.clone(), *shape, Contents::Bytes(Arc::new(bytes))).map(Array::from);
    }
    if operand.is_bare {
        frame::refuse_in_graph("another library's array cannot be shared")?;
    }
    // A tensor lets go of its memory when it is given other data, as by `model.half()`.
    if operand.is_bare && matches!(owner, Owner::Guest(guest) if guest.library == Library::Torch) {
        let alias = array.call_method0(intern!(array.py(), "detach"))?;
        return Ok(import(&alias)?.ok_or_else(|| expected("an array", &alias))?.data.into());
    }
    Ok(operand.data.into())
}
