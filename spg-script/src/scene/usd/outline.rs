//! The prims of a stage that lead to gprims, with each prototype read once.

use std::collections::{HashMap, HashSet};

use openusd::sdf::{Path, Specifier};
use openusd::tf::Token;
use openusd::usd::Stage;
use spg_runtime::Result;

use super::files::SceneFiles;
use super::instances::{PrototypeKey, leaks_overrides};
use super::opinions::{Composed, Instances, is_prim_path};
use super::prim::Prim;
use super::{inactive_ids, schemas};
use crate::scene::limits::{MAX_PRIMS, check_depth, too_many_prims};
use crate::scene::mistake::{mistake, wrong};

/// Entries are known by their places in the list.
#[derive(Default)]
pub(in crate::scene) struct Outline {
    /// Each comes after all that it leads to, and the last is the stage's root.
    pub(in crate::scene) entries: Vec<Entry>,
    /// The prims that were looked at, by path. Those inside all but one instance of a prototype were not.
    visits: HashMap<String, Visit>,
}

/// A prim, or with no path the contents of a prototype or of the stage.
#[derive(Default)]
pub(in crate::scene) struct Entry {
    pub(in crate::scene) prim: Prim,
    pub(in crate::scene) is_gprim: bool,
    /// In the order of the stage. A point instancer has none.
    pub(in crate::scene) children: Vec<usize>,
    /// Whether its one child is a prototype's contents.
    is_instance: bool,
    /// A point instancer's, of which those without any gprim are `None`.
    pub(in crate::scene) prototypes: Vec<Option<usize>>,
    /// The paths of its prototypes that the stage lacks.
    pub(in crate::scene) absent_prototypes: Vec<String>,
    pub(in crate::scene) inactive_ids: HashSet<i64>,
}

#[derive(Clone, Copy)]
enum Visit {
    /// What is below it is being read.
    Open,
    /// There is no such prim, or none that counts.
    Absent,
    Done {
        entry: Option<usize>,
        is_def: bool,
    },
}

impl Outline {
    pub(super) fn read(
        stage: &Stage,
        files: &SceneFiles,
        wanted: fn(&str) -> bool,
        apart: &HashSet<String>,
    ) -> Result<Self> {
        let mut walker =
            Walker { stage, files, wanted, apart, outline: Self::default(), contents: HashMap::new(), depth: 0 };
        let children = walker.children(&Path::abs_root(), &stage.root_prims().map_err(wrong)?, Instances::None)?;
        walker.add(Entry { children, ..Entry::default() });
        Ok(walker.outline)
    }

    pub(in crate::scene) fn entry_at(&self, path: &str) -> Option<usize> {
        if let Visit::Done { entry, .. } = self.visits.get(path)? { *entry } else { None }
    }

    /// Whether the prim at `path` lies in an instance whose contents others may share.
    pub(in crate::scene) fn is_shared(&self, path: &str) -> bool {
        let mut above = path.match_indices('/').filter_map(|(end, _)| self.entry_at(&path[..end]));
        above.any(|entry| self.entries[entry].is_instance)
    }
}

struct Walker<'a> {
    stage: &'a Stage,
    files: &'a SceneFiles,
    wanted: fn(&str) -> bool,
    apart: &'a HashSet<String>,
    outline: Outline,
    /// The contents of each prototype that has been read.
    contents: HashMap<PrototypeKey, Option<usize>>,
    /// The prims that are open.
    depth: usize,
}

