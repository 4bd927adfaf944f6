//! What stands behind an `spg.Script`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use spg::Graph;
use spg::named::Kernel;
use spg::raw::checking::list;
use spg_abi::{Backing, Slot};

use super::inputs::Input;
use super::runner::{Feed, Runner, Wired};
use crate::device::Device;
use crate::error::{Result, refusal};
use crate::helpers::warn;
use crate::kernel::Loader;
use crate::wait::interruptibly;

#[pyclass(frozen, module = "spg._native")]
pub(crate) struct Script {
    script: spg::script::Script,
    has_textures: bool,
    runner: Runner,
}

#[pymethods]
impl Script {
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        entry: Option<String>,
        options: &Loader,
        dump: Option<PathBuf>,
    ) -> Result<Self> {
        let loader = options.loader.clone();
        let script = interruptibly(py, move || Ok(spg::script::Script::open_with(path, &loader)?))?;
        let is_meant = |kernel: &&Kernel| entry.as_ref().is_none_or(|entry| kernel.name().ends_with(entry));
        let has_textures = script.module().kernels().iter().filter(is_meant).any(may_read_textures);
        let script = entry.into_iter().fold(script, spg::script::Script::entry);
        Ok(Self { script, has_textures, runner: Runner::new(options.device(py), dump) })
    }

    fn step<'py>(&self, given: &Bound<'py, PyDict>) -> Result<Bound<'py, PyDict>> {
        let (py, script) = (given.py(), self.script.clone());
        let names: Vec<String> = given.keys().extract()?;
        let first = names.clone();
        let running = self.runner.start(py, move |device| wire(&script, first, device))?;
        for name in &names {
            if running.feeds.iter().all(|feed| feed.name != *name) {
                let known = list(running.feeds.iter().map(|feed| &feed.name));
                return Err(refusal(format!("the script has no input `{name}`"), format!("use one of {known}")));
            }
            if !self.script.mentions(name) {
                warn(py, &format!("the script does not mention the input `{name}`"))?;
            }
        }
        let input = |Feed { name, .. }: &Feed| {
            let given = given.get_item(name)?.filter(|given| !given.is_none());
            let input = given.map(|given| Input::new(&given, self.has_textures)).transpose();
            input.map_err(|failure| failure.about(py, format!("input `{name}`"), None))
        };
        let inputs = running.feeds.iter().map(input).collect::<Result<Vec<_>>>()?;
        running.step(py, &inputs, || Ok(()))
    }

    fn reset(&self) {
        self.runner.reset();
    }
}

/// With every input that a later call could give, as well as those of the first.
fn wire(script: &spg::script::Script, mut names: Vec<String>, device: &Device) -> Result<Wired> {
    let constants = script.module().kernels().iter().flat_map(Kernel::constants).map(|it| it.name().into_owned());
    names.extend(script.input_names().into_iter().chain(constants));
    names.sort();
    names.dedup();
    let (mut graph, api) = (Graph::default(), script.api());
    graph.add_any_device(&device.open_detached(api)?.device);
    let feed = |name: String| Feed { port: graph.input(&name), api, title: name.clone(), channels: Vec::new(), name };
    let feeds: Vec<Feed> = names.into_iter().map(feed).collect();
    let node = feeds.iter().fold(script.node().untyped_values(), |node, feed| node.input(&feed.name, feed.port));
    let all = graph.add(node.all_outputs(&[]));
    Ok(Wired { outputs: vec![(String::new(), graph.output(all.cast()))], graph, feeds })
}

/// Compiled code may show no resources at all.
fn may_read_textures(kernel: &Kernel) -> bool {
    use spg_abi::ResourceKind::{Texture, TextureObject};
    let is_texture = |Slot { ty, .. }: &Slot| match ty.kind {
        TextureObject { rank, .. } => rank.is_none_or(|rank| rank.backing() != Backing::Storage),
        Texture { .. } => !ty.writes,
        _ => false,
    };
    let slots = kernel.interface().slots();
    slots.is_empty() || slots.iter().any(is_texture)
}
