//! The few things that are written against Lua's C API, because they run many times in every frame or must run where
//! nothing may allocate.
//!
//! Lua raises errors with `longjmp`. So no function here holds a value with a destructor, a lock's guard included,
//! across a call that can raise.

#![allow(unsafe_code, reason = "calls Lua's C API")]

mod fingerprint;
mod replay;
mod state;

pub(super) use fingerprint::Detail;
pub(super) use replay::{MAX_ARGUMENTS, Replay};
pub(super) use state::{CHUNK, Native, current_line};
