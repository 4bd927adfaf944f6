//! Sharing a stream and memory with code that uses cudarc 0.19.

mod record;
mod share;

pub use record::{Memory, address_for_kernels, record, record_capturable};
pub(super) use share::gpu;
pub use share::{Lent, address, adopt_address, adopt_array, adopt_pod_slice, adopt_stream, array, lend_pod, stream};
#[expect(deprecated, reason = "released programs call these")]
pub use share::{adopt_slice, lend};
