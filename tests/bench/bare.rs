//! Launches straight through the driver, for baselines. What it makes lasts as long as the process.

#![allow(unsafe_code, reason = "the baseline is the driver's own API")]

use std::ffi::{CString, c_uint, c_void};
use std::ptr::{from_mut, null_mut, without_provenance_mut};
use std::sync::Arc;

use spg::interop::cudarc_0_19::cudarc::driver::{CudaGraph, CudaStream, sys};
use spg::interop::cudarc_0_19::{array, stream};
use spg::prelude::*;
use spg::{Error, Launch, Result, Texel};

const BLOCK_SIDE: u32 = 16;

pub(crate) fn check(status: sys::CUresult) -> Result<()> {
    status.result().map_err(Error::other)
}

/// The compiled file of a kernel, as spg embedded it.
pub(crate) fn binary<K: Launch>() -> &'static [u8] {
    match K::kernel().module().code() {
        spg::__private::Code::Cuda { binary, .. } => binary,
        spg::__private::Code::Spirv(_) => unreachable!("it is a CUDA kernel"),
    }
}

/// `CUlaunchConfig`, which cudarc lacks when an nvcc before 11.8 is on the `PATH`.
#[repr(C)]
struct Config {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_bytes: c_uint,
    stream: sys::CUstream,
    attributes: *mut c_void,
    attribute_count: c_uint,
}

/// `cuLaunchKernelEx`, likewise.
type LaunchEx = unsafe extern "C" fn(&Config, sys::CUfunction, *mut *mut c_void, *mut *mut c_void) -> sys::CUresult;

/// What every kernel here takes: a width, a height, the bits of one value, a texture, and a surface or an address.
#[repr(C)]
pub(crate) struct Arguments(pub [u32; 3], pub sys::CUtexObject, pub u64);

/// One file of kernels, in a device's stream.
pub(crate) struct Bare {
    pub stream: Arc<CudaStream>,
    module: sys::CUmodule,
    launch_ex: LaunchEx,
}

impl Bare {
    pub(crate) fn new(device: &Device<Cuda>, binary: &[u8]) -> Result<Self> {
        let (stream, mut module) = (stream(device)?, null_mut());
        stream.context().bind_to_thread().map_err(Error::other)?;
        // SAFETY: the binary is a whole fatbin.
        check(unsafe { sys::cuModuleLoadData(&mut module, binary.as_ptr().cast()) })?;
        // SAFETY: that is its signature in cuda.h, and cudarc never unloads the library.
        let launch_ex = unsafe { *sys::culib().get(b"cuLaunchKernelEx\0").map_err(Error::other)? };
        Ok(Self { stream, module, launch_ex })
    }

    pub(crate) fn function(&self, name: &str) -> Result<sys::CUfunction> {
        let (mut function, name) = (null_mut(), CString::new(name).map_err(Error::other)?);
        // SAFETY: the module is loaded.
        check(unsafe { sys::cuModuleGetFunction(&mut function, self.module, name.as_ptr()) }).map(|()| function)
    }

    /// A texture object and a surface object, for as long as the image lives.
    pub(crate) fn handles<T: Texel>(image: &Texture2D<T, Cuda>, gives_integers: bool) -> Result<[u64; 2]> {
        let [mut texture, mut surface] = [0; 2];
        // SAFETY: zeros are valid descriptors.
        unsafe {
            let mut resource: sys::CUDA_RESOURCE_DESC = std::mem::zeroed();
            resource.res.array.hArray = array(image)?;
            let mut sampling: sys::CUDA_TEXTURE_DESC = std::mem::zeroed();
            sampling.flags = if gives_integers { sys::CU_TRSF_READ_AS_INTEGER } else { 0 };
            check(sys::cuTexObjectCreate(&mut texture, &resource, &sampling, null_mut()))?;
            check(sys::cuSurfObjectCreate(&mut surface, &resource))?;
        }
        Ok([texture, surface])
    }

    /// One bare `cuLaunchKernelEx` with a thread for each pixel. The arguments go as one packed buffer, as spg's do.
    #[inline]
    pub(crate) fn launch(&self, function: sys::CUfunction, mut arguments: Arguments) -> Result<()> {
        let ([width, height, _], mut size) = (arguments.0, size_of::<Arguments>());
        // The values of `CU_LAUNCH_PARAM_…`.
        let [end, buffer, buffer_size] = [0, 1, 2].map(without_provenance_mut::<c_void>);
        let mut packed = [buffer, from_mut(&mut arguments).cast(), buffer_size, from_mut(&mut size).cast(), end];
        let config = Config {
            grid: [width.div_ceil(BLOCK_SIDE), height.div_ceil(BLOCK_SIDE), 1],
            block: [BLOCK_SIDE, BLOCK_SIDE, 1],
            shared_bytes: 0,
            stream: self.stream.cu_stream(),
            attributes: null_mut(),
            attribute_count: 0,
        };
        // SAFETY: the arguments are those that the kernel declares.
        check(unsafe { (self.launch_ex)(&config, function, null_mut(), packed.as_mut_ptr()) })
    }

    /// Some launches as a CUDA graph.
    pub(crate) fn capture(&self, launch: impl FnOnce() -> Result<()>) -> Result<CudaGraph> {
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        self.stream.begin_capture(mode).map_err(Error::other)?;
        launch()?;
        // cudarc has no value for "no flags", and this one does nothing to a graph that allocates nothing.
        let flags = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        self.stream.end_capture(flags).map_err(Error::other)?.ok_or_else(|| Error::other("nothing was captured"))
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.stream.synchronize().map_err(Error::other)
    }
}
