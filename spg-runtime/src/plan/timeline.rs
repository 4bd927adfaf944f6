//! When the work of measured frames ran, on the host's clock.

use std::ops::Range;
use std::time::{Duration, Instant};

use spg_abi::ApiKind;

use crate::base::Result;
use crate::untyped::RawDevice;

/// The part of a graph that something is done for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    /// By its port.
    Input(usize),
    Node(usize),
}

/// Where work runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Track {
    Device(ApiKind),
    Transfers,
    Host,
}

/// A stretch of work.
pub(crate) struct Span {
    pub(crate) owner: Owner,
    pub(crate) track: Track,
    pub(crate) time: Range<Instant>,
}

impl Span {
    /// Measures work that no queue sees, by waiting for its device before and after.
    pub(crate) fn around(
        owner: Owner,
        track: Track,
        device: &RawDevice,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        let when_idle = || device.backend().fence()?.wait().map(|()| Instant::now());
        let start = when_idle()?;
        work()?;
        Ok(Self { owner, track, time: start..when_idle()? })
    }

    /// The device's own times for a batch that has just ended.
    pub(super) fn of_batch(api: ApiKind, times: Vec<(usize, Range<Duration>)>) -> impl Iterator<Item = Self> {
        let began = Instant::now() - times.last().map_or(Duration::ZERO, |(_, time)| time.end);
        times.into_iter().map(move |(node, Range { start, end })| Self {
            owner: Owner::Node(node),
            track: Track::Device(api),
            time: began + start..began + end,
        })
    }
}
