//! Writing NumPy's `.npy` files.

use std::io::{Result, Write};

use crate::{Class, Description, Dtype, ElementType, Form, Scalar};

const PREFIX: &[u8] = b"\x93NUMPY\x01\x00";

/// Writes a resource's packed bytes. An element that is no dtype is its bytes, along one more axis.
pub fn write(description: &Description, bytes: &[u8], file: &mut impl Write) -> Result<()> {
    let (scalar, inner_axes) = match description.element {
        ElementType::Dtype(dtype) => (dtype.scalar(), component_axes(dtype)),
        other => (Scalar::Uchar, vec![other.size()]),
    };
    let axes = [description.shape.lengths(), &inner_axes].concat();
    if scalar != Scalar::Bfloat16 {
        return file.write_all(&header(scalar, &axes)).and_then(|()| file.write_all(bytes));
    }
    // NumPy has no bfloat16, which is the upper half of a float.
    let floats = bytes.as_chunks().0.iter().flat_map(|&[low, high]| [0, 0, low, high]);
    file.write_all(&header(Scalar::Float, &axes).into_iter().chain(floats).collect::<Vec<u8>>())
}

fn header(scalar: Scalar, axes: &[usize]) -> Vec<u8> {
    let shape = match axes {
        [only] => format!("{only},"),
        _ => axes.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
    };
    let order = if scalar.size() == 1 { '|' } else { '<' };
    let code = type_code(scalar);
    let text = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    // The data starts at a multiple of 64 bytes, after a line feed.
    let before = PREFIX.len() + size_of::<u16>();
    let width = (before + text.len() + 1).next_multiple_of(64) - before - 1;
    let text = format!("{text:width$}\n");
    [PREFIX, &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// NumPy's letter and size for a scalar, such as `f4`.
pub fn type_code(scalar: Scalar) -> String {
    let kind = match scalar.class() {
        _ if scalar == Scalar::Bool => 'b',
        Class::Float => 'f',
        Class::Signed => 'i',
        Class::Unsigned => 'u',
    };
    format!("{kind}{}", scalar.size())
}

/// The axes that a dtype adds after those of a resource.
pub fn component_axes(dtype: Dtype) -> Vec<usize> {
    match dtype.form() {
        Form::Vector(1) => Vec::new(),
        Form::Matrix(rows) => vec![rows.into(); 2],
        Form::Vector(_) | Form::Quaternion => vec![dtype.components()],
    }
}
