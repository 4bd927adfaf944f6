//! The commands of one submission, and what is kept from one to the next.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use wgpu::CommandEncoder;

use super::bind::{Dispatches, Groups};
use super::gpu::{Gpu, Ticket};
use super::host::{HostBuffer, HostPool};
use super::memory::{Buffer, padded};
use super::repack::Helper;
use super::replay::Replays;
use super::transfer::{Bytes, Place};
use crate::base::Result;

/// The host runs at most twice this many submissions ahead of the device, which bounds what is in flight.
const LEAD: u64 = 16;

/// After this many submissions without a use, what was kept for reuse is dropped.
const STALE: u64 = 256;

/// The start of an upload in its host buffer is a multiple of the largest texel.
const UPLOAD_ALIGNMENT: usize = 16;

#[derive(Default)]
pub(super) struct State {
    pub(super) groups: Groups,
    /// The dispatches of the current recording that are not yet in its encoder.
    pub(super) waiting: Dispatches,
    replays: Option<Replays>,
    pub(super) host: HostPool,
    pub(super) repacker: Option<Helper>,
    pub(super) painter: Option<Helper>,
    /// For copies that take two steps, with the submission that used it last.
    scratch: Option<(Arc<Buffer>, u64)>,
    pub(super) submissions: u64,
    /// The submission that the host will wait for next, and the last that it has.
    milestone: (Ticket, u64),
    finished: u64,
}

impl State {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self { replays: Replays::new(device), ..Self::default() }
    }

    /// Drops everything that a failed recording may have left half made.
    pub(super) fn forget(&mut self) {
        (self.groups, self.waiting, self.repacker, self.painter, self.scratch) = Default::default();
        self.replays.iter_mut().for_each(Replays::forget);
    }

    /// Lets go of what only the caches still hold.
    pub(super) fn drop_dead(&mut self, gpu: &Gpu) {
        if self.groups.drop_dead(&gpu.dead) {
            self.replays.iter_mut().for_each(Replays::forget);
        }
    }
}

pub(super) struct Recording<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) state: &'a mut State,
    /// Whether the same work will probably come again. Anything but a dispatch turns it off.
    pub(super) may_replay: bool,
    encoder: CommandEncoder,
    /// Runs first. New uniforms go here, so that they do not cut a pass in two.
    pub(super) prologue: Option<CommandEncoder>,
    /// The host buffers that this submission reads. The last has `staged` bytes in use.
    staging: Vec<HostBuffer>,
    staged: usize,
}

impl<'a> Recording<'a> {
    pub(super) fn new(gpu: &'a Gpu, state: &'a mut State) -> Self {
        state.drop_dead(gpu);
        state.submissions += 1;
        let encoder = gpu.device.create_command_encoder(&Default::default());
        Self { gpu, state, may_replay: false, encoder, prologue: None, staging: Vec::new(), staged: 0 }
    }

    /// The encoder, once the waiting dispatches are in it.
    pub(super) fn encoder(&mut self) -> &mut CommandEncoder {
        self.may_replay = false;
        if !self.state.waiting.is_empty() {
            let mut pass = self.encoder.begin_compute_pass(&Default::default());
            for (group, immediates, [x, y, z]) in self.state.waiting.iter() {
                pass.set_pipeline(&group.pipeline.raw);
                pass.set_bind_group(0, &group.raw, &[]);
                if !immediates.is_empty() {
                    pass.set_immediates(0, immediates);
                }
                pass.dispatch_workgroups(x, y, z);
            }
            self.state.waiting.clear();
        }
        &mut self.encoder
    }

    /// A buffer of at least `length` bytes, whose contents mean nothing.
    pub(super) fn scratch(&mut self, length: u64) -> Arc<Buffer> {
        let kept = self.state.scratch.take().map(|(buffer, _)| buffer).filter(|buffer| buffer.length >= length);
        let buffer = kept.unwrap_or_else(|| {
            self.gpu.counters.allocations.fetch_add(1, Ordering::Relaxed);
            Arc::new(Buffer::new(self.gpu, length))
        });
        self.state.scratch = Some((buffer.clone(), self.state.submissions));
        buffer
    }

    /// Fills a place from packed bytes, which the caller may reuse at once.
    pub(super) fn upload(&mut self, bytes: &[u8], to: Place<'_>) -> Result<()> {
        let (host, offset) = self.stage(bytes)?;
        let copied = self.copy(Place::Bytes(Bytes::packed(&host.buffer, offset, bytes.len() as u64)), to);
        self.staging.push(host);
        copied
    }

    /// Fills a buffer before everything else in this submission.
    pub(super) fn set_uniforms(&mut self, bytes: &[u8], to: &wgpu::Buffer) -> Result<()> {
        let (host, offset) = self.stage(bytes)?;
        let encoder = self.prologue.get_or_insert_with(|| self.gpu.device.create_command_encoder(&Default::default()));
        encoder.copy_buffer_to_buffer(&host.buffer.raw, offset, to, 0, padded(bytes.len() as u64));
        self.staging.push(host);
        Ok(())
    }

    /// Copies bytes to a host buffer, which the caller must put back in `staging`.
    fn stage(&mut self, bytes: &[u8]) -> Result<(HostBuffer, u64)> {
        let room = padded(bytes.len() as u64);
        let mut start = self.staged.next_multiple_of(UPLOAD_ALIGNMENT);
        let mut host = match self.staging.pop_if(|last| start as u64 + room <= last.buffer.length) {
            Some(last) => last,
            None => {
                start = 0;
                self.state.host.take(self.gpu, room)?
            }
        };
        self.staged = start + bytes.len();
        let padded = &mut host.bytes(self.gpu)?[start..start + room as usize];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded[bytes.len()..].fill(0);
        Ok((host, start as u64))
    }

    pub(super) fn submit(mut self) -> Result<()> {
        let State { replays, waiting, submissions, finished, .. } = self.state;
        let replays = replays.as_mut().filter(|_| self.may_replay && !waiting.is_empty());
        let replay = replays.and_then(|it| it.encode(self.gpu, waiting, &mut self.encoder, *submissions, *finished));
        if replay.is_some() {
            waiting.clear();
        }
        self.encoder();
        let Self { gpu, state, encoder, prologue, staging, .. } = self;
        let commands = [prologue, Some(encoder), replay].map(|encoder| encoder.map(CommandEncoder::finish));
        gpu.queue.submit(commands.into_iter().flatten());
        gpu.counters.submissions.fetch_add(1, Ordering::Relaxed);
        for mut host in staging {
            host.busy_until = gpu.ticket();
            state.host.give_back(host, state.submissions);
        }
        if !state.submissions.is_multiple_of(LEAD) {
            return Ok(());
        }
        let long_ago = state.submissions.saturating_sub(STALE);
        if state.groups.drop_unused_since(long_ago) {
            state.replays.iter_mut().for_each(Replays::forget);
        }
        state.host.drop_unused_since(long_ago);
        state.scratch.take_if(|(_, used)| *used < long_ago);
        let (ticket, submission) = std::mem::replace(&mut state.milestone, (gpu.ticket(), state.submissions));
        gpu.wait(ticket).map(|()| state.finished = submission)
    }
}
