//! Moving a port to the other API.

use std::sync::Arc;

use spg_abi::{ApiKind, Backing};

use super::payload::Payload;
use crate::base::Result;
use crate::plan::{Recorder, Route};
use crate::untyped::{AnyResource, RawDevice};

pub(super) struct HandOverWork {
    to: ApiKind,
    /// `None` if the port turned out to be on that API already.
    route: Option<Arc<Route>>,
    /// Otherwise CUDA gets a typed buffer as a storage buffer.
    keeps_typed: bool,
}

impl HandOverWork {
    pub(super) fn new(from: Option<&RawDevice>, to: &RawDevice, through_host: bool, keeps_typed: bool) -> Self {
        let route = from.map(|from| Route::between(from, to, through_host));
        Self { to: to.api(), route: route.map(Arc::new), keeps_typed }
    }

    pub(super) fn record(&self, recorder: &mut Recorder, payload: &Payload) -> Result<Payload> {
        payload.map_resources(|resource| match &self.route {
            Some(route) if resource.device().api() != self.to => self.carry(recorder, route, resource),
            _ => Ok(resource.clone()),
        })
    }

    /// Where the contents stay on the GPU, a struct with two layouts is repacked on CUDA's side.
    fn carry(&self, recorder: &mut Recorder, route: &Arc<Route>, resource: &AnyResource) -> Result<AnyResource> {
        let backing = match resource.description().backing {
            Backing::Typed if self.to == ApiKind::Cuda && !self.keeps_typed => Backing::Storage,
            Backing::Pitched => Backing::Storage,
            backing => backing,
        };
        if self.to == ApiKind::Vulkan && route.stays_on_device() {
            let repacked = recorder.repack(resource, self.to)?;
            return recorder.hand_over(route, &repacked, backing);
        }
        let moved = recorder.hand_over(route, resource, backing)?;
        recorder.repack(&moved, self.to)
    }

    pub(super) fn describe(&self) -> &'static str {
        match self.route.as_deref().map(Route::stays_on_device) {
            Some(true) => "on the device",
            Some(false) => "through the host",
            None => "in place",
        }
    }
}
