//! The state that an instruction with an effect works on.

use std::collections::HashMap;
use std::rc::Rc;

use super::context::Context;
use super::fault::{Outcome, fault};
use super::history::History;
use super::image::Image;
use super::marks::Mark;
use super::order::Published;
use super::overlap::Trail;
use super::race::Strict;
use super::stack::Stack;
use super::transfer::Columns;
use crate::ErrorKind;
use crate::program::{Effect, Geometry, ImageOperand, Pc};
use crate::registers::{Lanes, Registers, WARP, first_lane, lanes, mask_where};
use crate::storage::Storage;

/// The state of a block that its warps share.
pub(super) struct BlockState {
    pub(super) index: [u32; 3],
    pub(super) shared: Rc<Storage>,
    pub(super) strict: Option<Strict>,
    /// The doubtful bytes of shared memory, by address.
    pub(super) marks: HashMap<u64, Mark>,
    /// Whether a thread has read memory in a way that suggests waiting for it to change.
    pub(super) polled: bool,
    /// Whether a thread has done something that could end another's wait.
    pub(super) progressed: bool,
}

/// The state of a host thread, which outlasts the blocks that it runs.
#[derive(Default)]
pub(super) struct Worker {
    /// Steps since a block last ended.
    pub(super) steps: u64,
    pub(super) output: Vec<u8>,
    pub(super) columns: Columns,
    /// Present while other cores run too.
    pub(super) trail: Option<Trail>,
    /// For strict mode, of each memory that the launch may write.
    pub(super) histories: Vec<History>,
    pub(super) published: Published,
}

impl Worker {
    pub(super) fn new(context: &Context<'_>) -> Self {
        Self { histories: context.resources.writable.iter().map(|_| History::default()).collect(), ..Self::default() }
    }
}

/// All that an [`Effect`] can touch.
pub(super) struct Machine<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) block: &'a mut BlockState,
    pub(super) worker: &'a mut Worker,
    pub(super) registers: &'a mut Registers,
    pub(super) stacks: &'a mut Lanes<Stack>,
    /// The index within the block of the thread in lane 0.
    pub(super) first_thread: usize,
    pub(super) pc: Pc,
}

impl<'a> Machine<'a> {
    pub(super) fn apply(&mut self, effect: &Effect) -> Outcome {
        let active = self.registers.active;
        match effect {
            Effect::Load(location, payload) => self.load(location, payload)?,
            Effect::Store(location, payload) => self.store(location, payload)?,
            Effect::Atomic(location, atomic) => self.atomic(location, atomic)?,
            Effect::Copy { to, from, size, valid } => self.copy(to, from, *size, *valid)?,
            Effect::Sample(sample) => self.sample(sample)?,
            Effect::SurfaceLoad(access) => self.surface(access, false)?,
            Effect::SurfaceStore(access) => self.surface(access, true)?,
            Effect::CommitCopies => self.commit_copies(),
            Effect::AwaitCopies(latest) => self.await_copies(*latest),
            Effect::Fence { crosses_blocks } => self.fence(*crosses_blocks),
            Effect::Clock(dest) => lanes(active).for_each(|lane| self.registers.put(*dest, lane, self.worker.steps)),
            Effect::Printf(call) => lanes(active).try_for_each(|lane| self.printf(call, lane))?,
            Effect::Overrun(call) => return Err(self.overrun(call, first_lane(active))),
            Effect::AssertionFailure(call) => return Err(self.assertion_failure(call, first_lane(active))),
            Effect::Trap => {
                return Err(fault(first_lane(active), ErrorKind::Assertion, "the kernel trapped".to_owned()));
            }
        }
        Ok(())
    }

    /// The index of the warp within its block.
    pub(super) fn warp(&self) -> usize {
        self.first_thread / WARP
    }

    fn fence(&mut self, crosses_blocks: bool) {
        let (warp, Some(strict)) = (self.warp(), &mut self.block.strict) else { return };
        strict.order.fence(warp);
        if crosses_blocks {
            strict.order.publish(warp, &mut self.worker.published);
        }
    }

    /// The image of the first of the `pending` lanes, and all of them that have the same.
    pub(super) fn next_image(
        &self,
        operand: &ImageOperand,
        pending: u32,
        is_texture: bool,
    ) -> Outcome<(&'a Image<'a>, u32)> {
        let (lane, wanted) = (first_lane(pending), if is_texture { "texture" } else { "surface" });
        let handle = self.registers.get(operand.handle, lane);
        let refusal = |message: String| Err(fault(lane, ErrorKind::InvalidHandle, message));
        let Some(image) = self.context.resources.image(handle) else {
            return refusal(format!("{handle:#x} is not a {wanted} that the launch binds"));
        };
        // A 1D array is a 2D array of one row.
        let is_flat = |geometry| matches!(geometry, Geometry::D1 | Geometry::D2);
        let fits = image.geometry == operand.geometry || (is_flat(image.geometry) && is_flat(operand.geometry));
        if !fits || image.sampler.is_some() != is_texture {
            let (used, given) = (operand.geometry.name(), image.geometry.name());
            let kind = if image.sampler.is_some() { "texture" } else { "surface" };
            return refusal(format!("`{}` is used as a {used} {wanted}, but is a {given} {kind}", image.name));
        }
        let (low, high) = (self.registers.row(operand.handle.low), self.registers.row(operand.handle.high));
        Ok((image, pending & mask_where(|other| (low[other] ^ low[lane]) | (high[other] ^ high[lane]) == 0)))
    }
}
