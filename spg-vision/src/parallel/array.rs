//! The buffers that these nodes take, and the words as which their kernels see them.

use spg::by_name::{AnyComposite, AnyFrame, AnyResource, Backing, Description, Payload};
use spg::{Api, Buffer, Element, Error, ErrorKind, Frame, PortType, Result, Shape};

use super::compact::Compacted;
use crate::error::invalid;

/// Kernels count bytes in 32 bits.
const MAX_LENGTH: usize = 1 << 30;

/// A storage buffer on the API `A`. Python and scenes give an `AnyResource`, which the node checks as it runs.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a storage buffer on `{A}`")]
pub trait Array<A: Api>: PortType {
    /// What [`compact`](crate::compact()) makes of it.
    type Compacted: PortType;
}

impl<T: Element, A: Api> Array<A> for Buffer<T, A> {
    type Compacted = Compacted<T, A>;
}

impl<A: Api> Array<A> for AnyResource {
    type Compacted = AnyComposite;
}

/// An [`Array`] of `u32`, `i32` or `f32`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a buffer of `u32`, `i32` or `f32` on `{A}`")]
pub trait Numbers<A: Api>: Array<A> {}

impl<A: Api> Numbers<A> for Buffer<u32, A> {}
impl<A: Api> Numbers<A> for Buffer<i32, A> {}
impl<A: Api> Numbers<A> for Buffer<f32, A> {}
impl<A: Api> Numbers<A> for AnyResource {}

/// As in `kernels/points/number.slang`.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Unsigned,
    Signed,
    Float,
}

/// An array whose elements are whole words.
pub(super) struct Words<A> {
    pub(super) resource: AnyResource,
    pub(super) words: Buffer<u32, A>,
}

impl<A: Api> Words<A> {
    /// `name` is the node's parameter.
    pub(super) fn of(name: &str, array: &impl Array<A>) -> Result<Self> {
        let resource = storage(name, array)?;
        let description = resource.description();
        if !description.element.size().is_multiple_of(4) {
            return Err(invalid(format!("`{name}` is a {description}"), "convert it to uint32, int32 or float32"));
        }
        check_length(name, description.bytes() / 4)?;
        Ok(Self { words: share_as(&resource)?, resource })
    }

    /// Another of these elements, for a kernel to fill.
    pub(super) fn blank(&self, cx: &mut Frame<A>, shape: impl Into<Shape>) -> Result<Self> {
        let resource = AnyFrame::from(cx).create(&Description { shape: shape.into(), ..*self.description() })?;
        Ok(Self { words: share_as(&resource)?, resource })
    }

    pub(super) fn description(&self) -> &Description {
        self.resource.description()
    }

    pub(super) fn number(&self, name: &str) -> Result<Number> {
        let all = [(u32::TYPE, Number::Unsigned), (i32::TYPE, Number::Signed), (f32::TYPE, Number::Float)];
        let found = all.into_iter().find(|(element, _)| *element == self.description().element);
        found.map(|(_, number)| number).ok_or_else(|| {
            invalid(format!("`{name}` is a {}", self.description()), "convert it to uint32, int32 or float32")
        })
    }

    pub(super) fn finish<T: Array<A>>(self) -> Result<T> {
        T::from_payload(&Payload::Resource(self.resource))
    }
}

pub(super) fn storage<A: Api>(name: &str, array: &impl Array<A>) -> Result<AnyResource> {
    let resource = AnyResource::from_payload(&array.to_payload()?)?;
    match resource.description() {
        Description { backing: Backing::Storage, .. } => Ok(resource),
        other => Err(invalid(format!("`{name}` is a {other}"), "copy it into a storage buffer")),
    }
}

/// The rows along a buffer's first axis.
pub(crate) fn row_count(description: &Description) -> usize {
    description.shape.lengths().first().copied().unwrap_or(1)
}

/// A buffer's memory as elements of `T`, along one axis.
pub(crate) fn share_as<T: Element, A: Api>(resource: &AnyResource) -> Result<Buffer<T, A>> {
    let bytes: Buffer<u8, A> = resource.as_bytes()?.try_into()?;
    AnyResource::from(&*bytes.reinterpret::<T>()?).try_into()
}

/// Refuses more numbers than a kernel can index.
pub(crate) fn check_length(name: &str, numbers: usize) -> Result<()> {
    if numbers <= MAX_LENGTH {
        return Ok(());
    }
    let message = format!("`{name}` has {numbers} numbers, over the limit of {MAX_LENGTH}");
    Err(Error::new(ErrorKind::Limit, message).with_help("work on it in parts"))
}
