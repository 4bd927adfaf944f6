//! Compiles the shaders, for both APIs.

fn main() {
    spg_build::Builder::new().folder("kernels").shared_types().slang_on_cuda().compile();
}
