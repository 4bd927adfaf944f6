//! The stage as rays see it. Its outline is read and numbered once, the parts that vary are worked out for each time,
//! and their meshes are placed as instances.

mod feed;
mod findings;
mod instancer;
mod meshes;
mod numbering;
mod part;
mod placing;
mod polygons;
mod readings;
mod shapes;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, PoisonError};

use spg_rays::Instance;
use spg_runtime::Result;

pub(super) use self::feed::GeometryFeed;
use self::findings::{Fault, Findings};
use self::meshes::Meshes;
use self::numbering::Numbering;
use self::part::Part;
use super::attributes::Attributes;
use super::usd::Outline;

/// What all graphs, devices and rehearsals of a scene share. Nothing is read until it is asked for.
#[derive(Default)]
pub(super) struct StageGeometry(Mutex<State>);

#[derive(Default)]
struct State {
    world: Option<World>,
    /// These two outlast a world.
    meshes: Meshes,
    findings: Findings,
}

struct World {
    outline: Outline,
    numbering: Numbering,
    /// The version of the host's edits that it follows.
    version: u64,
    /// By entry.
    parts: Vec<Part>,
    /// The entries whose parts must be worked out again, even at the same time.
    stale: Vec<usize>,
    time: Option<f64>,
    /// `None` once a part has changed.
    instances: Option<Arc<Vec<Instance>>>,
}

impl StageGeometry {
    /// One instance for each id, in their order. It is the very same list for as long as nothing changes.
    fn at(&self, attributes: &Attributes, time: f64) -> Result<Arc<Vec<Instance>>> {
        let State { world, meshes, findings } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let World { outline, numbering, parts, stale, time: last, instances, .. } =
            World::current(world, attributes, findings)?;
        if last.replace(time) != Some(time) {
            stale.extend(&numbering.varying);
        }
        while let Some(&entry) = stale.last() {
            let has_changed = parts[entry].update(&outline.entries[entry], attributes, time, meshes, findings)?;
            instances.take_if(|_| has_changed);
            stale.pop();
        }
        let mut place = || {
            meshes.forget_unused();
            placing::place(outline, numbering, parts, &meshes.empty, |prim, text| {
                findings.tell(attributes, Fault::Transform, prim, text);
            })
        };
        Ok(instances.get_or_insert_with(|| Arc::new(place())).clone())
    }

    pub(super) fn prim_path(&self, attributes: &Attributes, id: u32) -> Result<Option<String>> {
        let State { world, findings, .. } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let world = World::current(world, attributes, findings)?;
        Ok(world.numbering.path_of(&world.outline, id))
    }
}

impl World {
    /// The world in `slot`, once it follows the host's edits.
    fn current<'a>(
        slot: &'a mut Option<Self>,
        attributes: &Attributes,
        findings: &mut Findings,
    ) -> Result<&'a mut Self> {
        let version = attributes.edits.version();
        if let Some(world) = slot.as_mut().filter(|world| world.version != version) {
            let edited = edits_since(attributes, world.version);
            // An instance that is edited inside can no longer share its prototype.
            if edited.iter().any(|(prim, _)| world.outline.is_shared(prim)) {
                *slot = None;
            } else {
                world.follow(&edited, attributes, findings)?;
                world.version = version;
            }
        }
        match slot {
            Some(world) => Ok(world),
            None => Ok(slot.insert(Self::read(attributes, version, findings)?)),
        }
    }

    fn read(attributes: &Attributes, version: u64, findings: &mut Findings) -> Result<Self> {
        let edited = edits_since(attributes, 0);
        let above = edited.iter().flat_map(|(prim, _)| prim.match_indices('/').map(|(end, _)| prim[..end].to_owned()));
        let outline = attributes.document.outline(readings::is_read, above.collect())?;
        for arc in attributes.document.broken_arcs()?.into_iter().filter(|arc| !arc.is_material) {
            let prim = arc.prim.unwrap_or_default();
            findings.tell(attributes, Fault::Arc, &prim, || arc.error.to_string());
        }
        let numbering = Numbering::of(&outline, attributes, findings)?;
        let parts = outline.entries.iter().map(|_| Part::default()).collect();
        Ok(Self { stale: numbering.used.clone(), outline, numbering, version, parts, time: None, instances: None })
    }

    fn follow(&mut self, edited: &[(String, String)], attributes: &Attributes, findings: &mut Findings) -> Result<()> {
        let edited = || edited.iter().filter_map(|(prim, name)| Some((self.outline.entry_at(prim)?, name.as_str())));
        if edited().any(|(_, name)| numbering::DEPENDS_ON.contains(&name)) {
            self.numbering = Numbering::of(&self.outline, attributes, findings)?;
            self.stale.clone_from(&self.numbering.used);
            self.instances = None;
        }
        let is_used = |entry: &usize| self.numbering.used.binary_search(entry).is_ok();
        self.stale.extend(edited().map(|(entry, _)| entry).filter(is_used));
        Ok(())
    }
}

/// The prims and names of the attributes that may matter here.
fn edits_since(attributes: &Attributes, version: u64) -> Vec<(String, String)> {
    attributes.edits.since(version).into_iter().filter(|(_, name)| readings::is_read(name)).collect()
}
