//! Measures how far references and the like unfold, before openusd follows them without any limit.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use openusd::sdf::{self, AbstractData, FieldKey, Value};
use spg_runtime::Result;

use super::paths::{anchor, real_path};
use crate::scene::limits::{MAX_ARC_NESTING, MAX_ARCS, MAX_PRIMS, too_many_prims};
use crate::scene::mistake::mistake;

/// A layer and a prim's path in it, which is empty for the default prim.
type Site = (PathBuf, String);

/// What each prim of the layers read so far brings in.
#[derive(Default)]
pub(super) struct Arcs(HashMap<Site, Vec<Site>>);

/// The prims that one prim is composed of, and the longest chain of them.
#[derive(Clone, Copy, Default)]
struct Unfolding {
    count: usize,
    depth: usize,
}

impl Arcs {
    /// The words without which a text layer has no arcs.
    pub(super) const KEYWORDS: [&str; 4] = ["references", "payload", "inherits", "specializes"];

    /// Adds a layer, and measures its prims or, with `measure_all`, those of every layer.
    pub(super) fn add(&mut self, layer: &Path, data: &dyn AbstractData, measure_all: bool) -> Result<()> {
        let field = |path: &sdf::Path, key: FieldKey| data.try_field(path, key.as_str()).ok().flatten();
        let site = |asset: &str, prim: &sdf::Path| {
            (if asset.is_empty() { layer.to_owned() } else { real_path(&anchor(asset, layer)) }, prim.to_string())
        };
        let mut prims = data.spec_paths();
        prims.retain(|path| data.spec_type(path) == Some(sdf::SpecType::Prim));
        if prims.len() > MAX_PRIMS {
            return Err(too_many_prims());
        }
        let mut added = Vec::new();
        for prim in prims {
            let keys = [FieldKey::References, FieldKey::Payload, FieldKey::InheritPaths, FieldKey::Specializes];
            let targets = keys.into_iter().filter_map(|key| field(&prim, key)).flat_map(|value| match &*value {
                Value::ReferenceListOp(list) => list.iter().map(|it| site(&it.asset_path, &it.prim_path)).collect(),
                Value::PayloadListOp(list) => list.iter().map(|it| site(&it.asset_path, &it.prim_path)).collect(),
                Value::PathListOp(list) => list.iter().map(|path| site("", path)).collect(),
                _ => Vec::new(),
            });
            let targets: Vec<Site> = targets.collect();
            if !targets.is_empty() {
                added.push(site("", &prim));
                self.0.insert(site("", &prim), targets);
            }
        }
        if let Some(Value::Token(name)) = field(&sdf::Path::abs_root(), FieldKey::DefaultPrim).as_deref()
            && let Some(targets) = self.0.get(&(layer.to_owned(), format!("/{}", name.as_str()))).cloned()
        {
            self.0.insert((layer.to_owned(), String::new()), targets);
        }
        let starts: Vec<&Site> = if measure_all { self.0.keys().collect() } else { added.iter().collect() };
        let mut known = HashMap::new();
        starts.into_iter().try_for_each(|start| self.unfold(start, 0, &mut known).map(drop))
    }

    fn unfold<'a>(
        &'a self,
        site: &'a Site,
        above: usize,
        known: &mut HashMap<&'a Site, Unfolding>,
    ) -> Result<Unfolding> {
        let over = |limit: String| {
            Err(mistake(format!("the references around {} are over the limit of {limit}", site.1), "flatten them"))
        };
        let mut unfolding = known.get(site).copied().unwrap_or_default();
        // A site on the way here is known already, so a cycle ends. openusd reports it.
        if above <= MAX_ARC_NESTING && !known.contains_key(site) {
            known.insert(site, unfolding);
            for target in self.0.get(site).into_iter().flatten() {
                let Unfolding { count, depth } = self.unfold(target, above + 1, known)?;
                unfolding = Unfolding { count: unfolding.count + count + 1, depth: unfolding.depth.max(depth + 1) };
            }
            known.insert(site, unfolding);
        }
        match unfolding {
            Unfolding { depth, .. } if above + depth > MAX_ARC_NESTING => over(format!("{MAX_ARC_NESTING} in a chain")),
            Unfolding { count, .. } if count > MAX_ARCS => over(format!("{MAX_ARCS} for one prim")),
            _ => Ok(unfolding),
        }
    }
}
