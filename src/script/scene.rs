//! USD scenes for host programs.

use std::any::Any;
use std::fmt;
use std::path::Path;

use spg_script::{ComposedScene, Limits, Message, SceneInput};

use super::outputs::SceneOutputs;
use crate::named::{AnyDevice, ApiKind, Loader};
use crate::raw::Described;
use crate::{DeviceChoice, Graph, Port, PortType, Result};

macro_rules! embed {
    ($($file:literal)+) => {
        &[$(($file, include_str!(concat!("../../kernels/", $file)))),+]
    };
}

/// The sources of the built-in nodes, which are compiled on first use.
const BUILT_INS: &[(&str, &str)] = embed![
    "add.cu" "add.cu.lua" "add.slang" "add.slang.lua"
    "multiply.cu" "multiply.cu.lua" "multiply.slang" "multiply.slang.lua"
    "scale.cu" "scale.cu.lua" "scale.slang" "scale.slang.lua"
    "swizzle.cu" "swizzle.cu.lua" "swizzle.slang" "swizzle.slang.lua"
    "texel.cuh" "bytes.slang" "strip.slang"
];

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
    composed: ComposedScene,
}

impl Scene {
    /// Reads and composes a `.usda`, `.usdc` or `.usdz` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_watched(path, |_| {})
    }

    /// As [`open`](Self::open), and tells `watcher` of each file that the scene needs, now or later, present or not.
    pub fn open_watched(path: impl AsRef<Path>, watcher: impl Fn(&Path) + Send + Sync + 'static) -> Result<Self> {
        #[cfg_attr(not(feature = "vision"), expect(unused_mut))]
        let mut composed = ComposedScene::open(path.as_ref(), BUILT_INS, watcher)?;
        #[cfg(feature = "vision")]
        composed.register_library("spg:vision", spg_vision::catalogue());
        Ok(Self { composed })
    }

    /// The paths of its RenderProducts.
    pub fn products(&self) -> impl Iterator<Item = &str> {
        self.composed.products()
    }

    /// Chooses a RenderProduct, by path or name. Otherwise all that publish something are filled.
    #[must_use]
    pub fn product(mut self, path: &str) -> Self {
        self.composed.product = Some(path.to_owned());
        self
    }

    /// Asks for the RenderVar with this `sourceName` or path. Once any is asked for, only those are compiled and run.
    #[must_use]
    pub fn output(mut self, name: &str) -> Self {
        self.composed.outputs.push(name.to_owned());
        self
    }

    /// Feeds the RenderVar with this `sourceName` or path from a port of either API.
    ///
    /// The path of a value input, as [`value_inputs`](Self::value_inputs) gives it, puts the port in the value's place.
    #[must_use]
    pub fn input<T: PortType>(mut self, name: &str, port: Port<T>) -> Self {
        self.composed.inputs.insert(name.to_owned(), port.cast());
        self
    }

    /// Lets a Shader whose `info:id` is `id` run a `#[spg::node]` function: `register::<FadeNode>("my:fade")`.
    ///
    /// The scene's ports match the function's parameters regardless of case and underscores.
    #[must_use]
    pub fn register<N: Described>(mut self, id: &str) -> Self {
        self.composed.register::<N>(id);
        self
    }

    /// Sets the limits of its launch scripts.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.composed.limits = limits;
        self
    }

    /// Compiles its kernels with a loader's include folders and defines, and runs its shaders on the loader's API.
    #[must_use]
    pub fn loader(mut self, loader: Loader) -> Self {
        self.composed.loader = loader;
        self
    }

    /// Sends its warnings and its scripts' messages to `log` instead of standard error.
    #[must_use]
    pub fn log(mut self, log: impl Fn(&Message) + Send + Sync + 'static) -> Self {
        self.composed.set_log(log);
        self
    }

    /// The RenderVars that can be fed, and which of them the outputs need. Nothing is compiled for this.
    pub fn inputs(&self) -> Result<Vec<SceneInput>> {
        self.composed.planned_inputs()
    }

    /// The path of each value input of the nodes that the outputs need, such as `/Product/blur.inputs:sigma`.
    pub fn value_inputs(&self) -> Result<Vec<String>> {
        self.composed.value_inputs()
    }

    /// Gives an attribute, such as `/World/Camera.focalLength`, a value in place of its time samples or connection.
    ///
    /// The value is a dtype, a `Vec` of one, text or a [`Value`](crate::named::Value), and must fit the attribute's
    /// type. It holds from the next frame on, in every graph that this scene or a clone of it was added to.
    pub fn set<T: Any + Send + Sync>(&self, attribute: &str, value: T) -> Result<()> {
        self.composed.set(attribute, value)
    }

    /// Sets a prim's transform relative to its parent: row by row, with the translation in the last row.
    ///
    /// It holds as a [`set`](Self::set) value does, until one of the prim's `xformOp`s is set.
    pub fn set_transform(&self, prim: &str, matrix: [f64; 16]) -> Result<()> {
        self.composed.set_transform(prim, matrix)
    }

    /// The path of the prim that rays report as the instance `id`, if there is one. It is the same in every frame.
    ///
    /// A point instancer's point is in brackets, and the prototype's name follows: `/World/Trees[17]/Oak/Trunk`.
    pub fn prim_path(&self, id: u32) -> Result<Option<String>> {
        self.composed.prim_path(id)
    }

    /// Compiles what the outputs need, and adds those nodes to `graph`, whose frames step through its time samples.
    ///
    /// If a node needs an API that the graph has no device for, that device is opened as by
    /// [`Device::new`](crate::Device::new).
    pub fn add_to(&self, graph: &mut Graph) -> Result<SceneOutputs> {
        self.add_with(graph, |api| AnyDevice::open(api, DeviceChoice::Auto))
    }

    /// As [`add_to`](Self::add_to), with `open` to give the devices that the graph lacks.
    pub fn add_with(&self, graph: &mut Graph, open: impl FnMut(ApiKind) -> Result<AnyDevice>) -> Result<SceneOutputs> {
        self.composed.add_to(graph, open).map(SceneOutputs)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("products", &self.products().collect::<Vec<_>>()).finish_non_exhaustive()
    }
}
