//! The driver context and stream, and the turning of driver errors into ours.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{CudaContext, CudaEvent, CudaStream, DriverError};
use parking_lot::Mutex;

use super::driver::{Driver, driver};
use crate::backend::retire::Retired;
use crate::base::{Error, ErrorKind, Limits, Result};
use crate::untyped::Counters;

/// The errors after which the driver fails every call of the process. They are numbers, since cudarc names some only
/// for later versions of CUDA.
const FATAL: [u32; 16] = [214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911];

/// With this many bytes retired, freeing them is worth a wait for the GPU.
pub(super) const LARGE_BACKLOG: usize = 256 << 20;

/// What every object of one GPU shares.
pub(crate) struct Context {
    pub(crate) stream: Arc<CudaStream>,
    foreign_stream: OnceLock<Arc<CudaStream>>,
    pub(crate) counters: Counters,
    pub(super) resident_threads: u64,
    pub(super) driver: &'static Driver,
    pub(crate) retired: Retired<CudaEvent>,
    lost: OnceLock<Error>,
    /// Counts the waits for the stream that have begun.
    epoch: AtomicU64,
    /// The last epoch all of whose kernels ended well.
    good_epoch: AtomicU64,
    kernels: Mutex<Vec<Arc<LaunchedKernel>>>,
}

/// A kernel that a fault can be blamed on if it was launched since the stream was last idle.
pub(super) struct LaunchedKernel {
    name: String,
    last_epoch: AtomicU64,
}

