//! The spg command, run as its users run it.

mod debugging;
mod files;
mod frames;
mod guards;
mod interrupts;
mod kernels;
mod limits;
mod openusd;
mod project;
mod proofs;
mod scenes;
mod slang_on_cuda;
mod strict;
mod tools;
mod watch;
