//! Runs the conformance kernels on the first NVIDIA GPU and records their outputs for the tests.
//!
//! `cargo run -p spg-sim --example record [FOLDER]`; the folder is `tests/recordings` unless given.

#[path = "../../tests/it/conformance/cases.rs"]
mod cases;
mod gpu;
#[path = "../../tests/it/conformance/inputs.rs"]
mod inputs;
#[path = "../../tests/it/nvcc.rs"]
mod nvcc;

use std::error::Error;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use zip::write::{SimpleFileOptions, ZipWriter};

fn record(unit: &cases::Unit, folder: &Path) -> Result<(), Box<dyn Error>> {
    let ptx = nvcc::compile(unit.file, unit.flags);
    let gpu = gpu::Gpu::load(&ptx)?;
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let compiler = ptx.lines().find(|line| line.contains("release")).unwrap_or_default().trim_start_matches("// ");
    archive.set_comment(format!("{}; {compiler}", gpu.context.name()?))?;
    for kernel in spg_ptx::parse(&ptx)?.entries() {
        for case in cases::cases(unit, &kernel.name) {
            let outcome = gpu.run(&kernel.name, &case).map_err(|error| format!("{}: {error}", case.name))?;
            archive.start_file(&case.name, SimpleFileOptions::DEFAULT)?;
            archive.write_all(bytemuck::cast_slice(&outcome.words()))?;
        }
    }
    std::fs::create_dir_all(folder)?;
    Ok(std::fs::write(folder.join(unit.name).with_extension("zip"), archive.finish()?.into_inner())?)
}

fn main() -> ExitCode {
    let folder = std::env::args_os().nth(1).map_or_else(|| nvcc::tests_dir().join("recordings"), PathBuf::from);
    let mut status = ExitCode::SUCCESS;
    for unit in cases::UNITS {
        match record(unit, &folder) {
            Ok(()) => println!("recorded {}", unit.name),
            Err(error) => {
                eprintln!("error: {}: {error}", unit.name);
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
