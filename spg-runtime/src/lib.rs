//! Resources, launches and graphs of spg, on CUDA and Vulkan. Use it through the `spg` library, which re-exports it.

#![cfg_attr(not(all(unix, feature = "cuda", feature = "vulkan")), allow(dead_code, reason = "other builds use it"))]

mod api;
mod backend;
pub mod backing;
pub mod bind;
mod choice;
mod device;
mod element;
mod embedded;
mod error;
mod extent;
mod fields;
mod frame;
mod graph;
pub mod interop;
mod launch;
#[doc(hidden)]
pub mod raw;
mod resource;
mod sampler;
mod size;
mod state;
mod transfer;
pub mod types;
mod view;

pub use api::{Api, Cuda, Vulkan};
#[cfg(feature = "cuda")]
pub use backend::simulator::SimulatorOptions;
pub use choice::{DeviceChoice, DeviceInfo, DeviceKind};
pub use device::Device;
pub use element::{Element, Padded, Texel};
pub use error::{Error, ErrorKind, Result};
pub use extent::Extent;
pub use fields::{cuda, slang};
pub use frame::Frame;
pub use graph::port::{Feedback, HandOver, Output, Outputs, Port, PortType, Setting, Variable};
pub use graph::{Graph, Node, NodeTime, PoolUsage};
pub use launch::{Covers, Launch};
pub use resource::{
    Buffer, LayeredTexture1D, LayeredTexture2D, Resource, Texture1D, Texture2D, Texture3D, TypedBuffer,
};
pub use sampler::Sampler;
pub use size::{LayeredSize1D, LayeredSize2D, Size2D, Size3D, TextureSize};
pub use spg_abi::{Address, Shape};
pub use state::State;
pub use transfer::{Readback, Staging};
pub use view::{View, ViewMut};

/// What generated code refers to. It changes with the generators, and is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use std::borrow::Cow;

    #[cfg(feature = "cuda")]
    pub use cudarc;
    pub use spg_abi::{Code, ElementType, Language};
    #[cfg(feature = "vulkan")]
    pub use wgpu;

    pub use crate::embedded::{EmbeddedKernel, EmbeddedModule};
    pub use crate::graph::typed::{CompositeReader, CompositeWriter, function_node};
    pub use crate::raw::{
        Argument, Arguments, Described, InputInfo, InputKind, NodeIo, Payload, RawNode, RawPort, Recorder, Signature,
    };
}

use sealed::Sealed;

mod sealed {
    /// Keeps a trait's implementations to this crate, so that it can grow.
    pub trait Sealed {}
}
