//! A kernel's types, with the place of every byte.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Dtype, Form, Location, ResourceType, Scalar};

/// The type of a parameter or field, as the compiler laid it out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Type {
    /// A scalar (one lane) or a vector. `lane_size` is the scalar's size, but 4 for a Slang `bool`.
    Vector { scalar: Scalar, lanes: usize, lane_size: usize },
    /// A matrix whose entry (r, c), as the kernel indexes it, is at `r * row_stride + c * column_stride`.
    Matrix { scalar: Scalar, rows: usize, columns: usize, row_stride: usize, column_stride: usize },
    /// `length` elements, `stride` bytes apart.
    Array { element: Box<Type>, length: usize, stride: usize },
    /// An enumeration.
    Enum(EnumType),
    /// A struct, or the contents of a uniform block.
    Struct(StructType),
    /// Bytes of which only the count is known: a union, a bit field, a parameter of bare PTX.
    Opaque { name: String, size: usize },
    /// A pointer, handle, texture, buffer or sampler.
    Resource(ResourceType),
}

/// An enumeration.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EnumType {
    /// Its name, with its namespaces.
    pub name: String,
    /// The integer that holds it.
    pub scalar: Scalar,
    /// Each name with its value; a `uint64` beyond `i64` keeps its bits.
    pub variants: Vec<(String, i64)>,
}

/// A struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StructType {
    /// Its name, with its namespaces.
    pub name: String,
    /// Its comment.
    pub docs: String,
    /// Where it is defined.
    pub location: Location,
    /// Its size in bytes, trailing padding included.
    pub size: usize,
    /// Its alignment in bytes.
    pub align: usize,
    /// Its fields in the order of declaration.
    pub fields: Vec<Field>,
}

/// A parameter of a kernel or a member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// Its name in the kernel; empty for an unnamed parameter.
    pub name: String,
    /// Its declaration as written, such as `const float* weights`.
    pub declaration: String,
    /// Its comment.
    pub docs: String,
    /// Where it is declared.
    pub location: Location,
    /// Bytes from the start of the struct or, for a parameter, of the launch's data.
    pub offset: usize,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: Type,
}

impl Field {
    /// A field of which no source is known.
    pub fn bare(name: &str, offset: usize, ty: Type) -> Self {
        let declaration = format!("{ty} {name}").trim_end().to_owned();
        Self { name: name.to_owned(), declaration, docs: String::new(), location: Location::default(), offset, ty }
    }
}

impl Type {
    /// A dtype laid out without padding.
    pub fn packed(dtype: Dtype) -> Self {
        let (scalar, lane_size) = (dtype.scalar(), dtype.scalar().size());
        match dtype.form() {
            Form::Matrix(rows) => {
                let rows = usize::from(rows);
                Self::Matrix { scalar, rows, columns: rows, row_stride: rows * lane_size, column_stride: lane_size }
            }
            Form::Vector(_) | Form::Quaternion => Self::Vector { scalar, lanes: dtype.components(), lane_size },
        }
    }

    /// The dtype with the same components, whatever the padding and order here.
    pub fn dtype(&self) -> Option<Dtype> {
        match *self {
            Self::Vector { scalar, lanes, .. } => Dtype::new(scalar, Form::Vector(lanes.try_into().ok()?)),
            Self::Matrix { scalar, rows, columns, .. } if rows == columns => {
                Dtype::new(scalar, Form::Matrix(rows.try_into().ok()?))
            }
            _ => None,
        }
    }

    /// The bytes from its start to the end of its last part. A Slang resource takes none.
    pub fn size(&self) -> usize {
        match self {
            Self::Vector { lanes, lane_size, .. } => lanes * lane_size,
            Self::Matrix { scalar, rows, columns, row_stride, column_stride } => {
                rows.saturating_sub(1) * row_stride + columns.saturating_sub(1) * column_stride + scalar.size()
            }
            Self::Array { length, stride, .. } => length.saturating_mul(*stride),
            Self::Enum(enumeration) => enumeration.scalar.size(),
            Self::Struct(structure) => structure.size,
            Self::Opaque { size, .. } => *size,
            Self::Resource(ResourceType { descriptor: Some(_), .. }) => 0,
            Self::Resource(_) => size_of::<u64>(),
        }
    }

    /// Itself or, for an array of any depth, its elements.
    pub fn innermost(&self) -> &Self {
        if let Self::Array { element, .. } = self { element.innermost() } else { self }
    }

    /// Whether a resource is in it at any depth.
    pub fn holds_resources(&self) -> bool {
        match self {
            Self::Resource(_) => true,
            Self::Array { element, .. } => element.holds_resources(),
            Self::Struct(structure) => structure.fields.iter().any(|field| field.ty.holds_resources()),
            _ => false,
        }
    }

    /// The scalar that all its numbers share, and their count. `None` if they differ or it has other parts.
    pub fn uniform_scalars(&self) -> Option<(Scalar, usize)> {
        match self {
            Self::Vector { scalar, lanes, .. } => Some((*scalar, *lanes)),
            Self::Matrix { scalar, rows, columns, .. } => Some((*scalar, rows * columns)),
            Self::Enum(enumeration) => Some((enumeration.scalar, 1)),
            Self::Array { element, length, .. } => {
                element.uniform_scalars().map(|(scalar, count)| (scalar, count.saturating_mul(*length)))
            }
            Self::Struct(structure) => {
                let mut parts = structure.fields.iter().map(|field| field.ty.uniform_scalars());
                let first = parts.next()??;
                parts.try_fold(first, |(scalar, count), part| {
                    part.filter(|part| part.0 == scalar).map(|part| (scalar, count.saturating_add(part.1)))
                })
            }
            Self::Opaque { .. } | Self::Resource(_) => None,
        }
    }

    /// Calls `visit` with the offset and scalar of each number: in field order, and a matrix's row by row.
    pub fn for_each_number(&self, offset: usize, visit: &mut impl FnMut(usize, Scalar)) {
        match self {
            Self::Vector { scalar, lanes, lane_size } => {
                (0..*lanes).for_each(|lane| visit(offset + lane * lane_size, *scalar));
            }
            Self::Matrix { scalar, rows, columns, row_stride, column_stride } => {
                for row in 0..*rows {
                    (0..*columns).for_each(|column| visit(offset + row * row_stride + column * column_stride, *scalar));
                }
            }
            Self::Enum(enumeration) => visit(offset, enumeration.scalar),
            Self::Array { element, length, stride } => {
                (0..*length).for_each(|index| element.for_each_number(offset + index * stride, visit));
            }
            Self::Struct(structure) => {
                structure.fields.iter().for_each(|field| field.ty.for_each_number(offset + field.offset, visit));
            }
            Self::Opaque { .. } | Self::Resource(_) => {}
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector { scalar, lanes: 1, .. } => f.write_str(scalar.name()),
            Self::Vector { scalar, lanes, .. } if Dtype::new(*scalar, Form::Vector(2)).is_none() => {
                write!(f, "vector<{}, {lanes}>", scalar.name())
            }
            Self::Vector { scalar, lanes, .. } => write!(f, "{}{lanes}", scalar.name()),
            Self::Matrix { scalar, rows, columns, .. } => write!(f, "{}{rows}x{columns}", scalar.name()),
            Self::Array { element, length, .. } => write!(f, "{element}[{length}]"),
            Self::Enum(EnumType { name, .. }) | Self::Struct(StructType { name, .. }) | Self::Opaque { name, .. } => {
                f.write_str(name)
            }
            Self::Resource(resource) => resource.fmt(f),
        }
    }
}