impl Walker<'_> {
    fn add(&mut self, entry: Entry) -> usize {
        self.outline.entries.push(entry);
        self.outline.entries.len() - 1
    }

    fn children(&mut self, parent: &Path, names: &[Token], above: Instances) -> Result<Vec<usize>> {
        let mut children = Vec::new();
        for path in names.iter().filter_map(|name| parent.append_path(name.as_str()).ok()) {
            if let Visit::Done { entry, is_def: true } = self.visit(&path, above, false)? {
                children.extend(entry);
            }
        }
        Ok(children)
    }

    /// An `over` or a `class` is read only as a point instancer's prototype.
    fn visit(&mut self, path: &Path, above: Instances, is_prototype: bool) -> Result<Visit> {
        match self.outline.visits.get(path.as_str()) {
            Some(Visit::Open) => {
                let cause = format!("{path} holds a PointInstancer whose prototypes lead back to it");
                return Err(mistake(cause, "take that target out of `prototypes`"));
            }
            Some(&known) => return Ok(known),
            None if self.outline.visits.len() == MAX_PRIMS => return Err(too_many_prims()),
            None => {}
        }
        check_depth(self.depth).map_err(|error| error.context(path))?;
        let Some(composed) = Composed::at(self.stage, path, above)? else { return Ok(Visit::Absent) };
        let specifier = self.stage.prim(composed.place.path.clone()).specifier().map_err(wrong)?;
        let is_def = specifier == Some(Specifier::Def);
        if !is_def && !is_prototype {
            return Ok(Visit::Absent);
        }
        self.outline.visits.insert(path.to_string(), Visit::Open);
        self.depth += 1;
        let entry = self.entry(path, composed, above)?;
        self.depth -= 1;
        let visit = Visit::Done { entry: entry.map(|entry| self.add(entry)), is_def };
        self.outline.visits.insert(path.to_string(), visit);
        Ok(visit)
    }

    /// `None` if it leads to no gprim.
    fn entry(&mut self, path: &Path, composed: Composed, above: Instances) -> Result<Option<Entry>> {
        let prim = self.stage.prim(composed.place.path.clone());
        let type_name = prim.type_name().map_err(wrong)?.map(String::from).unwrap_or_default();
        if type_name == "PointInstancer" {
            return self.instancer(composed).map(Some);
        }
        let is_gprim = schemas::is_a(&type_name, "Gprim") == Some(true);
        let is_instance = prim.is_instance().map_err(wrong)?;
        let is_shared = is_instance && !self.apart.contains(path.as_str());
        let key = is_shared.then(|| PrototypeKey::of(self.stage, &composed.index));
        let known = key.as_ref().and_then(|key| self.contents.get(key)).copied();
        let names =
            if known.is_some() || type_name == "Material" { vec![] } else { prim.child_names().map_err(wrong)? };
        if !is_gprim && names.is_empty() && known.flatten().is_none() {
            return Ok(None);
        }
        let is_tainted = is_instance && known.is_none() && leaks_overrides(self.stage, &composed.index);
        let mut prim = composed.read(self.stage, self.files, self.wanted)?;
        if is_tainted {
            prim.ignored =
                Some("it is an instance, and may get overrides below it that USD ignores; remove those".into());
        }
        let inside = if is_instance { Instances::DissolveIfInDoubt } else { above };
        let mut children = self.children(path, &names, inside)?;
        if let Some(key) = key.filter(|_| !is_tainted) {
            let add = || (!children.is_empty()).then(|| self.add(Entry { children, ..Entry::default() }));
            let contents = known.unwrap_or_else(add);
            self.contents.insert(key, contents);
            children = Vec::from_iter(contents);
        }
        let entry = Entry { prim, is_gprim, children, is_instance: is_shared, ..Entry::default() };
        Ok(Some(entry).filter(|entry| is_gprim || !entry.children.is_empty()))
    }

    fn instancer(&mut self, composed: Composed) -> Result<Entry> {
        let inactive_ids = inactive_ids::read(self.stage, &composed.index);
        let prim = composed.read(self.stage, self.files, self.wanted)?;
        let (mut prototypes, mut absent_prototypes) = (Vec::new(), Vec::new());
        for target in prim.texts("prototypes") {
            let path = Path::new(target).ok().filter(is_prim_path);
            let visit = path.map(|path| self.visit(&path, Instances::DissolveIfInDoubt, true)).transpose()?;
            prototypes.push(match visit {
                Some(Visit::Done { entry, .. }) => entry,
                _ => {
                    absent_prototypes.push(target.clone());
                    None
                }
            });
        }
        Ok(Entry { prim, prototypes, absent_prototypes, inactive_ids, ..Entry::default() })
    }
}
