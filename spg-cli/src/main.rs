//! The spg command: set up, check and run kernels and scenes.

fn main() {}
