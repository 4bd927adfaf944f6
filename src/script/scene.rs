//! USD scenes for host programs.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use spg_abi::ApiKind;
use spg_script::internal::RawScene;
use spg_script::{Limits, Message};

use super::BUILT_INS;
use crate::backing::Backing;
use crate::raw::{Described, RawDevice, RawPort};
use crate::{Api, DeviceChoice, Element, Error, ErrorKind, Graph, Port, PortType, Resource, Result};

/// A USD scene, whose nodes can be added to a [`Graph`] beside Rust nodes.
///
/// A scene names kernels, which are native code: trust it like a program.
///
/// ```no_run
/// # use spg::prelude::*;
/// use spg::script::Scene;
///
/// let device = Device::<Cuda>::new()?;
/// let mut graph = Graph::new(&device);
/// let color = graph.input::<Texture2D<uchar4, Cuda>>("color");
/// let scene = Scene::open("grayscale.usda")?.input("LdrColor", color).add_to(&mut graph)?;
/// let gray: Port<Texture2D<uchar4, Cuda>> = scene.port(&mut graph, "Gray")?;
/// # spg::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Scene {
    raw: RawScene,
    product: Option<String>,
    inputs: HashMap<String, RawPort>,
}

/// What a [`Scene`] publishes in a graph.
#[derive(Clone, Debug)]
pub struct SceneOutputs(Vec<(String, RawPort)>);

impl Scene {
    /// Reads and composes a `.usda`, `.usdc` or `.usdz` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let raw = RawScene::open(path.as_ref(), BUILT_INS, |_| {})?;
        Ok(Self { raw, product: None, inputs: HashMap::new() })
    }

    /// The paths of its RenderProducts.
    pub fn products(&self) -> impl Iterator<Item = &str> {
        self.raw.products()
    }

    /// Chooses the RenderProduct, which is needed only if several publish something.
    #[must_use]
    pub fn product(mut self, path: &str) -> Self {
        self.product = Some(path.to_owned());
        self
    }

    /// Feeds the RenderVar whose `sourceName` is `name` from a port of either API.
    #[must_use]
    pub fn input<T: PortType>(mut self, name: &str, port: Port<T>) -> Self {
        self.inputs.insert(name.to_owned(), port.raw());
        self
    }

    /// Lets a Shader whose `info:id` is `id` run a `#[spg::node]` function: `register::<FadeNode>("my:fade")`.
    ///
    /// The scene's ports match the function's parameters regardless of case and underscores.
    #[must_use]
    pub fn register<N: Described>(mut self, id: &str) -> Self {
        self.raw.register::<N>(id);
        self
    }

    /// Sets the limits of its launch scripts.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.raw.set_limits(limits);
        self
    }

    /// Sends its scripts' warnings and messages to `log` instead of standard error.
    #[must_use]
    pub fn log(mut self, log: impl Fn(&Message) + Send + Sync + 'static) -> Self {
        self.raw.set_log(log);
        self
    }

    /// Compiles what the product needs, and adds its nodes to `graph`, whose frames step through its time samples.
    ///
    /// If a node needs an API that the graph has no device for, that device is opened as by
    /// [`Device::new`](crate::Device::new).
    pub fn add_to(&self, graph: &mut Graph) -> Result<SceneOutputs> {
        let product = match (&self.product, &self.raw.candidates(&[])[..]) {
            (Some(chosen), _) => chosen,
            (None, &[only]) => only,
            (None, several) => {
                let several = several.join(", ");
                let error = Error::new(ErrorKind::Script, format!("it has several products ({several})"));
                return Err(self.raw.blame(error.with_help("choose one with `product`")));
            }
        };
        let plan = self.raw.plan(product, &[])?;
        let missing = plan.inputs().iter().filter(|input| input.is_needed && !self.inputs.contains_key(&input.name));
        let missing: Vec<String> = missing.map(|input| format!("`{}`", input.name)).collect();
        if !missing.is_empty() {
            let error = Error::new(ErrorKind::Script, format!("it needs {}", missing.join(", ")));
            return Err(self.raw.blame(error.with_help("feed each with `input`")));
        }
        let open = [ApiKind::Cuda, ApiKind::Vulkan].into_iter().find(|&it| graph.raw_device(it).is_ok());
        let pipeline = plan.compile(open)?;
        pipeline.apis().into_iter().try_for_each(|api| device_of(graph, api).map(drop))?;
        pipeline.add_to(graph, &self.inputs).map(SceneOutputs)
    }
}

impl SceneOutputs {
    /// The `sourceName` of each.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// The output with this `sourceName`, handed over to the API `A` if need be.
    ///
    /// A script decides its dtype and backing anew each frame, so those are checked when the port is read.
    pub fn port<T: Element, B: Backing, A: Api>(
        &self,
        graph: &mut Graph,
        name: &str,
    ) -> Result<Port<Resource<T, B, A>>> {
        let Some(&(_, port)) = self.0.iter().find(|(known, _)| known == name) else {
            let known = self.names().collect::<Vec<_>>().join(", ");
            return Err(Error::new(
                ErrorKind::Script,
                format_args!("the scene has no output `{name}`; it has: {known}"),
            ));
        };
        let device = device_of(graph, A::KIND)?;
        let is_mixed = [ApiKind::Cuda, ApiKind::Vulkan].into_iter().all(|it| graph.raw_device(it).is_ok());
        Ok(Port::from_raw(if is_mixed { graph.add_hand_over(port, &device, false) } else { port }))
    }
}

fn device_of(graph: &mut Graph, api: ApiKind) -> Result<RawDevice> {
    let device = graph.raw_device(api).cloned().or_else(|_| RawDevice::open(api, DeviceChoice::Auto))?;
    graph.add_raw_device(&device);
    Ok(device)
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("products", &self.products().collect::<Vec<_>>()).finish_non_exhaustive()
    }
}
