//! Launch scripts, run on whichever devices there are. Paths are relative to the package.

mod constants;
mod cuda;
mod files;
mod fuzz;
mod language;
mod layers;
mod mistakes;
mod outputs;
mod rays;
mod rig;
mod sandbox;
mod scene_tables;
mod slang;
mod state;
mod structs;
mod stubs;
mod triples;
mod typed;

const SLANG_API: spg_abi::ApiKind = spg_abi::ApiKind::Vulkan;

/// The files that launch shaders, and those that they borrow from, once more.
#[path = "."]
#[allow(clippy::duplicate_mod, dead_code, reason = "they are the same tests for another API")]
mod slang_on_cuda {
    const SLANG_API: spg_abi::ApiKind = spg_abi::ApiKind::Cuda;

    mod constants;
    mod cuda;
    mod layers;
    mod outputs;
    mod rays;
    mod rig;
    mod slang;
    mod structs;
    mod triples;
}
