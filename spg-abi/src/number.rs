//! One number of any scalar type.

use half::{bf16, f16};

use crate::{Class, Scalar};

/// A number on its way from one scalar type to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Any integer or boolean.
    Integer(i128),
    /// Any float.
    Float(f64),
}

impl Number {
    /// Reads the `scalar` at the start of `bytes`, which must hold it.
    pub fn read(scalar: Scalar, bytes: &[u8]) -> Self {
        let mut word = [0; 8];
        word[..scalar.size()].copy_from_slice(&bytes[..scalar.size()]);
        let bits = u64::from_le_bytes(word);
        let spare_bits = 64 - 8 * scalar.size();
        match scalar {
            Scalar::Bool => Self::Integer((bits != 0).into()),
            Scalar::Half => Self::Float(f16::from_bits(bits as u16).to_f64()),
            Scalar::Bfloat16 => Self::Float(bf16::from_bits(bits as u16).to_f64()),
            Scalar::Float => Self::Float(f32::from_bits(bits as u32).into()),
            Scalar::Double => Self::Float(f64::from_bits(bits)),
            _ if scalar.class() == Class::Signed => Self::Integer(((bits << spare_bits) as i64 >> spare_bits).into()),
            _ => Self::Integer(bits.into()),
        }
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }

    /// Writes it as a `scalar` at the start of `bytes`, which must hold it.
    ///
    /// Fractions truncate and unsigned types wrap. A signed overflow, and NaN or infinity for an integer, are errors.
    pub fn write(self, scalar: Scalar, bytes: &mut [u8]) -> Result<(), String> {
        let bits = match scalar {
            Scalar::Bool => (self.to_f64() != 0.0).into(),
            Scalar::Half => f16::from_f64(self.to_f64()).to_bits().into(),
            Scalar::Bfloat16 => bf16::from_f64(self.to_f64()).to_bits().into(),
            Scalar::Float => (self.to_f64() as f32).to_bits().into(),
            Scalar::Double => self.to_f64().to_bits(),
            _ => self.integer_bits(scalar).ok_or_else(|| format!("{self} does not fit in `{}`", scalar.name()))?,
        };
        bytes[..scalar.size()].copy_from_slice(&u64::to_le_bytes(bits)[..scalar.size()]);
        Ok(())
    }

    /// The same number as a `scalar`: the nearest float, or exactly that integer. `None` if there is none.
    pub fn kept_as(self, scalar: Scalar) -> Option<Self> {
        let mut bytes = [0; 8];
        self.write(scalar, &mut bytes).ok()?;
        let kept = Self::read(scalar, &bytes);
        let is_faithful = match self {
            _ if scalar.class() == Class::Float => kept.to_f64().is_finite() == self.to_f64().is_finite(),
            Self::Integer(_) => kept == self,
            Self::Float(float) => kept.to_f64() == float,
        };
        is_faithful.then_some(kept)
    }

    fn integer_bits(self, scalar: Scalar) -> Option<u64> {
        let integer = match self {
            Self::Integer(integer) => integer,
            Self::Float(float) => (float.abs() < i128::MAX as f64).then_some(float as i128)?,
        };
        let limit = 1_i128 << (8 * scalar.size() - 1);
        (scalar.class() == Class::Unsigned || (-limit..limit).contains(&integer)).then_some(integer as u64)
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Float(float) => write!(f, "{float:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(number: Number, scalar: Scalar) -> Result<Number, String> {
        let mut bytes = [0; 8];
        number.write(scalar, &mut bytes).map(|()| Number::read(scalar, &bytes))
    }

    #[test]
    fn fractions_truncate_and_unsigned_types_wrap() {
        assert_eq!(convert(Number::Float(-2.9), Scalar::Short), Ok(Number::Integer(-2)));
        assert_eq!(convert(Number::Integer(-1), Scalar::Uchar), Ok(Number::Integer(255)));
        assert_eq!(convert(Number::Integer(-1), Scalar::Uint64), Ok(Number::Integer(u64::MAX.into())));
    }

    #[test]
    fn signed_overflow_and_nan_are_errors() {
        assert_eq!(convert(Number::Integer(128), Scalar::Char), Err("128 does not fit in `char`".into()));
        assert_eq!(convert(Number::Float(f64::NAN), Scalar::Uint), Err("NaN does not fit in `uint`".into()));
    }
}
