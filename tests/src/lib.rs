//! The kernels of `tests/kernels`, and the devices on which tests run them.

mod devices;

pub use devices::{cuda, gpu, gpu_is_required, vulkan};

spg::include_kernels!(pub);
