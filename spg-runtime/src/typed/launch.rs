//! What generated launch structs implement.

use super::api::Api;
use crate::untyped::{Arguments, EmbeddedKernel};

/// A kernel with all its arguments: one of the structs that `spg_build` generates.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel's launch struct",
    note = "`kernels/fade.cu` gives `kernels::fade_cu::Fade`, with a field for each parameter"
)]
pub trait Launch {
    /// The API that runs it.
    type Api: Api;

    #[doc(hidden)]
    fn kernel() -> &'static EmbeddedKernel;

    /// Writes each value at its offset, and binds the resources in the order of the interface's slots.
    #[doc(hidden)]
    fn write(self, arguments: &mut Arguments<'_>);
}

/// A launch that writes exactly one texture, and by default runs a thread for each of its texels.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not write exactly one texture, so its extent must be stated",
    label = "spg cannot tell how many threads this needs",
    note = "call `cx.launch_over(extent, ..)` with a count of threads, a size, or an `Extent`"
)]
pub trait Covers: Launch {}
