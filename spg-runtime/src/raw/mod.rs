//! The untyped layer: the one launch path under generated structs and launch scripts.
//!
//! It checks what only a device can tell: limits, ownership and aliasing. That the arguments suit the kernel is for
//! the caller to prove, by types or by [`spg_abi::rules`]. None of it is covered by spg's promise of compatibility.

mod checks;
mod device;
mod lane;
mod pool;
mod program;
mod record;
mod recorder;
mod resource;
mod route;

pub use device::RawDevice;
pub use program::{Module, Program};
pub use record::{Argument, Arguments};
#[allow(unused_imports, reason = "only the back ends use some, and features choose those")]
pub(crate) use record::{Batch, Binding, Command, LaunchCommand, Op};
pub use recorder::Recorder;
pub use resource::RawResource;
pub(crate) use resource::{Region, WeakResource, check_length};
pub(crate) use route::Route;

pub use crate::backend::Counters;
pub use crate::graph::node::{Described, InputInfo, InputKind, NodeIo, NodeSpec, RawNode, Signature};
pub use crate::graph::payload::{Payload, RawComposite};
pub use crate::graph::port::RawPort;

/// A number that nothing else in this process has.
pub(crate) fn unique_id() -> u64 {
    use std::sync::atomic::{AtomicU64, Ordering};
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
