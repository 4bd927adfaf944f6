//! An image whose rows have gaps between them, on either API.

use std::marker::PhantomData;

use spg::by_name::{AnyResource, CustomPort, Payload, pack};
use spg::{Api, Buffer, Element, HandOver, Result, Size2D};

use super::any::AnyImage;
use super::format::Format;
use super::pixel::Pixel;
use crate::error::invalid;

/// Rows of `P` that start a fixed number of bytes apart, as a camera or a decoder leaves them.
#[derive(Debug)]
pub struct Pitched<P, A: Api>(AnyImage<A>, PhantomData<P>);

/// An image whose rows have gaps between them.
#[derive(spg_macros::Composite)]
pub(super) struct PitchedRows<A: Api> {
    pub(super) bytes: Buffer<u8, A>,
    /// The name of a dtype.
    #[param]
    pub(super) pixel: String,
    #[param]
    pub(super) size: Size2D,
    #[param]
    pub(super) pitch_bytes: usize,
}

impl<P: Pixel, A: Api> Pitched<P, A> {
    const FORMAT: Format = Format { sample: P::SAMPLE, channels: P::CHANNELS };

    /// Shares the bytes of a buffer, whatever its elements. The last row needs no gap after it.
    ///
    /// A pitch that is a multiple of 16 is the fastest.
    pub fn new<T: Element>(buffer: &Buffer<T, A>, size: Size2D, pitch_bytes: usize) -> Result<Self> {
        let bytes = AnyResource::from(buffer).as_bytes()?.try_into()?;
        let rows = PitchedRows::<A> { bytes, pixel: Self::FORMAT.dtype().to_string(), size, pitch_bytes };
        Self::unpack(&pack(&rows)?)
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> Size2D {
        self.0.size()
    }

    /// The bytes from the start of one row to the start of the next.
    pub fn pitch_bytes(&self) -> usize {
        self.0.pitch
    }
}

impl<P: Pixel, A: Api> CustomPort for Pitched<P, A> {
    fn pack(&self) -> Result<Payload> {
        self.0.pack()
    }

    fn unpack(payload: &Payload) -> Result<Self> {
        let image = AnyImage::unpack(payload)?;
        if image.format != Self::FORMAT {
            let message = format!("expected an image with {}, but got one with {}", Self::FORMAT, image.format);
            return Err(invalid(message, "convert it first"));
        }
        Ok(Self(image, PhantomData))
    }
}

impl<P: Pixel, A: Api, To: Api> HandOver<To> for Pitched<P, A> {
    type Moved = Pitched<P, To>;
}
