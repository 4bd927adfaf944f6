//! Other libraries' arrays on a GPU.

use std::fmt::Display;
use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyDict, PyTuple};
use pyo3::{ffi, intern};

use super::dlpack::{self, Exchange, Managed, Tensor, Versioned};
use super::streams::Stream;
use crate::array::{Data, Item, Owner, shape_of};
use crate::error::{Failure, Result, refusal};
use crate::helpers;

/// Numbers that stay where they are for as long as this lives.
pub(crate) struct Guest {
    pub(crate) source: Py<PyAny>,
    /// It is never consumed, so it lets go of the memory when it is dropped.
    capsule: Option<Py<PyCapsule>>,
    pub(crate) library: Library,
    pub(crate) gpu: usize,
    pub(crate) address: usize,
    /// The bytes from one row to the next, if there are gaps between them. Only nodes take such an array.
    pub(crate) pitch: Option<usize>,
    pub(crate) is_writable: bool,
}

/// How to learn the stream in which an array's library works.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Library {
    /// By torch's table of C functions.
    Torch,
    /// By asking in Python.
    Known,
    /// There is no way, so its next work can follow ours only if we wait.
    Unknown,
}

/// The quick way to torch's tensors.
pub(crate) struct Torch {
    tensor_type: Py<PyAny>,
    exchange: &'static Exchange,
    increment_version: Py<PyAny>,
}

static TORCH: OnceLock<Option<Torch>> = OnceLock::new();

impl Guest {
    /// The array of what `__dlpack__` gave.
    pub(crate) fn of_capsule(
        source: &Bound<'_, PyAny>,
        capsule: Bound<'_, PyCapsule>,
        library: Library,
        is_writable: bool,
    ) -> Result<Arc<Data>> {
        let (tensor, flags) = match capsule.pointer_checked(Some(dlpack::VERSIONED_CAPSULE)) {
            // SAFETY: such a capsule holds such a struct, whose version comes first in every version.
            Ok(pointer) => match unsafe { pointer.cast::<Versioned>().as_ref() } {
                Versioned { version: [1, _], flags, tensor, .. } => (tensor, *flags),
                _ => return Err(refusal("its library gave a later DLPack than 1", "update spg")),
            },
            Err(_) => {
                let pointer = capsule.pointer_checked(Some(dlpack::CAPSULE))?.cast::<Managed>();
                // SAFETY: such a capsule holds such a struct.
                (unsafe { &pointer.as_ref().tensor }, 0)
            }
        };
        let is_writable = is_writable && flags & (dlpack::READ_ONLY | dlpack::IS_COPIED) == 0;
        let guest = Self { library, is_writable, capsule: Some(capsule.clone().unbind()), ..Self::new(source, tensor) };
        guest.into_array(source.py(), tensor)
    }

    /// Whether nothing but this keeps its array, as far as Python shows.
    pub(crate) fn is_orphan(&self, _: Python<'_>) -> bool {
        // SAFETY: the object is held, and so is the interpreter.
        unsafe { ffi::Py_REFCNT(self.source.as_ptr()) <= 1 + isize::from(self.capsule.is_some()) }
    }

    #[inline]
    fn new(source: &Bound<'_, PyAny>, tensor: &Tensor) -> Self {
        let (source, address) = (source.clone().unbind(), tensor.data.addr() + tensor.byte_offset as usize);
        Self {
            source,
            capsule: None,
            library: Library::Torch,
            gpu: tensor.device_id as usize,
            address,
            pitch: None,
            is_writable: true,
        }
    }

    #[inline]
    fn into_array(mut self, py: Python<'_>, tensor: &Tensor) -> Result<Arc<Data>> {
        let Some(scalar) = tensor.dtype.scalar() else {
            let dtype = self.source.bind(py).getattr("dtype").map(|dtype| dtype.to_string()).unwrap_or_default();
            return Err(refusal(format!("no kernel takes the dtype {dtype}"), "view it as real numbers, or as bytes"));
        };
        let axes = |list: *const i64| match list.is_null() {
            true => &[][..],
            // SAFETY: DLPack gives a number for each axis, and the tensor's owner is held.
            false => unsafe { std::slice::from_raw_parts(list, tensor.ndim.max(0) as usize) },
        };
        let shape = shape_of(axes(tensor.shape).iter().map(|&length| length as usize))?;
        let is_empty = shape.lengths().contains(&0);
        if !is_empty && !is_packed(axes(tensor.shape), axes(tensor.strides)) {
            let pitch =
                row_pitch(axes(tensor.shape), axes(tensor.strides)).and_then(|it| it.checked_mul(scalar.size()));
            self.pitch = Some(pitch.ok_or_else(|| not_contiguous(format!("the strides {:?}", axes(tensor.strides))))?);
        }
        if !is_empty && tensor.data.is_null() {
            return Err(refusal("the array has no memory", "give a plain, dense one"));
        }
        Ok(Arc::new(Data { item: Item::Number(scalar), shape, owner: Owner::Guest(self) }))
    }
}

#[inline]
fn is_packed(lengths: &[i64], strides: &[i64]) -> bool {
    let mut axes = lengths.iter().zip(strides).rev().filter(|(length, _)| **length != 1);
    axes.try_fold(1_i64, |packed, (&length, &stride)| packed.checked_mul(length).filter(|_| stride == packed)).is_some()
}

