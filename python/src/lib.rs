//! The native part of the Python package: a thin layer over `spg::named`, whose checks it never restates.
//!
//! | folder | its job |
//! |---|---|
//! | `kernel`, `node`, `steps` | Python's arguments for a kernel; for a Rust node; for a script or a scene |
//! | `frame` | Putting arrays where a kernel needs them, and submitting in order with their libraries |
//! | `array` | Arrays of any owner, and how a parameter sees them |
//! | `gpu` | DLPack, streams, and holding memory while the GPU works |

mod array;
mod command;
mod device;
mod error;
mod files;
mod frame;
mod gpu;
mod helpers;
mod kernel;
mod literal;
mod node;
mod steps;
mod wait;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::array::{
        Array, Geometry, Mesh, Sampler, View, asarray, buffer, empty, empty_like, texture, zeros, zeros_like,
    };
    #[pymodule_export]
    use crate::command::{has_libclang, libclang_dir, run_command};
    #[pymodule_export]
    use crate::device::{Device, default_device, note_fork, set_default_device};
    #[pymodule_export]
    use crate::files::{read, read_calibration, read_records, save, save_records};
    #[pymodule_export]
    use crate::frame::{Graph, without_launches};
    #[pymodule_export]
    use crate::gpu::stop_keepers;
    #[pymodule_export]
    use crate::kernel::{Compiled, Kernel, Loader};
    #[pymodule_export]
    use crate::node::{Node, vision_nodes};
    #[pymodule_export]
    use crate::steps::{Scene, Script};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
