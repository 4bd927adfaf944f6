//! Devices, frames and kernels whose types are known only at run time, and are checked then.

mod argument;
mod body;
mod call;
mod check;
mod checked;
mod code;
mod convert;
mod device;
mod frame;
mod frames;
mod kernel;
mod parameter;
mod values;

pub use argument::Argument;
pub use call::Call;
pub use device::AnyDevice;
pub use frame::AnyFrame;
pub use kernel::Kernel;
pub use parameter::Parameter;

/// The checker's own side, for callers that translate another language and keep what was checked.
pub mod checking {
    pub use spg_ptx::analysis::Role;

    pub use crate::named::argument::{Given, Remarks, Source};
    pub use crate::named::check::{Finding, check, check_constants_are_set, list};
    pub use crate::named::checked::{CheckedLaunch, Filled, Variable};
    pub use crate::named::code::{Loaded, SharedCode};
    pub use crate::named::frames::Frames;
    pub use crate::named::values::Values;
}
