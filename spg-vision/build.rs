//! Compiles the shaders for both APIs, unless the prebuilt file has them.

fn main() {
    builder().prebuilt("kernels.prebuilt").compile();
}

pub(crate) fn builder() -> spg_build::Builder {
    spg_build::Builder::new().folder("kernels").shared_types().slang_on_cuda()
}
