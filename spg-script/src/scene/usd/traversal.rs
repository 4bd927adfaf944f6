//! Finds prims by type, composing the whole stage on the way.

use openusd::sdf::{Path, Specifier};
use openusd::usd::Stage;
use spg_runtime::Result;

use crate::scene::limits::{MAX_NESTING, MAX_PRIMS, too_many_prims};
use crate::scene::mistake::{mistake, wrong};

/// The most prims that are composed together, since openusd compares each of them with every other.
const BATCH: usize = 2000;

pub(in crate::scene) struct Found {
    pub(in crate::scene) path: Path,
    /// Whether it and all above it are a `def`. USD's traversal skips the others.
    pub(in crate::scene) is_defined: bool,
    /// Its place among its siblings, after those of its ancestors.
    places: Vec<usize>,
}

/// The active prims of the types `wanted`, in the order of the scene. Classes and Materials are skipped.
pub(super) fn find(stage: &Stage, wanted: &[&str]) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    let mut count = 0;
    let mut level = children(stage, &Found { path: Path::abs_root(), is_defined: true, places: Vec::new() })?;
    for _ in 0..MAX_NESTING {
        count += level.len();
        level.chunks(BATCH).try_for_each(|prims| compose_together(stage, prims))?;
        let mut below = Vec::new();
        for mut entry in level {
            let prim = stage.prim(entry.path.clone());
            let type_name = prim.type_name().map_err(wrong)?.map(String::from).unwrap_or_default();
            let specifier = prim.specifier().map_err(wrong)?;
            if specifier == Some(Specifier::Class) || type_name == "Material" || !prim.is_active().map_err(wrong)? {
                continue;
            }
            entry.is_defined &= specifier == Some(Specifier::Def);
            below.extend(children(stage, &entry)?);
            if count + below.len() > MAX_PRIMS {
                return Err(too_many_prims());
            }
            found.extend(wanted.contains(&type_name.as_str()).then_some(entry));
        }
        level = below;
    }
    if !level.is_empty() {
        return Err(mistake(format!("its prims nest over the limit of {MAX_NESTING} levels"), "flatten the scene"));
    }
    found.sort_by(|one, other| one.places.cmp(&other.places));
    Ok(found)
}

fn children(stage: &Stage, parent: &Found) -> Result<Vec<Found>> {
    let names =
        if parent.places.is_empty() { stage.root_prims() } else { stage.prim(parent.path.clone()).child_names() };
    let names = names.map_err(wrong)?;
    let paths = names.iter().filter_map(|name| parent.path.append_path(name.as_str()).ok());
    let child =
        |(path, place)| Found { path, is_defined: parent.is_defined, places: [&parent.places[..], &[place]].concat() };
    Ok(paths.zip(0..).map(child).collect())
}

/// Composes `prims` in one query, so that the layers which they name are opened together.
///
/// After each query that opens a layer, openusd goes through every layer again. The one query of its own that looks at
/// many prims is for the targets of a relationship, so one is made for the purpose.
fn compose_together(stage: &Stage, prims: &[Found]) -> Result<()> {
    const HOLDER: &str = "/_spg_composed_together";
    let targets = prims.iter().filter_map(|prim| prim.path.append_property("_").ok());
    let relationship = stage.override_prim(HOLDER).and_then(|holder| holder.create_relationship("prims"));
    relationship.and_then(|it| it.set_targets(targets)).map_err(wrong)?.forwarded_targets().map_err(wrong)?;
    stage.remove_prim(HOLDER).map(drop).map_err(wrong)
}
