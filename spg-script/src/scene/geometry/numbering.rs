//! The ids of a stage. They do not depend on the time, and are counted before any instance is made.

use spg_runtime::Result;

use super::findings::{Fault, Findings};
use super::instancer::{self, Slot};
use super::part::is_invisible;
use super::readings::Kind;
use crate::scene::attributes::Attributes;
use crate::scene::limits::{MAX_TRACED_IDS, check_depth, too_many_ids};
use crate::scene::usd::{Datum, Entry, Outline, Prim};

/// The attributes whose edits call for a new numbering.
pub(super) const DEPENDS_ON: [&str; 5] = ["visibility", "purpose", "protoIndices", "ids", "invisibleIds"];

pub(super) struct Numbering {
    /// By entry.
    pub(super) tallies: Vec<Tally>,
    /// The entries that may be shown, in rising order.
    pub(super) used: Vec<usize>,
    /// Those of them that change with time.
    pub(super) varying: Vec<usize>,
}

/// A count for each purpose that a prim may inherit: one that is not traced, and one that is.
type ByPurpose = [u32; 2];

/// The ids of one entry: its own, and then those of its members.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) members: Vec<Member>,
    /// Whether its own purpose is traced, if it has one.
    purpose: Option<bool>,
    has_mesh: bool,
    /// The levels below it.
    height: usize,
}

/// A child, or a point's prototype.
pub(super) struct Member {
    pub(super) entry: usize,
    pub(super) slot: Option<Slot>,
    /// The ids of the members up to and including this one.
    end: ByPurpose,
}

impl Tally {
    /// Whether its purpose is traced, given whether that of its parent is.
    pub(super) fn is_traced(&self, inherited: bool) -> bool {
        self.purpose.unwrap_or(inherited)
    }

    pub(super) fn has_own_id(&self, inherited: bool) -> bool {
        self.has_mesh && self.is_traced(inherited)
    }

    pub(super) fn ids(&self, inherited: bool) -> u32 {
        let below = self.members.last().map_or(0, |last| last.end[usize::from(self.is_traced(inherited))]);
        below.saturating_add(self.has_own_id(inherited).into())
    }

    /// `earlier` has the tallies of all that the entry leads to.
    fn of(entry: &Entry, earlier: &[Self], attributes: &Attributes) -> Result<Self> {
        let prim = &entry.prim;
        let kind = Kind::of(prim);
        let mut tally = Self { purpose: own_purpose(prim, attributes), ..Self::default() };
        tally.has_mesh = kind.is_some_and(|kind| kind != Kind::Instancer);
        let slots = (kind == Some(Kind::Instancer)).then(|| instancer::slots(entry, attributes)).transpose()?;
        let points =
            slots.into_iter().flatten().filter_map(|it| Some((entry.prototypes[it.prototype as usize]?, Some(it))));
        let mut end: ByPurpose = [0; 2];
        for (entry, slot) in entry.children.iter().map(|&child| (child, None)).chain(points) {
            end = [false, true]
                .map(|is_traced| end[usize::from(is_traced)].saturating_add(earlier[entry].ids(is_traced)));
            tally.height = tally.height.max(earlier[entry].height + 1);
            tally.members.push(Member { entry, slot, end });
        }
        check_depth(tally.height).map_err(|error| error.context(&prim.path))?;
        Ok(tally)
    }
}

impl Numbering {
    pub(super) fn of(outline: &Outline, attributes: &Attributes, findings: &mut Findings) -> Result<Self> {
        let entries = &outline.entries;
        let may_show: Vec<bool> = entries.iter().map(|entry| may_show(&entry.prim, attributes)).collect();
        let mut tallies = Vec::with_capacity(entries.len());
        for (entry, &may_show) in entries.iter().zip(&may_show) {
            tallies.push(if may_show { Tally::of(entry, &tallies, attributes)? } else { Tally::default() });
        }

        // By entry: whether it is reached under each purpose.
        let mut reached = vec![[false; 2]; entries.len()];
        reached[entries.len() - 1][1] = true;
        let mut used = Vec::new();
        for (index, tally) in tallies.iter().enumerate().rev().filter(|(index, _)| may_show[*index]) {
            let purposes = reached[index];
            let inherited = || [false, true].into_iter().filter(|&it| purposes[usize::from(it)]);
            for is_traced in inherited().map(|it| tally.is_traced(it)) {
                tally.members.iter().for_each(|member| reached[member.entry][usize::from(is_traced)] = true);
            }
            if inherited().any(|it| tally.is_traced(it) || tally.ids(it) > 0) {
                used.push(index);
            }
        }
        used.reverse();

        let is_too_many = |&&index: &&usize| {
            [false, true]
                .iter()
                .any(|&it| reached[index][usize::from(it)] && tallies[index].ids(it) as usize > MAX_TRACED_IDS)
        };
        if let Some(&first) = used.iter().find(is_too_many) {
            return Err(too_many_ids(&entries[first].prim.path));
        }
        used.iter().for_each(|&index| tell_what_is_left_out(&entries[index], attributes, findings));
        let varying = used.iter().copied().filter(|&index| entries[index].prim.varies()).collect();
        Ok(Self { tallies, used, varying })
    }

    pub(super) fn path_of(&self, outline: &Outline, mut id: u32) -> Option<String> {
        let (mut path, mut entry, mut inherited) = (String::new(), self.tallies.len() - 1, true);
        loop {
            let tally = &self.tallies[entry];
            let Some(below) = id.checked_sub(tally.has_own_id(inherited).into()) else { return Some(path) };
            inherited = tally.is_traced(inherited);
            let end = |member: &Member| member.end[usize::from(inherited)];
            let (before, rest) = tally.members.split_at(tally.members.partition_point(|it| end(it) <= below));
            let member = rest.first()?;
            id = below - before.last().map_or(0, end);
            entry = member.entry;
            path.extend(member.slot.map(|slot| format!("[{}]", slot.point)));
            let name = outline.entries[entry].prim.name();
            path.extend((!name.is_empty()).then(|| format!("/{name}")));
        }
    }
}

/// A prim that the host has hidden keeps its ids, since it may be shown again.
fn may_show(prim: &Prim, attributes: &Attributes) -> bool {
    let Ok(Some(visibility)) = attributes.own(prim, "visibility") else { return true };
    !visibility.is_always(is_invisible)
        || !prim.is_imageable()
        || attributes.edits.get(&prim.path, "visibility").is_some()
}

fn own_purpose(prim: &Prim, attributes: &Attributes) -> Option<bool> {
    let edited = attributes.edits.get(&prim.path, "purpose");
    let Datum::Token(purpose) = edited.as_ref().or(prim.uniform("purpose"))? else { return None };
    prim.is_imageable().then(|| matches!(&**purpose, "default" | "render"))
}

fn tell_what_is_left_out(entry: &Entry, attributes: &Attributes, findings: &mut Findings) {
    let Prim { path, type_name, .. } = &entry.prim;
    let mut tell = |fault, text: String| findings.tell(attributes, fault, path, || format!("{path}: {text}"));
    if entry.is_gprim && Kind::of(&entry.prim).is_none() {
        tell(Fault::Type, format!("a {type_name} is not traced; make it a Mesh"));
    } else if type_name == "SkelRoot" {
        tell(Fault::Type, "its meshes are traced without skinning or blend shapes; bake those to points".into());
    } else if let Some(target) = entry.absent_prototypes.first() {
        tell(
            Fault::Prototypes,
            format!("its prototype {target} is not an active prim, so those points are not traced"),
        );
    }
}
