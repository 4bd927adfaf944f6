//! Reflecting and rewriting SPIR-V.

mod exercise;
mod rewrite;
