//! The dtype table.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The type of one component, named as in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Scalar {
    Bool,
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Int64,
    Uint64,
    Half,
    Float,
    Double,
    Bfloat16,
}

/// How the bits of a number are read, whatever their count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// Floating point.
    Float,
    /// A signed integer.
    Signed,
    /// An unsigned integer or a boolean.
    Unsigned,
}

impl Scalar {
    /// Every scalar.
    pub const ALL: [Self; 13] = {
        use Scalar::*;
        [Bool, Char, Uchar, Short, Ushort, Int, Uint, Int64, Uint64, Half, Float, Double, Bfloat16]
    };

    /// The name in kernels and scripts.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::Uchar => "uchar",
            Self::Short => "short",
            Self::Ushort => "ushort",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Int64 => "int64",
            Self::Uint64 => "uint64",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
            Self::Bfloat16 => "bfloat16",
        }
    }

    /// The size in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort | Self::Half | Self::Bfloat16 => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Int64 | Self::Uint64 | Self::Double => 8,
        }
    }

    /// Whether it is a float, a signed or an unsigned number.
    pub const fn class(self) -> Class {
        match self {
            Self::Half | Self::Float | Self::Double | Self::Bfloat16 => Class::Float,
            Self::Char | Self::Short | Self::Int | Self::Int64 => Class::Signed,
            Self::Bool | Self::Uchar | Self::Ushort | Self::Uint | Self::Uint64 => Class::Unsigned,
        }
    }
}

/// How a dtype arranges its components.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Form {
    /// One to four components.
    Vector(u8),
    /// A square matrix with this many rows, stored row by row.
    Matrix(u8),
    /// x, y, z, then w.
    Quaternion,
}

/// An element type that kernels, scripts and files all know by name, such as `uchar4` or `float3x3`.
///
/// It prints as that name and parses from it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Dtype {
    scalar: Scalar,
    form: Form,
}

impl Dtype {
    /// The dtype with these components, if the table has it.
    pub const fn new(scalar: Scalar, form: Form) -> Option<Self> {
        let listed = match form {
            Form::Vector(1) => true,
            Form::Vector(2) => !matches!(scalar, Scalar::Int64 | Scalar::Uint64),
            Form::Vector(3 | 4) => !matches!(scalar, Scalar::Int64 | Scalar::Uint64 | Scalar::Bfloat16),
            Form::Matrix(2..=4) => matches!(scalar, Scalar::Float | Scalar::Double),
            Form::Quaternion => matches!(scalar, Scalar::Half | Scalar::Float | Scalar::Double),
            Form::Vector(_) | Form::Matrix(_) => false,
        };
        if listed { Some(Self { scalar, form }) } else { None }
    }

    /// The dtype of a single scalar.
    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, form: Form::Vector(1) }
    }

    /// Every dtype.
    pub fn all() -> impl Iterator<Item = Self> {
        let forms = (1..=4).map(Form::Vector).chain((2..=4).map(Form::Matrix)).chain([Form::Quaternion]);
        Scalar::ALL.into_iter().flat_map(move |scalar| forms.clone().filter_map(move |form| Self::new(scalar, form)))
    }

    /// The type of each component.
    pub const fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The arrangement of the components.
    pub const fn form(self) -> Form {
        self.form
    }

    /// The number of components.
    pub const fn components(self) -> usize {
        match self.form {
            Form::Vector(lanes) => lanes as usize,
            Form::Matrix(rows) => rows as usize * rows as usize,
            Form::Quaternion => 4,
        }
    }

    /// The size in bytes, without padding.
    pub const fn size(self) -> usize {
        self.components() * self.scalar.size()
    }

    /// The channels that hold this dtype in a texture or typed buffer, or `None` if there is no such format.
    ///
    /// Hardware has no three-channel storage, so `float3`, `int3` and `uint3` are held in four.
    pub const fn texel_channels(self) -> Option<usize> {
        match (self.form, self.scalar.size()) {
            _ if matches!(self.scalar, Scalar::Bfloat16) => None,
            (Form::Vector(lanes @ (1 | 2 | 4)), 1 | 2 | 4) => Some(lanes as usize),
            (Form::Vector(3), 4) => Some(4),
            _ => None,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalar = self.scalar.name();
        match self.form {
            Form::Vector(1) => f.write_str(scalar),
            Form::Vector(lanes) => write!(f, "{scalar}{lanes}"),
            Form::Matrix(rows) => write!(f, "{scalar}{rows}x{rows}"),
            Form::Quaternion => write!(f, "quat{}", &scalar[..1]),
        }
    }
}

impl fmt::Debug for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A name that is not in the dtype table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownDtype(String);

impl fmt::Display for UnknownDtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` is not a dtype; use bool, char, uchar, short, ushort, int, uint, half, float or double, alone or \
             with 2, 3 or 4 components (uchar4), int64, uint64, bfloat16, bfloat162, a matrix (float4x4) or a \
             quaternion (quatf)",
            self.0
        )
    }
}

impl std::error::Error for UnknownDtype {}

impl FromStr for Dtype {
    type Err = UnknownDtype;

    fn from_str(name: &str) -> Result<Self, UnknownDtype> {
        Self::all().find(|dtype| dtype.to_string() == name).ok_or_else(|| UnknownDtype(name.to_owned()))
    }
}

impl TryFrom<String> for Dtype {
    type Error = UnknownDtype;

    fn try_from(name: String) -> Result<Self, UnknownDtype> {
        name.parse()
    }
}

impl From<Dtype> for String {
    fn from(dtype: Dtype) -> Self {
        dtype.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_every_family() {
        assert_eq!(Dtype::all().count(), 10 * 4 + 2 + 2 + 6 + 3);
        for (name, size) in [("uchar4", 4), ("half3", 6), ("uint64", 8), ("double3x3", 72), ("quath", 8)] {
            assert_eq!(name.parse::<Dtype>().unwrap().size(), size);
        }
        assert!("int644".parse::<Dtype>().is_err());
    }

    #[test]
    fn only_wide_triples_have_a_texel_format() {
        let channels = |name: &str| name.parse::<Dtype>().unwrap().texel_channels();
        assert_eq!(["float3", "uint3", "half2", "char"].map(channels), [Some(4), Some(4), Some(2), Some(1)]);
        assert_eq!(["uchar3", "half3", "double", "float2x2", "quatf", "bfloat16"].map(channels), [None; 6]);
    }
}
