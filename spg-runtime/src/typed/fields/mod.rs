//! The types of launch structs' fields, for each language.

pub mod cuda;
pub mod slang;
