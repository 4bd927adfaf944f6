//! Rules for arguments passed by value.

use super::rule::{Rule, Verdict};
use crate::{Class, Dtype, Number, Scalar, Type};

/// Checks one element of `given` against a parameter or field that is declared as `declared`.
pub fn check_value(declared: &Type, given: Dtype) -> Verdict {
    let broken = |rule: Rule, fix: &str| Err(rule.broken(format!("`{declared}`"), format!("`{given}`"), fix));
    if let Type::Resource(_) = declared {
        return broken(Rule::Binder, "bind a resource here, and check the order of the arguments");
    }
    let Some((scalar, count)) = declared.uniform_scalars() else {
        return check_mixed(declared, given);
    };
    let fix = match declared {
        Type::Enum(_) => format!("pass it as `{}`", scalar.name()),
        _ => format!("pass it as `{declared}`, or change the declaration"),
    };
    if count != given.components() {
        return broken(Rule::ValueType, &fix);
    }
    match compare_scalars(scalar, given.scalar()) {
        Likeness::Same => Ok(()),
        // C++ picks an enum's signedness by its values, so its author may not know which it is.
        Likeness::SameWidthIntegers if matches!(declared, Type::Enum(_)) => Ok(()),
        Likeness::SameWidthIntegers => broken(Rule::Signedness, &fix),
        Likeness::Different => broken(Rule::ValueType, &fix),
    }
}

/// As [`check_value`], but tells a wrong number from `bytes` that were packed to suit `declared`.
pub fn check_bits(declared: &Type, given: Dtype, bytes: &[u8]) -> Verdict {
    let scalar = given.scalar();
    let may_be_packed = declared
        .uniform_scalars()
        .is_none_or(|(wanted, _)| wanted == Scalar::Bfloat16 && matches!(scalar, Scalar::Ushort | Scalar::Short));
    let are_packed = || may_be_packed && declared.size() == given.size() && !garbles(declared, scalar, bytes);
    check_value(declared, given).map_err(|breach| match breach.rule {
        Rule::ValueType if are_packed() => {
            Rule::RawBits.broken(breach.expected, format!("the raw bits of a `{given}`"), breach.fix)
        }
        _ => breach,
    })
}

/// Whether a member would get the bits of what is plainly a number of another type.
///
/// Zero is the same in every type. A small integer's bits make a subnormal float or, if it is negative, a NaN.
pub(super) fn garbles(declared: &Type, given: Scalar, bytes: &[u8]) -> bool {
    let is_small_integer = |float: Scalar, offset: usize, integer: Scalar| {
        let Some(bits) = bytes.get(offset..offset + float.size()) else { return false };
        let least = match float {
            Scalar::Half => 2_f64.powi(-14),
            Scalar::Double => f64::MIN_POSITIVE,
            _ => f32::MIN_POSITIVE.into(),
        };
        let number = Number::read(float, bits).to_f64();
        (number > 0.0 && number < least) || (number.is_nan() && integer.class() == Class::Signed)
    };
    let mut is_garbled = false;
    declared.for_each_number(0, &mut |offset, member| {
        let is_zero = bytes.iter().skip(offset).take(member.size()).all(|&byte| byte == 0);
        is_garbled |= match (given.class(), member.class()) {
            _ if member == given || is_zero => false,
            (Class::Float, _) => !is_small_integer(given, offset - offset % given.size(), member),
            (_, Class::Float) => is_small_integer(member, offset, given),
            _ => false,
        };
    });
    is_garbled
}

/// A struct of several types is held to each of its members. Of opaque bytes only the count can be checked.
fn check_mixed(declared: &Type, given: Dtype) -> Verdict {
    let by_members = "give its members one by one";
    if declared.size() != given.size() {
        let by_size = format!("pass a value of {} bytes", declared.size());
        let fix = if matches!(declared, Type::Opaque { .. }) { &by_size } else { by_members };
        return Err(Rule::ValueType.broken(format!("`{declared}`"), format!("`{given}`"), fix));
    }
    let Some((path, wanted, likeness)) = misfit(declared, given.scalar()) else { return Ok(()) };
    let rule = if likeness == Likeness::Different { Rule::ValueType } else { Rule::Signedness };
    let expected = format!("`{}` for `{declared}{path}`", wanted.name());
    Err(rule.broken(expected, format!("`{}`", given.scalar().name()), by_members))
}

