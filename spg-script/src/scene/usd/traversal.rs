//! Finds prims by type, composing all that has an arc on the way.

use std::collections::{HashMap, HashSet};

use openusd::sdf::{ChildrenKey, FieldKey, Path, SpecType, Specifier, Value};
use openusd::tf::Token;
use openusd::usd::Stage;
use spg_runtime::Result;

use super::instances::{Place, PrototypeKey};
use super::nodes::field;
use crate::scene::limits::{MAX_NESTING, MAX_PRIMS, too_many_prims};
use crate::scene::mistake::{mistake, wrong};

/// The most prims that are composed together, since openusd compares each of them with every other.
const BATCH: usize = 2000;

pub(in crate::scene) struct Found {
    pub(in crate::scene) path: Path,
    /// Whether it and all above it are a `def`. USD's traversal skips the others.
    pub(in crate::scene) is_defined: bool,
    is_in_instance: bool,
    /// Whether it or a prim above it has an arc, which may bring in anything.
    has_arcs: bool,
    /// Its place among its siblings, after those of its ancestors.
    places: Vec<usize>,
}

/// The active prims of the types `wanted`, in the order of the scene. Classes and Materials are skipped.
pub(super) fn find(stage: &Stage, wanted: &[&str]) -> Result<Vec<Found>> {
    let leads = Leads::of(stage, wanted);
    // Most instances hold only geometry, which one of each prototype is enough to show.
    let found = search(stage, wanted, &leads, false)?;
    if found.iter().any(|it| it.is_in_instance) { search(stage, wanted, &leads, true) } else { Ok(found) }
}

fn search(stage: &Stage, wanted: &[&str], leads: &Leads, enters_every_instance: bool) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    let mut count = 0;
    let mut entered = HashSet::new();
    let path = Path::abs_root();
    let root = Found { has_arcs: leads.has_arcs(&path), path, is_defined: true, is_in_instance: false, places: vec![] };
    let mut level = root.children(&stage.root_prims().map_err(wrong)?, false, leads);
    for _ in 0..MAX_NESTING {
        count += level.len();
        level.chunks(BATCH).try_for_each(|prims| compose_together(stage, prims))?;
        let mut below = Vec::new();
        for mut entry in level {
            let prim = stage.prim(entry.locate(stage)?);
            let type_name = prim.type_name().map_err(wrong)?.map(String::from).unwrap_or_default();
            let specifier = prim.specifier().map_err(wrong)?;
            if specifier == Some(Specifier::Class) || type_name == "Material" || !prim.is_active().map_err(wrong)? {
                continue;
            }
            entry.is_defined &= specifier == Some(Specifier::Def);
            let is_instance = prim.is_instance().map_err(wrong)?;
            let key = || prim.prim_index().graph().map(|index| PrototypeKey::of(stage, &index)).map_err(wrong);
            if !is_instance || enters_every_instance || entered.insert(key()?) {
                below.extend(entry.children(&prim.child_names().map_err(wrong)?, is_instance, leads));
            }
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

/// The prims of the scene's own layers that are wanted or have an arc, and those above. Each says if it has an arc.
///
/// No others are composed, since openusd looks for each prim in every sublayer.
struct Leads(HashMap<Path, bool>);

impl Leads {
    fn of(stage: &Stage, wanted: &[&str]) -> Self {
        use FieldKey::{InheritPaths, LayerRelocates, Payload, References, Specializes};
        let arcs = [References, Payload, InheritPaths, Specializes, LayerRelocates].map(|key| key.as_str());
        let arcs = [&arcs[..], &[ChildrenKey::VariantSetChildren.as_str()]].concat();
        let mut leads = HashMap::new();
        for layer in stage.layer_stack().iter().filter_map(|identifier| stage.layer(identifier)) {
            let data = layer.data();
            let is_prim = |path: &Path| matches!(data.spec_type(path), Some(SpecType::Prim | SpecType::PseudoRoot));
            for path in data.spec_paths().into_iter().filter(is_prim) {
                let has_arcs = arcs.iter().any(|key| data.has_field(&path, key));
                let type_name = field(&layer, &path, FieldKey::TypeName.as_str());
                if has_arcs || matches!(type_name, Some(Value::Token(name)) if wanted.contains(&name.as_str())) {
                    for above in path.ancestors() {
                        leads.entry(above).or_insert(false);
                    }
                    *leads.entry(path).or_default() |= has_arcs;
                }
            }
        }
        Self(leads)
    }

    fn has_arcs(&self, path: &Path) -> bool {
        self.0.get(path) == Some(&true)
    }
}

impl Found {
    fn children(&self, names: &[Token], is_instance: bool, leads: &Leads) -> Vec<Self> {
        let paths = names.iter().filter_map(|name| self.path.append_path(name.as_str()).ok());
        let paths = paths.filter(|path| self.has_arcs || leads.0.contains_key(path));
        let child = |(path, place)| Self {
            has_arcs: self.has_arcs || leads.has_arcs(&path),
            path,
            is_defined: self.is_defined,
            is_in_instance: self.is_in_instance || is_instance,
            places: [&self.places[..], &[place]].concat(),
        };
        paths.zip(0..).map(child).collect()
    }

    fn locate(&self, stage: &Stage) -> Result<Path> {
        Ok(if self.is_in_instance { Place::of(stage, &self.path)?.path } else { self.path.clone() })
    }
}

/// Composes `prims` in one query, so that the layers which they name are opened together.
///
/// After each query that opens a layer, openusd goes through every layer again. The one query of its own that looks at
/// many prims is for the targets of a relationship, so one is made for the purpose.
fn compose_together(stage: &Stage, prims: &[Found]) -> Result<()> {
    const HOLDER: &str = "/_spg_composed_together";
    let paths = prims.iter().map(|prim| prim.locate(stage)).collect::<Result<Vec<_>>>()?;
    let targets = paths.iter().filter_map(|path| path.append_property("_").ok());
    let relationship = stage.override_prim(HOLDER).and_then(|holder| holder.create_relationship("prims"));
    relationship.and_then(|it| it.set_targets(targets)).map_err(wrong)?.forwarded_targets().map_err(wrong)?;
    stage.remove_prim(HOLDER).map(drop).map_err(wrong)
}
