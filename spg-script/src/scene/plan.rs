//! What the wanted outputs need and run, worked out before any compiler or device is started.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use spg_runtime::Result;

use super::composed::ComposedScene;
use super::links::{Links, Origin, Source};
use super::node::{Kind, Node};
use super::products::{Product, publishes, source_name, split_age};
use super::usd::{Datum, Prim};
use super::{order, wanted};

/// The nodes that lead to the wanted outputs.
pub(super) struct Plan {
    pub(super) scene: ComposedScene,
    /// The product of the first output.
    pub(super) product: Arc<Prim>,
    pub(super) nodes: Vec<Node>,
    pub(super) inputs: Vec<SceneInput>,
    pub(super) outputs: Vec<PlannedOutput>,
}

/// A RenderVar that takes a resource from outside its scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SceneInput {
    /// Its `sourceName`, which RenderVars of other products may have too.
    pub name: String,
    /// The path of its prim.
    pub path: String,
    /// The channels that the scene lists, if it is a composite.
    pub channels: Vec<String>,
    /// Whether the wanted outputs depend on it.
    pub is_needed: bool,
    /// Whether only node functions read it.
    #[doc(hidden)]
    pub is_for_functions: bool,
}

pub(super) struct PlannedOutput {
    /// What the user calls it.
    pub(super) name: String,
    pub(super) var: Arc<Prim>,
    pub(super) source: Source,
}

impl ComposedScene {
    /// Its inputs, the needed ones first.
    pub fn planned_inputs(&self) -> Result<Vec<SceneInput>> {
        Ok(Plan::new(self)?.inputs)
    }

    /// The path of each value input of the nodes that would run.
    pub fn value_inputs(&self) -> Result<Vec<String>> {
        let plan = Plan::new(self)?;
        Ok(plan.nodes.iter().flat_map(Node::values).map(|(_, chain)| chain.attributes[0].clone()).collect())
    }
}

impl Plan {
    pub(super) fn new(scene: &ComposedScene) -> Result<Self> {
        let (plan, used) = Self::work_out(scene).map_err(|error| scene.blame_with_notes(error))?;
        check_arcs(scene, &used).map_err(|error| scene.blame(error))?;
        Ok(plan)
    }

    /// Also gives the paths of the prims that it uses.
    fn work_out(scene: &ComposedScene) -> Result<(Self, BTreeSet<String>)> {
        let wanted = wanted::find(&scene.products, scene.product.as_deref(), &scene.outputs)?;
        let mut planned: Vec<&Product> = wanted.iter().map(|it| it.product).collect();
        planned.dedup_by_key(|product| Arc::as_ptr(&product.prim));
        let links = Links { scene, planned: &planned };

        let mut outputs = Vec::new();
        for it in &wanted {
            outputs.push(PlannedOutput { name: it.name.into(), var: it.var.clone(), source: links.source(it.var)? });
        }
        let published = || outputs.iter().map(|output| &output.source);
        let nodes = order::nodes_for(published(), &links)?;
        let inputs = find_inputs(scene, published().chain(nodes.iter().flat_map(Node::sources)), &nodes)?;

        let products = planned.iter().flat_map(|product| product.listed.in_order.iter().chain([&product.prim]));
        let used = nodes.iter().map(|node| &node.prim).chain(products).map(|prim| prim.path.clone()).collect();
        let timelines = nodes.iter().flat_map(Node::values).filter_map(|(_, chain)| chain.timeline.as_ref());
        for datum in timelines.flat_map(|timeline| timeline.samples()) {
            if let Datum::Asset(asset) = datum {
                scene.attributes.document.files.depend_on(&asset.file);
            }
        }
        Ok((Self { scene: scene.clone(), product: planned[0].prim.clone(), nodes, inputs, outputs }, used))
    }
}

fn find_inputs<'a>(
    scene: &ComposedScene,
    sources: impl Iterator<Item = &'a Source>,
    nodes: &[Node],
) -> Result<Vec<SceneInput>> {
    let needed: BTreeSet<&str> = sources
        .filter_map(|source| match &source.origin {
            Origin::Input(path) => Some(path.as_str()),
            Origin::Output { .. } => None,
        })
        .collect();
    let is_spare =
        |var: &&Arc<Prim>| !publishes(var) && split_age(source_name(var)).1 == 0 && !needed.contains(var.path.as_str());
    let read_by = |is_function: bool| -> HashSet<&Origin> {
        let readers = nodes.iter().filter(|node| matches!(node.kind, Kind::Function(_)) == is_function);
        readers.flat_map(Node::sources).map(|source| &source.origin).collect()
    };
    let for_functions = &read_by(true) - &read_by(false);
    let input = |var: &Arc<Prim>| SceneInput {
        name: split_age(source_name(var)).0.into(),
        path: var.path.clone(),
        channels: var.texts("channels").to_vec(),
        is_needed: needed.contains(var.path.as_str()),
        is_for_functions: for_functions.contains(&Origin::Input(var.path.clone())),
    };
    let mut inputs = Vec::new();
    for &path in &needed {
        let attribute = || SceneInput {
            name: path.into(),
            path: path.into(),
            channels: Vec::new(),
            is_needed: true,
            is_for_functions: false,
        };
        inputs.push(scene.attributes.document.prim(path)?.as_ref().map_or_else(attribute, input));
    }
    inputs.extend(scene.products.vars.in_order.iter().filter(is_spare).map(input));
    Ok(inputs)
}

/// Fails on a broken reference of a prim that is `used`, and warns of one above it. Others do not matter.
fn check_arcs(scene: &ComposedScene, used: &BTreeSet<String>) -> Result<()> {
    let is_above = |prim: &str| {
        let start = format!("{prim}/");
        prim.is_empty() || used.range(start.clone()..).next().is_some_and(|path| path.starts_with(&start))
    };
    for arc in scene.attributes.document.broken_arcs()? {
        match arc.prim {
            Some(prim) if used.contains(prim.as_str()) => return Err(arc.error),
            Some(prim) if is_above(&prim) => scene.attributes.warn(arc.error.to_string()),
            Some(_) => {}
            None => return Err(arc.error),
        }
    }
    Ok(())
}
