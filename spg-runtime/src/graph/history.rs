//! A port as it was some frames ago.

use std::collections::VecDeque;
use std::sync::Arc;

use spg_abi::Description;

use super::payload::Payload;
use crate::base::{Error, Result};
use crate::plan::Recorder;
use crate::untyped::AnyResource;

/// The furthest back that a graph remembers.
pub(super) const MAX_FRAMES: usize = 8;

/// What a history gives while it is too short, from its one input.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// Zeros of that shape. When the shape changes, the history starts anew.
    ZerosOfEachShape,
    /// Zeros of that shape.
    Zeros,
    /// Those contents.
    Given,
}

/// Gives what the port `of` held `frames` frames ago.
pub(super) struct History {
    /// `None` until a feedback loop is closed.
    pub(super) of: Option<usize>,
    frames: usize,
    start: Start,
    /// Newest first.
    past: VecDeque<Payload>,
    shape: Vec<Description>,
    /// This frame's shape, which replaces `shape` only if the frame succeeds.
    new_shape: Vec<Description>,
}

impl History {
    pub(super) fn new(frames: usize, start: Start) -> Result<Self> {
        if !(1..=MAX_FRAMES).contains(&frames) {
            return Err(Error::limit(format!(
                "a port is remembered for 1 to {MAX_FRAMES} frames, but {frames} were asked for"
            )));
        }
        Ok(Self {
            of: None,
            frames,
            start,
            past: VecDeque::with_capacity(frames),
            shape: Vec::new(),
            new_shape: Vec::new(),
        })
    }

    pub(super) fn recall(&mut self, recorder: &mut Recorder, like: &Payload) -> Result<Payload> {
        self.new_shape.clear();
        if self.start == Start::ZerosOfEachShape {
            self.new_shape.extend(like.resources().map(|resource| *resource.description()));
        }
        let past = (self.new_shape == self.shape).then_some(&self.past);
        if let Some(then) = past.and_then(|past| past.get(self.frames - 1)) {
            return Ok(then.clone());
        }
        let model = match self.start {
            Start::ZerosOfEachShape => past.and_then(VecDeque::front).unwrap_or(like),
            Start::Zeros => like,
            // A copy, since the caller may write to an output.
            Start::Given => return copy(recorder, like),
        };
        model.map_resources(|model| {
            let zeros = recorder.create(model.device().api(), model.description())?;
            recorder.zero(&zeros).map(|()| zeros)
        })
    }

    /// Whether a later frame will get this resource from it.
    pub(super) fn keeps(&self, resource: &AnyResource) -> bool {
        self.past.iter().take(self.frames - 1).flat_map(Payload::resources).any(|kept| kept.overlaps(resource))
    }

    /// Whether it has this very resource, which nothing may then write.
    pub(super) fn holds(&self, resource: &AnyResource) -> bool {
        self.past.iter().flat_map(Payload::resources).any(|kept| kept.overlaps(resource))
    }

    pub(super) fn forget(&mut self) {
        self.past.clear();
    }

    /// Adds a frame that succeeded.
    pub(super) fn remember(&mut self, now: Payload) {
        if self.new_shape != self.shape {
            self.past.clear();
            std::mem::swap(&mut self.shape, &mut self.new_shape);
        }
        self.past.truncate(self.frames - 1);
        self.past.push_front(now);
    }
}

/// The payload as it is now, for good. It is copied unless nothing else could write to it.
pub(super) fn snapshot(recorder: &mut Recorder, payload: &Payload, is_output: bool) -> Result<Payload> {
    let is_shared = is_output || matches!(payload, Payload::Composite(composite) if Arc::strong_count(composite) > 1);
    if is_shared || !payload.resources().all(|resource| recorder.is_private(resource)) {
        return copy(recorder, payload);
    }
    Ok(payload.clone())
}

pub(super) fn copy(recorder: &mut Recorder, payload: &Payload) -> Result<Payload> {
    payload.map_resources(|resource| {
        let copy = recorder.create(resource.device().api(), resource.description())?;
        recorder.copy(resource, &copy).map(|()| copy)
    })
}
