//! What stands behind an `spg.Scene`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use spg::Graph;
use spg::named::{ApiKind, Value};
use spg::raw::checking::list;
use spg::script::SceneInput;
use spg_cli::value_inputs_called;

use super::inputs::{Input, value};
use super::runner::{Feed, Runner, Wired};
use crate::device::Device;
use crate::error::{Result, expected, refusal};
use crate::kernel::Loader;
use crate::wait::interruptibly;

#[pyclass(frozen, module = "spg._native")]
pub(crate) struct Scene {
    scene: spg::script::Scene,
    /// The RenderVars that its outputs need, and the paths of its nodes' value inputs.
    inputs: Vec<SceneInput>,
    values: Vec<String>,
    runner: Runner,
}

#[pymethods]
impl Scene {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        product: Option<String>,
        outputs: Vec<String>,
        options: &Loader,
        dump: Option<PathBuf>,
    ) -> Result<Self> {
        let (loader, runner) = (options.loader.clone(), Runner::new(options.device(py), dump));
        interruptibly(py, move || {
            let mut scene = spg::script::Scene::open(path)?.loader(loader);
            scene = product.iter().fold(scene, |scene, product| scene.product(product));
            scene = outputs.iter().fold(scene, |scene, name| scene.output(name));
            let inputs = scene.inputs()?.into_iter().filter(|input| input.is_needed).collect();
            Ok(Self { inputs, values: scene.value_inputs()?, scene, runner })
        })
    }

    fn step<'py>(&self, given: &Bound<'py, PyDict>) -> Result<Bound<'py, PyDict>> {
        let py = given.py();
        let mut changes = Vec::new();
        for (name, given) in given.iter() {
            let name: String = name.extract()?;
            if self.inputs.iter().all(|input| ![&input.name, &input.path].contains(&&name)) {
                changes.extend(self.changes(&name, &given)?);
            }
        }
        let inputs = self.inputs.iter().map(|input| self.input(input, given).map(Some)).collect::<Result<Vec<_>>>()?;
        let (scene, needed) = (self.scene.clone(), self.inputs.clone());
        let running = self.runner.start(py, move |device| wire(scene, &needed, device))?;
        let scene = self.scene.clone();
        running.step(py, &inputs, move || changes.into_iter().try_for_each(|(path, value)| scene.set(&path, value)))
    }

    fn set(&self, name: &str, given: &Bound<'_, PyAny>) -> Result<()> {
        Ok(self.changes(name, given)?.into_iter().try_for_each(|(path, value)| self.scene.set(&path, value))?)
    }

    fn set_transform(&self, prim: &str, matrix: &Bound<'_, PyAny>) -> Result<()> {
        let numbers = match value(matrix)? {
            Value::Numbers(numbers) => numbers.components().map(|number| number.to_f64()).collect(),
            _ => Vec::new(),
        };
        Ok(self.scene.set_transform(prim, numbers.try_into().map_err(|_| expected("a matrix of 4×4", matrix))?)?)
    }

    fn prim_path(&self, py: Python<'_>, id: i64) -> Result<Option<String>> {
        let Ok(id) = id.try_into() else { return Ok(None) };
        let scene = self.scene.clone();
        interruptibly(py, move || Ok(scene.prim_path(id)?))
    }

    fn reset(&self) {
        self.runner.reset();
    }
}

impl Scene {
    fn input(
        &self,
        SceneInput { name, path, is_for_functions, .. }: &SceneInput,
        given: &Bound<'_, PyDict>,
    ) -> Result<Input> {
        let Some(given) = given.get_item(path)?.or(given.get_item(name)?) else {
            let names = list(self.inputs.iter().map(|input| &input.name));
            return Err(refusal(
                format!("nothing is given for the input `{name}`"),
                format!("the scene needs {names}"),
            ));
        };
        Input::new(&given, !is_for_functions)
            .map_err(|failure| failure.about(given.py(), format!("input `{name}`"), None))
    }

    /// The attributes that `sigma`, `blur.sigma` or a path stands for, each with the value.
    fn changes(&self, name: &str, given: &Bound<'_, PyAny>) -> Result<Vec<(String, Value)>> {
        let mut paths = value_inputs_called(name, &self.values);
        paths.extend(Some(name).filter(|name| paths.is_empty() && name.starts_with('/')));
        if paths.is_empty() {
            let known = list(self.inputs.iter().map(|input| &input.name).chain(&self.values));
            return Err(refusal(format!("the scene has no input `{name}`"), format!("it has {known}")));
        }
        let value = value(given).map_err(|failure| failure.about(given.py(), format!("input `{name}`"), None))?;
        Ok(paths.into_iter().map(|path| (path.to_owned(), value.clone())).collect())
    }
}

fn wire(mut scene: spg::script::Scene, inputs: &[SceneInput], device: &Device) -> Result<Wired> {
    let mut graph = Graph::default();
    let ports: Vec<_> = inputs.iter().map(|input| graph.input(&input.path)).collect();
    scene = inputs.iter().zip(&ports).fold(scene, |scene, (input, port)| scene.input(&input.path, *port));
    let published = scene.add_with(&mut graph, |api| Ok(device.open_detached(api)?.device.clone()))?;
    let mut feeds = Vec::new();
    for (SceneInput { name, path, channels, .. }, port) in inputs.iter().zip(ports) {
        let api = published.input_api(path).unwrap_or(ApiKind::Cuda);
        graph.add_any_device(&device.open_detached(api)?.device);
        feeds.push(Feed { name: name.clone(), port, api, title: name.clone(), channels: channels.clone() });
    }
    let output = |name: &str| Ok((name.to_owned(), graph.output(published.any_port(name)?)));
    let outputs = published.names().map(output).collect::<Result<_>>()?;
    Ok(Wired { graph, feeds, outputs })
}
