//! Recording a caller's work, with what it uses.

use spg_abi::ApiKind;

use super::recorder::Recorder;
use crate::backend::Dry;
use crate::base::{Error, Result};
use crate::untyped::{Access, AnyResource, Command, Foreign, ForeignWork};

impl Recorder {
    pub(crate) fn foreign(&mut self, api: ApiKind, uses: &[(AnyResource, Access)], work: ForeignWork) -> Result<()> {
        for (index, (written, _)) in uses.iter().enumerate().filter(|(_, (_, access))| *access == Access::Write) {
            if let Some(other) = (0..uses.len()).find(|&other| other != index && uses[other].0.overlaps(written)) {
                let (description, first, second) = (written.description(), index + 1, other + 1);
                let message =
                    format!("resources {first} and {second} of the work are the same {description}, which it writes");
                return Err(Error::invalid(message).with_help("name it once, by `&mut`"));
            }
        }
        // A check or a rehearsal has no data for it, and must leave no trace.
        if self.device(api)?.backend_as::<Dry>().is_some() {
            return Ok(());
        }
        self.record(api, |device| {
            let held = uses.iter().map(|(resource, access)| Ok((device.hold(resource, *access)?, *access)));
            Ok(Command::Foreign(Foreign { uses: held.collect::<Result<_>>()?, work: work.into() }))
        })
    }
}
