//! The most that an integer can be, so that an index which cannot leave its array needs no check.
//!
//! Only a number that is never negative has a ceiling, and that is below 2³¹. So its sign does not matter.

use spg_abi::Scalar::{Int, Uint};

use super::value::Value;

/// The ceiling of an instruction's result, from its operands.
pub(super) fn of_result(instruction: &str, operands: &[Value<'_>]) -> Option<u64> {
    let (name, ty) = instruction.rsplit_once('.')?;
    if !["u32", "s32", "b32"].contains(&ty) || !operands.iter().take(2).all(|it| matches!(it.ty, Int | Uint)) {
        return None;
    }
    let ceiling = |at: usize| operands.get(at)?.ceiling();
    let constant = || operands.get(1)?.bits().and(ceiling(1));
    let lowest = || [ceiling(0), ceiling(1)].into_iter().flatten().min();
    match (name, ty) {
        ("add", _) => Some(ceiling(0)? + ceiling(1)?),
        ("mul.lo", _) => Some(ceiling(0)? * ceiling(1)?),
        ("mad.lo", _) => Some(ceiling(0)? * ceiling(1)? + ceiling(2)?),
        ("div", _) => ceiling(0)?.checked_div(constant()?),
        ("rem", _) if ty == "u32" || ceiling(0).is_some() => constant()?.checked_sub(1),
        ("shl", _) => Some(ceiling(0)? << constant()?.min(32)),
        ("shr", _) => Some(ceiling(0)? >> constant()?.min(32)),
        ("and", _) | ("min", "u32") => lowest(),
        _ => None,
    }
}
