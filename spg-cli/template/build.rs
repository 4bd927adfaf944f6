fn main() {
    spg_build::Builder::new().folder("kernels").shared_types().compile();
}
