//! Tests of the public API.

mod analysis;
mod parser;
mod rewriting;
