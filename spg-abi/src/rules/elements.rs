//! Rules for the elements of a storage buffer.

use super::rule::{Rule, Verdict};
use super::value::{Likeness, compare_scalars, garbles, misfit};
use crate::{Class, Description, Dtype, Scalar, Type};

/// How a buffer's numbers lie, where the kernel has gaps between or within its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// With those gaps.
    Padded,
    /// With none.
    Packed,
    /// Their count suits both, and their shape does not tell.
    Unclear,
}

/// How `given` fills elements of `declared`. `None` if those have no gaps, or numbers of another width.
pub fn packing(declared: &Type, stride: usize, given: &Description) -> Option<Packing> {
    let dtype = given.element.dtype()?;
    let width = dtype.scalar().size();
    let (packed, padded) = (count_numbers(declared, width)?, stride / width);
    if packed == 0 || packed >= padded {
        return None;
    }
    // The length of a lone axis says nothing of how its numbers are grouped.
    let mut group = dtype.components();
    let mut axes = given.shape.lengths().iter().skip(1).rev();
    while group != packed && group != padded {
        let Some(length) = axes.next() else { break };
        group = group.saturating_mul(*length);
    }
    let total = given.count().saturating_mul(dtype.components());
    Some(match (total.is_multiple_of(packed), total.is_multiple_of(padded)) {
        _ if group == packed => Packing::Packed,
        _ if group == padded || total == 0 => Packing::Padded,
        _ if row(dtype, given) == 3 => Packing::Packed,
        (true, true) if row(dtype, given) != 4 => Packing::Unclear,
        (true, false) => Packing::Packed,
        _ => Packing::Padded,
    })
}

/// Checks floats on the host that fill structs of mixed members.
pub fn check_members(declared: &Type, stride: usize, given: Dtype, bytes: &[u8]) -> Verdict {
    let scalar = given.scalar();
    let Some((path, wanted, Likeness::Different)) = misfit(declared, scalar) else { return Ok(()) };
    let fills_mixed = scalar.class() == Class::Float && declared.uniform_scalars().is_none();
    if !fills_mixed || !bytes.chunks(stride.max(1)).any(|element| garbles(declared, scalar, element)) {
        return Ok(());
    }
    let expected = format!("`{}` for `{declared}{path}`", wanted.name());
    Err(Rule::ValueType.broken(expected, format!("`{}`", scalar.name()), "give each struct by its members"))
}

/// Settles a [`Rule::LikelyStride`] by the size of the launch's `output`: whether `given` holds bare triples.
pub fn are_triples(declared: &Type, stride: usize, given: &Description, is_upload: bool, output: &Description) -> bool {
    let (Some(dtype), Some(made)) = (given.element.dtype(), output.element.dtype()) else { return false };
    let numbers = stride / dtype.scalar().size();
    if numbers != 4 && count_numbers(declared, dtype.scalar().size()).is_none_or(|count| count * 4 != numbers * 3) {
        return false;
    }
    let total = given.count().saturating_mul(dtype.components());
    let has_one_for_each = |group: usize| {
        let mut counts = [output.count()].into_iter().chain(output.shape.lengths().first().copied());
        counts.any(|count| count.saturating_mul(group) == total)
    };
    if !is_upload && dtype.components() != 3 {
        return has_one_for_each(numbers / 4 * 3);
    }
    // A kernel that treats all numbers alike may take them four at a time.
    let is_alike = output.count().saturating_mul(made.components()) == total && total.is_multiple_of(numbers);
    !is_alike && !has_one_for_each(numbers)
}

pub(super) fn check_elements(declared: &Type, stride: usize, given: &Description) -> Verdict {
    let apart = |rule: Rule, found: String, fix: &str| {
        Err(rule.broken(format!("elements of `{declared}`, {stride} bytes apart"), found, fix))
    };
    let element = given.element;
    let broken = |rule: Rule, fix: &str| apart(rule, format!("`{element}`, {} bytes apart", element.size()), fix);
    let retype = "change the buffer's element type, or the kernel's declaration";
    let Some(dtype) = element.dtype() else {
        // Structs are told apart by their Rust types.
        return if element.size() == stride { Ok(()) } else { broken(Rule::Stride, retype) };
    };
    if declared.dtype() == Some(dtype) && dtype.size() == stride {
        return Ok(());
    }

    let scalar = dtype.scalar();
    let numbers = stride / scalar.size();
    let shaped = |rule: Rule, fix: &str| match dtype.components() {
        1 => apart(rule, format!("`{dtype}` in the shape {:?}", given.shape), fix),
        _ => broken(rule, fix),
    };
    let pad = format!("pad each element to {stride} bytes, as a fourth component would");
    match (packing(declared, stride, given), row(dtype, given), numbers) {
        (Some(Packing::Packed), ..) => return shaped(Rule::Stride, &pad),
        (Some(Packing::Unclear), ..) => {
            let show = "show how they are grouped, by a vector dtype or the last axis";
            return shaped(Rule::LikelyStride, &format!("{show}; all but uploads must be padded to {stride} bytes"));
        }
        (None, 3, 4) | (None, 4, 3) if count_numbers(declared, scalar.size()).is_some() => {
            return shaped(
                Rule::LikelyStride,
                &format!("give {numbers} numbers for each, or state the kernel's dtype"),
            );
        }
        _ => {}
    }

    let is_byte = |scalar| matches!(scalar, Scalar::Char | Scalar::Uchar);
    match (declared.uniform_scalars(), misfit(declared, scalar)) {
        (Some((wanted, 1)), _) if is_byte(wanted) => broken(Rule::BufferGrouping, retype),
        (Some((wanted, _)), _) => match compare_scalars(wanted, scalar) {
            Likeness::Same => broken(Rule::BufferGrouping, retype),
            Likeness::SameWidthIntegers => broken(Rule::Signedness, retype),
            Likeness::Different => broken(Rule::BufferScalar, retype),
        },
        (None, Some((path, wanted, Likeness::Different))) if !is_byte(scalar) => {
            let expected = format!("`{}` for `{declared}{path}`", wanted.name());
            let fix = "make it a buffer of bytes if it holds such structs, or change the declaration";
            Err(Rule::BufferScalar.broken(expected, format!("a buffer of `{dtype}`"), fix))
        }
        (None, _) => broken(Rule::BufferGrouping, retype),
    }
}

/// The numbers that belong together: an element's components, or else the last of several axes.
fn row(dtype: Dtype, given: &Description) -> usize {
    match (dtype.components(), given.shape.lengths()) {
        (1, [_, .., last]) => *last,
        (components, _) => components,
    }
}

/// How many numbers a type has, if it has nothing but numbers of this width.
fn count_numbers(ty: &Type, width: usize) -> Option<usize> {
    match ty {
        Type::Struct(structure) => structure.fields.iter().map(|field| count_numbers(&field.ty, width)).sum(),
        Type::Array { element, length, .. } => count_numbers(element, width)?.checked_mul(*length),
        _ => ty.uniform_scalars().filter(|(scalar, _)| scalar.size() == width).map(|(_, count)| count),
    }
}
