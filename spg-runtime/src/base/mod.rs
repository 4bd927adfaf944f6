//! The ground floor: errors, and descriptions of elements, sizes and devices. Nothing here touches a device.

pub mod backing;
mod choice;
mod element;
mod error;
mod extent;
mod fusion;
mod id;
mod known;
mod limits;
#[cfg(feature = "mint")]
mod mint;
pub(crate) mod nvtx;
mod proofs;
mod repack;
mod sealed;
mod size;
mod texture_size;
pub mod types;

pub use choice::{DeviceChoice, DeviceInfo, DeviceKind};
pub use element::{Element, Padded, Texel};
pub(crate) use element::{decode_all, decode_into, encode_all, encode_to, refuse_addresses, zeroed};
pub use error::{Error, ErrorKind, Result};
pub use extent::Extent;
pub use fusion::Fusion;
pub(crate) use id::unique_id;
pub use known::element_on;
pub(crate) use known::{layout_of, repack_for};
pub(crate) use limits::{KernelLimits, Limits};
pub use proofs::Proofs;
pub(crate) use repack::{REPACKER, Repack};
pub(crate) use sealed::Sealed;
pub use size::{LayeredSize1D, LayeredSize2D, Size2D, Size3D};
pub use texture_size::TextureSize;
