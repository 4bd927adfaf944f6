//! The rules that turn the axes of a plain array into a dtype and a shape.

use spg_abi::npy::component_axes;
use spg_abi::{Backing, Dtype, Form, Number, Scalar};
use spg_runtime::Result;

use super::array::{HostArray, Request, convert, with_alpha};
use super::error::refusal;

/// Numbers as a file holds them: in memory order and little-endian, but not yet grouped into elements.
pub(super) struct Samples {
    pub(super) scalar: Scalar,
    pub(super) axes: Vec<usize>,
    pub(super) bytes: Vec<u8>,
}

impl Samples {
    /// Groups the numbers into elements, converted by value if `request` states another scalar.
    pub(super) fn into_array(mut self, request: &Request) -> Result<HostArray> {
        if self.needs_alpha(request) {
            // Only these two have a white of their own, whatever the array's numbers are.
            if let Some(scalar @ (Scalar::Uchar | Scalar::Ushort)) = request.dtype.map(Dtype::scalar) {
                self.bytes = convert(self.bytes, self.scalar, scalar, Number::kept_as)?;
                self.scalar = scalar;
            }
            self.bytes = with_alpha(&self.bytes, self.scalar)?;
            self.axes.pop();
            self.axes.push(4);
        }
        let (dtype, inner) = match request.dtype {
            Some(dtype) => (dtype, component_axes(dtype)),
            None => self.own_dtype(request)?,
        };
        let grouped = [inner, vec![dtype.components()]];
        let axes = grouped.iter().find_map(|inner| self.axes.strip_suffix(&inner[..])).ok_or_else(|| {
            refusal(
                format!("`{dtype}` needs a last axis of {}, but the shape is {:?}", dtype.components(), self.axes),
                "state another dtype or reshape the array",
            )
        })?;
        let description = request.describe(dtype, axes)?;
        let bytes = convert(self.bytes, self.scalar, dtype.scalar(), Number::kept_as)?;
        Ok(HostArray { description, bytes, warnings: Vec::new() })
    }

    /// Whether it is an RGB picture or volume, of which four components are wanted or are all that a texture can have.
    fn needs_alpha(&self, request: &Request) -> bool {
        let is_texel = |lanes| Dtype::new(self.scalar, Form::Vector(lanes)).and_then(Dtype::texel_channels).is_some();
        let wants_four = match request.dtype {
            Some(dtype) => dtype.form() == Form::Vector(4),
            None => request.backing.is_none_or(Backing::is_texture) && !is_texel(3) && is_texel(4),
        };
        wants_four && matches!(self.axes[..], [_, _, 3] | [_, _, _, 3])
    }

    /// The dtype that the shape implies, and the axes that its components take.
    fn own_dtype(&self, request: &Request) -> Result<(Dtype, Vec<usize>)> {
        let is_texture = request.backing.is_none_or(Backing::is_texture);
        match self.axes[..] {
            [_, _, lanes @ 1..=4] | [_, _, _, lanes @ 1..=4] if is_texture => {
                let scalar = self.scalar;
                Dtype::new(scalar, Form::Vector(lanes as u8)).map(|dtype| (dtype, vec![lanes])).ok_or_else(|| {
                    refusal(
                        format!("`{}` has no texture format", scalar.name()),
                        format!("state the dtype `int{lanes}` or `uint{lanes}` to convert it, or load it as a buffer"),
                    )
                })
            }
            _ => Ok((Dtype::of(self.scalar), vec![])),
        }
    }
}
