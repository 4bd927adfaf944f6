//! Moving a port to the other API.

use std::sync::Arc;

use spg_abi::ApiKind;

use super::payload::Payload;
use crate::base::Result;
use crate::plan::{Recorder, Route};
use crate::untyped::RawDevice;

pub(super) struct HandOverWork {
    to: ApiKind,
    /// `None` if the port turned out to be on that API already.
    route: Option<Arc<Route>>,
}

impl HandOverWork {
    pub(super) fn new(from: Option<&RawDevice>, to: &RawDevice, through_host: bool) -> Self {
        let route = from.map(|from| Route::between(from, to, through_host));
        Self { to: to.api(), route: route.map(Arc::new) }
    }

    pub(super) fn record(&self, recorder: &mut Recorder, payload: &Payload) -> Result<Payload> {
        payload.map_resources(|resource| match &self.route {
            Some(route) if resource.device().api() != self.to => recorder.hand_over(route, resource, self.to),
            _ => Ok(resource.clone()),
        })
    }

    pub(super) fn describe(&self) -> &'static str {
        match self.route.as_deref().map(Route::stays_on_device) {
            Some(true) => "on the device",
            Some(false) => "through the host",
            None => "in place",
        }
    }
}
