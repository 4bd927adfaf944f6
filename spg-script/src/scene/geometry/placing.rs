//! Puts each mesh where its prims, instances and points have it.

use glam::DMat4;
use spg_rays::{Instance, Mesh};

use super::numbering::Numbering;
use super::part::{Contents, Part};
use crate::scene::usd::Outline;

/// One instance for each id, so that an instance's index is its id. Those that are hidden have the mask 0.
///
/// `warn` gets the path of each prim that cannot be placed, and what to say.
pub(super) fn place(
    outline: &Outline,
    numbering: &Numbering,
    parts: &[Part],
    empty: &Mesh,
    mut warn: impl FnMut(&str, &dyn Fn() -> String),
) -> Vec<Instance> {
    let root = parts.len() - 1;
    let instances = Vec::with_capacity(numbering.tallies[root].ids(true) as usize);
    let mut placer = Placer { outline, numbering, parts, empty, warn: &mut warn, instances };
    placer.add(root, &Above { to_world: Some(DMat4::IDENTITY), origin: DMat4::IDENTITY, is_traced: true });
    placer.instances
}

/// What a prim inherits.
struct Above {
    /// `None` if it is hidden.
    to_world: Option<DMat4>,
    /// What `!resetXformStack!` goes back to: the world, or the nearest point above.
    origin: DMat4,
    is_traced: bool,
}

type Warn<'a> = &'a mut dyn FnMut(&str, &dyn Fn() -> String);

struct Placer<'a> {
    outline: &'a Outline,
    numbering: &'a Numbering,
    parts: &'a [Part],
    empty: &'a Mesh,
    warn: Warn<'a>,
    instances: Vec<Instance>,
}

impl Placer<'_> {
    fn add(&mut self, entry: usize, above: &Above) {
        let (tally, Part { own, contents, .. }) = (&self.numbering.tallies[entry], &self.parts[entry]);
        let parent = above.to_world.filter(|_| !own.is_invisible);
        let to_world = parent.map(|parent| if own.stands_alone { above.origin } else { parent } * own.to_parent);
        if tally.has_own_id(above.is_traced) {
            self.add_mesh(entry, to_world);
        }
        let is_traced = tally.is_traced(above.is_traced);
        let mut below = Above { to_world, origin: above.origin, is_traced };
        for member in tally.members.iter().filter(|it| self.numbering.tallies[it.entry].ids(is_traced) > 0) {
            if let Some(slot) = member.slot {
                let pose = if let Contents::Points(points) = contents { points.pose(slot) } else { None };
                below.to_world = to_world.zip(pose).map(|(to_world, pose)| to_world * DMat4::from(pose));
                below.origin = below.to_world.unwrap_or_default();
            }
            self.add(member.entry, &below);
        }
    }

    /// A hidden mesh stays in the list, so that it is not uploaded again when it shows.
    fn add_mesh(&mut self, entry: usize, to_world: Option<DMat4>) {
        let Contents::Mesh(built, to_prim) = &self.parts[entry].contents else {
            return self.instances.push(Instance::new(self.empty));
        };
        let pose = to_world.map(|to_world| (to_world * **to_prim).transpose().to_cols_array_2d());
        let placed = pose.map(|pose| Instance::new(&built.mesh).at(pose));
        if let Some(Err(error)) = &placed {
            let path = || self.numbering.path_of(self.outline, self.instances.len() as u32).unwrap_or_default();
            let text = || format!("{}: it is not traced, since {}", path(), error.message());
            (self.warn)(&self.outline.entries[entry].prim.path, &text);
        }
        self.instances.push(placed.and_then(Result::ok).unwrap_or_else(|| Instance::new(&built.mesh).mask(0)));
    }
}
