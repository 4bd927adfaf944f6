//! A resource's contents on the host, and conversions between scalars.

#![cfg_attr(
    not(any(feature = "image", feature = "npy")),
    allow(unreachable_pub, reason = "only files have a raw layer")
)]

use spg_abi::{Backing, Description, Dtype, ElementType, Form, Number, Scalar, Shape};

use super::{Outcome, zeroed};
use crate::backing::Holds;
use crate::raw::{RawDevice, RawResource};
use crate::{Api, Device, Element, Error, ErrorKind, Resource, Result};

/// What a file is wanted as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// The backing, or `None` for a texture of whatever rank the file has.
    pub backing: Option<Backing>,
    /// The dtype, or `None` for the file's own.
    pub dtype: Option<Dtype>,
}

/// The packed elements of a resource.
#[derive(Clone, Debug, PartialEq)]
pub struct HostArray {
    /// The resource that they fit.
    pub description: Description,
    /// Row by row, without padding.
    pub bytes: Vec<u8>,
}

pub(super) fn dtype_of(element: ElementType) -> Outcome<Dtype> {
    element.dtype().ok_or_else(|| format!("`{element}` is not a dtype; reinterpret a buffer of numbers or vectors"))
}

pub(super) fn invalid(cause: String) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

impl HostArray {
    /// Waits for all submitted work, and reads `resource`.
    pub fn download(resource: &RawResource) -> Result<Self> {
        Ok(Self { description: *resource.description(), bytes: resource.read()? })
    }

    /// Makes a resource with these contents.
    pub fn upload(&self, device: &RawDevice) -> Result<RawResource> {
        let resource = device.allocate(&self.description)?;
        resource.write(&self.bytes).map(|()| resource)
    }

    pub(super) fn upload_typed<T: Element, B: Holds<T>, A: Api>(
        &self,
        device: &Device<A>,
    ) -> Result<Resource<T, B, A>> {
        Resource::from_raw(self.upload(device.raw())?)
    }
}

impl Request {
    /// What a resource of `T` in `B` needs.
    pub(super) fn of<T: Element, B: Holds<T>>() -> Result<Self> {
        Ok(Self { backing: Some(B::KIND), dtype: Some(dtype_of(T::TYPE).map_err(invalid)?) })
    }

    pub(super) fn describe(self, dtype: Dtype, axes: &[usize]) -> Outcome<Description> {
        let backing = match (self.backing, axes.len()) {
            (Some(backing), count) if backing.axes().is_none_or(|wanted| wanted == count) => backing,
            (Some(backing), count) => {
                let wanted = backing.axes().unwrap_or(count);
                return Err(format!(
                    "a {backing} has {wanted} axes, but its `{dtype}` elements have the shape {axes:?}"
                ));
            }
            (None, 1) => Backing::Tex1D,
            (None, 2) => Backing::Tex2D,
            (None, 3) => Backing::Tex3D,
            (None, _) => {
                return Err(format!(
                    "a texture has 1 to 3 axes, but its `{dtype}` elements have the shape {axes:?}; load it as a buffer"
                ));
            }
        };
        if backing.has_format() && dtype.texel_channels().is_none() {
            return Err(no_texel_format(dtype));
        }
        if backing.is_texture() && axes.contains(&0) {
            return Err(format!("its shape {axes:?} holds no texel; only a buffer may be empty"));
        }
        let shape = Shape::new(axes).ok_or_else(|| {
            format!("it has {} axes, and a buffer at most {}; reshape it", axes.len(), Shape::MAX_AXES)
        })?;
        Ok(Description { element: dtype.into(), backing, shape })
    }
}

fn no_texel_format(dtype: Dtype) -> String {
    let narrower = match dtype.scalar() {
        Scalar::Double => Some(("float64", Scalar::Float, "float32")),
        Scalar::Int64 => Some(("int64", Scalar::Int, "int32")),
        Scalar::Uint64 => Some(("uint64", Scalar::Uint, "uint32")),
        _ => None,
    };
    match (dtype.form(), narrower) {
        (Form::Vector(_), Some((wide, scalar, narrow))) => {
            let fitting = Dtype::new(scalar, dtype.form()).unwrap_or(Dtype::of(scalar));
            format!(
                "`{dtype}` ({wide}) has no texture format; state the dtype `{fitting}` to convert it, save it as \
                 {narrow}, or load it as a buffer"
            )
        }
        (Form::Vector(_), None) => format!(
            "`{dtype}` has no texture format; give it four components (`{}4`), or load it as a buffer",
            dtype.scalar().name()
        ),
        _ => format!("`{dtype}` has no texture format; load it as a buffer"),
    }
}

/// Converts each number by `rule`, which gives `None` for one that the new scalar cannot stand for.
pub(super) fn convert(
    bytes: Vec<u8>,
    from: Scalar,
    to: Scalar,
    rule: impl Fn(Number, Scalar) -> Option<Number>,
) -> Outcome<Vec<u8>> {
    if from == to {
        return Ok(bytes);
    }
    let mut converted = zeroed(bytes.len() / from.size() * to.size())?;
    for (old, new) in bytes.chunks_exact(from.size()).zip(converted.chunks_exact_mut(to.size())) {
        let number = Number::read(from, old);
        rule(number, to).and_then(|fitted| fitted.write(to, new).ok()).ok_or_else(|| {
            format!(
                "it holds the `{}` {number}, which `{}` cannot hold; state a dtype that can, or convert the file",
                from.name(),
                to.name()
            )
        })?;
    }
    Ok(converted)
}
