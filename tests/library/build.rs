//! Compiles the kernels, and offers their headers and types to the crates that depend on this one.

fn main() {
    spg_build::Builder::new().folder("kernels").shared_types().compile();
}
