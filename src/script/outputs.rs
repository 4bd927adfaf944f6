//! The outputs of a scene that was added to a graph.

use spg_script::ScenePorts;

use crate::backing::Backing;
use crate::named::{AnyPort, ApiKind};
use crate::{Api, Element, Graph, Port, Resource, Result};

/// What a scene publishes in a graph.
#[derive(Clone, Debug)]
pub struct SceneOutputs(pub(super) ScenePorts);

impl SceneOutputs {
    /// The `sourceName` of each, or its path if it was asked for by that or shares the name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.names()
    }

    /// The output with this `sourceName` or path, handed over to the API `A` if need be.
    ///
    /// A script decides its dtype and backing anew each frame, so those are checked when the port is read.
    pub fn port<T: Element, B: Backing, A: Api>(
        &self,
        graph: &mut Graph,
        name: &str,
    ) -> Result<Port<Resource<T, B, A>>> {
        self.0.port(graph, name)
    }

    /// The output with this `sourceName` or path, whatever it carries and on whichever API computes it.
    pub fn any_port(&self, name: &str) -> Result<AnyPort> {
        self.0.any_port(name)
    }

    /// The API of the first node that reads the input with this `sourceName` or path. Fed there, it is not handed over.
    pub fn input_api(&self, name: &str) -> Option<ApiKind> {
        self.0.input_api(name)
    }
}
