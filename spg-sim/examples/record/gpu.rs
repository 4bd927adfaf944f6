//! Runs a case through the CUDA driver.

#![expect(unsafe_code, reason = "calls the driver")]

use std::error::Error;
use std::ffi::CString;
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::{CudaContext, result, sys};
use spg_sim::{AddressMode, Channel, Filter, ReadMode, Sampler, Shape};

use crate::cases::{Backing, Case, Image, MAX_COLUMNS, Outcome, PITCH, SHARED_BYTES};
use crate::inputs::{THREADS, rows};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A current context with one module. Everything made in it is freed with it.
pub(crate) struct Gpu {
    pub(crate) context: Arc<CudaContext>,
    module: sys::CUmodule,
}

impl Gpu {
    pub(crate) fn load(ptx: &str) -> Result<Self> {
        // SAFETY: this only tries to open the driver's library.
        if !unsafe { sys::is_culib_present() } {
            return Err("recording needs an NVIDIA GPU and its driver".into());
        }
        let context = CudaContext::new(0)?;
        // SAFETY: the context is current, and the PTX ends in a NUL.
        let module = unsafe { result::module::load_data(CString::new(ptx)?.as_ptr().cast()) }?;
        // The recursive kernels need more than the default under -G.
        result::ctx::set_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE, 8192)?;
        Ok(Self { context, module })
    }

    pub(crate) fn run(&self, kernel: &str, case: &Case) -> Result<Outcome> {
        let (mut columns, mut rules) = (vec![0; MAX_COLUMNS * THREADS], vec![[0; 4]; MAX_COLUMNS]);
        let (mut scratch, mut surface) = (case.scratch.to_vec(), Vec::new());
        let (handle, array) = case.image.as_ref().map(image_object).transpose()?.unwrap_or((0, null_mut()));
        let mut arguments = [upload(&rows())?, upload(&columns)?, upload(&rules)?, upload(&scratch)?, handle];
        // SAFETY: every kernel takes one `Arguments`, laid out as above; each copy is of its allocation's size.
        unsafe {
            let function = result::module::get_function(self.module, CString::new(kernel)?)?;
            let params = &mut [arguments.as_mut_ptr().cast()];
            result::launch_kernel(function, case.grid.into(), case.block.into(), SHARED_BYTES, null_mut(), params)?;
            result::memcpy_dtoh_sync(&mut columns, arguments[1])?;
            result::memcpy_dtoh_sync(&mut rules, arguments[2])?;
            result::memcpy_dtoh_sync(&mut scratch, arguments[3])?;
        }
        if let Some(image) = case.image.filter(|image| image.sampler.is_none()) {
            let mut bytes = image.bytes();
            copy(&image, array, &mut bytes, false)?;
            surface = bytemuck::pod_collect_to_vec(&bytes);
        }
        Ok(Outcome { rules, columns, scratch, surface })
    }
}

fn upload<T>(items: &[T]) -> Result<u64> {
    // SAFETY: the allocation is as large as the slice.
    unsafe {
        let address = result::malloc_sync(size_of_val(items))?;
        result::memcpy_htod_sync(address, items)?;
        Ok(address)
    }
}

fn copy(image: &Image, array: sys::CUarray, bytes: &mut [u8], to_device: bool) -> Result<()> {
    use sys::CUmemorytype::{CU_MEMORYTYPE_ARRAY as ARRAY, CU_MEMORYTYPE_HOST as HOST};
    let [width, height, depth] = image.extent().map(|side| side as usize);
    let row = width * image.format.size();
    assert_eq!(bytes.len(), row * height * depth);
    let (source, destination) = if to_device { (HOST, ARRAY) } else { (ARRAY, HOST) };
    #[rustfmt::skip]
    let copy = sys::CUDA_MEMCPY3D {
        srcXInBytes: 0, srcY: 0, srcZ: 0, srcLOD: 0, srcMemoryType: source, srcHost: bytes.as_ptr().cast(),
        srcDevice: 0, srcArray: array, reserved0: null_mut(), srcPitch: row, srcHeight: height,
        dstXInBytes: 0, dstY: 0, dstZ: 0, dstLOD: 0, dstMemoryType: destination, dstHost: bytes.as_mut_ptr().cast(),
        dstDevice: 0, dstArray: array, reserved1: null_mut(), dstPitch: row, dstHeight: height,
        WidthInBytes: row, Height: height, Depth: depth,
    };
    // SAFETY: the array and the bytes both have the image's extent.
    Ok(unsafe { sys::cuMemcpy3D_v2(&copy) }.result()?)
}

