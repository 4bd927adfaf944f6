//! Compiles `kernels/`, and kernels for struct layouts that it makes up from a seed.

mod layouts;
mod seeded;

use std::path::PathBuf;

const DEFAULT_SEED: u64 = 1;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=SPG_LAYOUT_SEED");
    let seed = std::env::var("SPG_LAYOUT_SEED").map_or(DEFAULT_SEED, |seed| seed.parse().expect("a whole number"));
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("seeded");
    std::fs::create_dir_all(&folder)?;
    for (name, text) in seeded::files(seed) {
        std::fs::write(folder.join(name), text)?;
    }
    spg_build::Builder::new().folder("kernels").folder("../examples/kernels").folder(folder).compile();
    Ok(())
}
