//! The way by which a resource's contents get from one device to another.

use parking_lot::Mutex;

use crate::backend::{self, Dry};
use crate::base::{Result, repack_for, zeroed};
use crate::untyped::{Bridge, RawDevice, Region};

/// Stays on the GPU where a bridge exists, and goes through the host elsewhere.
pub(crate) struct Route {
    from: RawDevice,
    pub(super) to: RawDevice,
    way: Mutex<Way>,
}

enum Way {
    Bridge(Box<dyn Bridge>),
    Host { bytes: Vec<u8>, repacked: Vec<u8> },
}

impl Route {
    pub(crate) fn between(from: &RawDevice, to: &RawDevice, through_host: bool) -> Self {
        let bridge = match from.backend_as::<Dry>() {
            _ if through_host => None,
            Some(_) => Some(Box::new(Dry::new(from.api())) as Box<dyn Bridge>),
            None => backend::bridge(from, to),
        };
        let way = bridge.map_or(Way::Host { bytes: Vec::new(), repacked: Vec::new() }, Way::Bridge);
        Self { from: from.clone(), to: to.clone(), way: Mutex::new(way) }
    }

    pub(crate) fn stays_on_device(&self) -> bool {
        matches!(*self.way.lock(), Way::Bridge(_))
    }

    pub(super) fn carry(&self, from: &Region, to: &Region) -> Result<()> {
        match &mut *self.way.lock() {
            Way::Bridge(bridge) => bridge.carry(from, to),
            Way::Host { bytes, repacked } => {
                if bytes.len() != from.description.bytes() {
                    *bytes = zeroed(from.description.bytes())?;
                }
                self.from.backend().read(from, bytes)?;
                let repack = repack_for(from.description.element, self.to.api());
                let Some(repack) = repack.filter(|repack| repack.to == to.description.element) else {
                    return self.to.backend().write(to, bytes);
                };
                repacked.clear();
                repacked.resize(to.description.bytes(), 0);
                repack.apply(bytes, repacked);
                self.to.backend().write(to, repacked)
            }
        }
    }
}
