//! The spg command: set up, check and run kernels and scenes.

mod arguments;
mod check;
mod doctor;
mod failure;
mod interrupt;
mod job;
mod launches;
mod new;
mod pip;
mod reflect;
mod report;
mod run;
mod setup;
mod values;
mod watch;

use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use clap::Parser;

use crate::arguments::{Command, CommandLine};
use crate::failure::{Failure, Result};

fn main() -> ExitCode {
    interrupt::resume();
    let command = CommandLine::parse().command;
    let _temporary_folder = interrupt::prepare();
    let Err(failure) = without_panic_noise(|| execute(command)) else { return ExitCode::SUCCESS };
    report::labelled("error", &failure);
    failure.exit_code.into()
}

fn execute(command: Command) -> Result {
    match command {
        Command::Setup { only } => setup::run(only),
        Command::Doctor => doctor::run(),
        Command::New(arguments) => new::run(&arguments),
        Command::Reflect { kernel, json, compiler } => reflect::run(&compiler.loader().load(kernel)?, json),
        Command::Check { job, deny_warnings } => check::run(&job, deny_warnings),
        Command::Run(arguments) => run::run(&arguments),
    }
}

/// Decoders panic on some damaged files, which spg catches and explains. So a panic is shown only if nothing caught it.
fn without_panic_noise(work: impl FnOnce() -> Result + std::panic::UnwindSafe) -> Result {
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    let last_panic = || LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    if std::env::var_os("SPG_BACKTRACE").is_none() {
        std::panic::set_hook(Box::new(move |panic| *last_panic() = panic.to_string()));
    }
    std::panic::catch_unwind(work).unwrap_or_else(|_| {
        Err(Failure::new(format!("spg has a bug: {}", last_panic()))
            .help("please report it, with what `SPG_BACKTRACE=1 RUST_BACKTRACE=1` adds"))
    })
}
