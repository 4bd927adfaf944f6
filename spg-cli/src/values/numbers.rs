//! Numbers as C, Python and USD spell them.

use spg_abi::{Dtype, Form, Number, Numbers, Scalar};

const OPENING: [char; 3] = ['(', '[', '{'];
const CLOSING: [char; 3] = [')', ']', '}'];

/// One number, a vector of two to four, or an array: more than four, `[7]`, or any that end in a comma.
pub(super) fn parse(text: &str) -> Option<Numbers> {
    let text = text.trim();
    let is_enclosed = text.starts_with(OPENING)
        && text.ends_with(CLOSING)
        && text.matches(OPENING).count() == text.matches(CLOSING).count();
    let bare = if is_enclosed { text.replace(OPENING, " ").replace(CLOSING, " ") } else { text.into() };
    let bare = bare.trim();
    let items: Vec<&str> = if is_enclosed && !bare.contains(',') {
        bare.split_whitespace().collect()
    } else {
        bare.strip_suffix(',').unwrap_or(bare).split(',').map(str::trim).collect()
    };
    let numbers: Vec<Number> = items.iter().map(|item| number(item)).collect::<Option<_>>()?;
    if numbers.is_empty() {
        return None;
    }

    let are_bools = items.iter().all(|item| boolean(item).is_some());
    let is_array = bare.ends_with(',') || (text.starts_with('[') && numbers.len() == 1);
    untyped_numbers(numbers, are_bools, is_array)
}

/// Numbers in the plainest type that holds them. Up to four make a scalar or a vector, unless they are an array.
pub fn untyped_numbers(numbers: Vec<Number>, are_bools: bool, is_array: bool) -> Option<Numbers> {
    let scalar = if are_bools { Scalar::Bool } else { plainest(&numbers) };
    let lanes = u8::try_from(numbers.len()).ok().filter(|_| !is_array);
    let vector = lanes.and_then(|lanes| Dtype::new(scalar, Form::Vector(lanes)));
    Numbers::collect(vector.unwrap_or(Dtype::of(scalar)), vector.is_none(), numbers).ok()
}

fn plainest(numbers: &[Number]) -> Scalar {
    let fits = |number: &Number, scalar| matches!(number, Number::Integer(_)) && number.kept_as(scalar).is_some();
    let mut integers = [Scalar::Int, Scalar::Int64, Scalar::Uint64].into_iter();
    integers.find(|&scalar| numbers.iter().all(|number| fits(number, scalar))).unwrap_or(Scalar::Double)
}

fn boolean(item: &str) -> Option<bool> {
    item.to_ascii_lowercase().parse().ok()
}

fn number(item: &str) -> Option<Number> {
    if let Some(truth) = boolean(item) {
        return Some(Number::Integer(truth.into()));
    }
    if let Some(digits) = item.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().map(|whole| Number::Integer(whole.into()));
    }
    if let Ok(whole) = item.parse() {
        return Some(Number::Integer(whole));
    }
    let float: f64 = item.strip_suffix('f').filter(|_| item.contains('.')).unwrap_or(item).parse().ok()?;
    // Words such as `nan` and `infinity` are left to be tokens, and 1e999 is no infinity.
    (float.is_finite() || matches!(item, "inf" | "-inf")).then_some(Number::Float(float))
}
