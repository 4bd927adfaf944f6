//! Devices, resources, code and recorded work without their types, and the traits that a back end implements.

#![allow(unused_imports, reason = "only the back ends use some, and features choose those")]

mod aliases;
mod backend;
mod command;
mod device;
mod embedded;
mod foreign;
mod fusable;
mod fused;
mod fuser;
mod guard;
mod guarded;
mod indexing;
mod pending;
mod program;
mod record;
mod region;
mod resource;
mod shader;
mod source;

pub(crate) use aliases::Aliases;
pub use backend::Counters;
pub(crate) use backend::{Backend, Bridge, Download, Fence, Original, Placement, Queue, RunsPtx, StagingMemory};
pub(crate) use command::{
    Batch, Binding, Command, DeviceCount, LaunchCommand, Op, ReadBack, has_like_rows, is_small, reads_normalized,
};
pub use device::RawDevice;
pub use embedded::{EmbeddedKernel, EmbeddedModule};
pub(crate) use foreign::{Foreign, ForeignWork, refuse_in_foreign_work};
pub(crate) use fusable::{Fusable, MAX_INSTRUCTIONS};
pub(crate) use fused::{FusedSlot, Order};
pub(crate) use fuser::Compiled;
pub(crate) use guard::{Checked, Report};
pub(crate) use guarded::GuardedKernel;
pub(crate) use indexing::{Grounds, Indexing, Judge, add_footprint};
pub(crate) use pending::{Access, Pending};
pub use program::{Module, Program};
pub(crate) use record::Record;
pub use record::{Argument, Arguments};
pub(crate) use region::{Object, Region, own};
pub use resource::AnyResource;
pub(crate) use resource::{WeakResource, check_length};
pub(crate) use shader::CudaShader;
