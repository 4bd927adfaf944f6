//! Scripts and scenes, which run one frame for each call.

mod inputs;
mod runner;
mod scene;
mod script;

pub(crate) use inputs::value;
pub(crate) use scene::Scene;
pub(crate) use script::Script;
