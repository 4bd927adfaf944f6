//! The commands of one submission, and what is kept from one to the next.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use wgpu::{CommandEncoder, ComputePass};

use super::bind::{Group, Groups};
use super::gpu::{Gpu, SubmissionId};
use super::host_buffer::{HostBuffer, HostPool};
use super::memory::{Buffer, padded};
use super::pipeline::BuiltinShader;
use crate::base::Result;

/// The host waits once in this many submissions, so it runs at most twice as many ahead of the device.
const WAIT_INTERVAL: u64 = 16;

/// After this many submissions without a use, what was kept for reuse is dropped.
const STALE_AFTER: u64 = 256;

/// The start of an upload in its host buffer is a multiple of the largest texel.
const UPLOAD_ALIGNMENT: usize = 16;

#[derive(Default)]
pub(super) struct State {
    pub(super) groups: Groups,
    pub(super) repacker: Option<BuiltinShader>,
    pub(super) image_upload_shader: Option<BuiltinShader>,
    /// With the buffer in which it leaves the grid.
    pub(super) grid_setter: Option<(BuiltinShader, wgpu::Buffer)>,
    /// For copies that take two steps, with the submission that used it last.
    scratch: Option<(Arc<Buffer>, u64)>,
    pub(super) submissions: u64,
    /// The submission that the host will wait for next.
    next_wait: SubmissionId,
}

impl State {
    /// Drops everything that a failed recording may have left half made.
    pub(super) fn forget(&mut self) {
        *self = Self { submissions: self.submissions, next_wait: self.next_wait, ..Self::default() };
    }
}

pub(super) struct Recording<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) state: &'a mut State,
    host: &'a Mutex<HostPool>,
    pub(super) commands: Commands,
    /// Runs first. New uniforms go here, so that they do not cut a pass in two.
    pub(super) prologue: Option<CommandEncoder>,
    /// The host buffers that this submission reads. The last has `staged` bytes in use.
    pub(super) staging: Vec<HostBuffer>,
    staged: usize,
}

/// An encoder in which consecutive dispatches share a pass.
pub(super) struct Commands {
    pass: Option<ComputePass<'static>>,
    encoder: CommandEncoder,
}

/// How many groups a dispatch runs.
pub(super) enum Grid {
    Known([u32; 3]),
    OnDevice(wgpu::Buffer),
}

impl Commands {
    pub(super) fn dispatch(&mut self, group: &Group, immediates: &[u8], grid: Grid) {
        let descriptor = wgpu::ComputePassDescriptor { label: Some("spg launches"), ..Default::default() };
        let pass = self.pass.get_or_insert_with(|| self.encoder.begin_compute_pass(&descriptor).forget_lifetime());
        pass.set_pipeline(&group.pipeline.raw);
        pass.set_bind_group(0, &group.raw, &[]);
        let (words, rest) = immediates.split_at(immediates.len() / 4 * 4);
        if !words.is_empty() {
            pass.set_immediates(0, words);
        }
        if !rest.is_empty() {
            let mut last_word = [0; 4];
            last_word[..rest.len()].copy_from_slice(rest);
            pass.set_immediates(words.len() as u32, &last_word);
        }
        match grid {
            Grid::Known([x, y, z]) => pass.dispatch_workgroups(x, y, z),
            Grid::OnDevice(buffer) => pass.dispatch_workgroups_indirect(&buffer, 0),
        }
    }
}

impl<'a> Recording<'a> {
    pub(super) fn new(gpu: &'a Gpu, host: &'a Mutex<HostPool>, state: &'a mut State) -> Self {
        state.groups.drop_dead(&gpu.dead);
        state.submissions += 1;
        let commands = Commands { pass: None, encoder: gpu.encoder("spg frame") };
        Self { gpu, state, host, commands, prologue: None, staging: Vec::new(), staged: 0 }
    }

    /// The encoder, once its pass has ended.
    pub(super) fn encoder(&mut self) -> &mut CommandEncoder {
        self.commands.pass = None;
        &mut self.commands.encoder
    }

    /// A buffer of at least `length` bytes, whose contents mean nothing.
    pub(super) fn scratch(&mut self, length: u64) -> Arc<Buffer> {
        let kept = self.state.scratch.take().map(|(buffer, _)| buffer).filter(|buffer| buffer.length >= length);
        let buffer = kept.unwrap_or_else(|| {
            self.gpu.counters.allocations.fetch_add(1, Ordering::Relaxed);
            Arc::new(Buffer::new(self.gpu, "spg scratch", length))
        });
        self.state.scratch = Some((buffer.clone(), self.state.submissions));
        buffer
    }

    /// Fills a buffer before everything else in this submission.
    pub(super) fn set_uniforms(&mut self, bytes: &[u8], to: &wgpu::Buffer) -> Result<()> {
        let (host, offset) = self.stage(bytes)?;
        let encoder = self.prologue.get_or_insert_with(|| self.gpu.encoder("spg uniforms"));
        encoder.copy_buffer_to_buffer(&host.buffer.raw, offset, to, 0, padded(bytes.len() as u64));
        self.staging.push(host);
        Ok(())
    }

    /// Copies bytes to a host buffer, which the caller must put back in `staging`.
    pub(super) fn stage(&mut self, bytes: &[u8]) -> Result<(HostBuffer, u64)> {
        let room = padded(bytes.len() as u64);
        let mut start = self.staged.next_multiple_of(UPLOAD_ALIGNMENT);
        let mut host = match self.staging.pop_if(|last| start as u64 + room <= last.buffer.length) {
            Some(last) => last,
            None => {
                start = 0;
                self.host.lock().take(self.gpu, room)?
            }
        };
        self.staged = start + bytes.len();
        let padded = &mut host.bytes(self.gpu)?[start..start + room as usize];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded[bytes.len()..].fill(0);
        Ok((host, start as u64))
    }

    pub(super) fn submit(self) -> Result<()> {
        let Self { gpu, state, host, commands: Commands { pass, encoder }, prologue, staging, .. } = self;
        drop(pass);
        gpu.queue.submit([prologue.map(CommandEncoder::finish), Some(encoder.finish())].into_iter().flatten());
        gpu.counters.submissions.fetch_add(1, Ordering::Relaxed);
        let mut host = host.lock();
        host.now = state.submissions;
        for mut buffer in staging {
            buffer.busy_until = gpu.last_submission();
            host.give_back(buffer);
        }
        if !state.submissions.is_multiple_of(WAIT_INTERVAL) {
            return Ok(());
        }
        let long_ago = state.submissions.saturating_sub(STALE_AFTER);
        host.drop_unused_since(long_ago);
        drop(host);
        state.groups.drop_unused_since(long_ago);
        state.scratch.take_if(|(_, used)| *used < long_ago);
        gpu.wait(std::mem::replace(&mut state.next_wait, gpu.last_submission()))
    }
}
