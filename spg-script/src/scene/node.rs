//! A Shader prim as a node: what runs it, and what feeds it.

use std::path::PathBuf;
use std::sync::Arc;

use spg_runtime::{Error, Result};

use super::links::{Chain, Feed, Links, Source};
use super::mistake::{listed, mistake, wrong};
use super::registry::{Function, Registry};
use super::stdlib::{self, BuiltIn};
use super::usd::{Datum, Prim, is_remote};

const SOURCE_ASSET: &str = "info:spg:sourceAsset";

pub(super) struct Node {
    pub(super) prim: Arc<Prim>,
    pub(super) kind: Kind,
    /// Its inputs, but for resources that nothing is connected to.
    pub(super) inputs: Vec<(String, Feed)>,
    pub(super) outputs: Vec<String>,
}

pub(super) enum Kind {
    Script { kernel: PathBuf, entry: String },
    BuiltIn(&'static BuiltIn),
    Function(Function),
}

impl Node {
    pub(super) fn read(prim: Arc<Prim>, links: &Links) -> Result<Self> {
        for (end, _) in prim.path.match_indices('/').skip(1) {
            if links
                .scene
                .attributes
                .document
                .prim(&prim.path[..end])?
                .is_some_and(|above| above.type_name == "Material")
            {
                return Err(mistake(
                    format!("{} is under a Material, where shaders are ignored", prim.path),
                    "move it out",
                ));
            }
        }
        // This warns of an expression that fails.
        links.scene.attributes.own(&prim, SOURCE_ASSET)?;
        let kind = Kind::of(&prim, &links.scene.registry)?;
        let mut inputs = Vec::new();
        let mut declared_outputs = Vec::new();
        for (name, property) in &prim.properties {
            if let Some(port) = name.strip_prefix("inputs:") {
                match links.feed(&prim, name)? {
                    Feed::Value(chain) if property.type_name == "opaque" && !chain.has_value() => {}
                    feed => inputs.push((port.to_owned(), feed)),
                }
            } else if let Some(port) = name.strip_prefix("outputs:").filter(|_| property.type_name == "opaque") {
                declared_outputs.push(port.to_owned());
            }
        }
        if let Kind::BuiltIn(built_in) = kind {
            for (name, _) in built_in.values.iter().filter(|(name, _)| !prim.properties.contains_key(*name)) {
                inputs.push((name.trim_start_matches("inputs:").to_owned(), links.feed(&prim, name)?));
            }
            for (port, _) in inputs.iter().filter(|(port, _)| !built_in.ports().any(|known| known == port)) {
                let known = listed(built_in.ports());
                links
                    .scene
                    .attributes
                    .warn(format!("{}.inputs:{port} is ignored: {} takes {known}", prim.path, built_in.name));
            }
        }
        let outputs = match &kind {
            Kind::Script { .. } => declared_outputs,
            Kind::BuiltIn(built_in) => vec![built_in.output.to_owned()],
            Kind::Function(function) => function.signature().outputs.iter().map(|&name| name.to_owned()).collect(),
        };
        let node = Self { prim, kind, inputs, outputs };
        node.check_inputs().map_err(|error| error.context(&node.prim.path))?;
        Ok(node)
    }

    /// The position of the output that the scene calls `port`.
    pub(super) fn output_index(&self, port: &str) -> Option<usize> {
        match &self.kind {
            Kind::Function(function) => function.output_index(port),
            _ => self.outputs.iter().position(|name| name == port),
        }
    }

    /// Notes that something reads the output `port`, which is what makes a resource of a `token` output.
    pub(super) fn connect_output(&mut self, port: &str) -> Result<()> {
        if self.output_index(port).is_some() {
            return Ok(());
        }
        let declared = self.prim.properties.keys().filter_map(|name| name.strip_prefix("outputs:"));
        let is_script = matches!(self.kind, Kind::Script { .. });
        if is_script && (declared.clone().next().is_none() || declared.clone().any(|name| name == port)) {
            self.outputs.push(port.to_owned());
            return Ok(());
        }
        let known = if is_script { listed(declared) } else { listed(&self.outputs) };
        Err(mistake(
            format!("{} has no output `{port}`", self.prim.path),
            format!("connect to one that it has: {known}"),
        ))
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        error.context(format_args!("node `{}`", self.prim.path))
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.inputs.iter().filter_map(|(_, feed)| match feed {
            Feed::Resource(source) => Some(source),
            Feed::Value(_) => None,
        })
    }

    /// Each input that takes a value, whether it has one or not.
    pub(super) fn values(&self) -> impl Iterator<Item = (&str, &Chain)> {
        self.inputs.iter().filter_map(|(name, feed)| match feed {
            Feed::Resource(_) => None,
            Feed::Value(chain) => Some((name.as_str(), chain)),
        })
    }

    fn check_inputs(&self) -> Result<()> {
        match &self.kind {
            Kind::Script { .. } => Ok(()),
            Kind::BuiltIn(built_in) => built_in.check(&self.inputs),
            Kind::Function(function) => {
                let fed = self.inputs.iter().filter(|(_, feed)| !matches!(feed, Feed::Value(it) if !it.has_value()));
                function.check_ports(fed.map(|(name, _)| name.as_str()))
            }
        }
    }
}

impl Kind {
    fn of(prim: &Prim, registry: &Registry) -> Result<Self> {
        let path = &prim.path;
        let kernel = match prim.uniform(SOURCE_ASSET) {
            Some(Datum::Asset(kernel)) => Some(kernel).filter(|kernel| !kernel.name.is_empty()),
            Some(_) => return Err(wrong(format!("{path}: write `asset {SOURCE_ASSET} = @FILE@`"))),
            None => None,
        };
        match (kernel, prim.text("info:id")) {
            (Some(kernel), id) if id.is_none() || prim.text("info:implementationSource") != Some("id") => {
                if is_remote(&kernel.name) {
                    return Err(mistake(
                        format!("{path}: spg reads only local files"),
                        format!("download {}", kernel.name),
                    ));
                }
                let entry = prim.text("info:spg:sourceAsset:subIdentifier").unwrap_or(prim.name());
                Ok(Self::Script { kernel: kernel.file.clone(), entry: entry.to_owned() })
            }
            (_, Some(id)) => {
                let known = registry.find(id).map(Self::Function).or(stdlib::find(id).map(Self::BuiltIn));
                known.ok_or_else(|| mistake(format!("{path}: no node has the id `{id}`"), suggest(id, registry)))
            }
            _ => Err(mistake(
                format!("{path} names no kernel"),
                format!("give it `{SOURCE_ASSET}`, or `info:id` for a built-in"),
            )),
        }
    }
}

/// The ids whose last parts are most like that of `id`.
fn suggest(id: &str, registry: &Registry) -> String {
    const MOST: usize = 5;
    let name =
        |id: &str| id.rsplit(['/', ':']).next().unwrap_or(id).chars().take(100).collect::<String>().to_lowercase();
    let mut known: Vec<String> = stdlib::ids().chain(registry.ids().map(str::to_owned)).collect();
    let unlikeness = |known: &str| -strsim::jaro_winkler(&name(known), &name(id));
    known.sort_by(|one, other| unlikeness(one).total_cmp(&unlikeness(other)));
    let lacks_vision = id.starts_with("spg:vision/") && !known.iter().any(|it| it.starts_with("spg:vision/"));
    match lacks_vision {
        true => "turn on spg's feature `vision`".to_owned(),
        false => format!("use one such as {}, or register it from a Rust program", listed(known.iter().take(MOST))),
    }
}
