//! An image whose kind and pixels are known only at run time.

use std::marker::PhantomData;

use spg::by_name::{AnyResource, Backing, CustomPort, Description, Payload, pack, unpack};
use spg::{Api, Error, ErrorKind, HandOver, Result, Size2D};

use super::Image;
use super::format::{Format, Sample};
use super::pitched::PitchedRows;
use crate::error::invalid;

/// Kernels count bytes in 32 bits, with a sign.
const MAX_BYTES: usize = i32::MAX as usize;

/// Any [`Image`] on the API `A`, or a buffer of samples that is shaped `[height, width, channels]`, as OpenCV's are.
///
/// Python and scenes use it, and so does a node whose options choose the pixels of its result. In a graph,
/// `port.cast()` turns its port into that of a typed image, and back.
#[derive(Debug)]
pub struct AnyImage<A> {
    payload: Payload,
    /// What holds the pixels.
    pub(super) resource: AnyResource,
    pub(super) size: Size2D,
    pub(super) format: Format,
    pub(super) pitch: usize,
    api: PhantomData<A>,
}

impl<A: Api> AnyImage<A> {
    /// Shares the pixels of another image.
    pub fn new(image: &impl Image<Api = A>) -> Result<Self> {
        unpack(&pack(image)?)
    }

    /// Shares its pixels as the type of image that it is, such as `Buffer<uchar3, A>`.
    pub fn to<I: Image<Api = A>>(&self) -> Result<I> {
        unpack(&self.payload)
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> Size2D {
        self.size
    }

    /// From 1 to 4.
    pub fn channels(&self) -> usize {
        self.format.channels
    }

    /// The type of each channel.
    pub fn sample(&self) -> Sample {
        self.format.sample
    }
}

impl<A: Api> CustomPort for AnyImage<A> {
    fn pack(&self) -> Result<Payload> {
        Ok(self.payload.clone())
    }

    fn unpack(payload: &Payload) -> Result<Self> {
        let (resource, size, format, pitch) = match payload {
            Payload::Resource(resource) => {
                let (size, format) = size_and_format(resource.description())?;
                let pitch = resource.pitch_bytes().unwrap_or(size.width * format.pixel_bytes());
                (resource.clone(), size, format, pitch)
            }
            Payload::Composite(composite) if &*composite.name == "PitchedRows" => {
                let PitchedRows::<A> { bytes, pixel, size, pitch_bytes } = unpack(payload)?;
                let format = pixel.parse().ok().and_then(Format::of);
                let format =
                    format.ok_or_else(|| invalid(format!("`{pixel}` is not a pixel"), "name one like `uchar3`"))?;
                check_rows_fit(size, format, pitch_bytes, bytes.len())?;
                ((&bytes).into(), size, format, pitch_bytes)
            }
            _ => {
                return Err(invalid("expected an image, but got a composite or a value", "give a texture or an array"));
            }
        };
        check_size(size, pitch)?;
        if !pitch.is_multiple_of(format.sample.bytes()) {
            let message = format!("a pitch of {pitch} bytes cuts through the samples of an image with {format}");
            return Err(invalid(message, format!("make it a multiple of {}", format.sample.bytes())));
        }
        Ok(Self { payload: payload.clone(), resource, size, format, pitch, api: PhantomData })
    }
}

impl<A: Api, To: Api> HandOver<To> for AnyImage<A> {
    type Moved = AnyImage<To>;
}

pub(super) fn size_and_format(description: &Description) -> Result<(Size2D, Format)> {
    let refusal = |help: &str| invalid(format!("a {description} is not an image"), help);
    let format = description.element.dtype().and_then(Format::of);
    let format = format.ok_or_else(|| refusal("convert its samples to uint8, uint16, float16 or float32"))?;
    match (description.backing, description.shape.lengths()) {
        (Backing::Storage | Backing::Pitched | Backing::Tex2D, &[height, width]) => {
            Ok((Size2D { width, height }, format))
        }
        (Backing::Storage, &[height, width, channels @ 1..=4]) if format.channels == 1 => {
            Ok((Size2D { width, height }, format.with_channels(channels)))
        }
        (Backing::Storage, _) => Err(refusal("shape it as height × width, or height × width × up to 4 channels")),
        _ => Err(refusal("copy it into a 2D texture or a storage buffer")),
    }
}

fn check_rows_fit(Size2D { width, height }: Size2D, format: Format, pitch: usize, bytes: usize) -> Result<()> {
    let row = width.saturating_mul(format.pixel_bytes());
    if pitch < row {
        return Err(invalid(format!("a pitch of {pitch} bytes is less than a row of {row}"), "a pitch counts bytes"));
    }
    let needed = pitch.saturating_mul(height.saturating_sub(1)).saturating_add(row);
    if needed > bytes {
        let message =
            format!("{height} rows that are {pitch} bytes apart take {needed} bytes, but the buffer has {bytes}");
        return Err(invalid(message, "check the size, the pitch and the pixel's type"));
    }
    Ok(())
}

pub(super) fn check_size(Size2D { width, height }: Size2D, pitch: usize) -> Result<()> {
    if width == 0 || height == 0 {
        return Err(invalid(format!("an image of {width}×{height} has no pixels"), "make each side 1 or more"));
    }
    if pitch.saturating_mul(height) > MAX_BYTES {
        let message = format!("an image of {width}×{height} is over the limit of 2 GiB");
        return Err(Error::new(ErrorKind::Limit, message).with_help("work on it in parts"));
    }
    Ok(())
}