/// The distance between the rows of an image whose pixels are packed, as those of a crop are.
#[cold]
fn row_pitch(lengths: &[i64], strides: &[i64]) -> Option<usize> {
    let ([_, row @ ..], [pitch, within @ ..]) = (lengths, strides) else { return None };
    let is_image = matches!(row, [_] | [_, 1..=4]) && is_packed(row, within);
    usize::try_from(*pitch).ok().filter(|_| is_image && *pitch > row.iter().product())
}

#[cold]
pub(crate) fn not_contiguous(found: impl Display) -> Failure {
    let message = format!("expected a contiguous array on the GPU, but got {found}");
    refusal(message, "make it so, as by `.contiguous()` or `cupy.ascontiguousarray`")
}

impl Torch {
    /// `None` unless the program has imported a torch that has the table.
    #[inline]
    pub(crate) fn get(py: Python<'_>) -> Option<&'static Self> {
        static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
        if let Some(known) = TORCH.get() {
            return known.as_ref();
        }
        // This part is loaded last, so all that is needed is there.
        let modules = MODULES.import(py, "sys", "modules").ok()?;
        modules.get_item(intern!(py, "torch.utils.dlpack")).ok()??;
        let found = Self::find(py).ok().flatten();
        TORCH.get_or_init(|| found).as_ref()
    }

    fn find(py: Python<'_>) -> PyResult<Option<Self>> {
        let tensor_type = py.import("torch")?.getattr("Tensor")?;
        let capsule = tensor_type.getattr("__dlpack_c_exchange_api__")?.cast_into::<PyCapsule>()?;
        // SAFETY: such a capsule holds such a table, for as long as the process lives.
        let exchange: &Exchange = unsafe { capsule.pointer_checked(Some(dlpack::EXCHANGE_CAPSULE))?.cast().as_ref() };
        // The public function only calls the other, in as much time again.
        let direct = py.import("torch._C")?.getattr("_increment_version");
        let increment_version =
            direct.or_else(|_| py.import("torch.autograd.graph")?.getattr("increment_version"))?.unbind();
        let is_usable = exchange.version[0] == 1 && exchange.describe.is_some() && exchange.current_stream.is_some();
        Ok(is_usable.then(|| Self { tensor_type: tensor_type.unbind(), exchange, increment_version }))
    }

    /// `None` for anything but a tensor on a GPU. Whatever else torch has is for Python to take or refuse.
    #[inline]
    pub(crate) fn guest(&self, object: &Bound<'_, PyAny>) -> Result<Option<Arc<Data>>> {
        let (py, mut tensor) = (object.py(), MaybeUninit::<Tensor>::uninit());
        let Some(describe) = self.exchange.describe else { return Ok(None) };
        if !object.is_exact_instance(self.tensor_type.bind(py)) && !object.is_instance(self.tensor_type.bind(py))? {
            return Ok(None);
        }
        let needs_grad = object.getattr(intern!(py, "requires_grad"))?.is_truthy()?;
        if needs_grad {
            helpers::arrays(py)?.call_method1(intern!(py, "check_tensor"), (object,))?;
        }
        // SAFETY: the object is of the table's type, and the pointer is to a live local.
        if unsafe { describe(object.as_ptr(), tensor.as_mut_ptr()) } != 0 {
            drop(PyErr::take(py));
            return Ok(None);
        }
        // SAFETY: it was filled, and holds until Python runs again.
        let tensor = unsafe { tensor.assume_init() };
        if tensor.device_type != dlpack::CUDA {
            return Ok(None);
        }
        let array = Guest::new(object, &tensor).into_array(py, &tensor)?;
        // The `imag` of a `conj` is negated only by a flag. With more numbers it is not contiguous.
        if array.shape.lengths().iter().all(|&length| length == 1) {
            helpers::arrays(py)?.call_method1(intern!(py, "check_tensor"), (object,))?;
        }
        Ok(Some(array))
    }

    #[inline]
    pub(crate) fn current_stream(&self, py: Python<'_>, gpu: usize) -> PyResult<Stream> {
        let mut stream = 0;
        // SAFETY: the pointer is to a live local.
        let failed =
            self.exchange.current_stream.is_some_and(|ask| unsafe { ask(dlpack::CUDA, gpu as i32, &mut stream) } != 0);
        if failed { Err(PyErr::fetch(py)) } else { Ok(Stream(stream)) }
    }

    /// Tells autograd that these were written, so that it refuses a gradient that needs what they held.
    #[inline]
    pub(crate) fn note_written(&self, tensors: Bound<'_, PyTuple>) -> PyResult<()> {
        let (function, end) = (self.increment_version.as_ptr(), std::ptr::null_mut::<ffi::PyObject>());
        // SAFETY: both objects are held, and a null ends the arguments. Unlike `call1`, this makes no tuple of them.
        let result = unsafe { ffi::PyObject_CallFunctionObjArgs(function, tensors.as_ptr(), end) };
        // SAFETY: it is a new reference, or null with an exception set.
        unsafe { Bound::from_owned_ptr_or_err(tensors.py(), result) }.map(drop)
    }
}
