//! The spg command: set up, check and run kernels and scenes.
//!
//! It is a library too, for the Python package alone, and as such may change in any release.

mod arguments;
mod check;
mod doctor;
mod failure;
mod interrupt;
mod invocation;
mod job;
mod launches;
mod new;
mod outputs;
mod pip;
mod reflect;
mod report;
mod run;
mod save;
mod setup;
pub mod stubs;
mod values;
mod video;
mod watch;

use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};

use clap::Parser;

use crate::arguments::{Command, CommandLine};
use crate::failure::{Failure, Result};
pub use crate::job::{add_lidar_capacity, value_inputs_called};
pub use crate::setup::libclang_dir;
pub use crate::values::untyped_numbers;

/// Runs the command, and gives its exit code. `host` has the words that start it, unless it is this program.
pub fn main(host: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    let words = [OsString::from("spg")].into_iter().chain(arguments.clone());
    invocation::set(host, arguments);
    interrupt::resume();
    let command = CommandLine::parse_from(words).command;
    let _temporary_folder = interrupt::prepare();
    let Err(failure) = without_panic_noise(|| execute(command)) else { return 0 };
    report::labelled("error", &failure);
    failure.exit_code
}

fn execute(command: Command) -> Result {
    match command {
        Command::Setup { only } => setup::run(only),
        Command::Doctor => doctor::run(),
        Command::New(arguments) => new::run(&arguments),
        Command::Reflect { kernel, json, compiler } => reflect::run(&compiler.loader().load(kernel)?, json),
        Command::Stubs { kernel, output, compiler } => stubs::run(&compiler.loader().load(kernel)?, output),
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
