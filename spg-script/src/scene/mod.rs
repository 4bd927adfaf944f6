//! USD scenes as graphs: a [`ComposedScene`] is read, a plan picks its nodes, a pipeline has them compiled, and
//! `assembly` adds those to a graph.

mod assembly;
mod attributes;
mod change;
mod composed;
mod edits;
mod feedback;
mod geometry;
mod limits;
mod links;
mod mistake;
mod node;
mod order;
mod outputs;
mod pipeline;
mod plan;
mod products;
mod registry;
mod rehearsal;
mod sensor;
mod stage;
mod stdlib;
mod transform;
mod unasked;
mod usd;
mod values;
mod wanted;
mod wiring;
mod work;

pub use self::composed::ComposedScene;
pub use self::outputs::ScenePorts;
pub use self::plan::SceneInput;
pub use self::usd::parse_as_usd;
