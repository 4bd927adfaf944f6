//! Fitting into programs that already use cudarc or wgpu.
//!
//! Each module is named for the version whose types it uses, so that a later version can be added beside it.

#[cfg(feature = "cuda")]
pub mod cudarc_0_19 {
    //! Sharing a stream and memory with code that uses cudarc 0.19.
    //!
    //! spg orders its work in one stream. Work that you put in that same [`stream`] is in order with it; for work in any
    //! other, record and wait for events yourself. The simulator has nothing to share, so these calls refuse it.

    #[doc(no_inline)]
    pub use spg_runtime::interop::cudarc;
    pub use spg_runtime::interop::cudarc_0_19::*;
}

#[cfg(feature = "slang")]
pub mod wgpu_31 {
    //! Sharing a device, buffers and textures with code that uses wgpu 31.
    //!
    //! spg submits to the same queue as you, so work runs in the order of submission, and wgpu keeps every resource alive
    //! until the device is done with it.

    #[doc(no_inline)]
    pub use spg_runtime::interop::wgpu;
    pub use spg_runtime::interop::wgpu_31::*;
}
