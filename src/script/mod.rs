//! Lua launch scripts and USD scenes, as nodes and graphs.

mod outputs;
mod scene;

pub use spg_script::{Inputs, Level, Limits, Message, Ports, SceneInput, Script, ScriptNode};

pub use self::outputs::SceneOutputs;
pub use self::scene::Scene;
