//! The steps from a sensor's numbers to a picture.

use spg::by_name::{AnyResource, Backing, Description};
use spg::types::{float3, float3x3};
use spg::{Api, Buffer, Element, Frame, Result, Size2D};

use crate::demosaic::BayerPattern;
use crate::error::{check_finite, invalid};
use crate::image::{AnyImage, Color, Format, Image, Mono, Pixels, Sample, with_images};
use crate::kernels::correction_slang::{ColorMatrix, Levels, LinearToSrgb, LookUp, SrgbToLinear, UnpackMipi};

/// Unpacks MIPI's RAW10 or RAW12, given as rows of bytes, into `u16` from 0 to 1,023 or 4,095.
#[spg_macros::node]
pub fn unpack_mipi<I: Image<Pixel: Mono>>(
    cx: &mut Frame<I::Api>,
    packed: &I,
    /// 10 or 12.
    bits: u32,
    /// The pixels of a row, if it ends in padding.
    #[default(None)]
    width: Option<usize>,
) -> Result<AnyImage<I::Api>> {
    let input = Pixels::of(cx, packed)?;
    let is_bytes = input.format == Format { sample: Sample::Uint8, channels: 1 };
    input.require(is_bytes, "1 channel of uint8", "give the frame's bytes, shaped height × bytes of a row")?;
    let size = Size2D { width: unpacked_width(input.size.width, bits, width)?, ..input.size };
    let mut output = input.blank(cx, size, input.format.with_sample(Sample::Uint16))?;
    cx.launch_over(output.runs(), with_images!(UnpackMipi {}, input, output).with_depth(bits))?;
    output.finish(cx)
}

fn unpacked_width(row_bytes: usize, bits: u32, width: Option<usize>) -> Result<usize> {
    let group_pixels = match bits {
        10 => 4,
        12 => 2,
        _ => return Err(invalid(format!("`bits` is {bits}"), "give 10 or 12")),
    };
    let group_bytes = group_pixels + 1;
    let most = row_bytes / group_bytes * group_pixels;
    match width {
        Some(width) if width <= most => Ok(width),
        None if row_bytes.is_multiple_of(group_bytes) => Ok(most),
        Some(width) => Err(invalid(
            format!("`width` is {width}, but a row of {row_bytes} bytes holds {most} pixels of {bits} bits"),
            "check the width, the bits and the frame's shape",
        )),
        None => Err(invalid(
            format!("a row of {row_bytes} bytes is not whole groups of {group_bytes}, as RAW{bits} has them"),
            "give `width` if rows end in padding",
        )),
    }
}

/// Takes off the sensor's black level, and stretches what is left so that `white` becomes the type's own white.
///
/// That is 255, 65,535, or 1 for floats. An alpha stays as it is.
#[spg_macros::node]
pub fn black_level<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// One level; or four, for a mosaic's 2×2 row by row; or three, for red, green and blue.
    black: &[f32],
    /// The level at which the sensor saturates, such as 1023 for 10 bits. Without it, nothing is stretched.
    #[default(None)]
    white: Option<f32>,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let (black, gain) = black_and_gain(input.format, black, white)?;
    levels(cx, &input, black, gain)?.finish(cx)
}

fn black_and_gain(format: Format, black: &[f32], white: Option<f32>) -> Result<([f32; 4], [f32; 4])> {
    check_finite("black", black)?;
    check_finite("white", white.as_slice())?;
    let count = if format.channels == 1 { 4 } else { format.channels.min(3) };
    if black.len() != 1 && black.len() != count {
        let message = format!("`black` has {} levels, for an image with {format}", black.len());
        return Err(invalid(message, format!("give 1 or {count}")));
    }
    let (mut levels, mut gains) = ([0.0; 4], [1.0; 4]);
    for (index, &level) in black.iter().cycle().take(count).enumerate() {
        levels[index] = level;
        let Some(white) = white else { continue };
        if white <= level {
            return Err(invalid(format!("`white` is {white}, but `black` is {level}"), "give a white above the black"));
        }
        gains[index] = format.sample.white() / (white - level);
    }
    Ok((levels, gains))
}

/// Multiplies red, green and blue by their gains, in a colour image or in a mosaic.
#[spg_macros::node]
pub fn white_balance<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// For red, green and blue.
    gains: float3,
    /// The colours of the top left 2×2, if the image is a mosaic.
    #[default(None)]
    pattern: Option<BayerPattern>,
) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let float3 { x: red, y: green, z: blue } = gains;
    check_finite("gains", &[red, green, blue])?;
    let mut gain = [red, green, blue, 1.0];
    if let Some(pattern) = pattern {
        input.require(input.format.channels == 1, "1 channel", "leave out `pattern` unless it is a mosaic")?;
        gain = [green; 4];
        gain[pattern.red()] = red;
        gain[3 - pattern.red()] = blue;
    } else {
        input.require(input.format.channels >= 3, "3 or 4 channels", "give `pattern` for a mosaic")?;
    }
    levels(cx, &input, [0.0; 4], gain)?.finish(cx)
}

