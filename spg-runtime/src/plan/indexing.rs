//! Judging the indexing of each launch as it is recorded.

use spg_abi::Interface;

use super::device_work::DeviceWork;
use super::refusal;
use crate::base::{Proofs, REPACKER, Result};
use crate::untyped::{Grounds, Indexing, LaunchCommand, Record};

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

    #[inline]
    fn next(
        &mut self,
        record: &Record,
        command: &LaunchCommand,
        source: Option<&Interface>,
        thorough: bool,
    ) -> Result<Indexing> {
        if self.launches == self.last.len() {
            self.last.push(Judged::default());
        }
        let (judged, program) = (&mut self.last[self.launches], &*command.program);
        self.launches += 1;
        let (data, bindings) = record.arguments_of(command);
        let is_same = program.judge.update(&mut judged.grounds, command, data, command.resources(data, bindings));
        let is_enough = !thorough || matches!(judged.indexing, Indexing::Proved);
        if !(is_same && is_enough && judged.program == Some(program.id)) {
            judged.judge(record, command, source, thorough)?;
        }
        Ok(judged.indexing.clone())
    }
}

impl Judged {
    /// Finds the verdict for its grounds.
    #[inline(never)]
    fn judge(
        &mut self,
        record: &Record,
        command: &LaunchCommand,
        source: Option<&Interface>,
        thorough: bool,
    ) -> Result<()> {
        let (data, bindings) = record.arguments_of(command);
        let (program, launch) = (&*command.program, command.as_judged(data, &self.grounds.resources));
        let verdict = program.judge.judge(&program.interface, &launch, &self.grounds, thorough);
        self.program = verdict.is_ok().then_some(program.id);
        self.indexing = verdict.map_err(|it| refusal::wrong(program, source, &launch, bindings, &it))?;
        Ok(())
    }
}

impl DeviceWork {
    /// The verdict on a launch, or its refusal, in which `source` names the values of its data.
    #[inline]
    pub(super) fn judge(&mut self, command: &LaunchCommand, source: Option<&Interface>) -> Result<Indexing> {
        let (proofs, kernel) = (self.device.proofs(), &command.program.interface);
        let indexing = match proofs != Proofs::Skipped && !kernel.footprints.is_empty() {
            true => self.verdicts.next(&self.record, command, source, proofs == Proofs::Demanded)?,
            false if kernel.symbol == REPACKER => Indexing::Proved,
            false => Indexing::Unjudged,
        };
        match (proofs, &indexing) {
            (Proofs::Demanded, Indexing::Unknown(_) | Indexing::Unjudged) => {
                Err(refusal::unproved(&command.program, &indexing))
            }
            _ => Ok(indexing),
        }
    }
}
