fn main() {
    spg_build::compile("kernels");
}
