//! The spg command, as a program of its own.

fn main() -> std::process::ExitCode {
    spg_cli::main(Vec::new(), std::env::args_os().skip(1).collect()).into()
}
