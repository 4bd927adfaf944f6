//! What is to be done to frames of one outline, and the doing of it.

use std::sync::Arc;

use smallvec::smallvec;

use super::cells::Group;
use super::kernel::{Draft, StandIn};
use super::member::Member;
use super::outline::{Crossing, Kind, Outline, ptx_backend};
use super::reason::Reason;
use super::rooms::{Visit, stays};
use super::steps::{Separation, Step, Steps};
use crate::base::Result;
use crate::plan::device_work::DeviceWork;
use crate::plan::pool::Usage;
use crate::plan::timeline::Owner;
use crate::untyped::{
    Binding, Command, Compiled, FusedSlot, Indexing, LaunchCommand, Op, Program, RawDevice, Record, Region, is_small,
};

#[derive(Default)]
pub(crate) struct Plan {
    /// Empty if the frame stays as it is.
    actions: Vec<Action>,
    moves: Vec<Move>,
    /// One for each launch that is submitted, in their order.
    pub(crate) notes: Vec<Note>,
    /// If a kernel is still being compiled, how many rounds the compiler had had.
    pub(super) waits_since: Option<u64>,
    pub(super) spares_memory: bool,
}

/// What became of one launch or several.
pub(crate) struct Note {
    pub(crate) nodes: Vec<usize>,
    pub(crate) width: u32,
    /// For each launch that feeds it and stays apart: the node that is fed, that launch's node, and why.
    pub(crate) apart: Vec<(usize, usize, Reason)>,
}

enum Action {
    Keep(usize),
    /// The place of the crossing with this index.
    Cross(usize),
    Fuse(Vec<usize>, Arc<Program>, Box<Draft>),
}

/// A life that takes a spare resource.
struct Move {
    spare: usize,
    /// Its `Discard`, then each op that uses it.
    ops: Vec<usize>,
}

/// A step, with its kernel if it is fused.
type Decided = (Visit, Option<(Arc<Program>, Draft)>);

impl Plan {
    #[cold]
    pub(super) fn new(device: &RawDevice, record: &Record, outline: &Outline, rounds: u64) -> Self {
        let backend = ptx_backend(device);
        let op = |entry: usize| {
            Some(&outline.entries[entry]).filter(|it| it.kind != Kind::Crossing).map(|it| &record.ops[it.index])
        };
        let member = |entry| Some(Member::new(backend, record, outline, entry, op(entry)?.launch()?));
        let members: Vec<_> = (0..outline.entries.len()).map(member).collect();
        let (steps, mut separations) = Steps::of(outline, &members);

        let is_small = |entry: usize| {
            let is_bound = !matches!(outline.entries[entry].kind, Kind::Opaque | Kind::Crossing);
            outline.repeats
                && is_bound
                && op(entry).is_some_and(|op| is_small(op.size(&[]), backend.resident_threads()))
        };
        let single = |entry| (Visit { entries: smallvec![entry], is_small: is_small(entry) }, None);
        let (mut plan, mut decided) = (Self::default(), Vec::<Decided>::new());
        for step in steps {
            let group = match step {
                Step::Single(entry) => {
                    decided.push(single(entry));
                    continue;
                }
                Step::Group(group) => group,
            };
            let entries = group.members.iter().map(|&(entry, _)| entry);
            match plan.compile(device, outline, &group, rounds) {
                Ok(fused) => decided
                    .push((Visit { entries: entries.collect(), is_small: is_small(group.members[0].0) }, Some(fused))),
                Err(deed) => {
                    decided.extend(entries.map(single));
                    separations.extend(group.members.array_windows().map(|&[(feeder, _), (launch, member)]| {
                        Separation { launch, feeder, reason: Reason::new(member.launch, deed.clone()) }
                    }));
                }
            }
        }
        plan.arrange(outline, decided, separations, |entry| members[entry].is_some());
        plan
    }

    /// The error follows a kernel's name.
    fn compile(
        &mut self,
        device: &RawDevice,
        outline: &Outline,
        group: &Group<'_>,
        rounds: u64,
    ) -> Result<(Arc<Program>, Draft), String> {
        let resident_threads = ptx_backend(device).resident_threads();
        let Some(draft) = Draft::new(group, outline, resident_threads, device.backend().limits()) else {
            return Err(
                if group.members.len() > 1 { "would not fit in one launch with its neighbours" } else { "" }.into()
            );
        };
        match device.fused(&draft.order, || group.members.iter().map(|(_, it)| it.launch.program.clone()).collect()) {
            Compiled::Ready(program) => Ok((program, draft)),
            Compiled::Failed(cause) => Err(format!("could not be compiled with its neighbours: {cause}")),
            Compiled::NotYet => {
                self.waits_since = Some(rounds);
                Err("is still being compiled with its neighbours".into())
            }
        }
    }

