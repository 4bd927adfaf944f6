//! Compiles kernels that include the library's headers.

fn main() {
    spg_build::Builder::new()
        .folder("kernels")
        .library("sensors::kernels")
        .slang_on_cuda()
        .define("OFFSET", 1)
        .define_for("kernels/fill.slang", "OFFSET", 1000)
        .instance("kernels/fill.slang", "fill<2>")
        .instance("kernels/fill.slang", "fill<3>")
        .compile();
}
