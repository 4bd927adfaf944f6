//! Device memory that a node keeps between frames.

use super::api::Api;
use super::frame::Frame;
use super::resource::Resource;
use crate::base::backing::{Holds, describe};
use crate::base::{Element, Error, Result};

/// A resource that a node keeps between frames: zeroed when made, and kept while its size stays the same.
///
/// A node takes it as `&mut State<Texture2D<..>>`. A clone shares the device memory, which is how a graph takes a
/// failed frame back.
#[derive(Debug)]
pub struct State<R> {
    resource: Option<R>,
}

impl<T: Element, B: Holds<T>, A: Api> State<Resource<T, B, A>> {
    /// The resource as the last frame left it, or a new one of zeros if there was none of this size.
    pub fn get(&mut self, cx: &mut Frame<A>, size: impl Into<B::Size>) -> Result<&mut Resource<T, B, A>> {
        let (device, description) = (cx.raw().device(A::KIND)?, describe::<T, B>(A::KIND, size.into()));
        let resource =
            match self.resource.take_if(|it| *it.raw().description() == description && it.raw().device() == device) {
                Some(kept) => kept,
                None => Resource::wrap(device.allocate(&description)?),
            };
        Ok(self.resource.insert(resource))
    }

    /// The resource as a stateful output, without a copy: later frames change what it holds.
    pub fn output(&self) -> Result<Resource<T, B, A>> {
        self.clone().resource.ok_or_else(|| Error::invalid("a state has no resource before its first `get`"))
    }
}

impl<R> Default for State<R> {
    fn default() -> Self {
        Self { resource: None }
    }
}

impl<T, B, A> Clone for State<Resource<T, B, A>> {
    fn clone(&self) -> Self {
        Self { resource: self.resource.as_ref().map(|resource| Resource::wrap(resource.raw().clone())) }
    }
}
