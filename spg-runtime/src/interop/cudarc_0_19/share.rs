//! Streams and memory that are shared between frames.

use std::any::{Any, type_name};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, sys};
use spg_abi::{Description, Shape};

use crate::backend::cuda::{Gpu, Memory, Owner, Storage, array_descriptor};
use crate::base::backing::{self, Backing, describe};
use crate::base::{Element, Error, ErrorKind, Result, Texel, TextureSize, refuse_addresses};
use crate::interop::in_frame::refuse_overtaking;
use crate::typed::{Buffer, Cuda, Device, Resource};
use crate::untyped::{Access, AnyResource, RawDevice};

const MODULE: &str = "cudarc_0_19";

/// `CU_STREAM_PER_THREAD`.
const PER_THREAD_STREAM: usize = 2;

/// A device that works in your stream, and so in its context. The per-thread stream is refused.
pub fn adopt_stream(stream: &Arc<CudaStream>) -> Result<Device<Cuda>> {
    if stream.cu_stream().addr() == PER_THREAD_STREAM {
        return Err(Error::invalid(
            "the per-thread stream is another stream on each thread, and a device needs one order",
        )
        .with_help("adopt one from `new_stream`, or the default stream"));
    }
    Ok(Device::wrap(RawDevice::from_backend(Arc::new(Gpu::on(stream.clone())?))))
}

/// The stream in which a device works.
pub fn stream(device: &Device<Cuda>) -> Result<Arc<CudaStream>> {
    gpu(device.raw()).map(|gpu| gpu.context.stream.clone())
}

/// Your slice as a buffer of `T`, without a copy. It is held until the buffer is dropped and the GPU is done with it.
///
/// The device waits for the writes to it that cudarc knows of now.
pub fn adopt_pod_slice<T: Element, U: Pod>(device: &Device<Cuda>, slice: Arc<CudaSlice<U>>) -> Result<Buffer<T, Cuda>> {
    adopt_any_slice(device, slice)
}

/// As [`adopt_pod_slice`], for any `U`. One with invalid values, such as `bool`, is refused while you keep a clone.
#[deprecated = "use `adopt_pod_slice`, whose elements are valid whatever is written to them"]
pub fn adopt_slice<T: Element, U: 'static>(
    device: &Device<Cuda>,
    mut slice: Arc<CudaSlice<U>>,
) -> Result<Buffer<T, Cuda>> {
    if has_invalid_values::<U>() && Arc::get_mut(&mut slice).is_none() {
        return Err(could_be_invalid::<U>());
    }
    adopt_any_slice(device, slice)
}

fn adopt_any_slice<T: Element, U: 'static>(device: &Device<Cuda>, slice: Arc<CudaSlice<U>>) -> Result<Buffer<T, Cuda>> {
    refuse_addresses(T::TYPE)?;
    let context = &gpu(device.raw())?.context;
    if slice.context() != context.cudarc() {
        return Err(Error::invalid("the slice belongs to another CUDA context").with_help("adopt a stream of that one"));
    }
    let (bytes, size) = (slice.num_bytes(), T::TYPE.size());
    if size == 0 || !bytes.is_multiple_of(size) {
        return Err(Error::invalid(format!("a slice of {bytes} bytes is not a whole number of `{}`", T::TYPE)));
    }
    let address = slice.device_ptr(&context.stream).0;
    // SAFETY: the slice owns that many bytes in this context.
    unsafe { adopt_address(device, address, bytes / size, slice) }
}

/// Device memory that something else allocated, as a buffer. `owner` is dropped once the buffer is, and the GPU is done.
///
/// # Safety
///
/// `address` must be aligned for `T` and lead to `shape` elements that the device's context can reach, for as long as
/// `owner` lives.
pub unsafe fn adopt_address<T: Element>(
    device: &Device<Cuda>,
    address: sys::CUdeviceptr,
    shape: impl Into<Shape>,
    owner: impl Any + Send + Sync,
) -> Result<Buffer<T, Cuda>> {
    adopt(
        device,
        describe::<T, backing::Storage>(spg_abi::ApiKind::Cuda, shape),
        Storage::Linear(address),
        Box::new(owner),
    )
}

/// An array that something else made, as a texture. `owner` is dropped once the texture is, and the GPU is done.
///
/// The array's format and size are checked. To be written, it must have been made with `CUDA_ARRAY3D_SURFACE_LDST`.
///
/// # Safety
///
/// `array` must be an array of the device's context for as long as `owner` lives.
pub unsafe fn adopt_array<T: Texel, S: TextureSize>(
    device: &Device<Cuda>,
    array: sys::CUarray,
    size: S,
    owner: impl Any + Send + Sync,
) -> Result<Resource<T, S::Backing, Cuda>> {
    let (context, description) = (&gpu(device.raw())?.context, describe::<T, S::Backing>(spg_abi::ApiKind::Cuda, size));
    let expected = array_descriptor(&description);
    let mut found = expected;
    context.enter()?;
    // SAFETY: the caller vouches for the array.
    context.call(unsafe { sys::cuArray3DGetDescriptor_v2(&mut found, array) }, "describe the array")?;
    let essentials = |it: sys::CUDA_ARRAY3D_DESCRIPTOR| {
        (it.Width, it.Height, it.Depth, it.Format, it.NumChannels, it.Flags & sys::CUDA_ARRAY3D_LAYERED)
    };
    if essentials(found) != essentials(expected) {
        return Err(Error::invalid(format!("expected the array of a {description}, but got {found:?}"))
            .with_help("give its own type and size"));
    }
    adopt(device, description, Storage::Array(array), Box::new(owner))
}

