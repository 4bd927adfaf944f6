//! Types of a library's own that travel along wires.

use super::payload::Payload;
use super::port::PortType;
use crate::base::Result;

/// Makes a type of your own a [`PortType`], where `#[derive(spg::Composite)]` cannot.
///
/// That is for one that checks what it is given, or that stands for several kinds of resource.
pub trait CustomPort: Sized + 'static {
    /// What a port holds for it, which is most often what [`pack`] makes of a field.
    fn pack(&self) -> Result<Payload>;

    /// The reverse, or why the port holds no such thing.
    fn unpack(payload: &Payload) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: CustomPort> PortType for T {
    fn to_payload(&self) -> Result<Payload> {
        self.pack()
    }

    fn from_payload(payload: &Payload) -> Result<Self> {
        Self::unpack(payload)
    }
}

/// What a port holds for a resource or a composite. Nothing is copied on the device.
pub fn pack(contents: &impl PortType) -> Result<Payload> {
    contents.to_payload()
}

/// What a port holds, as the type that it is.
pub fn unpack<T: PortType>(payload: &Payload) -> Result<T> {
    T::from_payload(payload)
}
