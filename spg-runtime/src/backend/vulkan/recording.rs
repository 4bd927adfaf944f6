//! The commands of one submission, and what is kept from one to the next.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use wgpu::{CommandEncoder, ComputePass};

use super::bind::Groups;
use super::gpu::{Gpu, Ticket};
use super::host::{HostBuffer, HostPool};
use super::memory::{Buffer, padded};
use super::repack::Repacker;
use super::transfer::{Bytes, Place};
use crate::Result;

/// The host runs at most twice this many submissions ahead of the device, which bounds what is in flight.
const LEAD: u64 = 16;

/// After this many submissions without a use, what was kept for reuse is dropped.
const STALE: u64 = 256;

/// The start of an upload in its host buffer is a multiple of the largest texel.
const UPLOAD_ALIGNMENT: usize = 16;

#[derive(Default)]
pub(super) struct State {
    pub(super) groups: Groups,
    pub(super) host: HostPool,
    pub(super) repacker: Option<Repacker>,
    /// For copies that take two steps, with the submission that used it last.
    scratch: Option<(Arc<Buffer>, u64)>,
    pub(super) submissions: u64,
    milestone: Ticket,
}

impl State {
    /// Drops everything that a failed recording may have left half made.
    pub(super) fn forget(&mut self) {
        (self.groups, self.repacker, self.scratch) = Default::default();
    }
}

pub(super) struct Recording<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) state: &'a mut State,
    /// Stays open from one launch to the next.
    pass: Option<ComputePass<'static>>,
    encoder: CommandEncoder,
    /// Runs first, so that new uniforms do not cut the pass in two.
    uniforms: Option<CommandEncoder>,
    /// The host buffers that this submission reads. The last has `staged` bytes in use.
    staging: Vec<HostBuffer>,
    staged: usize,
}

impl<'a> Recording<'a> {
    pub(super) fn new(gpu: &'a Gpu, state: &'a mut State) -> Self {
        state.groups.drop_dead(&gpu.dead);
        state.submissions += 1;
        let encoder = gpu.device.create_command_encoder(&Default::default());
        Self { gpu, state, pass: None, encoder, uniforms: None, staging: Vec::new(), staged: 0 }
    }

    pub(super) fn encoder(&mut self) -> &mut CommandEncoder {
        self.pass = None;
        &mut self.encoder
    }

    pub(super) fn pass(&mut self) -> &mut ComputePass<'static> {
        self.pass.get_or_insert_with(|| self.encoder.begin_compute_pass(&Default::default()).forget_lifetime())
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
        let encoder = self.uniforms.get_or_insert_with(|| self.gpu.device.create_command_encoder(&Default::default()));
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

    pub(super) fn submit(self) -> Result<()> {
        let Self { gpu, state, pass, encoder, uniforms, staging, .. } = self;
        drop(pass);
        gpu.queue.submit(uniforms.map(CommandEncoder::finish).into_iter().chain([encoder.finish()]));
        gpu.counters.submissions.fetch_add(1, Ordering::Relaxed);
        for mut host in staging {
            host.busy_until = gpu.ticket();
            state.host.give_back(host, state.submissions);
        }
        if !state.submissions.is_multiple_of(LEAD) {
            return Ok(());
        }
        let long_ago = state.submissions.saturating_sub(STALE);
        state.groups.drop_unused_since(long_ago);
        state.host.drop_unused_since(long_ago);
        state.scratch.take_if(|(_, used)| *used < long_ago);
        gpu.wait(std::mem::replace(&mut state.milestone, gpu.ticket()))
    }
}
