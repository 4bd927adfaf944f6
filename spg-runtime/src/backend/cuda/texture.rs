//! Texture and surface objects, made once for each way in which memory is read.

use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use cudarc::driver::sys;
use spg_abi::{Address, Backing, Class, Filter, Sampling};

use super::memory::{Key, Memory, Storage};
use crate::backend::cuda_texels::TexelFormat;
use crate::base::Result;
use crate::untyped::{Region, reads_normalized};

/// The texture object through which a kernel that reads `read` samples a region.
#[inline]
pub(super) fn texture(region: &Region, read: Option<Class>, sampling: Sampling) -> Result<u64> {
    let memory = region.memory::<Memory>();
    let normalized = reads_normalized(&region.description, read, sampling);
    let known = memory.handles.plain[usize::from(normalized)].get().filter(|_| sampling == Sampling::default());
    known.map_or_else(|| find_texture(memory, region, sampling, normalized), |&known| Ok(known))
}

#[inline(never)]
fn find_texture(memory: &Memory, region: &Region, sampling: Sampling, normalized: bool) -> Result<u64> {
    let create = || create_texture(memory, region, sampling, normalized);
    if sampling == Sampling::default() && region.description.backing.is_texture() {
        return once(memory, &memory.handles.plain[usize::from(normalized)], create);
    }
    let key = Key { view: (region.description, region.offset, region.pitch), sampling, normalized };
    let mut others = memory.handles.others.lock();
    match others.get(&key) {
        Some(&known) => Ok(known),
        None => create().inspect(|&new| _ = others.insert(key, new)),
    }
}

#[inline]
pub(super) fn surface(region: &Region) -> Result<u64> {
    let memory = region.memory::<Memory>();
    memory.handles.surface.get().map_or_else(|| create_surface(memory, region), |&known| Ok(known))
}

#[cold]
fn create_surface(memory: &Memory, region: &Region) -> Result<u64> {
    once(memory, &memory.handles.surface, || {
        let mut surface = 0;
        // SAFETY: both pointers are to live locals, and the array outlives the object.
        let created = unsafe { sys::cuSurfObjectCreate(&mut surface, &resource(memory, region)) };
        memory.context.call(created, "make a surface object")?;
        memory.context.counters.objects.fetch_add(1, Ordering::Relaxed);
        Ok(surface)
    })
}

fn once(memory: &Memory, cell: &OnceLock<u64>, create: impl FnOnce() -> Result<u64>) -> Result<u64> {
    // The lock keeps two threads from each making one.
    let _making = memory.handles.others.lock();
    cell.get().copied().map_or_else(|| create().map(|new| *cell.get_or_init(|| new)), Ok)
}

#[cold]
fn create_texture(memory: &Memory, region: &Region, sampling: Sampling, normalized: bool) -> Result<u64> {
    let address = match sampling.address {
        Address::Border => sys::CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
        Address::Wrap => sys::CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
        Address::Mirror => sys::CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
        _ => sys::CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
    };
    let holds_floats = region.description.element.dtype().is_some_and(|dtype| dtype.scalar().class() == Class::Float);
    let flag = |flag: u32, on: bool| if on { flag } else { 0 };
    let sampler = sys::CUDA_TEXTURE_DESC {
        addressMode: [address; 3],
        filterMode: match sampling.filter {
            Filter::Point => sys::CUfilter_mode::CU_TR_FILTER_MODE_POINT,
            Filter::Linear => sys::CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
        },
        flags: flag(sys::CU_TRSF_READ_AS_INTEGER, !normalized && !holds_floats)
            | flag(sys::CU_TRSF_NORMALIZED_COORDINATES, sampling.normalized),
        // SAFETY: zero is a value of every field, and the default of each.
        ..unsafe { std::mem::zeroed() }
    };
    let mut texture = 0;
    // SAFETY: the pointers are to live locals or null, and the memory outlives the object.
    let created =
        unsafe { sys::cuTexObjectCreate(&mut texture, &resource(memory, region), &sampler, std::ptr::null()) };
    memory.context.call(created, "make a texture object")?;
    memory.context.counters.objects.fetch_add(1, Ordering::Relaxed);
    Ok(texture)
}

fn resource(memory: &Memory, region: &Region) -> sys::CUDA_RESOURCE_DESC {
    // SAFETY: zero is a value of every field, and the driver wants it in those that are unused.
    let mut resource: sys::CUDA_RESOURCE_DESC = unsafe { std::mem::zeroed() };
    let TexelFormat { driver: format, channels, .. } = TexelFormat::of(&region.description);
    match (memory.storage, region.description.backing) {
        (Storage::Array(array), _) => {
            resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_ARRAY;
            resource.res.array.hArray = array;
        }
        (Storage::Linear(_), Backing::Pitched) => {
            resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_PITCH2D;
            resource.res.pitch2D.devPtr = Memory::address(region);
            resource.res.pitch2D.format = format;
            resource.res.pitch2D.numChannels = channels;
            resource.res.pitch2D.width = region.description.extent()[0];
            resource.res.pitch2D.height = region.description.extent()[1];
            resource.res.pitch2D.pitchInBytes = region.pitch;
        }
        (Storage::Linear(_), _) => {
            resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_LINEAR;
            resource.res.linear.devPtr = Memory::address(region);
            resource.res.linear.format = format;
            resource.res.linear.numChannels = channels;
            resource.res.linear.sizeInBytes = region.description.bytes();
        }
    }
    resource
}
