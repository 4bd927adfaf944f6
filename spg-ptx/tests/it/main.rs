//! Tests of the public API.

mod parser;
