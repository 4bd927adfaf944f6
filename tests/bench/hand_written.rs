//! The baseline for CUDA: `brighten` launched straight through the driver, with everything made beforehand.

#![allow(unsafe_code, reason = "the baseline is the driver's own API")]

use std::ffi::{c_uint, c_void};
use std::ptr::{from_mut, null_mut, without_provenance_mut};
use std::sync::Arc;

use spg::interop::cudarc_0_19::cudarc::driver::{CudaGraph, CudaStream, sys};
use spg::interop::cudarc_0_19::{array, stream};
use spg::prelude::*;
use spg::{Error, Launch, Result};
use spg_tests::kernels::bench::brighten_cu::Brighten;

use crate::harness::{Timing, time};

pub(crate) const SIZE: Size2D = Size2D { width: 256, height: 256 };
pub(crate) const BLOCK_SIDE: u32 = 16;
pub(crate) const GRID_SIDE: u32 = SIZE.width as u32 / BLOCK_SIDE;
/// The nodes of the chain that graphs are measured on.
pub(crate) const NODES: usize = 16;
/// Few enough for the driver's queue to hold all their launches.
pub(crate) const FRAMES_A_BATCH: usize = 50;

pub(crate) fn check(status: sys::CUresult) -> Result<()> {
    status.result().map_err(Error::other)
}

/// The compiled `brighten.cu`, as spg embedded it.
pub(crate) fn brighten_binary() -> &'static [u8] {
    match Brighten::kernel().module().code() {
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

/// An input, and two images that the launches of a chain write in turn. Their handles last as long as the process.
pub(crate) struct HandWritten {
    pub stream: Arc<CudaStream>,
    pub textures: [sys::CUtexObject; 3],
    pub surfaces: [sys::CUsurfObject; 3],
    function: sys::CUfunction,
    launch_ex: LaunchEx,
    images: [Texture2D<uchar4, Cuda>; 3],
}

impl HandWritten {
    pub(crate) fn new(device: &Device<Cuda>) -> Result<Self> {
        let stream = stream(device)?;
        let images = [device.image(SIZE)?, device.image(SIZE)?, device.image(SIZE)?];
        stream.context().bind_to_thread().map_err(Error::other)?;
        let (mut module, mut function, mut textures, mut surfaces) = (null_mut(), null_mut(), [0; 3], [0; 3]);
        // SAFETY: the binary is a whole fatbin, zeros are valid descriptors, and `images` keeps the arrays alive.
        unsafe {
            check(sys::cuModuleLoadData(&mut module, brighten_binary().as_ptr().cast()))?;
            check(sys::cuModuleGetFunction(&mut function, module, c"brighten".as_ptr()))?;
            for (index, image) in images.iter().enumerate() {
                let mut resource: sys::CUDA_RESOURCE_DESC = std::mem::zeroed();
                resource.res.array.hArray = array(image)?;
                let mut sampling: sys::CUDA_TEXTURE_DESC = std::mem::zeroed();
                sampling.flags = sys::CU_TRSF_READ_AS_INTEGER;
                check(sys::cuTexObjectCreate(&mut textures[index], &resource, &sampling, null_mut()))?;
                check(sys::cuSurfObjectCreate(&mut surfaces[index], &resource))?;
            }
        }
        // SAFETY: that is its signature in cuda.h, and cudarc never unloads the library.
        let launch_ex = unsafe { *sys::culib().get(b"cuLaunchKernelEx\0").map_err(Error::other)? };
        Ok(Self { stream, textures, surfaces, function, launch_ex, images })
    }

    /// One bare `cuLaunchKernelEx`, between two of its images.
    ///
    /// The arguments go as one packed buffer, as spg's do.
    #[inline]
    pub(crate) fn launch(&self, amount: i32, from: usize, to: usize) -> Result<()> {
        #[repr(C)]
        struct Arguments([i32; 3], sys::CUtexObject, sys::CUsurfObject);
        let side = SIZE.width as i32;
        let mut arguments = Arguments([side, side, amount], self.textures[from], self.surfaces[to]);
        let mut size = size_of::<Arguments>();
        // The values of `CU_LAUNCH_PARAM_…`.
        let [end, buffer, buffer_size] = [0, 1, 2].map(without_provenance_mut::<c_void>);
        let mut packed = [buffer, from_mut(&mut arguments).cast(), buffer_size, from_mut(&mut size).cast(), end];
        let config = Config {
            grid: [GRID_SIDE, GRID_SIDE, 1],
            block: [BLOCK_SIDE, BLOCK_SIDE, 1],
            shared_bytes: 0,
            stream: self.stream.cu_stream(),
            attributes: null_mut(),
            attribute_count: 0,
        };
        // SAFETY: the arguments are those that the kernel declares.
        check(unsafe { (self.launch_ex)(&config, self.function, null_mut(), packed.as_mut_ptr()) })
    }

    /// A chain of [`NODES`] launches that add 1.
    fn launch_chain(&self) -> Result<()> {
        self.launch(1, 0, 1)?;
        (1..NODES).try_for_each(|node| self.launch(1, 2 - node % 2, 1 + node % 2))
    }

    /// Times a batch of frames, each such a chain.
    pub(crate) fn time_chain(&self) -> Result<Timing> {
        time(FRAMES_A_BATCH, || self.launch_chain(), || self.wait())
    }

    /// The chain as a CUDA graph.
    pub(crate) fn capture_chain(&self) -> Result<CudaGraph> {
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
        self.stream.begin_capture(mode).map_err(Error::other)?;
        self.launch_chain()?;
        // cudarc has no value for "no flags", and this one does nothing to a graph that allocates nothing.
        let flags = sys::CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        self.stream.end_capture(flags).map_err(Error::other)?.ok_or_else(|| Error::other("nothing was captured"))
    }

    /// What the last chain made of an input of zeros.
    pub(crate) fn chain_output(&self) -> Result<Vec<uchar4>> {
        self.images[2 - NODES % 2].read()
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.stream.synchronize().map_err(Error::other)
    }
}
