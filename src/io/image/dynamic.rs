//! Images that a program holds in memory.

use bytemuck::Pod;
use image::{DynamicImage, ImageBuffer};
use spg_abi::{Class, Number, Scalar};
use spg_runtime::backing::{Backing, Holds};
use spg_runtime::{Api, Device, Element, Resource, Result};

use super::common;
use super::pixels::Pixels;
use crate::io::array::{HostArray, Request};
use crate::io::error::refusal;
use crate::io::memory::zeroed;

/// Puts an image into a new texture or buffer, converted to `T` as by [`load`](crate::io::load).
pub fn from_image<T: Element, B: Holds<T>, A: Api>(
    device: &Device<A>,
    image: &DynamicImage,
) -> Result<Resource<T, B, A>> {
    let mut pixels = common::black(image.width(), image.height(), image.color())?;
    let length = pixels.bytes.len();
    pixels.bytes.copy_from_slice(&image.as_bytes()[..length]);
    pixels.into_array(&Request::of::<T, B>()?, Vec::new())?.upload_typed(device)
}

/// Waits for all submitted work, and reads a resource of `uchar`, `ushort` or float components as an image.
///
/// One component is grey, and two are grey and alpha. Floats become `Rgb32F` or `Rgba32F`.
pub fn to_image<T: Element, B: Backing, A: Api>(resource: &Resource<T, B, A>) -> Result<DynamicImage> {
    Pixels::of(HostArray::download(&resource.into())?).and_then(dynamic)
}

fn dynamic(mut pixels: Pixels) -> Result<DynamicImage> {
    if pixels.scalar.class() == Class::Float {
        let channels = if pixels.channels.is_multiple_of(2) { 4 } else { 3 };
        pixels = pixels.converted(Scalar::Float, Number::kept_as)?.with_channels(channels)?;
    }
    let Pixels { width, height, channels, scalar, bytes } = pixels;
    macro_rules! image {
        ($variant:ident) => {
            ImageBuffer::from_raw(width as u32, height as u32, numbers(&bytes)?).map(DynamicImage::$variant)
        };
    }
    let image = match (scalar, channels) {
        (Scalar::Uchar, 1) => image!(ImageLuma8),
        (Scalar::Uchar, 2) => image!(ImageLumaA8),
        (Scalar::Uchar, 3) => image!(ImageRgb8),
        (Scalar::Uchar, _) => image!(ImageRgba8),
        (Scalar::Ushort, 1) => image!(ImageLuma16),
        (Scalar::Ushort, 2) => image!(ImageLumaA16),
        (Scalar::Ushort, 3) => image!(ImageRgb16),
        (Scalar::Ushort, _) => image!(ImageRgba16),
        (Scalar::Float, 3) => image!(ImageRgb32F),
        (Scalar::Float, _) => image!(ImageRgba32F),
        _ => None,
    };
    image.ok_or_else(|| {
        refusal(format!("an image cannot hold `{}` components", scalar.name()), "use `read` or `to_ndarray`")
    })
}

fn numbers<T: Pod>(bytes: &[u8]) -> Result<Vec<T>> {
    let mut numbers = zeroed(bytes.len() / size_of::<T>())?;
    bytemuck::cast_slice_mut(&mut numbers).copy_from_slice(bytes);
    Ok(numbers)
}