fn array_format(channel: Channel) -> sys::CUarray_format {
    match channel {
        Channel::U8 => sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
        Channel::I8 => sys::CUarray_format::CU_AD_FORMAT_SIGNED_INT8,
        Channel::U16 => sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT16,
        Channel::I16 => sys::CUarray_format::CU_AD_FORMAT_SIGNED_INT16,
        Channel::U32 => sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT32,
        Channel::I32 => sys::CUarray_format::CU_AD_FORMAT_SIGNED_INT32,
        Channel::F16 => sys::CUarray_format::CU_AD_FORMAT_HALF,
        Channel::F32 => sys::CUarray_format::CU_AD_FORMAT_FLOAT,
    }
}

fn new_array(image: &Image, shape: Shape) -> Result<sys::CUarray> {
    let [width, height, depth] = image.extent().map(|side| side as usize);
    let (height, depth, flags) = match shape {
        Shape::D1 { .. } => (0, 0, 0),
        Shape::D2 { .. } => (height, 0, if width.max(height) <= 16384 { sys::CUDA_ARRAY3D_TEXTURE_GATHER } else { 0 }),
        Shape::D3 { .. } => (height, depth, 0),
        Shape::Layered1D { .. } => (0, depth, sys::CUDA_ARRAY3D_LAYERED),
        Shape::Layered2D { .. } => (height, depth, sys::CUDA_ARRAY3D_LAYERED),
    };
    let description = sys::CUDA_ARRAY3D_DESCRIPTOR {
        Width: width,
        Height: height,
        Depth: depth,
        Format: array_format(image.format.channel),
        NumChannels: image.format.channels,
        Flags: flags | sys::CUDA_ARRAY3D_SURFACE_LDST,
    };
    let mut array = null_mut();
    // SAFETY: both pointers are to live locals.
    unsafe { sys::cuArray3DCreate_v2(&mut array, &description) }.result()?;
    copy(image, array, &mut image.bytes(), true)?;
    Ok(array)
}

fn texture_description(sampler: Sampler) -> sys::CUDA_TEXTURE_DESC {
    // SAFETY: zero is valid for every field.
    let mut description: sys::CUDA_TEXTURE_DESC = unsafe { zeroed() };
    description.addressMode = sampler.address.map(|mode| match mode {
        AddressMode::Clamp => sys::CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
        AddressMode::Border => sys::CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
        AddressMode::Wrap => sys::CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
        AddressMode::Mirror => sys::CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
    });
    if sampler.filter == Filter::Linear {
        description.filterMode = sys::CUfilter_mode::CU_TR_FILTER_MODE_LINEAR;
    }
    description.flags = u32::from(sampler.read == ReadMode::Element) * sys::CU_TRSF_READ_AS_INTEGER
        + u32::from(sampler.normalized_coordinates) * sys::CU_TRSF_NORMALIZED_COORDINATES;
    description
}

/// The texture or surface object, and its array if it has one.
fn image_object(image: &Image) -> Result<(u64, sys::CUarray)> {
    // SAFETY: zero is valid for every field.
    let mut resource: sys::CUDA_RESOURCE_DESC = unsafe { zeroed() };
    let (format, channels, mut array) = (array_format(image.format.channel), image.format.channels, null_mut());
    match image.backing {
        Backing::Array(shape) => {
            array = new_array(image, shape)?;
            resource.res.array.hArray = array;
        }
        Backing::Linear { width } => {
            resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_LINEAR;
            resource.res.linear = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_3 {
                devPtr: upload(&image.bytes())?,
                format,
                numChannels: channels,
                sizeInBytes: width as usize * image.format.size(),
            };
        }
        Backing::Pitched { width, height } => {
            resource.resType = sys::CUresourcetype::CU_RESOURCE_TYPE_PITCH2D;
            resource.res.pitch2D = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4 {
                devPtr: upload(&image.bytes())?,
                format,
                numChannels: channels,
                width: width as usize,
                height: height as usize,
                pitchInBytes: PITCH,
            };
        }
    }
    let mut handle = 0;
    // SAFETY: the descriptions are filled in as their `resType` says.
    let status = unsafe {
        match image.sampler {
            Some(sampler) => sys::cuTexObjectCreate(&mut handle, &resource, &texture_description(sampler), null_mut()),
            None => sys::cuSurfObjectCreate(&mut handle, &resource),
        }
    };
    status.result()?;
    Ok((handle, array))
}
