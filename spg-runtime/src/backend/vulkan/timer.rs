//! The device time of each node, from a timestamp between each two.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use wgpu::BufferUsages;

use super::features::{self, TIMESTAMPS};
use super::host::ReadBack;
use super::memory::{Buffer, plain_buffer};
use super::place::{Bytes, Place};
use super::recording::Recording;
use super::submitter::Submitter;
use crate::base::{Error, ErrorKind, Result};
use crate::untyped::Download;

const PAGE: usize = 512;

#[derive(Default)]
pub(super) struct Timer {
    /// The node that follows each timestamp but the last.
    nodes: Vec<usize>,
    /// Queries for [`PAGE`] timestamps each, and where they are resolved to.
    pages: Vec<(wgpu::QuerySet, Buffer)>,
}

impl Timer {
    pub(super) fn reset(&mut self) {
        self.nodes.clear();
    }

    pub(super) fn start(&mut self, node: usize, recording: &mut Recording<'_>) -> Result<()> {
        if !recording.gpu.device.features().contains(TIMESTAMPS) {
            let message = format!("timing nodes needs a device with {}", features::names(TIMESTAMPS));
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        self.stamp(recording);
        self.nodes.push(node);
        Ok(())
    }

    pub(super) fn stop(&mut self, recording: &mut Recording<'_>) {
        if self.nodes.is_empty() {
            return;
        }
        self.stamp(recording);
        for ((queries, resolved), count) in self.used_pages() {
            recording.encoder().resolve_query_set(queries, 0..count as u32, &resolved.raw, 0);
        }
    }

    pub(super) fn read(&self, submitter: &Arc<Submitter>) -> Result<Vec<(usize, Range<Duration>)>> {
        let mut ticks = vec![0_u64; self.nodes.len() + 1];
        for (((_, resolved), _), ticks) in self.used_pages().zip(ticks.chunks_mut(PAGE)) {
            let from = Place::Bytes(Bytes::front(resolved, size_of_val(ticks) as u64));
            Box::new(ReadBack::start(submitter, from)?).finish(bytemuck::cast_slice_mut(ticks))?;
        }
        let nanoseconds = f64::from(submitter.gpu.queue.get_timestamp_period());
        let time = |tick: u64| Duration::from_nanos((tick.saturating_sub(ticks[0]) as f64 * nanoseconds) as u64);
        let spans = ticks.array_windows().map(|&[start, end]| time(start)..time(end.max(start)));
        Ok(self.nodes.iter().copied().zip(spans).collect())
    }

    fn stamp(&mut self, recording: &mut Recording<'_>) {
        let (page, query) = (self.nodes.len() / PAGE, self.nodes.len() % PAGE);
        if page == self.pages.len() {
            let (gpu, length) = (recording.gpu, (PAGE * size_of::<u64>()) as u64);
            let queries = wgpu::QuerySetDescriptor {
                label: Some("spg times"),
                ty: wgpu::QueryType::Timestamp,
                count: PAGE as u32,
            };
            let raw = plain_buffer(gpu, "spg times", length, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
            self.pages.push((gpu.device.create_query_set(&queries), Buffer { raw, length, identity: gpu.identity() }));
        }
        recording.encoder().write_timestamp(&self.pages[page].0, query as u32);
    }

    fn used_pages(&self) -> impl Iterator<Item = (&(wgpu::QuerySet, Buffer), usize)> {
        let stamps = self.nodes.len() + 1;
        self.pages.iter().zip((0..stamps).step_by(PAGE).map(move |first| PAGE.min(stamps - first)))
    }
}
