//! What a product needs and runs, worked out before any compiler or device is started.

use std::collections::BTreeSet;

use std::sync::Arc;

use spg_abi::{Numbers, Value};
use spg_runtime::Result;

use super::links::{Feed, Links, Origin, Source, publishes, source_name, split_age};
use super::mistake::{listed, mistake, wrong};
use super::node::Node;
use super::usd::{Asset, Datum, Prim, Timeline, dtype_named};
use super::{RawScene, order};

/// The nodes that lead to some outputs of one product.
pub struct Plan {
    pub(super) scene: RawScene,
    pub(super) product: Arc<Prim>,
    pub(super) nodes: Vec<Node>,
    pub(super) outputs: Vec<(String, Source)>,
    inputs: Vec<PlannedInput>,
}

/// An input of a product.
#[derive(Clone, Debug)]
pub struct PlannedInput {
    /// Its `sourceName`.
    pub name: String,
    /// The channels that the scene lists, if it is a composite.
    pub channels: Vec<String>,
    /// Whether the wanted outputs depend on it.
    pub is_needed: bool,
}

impl Plan {
    /// `wanted` names the outputs, and is empty for all that the product lists.
    pub(super) fn new(scene: &RawScene, product: &Arc<Prim>, wanted: &[&str]) -> Result<Self> {
        let listed_vars = scene.listed_vars(product)?;
        let inside = scene.vars.iter().filter(|var| is_within(&var.path, &product.path));
        let own_vars: Vec<_> = listed_vars.iter().chain(inside).cloned().collect();
        let attributes = scene.attributes();
        let links = Links { attributes: &attributes, scopes: [&own_vars, &scene.vars] };

        let mut names = wanted.to_vec();
        if wanted.is_empty() {
            let is_computed = |var: &&Arc<Prim>| publishes(var) || !listed_vars.iter().any(|other| publishes(other));
            names.extend(listed_vars.iter().filter(is_computed).map(|var| source_name(var)));
        }
        let source = |name: &str| links.source(choose_var(name, &listed_vars, product, &own_vars)?);
        let outputs = names.iter().map(|&name| Ok((name.to_owned(), source(name)?))).collect::<Result<Vec<_>>>()?;
        if outputs.is_empty() {
            return Err(mistake(format!("{} wants nothing", product.path), "list its RenderVars in `rel orderedVars`"));
        }
        let nodes = order::nodes_for(outputs.iter().map(|(_, source)| source), &links, &scene.registry)?;

        let sources = outputs.iter().map(|(_, source)| source).chain(nodes.iter().flat_map(Node::sources));
        let inputs = find_inputs(sources, &own_vars, &scene.vars);
        let used = nodes.iter().map(|node| &node.prim).chain(&listed_vars).chain([product]);
        check_arcs(scene, &used.map(|prim| prim.path.as_str()).collect())?;
        for (_, feed) in nodes.iter().flat_map(|node| &node.inputs) {
            let Feed::Value(timeline) = feed else { continue };
            let assets =
                timeline.samples().filter_map(|it| if let Datum::Asset(asset) = it { Some(&asset.file) } else { None });
            assets.for_each(|path| scene.document.files.depend_on(path));
        }
        Ok(Self { scene: scene.clone(), product: product.clone(), nodes, outputs, inputs })
    }

    /// The product's inputs.
    pub fn inputs(&self) -> &[PlannedInput] {
        &self.inputs
    }

