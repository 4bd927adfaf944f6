//! Lua launch scripts and USD scenes, as nodes and graphs.

pub use spg_script::{Inputs, Level, Limits, Message, Ports, Script, ScriptNode};