/// The array behind a texture. It is valid while the texture lives.
pub fn array<T: Texel, B: Backing>(texture: &Resource<T, B, Cuda>) -> Result<sys::CUarray> {
    refuse_overtaking(texture.raw(), Access::Read, MODULE)?;
    array_of(texture.raw())
}

pub(super) fn array_of(texture: &AnyResource) -> Result<sys::CUarray> {
    gpu(texture.device())?;
    texture.device().make(texture.region())?;
    match texture.region().memory::<Memory>().storage {
        Storage::Array(array) => Ok(array),
        Storage::Linear(_) => Err(Error::invalid("a buffer has no array").with_help("ask for its `address`")),
    }
}

/// The address of a buffer's first element. It is valid while the buffer lives.
///
/// It is refused while a frame has yet to write the buffer. That frame's own kernels take
/// [`address_for_kernels`](super::address_for_kernels).
pub fn address<T: Element>(buffer: &Buffer<T, Cuda>) -> Result<sys::CUdeviceptr> {
    let help = "give the work its place with `cudarc_0_19::record(cx, ..)`; kernels take `address_for_kernels(cx, ..)`";
    refuse_overtaking(buffer.raw(), Access::Read, MODULE).map_err(|error| error.with_help(help))?;
    gpu(buffer.raw().device()).map(|_| Memory::address(buffer.raw().region()))
}

/// Lends a buffer to cudarc, as elements of `U`, without a copy.
pub fn lend_pod<T: Element, U: Pod>(buffer: &mut Buffer<T, Cuda>) -> Result<Lent<'_, U>> {
    lend_any(buffer)
}

/// As [`lend_pod`], for any `U`. One with invalid values is refused, but for `bool`s that are read back and found valid.
#[deprecated = "use `lend_pod`, whose elements are valid whatever the buffer holds"]
pub fn lend<T: Element, U>(buffer: &mut Buffer<T, Cuda>) -> Result<Lent<'_, U>> {
    let are_bools = || Ok::<_, Error>(type_name::<U>() == "bool" && buffer.raw().read()?.iter().all(|&byte| byte <= 1));
    if has_invalid_values::<U>() && !are_bools()? {
        return Err(could_be_invalid::<U>());
    }
    lend_any(buffer)
}

/// rustc keeps `None` in a bit pattern that is no value of `U`, if there is one.
fn has_invalid_values<U>() -> bool {
    size_of::<Option<U>>() == size_of::<U>()
}

fn could_be_invalid<U>() -> Error {
    Error::invalid(format!("the shared bytes could be an invalid `{}`", type_name::<U>()))
        .with_help("share them as `u8`, or as another type of which any bytes are a value")
}

fn lend_any<T: Element, U>(buffer: &mut Buffer<T, Cuda>) -> Result<Lent<'_, U>> {
    refuse_addresses(T::TYPE)?;
    refuse_overtaking(buffer.raw(), Access::Write, MODULE)?;
    let (bytes, size) = (buffer.raw().description().bytes(), size_of::<U>());
    if size == 0 || !bytes.is_multiple_of(size) {
        return Err(Error::invalid(format!("a buffer of {bytes} bytes is not a whole number of elements of {size}")));
    }
    let (stream, address) = (&gpu(buffer.raw().device())?.context.stream, address(buffer)?);
    drop(buffer.raw().begin_transfer(Access::Write)?);
    // SAFETY: the buffer owns that memory and stays borrowed, and `Lent` never lets the slice free it.
    let slice = unsafe { stream.upgrade_device_ptr(address, bytes / size) };
    Ok(Lent { slice: ManuallyDrop::new(slice), buffer: PhantomData })
}

/// A buffer on loan to cudarc: see [`lend_pod`].
#[derive(Debug)]
pub struct Lent<'a, U> {
    slice: ManuallyDrop<CudaSlice<U>>,
    buffer: PhantomData<&'a mut ()>,
}

impl<U> Lent<'_, U> {
    /// The elements, for reading.
    pub fn view(&self) -> CudaView<'_, U> {
        self.slice.as_view()
    }

    /// The elements, for writing.
    pub fn view_mut(&mut self) -> CudaViewMut<'_, U> {
        self.slice.as_view_mut()
    }
}

impl<U> Drop for Lent<'_, U> {
    fn drop(&mut self) {
        // SAFETY: the slice is not touched again. `leak` gives up its events but not the memory.
        unsafe { ManuallyDrop::take(&mut self.slice) }.leak();
    }
}

fn adopt<T, B>(
    device: &Device<Cuda>,
    description: Description,
    storage: Storage,
    owner: Box<dyn Any + Send + Sync>,
) -> Result<Resource<T, B, Cuda>> {
    device.raw().check(&description)?;
    device.raw().backend().free_retired();
    let memory = Memory::new(&gpu(device.raw())?.context, storage, Owner::Caller(owner));
    Ok(Resource::wrap(AnyResource::new(device.raw(), description, Box::new(memory), None)))
}

pub(crate) fn gpu(device: &RawDevice) -> Result<&Gpu> {
    device.backend_as().ok_or_else(|| {
        Error::new(ErrorKind::Unsupported, "the simulator has nothing to share with cudarc")
            .with_help("open a GPU, or use `cx.on_host(..)`")
    })
}
