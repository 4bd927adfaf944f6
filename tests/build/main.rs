//! Compiles `kernels/`, and kernels for struct layouts that it makes up from a seed.

mod layouts;
mod seeded;

use std::path::PathBuf;

const DEFAULT_SEED: u64 = 1;

/// The shaders of the ready-made nodes, for launching them directly.
const READY_MADE: [&str; 11] = [
    "add",
    "blur",
    "difference",
    "grayscale",
    "histogram",
    "invert",
    "multiply",
    "scale",
    "swizzle",
    "threshold",
    "trail",
];

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=SPG_LAYOUT_SEED");
    let seed = std::env::var("SPG_LAYOUT_SEED").map_or(DEFAULT_SEED, |seed| seed.parse().expect("a whole number"));
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("seeded");
    std::fs::create_dir_all(&folder)?;
    for (name, text) in seeded::files(seed) {
        std::fs::write(folder.join(name), text)?;
    }
    // The snapshots also hold what a build generates that asks for nothing.
    spg_build::Builder::new().folder("kernels/snapshot").out_dir(folder.with_file_name("plain")).compile();
    let builder = spg_build::Builder::new().folder("kernels").folder("../examples/kernels").folder(folder);
    let ready_made = READY_MADE.iter().map(|name| format!("../kernels/{name}.slang"));
    ready_made.fold(builder, spg_build::Builder::file).slang_on_cuda().compile();
    Ok(())
}