    fn arrange(
        &mut self,
        outline: &Outline,
        decided: Vec<Decided>,
        separations: Vec<Separation>,
        is_launch: impl Fn(usize) -> bool,
    ) {
        let (mut visits, mut kernels): (Vec<_>, Vec<_>) = decided.into_iter().unzip();
        let mut is_unstored = vec![false; outline.lives.len()];
        kernels.iter().flatten().flat_map(|(_, draft)| &draft.unstored).for_each(|&life| is_unstored[life] = true);
        let mut stays = stays(outline, &visits, &is_unstored);
        self.spares_memory = is_unstored.contains(&true);

        let (index, node) = (|entry: usize| outline.entries[entry].index, |entry: usize| outline.entries[entry].node);
        let mut moves: Vec<Option<Move>> =
            stays.iter().map(|it| Some(Move { spare: (*it)?.spare?, ops: Vec::new() })).collect();
        for entry in 0..outline.entries.len() {
            for used in outline.uses_of(entry) {
                moves[used.life].iter_mut().for_each(|moved| moved.ops.push(index(entry)));
            }
        }
        self.moves = moves.into_iter().flatten().collect();
        let changes_nothing = self.moves.is_empty() && kernels.iter().all(Option::is_none);
        if changes_nothing {
            visits.sort_by_key(|visit| visit.entries[0]);
        }

        let mut apart = vec![Vec::new(); outline.entries.len()];
        for Separation { launch, feeder, reason } in separations {
            apart[launch].push((node(launch), node(feeder), reason));
        }
        for (Visit { entries, .. }, kernel) in visits.iter().zip(&mut kernels) {
            if is_launch(entries[0]) {
                let (nodes, width) = (
                    entries.iter().map(|&it| node(it)).collect(),
                    kernel.as_ref().map_or(1, |it| it.1.order.recipe.width),
                );
                let apart = entries.iter().flat_map(|&entry| std::mem::take(&mut apart[entry])).collect();
                self.notes.push(Note { nodes, width, apart });
            }
            if changes_nothing {
                continue;
            }
            let beginning = entries
                .iter()
                .flat_map(|&entry| outline.uses_of(entry))
                .filter(|used| stays[used.life].take().is_some());
            let takes = beginning.filter_map(|used| outline.lives[used.life].taken).filter(|&take| take != entries[0]);
            self.actions.extend(takes.map(|take| Action::Keep(index(take))));
            self.actions.push(match kernel.take() {
                Some((program, draft)) => {
                    Action::Fuse(entries.iter().map(|&it| index(it)).collect(), program, draft.into())
                }
                None if outline.entries[entries[0]].kind == Kind::Crossing => Action::Cross(index(entries[0])),
                None => Action::Keep(index(entries[0])),
            });
        }
    }

    /// Whether it waits for no compiler.
    pub(crate) fn is_final(&self) -> bool {
        self.waits_since.is_none()
    }

    pub(super) fn changes_nothing(&self) -> bool {
        self.actions.is_empty()
    }

    /// Rewrites a frame that has its outline.
    pub(super) fn apply(&self, work: &mut DeviceWork, crossings: &mut [Crossing<'_>]) -> Result<()> {
        if self.changes_nothing() {
            return Ok(());
        }
        self.moves.iter().try_for_each(|moved| moved.apply(work))?;
        let (record, ops) = (&mut work.record, &mut work.planner.ops);
        ops.extend(record.ops.drain(..).map(Some));
        let mut take = |index: &usize| ops[*index].take().expect("a plan has each op once");
        for action in &self.actions {
            match action {
                Action::Keep(index) => record.ops.push(take(index)),
                Action::Cross(index) => *crossings[*index].after = record.ops.len(),
                Action::Fuse(parts, program, draft) => {
                    let start = record.replaced.len();
                    record.replaced.extend(parts.iter().map(&mut take));
                    push_fused(record, start, program, draft);
                }
            }
        }
        record.replaced.extend(ops.drain(..).flatten());
        Ok(())
    }
}

impl Move {
    fn apply(&self, DeviceWork { record, pool, device, .. }: &mut DeviceWork) -> Result<()> {
        let Op { node, command: Command::Discard { region: former, .. } } = &record.ops[self.ops[0]] else {
            unreachable!("a life that moves starts in the frame")
        };
        let (node, former) = (*node, former.clone());
        let spare = pool.take(device, &former.description, Usage::Spare(self.spare), Owner::Node(node));
        let spare = spare.map_err(|error| error.in_node(node))?;
        for &op in &self.ops {
            record.ops[op].change_regions(&mut record.bindings, |region| match &**region {
                _ if Arc::ptr_eq(region, &former) => *region = spare.region().clone(),
                view @ &Region { description, offset, pitch, .. } if view.memory_id() == former.memory_id() => {
                    *region = spare.region().part(description, offset, pitch).into();
                }
                _ => {}
            });
        }
        record.replaced.push(Op { node, command: Command::Discard { region: former, zero: false } });
        Ok(())
    }
}

/// Adds the launch that stands for the replaced ops from `first` on.
fn push_fused(
    Record { ops, replaced, data, bindings, .. }: &mut Record,
    first: usize,
    program: &Arc<Program>,
    draft: &Draft,
) {
    let part = |stage: usize| replaced[first + stage].launch().expect("only launches are fused");
    let (start, first_binding) = (data.len(), bindings.len());
    data.extend_from_slice(&draft.data);
    for (stage, offset) in draft.offsets.iter().enumerate() {
        data.copy_within(part(stage).data.clone(), start + offset);
    }
    for (&FusedSlot { stage, slot, home_of }, own) in draft.order.slots.iter().zip(&program.slots) {
        let given = &bindings[part(stage).bindings.start + slot];
        let writable = if home_of.is_some() { own.ty.writes } else { given.writable };
        bindings.push(Binding { region: given.region.clone(), sampling: given.sampling, writable });
    }
    for &StandIn { stage, slot, address } in &draft.stand_ins {
        let offset = start + draft.offsets[stage] + part(stage).program.slots[slot].offset;
        data[offset..][..8].copy_from_slice(&address.to_le_bytes());
        bindings[part(stage).bindings.start + slot].region = None;
    }
    let launch = LaunchCommand {
        program: program.clone(),
        grid: draft.grid,
        count: None,
        block: draft.block,
        shared_bytes: 0,
        data: start..data.len(),
        bindings: first_binding..bindings.len(),
        // Its parts keep their own verdicts, and none of them needs the guard.
        indexing: Indexing::Proved,
        parts: first..replaced.len(),
    };
    ops.push(Op { node: replaced[replaced.len() - 1].node, command: Command::Launch(launch) });
}
