//! Tests of spg through its public API, on kernels that `build/main.rs` compiled.

mod cuda_arguments;
mod layout;
mod names;
mod seeded_layouts;
mod shader_parameters;
