//! Sharing an NVIDIA GPU with Python's other libraries.

#![allow(unsafe_code, reason = "DLPack and streams cross the boundary here")]

mod dlpack;
mod export;
mod guest;
mod keeper;
mod streams;

pub(crate) use dlpack::{CPU, CUDA};
pub(crate) use export::{Loan, capsule};
pub(crate) use guest::{Guest, Library, Torch, not_contiguous};
pub(crate) use keeper::stop_keepers;
pub(crate) use streams::{FormerContext, Gpu, Stream};
