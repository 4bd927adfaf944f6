//! Judging the indexing of each launch as it is recorded.

use spg_abi::Interface;

use super::device_work::DeviceWork;
use super::refusal;
use crate::base::{Proofs, REPACKER, Result};
use crate::untyped::{Grounds, Indexing, LaunchCommand, Record};

/// A launch that has changed in this many more frames than it has stayed the same is restless, as a lidar's are.
const MAX_UNREST: u32 = 8;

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
    /// Whether the grounds have changed since the verdict.
    is_stale: bool,
    /// Up for each frame in which they change, and down for each in which they do not.
    unrest: u32,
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
        if judged.program != Some(program.id) {
            (judged.is_stale, judged.unrest) = (true, 0);
        } else if is_same {
            judged.unrest = judged.unrest.saturating_sub(1);
        } else {
            (judged.is_stale, judged.unrest) = (true, (judged.unrest + 1).min(2 * MAX_UNREST));
        }
        // Judging it would take far longer than running it, and a shader checks its own accesses.
        if judged.unrest > MAX_UNREST && !thorough && program.is_large_shader() {
            return Ok(Indexing::Unjudged);
        }
        if judged.is_stale || thorough && !matches!(judged.indexing, Indexing::Proved) {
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
        self.is_stale = false;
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
