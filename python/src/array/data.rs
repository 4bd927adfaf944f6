//! An array's dtype, shape and memory.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;
use spg::named::{AnyResource, ApiKind};
use spg_abi::{Backing, Description, Shape, npy, rules};

use super::item::Item;
use crate::device::Open;
use crate::error::{Result, refusal};
use crate::gpu::Guest;

pub(crate) struct Data {
    pub(crate) item: Item,
    /// NumPy's, so a vector's components are an axis.
    pub(crate) shape: Shape,
    pub(crate) owner: Owner,
}

pub(crate) enum Owner {
    Spg(Mutex<Contents>),
    /// An `spg._arrays.Host`, which each frame copies to the device and back.
    Host {
        array: Py<PyAny>,
        is_writable: bool,
    },
    Guest(Guest),
}

/// The first kernel that uses one of our arrays decides its device, and whether it is a buffer or a texture.
#[derive(Clone)]
pub(crate) enum Contents {
    Unset,
    Zeros,
    Bytes(Arc<Vec<u8>>),
    Placed(Arc<Open>, AnyResource),
    /// Another library has had this buffer, at this address, and may use it at any time.
    Lent(Arc<Open>, AnyResource, usize),
}

impl Contents {
    /// What they are now, with the lock released.
    pub(crate) fn of(contents: &Mutex<Self>) -> Self {
        contents.lock().clone()
    }
}

impl Data {
    pub(super) fn own(item: Item, shape: Shape, contents: Contents) -> Result<Self> {
        let data = Self { item, shape, owner: Owner::Spg(Mutex::new(contents)) };
        rules::check_description(&data.as_buffer())?;
        Ok(data)
    }

    pub(crate) fn of_bytes(description: &Description, bytes: Vec<u8>) -> Result<Self> {
        Self::described(description, Contents::Bytes(Arc::new(bytes)))
    }

    pub(super) fn of_geometry(bytes: Vec<u8>) -> Result<Self> {
        Self::own(Item::Geometry, (bytes.len() / Item::Geometry.size()).into(), Contents::Bytes(Arc::new(bytes)))
    }

    pub(crate) fn of_resource(open: Arc<Open>, resource: AnyResource) -> Result<Self> {
        let description = *resource.description();
        Self::described(&description, Contents::Placed(open, resource))
    }

    /// With the axes of a `.npy` file.
    fn described(description: &Description, contents: Contents) -> Result<Self> {
        let dtype = description.element.dtype();
        let dtype =
            dtype.ok_or_else(|| refusal(format!("a {description} is no array of numbers"), "use it from Rust"))?;
        let lengths = description.shape.lengths().iter().copied().chain(npy::component_axes(dtype));
        Self::own(Item::Number(dtype.scalar()), shape_of(lengths)?, contents)
    }

    #[inline]
    pub(crate) fn as_buffer(&self) -> Description {
        Description { element: self.item.element(), backing: Backing::Storage, shape: self.shape }
    }

    /// The resource that holds one of our arrays, once it has one.
    fn resource(&self) -> Option<AnyResource> {
        let Owner::Spg(contents) = &self.owner else { return None };
        let (Contents::Placed(_, resource) | Contents::Lent(_, resource, _)) = Contents::of(contents) else {
            return None;
        };
        Some(resource)
    }

    /// The bytes from one row to the next, if it is on a GPU and has gaps between them.
    #[inline]
    pub(crate) fn pitch(&self) -> Option<usize> {
        if let Owner::Guest(guest) = &self.owner { guest.pitch } else { None }
    }

    /// Whether it is on a GPU, and its start or its rows are not aligned for a kernel's widest load.
    pub(crate) fn is_misaligned(&self) -> bool {
        const WIDEST_LOAD: usize = 16;
        let Owner::Guest(guest) = &self.owner else { return false };
        !(guest.address | guest.pitch.unwrap_or(0)).is_multiple_of(WIDEST_LOAD)
    }

    pub(crate) fn as_placed(&self) -> Option<Description> {
        self.resource().map(|resource| *resource.description())
    }

    pub(crate) fn api(&self) -> Option<ApiKind> {
        self.resource().map(|resource| resource.device().api())
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.shape.count().unwrap_or(usize::MAX).saturating_mul(self.item.size())
    }

    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        match &self.owner {
            Owner::Spg(_) => true,
            Owner::Host { is_writable, .. } | Owner::Guest(Guest { is_writable, .. }) => *is_writable,
        }
    }

    /// Whether Python has let go of what it came from.
    pub(crate) fn is_orphan(&self, py: Python<'_>) -> bool {
        !matches!(&self.owner, Owner::Guest(guest) if !guest.is_orphan(py))
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an array of {} in the shape {:?}", self.item, self.shape)
    }
}

#[inline]
pub(crate) fn shape_of(lengths: impl IntoIterator<Item = usize>) -> Result<Shape> {
    let (mut all, mut axes) = ([0; Shape::MAX_AXES], 0);
    for length in lengths {
        all.get_mut(axes).into_iter().for_each(|place| *place = length);
        axes += 1;
    }
    let too_many = || refusal(format!("expected up to {} axes, but got {axes}", Shape::MAX_AXES), "reshape it");
    all.get(..axes).and_then(Shape::new).ok_or_else(too_many)
}
