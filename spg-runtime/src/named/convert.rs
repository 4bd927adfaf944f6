//! Between typed devices and resources and those of any type. Both sides share the one device or memory.

use super::device::AnyDevice;
use crate::base::backing::Backing;
use crate::base::{Element, Error, Result};
use crate::typed::{Api, Device, Resource};
use crate::untyped::AnyResource;

impl<A: Api> From<&Device<A>> for AnyDevice {
    fn from(device: &Device<A>) -> Self {
        Self::from_raw(device.raw().clone())
    }
}

impl<T, B, A> From<&Resource<T, B, A>> for AnyResource {
    fn from(resource: &Resource<T, B, A>) -> Self {
        resource.raw().clone()
    }
}

impl<T: Element, B: Backing, A: Api> TryFrom<AnyResource> for Resource<T, B, A> {
    type Error = Error;

    fn try_from(resource: AnyResource) -> Result<Self> {
        Self::from_raw(resource)
    }
}
