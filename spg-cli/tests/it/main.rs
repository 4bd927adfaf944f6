//! The spg command, run as its users run it.

mod calibration;
mod clouds;
mod debugging;
mod exercise;
mod files;
mod frames;
mod fuzz;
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
mod video;
mod watch;
