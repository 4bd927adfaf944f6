//! Lua launch scripts and USD scenes, as nodes and graphs.

mod scene;

pub use spg_script::{Inputs, Level, Limits, Message, Ports, SceneInput, SceneOutputs, Script, ScriptNode};

pub use self::scene::Scene;
