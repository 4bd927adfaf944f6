//! Launches that choose their kernel by a value: an instance of a template, or specialization constants.

use std::sync::Arc;

use super::device_work::DeviceWork;
use crate::base::Result;
use crate::untyped::Program;

/// Each set of values makes a program, so only the latest are kept.
const MAX_SPECIALIZED: usize = 256;

/// A program with other values for some of its specialization constants.
pub(super) struct Specialized {
    original: u64,
    values: Vec<(u32, u64)>,
    program: Arc<Program>,
}

impl DeviceWork {
    /// The program that the arguments just written chose instead of `program`.
    pub(super) fn variant(&mut self, program: Arc<Program>) -> Result<Arc<Program>> {
        let instance = self.record.instance.take().map_or(Ok(program), |kernel| self.program(kernel));
        let specialized = instance.and_then(|program| self.specialize(program));
        self.record.specializations.clear();
        specialized
    }

    fn specialize(&mut self, original: Arc<Program>) -> Result<Arc<Program>> {
        let values = &self.record.specializations;
        if values.is_empty() {
            return Ok(original);
        }
        if let Some(known) = self.specialized.iter().find(|it| it.original == original.id && it.values == *values) {
            return Ok(known.program.clone());
        }
        let mut interface = original.interface.clone();
        for (index, constant) in original.interface.specializations.iter().enumerate() {
            values.iter().filter(|(id, _)| *id == constant.id).for_each(|&(_, bits)| interface.specialize(index, bits));
        }
        let program = Program::load(&self.device, &original.module, interface)?;
        if self.specialized.len() == MAX_SPECIALIZED {
            self.specialized.remove(0);
        }
        self.specialized.push(Specialized { original: original.id, values: values.clone(), program: program.clone() });
        Ok(program)
    }
}
