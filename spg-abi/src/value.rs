//! Values whose type is known only at run time.

use std::path::Path;
use std::sync::Arc;

use crate::{Class, Dtype, Number};

/// A value input from a scene, the command line or a script.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A scalar, vector, matrix or quaternion, or an array of them.
    Numbers(Numbers),
    /// Text.
    Token(Arc<str>),
    /// A file that a scene names.
    Asset {
        /// Where it was found, or the name as written if it was not.
        path: Arc<Path>,
        /// Its contents, or why they cannot be had, which matters only to a node that asks for them.
        bytes: Result<Arc<[u8]>, Arc<str>>,
    },
}

/// One element of a dtype or an array of them, packed. Cloning shares the bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Numbers {
    dtype: Dtype,
    is_array: bool,
    bytes: Arc<[u8]>,
}

impl Numbers {
    /// Packed elements. `None` unless `bytes` holds exactly one or, for an array, any whole number of them.
    pub fn from_bytes(dtype: Dtype, is_array: bool, bytes: impl Into<Arc<[u8]>>) -> Option<Self> {
        let bytes = bytes.into();
        let whole = if is_array { bytes.len().is_multiple_of(dtype.size()) } else { bytes.len() == dtype.size() };
        whole.then_some(Self { dtype, is_array, bytes })
    }

    /// Converts components, and groups them into elements of `dtype`. Fractions truncate and unsigned types wrap.
    pub fn collect(dtype: Dtype, is_array: bool, components: impl IntoIterator<Item = Number>) -> Result<Self, String> {
        let scalar = dtype.scalar();
        let mut bytes = Vec::new();
        for number in components {
            let start = bytes.len();
            bytes.resize(start + scalar.size(), 0);
            number.write(scalar, &mut bytes[start..])?;
        }
        let count = bytes.len() / scalar.size();
        Self::from_bytes(dtype, is_array, bytes).ok_or_else(|| {
            let multiple = if is_array { "a multiple of " } else { "" };
            format!("`{dtype}` needs {multiple}{} numbers, but got {count}", dtype.components())
        })
    }

    /// Like [`collect`](Self::collect), but a number that would wrap, overflow or lose its fraction is an error.
    pub fn exact(dtype: Dtype, is_array: bool, components: impl IntoIterator<Item = Number>) -> Result<Self, String> {
        let scalar = dtype.scalar();
        let keep = |number: Number| {
            number.kept_as(scalar).ok_or_else(|| match number {
                Number::Float(float) if float.fract().abs() > 0.0 && scalar.class() != Class::Float => {
                    format!("{number} has a fraction, which `{}` cannot hold", scalar.name())
                }
                _ => format!("{number} does not fit in `{}`", scalar.name()),
            })
        };
        let kept: Result<Vec<Number>, String> = components.into_iter().map(keep).collect();
        Self::collect(dtype, is_array, kept?)
    }

    /// The type of each element.
    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    /// Whether it is an array, of any length.
    pub fn is_array(&self) -> bool {
        self.is_array
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    /// The packed elements.
    pub fn bytes(&self) -> &Arc<[u8]> {
        &self.bytes
    }

    /// Every component of every element; a matrix's row by row.
    pub fn components(&self) -> impl ExactSizeIterator<Item = Number> {
        let scalar = self.dtype.scalar();
        self.bytes.chunks_exact(scalar.size()).map(move |bytes| Number::read(scalar, bytes))
    }
}
