//! Compiles the kernels that the cases misuse.

fn main() {
    spg_build::compile("../kernels/mistakes");
    // Cargo sets this for the test too, and trybuild's own cargo passes it on to the cases.
    println!("cargo::rustc-env=SPG_UI_KERNELS={}/spg_kernels.rs", std::env::var("OUT_DIR").expect("cargo sets it"));
}
