//! Devices, frames and kernels whose types are known only at run time, and are checked then.

mod convert;
mod device;
mod frame;

pub use device::AnyDevice;
pub use frame::AnyFrame;
