//! Typed launches and graphs for CUDA and Slang kernels.
//!
//! `spg_build::compile("kernels")` in a build script turns each kernel into a struct, and [`include_kernels!`] defines
//! them. From there:
//!
//! - A [`Device`] makes [`Resource`]s, such as a [`Texture2D`] or a [`Buffer`], and runs frames.
//! - A resource's binder methods, such as [`texture`](Resource::texture), fill a launch struct's fields, and a [`Frame`]
//!   launches it. What does not fit the kernel does not compile.
//! - [`#[spg::node]`](node) makes a function of launches into a node, and a [`Graph`] runs nodes once a frame.
//! - [`named`] launches kernels that are known only at run time.
//!
//! The features `cuda` and `slang`, both on by default, give the two back ends. `nodes` adds ready-made nodes, `vision`
//! those for cameras and lidar, `rays` geometry to trace, `script` Lua scripts and USD scenes, and `image`, `npy`, `ndarray`
//! and `calibration` the module `io`. `mint` converts vectors and matrices to and from glam's and nalgebra's. The manual is
//! in the repository's `docs`.

// The macros and generated code name this crate `spg`, also where they are used inside it.
extern crate self as spg;

pub mod interop;
#[cfg(any(feature = "image", feature = "npy", feature = "ndarray", feature = "calibration"))]
pub mod io;
pub mod named;
#[cfg(all(feature = "nodes", any(feature = "cuda", feature = "slang")))]
pub mod nodes;
#[cfg(feature = "script")]
pub mod script;

pub use spg_macros::{Choice, Composite, Outputs, node};
#[cfg(feature = "rays")]
#[doc(inline)]
pub use spg_rays as rays;
pub use spg_runtime::*;
#[cfg(feature = "vision")]
#[doc(inline)]
pub use spg_vision as vision;

#[expect(hidden_glob_reexports, reason = "the runtime's module of this name has one path here, `named`")]
mod by_name {}

/// The names that nearly every node needs: `use spg::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::types::*;
    #[doc(no_inline)]
    pub use crate::{
        Address, Buffer, Cuda, Device, Extent, Frame, Graph, LayeredSize1D, LayeredSize2D, LayeredTexture1D,
        LayeredTexture2D, Port, Sampler, Size2D, Size3D, State, Texture1D, Texture2D, Texture3D, TypedBuffer,
        TypedBuffers, Vulkan,
    };
}

/// Defines `mod kernels`, with the launch structs that `spg_build` generated in this package's build script.
///
/// `spg::include_kernels!(pub)` makes the module public.
#[macro_export]
macro_rules! include_kernels {
    ($($visibility:tt)*) => {
        /// The launch structs of this package's kernels.
        $($visibility)* mod kernels {
            include!(concat!(env!("OUT_DIR", "call `spg_build::compile(\"kernels\")` in build.rs"), "/spg_kernels.rs"));
        }
    };
}
