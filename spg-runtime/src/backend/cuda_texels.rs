//! How CUDA holds texels, on a GPU and in the simulator alike.

use cudarc::driver::sys::CUarray_format::{self, *};
use spg_abi::{Description, Scalar};
use spg_sim::Channel;

pub(super) struct TexelFormat {
    pub(super) driver: CUarray_format,
    pub(super) simulator: Channel,
    pub(super) channels: u32,
}

impl TexelFormat {
    pub(super) fn of(description: &Description) -> Self {
        let dtype = description.element.dtype().expect("the device checks that a texel is a dtype");
        let channels = dtype.texel_channels().expect("the device checks that a texel has a format") as u32;
        let (driver, simulator) = match dtype.scalar() {
            Scalar::Bool | Scalar::Uchar => (CU_AD_FORMAT_UNSIGNED_INT8, Channel::U8),
            Scalar::Char => (CU_AD_FORMAT_SIGNED_INT8, Channel::I8),
            Scalar::Ushort => (CU_AD_FORMAT_UNSIGNED_INT16, Channel::U16),
            Scalar::Short => (CU_AD_FORMAT_SIGNED_INT16, Channel::I16),
            Scalar::Uint => (CU_AD_FORMAT_UNSIGNED_INT32, Channel::U32),
            Scalar::Int => (CU_AD_FORMAT_SIGNED_INT32, Channel::I32),
            Scalar::Half => (CU_AD_FORMAT_HALF, Channel::F16),
            _ => (CU_AD_FORMAT_FLOAT, Channel::F32),
        };
        Self { driver, simulator, channels }
    }
}