impl Context {
    pub(super) fn new(stream: Arc<CudaStream>) -> Result<Arc<Self>> {
        let driver =
            driver().ok_or_else(|| Error::new(ErrorKind::Unavailable, "the CUDA driver library cannot be loaded"))?;
        let ask = |attribute| stream.context().attribute(attribute).map_or(0, |value| value as u64);
        Ok(Arc::new(Self {
            resident_threads: ask(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
                * ask(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
            stream,
            foreign_stream: OnceLock::new(),
            counters: Counters::default(),
            driver,
            retired: Retired::new(),
            lost: OnceLock::new(),
            epoch: AtomicU64::new(1),
            good_epoch: AtomicU64::new(0),
            kernels: Mutex::default(),
        }))
    }

    pub(crate) fn cudarc(&self) -> &Arc<CudaContext> {
        self.stream.context()
    }

    #[inline]
    pub(crate) fn raw_stream(&self) -> sys::CUstream {
        self.stream.cu_stream()
    }

    /// The stream that other libraries get.
    pub(crate) fn foreign_stream(&self) -> Result<&Arc<CudaStream>> {
        if let Some(stream) = self.foreign_stream.get() {
            return Ok(stream);
        }
        let stream = self.check(self.cudarc().new_stream(), "make a stream")?;
        Ok(self.foreign_stream.get_or_init(|| stream))
    }

    /// Makes the context current on this thread. Every entry into the back end starts here.
    #[inline]
    pub(crate) fn enter(&self) -> Result<()> {
        self.check_not_lost()?;
        let mut current = std::ptr::null_mut();
        // SAFETY: the pointer is to a live local. This is `bind_to_thread`'s usual case, without its atomic swap.
        let is_current = unsafe { sys::cuCtxGetCurrent(&mut current) } == CUresult::CUDA_SUCCESS
            && current == self.cudarc().cu_ctx();
        if is_current { Ok(()) } else { self.check(self.cudarc().bind_to_thread(), "enter the context") }
    }

    pub(crate) fn synchronize(&self) -> Result<()> {
        self.enter()?;
        let epoch = self.epoch.fetch_add(1, Ordering::Relaxed);
        self.check(self.stream.synchronize(), "wait for the GPU")?;
        self.good_epoch.fetch_max(epoch, Ordering::Relaxed);
        self.check_not_lost()
    }

    /// Every wait ends with this, since it may have been cut short by [`lose`](Self::lose).
    #[inline]
    pub(crate) fn check_not_lost(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |lost| Err(lost.clone()))
    }

    /// Fails every later call, since what the stream computes from here on means nothing.
    pub(crate) fn lose(&self, cause: Error) {
        self.lost.get_or_init(|| cause);
    }

    /// Whether the stream has finished all its work. A fault is kept for the next call.
    pub(crate) fn is_idle(&self) -> bool {
        // SAFETY: the stream is this context's.
        self.enter().is_ok() && self.call(unsafe { sys::cuStreamQuery(self.raw_stream()) }, "ask the stream").is_ok()
    }

    /// The driver's frees wait for the whole GPU, so they are put off until it is idle or the backlog is large.
    #[cold]
    pub(super) fn free_retired(&self) {
        if self.cudarc().bind_to_thread().is_err() {
            return;
        }
        if self.retired.bytes() >= LARGE_BACKLOG {
            let has_passed = |fence: Option<&CudaEvent>| fence.is_some_and(|it| it.try_is_complete() != Ok(false));
            self.retired.collect(has_passed, || self.stream.record_event(None).ok());
        }
        self.retired.collect(|_| self.is_idle(), || None);
    }

    pub(super) fn event(&self, timed: bool) -> Result<CudaEvent> {
        self.check(self.cudarc().new_event(timed.then_some(sys::CUevent_flags::CU_EVENT_DEFAULT)), "make an event")
    }

    #[inline]
    pub(crate) fn call(&self, result: CUresult, doing: &str) -> Result<()> {
        self.check(result.result(), doing)
    }

    #[inline]
    pub(crate) fn check<T>(&self, result: Result<T, DriverError>, doing: &str) -> Result<T> {
        result.map_err(|error| self.explain(error, doing))
    }

    #[cold]
    fn explain(&self, error: DriverError, doing: &str) -> Error {
        match error.0 as u32 {
            code if FATAL.contains(&code) => self.lost.get_or_init(|| self.fault(error).with_source(error)).clone(),
            2 => Error::new(ErrorKind::OutOfMemory, format!("there is too little memory to {doing}"))
                .with_help("free some, or ask for less"),
            _ => Error::other(format!("the CUDA driver could not {doing}: {}", describe(error))).with_source(error),
        }
    }

    fn fault(&self, error: DriverError) -> Error {
        let (kernels, good_epoch) = (self.kernels.lock(), self.good_epoch.load(Ordering::Relaxed));
        let suspects = kernels.iter().filter(|kernel| kernel.last_epoch.load(Ordering::Relaxed) > good_epoch);
        let names = Vec::from_iter(suspects.map(|kernel| kernel.name.as_str()).collect::<BTreeSet<_>>());
        let lost = |suspects| {
            Error::new(ErrorKind::DeviceLost, format!("the device is lost: {}; {suspects}", describe(error)))
        };
        if names.is_empty() {
            return lost("no kernel of this device was in flight".to_owned())
                .with_help("look at other users of the GPU in this process");
        }
        lost(format!("in flight: {}", names.join(", ")))
            .with_help("run with SPG_DEVICE=cpu, and the simulator will give the line and the thread")
    }

    pub(super) fn register(&self, name: String) -> Arc<LaunchedKernel> {
        let suspect = Arc::new(LaunchedKernel { name, last_epoch: AtomicU64::new(0) });
        let mut kernels = self.kernels.lock();
        kernels.retain(|kernel| Arc::strong_count(kernel) > 1);
        kernels.push(suspect.clone());
        suspect
    }

    #[inline]
    pub(super) fn note_launch(&self, kernel: &LaunchedKernel) {
        kernel.last_epoch.store(self.epoch.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    pub(super) fn attribute(&self, attribute: Attribute) -> Result<usize> {
        Ok(self.check(self.cudarc().attribute(attribute), "ask the GPU's limits")?.try_into()?)
    }

    /// Every texture can be bound as a surface, so the surface limits apply to them all.
    pub(super) fn limits(&self) -> Result<Limits> {
        use sys::CUdevice_attribute_enum::*;
        macro_rules! ask {
            ($($attribute:ident),+) => { [$(self.attribute($attribute)?),+] };
        }
        let narrow = |sides: [usize; 3]| sides.map(|side| side as u32);
        Ok(Limits {
            block: narrow(ask!(
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
                CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z
            )),
            grid: narrow(ask!(
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
                CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z
            )),
            texture_1d: self.attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH)?,
            texture_2d: ask!(CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT),
            texture_3d: ask!(
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH
            ),
            layered_1d: ask!(
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS
            ),
            layered_2d: ask!(
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS
            ),
            buffer_bytes: self.check(self.cudarc().total_mem(), "ask the GPU's memory")?,
            texel_buffer: self.attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH)?,
            texture_alignment: self.attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)?,
            pitch_alignment: self.attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT)?,
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Errors mean a lost device, which frees it all.
        let _ = self.cudarc().bind_to_thread().and_then(|()| self.stream.synchronize());
        self.retired.collect(|_| true, || None);
    }
}

/// The driver's own words for an error, and its name.
pub(super) fn describe(error: DriverError) -> String {
    match (error.error_string(), error.error_name()) {
        (Ok(text), Ok(name)) => format!("{} ({})", text.to_string_lossy(), name.to_string_lossy()),
        _ => format!("error {}", error.0 as u32),
    }
}
