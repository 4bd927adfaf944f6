//! The structs of DLPack 1.

use std::ffi::{CStr, c_int, c_void};

use spg_abi::{Class, Scalar};

pub(crate) const CPU: i32 = 1;
pub(crate) const CUDA: i32 = 2;
pub(super) const READ_ONLY: u64 = 1;
pub(super) const IS_COPIED: u64 = 2;

pub(super) const CAPSULE: &CStr = c"dltensor";
pub(super) const VERSIONED_CAPSULE: &CStr = c"dltensor_versioned";
pub(super) const EXCHANGE_CAPSULE: &CStr = c"dlpack_exchange_api";

#[repr(C)]
pub(super) struct Tensor {
    pub(super) data: *mut c_void,
    pub(super) device_type: i32,
    pub(super) device_id: i32,
    pub(super) ndim: i32,
    pub(super) dtype: DataType,
    pub(super) shape: *const i64,
    /// In elements. Null means that they are packed.
    pub(super) strides: *const i64,
    pub(super) byte_offset: u64,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub(super) struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

#[repr(C)]
pub(super) struct Managed {
    pub(super) tensor: Tensor,
    pub(super) context: *mut c_void,
    pub(super) deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

#[repr(C)]
pub(super) struct Versioned {
    pub(super) version: [u32; 2],
    pub(super) context: *mut c_void,
    pub(super) deleter: Option<unsafe extern "C" fn(*mut Self)>,
    pub(super) flags: u64,
    pub(super) tensor: Tensor,
}

/// `DLPackExchangeAPI`. Each function gives 0, or sets an exception.
#[repr(C)]
pub(super) struct Exchange {
    pub(super) version: [u32; 2],
    /// The older table, and the three functions for managed tensors.
    _unused: [usize; 4],
    pub(super) describe: Option<unsafe extern "C" fn(*mut pyo3::ffi::PyObject, *mut Tensor) -> c_int>,
    pub(super) current_stream: Option<unsafe extern "C" fn(i32, i32, *mut usize) -> c_int>,
}

impl DataType {
    pub(super) fn of(scalar: Scalar) -> Self {
        let code = match (scalar, scalar.class()) {
            (Scalar::Bool, _) => 6,
            (Scalar::Bfloat16, _) => 4,
            (_, Class::Signed) => 0,
            (_, Class::Unsigned) => 1,
            (_, Class::Float) => 2,
        };
        Self { code, bits: 8 * scalar.size() as u8, lanes: 1 }
    }

    pub(super) fn scalar(self) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|&scalar| Self::of(scalar) == self)
    }
}
