//! Linear memory and arrays.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys;
use parking_lot::Mutex;
use spg_abi::{Backing, Description, Sampling};

use super::context::{Context, LARGE_BACKLOG};
use crate::backend::cuda_texels::TexelFormat;
use crate::base::Result;
use crate::untyped::{Placement, Region};

/// One allocation, with the texture and surface objects that have been made of it.
pub(crate) struct Memory {
    pub(super) context: Arc<Context>,
    pub(crate) storage: Storage,
    pub(super) handles: Handles,
    owner: Owner,
}

pub(crate) enum Owner {
    Spg {
        bytes: usize,
    },
    /// What frees memory that the caller shared with us.
    Caller(Box<dyn Any + Send + Sync>),
    /// The caller keeps it until the GPU is done.
    Borrowed,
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

#[derive(Default)]
pub(super) struct Handles {
    pub(super) surface: OnceLock<u64>,
    /// An array's objects with the default sampler, as stored and normalised. Nearly every read finds its own here.
    pub(super) plain: [OnceLock<u64>; 2],
    pub(super) others: Mutex<HashMap<Key, u64>>,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) view: (Description, usize, usize),
    pub(super) sampling: Sampling,
    pub(super) normalized: bool,
}

impl Handles {
    /// # Safety
    ///
    /// The GPU must be done with them.
    unsafe fn destroy(mut self) {
        // SAFETY: the caller's promise. Errors mean a lost device, which frees them all.
        unsafe {
            for &texture in self.plain.iter().filter_map(OnceLock::get).chain(self.others.get_mut().values()) {
                let _ = sys::cuTexObjectDestroy(texture);
            }
            if let Some(&surface) = self.surface.get() {
                let _ = sys::cuSurfObjectDestroy(surface);
            }
        }
    }
}

impl Memory {
    /// The contents are undefined.
    pub(super) fn allocate(context: &Arc<Context>, description: &Description) -> Result<Self> {
        if !description.backing.is_texture() {
            return Self::linear(context, description.stored_bytes().next_multiple_of(4));
        }
        let mut array = std::ptr::null_mut();
        // SAFETY: both pointers are to live locals.
        let created = unsafe { sys::cuArray3DCreate_v2(&mut array, &array_descriptor(description)) };
        context.call(created, "make an array")?;
        Ok(Self::new(context, Storage::Array(array), Owner::Spg { bytes: description.bytes() }))
    }

    pub(super) fn linear(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let mut address = 0;
        if bytes > 0 {
            // SAFETY: the pointer is to a live local.
            context.call(unsafe { sys::cuMemAlloc_v2(&mut address, bytes) }, "allocate on the GPU")?;
        }
        Ok(Self::new(context, Storage::Linear(address), Owner::Spg { bytes }))
    }

    pub(crate) fn new(context: &Arc<Context>, storage: Storage, owner: Owner) -> Self {
        Self { context: context.clone(), storage, handles: Handles::default(), owner }
    }

    /// Whether it is an array that is sure to allow surfaces, which a caller's may not.
    pub(super) fn is_own_array(&self) -> bool {
        matches!((self.storage, &self.owner), (Storage::Array(_), Owner::Spg { .. }))
    }

    #[inline]
    pub(super) fn placement(&self) -> Placement {
        let address = match self.storage {
            Storage::Linear(address) => address,
            Storage::Array(array) => array.addr() as u64,
        };
        Placement { address, is_lent: !matches!(self.owner, Owner::Spg { .. }) }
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
        let (storage, handles) = (self.storage, std::mem::take(&mut self.handles));
        let (owner, bytes) = match std::mem::replace(&mut self.owner, Owner::Spg { bytes: 0 }) {
            Owner::Spg { bytes } => (None, bytes),
            // The caller may be waiting to use it again.
            Owner::Caller(owner) => (Some(owner), LARGE_BACKLOG),
            Owner::Borrowed if handles.others.lock().is_empty() => return,
            Owner::Borrowed => (Some(Box::new(()) as _), 0),
        };
        // SAFETY: the GPU is done with it, and nothing else frees it. Errors mean a lost device, which frees it all.
        let free = move || unsafe {
            handles.destroy();
            let _ = match (owner, &storage) {
                (Some(_), _) | (_, Storage::Linear(0)) => return,
                (None, Storage::Linear(address)) => sys::cuMemFree_v2(*address),
                (None, Storage::Array(array)) => sys::cuArrayDestroy(*array),
            };
        };
        // Another library may need that much before this device is next called.
        if bytes >= LARGE_BACKLOG && self.context.is_idle() { free() } else { self.context.retired.push(bytes, free) }
    }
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
    let TexelFormat { driver: format, channels, .. } = TexelFormat::of(description);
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
