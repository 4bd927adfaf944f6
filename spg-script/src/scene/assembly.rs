//! Adds a whole scene to a graph.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use spg_abi::ApiKind;
use spg_runtime::by_name::AnyDevice;
use spg_runtime::raw::RawPort;
use spg_runtime::{Graph, Port, Result};

use super::composed::ComposedScene;
use super::feedback::{open_loops, stretch_from, wait_for_composites};
use super::links::Origin;
use super::mistake::{listed, mistake};
use super::outputs::{Published, ScenePorts};
use super::pipeline::Pipeline;
use super::plan::{Plan, SceneInput};
use super::products::source_name;
use super::wiring::Wirer;

impl ComposedScene {
    /// Compiles what the wanted outputs need, and adds the nodes to `graph`. `open` gives the devices that it lacks.
    pub fn add_to(&self, graph: &mut Graph, mut open: impl FnMut(ApiKind) -> Result<AnyDevice>) -> Result<ScenePorts> {
        let plan = Plan::new(self)?;
        let given = self.ports_of(&plan.inputs)?;
        let preferred = [ApiKind::Cuda, ApiKind::Vulkan].into_iter().find(|&api| graph.device(api).is_some());
        let pipeline = Arc::new(Pipeline::compile(plan, preferred)?);
        for work in &pipeline.work {
            if graph.device(work.api()).is_none() {
                graph.add_any_device(&open(work.api())?);
            }
        }

        let mut wirer = Wirer::new(&pipeline, graph, None);
        wirer.given = given;
        let mut start = 0;
        while start < pipeline.plan.nodes.len() {
            let stretch = stretch_from(&pipeline, start);
            start = stretch.end;
            let loops = open_loops(&mut wirer, &pipeline, stretch.clone());
            for position in stretch {
                let node = wait_for_composites(wirer.prepare(position)?, &pipeline, position);
                wirer.add(position, node);
            }
            for (history, origin) in loops {
                let present = wirer.present(&origin).expect("a loop closes within its stretch");
                wirer.graph.close_history(history, present);
            }
        }
        let published = pipeline.plan.outputs.iter().map(|output| Published {
            name: output.name.clone(),
            source_name: source_name(&output.var).to_owned(),
            path: output.var.path.clone(),
            port: Port::from_raw(wirer.port(&output.source)),
        });
        Ok(ScenePorts { published: published.collect(), readers: readers(&pipeline) })
    }

    /// What feeds each needed input: the port given for its path, or else for its name.
    fn ports_of(&self, inputs: &[SceneInput]) -> Result<HashMap<Origin, RawPort>> {
        let is_known = |name: &String| inputs.iter().any(|input| input.name == *name || input.path == *name);
        for unknown in self.inputs.keys().filter(|name| !is_known(name)) {
            self.attributes.warn(format!("the scene has no input `{unknown}`, so its port is ignored"));
        }
        let mut ports = HashMap::new();
        let mut by_name = BTreeMap::<&str, Vec<&str>>::new();
        for SceneInput { name, path, .. } in inputs.iter().filter(|input| input.is_needed) {
            if !self.inputs.contains_key(path) {
                by_name.entry(name).or_default().push(path);
            }
            let port = self.inputs.get(path).or(self.inputs.get(name));
            ports.extend(port.map(|port| (Origin::Input(path.clone()), port.raw())));
        }
        let is_shared = |name: &str| inputs.iter().filter(|it| it.is_needed && it.name == name).count() > 1;
        let missing = by_name.iter().filter(|(name, _)| !self.inputs.contains_key(**name));
        let missing: Vec<&str> =
            missing.flat_map(|(&name, paths)| if is_shared(name) { paths.clone() } else { vec![name] }).collect();
        if !missing.is_empty() {
            return Err(self.blame(mistake(format!("it needs {}", listed(missing)), "feed each with `input`")));
        }
        for (name, paths) in by_name.iter().filter(|(_, paths)| paths.len() > 1 && !self.products.are_together(paths)) {
            let paths = listed(paths);
            self.attributes.warn(format!("`{name}` feeds each of {paths}; to feed them apart, name them by path"));
        }
        Ok(ports)
    }
}

/// The API of the first node that reads each input, by the input's path and by its name.
fn readers(pipeline: &Pipeline) -> HashMap<String, ApiKind> {
    let names: HashMap<_, _> = pipeline.plan.inputs.iter().map(|input| (&input.path, &input.name)).collect();
    let mut readers = HashMap::new();
    for (node, work) in pipeline.plan.nodes.iter().zip(&pipeline.work) {
        for source in node.sources() {
            let Origin::Input(path) = &source.origin else { continue };
            for key in [path, names[path]] {
                readers.entry(key.clone()).or_insert(work.api());
            }
        }
    }
    readers
}
