//! Reading NumPy's `.npy` files.

use std::io::Read;

use npyz::{DType, Endianness, NpyHeader, Order};
use spg_abi::Scalar;
use spg_abi::npy::type_code;
use spg_runtime::{Error, Result};

use super::array::{HostArray, Request};
use super::error::refusal;
use super::format::Format;
use super::memory::zeroed;
use super::samples::Samples;

const MAX_DATA_BYTES: u64 = 16 << 30;
const MAX_HEADER_BYTES: usize = 1 << 16;

/// `length` is the file's, where that is known before reading it.
pub(super) fn decode(mut file: impl Read, length: Option<u64>, request: &Request) -> Result<HostArray> {
    let head = read_plain_head(&mut file)?;
    let header = NpyHeader::from_reader(&head[..]).map_err(|_| Format::Npy.unsupported("its header does not parse"))?;
    let (scalar, is_big_endian) = scalar_of(&header.dtype())?;
    let axes: Vec<usize> = header.shape().iter().map(|&axis| axis as usize).collect();
    let left = length.map(|length| length.saturating_sub(head.len() as u64));
    let mut bytes = read_items(&mut file, left, &axes, scalar.size(), header.order() == Order::Fortran)?;
    if is_big_endian {
        bytes.chunks_exact_mut(scalar.size()).for_each(<[u8]>::reverse);
    }
    let mut array = Samples { scalar, axes, bytes }.into_array(request)?;
    let mut next = [0; 6];
    if file.read_exact(&mut next).is_ok() && head.starts_with(&next) {
        array.warnings.push("only the first of its arrays is read; save each in a file of its own".into());
    }
    Ok(array)
}

/// Everything before the data, and where the header's text starts in that.
pub(super) fn read_head(file: &mut impl Read) -> Result<(Vec<u8>, usize)> {
    let mut head = Vec::new();
    let mut read = |count: usize| {
        let start = head.len();
        head.resize(start + count, 0);
        file.read_exact(&mut head[start..]).map_err(|_| Format::Npy.damaged("it ends within its header"))?;
        Ok::<_, Error>(head[start..].to_vec())
    };
    let length = match read(8)?[6] {
        1 => read(2)?,
        2 | 3 => read(4)?,
        other => {
            return Err(refusal(
                format!("it is version {other} of .npy, and 1 to 3 are known"),
                "save it with `numpy.save`",
            ));
        }
    };
    let length = length.iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > MAX_HEADER_BYTES {
        return Err(Format::Npy.unsupported(format_args!("a header over the limit of {MAX_HEADER_BYTES} bytes")));
    }
    read(length)?;
    let start = head.len() - length;
    Ok((head, start))
}

/// `factors` are the size of an item and the length of each axis.
pub(super) fn check_size(factors: impl Iterator<Item = u64>) -> Result<()> {
    if factors.map(|factor| factor.max(1)).fold(1, u64::saturating_mul) <= MAX_DATA_BYTES {
        return Ok(());
    }
    Err(refusal(format!("its shape is over the limit of {} GiB for an array", MAX_DATA_BYTES >> 30), "split it"))
}

/// Items of `size` bytes, with the last axis varying fastest. `left` is what the file still holds, if that is known.
pub(super) fn read_items(
    file: &mut impl Read,
    left: Option<u64>,
    axes: &[usize],
    size: usize,
    is_fortran: bool,
) -> Result<Vec<u8>> {
    let needed = axes.iter().product::<usize>() * size;
    let too_short = || Format::Npy.damaged(format_args!("its shape {axes:?} needs {needed} bytes of data"));
    if left.is_some_and(|left| left < needed as u64) {
        return Err(too_short());
    }
    let mut bytes = zeroed(needed)?;
    file.read_exact(&mut bytes).map_err(|_| too_short())?;
    if is_fortran && needed > 0 { from_fortran_order(&bytes, axes, size) } else { Ok(bytes) }
}

/// The parser recurses and multiplies without care, so it gets only a harmless header.
fn read_plain_head(file: &mut impl Read) -> Result<Vec<u8>> {
    let (mut head, start) = read_head(file)?;
    let text = &head[start..];
    if text.iter().filter(|byte| b"{(".contains(byte)).count() > 2 || text.iter().filter(|it| **it == b'[').count() > 1
    {
        return Err(not_plain());
    }
    // Its only numbers are the size of an item and the length of each axis.
    let numbers = text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
    check_size(numbers.map(|digits| String::from_utf8_lossy(digits).parse().unwrap_or(u64::MAX)))?;
    // Python 2 wrote lengths as `3L`.
    for at in start..head.len() {
        if head[at] == b'L' && head[at - 1].is_ascii_digit() {
            head[at] = b' ';
        }
    }
    Ok(head)
}

fn not_plain() -> Error {
    refusal(
        "it holds records (a structured dtype), which are unsupported",
        "save one field, or stack the fields along a last axis; in Rust, load a buffer of the kernel's struct",
    )
}

fn scalar_of(dtype: &DType) -> Result<(Scalar, bool)> {
    let DType::Plain(plain) = dtype else { return Err(not_plain()) };
    let code = format!("{}{}", plain.type_char().to_str(), plain.size_field());
    let scalar = Scalar::ALL.into_iter().find(|scalar| type_code(*scalar) == code).ok_or_else(|| {
        let held = match plain.type_char().to_str() {
            "c" => "complex numbers",
            "O" => "pickled objects",
            "S" | "U" | "a" => "text",
            "M" | "m" => "times",
            _ => "items",
        };
        refusal(
            format!("it holds {held} of the unsupported NumPy dtype `{plain}`"),
            "save booleans, integers or floats of up to 64 bits, as `array.astype(numpy.float32)` does",
        )
    })?;
    Ok((scalar, plain.endianness() == Endianness::Big))
}

/// Reorders items whose first axis varies fastest so that the last does.
fn from_fortran_order(bytes: &[u8], axes: &[usize], item: usize) -> Result<Vec<u8>> {
    let strides: Vec<usize> = (0..axes.len()).map(|axis| axes[..axis].iter().product::<usize>() * item).collect();
    let (mut index, mut source) = (vec![0; axes.len()], 0);
    let mut reordered = zeroed(bytes.len())?;
    for target in reordered.chunks_exact_mut(item) {
        target.copy_from_slice(&bytes[source..source + item]);
        for axis in (0..axes.len()).rev() {
            index[axis] += 1;
            source += strides[axis];
            if index[axis] < axes[axis] {
                break;
            }
            index[axis] = 0;
            source -= axes[axis] * strides[axis];
        }
    }
    Ok(reordered)
}
