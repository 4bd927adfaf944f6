//! Compiles the kernels that the cases misuse.

fn main() {
    spg_build::compile("../kernels/mistakes");
    let out = std::env::var("OUT_DIR").expect("cargo sets it");
    let on_cuda = spg_build::Builder::new().file("../kernels/mistakes/cases.slang").slang_on_cuda();
    on_cuda.out_dir(format!("{out}/on_cuda")).compile();
    // Cargo sets these for the test too, and trybuild's own cargo passes them on to the cases.
    println!("cargo::rustc-env=SPG_UI_KERNELS={out}/spg_kernels.rs");
    println!("cargo::rustc-env=SPG_UI_ON_CUDA={out}/on_cuda/spg_kernels.rs");
}
