//! A launch as a box of *items*, which are its threads that may write, and the place of each item's accesses.

mod affine;
mod conditions;
mod values;

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use spg_abi::footprint::{Access, Bounds, Effect, Footprint, Input, Memory, Place, Target, Term, TermId, Unary};

pub use self::affine::Affine;
use self::values::Values;
use crate::search::Finding;
use crate::{Launch, Prover};

/// What the items of a launch do. Its other threads write nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Items {
    /// How many there are along each axis, from the first thread on. There are fewer than 2³¹ in all.
    pub sides: [u32; 3],
    /// Whether the threads lie along x alone, and count through the items row by row.
    pub is_flat: bool,
    /// The accesses to resources that may be made.
    pub touches: Vec<Touch>,
}

/// One access, as the items make it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Touch {
    /// Its index in the footprint.
    pub access: usize,
    /// The resource's.
    pub slot: usize,
    /// Its offset or its coordinates, if they are affine. A texture's are rounded down.
    pub at: Option<[Affine; 3]>,
    /// Whether every item makes it, or another that does the same in the same place.
    pub is_certain: bool,
}

/// Finds the items of one kernel's launches.
pub struct Itemizer {
    footprint: Arc<Footprint>,
    /// Whether a loop moves its writes, as one with the stride of the grid does. Then only first iterations may run.
    follows_loops: bool,
}

impl Itemizer {
    /// One for the kernel with this footprint.
    pub fn new(footprint: Arc<Footprint>) -> Self {
        let writes = footprint.accesses.iter().filter(|access| is_shared_write(&footprint, access));
        let mut inputs = footprint.inputs(writes.flat_map(|access| access.place.terms().iter().copied()));
        let follows_loops = inputs.any(|input| matches!(input, Input::Iteration(_)));
        drop(inputs);
        Self { footprint, follows_loops }
    }

    /// That footprint.
    pub fn footprint(&self) -> &Footprint {
        &self.footprint
    }

    /// The parts of a launch's data that its items depend on.
    pub fn deciding(&self) -> Vec<Range<usize>> {
        let mut terms = self.footprint.terms.clone();
        for term in terms.iter_mut().filter(|_| !self.follows_loops) {
            if let Term::Unary(Unary::FloatOfBits(_), _) = term {
                *term = Term::Sum(0, Vec::new());
            }
        }
        let is_used = Term::used_by(&terms, self.footprint.accesses.iter().flat_map(Access::terms));
        let parameters = terms.iter().zip(is_used).filter_map(|(term, is_used)| match *term {
            Term::Input(Input::Parameter(offset, ty)) if is_used => Some(offset..offset + ty.bits() as usize / 8),
            _ => None,
        });
        parameters.collect()
    }

    /// `None` unless every write goes to a resource, at a place that is affine.
    pub fn items(&self, launch: &Launch<'_>) -> Option<Items> {
        let footprint = &*self.footprint;
        let repeated = self.repeated(launch);
        let threads = [0, 1, 2].map(|axis| launch.grid[axis].checked_mul(launch.block[axis]));
        let threads = [threads[0]?, threads[1]?, threads[2]?];
        let is_flat = threads[1..] == [1, 1];
        let (mut sides, row) = self.writers(launch, (threads, false));
        // A flat launch may test its row instead of its index.
        if let Some(row) = row.filter(|_| is_flat) {
            let ([_, rows, _], _) = self.writers(launch, ([row, threads[0].div_ceil(row), 1], true));
            sides[0] = sides[0].min(row.saturating_mul(rows));
        }
        let count = sides.into_iter().try_fold(1, u32::checked_mul).filter(|count| (1..1 << 31).contains(count))?;

        let within = |sides| {
            let mut values = Values::new(footprint, launch, (sides, is_flat), self.follows_loops);
            let items = self.touches(&mut values, &repeated).map(|touches| Items { sides, is_flat, touches });
            (items, values.divisor_of_x)
        };
        // A flat launch may find its row and column by a division.
        let is_texel = |touch: &Touch| !matches!(footprint.accesses[touch.access].place, Place::Offset(_));
        let is_lost = |items: &Items| items.touches.iter().any(|touch| touch.at.is_none() && is_texel(touch));
        match within(sides) {
            (items, Some(row)) if is_flat && count.is_multiple_of(row) && items.as_ref().is_none_or(is_lost) => {
                within([row, count / row, 1]).0.or(items)
            }
            (items, _) => items,
        }
    }

