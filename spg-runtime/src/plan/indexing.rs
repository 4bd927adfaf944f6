//! Judging the indexing of each launch as it is recorded.

use smallvec::SmallVec;
use spg_abi::Interface;
use spg_proof::{Launch, Resource};

use super::device_work::DeviceWork;
use super::refusal;
use crate::base::{Proofs, REPACKER, Result};
use crate::untyped::{Binding, Grounds, Indexing, LaunchCommand, Record};

/// The verdict on each launch of the last frame, which a steady frame needs only to compare with.
#[derive(Default)]
pub(super) struct Verdicts {
    last: Vec<Judged>,
    launches: usize,
}

#[derive(Default)]
struct Judged {
    program: Option<u64>,
    grounds: Grounds,
    indexing: Indexing,
}

impl Verdicts {
    #[inline]
    pub(super) fn begin_frame(&mut self) {
        self.launches = 0;
    }
}

impl DeviceWork {
    /// Gives a launch its verdict, or refuses it. A translated `shader` names the values at the start of its data.
    #[inline]
    pub(super) fn judge(&mut self, command: &mut LaunchCommand, shader: Option<&Interface>) -> Result<()> {
        let (proofs, program) = (self.device.proofs(), &*command.program);
        if program.interface.footprints.is_empty() || proofs == Proofs::Skipped {
            if program.interface.symbol == REPACKER {
                command.indexing = Indexing::Proved;
            }
        } else {
            let resources = resources(&self.record, command);
            let (launch, Verdicts { last, launches }) =
                (as_judged(&self.record, command, &resources), &mut self.verdicts);
            if *launches == last.len() {
                last.push(Judged::default());
            }
            let (judged, thorough) = (&mut last[*launches], proofs == Proofs::Demanded);
            *launches += 1;
            let is_steady = judged.program == Some(program.id) && program.judge.is_same(&judged.grounds, &launch);
            if !is_steady || thorough && !matches!(judged.indexing, Indexing::Proved) {
                let verdict = program.judge.judge(&program.interface, &launch, thorough);
                let bindings = &self.record.bindings[command.bindings.clone()];
                judged.indexing = verdict.map_err(|it| refusal::wrong(program, shader, &launch, bindings, &it))?;
                judged.program = Some(program.id);
                program.judge.note(&mut judged.grounds, &launch);
            }
            command.indexing = judged.indexing.clone();
        }
        match (proofs, &command.indexing) {
            (Proofs::Demanded, Indexing::Unknown(_) | Indexing::Unjudged) => Err(refusal::unproved(command)),
            _ => Ok(()),
        }
    }
}

#[inline]
pub(super) fn resources(record: &Record, command: &LaunchCommand) -> SmallVec<[Resource; 8]> {
    let size = |binding: &Binding| binding.region.as_ref().map_or(Resource::None, |region| region.size);
    record.bindings[command.bindings.clone()].iter().map(size).collect()
}

#[inline]
pub(super) fn as_judged<'a>(record: &'a Record, command: &LaunchCommand, resources: &'a [Resource]) -> Launch<'a> {
    let LaunchCommand { grid, block, shared_bytes, .. } = *command;
    let data = &record.data[command.data.clone()];
    Launch { grid, block, shared_bytes, is_counted: command.count.is_some(), data, resources }
}
