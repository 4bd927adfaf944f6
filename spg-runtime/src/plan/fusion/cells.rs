//! Whether registers can stand in for one resource throughout a group of launches.
//!
//! They can if all its accesses move in step from item to item, no two items meet, and no byte is only sometimes
//! written or wanted.

use smallvec::SmallVec;
use spg_abi::footprint::Bounds;
use spg_proof::Affine;

use super::member::{Member, Reach, bytes_and_sides};
use super::reason::Reason;

/// The bytes of a cell are the bits of a mask.
const MAX_BYTES: usize = u128::BITS as usize - 1;

/// Launches in their order, with a box that they all fit.
#[derive(Clone)]
pub(super) struct Group<'a> {
    /// Each with its entry.
    pub(super) members: SmallVec<[(usize, &'a Member<'a>); 4]>,
    pub(super) sides: [u32; 3],
}

/// A reach of the group's member number `stage`, at its place in the group's box.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub(super) stage: usize,
    pub(super) reach: &'a Reach<'a>,
    pub(super) at: Affine,
}

/// Consecutive bytes that belong to one item.
pub(super) struct Cell<'a> {
    pub(super) at: Affine,
    pub(super) bytes: usize,
    pub(super) reaches: SmallVec<[Placed<'a>; 2]>,
    /// Whether some stage wants what memory held.
    pub(super) is_loaded: bool,
    /// A reach whose region holds all of it.
    pub(super) source: Placed<'a>,
}

pub(super) type Cells<'a> = SmallVec<[Cell<'a>; 1]>;

impl<'a> Group<'a> {
    /// The reaches of one life, each with its stage.
    pub(super) fn reaches(&self, life: usize) -> impl Iterator<Item = (usize, &'a Reach<'a>)> {
        let stages = self.members.iter().enumerate();
        let all = stages.flat_map(|(stage, &(_, member))| member.reaches.iter().map(move |reach| (stage, reach)));
        all.filter(move |(_, reach)| reach.life == life)
    }

    /// Whether one stage writes it and another uses it, so that it must be in cells.
    pub(super) fn shares(&self, life: usize) -> bool {
        let first = self.reaches(life).next().map(|(stage, _)| stage);
        self.reaches(life).any(|(_, reach)| reach.writes) && self.reaches(life).any(|(stage, _)| Some(stage) != first)
    }

    /// The cells of a life that the group reaches.
    pub(super) fn cells(&self, life: usize) -> Result<Cells<'a>, Reason> {
        let blame =
            |(stage, reach): (usize, &Reach<'_>), deed| Reason::about(self.members[stage].1.launch, reach.slot, deed);
        let strays = || {
            blame(self.reaches(life).last().expect("it is reached"), "uses other elements of {} than its counterpart")
        };
        let place = |(stage, reach)| Some(Placed { stage, reach, at: self.members[stage].1.place(reach, self.sides)? });
        let mut placed: SmallVec<[Placed<'_>; 4]> =
            self.reaches(life).map(place).collect::<Option<_>>().ok_or_else(strays)?;
        placed.sort_by_key(|placed| placed.at.start);

        let mut cells = Cells::new();
        for next in placed {
            let end = |start: i64| (next.at.start - start) as usize + next.reach.bytes;
            match cells.last_mut() {
                Some(cell) if cell.at.steps != next.at.steps => return Err(strays()),
                Some(cell) if next.at.start <= cell.at.start + cell.bytes as i64 => {
                    cell.bytes = cell.bytes.max(end(cell.at.start));
                    cell.reaches.push(next);
                }
                _ => {
                    let (bytes, reaches) = (next.reach.bytes, SmallVec::from_iter([next]));
                    cells.push(Cell { at: next.at, bytes, reaches, is_loaded: false, source: next });
                }
            }
        }
        let meet = |one: &Cell<'_>, other: &Cell<'_>| one.at.may_meet(one.bytes, other.at, other.bytes, self.sides);
        if cells.iter().any(|one| one.is_written() && cells.iter().any(|other| meet(one, other))) {
            return Err(strays());
        }
        for cell in &mut cells {
            cell.reaches.sort_by_key(|placed| placed.stage);
            let first = (cell.reaches[0].stage, cell.reaches[0].reach);
            cell.source =
                cell.home(self.sides).ok_or_else(|| blame(first, "does not keep to its thread's own element of {}"))?;
            cell.is_loaded =
                cell.needs_loading().ok_or_else(|| blame(first, "uses only a part of {}, or not in every thread"))?;
        }
        Ok(cells)
    }
}

impl<'a> Cell<'a> {
    pub(super) fn is_written(&self) -> bool {
        self.reaches.iter().any(|placed| placed.reach.writes)
    }

    /// Whether a stage reads what an earlier one wrote.
    pub(super) fn is_passed_on(&self) -> bool {
        let writer = self.reaches.iter().find(|placed| placed.reach.writes);
        writer.is_some_and(|writer| self.reaches.iter().any(|it| it.stage > writer.stage && !it.reach.writes))
    }

    /// `None` if it would have to load or store bytes that the separate launches leave alone.
    fn needs_loading(&self) -> Option<bool> {
        let all = (1_u128 << self.bytes) - 1;
        let bytes = |of: &[Placed<'_>], is_meant: &dyn Fn(&Reach<'_>) -> bool| {
            let masks = of.iter().filter(|placed| is_meant(placed.reach));
            masks.fold(0, |mask, it| mask | ((1_u128 << it.reach.bytes) - 1) << (it.at.start - self.at.start))
        };
        let mut stages = self.reaches.chunk_by(|one, next| one.stage == next.stage).peekable();
        if bytes(stages.peek()?, &|reach| !reach.writes && reach.is_certain) == all {
            return Some(true);
        }
        let written = stages.try_fold(0, |written, stage| {
            let is_covered = bytes(stage, &|reach| !reach.writes) & !written == 0;
            is_covered.then(|| written | bytes(stage, &|reach| reach.writes && reach.is_certain))
        });
        (written? == all).then_some(false)
    }

    /// A reach through whose region a fused kernel can load and store it.
    fn home(&self, sides: [u32; 3]) -> Option<Placed<'a>> {
        let holds_it = |Placed { reach: Reach { region, .. }, .. }: &Placed<'_>| {
            let extent @ [row, height, _] = bytes_and_sides(region);
            if !region.description.backing.is_texture() {
                let room = Bounds::new(region.span().start as i128, region.span().end as i128 - self.bytes as i128);
                return self.at.bounds(sides).is_within(room)
                    && self.at.steps.iter().all(|&it| i32::try_from(it).is_ok());
            }
            let own = [self.bytes, row, row * height];
            let is_own = |axis: usize| {
                let needed = sides[axis] as usize * if axis == 0 { self.bytes } else { 1 };
                needed <= extent[axis] && (sides[axis] == 1 || self.at.steps[axis] == own[axis] as i64)
            };
            self.at.start == 0
                && self.bytes.is_multiple_of(region.description.stored_element_size())
                && (0..3).all(is_own)
        };
        self.reaches.iter().copied().find(holds_it).filter(|_| self.bytes <= MAX_BYTES)
    }
}
