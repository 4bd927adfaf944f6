//! Tests of spg through its public API, on kernels that `build/main.rs` compiled.

mod both_apis;
mod by_name;
mod constants;
mod cuda_arguments;
mod cuda_faults;
mod cuda_hardware;
mod cudarc_interop;
mod examples;
mod files;
mod fusion;
mod graphs;
mod guards;
mod layout;
mod names;
mod nodes;
mod proofs;
mod reinterpret;
mod resources;
mod rig;
mod right_forms;
mod rule_book;
mod scenes;
mod seeded_layouts;
mod shader_demands;
mod shader_parameters;
mod snapshots;
