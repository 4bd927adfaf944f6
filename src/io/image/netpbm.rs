//! PGM and PPM files. Samples keep their values whatever the maxval is, since these files often hold a sensor's frames.
//!
//! The crate `image` stretches them to the whole range instead, so that a raw frame of 12 bits would lose its numbers.

use std::io::Write;

use spg_abi::{Dtype, Scalar};
use spg_runtime::{Error, Result};

use super::pixels::{Pixels, check_size};
use crate::io::array::{HostArray, Request};
use crate::io::error::refusal;
use crate::io::format::{BYTE_ORDER_MARK, Format};

pub(super) fn decode(format: Format, file: &[u8], request: &Request) -> Result<HostArray> {
    let (magic, mut rest) = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file).split_at(2);
    let mut header = || number(&mut rest).ok_or_else(|| format.damaged("its header lacks a width, height or maxval"));
    let (width, height, maxval) = (header()?, header()?, header()?);
    check_size(width, height)?;
    let scalar = match maxval {
        1..=255 => Scalar::Uchar,
        256..=65_535 => Scalar::Ushort,
        _ => return Err(format.damaged(format_args!("its maxval is {maxval}, and not from 1 to 65535"))),
    };
    let channels = if format == Format::Pgm { 1 } else { 3 };
    let (samples, size) = (width * height * channels, scalar.size());
    let is_text = matches!(magic, b"P2" | b"P3");
    // A sample of text takes a digit and a space.
    let least = samples * if is_text { 2 } else { size };
    if !is_text {
        rest = after_header(rest, least);
    }
    let too_short = || format.damaged(format_args!("it lacks some of the {samples} samples of {width}×{height}"));
    if rest.len() < least {
        return Err(too_short());
    }

    let mut pixels = Pixels::black(width, height, channels, scalar)?;
    for target in pixels.bytes.chunks_exact_mut(size) {
        let sample = if is_text { number(&mut rest) } else { rest.split_off(..size).map(big_endian) };
        let sample = sample.ok_or_else(too_short)?;
        if sample > maxval {
            return Err(over_maxval(sample, maxval));
        }
        target.copy_from_slice(&sample.to_le_bytes()[..size]);
    }
    let mut warnings = Vec::new();
    if !skip_blanks(rest).is_empty() {
        warnings.push("what follows its first picture is left out; save each in a file of its own".into());
    }

    let mut request = request.clone();
    if channels == 1 && request.backing.is_some_and(|backing| backing.axes().is_none()) {
        request.dtype.get_or_insert(Dtype::of(scalar));
    }
    pixels.scaled(maxval as f64, request.dtype.map_or(scalar, Dtype::scalar))?.into_array(&request, warnings)
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn over_maxval(sample: usize, maxval: usize) -> Error {
    refusal(
        format!("it has the sample {sample}, which is over its maxval of {maxval}"),
        "correct the maxval, or the order of the bytes: these files have the high byte first",
    )
}

/// What follows any spaces and comments.
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while text.trim_ascii_start().starts_with(b"#") {
        text = end_of_line(text.trim_ascii_start());
    }
    text.trim_ascii_start()
}

fn end_of_line(text: &[u8]) -> &[u8] {
    &text[text.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(text.len())..]
}

fn number(rest: &mut &[u8]) -> Option<usize> {
    *rest = skip_blanks(rest);
    let digits = rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    let is_whole = rest.first().is_none_or(|next| next.is_ascii_whitespace() || *next == b'#');
    str::from_utf8(digits).ok().filter(|_| is_whole)?.parse::<u32>().ok().map(|number| number as usize)
}

/// The samples follow the maxval and one blank. Some writers put more, which shows by what would be left over.
fn after_header(rest: &[u8], length: usize) -> &[u8] {
    let rest = if rest.starts_with(b"#") { end_of_line(rest) } else { rest };
    let blank = if rest.starts_with(b"\r\n") && rest.len() >= length + 2 { 2 } else { 1 };
    let usual = rest.get(blank..).unwrap_or_default();
    let (before, last) = rest.split_at(rest.len().saturating_sub(length));
    let is_left_over = !usual.get(length..).unwrap_or_default().trim_ascii().is_empty();
    if is_left_over && skip_blanks(before).is_empty() { last } else { usual }
}

pub(super) fn encode(format: Format, pixels: Pixels, file: &mut impl Write) -> Result<()> {
    let (magic, channels) = if format == Format::Pgm { ("P5", 1) } else { ("P6", 3) };
    let colour = |cause: Error| match cause.kind() {
        spg_runtime::ErrorKind::OutOfMemory => cause,
        _ => refusal("PGM holds only grey", "save a colour image as .ppm or .png"),
    };
    let Pixels { width, height, scalar, mut bytes, .. } = pixels.with_channels(channels).map_err(colour)?;
    bytes.chunks_exact_mut(scalar.size()).for_each(<[u8]>::reverse);
    writeln!(file, "{magic}\n{width} {height}\n{}", if scalar == Scalar::Uchar { 255 } else { 65_535 })?;
    Ok(file.write_all(&bytes)?)
}
