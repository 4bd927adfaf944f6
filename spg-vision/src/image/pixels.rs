//! An image as kernels see it: bytes in rows. `kernels/image.slang` is the other side.

use spg::by_name::{AnyFrame, AnyResource, Backing, Description, Payload, unpack};
use spg::types::{int2, uint4};
use spg::{Api, Buffer, Frame, Result, Size2D};

use super::Image;
use super::any::{AnyImage, check_size};
use super::format::Format;
use crate::error::invalid;
use crate::kernels::color_slang::{InputImage, OutputImage};
use crate::resources::copy;

pub(crate) struct Pixels<A> {
    pub(crate) size: Size2D,
    pub(crate) format: Format,
    /// The bytes from the start of one row to the start of the next.
    pub(crate) pitch: usize,
    pub(crate) bytes: Buffer<u8, A>,
    /// Whether the node's input was a texture, so that its result is one too.
    pub(crate) is_texture: bool,
    /// What `bytes` is a view of.
    resource: AnyResource,
}

impl<A: Api> Pixels<A> {
    /// Shares a buffer, and copies a texture.
    pub(crate) fn of(cx: &mut Frame<A>, image: &impl Image<Api = A>) -> Result<Self> {
        Self::of_any(cx, AnyImage::new(image)?)
    }

    fn of_any(cx: &mut Frame<A>, image: AnyImage<A>) -> Result<Self> {
        let AnyImage { mut resource, size, format, pitch, .. } = image;
        let is_texture = resource.description().backing.is_texture();
        if is_texture {
            resource = copy(cx, &resource, Backing::Storage)?;
        }
        Self { pitch, is_texture, ..Self::over(resource, size, format)? }.aligned(cx)
    }

    /// Copies a view that starts where the widest load cannot, as one after a header or of a region may.
    pub(super) fn aligned(mut self, cx: &mut Frame<A>) -> Result<Self> {
        if self.bytes.view(..0)?.reinterpret::<uint4>().is_err() {
            self.bytes = cx.convert(&self.bytes)?;
        }
        Ok(self)
    }

    /// A storage buffer of any shape, as packed rows.
    pub(crate) fn over(resource: AnyResource, size: Size2D, format: Format) -> Result<Self> {
        let pitch = size.width.saturating_mul(format.pixel_bytes());
        check_size(size, pitch)?;
        Ok(Self { size, format, pitch, bytes: resource.as_bytes()?.try_into()?, is_texture: false, resource })
    }

    /// A packed image for a kernel to fill, which will be [finished](Self::finish) as this one's kind.
    pub(crate) fn blank(&self, cx: &mut Frame<A>, size: Size2D, format: Format) -> Result<Self> {
        check_size(size, size.width.saturating_mul(format.pixel_bytes()))?;
        let description = Description { element: format.dtype().into(), backing: Backing::Storage, shape: size.into() };
        let buffer = AnyFrame::from(cx).create(&description)?;
        Ok(Self { is_texture: self.is_texture, ..Self::over(buffer, size, format)? })
    }

    /// The format of [`Image::Color`].
    pub(crate) fn color_format(&self) -> Format {
        self.format.with_channels(if self.is_texture { 4 } else { 3 })
    }

    /// The node's result. Pixels that no texture can hold stay in their buffer.
    pub(crate) fn finish<I: Image<Api = A>>(self, cx: &mut Frame<A>) -> Result<I> {
        let help = "give a buffer that is shaped height × width × channels as an `AnyImage`";
        unpack(&self.into_payload(cx)?).map_err(|error| error.context("the result").with_help(help))
    }

    fn into_payload(self, cx: &mut Frame<A>) -> Result<Payload> {
        if self.is_texture && self.format.fits_in_a_texture() {
            return copy(cx, &self.resource, Backing::Tex2D).map(Payload::Resource);
        }
        Ok(Payload::Resource(self.resource))
    }

    /// Refuses an image that is not as a node needs it. `wanted` follows "expected an image with".
    pub(crate) fn require(&self, is_fit: bool, wanted: &str, help: &str) -> Result<()> {
        if is_fit {
            return Ok(());
        }
        Err(invalid(format!("expected an image with {wanted}, but got one with {}", self.format), help))
    }

    pub(crate) fn require_color(&self) -> Result<()> {
        self.require(self.format.channels >= 3, "3 or 4 channels", "give RGB or RGBA")
    }

    /// The threads of a kernel that calls `fill` or `map` on this output.
    pub(crate) fn runs(&self) -> Size2D {
        let width = self.size.width;
        Size2D { width: if self.has_whole_fours() { width / 4 } else { width }, ..self.size }
    }

    /// The columns of four samples in `kernels/columns.slang`. The last may be cut short.
    pub(crate) fn columns(&self) -> usize {
        (self.size.width * self.format.channels).div_ceil(4)
    }

    /// How many tiles of so many columns and rows cover it.
    pub(crate) fn tiles(&self, columns: usize, rows: usize) -> Size2D {
        Size2D { width: self.columns().div_ceil(columns), height: self.size.height.div_ceil(rows) }
    }

    fn has_whole_fours(&self) -> bool {
        self.size.width.is_multiple_of(4)
    }

    /// Its `Format` in `kernels/format.slang`.
    pub(crate) fn code(&self) -> u32 {
        // No access is wider than four pixels or 16 bytes, so more alignment would only make more variants.
        let alignment = (self.pitch | (4 * self.format.pixel_bytes()) | 16).trailing_zeros();
        let Format { sample, channels } = self.format;
        sample as u32 | (channels as u32 - 1) << 2 | alignment << 4 | u32::from(self.has_whole_fours()) << 7
    }

    /// The field of a kernel that reads it, whose `inputFormat` must be its [`code`](Self::code).
    pub(crate) fn input(&self) -> InputImage<'_, A> {
        InputImage { bytes: self.bytes.buffer(), size: self.sides(), pitch: self.pitch as u32 }
    }

    /// The field of a kernel that writes it, whose `outputFormat` must be its [`code`](Self::code).
    pub(crate) fn output(&mut self) -> OutputImage<'_, A> {
        OutputImage { size: self.sides(), pitch: self.pitch as u32, bytes: self.bytes.buffer_mut() }
    }

    pub(crate) fn sides(&self) -> int2 {
        int2(self.size.width as i32, self.size.height as i32)
    }
}

/// Completes a launch struct with its fields `input` and `output`, and their formats.
macro_rules! with_images {
    ($($kernel:ident)::+ { $($fields:tt)* }, $input:expr, $output:expr) => {{
        let output_format = $output.code();
        $($kernel)::+ { input: $input.input(), output: $output.output(), $($fields)* }
            .with_input_format($input.code())
            .with_output_format(output_format)
    }};
}
pub(crate) use with_images;
