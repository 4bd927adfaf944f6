//! An array as the resource that a parameter would want. Whether it suits is then for the rule book to say.

use std::sync::Arc;

use parking_lot::Mutex;
use spg::raw::PortKind;
use spg_abi::{Backing, Description, Dtype, ElementType, Form, Rank, ResourceKind, Scalar, Shape, Type, rules};

use super::data::{Data, Owner, shape_of};
use super::item::Item;
use super::packing::Packing;
use super::view::View;
use crate::error::{Failure, Result, refusal};
use crate::gpu::not_contiguous;

/// How an array is used.
pub(crate) struct Use {
    pub(crate) description: Description,
    /// Only an array on the host is rearranged, since it is copied anyway.
    pub(crate) packing: Option<Arc<Packing>>,
    /// Whether it is a buffer that is read through a texture object, which only our own memory can have.
    pub(crate) is_fetched: bool,
}

pub(crate) fn for_parameter(array: &Data, declared: Option<&ResourceKind>, view: Option<&View>) -> Result<Use> {
    use ResourceKind::{SurfaceObject, Texture, TextureObject, TypedBuffer};
    refuse_pitch(array)?;
    let element = view.and_then(|view| view.element);
    let used = match (declared, declared.and_then(ResourceKind::elements)) {
        _ if matches!(array.item, Item::Geometry) || declared.is_some_and(ResourceKind::is_geometry) => {
            array.as_buffer().into()
        }
        (Some(TextureObject { rank: Some(Rank::Linear), .. }), _) => {
            Use { is_fetched: true, ..texel_buffer(array, Backing::Storage, element)?.into() }
        }
        (Some(TypedBuffer { .. }), _) => texel_buffer(array, Backing::Typed, element)?.into(),
        (Some(TextureObject { rank: None, .. }), _) if view.is_some_and(|view| !view.is_texture) => {
            Use { is_fetched: true, ..texel_buffer(array, Backing::Storage, element)?.into() }
        }
        (Some(kind @ (TextureObject { .. } | SurfaceObject { .. } | Texture { .. })), _) => {
            texture(array, kind.rank().map(Rank::backing), element)?.into()
        }
        _ if view.is_some_and(|view| view.is_texture) => texture(array, None, element)?.into(),
        (_, elements) => match (element, elements) {
            (Some(element), _) => regrouped(array, element)?.into(),
            (None, Some((element, stride))) => buffer(array, element, stride)?,
            (None, None) => array.as_buffer().into(),
        },
    };
    if let (Owner::Guest(guest), Some(kind)) = (&array.owner, declared)
        && used.description.backing == Backing::Storage
        && !guest.address.is_multiple_of(alignment(kind))
        && array.bytes() > 0
    {
        let message =
            format!("expected memory that is aligned to {} bytes, but got {:#x}", alignment(kind), guest.address);
        return Err(refusal(message, "copy it, as by `.clone()`, or slice it elsewhere"));
    }
    Ok(used)
}

/// A script declares nothing, so an image is a texture if the script's kernel `has_textures`.
pub(crate) fn for_script(array: &Data, view: Option<&View>, has_textures: bool) -> Result<Use> {
    if let Item::Record(_) = array.item {
        return Err(refusal("a script takes no structured array", "view it as bytes"));
    }
    refuse_pitch(array)?;
    let is_image = matches!(array.shape.lengths(), [_, _] | [_, _, 1..=4]);
    match view {
        None if is_image && has_textures => Ok(texture(array, None, None)?.into()),
        _ => for_parameter(array, None, view),
    }
}

