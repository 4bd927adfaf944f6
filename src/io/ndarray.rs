//! Arrays of the ndarray crate.

use ndarray::{ArrayD, ArrayRef, Dimension};
use spg_abi::npy::component_axes;
use spg_abi::{ApiKind, Description, ElementType, Form, Scalar, Shape};
use spg_runtime::backing::{Backing, Holds};
use spg_runtime::by_name::AnyDevice;
use spg_runtime::{Api, Device, Element, Resource, Result};

use super::array::{HostArray, Request};
use super::error::{invalid, refusal};
use super::memory::{with_room, zeroed};
use super::samples::Samples;

/// Puts an array of any layout into a new texture or buffer.
///
/// Its axes are depth or layers, height and width. It holds either the elements themselves or, along further axes,
/// their components: a `Texture2D<uchar4, _>` takes an `Array2<uchar4>` or an `Array3<u8>` of height × width × 4.
pub fn from_ndarray<T: Element, B: Holds<T>, A: Api, Item: Element, D: Dimension>(
    device: &Device<A>,
    array: &ArrayRef<Item, D>,
) -> Result<Resource<T, B, A>> {
    let size = Item::TYPE.size();
    let mut bytes = zeroed(array.len().saturating_mul(size))?;
    array.iter().enumerate().for_each(|(index, item)| item.encode(&mut bytes[index * size..]));
    let host = match component_scalar::<T, Item>()? {
        Some(scalar) => Samples { scalar, axes: array.shape().to_vec(), bytes }.into_array(&Request::of::<T, B>()?)?,
        None => {
            let shape = Shape::new(array.shape()).filter(|_| B::KIND.axes().is_none_or(|axes| axes == array.ndim()));
            let shape = shape.ok_or_else(|| {
                refusal(format!("an array of the shape {:?} does not fit a {}", array.shape(), B::KIND), "reshape it")
            })?;
            let description = Description { element: T::type_on(A::KIND), backing: B::KIND, shape };
            if T::IN_SLANG.is_some() {
                let mut resource: Resource<T, B, A> = AnyDevice::from(device).allocate(&description)?.try_into()?;
                return resource.write(&bytes.chunks_exact(size).map(T::decode).collect::<Vec<_>>()).map(|()| resource);
            }
            HostArray { description, bytes, warnings: Vec::new() }
        }
    };
    host.upload_typed(device)
}

/// Waits for all submitted work, and reads a resource as an array of its elements or of their components.
///
/// It is the reverse of [`from_ndarray`].
pub fn to_ndarray<Item: Element, T: Element, B: Backing, A: Api>(resource: &Resource<T, B, A>) -> Result<ArrayD<Item>> {
    let inner = component_scalar::<T, Item>()?.and(T::TYPE.dtype()).map(component_axes).unwrap_or_default();
    let HostArray { description, mut bytes, .. } = HostArray::download(&resource.into())?;
    // An item decodes from its own layout, which a shader's buffer of such a struct does not have.
    if T::IN_SLANG.is_some() {
        bytes = zeroed(resource.len() * T::TYPE.size())?;
        resource.read()?.iter().zip(bytes.chunks_exact_mut(T::TYPE.size())).for_each(|(it, bytes)| it.encode(bytes));
    }
    let axes = [description.shape.lengths(), &inner].concat();
    let count = axes.iter().product();
    let mut items = with_room(count)?;
    items.extend((0..count).map(|index| Item::decode(&bytes[index * Item::TYPE.size()..])));
    ArrayD::from_shape_vec(axes, items).map_err(invalid)
}

/// The scalar of `T` if `Item` is that, or `None` if `Item` is `T` itself.
fn component_scalar<T: Element, Item: Element>() -> Result<Option<Scalar>> {
    match (T::TYPE, Item::TYPE) {
        (element, item) if element == item && T::type_on(ApiKind::Cuda) == Item::type_on(ApiKind::Cuda) => Ok(None),
        (ElementType::Dtype(element), ElementType::Dtype(item))
            if item.form() == Form::Vector(1) && item.scalar() == element.scalar() =>
        {
            Ok(Some(item.scalar()))
        }
        (element, item) => Err(refusal(
            format!("an array of `{item}` holds neither `{element}` elements nor their components"),
            "convert it with `mapv`",
        )),
    }
}
