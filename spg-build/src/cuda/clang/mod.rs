//! The little of libclang that reflection needs, made safe.
//!
//! The `clang` crate allows one thread at a time and panics on text that is not UTF-8, so this uses `clang-sys`.

#![allow(unsafe_code, reason = "this is the boundary to a C library")]

mod cursor;
mod tree;

pub(super) use self::cursor::{Cursor, Type};
pub(super) use self::tree::Tree;
pub use self::tree::libclang_version;
