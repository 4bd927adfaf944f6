//! Devices, resources, code and recorded work without their types, and the traits that a back end implements.

#![allow(unused_imports, reason = "only the back ends use some, and features choose those")]

mod backend;
mod device;
mod embedded;
mod host;
mod pending;
mod program;
mod record;
mod resource;

pub use backend::Counters;
pub(crate) use backend::{Backend, Bridge, Download, Object, Queue, StagingMemory, own};
pub use device::RawDevice;
pub use embedded::{EmbeddedKernel, EmbeddedModule};
pub(crate) use pending::{Access, Pending};
pub use program::{Module, Program};
pub use record::{Argument, Arguments};
pub(crate) use record::{Batch, Binding, Command, LaunchCommand, Op, Record};
pub use resource::RawResource;
pub(crate) use resource::{Region, WeakResource, check_length};