/// A node takes the elements that its port declares. Otherwise it gets an image as it lies, and the rest as numbers.
pub(crate) fn for_node(array: &Data, view: Option<&View>, kind: &PortKind) -> Result<Use> {
    let is_image = |placed: &Description| placed.element.dtype().is_some() && placed.shape.lengths().len() == 2;
    let description = match (*kind, view) {
        (PortKind::Resource { element: ElementType::Dtype(dtype), backing }, _) => {
            let elements = regrouped(array, dtype)?;
            if array.shape.lengths().len() > 1 && without_last(&array.shape, dtype.components()).is_none() {
                return Err(refusal(format!("the rows of {array} are not `{dtype}`s"), "reshape it"));
            }
            checked(Description { backing, ..elements })?
        }
        (_, Some(View { is_texture: true, element, .. })) => texture(array, None, *element)?,
        (_, Some(View { element: Some(element), .. })) => regrouped(array, *element)?,
        (PortKind::Any, None) if has_rows_to_share(array) => {
            Description { backing: Backing::Pitched, ..texels(array, Some(2), None)? }
        }
        (PortKind::Any, None) => array.as_placed().filter(is_image).unwrap_or_else(|| array.as_buffer()),
        _ => array.as_buffer(),
    };
    Ok(description.into())
}

/// Other rows are packed by a copy: short ones are more likely a cloud's points, and only images have a pitch.
fn has_rows_to_share(array: &Data) -> bool {
    const SHORTEST_ROW: usize = 256;
    let is_image = matches!(array.item, Item::Number(Scalar::Uchar | Scalar::Ushort | Scalar::Half | Scalar::Float));
    array.pitch().is_some()
        && is_image
        && !array.is_misaligned()
        && array.bytes() / array.shape.lengths()[0] >= SHORTEST_ROW
}

fn refuse_pitch(array: &Data) -> Result<()> {
    array.pitch().map_or(Ok(()), |pitch| Err(not_contiguous(format!("rows that are {pitch} bytes apart"))))
}

impl From<Description> for Use {
    fn from(description: Description) -> Self {
        Self { description, packing: None, is_fetched: false }
    }
}

/// The last axis is the channels if there is one more than `wanted_axes`.
fn texels(array: &Data, wanted_axes: Option<usize>, element: Option<Dtype>) -> Result<Description> {
    let has_channels = |rest: &[usize]| rest.len() >= wanted_axes.unwrap_or(2);
    Ok(match (element, &array.item, array.shape.lengths()) {
        (Some(element), ..) => regrouped(array, element)?,
        (None, &Item::Number(scalar), &[ref rest @ .., channels @ 1..=4]) if has_channels(rest) => {
            let dtype = Dtype::new(scalar, Form::Vector(channels as u8)).unwrap_or(Dtype::of(scalar));
            Description { element: dtype.into(), backing: Backing::Storage, shape: shape_of(rest.iter().copied())? }
        }
        _ => array.as_buffer(),
    })
}

fn texture(array: &Data, wanted: Option<Backing>, element: Option<Dtype>) -> Result<Description> {
    let wanted_axes = wanted.and_then(Backing::axes);
    let texels = texels(array, wanted_axes, element)?;
    let backing = match (wanted, texels.shape.lengths().len()) {
        (Some(wanted), axes) if Some(axes) == wanted_axes => wanted,
        (_, 1) => Backing::Tex1D,
        (_, 2) => Backing::Tex2D,
        (_, 3) => Backing::Tex3D,
        _ => wanted.unwrap_or(Backing::Tex2D),
    };
    checked(Description { backing, ..texels })
}

/// The kernel does not show how many numbers it fetches at once.
fn texel_buffer(array: &Data, backing: Backing, element: Option<Dtype>) -> Result<Description> {
    match (element, array.shape.lengths()) {
        (Some(element), _) => checked(Description { backing, ..regrouped(array, element)? }),
        (None, [_, .., 2..=4]) => {
            let help = "say what a texel is, as in `spg.buffer(array, element=\"float4\")`";
            Err(refusal(format!("the last axis of {array} may or may not be a texel's channels"), help))
        }
        (None, _) => checked(Description { backing, ..array.as_buffer() }),
    }
}

/// With the elements that the caller has stated.
fn regrouped(array: &Data, element: Dtype) -> Result<Description> {
    let count = element.components();
    let flat = || array.shape.count().filter(|all| all.is_multiple_of(count)).map(|all| (all / count).into());
    match (&array.item, without_last(&array.shape, count).or_else(flat)) {
        (Item::Number(scalar), Some(shape)) if *scalar == element.scalar() => {
            Ok(Description { element: element.into(), backing: Backing::Storage, shape })
        }
        _ => Err(refusal(format!("{array} is not made of `{element}`"), "convert it, or state another element")),
    }
}

