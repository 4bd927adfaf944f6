//! The spg command: set up, check and run kernels and scenes.

mod arguments;
mod doctor;
mod failure;
mod reflect;
mod report;
mod setup;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::{Command, CommandLine};

fn main() -> ExitCode {
    let outcome = match CommandLine::parse().command {
        Command::Setup { only } => setup::run(only),
        Command::Doctor => doctor::run(),
        Command::Reflect { kernel, json } => reflect::run(&kernel, json),
    };
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
