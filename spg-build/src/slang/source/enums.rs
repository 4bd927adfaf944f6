//! The values of an enum's variants.

use super::lexer::{DIRECTIVE, Token, inside, outermost, skip_group, spell};

/// Each variant with its value, or `None` if any value cannot be worked out for certain.
pub(super) fn variants(body: &[Token<'_>], is_flags: bool) -> Option<Vec<(String, i64)>> {
    if body.iter().any(|token| token.text == DIRECTIVE) {
        return None;
    }
    let mut variants: Vec<(String, i64)> = Vec::new();
    for variant in body.split(|token| token.text == ",").filter(|variant| !variant.is_empty()) {
        let previous = variants.last().map(|(_, value)| *value);
        let value = match variant {
            [_] if is_flags => previous.map_or(Some(1), next_flag)?,
            [_] => previous.map_or(0, |previous| previous.wrapping_add(1)),
            [_, equals, expression @ ..] if equals.text == "=" && expression.len() < 256 => {
                evaluate(expression, &variants)?
            }
            _ => return None,
        };
        variants.push((variant[0].text.to_owned(), value));
    }
    Some(variants)
}

fn next_flag(previous: i64) -> Option<i64> {
    (previous.count_ones() == 1).then(|| previous.checked_mul(2))?
}

/// Binary operators, the loosest first.
const OPERATORS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*"]];

fn evaluate(tokens: &[Token<'_>], earlier: &[(String, i64)]) -> Option<i64> {
    for level in OPERATORS {
        let operator_at = |index: usize| {
            let follows_operand = index > 0 && !"|^&<>+-*~".contains(tokens[index - 1].text);
            let is_here =
                |operator: &&&str| tokens.get(index..index + operator.len()).is_some_and(|it| spell(it) == **operator);
            level.iter().find(is_here).filter(|_| follows_operand).map(|operator| (index, *operator))
        };
        if let Some((index, operator)) = outermost(tokens).filter_map(operator_at).last() {
            let left = evaluate(&tokens[..index], earlier)?;
            let right = evaluate(&tokens[index + operator.len()..], earlier)?;
            return match operator {
                "|" => Some(left | right),
                "^" => Some(left ^ right),
                "&" => Some(left & right),
                "<<" => left.checked_shl(right.try_into().ok()?),
                ">>" => left.checked_shr(right.try_into().ok()?),
                "+" => left.checked_add(right),
                "-" => left.checked_sub(right),
                _ => left.checked_mul(right),
            };
        }
    }
    match tokens {
        [first, rest @ ..] if first.text == "-" => evaluate(rest, earlier)?.checked_neg(),
        [first, rest @ ..] if first.text == "~" => evaluate(rest, earlier).map(|value| !value),
        [first, ..] if first.text == "(" && skip_group(tokens, 0) == tokens.len() => {
            evaluate(inside(tokens, 0), earlier)
        }
        [name] if name.is_word() => earlier.iter().find(|(known, _)| known == name.text).map(|(_, value)| *value),
        [number] => literal(number.text),
        _ => None,
    }
}

fn literal(text: &str) -> Option<i64> {
    let text = text.trim_end_matches(['u', 'U', 'l', 'L']).to_ascii_lowercase();
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x', ..] => (&text[2..], 16),
        [b'0', b'b', ..] => (&text[2..], 2),
        [b'0', _, ..] => (&text[1..], 8),
        _ => (&text[..], 10),
    };
    u64::from_str_radix(digits, radix).ok().map(u64::cast_signed)
}