/// The last axes make an element if they hold just its numbers, or those and its padding, or a struct's bytes.
fn buffer(array: &Data, element: &Type, stride: usize) -> Result<Use> {
    if matches!(element, Type::Vector { lanes: 1, scalar, .. } if scalar.size() == stride) {
        let Item::Number(_) = array.item else { return Err(no_records(element)) };
        return Ok(array.as_buffer().into());
    }
    let is_struct = matches!(element.innermost(), Type::Struct(_) | Type::Opaque { .. });
    let uniform = element.uniform_scalars();
    let (shape, packing) = match array.item {
        Item::Geometry => (None, None),
        Item::Record(_) if !is_struct => return Err(no_records(element)),
        Item::Record(ref record) => {
            (Some(array.shape), Packing::of_records(element, stride, record, array.item.size())?)
        }
        Item::Number(given) => match uniform.filter(|(scalar, _)| *scalar == given) {
            Some((_, count)) => match without_last(&array.shape, count) {
                None if matches!(element, Type::Vector { lane_size, .. } if *lane_size == given.size()) => {
                    (without_last(&array.shape, stride / given.size()), None)
                }
                shape => (shape, Packing::of_numbers(element, stride, given)),
            },
            None if given == Scalar::Uchar && is_struct && !element.holds_resources() => {
                (without_last(&array.shape, stride), None)
            }
            None => (None, None),
        },
    };
    let Some(shape) = shape else { return Ok(array.as_buffer().into()) };
    if packing.is_some() && !matches!(array.owner, Owner::Host { .. }) {
        let message = format!("the kernel does not keep the numbers of `{element}` where {array} has them");
        return Err(refusal(message, "give a NumPy array, which is rearranged, or follow the layout of `spg reflect`"));
    }
    let dtype = element.dtype().filter(|dtype| dtype.size() == stride);
    let element = dtype.map_or_else(|| named(element, stride), ElementType::Dtype);
    Ok(Use { packing: packing.map(Arc::new), ..Description { element, backing: Backing::Storage, shape }.into() })
}

fn no_records(element: &Type) -> Failure {
    refusal(format!("expected numbers for `{element}`, but got a structured array"), "give one of its fields")
}

/// The shape without the fewest last axes that hold `count` numbers.
fn without_last(shape: &Shape, count: usize) -> Option<Shape> {
    let lengths = shape.lengths();
    let holds_them = |&kept: &usize| Shape::new(&lengths[kept..]).and_then(|last| last.count()) == Some(count);
    Shape::new(&lengths[..(0..=lengths.len()).rev().find(holds_them)?])
}

fn checked(description: Description) -> Result<Description> {
    rules::check_description(&description)?;
    Ok(description)
}

/// An element that is no dtype. Its name is kept for ever, once.
fn named(element: &Type, size: usize) -> ElementType {
    static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let (wanted, mut names) = (element.to_string(), NAMES.lock());
    let name = names.iter().copied().find(|name| *name == wanted).unwrap_or_else(|| *names.push_mut(wanted.leak()));
    ElementType::Other { name, size, holds_address: false }
}

/// What the kernel's loads and stores may rely on. A GPU is lost if they are wrong.
fn alignment(declared: &ResourceKind) -> usize {
    match declared {
        ResourceKind::Pointer { pointee: Some(pointee) } => match *pointee.innermost() {
            Type::Struct(ref structure) => structure.align,
            Type::Vector { lanes: 3, lane_size, .. } => lane_size,
            ref other => 1 << other.size().trailing_zeros().min(4),
        },
        ResourceKind::StructuredBuffer { stride, .. } => 1 << stride.trailing_zeros().clamp(2, 4),
        ResourceKind::ByteAddressBuffer => 4,
        _ => 1,
    }
}