    /// Replaces the value input `name` of every node that has one, or with `Node.name` of the nodes so named.
    ///
    /// An input that takes text gets `text`, and any other gets `value` in the type that the scene declares.
    pub fn set(&mut self, name: &str, value: &Value, text: &str) -> Result<()> {
        let (owner, port) = name.rsplit_once('.').map_or((None, name), |(owner, port)| (Some(owner), port));
        let is_meant = |node: &Node| owner.is_none_or(|owner| owner == node.prim.path || owner == node.prim.name());
        let mut is_known = false;
        for node in self.nodes.iter_mut().filter(|node| is_meant(node)) {
            let Some((_, type_name)) = node.value_inputs().find(|(name, _)| *name == port) else { continue };
            let datum =
                as_declared(value, text, type_name).map_err(|it| self.scene.blame(wrong(format!("`{name}`: {it}"))))?;
            node.inputs.retain(|(name, _)| name != port);
            node.inputs.push((port.to_owned(), Feed::Value(Timeline::constant(datum))));
            is_known = true;
        }
        if is_known {
            return Ok(());
        }
        let known =
            self.nodes.iter().flat_map(|node| node.value_inputs().map(|(it, _)| format!("{}.{it}", node.prim.name())));
        Err(self.scene.blame(mistake(
            format!("no node that runs has the value input `{name}`"),
            format!("there are: {}", listed(known)),
        )))
    }
}

/// Whether `path` is `ancestor` or lies below it.
pub(super) fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The listed RenderVar called `name`. One that publishes wins over the input whose name it takes.
fn choose_var<'a>(name: &str, vars: &'a [Arc<Prim>], product: &Prim, own: &[Arc<Prim>]) -> Result<&'a Prim> {
    let named = || vars.iter().filter(|var| source_name(var) == name);
    let mut publishers = named().filter(|var| publishes(var));
    if let (Some(one), Some(other)) = (publishers.next(), publishers.next()) {
        return Err(mistake(
            format!("{} and {} both publish `{name}`", one.path, other.path),
            "give one another sourceName",
        ));
    }
    named().max_by_key(|var| publishes(var)).map(Arc::as_ref).ok_or_else(|| {
        let offered = listed(vars.iter().map(|var| source_name(var)));
        match own.iter().find(|var| source_name(var) == name) {
            Some(var) => mistake(
                format!("{} does not want `{name}`", product.path),
                format!("add <{}> to its orderedVars", var.path),
            ),
            None => mistake(format!("{} has no output `{name}`", product.path), format!("it has: {offered}")),
        }
    })
}

fn find_inputs<'a>(
    sources: impl Iterator<Item = &'a Source>,
    own: &[Arc<Prim>],
    all: &[Arc<Prim>],
) -> Vec<PlannedInput> {
    let needed: BTreeSet<&str> = sources
        .filter_map(|source| match &source.origin {
            Origin::Input(name) => Some(name.as_str()),
            Origin::Output { .. } => None,
        })
        .collect();
    let mut seen = BTreeSet::new();
    let vars = own.iter().chain(all).filter(|var| !publishes(var));
    vars.filter_map(|var| {
        let (name, age) = split_age(source_name(var));
        let is_needed = needed.contains(name);
        let channels = || var.texts("channels").to_vec();
        ((is_needed || age == 0) && seen.insert(name)).then(|| PlannedInput {
            name: name.into(),
            channels: channels(),
            is_needed,
        })
    })
    .collect()
}

/// Fails on a broken reference of a prim that is `used`, and warns of one above it. Others do not matter.
fn check_arcs(scene: &RawScene, used: &BTreeSet<&str>) -> Result<()> {
    for arc in scene.document.broken_arcs()? {
        match arc.prim {
            Some(prim) if used.contains(prim.as_str()) => return Err(arc.error),
            Some(prim) if used.iter().any(|path| is_within(path, &prim)) => scene.warn(arc.error),
            Some(_) => {}
            None => return Err(arc.error),
        }
    }
    Ok(())
}

fn as_declared(value: &Value, text: &str, type_name: &str) -> Result<Datum, String> {
    let element = type_name.trim_end_matches("[]");
    match (dtype_named(element), value) {
        (Some(dtype), Value::Numbers(numbers)) => {
            Numbers::exact(dtype, element != type_name, numbers.components()).map(Datum::Numbers)
        }
        (Some(_), _) => Err(format!("it takes a `{type_name}`, but `{text}` is not a number")),
        (None, _) if type_name == "asset" => Ok(Datum::Asset(Asset { file: text.into(), name: text.into() })),
        (None, _) => Ok(Datum::Token(text.into())),
    }
}
