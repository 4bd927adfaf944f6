//! A resource's contents on the host, and conversions between scalars.

#![cfg_attr(
    not(any(feature = "image", feature = "npy")),
    allow(unreachable_pub, dead_code, reason = "only files make these public, and have layers")
)]

use spg_abi::{Backing, Description, Dtype, ElementType, Form, Number, Scalar, Shape};
use spg_runtime::backing::Holds;
use spg_runtime::by_name::{AnyDevice, AnyResource};
use spg_runtime::{Api, Device, Element, Error, Resource, Result};

use super::error::{invalid, refusal};
use super::memory::zeroed;

/// What a file is wanted as.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The backing, or `None` for a texture of whatever rank the file has.
    pub backing: Option<Backing>,
    /// The dtype, or `None` for the file's own.
    pub dtype: Option<Dtype>,
    /// An EXR's layer or channel, or the number of a TIFF's page. `None` is the main picture.
    pub layer: Option<String>,
    /// The fields of a point cloud that become its columns. If empty, they are x, y, z and intensity.
    pub fields: Vec<String>,
    /// The shape, in memory order, of a file that has no header. Such a file needs a `dtype` too.
    pub raw_shape: Option<Shape>,
}

/// The packed elements of a resource.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostArray {
    /// The resource that they fit.
    pub description: Description,
    /// Row by row, without padding.
    pub bytes: Vec<u8>,
    /// What of the file was left out.
    pub warnings: Vec<String>,
}

pub(super) fn dtype_of(element: ElementType) -> Result<Dtype> {
    element
        .dtype()
        .ok_or_else(|| refusal(format!("`{element}` is not a dtype"), "only a `.npy` file holds structs and arrays"))
}

impl HostArray {
    #[doc(hidden)]
    pub fn new(description: Description, bytes: Vec<u8>) -> Self {
        assert_eq!(bytes.len(), description.bytes(), "the bytes must fill the {description}");
        Self { description, bytes, warnings: Vec::new() }
    }

    /// Makes a resource with these contents.
    pub fn upload(&self, device: &AnyDevice) -> Result<AnyResource> {
        let resource = device.allocate(&self.description)?;
        resource.write(&self.bytes).map(|()| resource)
    }

    pub(super) fn upload_typed<T: Element, B: Holds<T>, A: Api>(&self, to: &Device<A>) -> Result<Resource<T, B, A>> {
        self.upload(&to.into())?.try_into()
    }

    pub(super) fn download(resource: &AnyResource) -> Result<Self> {
        Ok(Self { description: *resource.description(), bytes: resource.read()?, warnings: Vec::new() })
    }
}

impl Request {
    /// What a resource of `T` in `B` needs.
    pub(super) fn of<T: Element, B: Holds<T>>() -> Result<Self> {
        Ok(Self { backing: Some(B::KIND), dtype: Some(dtype_of(T::TYPE)?), ..Self::default() })
    }

    pub(super) fn describe(&self, dtype: Dtype, axes: &[usize]) -> Result<Description> {
        let backing = match (self.backing, axes.len()) {
            (Some(backing), count) if backing.axes().is_none_or(|wanted| wanted == count) => backing,
            (Some(backing), count) => {
                let wanted = backing.axes().unwrap_or(count);
                return Err(invalid(format!(
                    "a {backing} has {wanted} axes, but its `{dtype}` elements have the shape {axes:?}"
                )));
            }
            (None, 1) => Backing::Tex1D,
            (None, 2) => Backing::Tex2D,
            (None, 3) => Backing::Tex3D,
            (None, _) => {
                return Err(refusal(
                    format!("a texture has 1 to 3 axes, but its `{dtype}` elements have the shape {axes:?}"),
                    "load it as a buffer",
                ));
            }
        };
        if backing.has_format() && dtype.texel_channels().is_none() {
            return Err(no_texel_format(dtype));
        }
        if backing.is_texture() && axes.contains(&0) {
            return Err(refusal(format!("its shape {axes:?} holds no texel"), "only a buffer may be empty"));
        }
        Ok(Description { element: dtype.into(), backing, shape: shape_of(axes)? })
    }
}

pub(super) fn shape_of(axes: &[usize]) -> Result<Shape> {
    Shape::new(axes).ok_or_else(|| {
        refusal(format!("it has {} axes, and a buffer at most {}", axes.len(), Shape::MAX_AXES), "reshape it")
    })
}

fn no_texel_format(dtype: Dtype) -> Error {
    let narrower = match dtype.scalar() {
        Scalar::Double => Some(("float64", Scalar::Float, "float32")),
        Scalar::Int64 => Some(("int64", Scalar::Int, "int32")),
        Scalar::Uint64 => Some(("uint64", Scalar::Uint, "uint32")),
        _ => None,
    };
    match (dtype.form(), narrower) {
        (Form::Vector(_), Some((wide, scalar, narrow))) => {
            let fitting = Dtype::new(scalar, dtype.form()).unwrap_or(Dtype::of(scalar));
            refusal(
                format!("`{dtype}` ({wide}) has no texture format"),
                format!("state the dtype `{fitting}` to convert it, save it as {narrow}, or load it as a buffer"),
            )
        }
        (Form::Vector(_), None) => refusal(
            format!("`{dtype}` has no texture format"),
            format!("give it four components (`{}4`), or load it as a buffer", dtype.scalar().name()),
        ),
        _ => refusal(format!("`{dtype}` has no texture format"), "load it as a buffer"),
    }
}

/// The number that stands for white in an image.
pub(super) fn white(scalar: Scalar) -> f64 {
    match scalar {
        Scalar::Uchar => u8::MAX.into(),
        Scalar::Ushort => u16::MAX.into(),
        _ => 1.0,
    }
}

/// The bytes of an alpha that hides what is behind it.
pub(super) fn opaque(scalar: Scalar) -> Vec<u8> {
    let mut bytes = vec![0; scalar.size()];
    Number::Float(white(scalar)).write(scalar, &mut bytes).expect("every scalar holds its white");
    bytes
}

/// RGB pixels as opaque RGBA.
pub(super) fn with_alpha(rgb: &[u8], scalar: Scalar) -> Result<Vec<u8>> {
    let alpha = opaque(scalar);
    let mut rgba = zeroed(rgb.len() / 3 * 4)?;
    for (old, new) in rgb.chunks_exact(3 * alpha.len()).zip(rgba.chunks_exact_mut(4 * alpha.len())) {
        new[..old.len()].copy_from_slice(old);
        new[old.len()..].copy_from_slice(&alpha);
    }
    Ok(rgba)
}

/// Converts each number by `rule`, which gives `None` for one that the new scalar cannot stand for.
pub(super) fn convert(
    bytes: Vec<u8>,
    from: Scalar,
    to: Scalar,
    rule: impl Fn(Number, Scalar) -> Option<Number>,
) -> Result<Vec<u8>> {
    if from == to {
        return Ok(bytes);
    }
    let mut converted = zeroed(bytes.len() / from.size() * to.size())?;
    for (old, new) in bytes.chunks_exact(from.size()).zip(converted.chunks_exact_mut(to.size())) {
        let number = Number::read(from, old);
        rule(number, to).and_then(|fitted| fitted.write(to, new).ok()).ok_or_else(|| {
            refusal(
                format!("it holds the `{}` {number}, which `{}` cannot hold", from.name(), to.name()),
                "state a dtype that can, or convert the file",
            )
        })?;
    }
    Ok(converted)
}
