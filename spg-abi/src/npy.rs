//! Writing NumPy's `.npy` files. A struct is a record of a structured dtype.

use std::borrow::Cow;
use std::io::{Result, Write};

use crate::{Class, Description, Dtype, Form, Layout, Scalar};

/// Writes a resource's packed bytes, whose elements have this layout.
pub fn write(description: &Description, layout: &Layout, bytes: &[u8], file: &mut impl Write) -> Result<()> {
    let (descr, inner) = describe(layout);
    let shape = tuple(&[description.shape.lengths(), &inner].concat());
    let text = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}");
    // Only version 3 takes UTF-8, and its header's length has four bytes.
    let (prefix, width) =
        if text.is_ascii() && text.len() < 60_000 { (b"\x93NUMPY\x01\x00", 2) } else { (b"\x93NUMPY\x03\x00", 4) };
    // The data starts at a multiple of 64 bytes, after a line feed.
    let end = prefix.len() + width + text.len() + 1;
    let text = format!("{text}{}\n", " ".repeat(end.next_multiple_of(64) - end));

    let data = match description.element.dtype() {
        Some(dtype) if dtype.scalar() != Scalar::Bfloat16 => Cow::Borrowed(bytes),
        _ => {
            let mut data = Vec::new();
            data.try_reserve(bytes.len())?;
            bytes.chunks(description.element.size().max(1)).for_each(|element| pack(layout, element, &mut data));
            Cow::Owned(data)
        }
    };
    let length = (text.len() as u64).to_le_bytes();
    [prefix, &length[..width], text.as_bytes(), &data].iter().try_for_each(|part| file.write_all(part))
}

/// Adds the numbers of the element at the start of `bytes`, without padding.
fn pack(layout: &Layout, bytes: &[u8], data: &mut Vec<u8>) {
    match *layout {
        // NumPy has no bfloat16, which is the upper half of a float.
        Layout::Packed(dtype) if dtype.scalar() == Scalar::Bfloat16 => {
            data.extend(bytes[..dtype.size()].as_chunks().0.iter().flat_map(|&[low, high]| [0, 0, low, high]));
        }
        Layout::Packed(dtype) => data.extend_from_slice(&bytes[..dtype.size()]),
        Layout::WideBool => data.push(u8::from(bytes[..4] != [0; 4])),
        Layout::Array { element, length, stride } => {
            (0..length).for_each(|index| pack(element, &bytes[index * stride..], data));
        }
        Layout::Struct(members) => members.iter().for_each(|(_, offset, member)| pack(member, &bytes[*offset..], data)),
    }
}

/// NumPy's `descr` of a layout without its padding, and the axes that its arrays take.
pub fn describe(layout: &Layout) -> (String, Vec<usize>) {
    let plain = |scalar: Scalar| {
        let scalar = if scalar == Scalar::Bfloat16 { Scalar::Float } else { scalar };
        format!("'{}{}'", if scalar.size() == 1 { '|' } else { '<' }, type_code(scalar))
    };
    match *layout {
        Layout::Packed(dtype) => (plain(dtype.scalar()), component_axes(dtype)),
        Layout::WideBool => (plain(Scalar::Bool), Vec::new()),
        Layout::Array { element, length, .. } => {
            let (descr, inner) = describe(element);
            (descr, [vec![length], inner].concat())
        }
        Layout::Struct(members) => {
            let field = |(name, _, layout): &(&str, usize, Layout)| match describe(layout) {
                (descr, axes) if axes.is_empty() => format!("('{name}', {descr})"),
                (descr, axes) => format!("('{name}', {descr}, {})", tuple(&axes)),
            };
            (format!("[{}]", members.iter().map(field).collect::<Vec<_>>().join(", ")), Vec::new())
        }
    }
}

fn tuple(axes: &[usize]) -> String {
    match axes {
        [only] => format!("({only},)"),
        _ => format!("({})", axes.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")),
    }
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
