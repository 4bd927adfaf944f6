//! Launches that the checker has passed, for calls that differ from one only in their numbers and their arrays' memory.

use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;
use smallvec::SmallVec;
use spg::raw::Program;
use spg_abi::{Field, Type, rules};

use super::arguments::{is_float_for_integer, number};
use super::launch::Checked;
use crate::array::{Form, Operand, import};
use crate::device::{Open, era};

const MAX_KEPT: usize = 8;

#[derive(Default)]
pub(super) struct Repeats(Mutex<Vec<Arc<Repeat>>>);

pub(super) struct Repeat {
    pub(super) checked: Checked,
    pub(super) program: Arc<Program>,
    /// The kernel's device, for as long as this era lasts.
    pub(super) open: Arc<Open>,
    era: u64,
    forms: Vec<Form>,
}

/// The arguments of a kernel that takes nothing but single numbers and arrays.
#[derive(Default)]
pub(super) struct Plain {
    pub(super) arrays: SmallVec<[Operand; 6]>,
    /// The offset, size and bytes of each.
    numbers: SmallVec<[(usize, usize, [u8; 8]); 6]>,
}

impl Plain {
    /// `None` leaves any other argument, and any mistake, to the checker.
    #[inline]
    pub(super) fn add(&mut self, parameter: &Field, value: &Bound<'_, PyAny>) -> Option<()> {
        match parameter.ty {
            Type::Vector { scalar, lanes: 1, .. } => {
                let mut bytes = [0; 8];
                let number = number(value).ok()?.filter(|&it| !is_float_for_integer(it, &parameter.ty))?;
                rules::write_exactly(number, scalar, &mut bytes).ok()?;
                self.numbers.push((parameter.offset, scalar.size(), bytes));
            }
            Type::Resource(_) => self.arrays.push(import(value).ok()??),
            _ => return None,
        }
        Some(())
    }

    #[inline]
    pub(super) fn write_numbers(&self, data: &mut [u8]) {
        self.numbers.iter().for_each(|&(offset, size, bytes)| data[offset..][..size].copy_from_slice(&bytes[..size]));
    }
}

impl Repeats {
    #[inline]
    pub(super) fn find(&self, plain: &Plain) -> Option<Arc<Repeat>> {
        let has_forms = |forms: &[Form]| forms.iter().zip(&plain.arrays).all(|(form, array)| form.is_of(&array.data));
        let is_it = |repeat: &&Arc<Repeat>| repeat.era == era() && has_forms(&repeat.forms) && repeat.open.is_usable();
        self.0.lock().iter().find(is_it).cloned()
    }

    pub(super) fn add(
        &self,
        (open, era): (Arc<Open>, u64),
        arrays: &[Operand],
        checked: Checked,
        program: Arc<Program>,
    ) {
        let Some(forms) = arrays.iter().map(|array| Form::of(&array.data)).collect() else { return };
        let mut all = self.0.lock();
        all.insert(0, Arc::new(Repeat { checked, program, open, era, forms }));
        let oldest = (all.len() > MAX_KEPT).then(|| all.pop());
        drop(all);
        drop(oldest);
    }
}
