//! Measures how far references and the like unfold, before openusd follows them without any limit.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use openusd::sdf::{self, AbstractData, FieldKey, Value};
use spg_runtime::Result;

use super::paths::anchor;
use crate::scene::limits::{MAX_ARC_NESTING, MAX_ARCS, MAX_PRIMS, too_many_prims};
use crate::scene::mistake::mistake;

/// A layer and a prim's path in it, which is empty for the default prim.
type Site = (PathBuf, String);

/// The prims of the layers read so far that bring in others, or are brought in.
#[derive(Default)]
pub(super) struct Arcs {
    indices: HashMap<Site, usize>,
    prims: Vec<Unfolding>,
}

#[derive(Default)]
struct Unfolding {
    path: String,
    /// The prims that bring this one in.
    users: Vec<usize>,
    /// The prims that this one is composed of.
    count: usize,
    /// The longest chain of those.
    depth: usize,
}

impl Arcs {
    /// The words without which a text layer has no arcs.
    pub(super) const KEYWORDS: [&str; 4] = ["references", "payload", "inherits", "specializes"];

    pub(super) fn add(&mut self, layer: &Path, data: &dyn AbstractData, search: &[PathBuf]) -> Result<()> {
        let field = |path: &sdf::Path, key: FieldKey| data.try_field(path, key.as_str()).ok().flatten();
        let site = |asset: &str, prim: &sdf::Path| {
            let file = if asset.is_empty() { layer.to_owned() } else { anchor(asset, layer, search) };
            (file, prim.to_string())
        };
        let default_prim = match field(&sdf::Path::abs_root(), FieldKey::DefaultPrim).as_deref() {
            Some(Value::Token(name)) => format!("/{}", name.as_str()),
            _ => String::new(),
        };
        let mut prims = data.spec_paths();
        prims.retain(|path| data.spec_type(path) == Some(sdf::SpecType::Prim));
        if prims.len() > MAX_PRIMS {
            return Err(too_many_prims());
        }
        for prim in prims {
            let keys = [FieldKey::References, FieldKey::Payload, FieldKey::InheritPaths, FieldKey::Specializes];
            let targets = keys.into_iter().filter_map(|key| field(&prim, key)).flat_map(|value| match &*value {
                Value::ReferenceListOp(list) => list.iter().map(|it| site(&it.asset_path, &it.prim_path)).collect(),
                Value::PayloadListOp(list) => list.iter().map(|it| site(&it.asset_path, &it.prim_path)).collect(),
                Value::PathListOp(list) => list.iter().map(|path| site("", path)).collect(),
                _ => Vec::new(),
            });
            for target in targets {
                if prim.as_str() == default_prim {
                    self.join(site("", &sdf::Path::default()), target.clone())?;
                }
                self.join(site("", &prim), target)?;
            }
        }
        Ok(())
    }

    /// Adds an arc, and its target's prims to all that lead to it. That takes no more steps than composing them.
    fn join(&mut self, user: Site, target: Site) -> Result<()> {
        let [user, target] = [user, target].map(|site| self.index(site));
        let count = self.prims[target].count + 1;
        let mut pending = vec![(user, self.prims[target].depth + 1)];
        while let Some((index, depth)) = pending.pop() {
            // openusd reports a cycle, and does not follow it.
            if index == target {
                return Ok(());
            }
            let prim = &mut self.prims[index];
            prim.count += count;
            prim.depth = prim.depth.max(depth);
            let limit = if depth > MAX_ARC_NESTING {
                format!("{MAX_ARC_NESTING} in a chain")
            } else if prim.count > MAX_ARCS {
                format!("{MAX_ARCS} for one prim")
            } else {
                pending.extend(prim.users.iter().map(|&user| (user, depth + 1)));
                continue;
            };
            let cause = format!("the references around <{}> are over the limit of {limit}", prim.path);
            return Err(mistake(cause, "flatten them"));
        }
        self.prims[target].users.push(user);
        Ok(())
    }

    fn index(&mut self, site: Site) -> usize {
        *self.indices.entry(site).or_insert_with_key(|(_, path)| {
            self.prims.push(Unfolding { path: path.clone(), ..Unfolding::default() });
            self.prims.len() - 1
        })
    }
}
