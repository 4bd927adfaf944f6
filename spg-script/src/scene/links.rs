//! Follows a scene's connections to what finally feeds them.

use std::sync::Arc;

use spg_runtime::Result;

use super::attributes::Attributes;
use super::limits::{MAX_FRAMES_BACK, MAX_NESTING};
use super::mistake::{mistake, wrong};
use super::usd::{Prim, Timeline};

const AOV: &str = "omni:rtx:aov";

/// A resource, now or some frames ago.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub(super) origin: Origin,
    pub(super) frames_back: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// An input of the graph, by its `sourceName`.
    Input(String),
    /// An output of the Shader at this path.
    Output { node: String, port: String },
}

/// What an input of a node gets.
#[derive(Clone, Debug)]
pub(super) enum Feed {
    Resource(Source),
    Value(Timeline),
}

/// The connections as one product sees them.
pub(super) struct Links<'a> {
    pub(super) attributes: &'a Attributes,
    /// The product's own RenderVars, then all of the scene.
    pub(super) scopes: [&'a [Arc<Prim>]; 2],
}

/// The public name of a RenderVar.
pub(super) fn source_name(var: &Prim) -> &str {
    var.text("sourceName").unwrap_or(var.name())
}

/// Whether a RenderVar publishes something, rather than being an input.
pub(super) fn publishes(var: &Prim) -> bool {
    var.properties.get(AOV).is_some_and(|aov| !aov.connections.is_empty())
}

/// `Color:-2` as `Color` and 2.
pub(super) fn split_age(name: &str) -> (&str, usize) {
    match name.rsplit_once(":-") {
        Some((base, digits)) if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            (base, digits.parse().unwrap_or(usize::MAX))
        }
        _ => (name, 0),
    }
}

impl Links<'_> {
    /// What the property `name` of `prim` gets, unless it has neither a connection nor a value.
    pub(super) fn feed(&self, prim: &Prim, name: &str) -> Result<Option<Feed>> {
        self.follow(prim, name, &mut Vec::new())
    }

    /// What a RenderVar gives.
    pub(super) fn source(&self, var: &Prim) -> Result<Source> {
        self.follow_var(var, &mut Vec::new())
    }

    fn follow(&self, prim: &Prim, name: &str, trail: &mut Vec<String>) -> Result<Option<Feed>> {
        let Some(property) = prim.properties.get(name) else { return Ok(None) };
        let own_value = || Ok(self.attributes.own(prim, name)?.map(Feed::Value));
        let here = format!("{}.{name}", prim.path);
        let target = match &property.connections[..] {
            [] => return own_value(),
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
        let Some(upstream) = self.attributes.document.prim(path)? else {
            return Err(wrong(format!("{here} is connected to <{target}>, but the scene has no active prim {path}")));
        };
        if upstream.type_name == "RenderVar" {
            return self.follow_var(&upstream, trail).map(|source| Some(Feed::Resource(source)));
        }
        let passes_on = upstream.properties.get(port).is_some_and(|it| !it.connections.is_empty());
        match port.strip_prefix("outputs:") {
            Some(port) if !passes_on => {
                let origin = Origin::Output { node: path.to_owned(), port: port.to_owned() };
                Ok(Some(Feed::Resource(Source { origin, frames_back: 0 })))
            }
            _ if upstream.properties.contains_key(port) => {
                self.follow(&upstream, port, trail)?.map_or_else(own_value, |feed| Ok(Some(feed)))
            }
            _ => Err(mistake(
                format!("{here} is connected to <{target}>, which is not there"),
                format!("connect it to a Shader's `outputs:NAME` or a RenderVar's `{AOV}`"),
            )),
        }
    }

    fn follow_var(&self, var: &Prim, trail: &mut Vec<String>) -> Result<Source> {
        let (name, age) = split_age(source_name(var));
        let mut source = if publishes(var) {
            match self.follow(var, AOV, trail)? {
                Some(Feed::Resource(source)) => source,
                _ => {
                    return Err(mistake(
                        format!("{} is not connected to a resource", var.path),
                        "connect it to a node's output",
                    ));
                }
            }
        } else if let Some(publisher) = self.publisher_of(name).filter(|_| name != source_name(var)) {
            extend(trail, var.path.clone())?;
            self.follow_var(publisher, trail)?
        } else {
            Source { origin: Origin::Input(name.to_owned()), frames_back: 0 }
        };
        source.frames_back = source.frames_back.saturating_add(age);
        if source.frames_back > MAX_FRAMES_BACK {
            let cause =
                format!("{} reads `{}`, but the limit is {MAX_FRAMES_BACK} frames back", var.path, source_name(var));
            return Err(mistake(cause, "keep older ones in a node's memory"));
        }
        Ok(source)
    }

    /// The RenderVar whose past `NAME:-N` means, unless that is the input `name`, which wins.
    fn publisher_of(&self, name: &str) -> Option<&Prim> {
        let nearest = self
            .scopes
            .iter()
            .find_map(|scope| scope.iter().filter(|var| source_name(var) == name).min_by_key(|var| publishes(var)));
        nearest.map(Arc::as_ref).filter(|var| publishes(var))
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
