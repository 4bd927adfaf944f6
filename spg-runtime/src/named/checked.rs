//! A launch that has been checked, and can be recorded any number of times.

use std::sync::Arc;

use spg_abi::{Description, Interface, Sampling};

use super::argument::Source;
use super::code::Loaded;
use crate::base::{Extent, Result};
use crate::plan::Recorder;
use crate::untyped::{AnyResource, Argument, Program};

/// A kernel's arguments in its own layout. It stays good while its resources keep their descriptions.
pub struct CheckedLaunch<'a> {
    /// The kernel's interface, with whatever the arguments have settled.
    pub interface: Arc<Interface>,
    /// One for each of its slots.
    pub slots: Vec<Filled<'a>>,
    /// The `__constant__` variables that are set before it.
    pub variables: Vec<Variable>,
    pub(super) data: Vec<u8>,
}

/// A `__constant__` variable's value.
#[derive(Clone, PartialEq, Eq)]
pub struct Variable {
    pub(super) symbol: Arc<str>,
    pub(super) bytes: Arc<[u8]>,
}

/// What one slot gets.
#[derive(Clone, Default)]
pub struct Filled<'a> {
    /// The resource, as the kernel must see it. `None` for a sampler, an address and a null pointer.
    pub source: Option<(Source<'a>, Description)>,
    /// Whether the kernel may write it.
    pub is_written: bool,
    pub(super) sampling: Sampling,
}

impl CheckedLaunch<'_> {
    pub(super) fn new(interface: Arc<Interface>) -> Self {
        Self { interface, slots: Vec::new(), variables: Vec::new(), data: Vec::new() }
    }

    /// Records the setting of its variables, which keep their values for later launches.
    pub fn set_variables(&self, recorder: &mut Recorder, loaded: &Loaded) -> Result<()> {
        for Variable { symbol, bytes } in &self.variables {
            let fill = |data: &mut [u8]| data.copy_from_slice(bytes);
            recorder.set_constant(loaded.module.clone(), symbol.to_string().into(), bytes.len(), fill)?;
        }
        Ok(())
    }

    /// Records it, with the resource that `find` gives for each slot's index.
    #[inline]
    pub fn record<'r>(
        &self,
        recorder: &mut Recorder,
        program: &Arc<Program>,
        extent: Option<Extent>,
        find: impl Fn(usize) -> Option<&'r AnyResource>,
    ) -> Result<()> {
        self.record_with(recorder, program, extent, find, |_| {})
    }

    /// The same, with the numbers that `change` writes into its data.
    #[inline]
    pub fn record_with<'r>(
        &self,
        recorder: &mut Recorder,
        program: &Arc<Program>,
        extent: Option<Extent>,
        find: impl Fn(usize) -> Option<&'r AnyResource>,
        change: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        recorder.launch(program, extent, |arguments| {
            arguments.data().copy_from_slice(&self.data);
            change(arguments.data());
            for (index, slot) in self.slots.iter().enumerate() {
                arguments.bind(Argument { resource: find(index), sampling: slot.sampling, writable: slot.is_written });
            }
        })
    }
}
