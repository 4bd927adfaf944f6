//! Tests of the public API.

mod conformance;
mod fuzz;
mod nvcc;
mod proofs;
mod sanitizer;
