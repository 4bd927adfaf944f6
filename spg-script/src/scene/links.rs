//! Follows a scene's connections to what finally feeds them.

use std::fmt;

use spg_runtime::Result;

use super::composed::ComposedScene;
use super::limits::{MAX_FRAMES_BACK, MAX_NESTING};
use super::mistake::{mistake, wrong};
use super::products::{AOV, Product, publishes, source_name, split_age};
use super::usd::{Prim, Timeline};

/// A resource, now or some frames ago.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub(super) origin: Origin,
    pub(super) frames_back: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Origin {
    /// An input of the graph, by the path of its RenderVar, or of the value input that it replaces.
    Input(String),
    /// An output of the Shader at this path.
    Output { node: String, port: String },
}

/// What an input of a node gets.
#[derive(Clone, Debug)]
pub(super) enum Feed {
    Resource(Source),
    Value(Chain),
}

/// The way to a value.
#[derive(Clone, Debug)]
pub(super) struct Chain {
    /// The paths of the input and of the attributes that it is connected to in turn.
    pub(super) attributes: Vec<String>,
    /// The value of the last of those that has one.
    pub(super) timeline: Option<Timeline>,
}

/// A scene's connections.
pub(super) struct Links<'a> {
    pub(super) scene: &'a ComposedScene,
    /// The products of the wanted outputs.
    pub(super) planned: &'a [&'a Product],
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(path) => f.write_str(path),
            Self::Output { node, port } => write!(f, "{node}.outputs:{port}"),
        }
    }
}

impl Chain {
    pub(super) fn has_value(&self) -> bool {
        self.timeline.as_ref().is_some_and(|timeline| timeline.varies() || timeline.samples().next().is_some())
    }
}

impl Links<'_> {
    /// What the property `name` of `prim` gets.
    pub(super) fn feed(&self, prim: &Prim, name: &str) -> Result<Feed> {
        self.follow(prim, name, &mut Vec::new())
    }

    /// What a RenderVar gives.
    pub(super) fn source(&self, var: &Prim) -> Result<Source> {
        self.follow_var(var, &mut Vec::new())
    }

    fn follow(&self, prim: &Prim, name: &str, trail: &mut Vec<String>) -> Result<Feed> {
        let here = format!("{}.{name}", prim.path);
        if self.scene.inputs.contains_key(&here) {
            return Ok(Feed::Resource(Source { origin: Origin::Input(here), frames_back: 0 }));
        }
        let target = match prim.properties.get(name).map_or(&[][..], |property| &property.connections) {
            [] => {
                let attributes = trail.iter().cloned().chain([here]).collect();
                return Ok(Feed::Value(Chain { attributes, timeline: self.scene.attributes.own(prim, name)? }));
            }
            [target] => target,
            several => {
                return Err(mistake(
                    format!("{here} is connected to {}", several.join(" and ")),
                    "keep one connection",
                ));
            }
        };
        extend(trail, here.clone())?;
        let (path, port) = target.rsplit_once('.').unwrap_or((target, AOV));
        let Some(upstream) = self.scene.attributes.document.prim(path)? else {
            return Err(wrong(format!("{here} is connected to <{target}>, but the scene has no active prim {path}")));
        };
        if upstream.type_name == "RenderVar" {
            return self.follow_var(&upstream, trail).map(Feed::Resource);
        }
        let passes_on = upstream.properties.get(port).is_some_and(|it| !it.connections.is_empty());
        match port.strip_prefix("outputs:") {
            Some(port) if !passes_on => {
                let origin = Origin::Output { node: path.to_owned(), port: port.to_owned() };
                Ok(Feed::Resource(Source { origin, frames_back: 0 }))
            }
            _ if upstream.properties.contains_key(port) => match self.follow(&upstream, port, trail)? {
                Feed::Value(Chain { attributes, timeline: None }) => {
                    Ok(Feed::Value(Chain { attributes, timeline: self.scene.attributes.own(prim, name)? }))
                }
                feed => Ok(feed),
            },
            _ => Err(mistake(
                format!("{here} is connected to <{target}>, which is not there"),
                format!("connect it to a Shader's `outputs:NAME` or a RenderVar's `{AOV}`"),
            )),
        }
    }

    fn follow_var(&self, var: &Prim, trail: &mut Vec<String>) -> Result<Source> {
        let (name, age) = split_age(source_name(var));
        let is_past = name != source_name(var);
        let mut source = if publishes(var) {
            match self.follow(var, AOV, trail)? {
                Feed::Resource(source) => source,
                Feed::Value(_) => {
                    return Err(mistake(
                        format!("{} is not connected to a resource", var.path),
                        "connect it to a node's output",
                    ));
                }
            }
        } else {
            let reader = trail.first().and_then(|property| self.scene.products.above(property));
            let nearby = reader.into_iter().chain(self.planned.iter().copied());
            let present = if is_past { self.scene.products.present_of(var, nearby) } else { var };
            if publishes(present) {
                extend(trail, var.path.clone())?;
                self.follow_var(present, trail)?
            } else {
                Source { origin: Origin::Input(present.path.clone()), frames_back: 0 }
            }
        };
        source.frames_back = source.frames_back.saturating_add(age);
        if source.frames_back > MAX_FRAMES_BACK {
            let cause =
                format!("{} reads `{}`, but the limit is {MAX_FRAMES_BACK} frames back", var.path, source_name(var));
            return Err(mistake(cause, "keep older ones in a node's memory"));
        }
        Ok(source)
    }
}

fn extend(trail: &mut Vec<String>, step: String) -> Result<()> {
    if let Some(start) = trail.iter().position(|earlier| *earlier == step) {
        let cycle = trail[start..].join(" -> ");
        return Err(mistake(
            format!("the connections form a cycle: {cycle} -> {step}"),
            "connect one of them to a node's output",
        ));
    }
    if trail.len() == MAX_NESTING {
        return Err(mistake(
            format!("{} is passed on over the limit of {MAX_NESTING} times", trail[0]),
            "connect it directly",
        ));
    }
    trail.push(step);
    Ok(())
}
