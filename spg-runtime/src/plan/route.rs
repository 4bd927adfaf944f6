//! The way by which a resource's contents get from one device to another.

use parking_lot::Mutex;

use crate::backend::{self, Dry};
use crate::base::{Result, zeroed};
use crate::untyped::{Bridge, RawDevice, Region};

/// Stays on the GPU where a bridge exists, and goes through the host elsewhere.
pub(crate) struct Route(Mutex<Way>);

enum Way {
    Bridge(Box<dyn Bridge>),
    Host(Vec<u8>),
}

impl Route {
    pub(crate) fn between(from: &RawDevice, to: &RawDevice) -> Self {
        let bridge = match from.backend_as::<Dry>() {
            Some(_) => Some(Box::new(Dry::new(from.api())) as Box<dyn Bridge>),
            None => backend::bridge(from, to),
        };
        bridge.map_or_else(Self::through_host, |bridge| Self(Mutex::new(Way::Bridge(bridge))))
    }

    pub(crate) fn through_host() -> Self {
        Self(Mutex::new(Way::Host(Vec::new())))
    }

    pub(crate) fn stays_on_device(&self) -> bool {
        matches!(*self.0.lock(), Way::Bridge(_))
    }

    pub(super) fn carry(&self, from: &Region, to: &Region) -> Result<()> {
        match &mut *self.0.lock() {
            Way::Bridge(bridge) => bridge.carry(from, to),
            Way::Host(bytes) => {
                if bytes.len() != from.description.bytes() {
                    *bytes = zeroed(from.description.bytes())?;
                }
                from.device().backend().read(from, bytes)?;
                to.device().backend().write(to, bytes)
            }
        }
    }
}
