//! Numbers and lists on the host, as buffers in the kernel's layout.

use spg_abi::rules::{self, Packing, Rule};
use spg_abi::{Form, ResourceType, Scalar, Type};

use super::checker::Checker;
use super::place::{Place, Root};
use crate::named::argument::{Argument, Given};
use crate::named::values::Values;

/// The size of the largest buffer that is made from a list, or repacked.
const MAX_BYTES: usize = 256 << 20;

impl<'a> Checker<'_, 'a> {
    /// The buffer that the parameter reads.
    pub(super) fn upload(&mut self, place: &Place, declared: &ResourceType, argument: &Argument<'a>) -> Option<Values> {
        match (&argument.given, declared.kind.elements()) {
            (Given::List(parts), Some(elements)) => self.list(place, argument, parts, elements),
            (Given::Members(_), Some(elements)) => self.list(place, argument, std::slice::from_ref(argument), elements),
            (Given::Values(values), elements) if values.is_array || values.dtype.components() > 1 => {
                let scalar = elements.and_then(|(element, _)| element.uniform_scalars()).map(|(scalar, _)| scalar);
                // A pointer to bytes gets a matrix as it is stored.
                let is_raw = |scalar: &Scalar| scalar.size() == 1 && matches!(values.dtype.form(), Form::Matrix(_));
                let values = self.typed(place, argument, values, scalar.filter(|scalar| !is_raw(scalar)))?;
                elements.and_then(|elements| self.repack(place, argument, &values, elements)).or_else(|| {
                    self.check_elements(place, declared, argument, &values.description());
                    Some(values)
                })
            }
            _ => {
                self.wrong_kind(place, argument);
                None
            }
        }
    }

    fn list(
        &mut self,
        place: &Place,
        argument: &Argument<'a>,
        parts: &[Argument<'a>],
        (element, stride): (&Type, usize),
    ) -> Option<Values> {
        if parts.len().saturating_mul(stride) > MAX_BYTES {
            self.mismatch(place, argument, Rule::Shape, "a list may fill up to 256 MiB; give a buffer");
            return None;
        }
        let mut bytes = vec![0; parts.len() * stride];
        let mut buffer = *place;
        buffer.root = Root::Data;
        buffer.offset = 0;
        for (index, part) in parts.iter().enumerate() {
            self.fill(&buffer.element(index, element, stride), part, &mut bytes);
        }
        Some(Values::from_bytes(parts.len(), stride, bytes))
    }

    /// The numbers where the kernel has them. `None` leaves them as they are, to be checked like any buffer.
    fn repack(
        &mut self,
        place: &Place,
        argument: &Argument,
        values: &Values,
        (element, stride): (&Type, usize),
    ) -> Option<Values> {
        if !self.allows(place, argument, rules::check_members(element, stride, values.dtype, &values.bytes)) {
            return Some(values.clone());
        }
        // Matrices are given row by row, and Slang stores them column by column unless told otherwise.
        let is_matrix = matches!(values.dtype.form(), Form::Matrix(_)) && element.dtype() == Some(values.dtype);
        match rules::packing(element, stride, &values.description()) {
            packing if is_matrix || packing == Some(Packing::Packed) => values.laid_out(element, stride, MAX_BYTES),
            Some(Packing::Unclear) if values.looks_padded(element, stride) => {
                let found = "a flat list that may or may not hold their padding, and is taken to";
                let fix = "say which, by a vector dtype or an inner list for each element";
                let violation = Rule::LikelyStride.broken(format!("elements of `{element}`"), found, fix);
                self.allows(place, argument, Err(violation));
                Some(values.clone())
            }
            _ => None,
        }
    }
}
