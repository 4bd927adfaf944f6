//! What a kernel's footprint tells of why it left an element of a buffer unwritten.

use std::ops::Range;
use std::sync::Arc;

use spg_abi::footprint::{Access, Effect, Footprint, Input, Target, TermId};
use spg_proof::{Launch, Prover};

use crate::untyped::{Binding, LaunchCommand};

/// The most bytes that a width or a pitch counts as one, as for a `float4`.
const MAX_UNIT: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    /// Other data might have led a thread there.
    DataDecides,
    /// It lies past the width that the kernel was given, in a row of the pitch that it was given.
    Padding,
    Unknown,
}

/// The stores of one launch through one slot.
pub(super) struct Stores<'a> {
    footprint: &'a Arc<Footprint>,
    launch: &'a LaunchCommand,
    data: &'a [u8],
    bindings: &'a [Binding],
    slot: usize,
}

impl<'a> Stores<'a> {
    /// `None` if the footprint does not have them all.
    pub(super) fn of(launch: &'a LaunchCommand, data: &'a [u8], bindings: &'a [Binding], slot: usize) -> Option<Self> {
        let footprint = launch.program.interface.footprints.first().filter(|it| !it.may_write_anywhere())?;
        Some(Self { footprint, launch, data, bindings, slot })
    }

    /// `gap` is the first unwritten element. `has_rows_of` says whether all rows of a pitch are written up to there.
    pub(super) fn intent(&self, gap: &Range<usize>, has_rows_of: impl Fn(usize) -> bool) -> Intent {
        let mut inputs = self.footprint.inputs(self.accesses().flat_map(Access::terms));
        if inputs.any(|input| matches!(input, Input::Data(..))) && self.may_reach(gap, self.launch.grid) {
            return Intent::DataDecides;
        }
        let units = || (1..=MAX_UNIT).chain([gap.len()]);
        let mut widths = self.parameters(self.accesses().map(|access| access.condition));
        widths.retain(|&(_, width)| units().any(|unit| width * unit == gap.start));
        let is_pitch = |&(offset, pitch): &(usize, usize)| {
            widths.iter().any(|&(other, _)| other != offset) && units().any(|unit| has_rows_of(pitch * unit))
        };
        let pitches = self.parameters(self.accesses().flat_map(|access| access.place.terms().iter().copied()));
        // A grid that is too narrow leaves the same pattern.
        let is_padding = pitches.iter().any(is_pitch) && !self.may_reach(gap, self.launch.grid.map(|side| side + 1));
        if is_padding { Intent::Padding } else { Intent::Unknown }
    }

    fn accesses(&self) -> impl Iterator<Item = &Access> {
        let is_ours = |access: &&Access| self.footprint.targets[access.target] == Target::Slot(self.slot);
        self.footprint.accesses.iter().filter(|access| access.effect != Effect::Read).filter(is_ours)
    }

    /// The offset and value of each parameter in these terms that could be a size.
    fn parameters(&self, terms: impl Iterator<Item = TermId>) -> Vec<(usize, usize)> {
        let size = |input| {
            let Input::Parameter(offset, ty) = input else { return None };
            let bytes = self.data.get(offset..offset + ty.bits() as usize / 8)?;
            let value = bytes.iter().rfold(0, |all, &byte| all << 8 | usize::from(byte));
            (1..1 << 31).contains(&value).then_some((offset, value))
        };
        self.footprint.inputs(terms).filter_map(size).collect()
    }

    fn may_reach(&self, bytes: &Range<usize>, grid: [u32; 3]) -> bool {
        let resources = Vec::from_iter(self.launch.resources(self.data, self.bindings));
        let launch = Launch { grid, is_counted: false, ..self.launch.as_judged(self.data, &resources) };
        let mut prover = Prover::new(self.footprint.clone());
        bytes.clone().any(|byte| prover.may_write(&launch, self.slot, [byte, 0, 0]))
    }
}
