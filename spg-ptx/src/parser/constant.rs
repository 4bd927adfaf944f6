//! Literals and constant expressions.

use super::tokens::{Parser, Result};
use crate::Constant;
use crate::lexer::Token;

fn literal(text: &str) -> Option<Constant> {
    let integer = |digits: &str, radix| {
        u64::from_str_radix(digits.trim_end_matches(['U', 'u']), radix).ok().map(|value| Constant::Int(value as i64))
    };
    match text.as_bytes() {
        [b'0', b'f' | b'F', ..] => u32::from_str_radix(&text[2..], 16).ok().map(Constant::F32),
        [b'0', b'd' | b'D', ..] => u64::from_str_radix(&text[2..], 16).ok().map(Constant::F64),
        [b'0', b'x' | b'X', ..] => integer(&text[2..], 16),
        [b'0', b'b' | b'B', ..] => integer(&text[2..], 2),
        _ if text.contains(['.', 'e', 'E']) => text.parse().ok().map(|value: f64| Constant::F64(value.to_bits())),
        [b'0', ..] => integer(text, 8),
        _ => integer(text, 10),
    }
}

fn precedence(operator: char) -> Option<usize> {
    ["|", "^", "&", "<>", "+-", "*/%"].iter().position(|level| level.contains(operator))
}

fn apply(operator: char, left: i64, right: i64) -> Option<i64> {
    match operator {
        '|' => Some(left | right),
        '^' => Some(left ^ right),
        '&' => Some(left & right),
        '<' => left.checked_shl(right.try_into().ok()?),
        '>' => left.checked_shr(right.try_into().ok()?),
        '+' => Some(left.wrapping_add(right)),
        '-' => Some(left.wrapping_sub(right)),
        '*' => Some(left.wrapping_mul(right)),
        '/' => left.checked_div(right),
        _ => left.checked_rem(right),
    }
}

impl Parser<'_> {
    /// A plain number, as directives take.
    pub(super) fn small_number(&mut self) -> Result<u32> {
        if let Token::Number(text) = self.token
            && let Some(Constant::Int(value)) = literal(text)
            && let Ok(value) = u32::try_from(value)
        {
            self.advance();
            return Ok(value);
        }
        self.expected("a number that fits 32 bits")
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        match self.constant()? {
            Constant::Int(value) => Ok(value),
            _ => self.fail("expected an integer, found a float".to_owned()),
        }
    }

    /// The `+4`, `+-4` or `-4` that may follow a name.
    pub(super) fn offset(&mut self) -> Result<i64> {
        if matches!(self.token, Token::Punct('+' | '-')) { self.integer() } else { Ok(0) }
    }

    pub(super) fn constant(&mut self) -> Result<Constant> {
        self.binary(0, 0)
    }

    fn binary(&mut self, weakest: usize, depth: usize) -> Result<Constant> {
        let mut left = self.unary(depth)?;
        while let Token::Punct(operator) = self.token
            && let Some(level) = precedence(operator).filter(|&level| level >= weakest)
        {
            self.advance();
            if matches!(operator, '<' | '>') {
                self.expect(operator)?;
            }
            let value = match (left, self.binary(level + 1, self.deeper(depth)?)?) {
                (Constant::Int(left), Constant::Int(right)) => apply(operator, left, right),
                _ => None,
            };
            let Some(value) = value else { return self.fail(format!("cannot evaluate this `{operator}`")) };
            left = Constant::Int(value);
        }
        Ok(left)
    }

    fn unary(&mut self, depth: usize) -> Result<Constant> {
        let value = match self.token {
            Token::Number(text) => literal(text),
            Token::Name("WARP_SZ") => Some(Constant::Int(32)),
            Token::Punct('(') => {
                self.advance();
                let value = self.binary(0, self.deeper(depth)?)?;
                return self.expect(')').map(|()| value);
            }
            Token::Punct(operator @ ('+' | '-' | '~' | '!')) => {
                self.advance();
                return Ok(match (operator, self.unary(self.deeper(depth)?)?) {
                    ('+', value) => value,
                    ('-', Constant::F32(bits)) => Constant::F32(bits ^ 1 << 31),
                    ('-', Constant::F64(bits)) => Constant::F64(bits ^ 1 << 63),
                    ('-', Constant::Int(value)) => Constant::Int(value.wrapping_neg()),
                    ('~', Constant::Int(value)) => Constant::Int(!value),
                    ('!', Constant::Int(value)) => Constant::Int((value == 0).into()),
                    _ => return self.fail(format!("`{operator}` needs an integer")),
                });
            }
            _ => None,
        };
        let Some(value) = value else { return self.expected("a number") };
        self.advance();
        Ok(value)
    }
}