fn levels<A: Api>(cx: &mut Frame<A>, input: &Pixels<A>, black: [f32; 4], gain: [f32; 4]) -> Result<Pixels<A>> {
    let mut output = input.blank(cx, input.size, input.format)?;
    cx.launch_over(output.runs(), with_images!(Levels { black: black.into(), gain: gain.into() }, input, output))?;
    Ok(output)
}

/// Multiplies each pixel's red, green and blue by a matrix, as OpenCV's `transform` does. An alpha stays as it is.
#[spg_macros::node]
pub fn color_matrix<I: Image<Pixel: Color>>(
    cx: &mut Frame<I::Api>,
    rgb: &I,
    /// Its first row gives red.
    matrix: float3x3,
) -> Result<I::Like> {
    check_finite("matrix", matrix.rows.as_flattened())?;
    let input = Pixels::of(cx, rgb)?;
    input.require_color()?;
    let mut output = input.blank(cx, input.size, input.format)?;
    cx.launch_over(output.runs(), with_images!(ColorMatrix { matrix }, input, output))?;
    output.finish(cx)
}

/// Applies the sRGB curve to linear light, where white is 255, 65,535, or 1 for floats. An alpha stays as it is.
#[spg_macros::node]
pub fn linear_to_srgb<I: Image>(cx: &mut Frame<I::Api>, image: &I) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let mut output = input.blank(cx, input.size, input.format)?;
    cx.launch_over(output.runs(), with_images!(LinearToSrgb {}, input, output))?;
    output.finish(cx)
}

/// Undoes the sRGB curve, where white is 255, 65,535, or 1 for floats. An alpha stays as it is.
#[spg_macros::node]
pub fn srgb_to_linear<I: Image>(cx: &mut Frame<I::Api>, image: &I) -> Result<I::Like> {
    let input = Pixels::of(cx, image)?;
    let mut output = input.blank(cx, input.size, input.format)?;
    cx.launch_over(output.runs(), with_images!(SrgbToLinear {}, input, output))?;
    output.finish(cx)
}

/// Replaces each sample of an image of integers by that row of a table, as OpenCV's `LUT` does.
///
/// The result has the table's type. Whole numbers in `int32` or in Python's list are saturated to the image's type
/// instead. A sample past the table's end gets its last row.
#[spg_macros::node]
pub fn look_up<I: Image>(
    cx: &mut Frame<I::Api>,
    image: &I,
    /// A buffer shaped `[rows]`, or `[rows, channels]` with a column for each channel. With columns, a grey image gets
    /// that many channels, as from a palette.
    table: &AnyResource,
) -> Result<AnyImage<I::Api>> {
    let input = Pixels::of(cx, image)?;
    input.require(!input.format.sample.is_float(), "samples of uint8 or uint16", "convert it first")?;
    let of_ints = (table.description().element == i32::TYPE).then_some(input.format.with_channels(1));
    let (rows, entry) = rows_and_entry(table.description(), of_ints)?;
    if entry.channels > 1 && input.format.channels > 1 {
        let help = "give the table one column, or one for each channel";
        input.require(input.format.channels == entry.channels, &format!("1 or {} channels", entry.channels), help)?;
    }
    let mut output = input.blank(cx, input.size, entry.with_channels(entry.channels.max(input.format.channels)))?;
    let table: Buffer<u8, I::Api> = table.as_bytes()?.try_into()?;
    let (table, last_row) = (table.buffer(), rows.min(1 << 16) as u32 - 1);
    let threads = output.runs();
    let kernel = with_images!(LookUp { table, last_row }, input, output);
    cx.launch_over(
        threads,
        kernel.with_table_channels(entry.channels as u32).with_is_table_of_ints(of_ints.is_some()),
    )?;
    output.finish(cx)
}

/// `of_ints` is the format that stands for the table's own.
fn rows_and_entry(table: &Description, of_ints: Option<Format>) -> Result<(usize, Format)> {
    let entry = table.element.dtype().and_then(Format::of).or(of_ints).filter(|_| table.backing == Backing::Storage);
    // OpenCV's tables have an axis of 1, before the rows or after them.
    let lengths = match table.shape.lengths() {
        &[1, rows] if rows > 4 => &[rows][..],
        &[1, rows, channels] | &[rows, 1, channels] => &[rows, channels],
        lengths => lengths,
    };
    match (lengths, entry) {
        (&[rows @ (1..)], Some(entry)) => Ok((rows, entry)),
        (&[rows @ (1..), channels @ 1..=4], Some(entry)) if entry.channels == 1 => {
            Ok((rows, entry.with_channels(channels)))
        }
        _ => Err(invalid(
            format!("a {table} is not a table"),
            "give a buffer of uint8, uint16, int32, float16 or float32, shaped rows or rows × up to 4 channels",
        )),
    }
}
