//! Tests of the public API.

mod conformance;
mod fuzz;
mod nvcc;
mod proofs;
mod run;
mod sanitizer;
mod strict;
