//! The verdict on a launch's indexing, and what a kernel keeps in order to give it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;
use spg_abi::footprint::{Access, Footprint, Input};
use spg_abi::{Interface, Slot};
use spg_proof::{Launch, Overrun, Prover, Resource, Verdict};

use super::command::{Binding, LaunchCommand};
use super::program::Program;
use super::record::Record;
use super::source::Source;

/// How many verdicts that took a search a kernel remembers.
const MAX_REMEMBERED: usize = 64;

/// With more accesses than this, even the first stage of a proof takes longer than a launch.
const FEW_ACCESSES: usize = 16;

#[derive(Clone, Default)]
pub(crate) enum Indexing {
    Proved,
    /// For each of the kernel's footprints, the accesses that are not proved.
    Unknown(Arc<[Vec<usize>]>),
    /// Any access may go anywhere.
    #[default]
    Unjudged,
}

/// Judges the launches of one kernel.
pub(crate) struct Judge {
    /// The parts of a launch's data that its accesses depend on.
    deciding: Vec<Range<usize>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// One for each footprint, from the first launch on.
    provers: Vec<Prover>,
    remembered: VecDeque<(Grounds, Indexing)>,
}

/// All that a verdict on a kernel's launch follows from.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Grounds {
    geometry: [u32; 8],
    values: Vec<u64>,
    pub(crate) resources: Vec<Resource>,
}

impl Indexing {
    /// The accesses that are not proved, with their footprints. One that is not whole has none.
    pub(crate) fn unproved<'a>(&'a self, of: &'a Interface) -> impl Iterator<Item = (&'a Footprint, &'a Access)> {
        let lists = if let Self::Unknown(lists) = self { &lists[..] } else { &[] };
        let pairs = of.footprints.iter().zip(lists);
        pairs.flat_map(|(footprint, list)| list.iter().map(|&index| (&**footprint, &footprint.accesses[index])))
    }
}

impl Program {
    pub(crate) fn is_large_shader(&self) -> bool {
        let is_large = self.interface.footprints.iter().any(|footprint| footprint.accesses.len() > FEW_ACCESSES);
        is_large && matches!(self.module.source, Source::Shader { .. })
    }
}

impl Record {
    /// A launch's own data and bindings.
    #[inline]
    pub(crate) fn arguments_of(&self, launch: &LaunchCommand) -> (&[u8], &[Binding]) {
        (&self.data[launch.data.clone()], &self.bindings[launch.bindings.clone()])
    }
}

impl Binding {
    /// What a prover is told of it, given its launch's data.
    #[inline]
    pub(crate) fn resource(&self, slot: &Slot, data: &[u8]) -> Resource {
        match &self.region {
            Some(region) => region.size,
            None if data[slot.offset..].starts_with(&[0; 8]) => Resource::None,
            None => Resource::Address,
        }
    }
}

impl LaunchCommand {
    #[inline]
    pub(crate) fn resources(&self, data: &[u8], bindings: &[Binding]) -> impl ExactSizeIterator<Item = Resource> {
        bindings.iter().zip(&self.program.slots).map(move |(binding, slot)| binding.resource(slot, data))
    }

    #[inline]
    pub(crate) fn as_judged<'a>(&self, data: &'a [u8], resources: &'a [Resource]) -> Launch<'a> {
        let Self { grid, block, shared_bytes, .. } = *self;
        Launch { grid, block, shared_bytes, is_counted: self.count.is_some(), data, resources }
    }
}

impl Judge {
    pub(super) fn new(interface: &Interface) -> Self {
        let mut deciding = Vec::new();
        for footprint in &interface.footprints {
            for input in footprint.inputs(footprint.checked().flat_map(Access::terms)) {
                let Input::Parameter(offset, ty) = input else { continue };
                let bytes = offset..offset + ty.bits() as usize / 8;
                if bytes.end <= interface.data_size && !deciding.contains(&bytes) {
                    deciding.push(bytes);
                }
            }
        }
        Self { deciding, state: Mutex::default() }
    }

