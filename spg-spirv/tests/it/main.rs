//! Reflecting, rewriting and translating SPIR-V.

mod exercise;
mod rewrite;
mod translate;
