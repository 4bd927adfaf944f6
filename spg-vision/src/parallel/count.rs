//! How many elements are valid. `kernels/points/count.slang` is the other side.

use spg::by_name::AnyResource;
use spg::{Api, Buffer, Element, Result};

use crate::error::invalid;
use crate::kernels::points::scan_slang;

pub(crate) struct Count<A> {
    /// The count, or else the elements themselves, since a kernel must be given some buffer.
    word: Buffer<u8, A>,
    is_on_device: bool,
    is_signed: bool,
    pub(crate) capacity: usize,
}

impl<A: Api> Count<A> {
    /// Of the first `capacity` in `elements`, as many as `count` says, or else all.
    pub(crate) fn new(elements: &AnyResource, capacity: usize, count: Option<&AnyResource>) -> Result<Self> {
        if let Some(description) = count.map(AnyResource::description)
            && (description.count() == 0 || ![u32::TYPE, i32::TYPE].contains(&description.element))
        {
            return Err(invalid(format!("the count is a {description}"), "put it in a buffer of one uint32 or int32"));
        }
        let word = count.unwrap_or(elements).as_bytes()?.try_into()?;
        let is_signed = count.is_some_and(|count| count.description().element == i32::TYPE);
        Ok(Self { word, is_on_device: count.is_some(), is_signed, capacity })
    }

    pub(super) fn all(elements: &Buffer<u32, A>) -> Result<Self> {
        Self::new(&elements.into(), elements.len(), None)
    }

    /// The groups of a launch that gives each a tile. Some group must write the results of none, so there is one.
    pub(crate) fn tiles(&self, tile: u32) -> usize {
        self.capacity.div_ceil(tile as usize).max(1)
    }

    pub(crate) fn field(&self) -> scan_slang::Count<'_, A> {
        let Self { is_on_device, is_signed, capacity, .. } = *self;
        scan_slang::Count { word: self.word.buffer(), is_on_device, is_signed, capacity: capacity as u32 }
    }
}