    /// Makes `grounds` those of a launch, and says whether they were so already.
    #[inline]
    pub(crate) fn update(
        &self,
        grounds: &mut Grounds,
        launch: &LaunchCommand,
        data: &[u8],
        resources: impl ExactSizeIterator<Item = Resource>,
    ) -> bool {
        let LaunchCommand { grid: [x, y, z], block: [width, height, depth], shared_bytes, .. } = *launch;
        let geometry = [x, y, z, width, height, depth, shared_bytes, launch.count.is_some().into()];
        let values = self.deciding.iter().map(|bytes| match data[bytes.clone()] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref other => other.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)),
        });
        let is_same = std::mem::replace(&mut grounds.geometry, geometry) == geometry;
        is_same & overwrite(&mut grounds.values, values) & overwrite(&mut grounds.resources, resources)
    }

    /// The verdict, or an access of the first footprint that goes outside. Being `thorough` may take longer.
    pub(crate) fn judge(
        &self,
        of: &Interface,
        launch: &Launch<'_>,
        grounds: &Grounds,
        thorough: bool,
    ) -> Result<Indexing, Overrun> {
        let State { provers, remembered } = &mut *self.state.lock();
        if provers.is_empty() {
            provers.extend(of.footprints.iter().cloned().map(Prover::new));
        }
        let is_enough = |indexing: &Indexing| !thorough || matches!(indexing, Indexing::Proved);
        let quick: Option<Verdicts> = provers.iter_mut().map(|prover| prover.judge_quickly(launch)).collect();
        if let Some(indexing) = quick.map(|quick| combine(of, quick)).transpose()?.filter(is_enough) {
            return Ok(indexing);
        }
        if let Some((_, known)) = remembered.iter().find(|it| it.0 == *grounds && is_enough(&it.1)) {
            return Ok(known.clone());
        }
        provers.iter_mut().filter(|_| thorough).for_each(Prover::refresh);
        let indexing = combine(of, provers.iter_mut().map(|prover| prover.judge(launch)).collect())?;
        remembered.truncate(MAX_REMEMBERED - 1);
        remembered.push_front((grounds.clone(), indexing.clone()));
        Ok(indexing)
    }
}

/// Gives a kernel the footprint that no build could.
pub(crate) fn add_footprint(interface: &mut Interface, ptx: &str) {
    let Ok(module) = spg_ptx::parse(ptx) else { return };
    let footprint = module.function(&interface.symbol).map(|it| spg_ptx::footprint(&module, it, &interface.slots()));
    interface.footprints.extend(footprint.map(Arc::new));
}

type Verdicts = SmallVec<[Verdict; 2]>;

/// Which of its versions a device runs is the driver's choice, so they must agree.
fn combine(of: &Interface, verdicts: Verdicts) -> Result<Indexing, Overrun> {
    let is_wrong = |verdict: &Verdict| matches!(verdict, Verdict::Wrong(_));
    match verdicts.first() {
        None => return Ok(Indexing::Unjudged),
        Some(&Verdict::Wrong(overrun)) if verdicts.iter().all(is_wrong) => return Err(overrun),
        _ if verdicts.iter().all(|verdict| *verdict == Verdict::Proved) => return Ok(Indexing::Proved),
        _ if of.footprints.iter().any(|footprint| !footprint.is_whole) => return Ok(Indexing::Unjudged),
        _ => {}
    }
    let unproved = |(verdict, footprint): (Verdict, &Arc<Footprint>)| match verdict {
        Verdict::Proved => Vec::new(),
        Verdict::Unknown(accesses) => accesses,
        Verdict::Wrong(_) => (0..footprint.accesses.len()).collect(),
    };
    Ok(Indexing::Unknown(verdicts.into_iter().zip(&of.footprints).map(unproved).collect()))
}

/// Makes `list` the items of `new`, and says whether it was so already.
#[inline]
fn overwrite<T: PartialEq>(list: &mut Vec<T>, new: impl ExactSizeIterator<Item = T>) -> bool {
    if list.len() != new.len() {
        list.clear();
        list.extend(new);
        return false;
    }
    let mut is_same = true;
    for (old, new) in list.iter_mut().zip(new) {
        if *old != new {
            (*old, is_same) = (new, false);
        }
    }
    is_same
}
