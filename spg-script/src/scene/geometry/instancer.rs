//! The points of a PointInstancer.

use std::collections::{BTreeSet, HashSet};

use glam::{DAffine3, DQuat, DVec3};
use spg_runtime::Result;

use super::findings::Fault;
use super::readings::{Readings, integers};
use crate::scene::attributes::Attributes;
use crate::scene::limits::{MAX_TRACED_IDS, too_many_ids};
use crate::scene::mistake::wrong;
use crate::scene::usd::{Datum, Entry, Timeline};

/// A point with one of the instancer's prototypes, each by its place in its list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    pub(super) point: u32,
    pub(super) prototype: u32,
}

/// The points at one time.
pub(super) struct Points {
    prototypes: Vec<i64>,
    positions: Vec<DVec3>,
    /// Each of these three may be empty.
    orientations: Vec<DQuat>,
    scales: Vec<DVec3>,
    ids: Vec<i64>,
    invisible_ids: HashSet<i64>,
}

impl Points {
    pub(super) fn new(entry: &Entry, readings: &Readings, tell: &mut dyn FnMut(Fault, &str)) -> Result<Self> {
        let precise = readings.elements("orientationsf", DQuat::from_array)?;
        let points = Self {
            prototypes: readings.integers("protoIndices")?,
            positions: readings.elements("positions", DVec3::from_array)?,
            orientations: if precise.is_empty() {
                readings.elements("orientations", DQuat::from_array)?
            } else {
                precise
            },
            scales: readings.elements("scales", DVec3::from_array)?,
            ids: readings.integers("ids")?,
            invisible_ids: readings.integers("invisibleIds")?.iter().chain(&entry.inactive_ids).copied().collect(),
        };
        let Self { prototypes, positions, orientations, scales, ids, .. } = &points;
        let optional = [("orientations", orientations.len()), ("scales", scales.len()), ("ids", ids.len())];
        let mut lengths =
            optional.into_iter().filter(|(_, length)| *length > 0).chain([("positions", positions.len())]);
        if let Some((name, length)) = lengths.find(|(_, length)| *length != prototypes.len()) {
            return Err(wrong(format!("`protoIndices` has {} points, but `{name}` has {length}", prototypes.len())));
        }
        let count = entry.prototypes.len();
        if let Some(point) = prototypes.iter().position(|index| !(0..count as i64).contains(index)) {
            let cause = format!("point {point} has the prototype {}, but there are {count}", prototypes[point]);
            tell(Fault::Prototypes, &format!("{cause}, so it and any more like it are not traced"));
        }
        Ok(points)
    }

    /// From the prototype's parent to the instancer, if the point is there and shows that prototype.
    pub(super) fn pose(&self, Slot { point, prototype }: Slot) -> Option<DAffine3> {
        let point = point as usize;
        let id = self.ids.get(point).copied().unwrap_or(point as i64);
        let is_shown = self.prototypes.get(point) == Some(&prototype.into()) && !self.invisible_ids.contains(&id);
        is_shown.then(|| {
            let scale = self.scales.get(point).copied().unwrap_or(DVec3::ONE);
            let orientation = self.orientations.get(point).copied().unwrap_or(DQuat::IDENTITY);
            DAffine3::from_scale_rotation_translation(scale, orientation, self.positions[point])
        })
    }
}

/// Each point with each prototype that it has at any time, less the points that are hidden at all times.
pub(super) fn slots(entry: &Entry, attributes: &Attributes) -> Result<BTreeSet<Slot>> {
    let timeline = |name: &str| attributes.own(&entry.prim, name).ok().flatten();
    let first = |timeline: Option<&Timeline>| timeline.and_then(|it| samples(it).next()).unwrap_or_default();
    let (ids, invisible) = (timeline("ids"), timeline("invisibleIds"));
    let mut never_shown = HashSet::new();
    if !ids.as_ref().is_some_and(Timeline::varies) {
        never_shown.clone_from(&entry.inactive_ids);
        let is_lasting =
            |it: &Timeline| !it.varies() && attributes.edits.get(&entry.prim.path, "invisibleIds").is_none();
        never_shown.extend(first(invisible.filter(is_lasting).as_ref()));
    }
    let ids = first(ids.as_ref());

    let mut slots = BTreeSet::new();
    for prototypes in timeline("protoIndices").iter().flat_map(samples) {
        for (point, prototype) in prototypes.into_iter().enumerate() {
            let has_gprims =
                usize::try_from(prototype).is_ok_and(|it| matches!(entry.prototypes.get(it), Some(Some(_))));
            if has_gprims && !never_shown.contains(&ids.get(point).copied().unwrap_or(point as i64)) {
                slots.insert(Slot { point: point as u32, prototype: prototype as u32 });
            }
            if slots.len() > MAX_TRACED_IDS {
                return Err(too_many_ids(&entry.prim.path));
            }
        }
    }
    Ok(slots)
}

fn samples(timeline: &Timeline) -> impl Iterator<Item = Vec<i64>> {
    timeline
        .samples()
        .filter_map(|datum| if let Datum::Numbers(numbers) = datum { Some(integers(numbers)) } else { None })
}
