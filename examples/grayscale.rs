//! Turns your own photo gray: `cargo run --example grayscale -- IN OUT`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use spg::prelude::*;

fn convert(input: &Path, output: &Path) -> spg::Result<()> {
    let device = Device::<Cuda>::new()?;
    let photo = spg::io::load(&device, input)?;
    let gray = device.run(|cx| spg::nodes::grayscale(cx, &photo))?;
    spg::io::save(&gray, output)?;
    println!("{} wrote {}", device.info(), output.display());
    Ok(())
}

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [input, output] = &paths[..] else {
        eprintln!("usage: cargo run --example grayscale -- IN OUT");
        return ExitCode::from(2);
    };
    if let Err(error) = convert(input, output) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
