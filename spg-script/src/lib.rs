//! Lua launch scripts and USD scenes for spg. Use it through `spg::script`, which re-exports it.

mod camera;
mod check;
mod input;
mod item;
mod launch;
mod limits;
mod log;
mod lua;
mod node;
mod report;
mod scene;
mod script;
mod source;
mod stage;
mod store;
mod typed;

pub use check::Inputs;
pub use limits::Limits;
pub use log::{Level, Message};
pub use scene::{ComposedScene, SceneInput, ScenePorts};
pub use script::Script;
pub use typed::{Ports, ScriptNode};

/// What its tests and fuzz targets need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::input::Input;
    pub use crate::node::{RawScriptNode, Wiring};
    pub use crate::scene::parse_as_usd;
    pub use crate::stage::{Attribute, Stage};
}
