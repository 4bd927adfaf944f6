//! Camera and lidar nodes. Use them as `spg::vision`, with the feature `vision`.

// The `spg` library re-exports this crate, and so cannot be its dependency. Its items come from the runtime.
extern crate spg_runtime as spg;
