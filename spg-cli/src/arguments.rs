//! The grammar of the command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};

/// Checks and runs CUDA and Slang kernels, with or without a GPU.
#[derive(Parser)]
#[command(name = "spg", version)]
pub(crate) struct CommandLine {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Install the pinned compilers into the user's cache, and say what else is missing
    Setup {
        /// Install the compiler of one language alone
        #[arg(long, value_name = "LANGUAGE")]
        only: Option<KernelLanguage>,
    },
    /// List the compilers, drivers and devices found, with the remedy for each gap
    Doctor,
    /// Show a kernel's entry points and what each takes
    Reflect {
        /// A .cu, .ptx, .cubin, .fatbin, .slang, .slang-module or .spv file
        kernel: PathBuf,
        /// Print JSON instead of text
        #[arg(long)]
        json: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum KernelLanguage {
    Cuda,
    Slang,
}

impl KernelLanguage {
    /// Both languages, or `only` that one.
    pub(crate) fn chosen(only: Option<Self>) -> impl Iterator<Item = Self> {
        [Self::Cuda, Self::Slang].into_iter().filter(move |language| only.is_none_or(|only| only == *language))
    }
}
