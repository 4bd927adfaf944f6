//! Linear memory and arrays.

use std::any::Any;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUarray_format as Format};
use spg_abi::{Backing, Description, Scalar};

use super::Context;
use super::texture::Handles;
use crate::base::Result;
use crate::untyped::Region;

/// One allocation, with the texture and surface objects that have been made of it.
pub(crate) struct Memory {
    pub(super) context: Arc<Context>,
    pub(crate) storage: Storage,
    pub(super) handles: Handles,
    /// What frees memory that the caller shared with us. `None` for our own.
    owner: Option<Box<dyn Any + Send + Sync>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Storage {
    /// The address, which is 0 for an empty buffer.
    Linear(sys::CUdeviceptr),
    Array(sys::CUarray),
}

// SAFETY: an array is a driver handle, which any thread may use.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Memory {
    /// The contents are undefined.
    pub(super) fn allocate(context: &Arc<Context>, description: &Description) -> Result<Self> {
        if !description.backing.is_texture() {
            return Self::linear(context, description.bytes());
        }
        let mut array = std::ptr::null_mut();
        // SAFETY: both pointers are to live locals.
        let created = unsafe { sys::cuArray3DCreate_v2(&mut array, &array_descriptor(description)) };
        context.call(created, "make an array")?;
        Ok(Self::new(context, Storage::Array(array), None))
    }

    pub(super) fn linear(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let mut address = 0;
        if bytes > 0 {
            // SAFETY: the pointer is to a live local.
            context.call(unsafe { sys::cuMemAlloc_v2(&mut address, bytes) }, "allocate on the GPU")?;
        }
        Ok(Self::new(context, Storage::Linear(address), None))
    }

    pub(crate) fn new(context: &Arc<Context>, storage: Storage, owner: Option<Box<dyn Any + Send + Sync>>) -> Self {
        Self { context: context.clone(), storage, handles: Handles::default(), owner }
    }

    /// The address of linear memory, and 0 for an array.
    #[inline]
    pub(super) fn base(&self) -> sys::CUdeviceptr {
        match self.storage {
            Storage::Linear(address) => address,
            Storage::Array(_) => 0,
        }
    }

    /// The address of a buffer's or view's first element.
    #[inline]
    pub(crate) fn address(region: &Region) -> sys::CUdeviceptr {
        region.memory::<Self>().base() + region.offset as u64
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.context.quiesce();
        // SAFETY: the GPU is done with it, and nothing else frees it. Errors mean a lost device, which frees it all.
        unsafe {
            self.handles.destroy();
            let _ = match self.storage {
                _ if self.owner.is_some() => return,
                Storage::Linear(0) => return,
                Storage::Linear(address) => sys::cuMemFree_v2(address),
                Storage::Array(array) => sys::cuArrayDestroy(array),
            };
        }
    }
}

/// The channel format and count of a description that has them.
pub(super) fn texel_format(description: &Description) -> (Format, u32) {
    let dtype = description.element.dtype().expect("the core checks that a texel is a dtype");
    let format = match dtype.scalar() {
        Scalar::Bool | Scalar::Uchar => Format::CU_AD_FORMAT_UNSIGNED_INT8,
        Scalar::Char => Format::CU_AD_FORMAT_SIGNED_INT8,
        Scalar::Ushort => Format::CU_AD_FORMAT_UNSIGNED_INT16,
        Scalar::Short => Format::CU_AD_FORMAT_SIGNED_INT16,
        Scalar::Uint => Format::CU_AD_FORMAT_UNSIGNED_INT32,
        Scalar::Int => Format::CU_AD_FORMAT_SIGNED_INT32,
        Scalar::Half => Format::CU_AD_FORMAT_HALF,
        _ => Format::CU_AD_FORMAT_FLOAT,
    };
    (format, dtype.texel_channels().expect("the core checks that a texel has a format") as u32)
}

pub(crate) fn array_descriptor(description: &Description) -> sys::CUDA_ARRAY3D_DESCRIPTOR {
    let [width, y, z] = description.extent();
    let (height, depth, layered) = match description.backing {
        Backing::Tex1D => (0, 0, 0),
        Backing::Layered1D => (0, y, sys::CUDA_ARRAY3D_LAYERED),
        Backing::Layered2D => (y, z, sys::CUDA_ARRAY3D_LAYERED),
        Backing::Tex3D => (y, z, 0),
        _ => (y, 0, 0),
    };
    let (format, channels) = texel_format(description);
    let flags = sys::CUDA_ARRAY3D_SURFACE_LDST | layered;
    sys::CUDA_ARRAY3D_DESCRIPTOR {
        Width: width,
        Height: height,
        Depth: depth,
        Format: format,
        NumChannels: channels,
        Flags: flags,
    }
}
