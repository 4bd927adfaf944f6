//! Our arrays as DLPack capsules.

use std::ffi::{CStr, c_void};
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use spg::named::AnyResource;
use spg_abi::{Scalar, Shape};

use super::dlpack::{self, DataType, Managed, Tensor, Versioned};
use super::keeper::Keeper;
use super::streams::Gpu;

/// The memory that a consumer gets.
pub(crate) enum Loan {
    /// In words, so that any scalar is aligned.
    Copy(Vec<u64>),
    /// The keeper gets it back if the consumer works in another stream than ours.
    Buffer { resource: AnyResource, gpu: usize, address: usize, keeper: Option<Arc<Keeper>> },
}

/// The struct that the consumer sees comes first, so that its address is that of the whole.
#[repr(C)]
struct Export<Header> {
    header: Header,
    axes: [Vec<i64>; 2],
    loan: Loan,
}

impl Loan {
    pub(crate) fn copy(bytes: &[u8]) -> Self {
        let word = |bytes: &[u8]| u64::from_ne_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)));
        Self::Copy(bytes.chunks(size_of::<u64>()).map(word).collect())
    }

    pub(crate) fn buffer(gpu: &Gpu, resource: AnyResource, address: usize, is_in_our_stream: bool) -> Self {
        Self::Buffer { resource, gpu: gpu.index, address, keeper: (!is_in_our_stream).then(|| gpu.keeper.clone()) }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Self::Buffer { resource, keeper: Some(keeper), .. } = self {
            keeper.keep_for_all_streams(resource.clone());
        }
    }
}

/// What `__dlpack__` gives.
pub(crate) fn capsule(
    py: Python<'_>,
    mut loan: Loan,
    (scalar, shape): (Scalar, Shape),
    is_versioned: bool,
) -> PyResult<Bound<'_, PyCapsule>> {
    let lengths: Vec<i64> = shape.lengths().iter().map(|&length| length as i64).collect();
    let strides: Vec<i64> = (0..lengths.len()).map(|axis| lengths[axis + 1..].iter().product()).collect();
    let (data, device_type, device_id, flags) = match &mut loan {
        Loan::Copy(words) => (words.as_mut_ptr().cast(), dlpack::CPU, 0, dlpack::IS_COPIED),
        Loan::Buffer { gpu, address, .. } => (std::ptr::without_provenance_mut(*address), dlpack::CUDA, *gpu as i32, 0),
    };
    let (ndim, dtype, shape) = (lengths.len() as i32, DataType::of(scalar), lengths.as_ptr());
    let tensor = Tensor { data, device_type, device_id, ndim, dtype, shape, strides: strides.as_ptr(), byte_offset: 0 };
    let (axes, context) = ([lengths, strides], null_mut());
    if is_versioned {
        let header = Versioned { version: [1, 0], context, deleter: Some(delete), flags, tensor };
        wrap(py, Export { header, axes, loan }, dlpack::VERSIONED_CAPSULE)
    } else {
        wrap(py, Export { header: Managed { tensor, context, deleter: Some(delete) }, axes, loan }, dlpack::CAPSULE)
    }
}

fn wrap<'py, Header>(py: Python<'py>, export: Export<Header>, name: &'static CStr) -> PyResult<Bound<'py, PyCapsule>> {
    let pointer = NonNull::from(Box::leak(Box::new(export))).cast::<c_void>();
    // SAFETY: the pointer lasts until `delete`, which either the consumer or the destructor calls.
    unsafe { PyCapsule::new_with_pointer_and_destructor(py, pointer, name, Some(delete_unless_consumed::<Header>)) }
}

/// # Safety
///
/// The header must be that of a boxed `Export`, which nothing uses afterwards.
unsafe extern "C" fn delete<Header>(header: *mut Header) {
    // SAFETY: the caller's promise.
    drop(unsafe { Box::from_raw(header.cast::<Export<Header>>()) });
}

/// A consumer takes the tensor over by renaming the capsule.
unsafe extern "C" fn delete_unless_consumed<Header>(capsule: *mut ffi::PyObject) {
    for name in [dlpack::CAPSULE, dlpack::VERSIONED_CAPSULE] {
        // SAFETY: Python passes the capsule that `wrap` made, and under its first name nobody else has its pointer.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, name.as_ptr()) == 1 {
                delete::<Header>(ffi::PyCapsule_GetPointer(capsule, name.as_ptr()).cast());
            }
        }
    }
}
