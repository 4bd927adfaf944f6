//! The ports that a scene has in a graph.

use std::collections::HashMap;

use spg_abi::ApiKind;
use spg_runtime::backing::Backing;
use spg_runtime::by_name::{AnyDevice, AnyPort};
use spg_runtime::{Api, DeviceChoice, Element, Graph, Port, Resource, Result};

use super::mistake::{listed, mistake, wrong};

/// What stands behind `spg::script::SceneOutputs`.
#[derive(Clone, Debug)]
pub struct ScenePorts {
    pub(super) published: Vec<Published>,
    pub(super) readers: HashMap<String, ApiKind>,
}

#[derive(Clone, Debug)]
pub(super) struct Published {
    /// What the user calls it, which is one of the other two.
    pub(super) name: String,
    pub(super) source_name: String,
    pub(super) path: String,
    pub(super) port: AnyPort,
}

#[expect(missing_docs, reason = "`SceneOutputs` has them")]
impl ScenePorts {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.published.iter().map(|output| output.name.as_str())
    }

    pub fn port<T: Element, B: Backing, A: Api>(
        &self,
        graph: &mut Graph,
        name: &str,
    ) -> Result<Port<Resource<T, B, A>>> {
        let port = self.any_port(name)?;
        let device = graph.device(A::KIND).map_or_else(|| AnyDevice::open(A::KIND, DeviceChoice::Auto), Ok)?;
        graph.add_any_device(&device);
        if [ApiKind::Cuda, ApiKind::Vulkan].into_iter().any(|api| graph.device(api).is_none()) {
            return Ok(port.cast());
        }
        Ok(Port::from_raw(graph.add_hand_over(port.raw(), device.raw(), false)))
    }

    pub fn any_port(&self, name: &str) -> Result<AnyPort> {
        if let Some(output) = self.published.iter().find(|it| it.name == name || it.path == name) {
            return Ok(output.port);
        }
        match &self.published.iter().filter(|it| it.source_name == name).collect::<Vec<_>>()[..] {
            [] => {
                let known = self.names().collect::<Vec<_>>().join(", ");
                Err(wrong(format!("the scene has no output `{name}`; it has: {known}")))
            }
            [only] => Ok(only.port),
            several => Err(mistake(
                format!("the scene has several products with `{name}`"),
                format!("name one of {}", listed(several.iter().map(|it| &it.path))),
            )),
        }
    }

    pub fn input_api(&self, name: &str) -> Option<ApiKind> {
        self.readers.get(name).copied()
    }
}
