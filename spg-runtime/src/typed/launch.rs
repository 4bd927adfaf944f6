//! What generated launch structs implement.

use std::fmt::Debug;

use super::api::Api;
use crate::base::{Element, Error, Result};
use crate::untyped::{Arguments, EmbeddedKernel};

/// A kernel with all its arguments: one of the structs that `spg_build` generates.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel's launch struct",
    note = "`kernels/fade.cu` gives `kernels::fade_cu::Fade`, with a field for each parameter",
    note = "the struct that a template's instances share is launched as `.variant(..)?`"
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

/// A number on the device from which a launch can take its extent: `u32` or `i32`.
#[diagnostic::on_unimplemented(message = "a count on the device is a `u32` or an `i32`, not a `{Self}`")]
pub trait Count: Element {
    #[doc(hidden)]
    const LARGEST: u32;
}

impl Count for u32 {
    const LARGEST: u32 = u32::MAX;
}

impl Count for i32 {
    const LARGEST: u32 = i32::MAX as u32;
}

/// The bits of a specialization constant's value.
pub fn bits_of<T: Element>(value: &T) -> u64 {
    let mut bytes = [0; 8];
    value.encode(&mut bytes);
    u64::from_le_bytes(bytes)
}

/// The error for template arguments that none of the compiled `instances` has.
#[cold]
pub fn no_instance<T>(template: &str, arguments: &[&dyn Debug], instances: &str) -> Result<T> {
    Err(Error::invalid(format!("`{template}` has no instance for {arguments:?}; there are {instances}"))
        .with_help("instantiate the CUDA template in its file, or name the Slang generic with `Builder::instance`"))
}
