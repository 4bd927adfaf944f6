//! What the header of a `.npy` file says.

use spg_abi::npy::type_code;
use spg_abi::{Column, Scalar};
use spg_runtime::{Error, Result};

use super::literal::Literal;
use crate::io::error::refusal;
use crate::io::format::Format;
use crate::io::source::Source;
use crate::io::table::Record;

const MAX_HEADER_BYTES: usize = 1 << 16;
const BYTE_ORDERS: [char; 4] = ['<', '>', '|', '='];

pub(super) struct Header {
    pub(super) record: Record,
    pub(super) big_endian: Vec<Column>,
    pub(super) other_fields: Vec<String>,
    pub(super) axes: Vec<usize>,
    pub(super) is_fortran: bool,
}

impl Header {
    pub(super) fn read(source: &mut Source<'_>) -> Result<Self> {
        let text = read_text(source)?;
        let unknown = || Format::Npy.unsupported("its header describes no plain or structured dtype of numbers");
        let header = Literal::parse(&text).ok_or_else(unknown)?;
        let descr = header.get("descr").ok_or_else(unknown)?;
        if let Literal::Text(dtype) = descr
            && scalar_of(dtype).is_none()
        {
            return Err(no_number(dtype));
        }
        let (mut big_endian, mut other_fields) = (Vec::new(), Vec::new());
        let record = record_of(descr, &mut big_endian, &mut other_fields).ok_or_else(unknown)?;
        let big_endian = record.columns.iter().zip(big_endian).filter(|(_, is_big)| *is_big);
        let big_endian = big_endian.map(|(column, _)| column.clone()).collect();
        match (header.get("shape").and_then(Literal::lengths), header.get("fortran_order")) {
            (Some(axes), Some(&Literal::Bool(is_fortran))) => {
                Ok(Self { record, big_endian, other_fields, axes, is_fortran })
            }
            _ => Err(unknown()),
        }
    }
}

fn read_text(source: &mut Source<'_>) -> Result<String> {
    let mut read = |count| source.exactly(count)?.ok_or_else(|| Format::Npy.damaged("it ends within its header"));
    let length = match read(8)?[6] {
        1 => read(2)?,
        2 | 3 => read(4)?,
        other => {
            let cause = format!("it is version {other} of .npy, and 1 to 3 are known");
            return Err(refusal(cause, "save it with `numpy.save`"));
        }
    };
    let length = length.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > MAX_HEADER_BYTES {
        return Err(Format::Npy.unsupported(format_args!("a header over the limit of {MAX_HEADER_BYTES} bytes")));
    }
    Ok(String::from_utf8_lossy(&read(length)?).into_owned())
}

/// `None` if `descr` holds objects, or is no dtype. `big_endian` gains an entry for each column,
/// and `other_fields` the name of each field that has none.
fn record_of(descr: &Literal, big_endian: &mut Vec<bool>, other_fields: &mut Vec<String>) -> Option<Record> {
    let mut record = Record::default();
    match descr {
        Literal::Text(dtype) => match scalar_of(dtype) {
            Some(scalar) => {
                record.push("", scalar, &[]);
                big_endian.push(dtype.starts_with('>'));
            }
            None => record.size = size_of_other(dtype)?,
        },
        Literal::List(fields) => {
            for field in fields {
                let Literal::List(parts) = field else { return None };
                let (name, descr, axes) = match &parts[..] {
                    [Literal::Text(name), descr] => (name, descr, Vec::new()),
                    [Literal::Text(name), descr, axes] => (name, descr, axes.lengths()?),
                    _ => return None,
                };
                let Record { columns, size } = record_of(descr, big_endian, other_fields)?.repeated(&axes)?;
                other_fields.extend((columns.is_empty() && !name.is_empty()).then(|| name.clone()));
                let offset = record.size;
                record.size = offset.checked_add(size)?;
                record.columns.extend(columns.into_iter().map(|column| column.within(name, offset)));
            }
        }
        _ => return None,
    }
    Some(record)
}

fn scalar_of(dtype: &str) -> Option<Scalar> {
    Scalar::ALL.into_iter().find(|scalar| type_code(*scalar) == dtype.trim_start_matches(BYTE_ORDERS))
}

/// The size of padding, text, a time or a complex number, which a record passes over.
fn size_of_other(dtype: &str) -> Option<usize> {
    let code = dtype.trim_start_matches(BYTE_ORDERS);
    let count: u16 = code.strip_prefix(['V', 'S', 'U', 'M', 'm', 'c'])?.split('[').next()?.parse().ok()?;
    Some(usize::from(count) * if code.starts_with('U') { 4 } else { 1 })
}

fn no_number(dtype: &str) -> Error {
    let held = match dtype.trim_start_matches(BYTE_ORDERS).chars().next() {
        Some('c') => "complex numbers",
        Some('O') => "pickled objects",
        Some('S' | 'U' | 'a') => "text",
        Some('M' | 'm') => "times",
        _ => "items",
    };
    refusal(
        format!("it holds {held} of the unsupported NumPy dtype `{dtype:.80}`"),
        "save booleans, integers or floats of up to 64 bits, as `array.astype(numpy.float32)` does",
    )
}