/// Checks `length` elements of `given` against a parameter or field that holds as many numbers.
pub fn check_array(declared: &Type, given: Dtype, length: usize) -> Verdict {
    let element = declared.innermost();
    let found = format!("{length} of `{given}`");
    let (Some((scalar, lanes)), Some((_, capacity))) = (element.uniform_scalars(), declared.uniform_scalars()) else {
        let is_raw = matches!(element, Type::Opaque { .. }) || given == Dtype::of(Scalar::Uchar);
        if is_raw && length.checked_mul(given.size()) == Some(declared.size()) {
            return Ok(());
        }
        let fix = format!("give its members one by one, or its {} bytes", declared.size());
        return Err(Rule::ValueType.broken(format!("`{declared}`"), found, fix));
    };
    let numbers = length.saturating_mul(given.components());
    let is_array = matches!(declared, Type::Array { .. });
    let is_short = is_array && numbers < capacity && numbers.is_multiple_of(lanes);
    let miscounted = |rule: Rule| {
        let most = if is_array && !is_short { "up to " } else { "" };
        let expected = format!("{most}{} of `{element}`", capacity / lanes.max(1));
        Err(rule.broken(expected, &found, "change the array, or the declaration"))
    };
    if numbers != capacity && !is_short {
        return miscounted(Rule::ValueType);
    }
    let is_row = matches!(element, Type::Matrix { columns, .. } if *columns == given.components());
    if lanes == 1 || given.components() == 1 || is_row {
        let one = if matches!(element, Type::Enum(_)) { element } else { &Type::packed(Dtype::of(scalar)) };
        check_value(one, Dtype::of(given.scalar()))?;
    } else {
        check_value(element, given)?;
    }
    if is_short { miscounted(Rule::ShortArray) } else { Ok(()) }
}

/// Writes a number that has no type as a `scalar` at the start of `bytes`, if it loses nothing but a float's rounding.
pub fn write_exactly(number: Number, scalar: Scalar, bytes: &mut [u8]) -> Verdict {
    if number.kept_as(scalar).is_some_and(|kept| kept.write(scalar, bytes).is_ok()) {
        return Ok(());
    }
    let expected = format!("a number that fits in `{}`", scalar.name());
    Err(Rule::ValueType.broken(expected, number, "change the number, or the declaration"))
}

/// The member that is least like `given`, unless all are the same: the way to it, and its scalar.
pub(super) fn misfit(declared: &Type, given: Scalar) -> Option<(String, Scalar, Likeness)> {
    let Type::Struct(structure) = declared.innermost() else {
        let (scalar, _) = declared.uniform_scalars()?;
        let likeness = compare_scalars(scalar, given);
        let is_enum = matches!(declared.innermost(), Type::Enum(_));
        let is_like = likeness == Likeness::Same || (is_enum && likeness == Likeness::SameWidthIntegers);
        return (!is_like).then(|| (String::new(), scalar, likeness));
    };
    let members = structure.fields.iter().filter_map(|field| {
        let (path, scalar, likeness) = misfit(&field.ty, given)?;
        Some((format!(".{}{path}", field.name), scalar, likeness))
    });
    members.min_by_key(|(.., likeness)| *likeness != Likeness::Different)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Likeness {
    Same,
    SameWidthIntegers,
    Different,
}

pub(super) fn compare_scalars(declared: Scalar, given: Scalar) -> Likeness {
    let is_integer = |scalar: Scalar| scalar.class() != Class::Float;
    if declared == given {
        Likeness::Same
    } else if declared.size() == given.size() && is_integer(declared) && is_integer(given) {
        Likeness::SameWidthIntegers
    } else {
        Likeness::Different
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn width_class_and_count_are_errors_and_sign_is_its_own_rule() {
        let rule = |declared: &str, given: &str| {
            check_value(&Type::packed(declared.parse().unwrap()), given.parse().unwrap()).err().map(|it| it.rule)
        };
        assert_eq!(rule("float4", "quatf"), None);
        assert_eq!(rule("int", "uint"), Some(Rule::Signedness));
        for (declared, given) in [("float", "double"), ("float", "int"), ("uint64", "uint"), ("float2", "float3")] {
            assert_eq!(rule(declared, given), Some(Rule::ValueType), "{given} for {declared}");
        }
    }
}