    /// The part of a box that holds all who may write, and what x was divided by in telling that.
    fn writers(&self, launch: &Launch<'_>, all: ([u32; 3], bool)) -> ([u32; 3], Option<u32>) {
        let footprint = &*self.footprint;
        let (mut values, mut sides) = (Values::new(footprint, launch, all, self.follows_loops), [0; 3]);
        for write in footprint.accesses.iter().filter(|access| is_shared_write(footprint, access)) {
            let mut own = values.sides;
            values.narrow(write.condition, true, &mut own);
            if !own.contains(&0) {
                sides = [0, 1, 2].map(|axis| sides[axis].max(own[axis]));
            }
        }
        (sides, values.divisor_of_x)
    }

    /// The accesses that may be made in another iteration than the first, if loops are followed.
    fn repeated(&self, launch: &Launch<'_>) -> Vec<usize> {
        if !self.follows_loops {
            return Vec::new();
        }
        // The reads of inner loops must not use up the effort that the writes need.
        let (terms, mut provers) = (&self.footprint.terms, [(); 2].map(|()| Prover::new(self.footprint.clone())));
        let mut is_repeated = |index: usize| {
            let access = &self.footprint.accesses[index];
            let prover = &mut provers[usize::from(access.effect == Effect::Read)];
            let is_used = Term::used_by(terms, access.terms());
            let counters =
                (0..terms.len()).filter(|&at| is_used[at] && matches!(terms[at], Term::Input(Input::Iteration(_))));
            let later = |counter: usize| [(TermId(counter as u32), Bounds::new(1, i128::MAX))];
            counters.into_iter().any(|counter| prover.search(launch, index, &later(counter)) != Finding::Never)
        };
        (0..self.footprint.accesses.len()).filter(|&index| is_repeated(index)).collect()
    }

    fn touches(&self, values: &mut Values<'_>, repeated: &[usize]) -> Option<Vec<Touch>> {
        let (Footprint { accesses, targets, .. }, mut touches) = (&*self.footprint, Vec::new());
        for (index, access) in accesses.iter().enumerate() {
            let is_repeated = repeated.contains(&index);
            if !is_repeated && values.truth(access.condition) == Some(false) {
                continue;
            }
            let place = |values: &mut Values<'_>| {
                let mut at = [Affine::default(); 3];
                for (at, &term) in at.iter_mut().zip(access.place.terms()) {
                    *at = values.coordinate(term)?;
                }
                Some(at)
            };
            match (&targets[access.target], (access.is_plain && !is_repeated).then(|| place(values)).flatten()) {
                (&Target::Slot(slot), at) if at.is_some() || access.effect == Effect::Read => {
                    touches.push(Touch { access: index, slot, at, is_certain: false });
                }
                _ if is_shared_write(&self.footprint, access) => return None,
                _ => {}
            }
        }
        for index in 0..touches.len() {
            let deed = |it: &Touch| (it.slot, accesses[it.access].effect, accesses[it.access].bytes, it.at);
            let alike = touches.iter().filter(|other| other.at.is_some() && deed(other) == deed(&touches[index]));
            let conditions: SmallVec<[_; 4]> = alike.map(|touch| accesses[touch.access].condition).collect();
            touches[index].is_certain = values.one_holds(&conditions);
        }
        Some(touches)
    }
}

/// Whether it changes something that outlives its thread.
fn is_shared_write(footprint: &Footprint, access: &Access) -> bool {
    let is_private = matches!(footprint.targets[access.target], Target::Variable { memory: Memory::Local, .. });
    access.effect != Effect::Read && !is_private
}
