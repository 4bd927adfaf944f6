//! One launch: its check, and then its place in a frame.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use smallvec::SmallVec;
use spg::Extent;
use spg::named::{AnyResource, Argument};
use spg::raw::Recorder;
use spg::raw::checking::{CheckedLaunch, Source, check};
use spg_abi::rules::Caller;

use super::arguments::Converter;
use super::entry::Entry;
use super::fixes::{blame, explain};
use crate::array::{Operand, Use};
use crate::device::{Device, Open, era};
use crate::error::Result;
use crate::frame::{self, Need};

/// A launch that the checker has passed, without its arrays.
pub(super) struct Checked {
    launch: CheckedLaunch<'static>,
    /// For each array: its use, and the index of the parameter that it is given for, or is a part of.
    uses: Vec<(Use, usize)>,
}

/// The resource of each of a kernel's slots that takes an array.
type Resources = [Option<frame::Bound>];

impl Entry {
    #[inline]
    pub(super) fn launch(
        &self,
        given: &Bound<'_, PyDict>,
        extent: Option<Extent>,
        constants: &[(String, Argument<'static>)],
    ) -> Result<()> {
        let py = given.py();
        let mut plain = Default::default();
        let is_plain = constants.is_empty() && self.plain_arguments(given, &mut plain).is_some();
        let Some(repeat) = is_plain.then(|| self.repeats.find(&plain)).flatten() else {
            return self.check_and_launch(given, extent, constants, is_plain);
        };
        repeat.checked.record(py, &repeat.open, &plain.arrays, |recorder, resources| {
            let numbers = |data: &mut [u8]| plain.write_numbers(data);
            repeat.checked.launch.record_with(recorder, &repeat.program, extent, |slot| find(resources, slot), numbers)
        })
    }

    #[inline(never)]
    fn check_and_launch(
        &self,
        given: &Bound<'_, PyDict>,
        extent: Option<Extent>,
        constants: &[(String, Argument<'static>)],
        may_repeat: bool,
    ) -> Result<()> {
        let (py, mut converter) = (given.py(), Converter::default());
        let (view, arguments) = self.arguments(given, &mut converter)?;
        let (launch, findings) = check(&self.kernel, view, &arguments, constants, Caller::Rust, None);
        if let Some(finding) = findings.into_iter().next() {
            return Err(explain(finding, view));
        }
        let era = era();
        let open = Device::or_default(py, self.device.as_ref())?.get().open(py, self.kernel.api())?;
        let checked = Checked { launch, uses: converter.uses };
        checked.record(py, &open, &converter.arrays, |recorder, resources| {
            let mut record = || self.kernel.record(recorder, &checked.launch, extent, |slot| find(resources, slot));
            if self.is_new_on(&open) { py.detach(record) } else { record() }
        })?;
        if may_repeat {
            let program = self.kernel.load(open.device.raw())?.program(&checked.launch.interface)?;
            self.repeats.add((open, era), &converter.arrays, checked, program);
        }
        Ok(())
    }
}

impl Checked {
    /// Puts the arrays where the kernel needs them, has `launch` record it, and brings back what it writes.
    #[inline]
    fn record(
        &self,
        py: Python<'_>,
        open: &Arc<Open>,
        arrays: &[Operand],
        launch: impl FnOnce(&mut Recorder, &Resources) -> spg::Result<()>,
    ) -> Result<()> {
        let (kernel, slots) = (&self.launch.interface, &self.launch.slots);
        let need = |slot: usize| {
            let Some((Source::Numbered(array), _)) = slots[slot].source else { return None };
            let (used, parameter) = &self.uses[array];
            let blame = move |failure| blame(py, failure, kernel, *parameter);
            Some((Need { operand: &arrays[array], used, is_written: slots[slot].is_written, open }, blame))
        };
        frame::with(py, |frame| {
            frame.enter(py, open)?;
            (0..slots.len()).filter_map(need).try_for_each(|(need, blame)| frame.prepare(py, need).map_err(blame))?;
            let mut bound = SmallVec::<[Option<frame::Bound>; 8]>::new();
            for slot in 0..slots.len() {
                let new = need(slot).map(|(need, blame)| frame.bind_beside(py, need, &bound).map_err(blame));
                bound.push(new.transpose()?);
            }
            launch(frame.recorder(), &bound).map_err(|error| error.at(kernel.location.clone()))?;
            bound.iter().flatten().try_for_each(|bound| frame.write_back(bound))
        })
    }
}

#[inline]
fn find(resources: &Resources, slot: usize) -> Option<&AnyResource> {
    resources[slot].as_ref().map(|bound| &bound.resource)
}
