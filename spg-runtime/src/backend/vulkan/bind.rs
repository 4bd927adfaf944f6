//! Bind groups, each kept for as long as its kernel and resources live.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use wgpu::{BindGroupLayout, BindingResource, ComputePipeline};

use super::gpu::Gpu;
use crate::Result;

/// The [`Identity`](super::gpu::Identity) of a kernel or of memory, or 0, and two numbers that say which part of it
/// is meant. A key is the kernel's part, then one for each resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct KeyPart(pub(super) u64, pub(super) u64, pub(super) u64);

pub(super) struct Group {
    pub(super) pipeline: ComputePipeline,
    pub(super) raw: wgpu::BindGroup,
    pub(super) uniforms: Vec<Uniforms>,
    /// The submission that used it last.
    used: u64,
}

/// A buffer of a bind group's own, which is uploaded again only when its bytes change.
pub(super) struct Uniforms {
    pub(super) buffer: wgpu::Buffer,
    /// Its place in a launch's data.
    pub(super) data: std::ops::Range<usize>,
    pub(super) holds: Vec<u8>,
}

impl Group {
    pub(super) fn new<'a>(
        gpu: &Gpu,
        pipeline: &ComputePipeline,
        layout: &BindGroupLayout,
        resources: impl IntoIterator<Item = BindingResource<'a>>,
        uniforms: Vec<Uniforms>,
    ) -> Self {
        let entry = |(resource, binding)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = resources.into_iter().zip(0..).map(entry).collect();
        let raw = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        gpu.counters.objects.fetch_add(1, Ordering::Relaxed);
        Self { pipeline: pipeline.clone(), raw, uniforms, used: 0 }
    }
}

pub(super) fn part(buffer: &wgpu::Buffer, offset: u64, size: u64) -> BindingResource<'_> {
    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) })
}

/// The bind groups of one key. Launches in one submission each need their own uniforms, so there may be several.
#[derive(Default)]
struct Series {
    groups: Vec<Group>,
    next: usize,
}

#[derive(Default)]
pub(super) struct Groups {
    /// Positions in `series`.
    keys: HashMap<Box<[KeyPart]>, usize>,
    series: Vec<Series>,
}

impl Groups {
    /// Above this many keys, even groups of live resources are dropped once they go unused.
    const PLENTY: usize = 4096;

    /// A group for this key whose uniforms nothing else in this submission relies on.
    pub(super) fn find(
        &mut self,
        key: &[KeyPart],
        submission: u64,
        make: impl FnOnce() -> Result<Group>,
    ) -> Result<&mut Group> {
        let at = self.keys.get(key).copied().unwrap_or_else(|| {
            self.keys.insert(key.into(), self.series.len());
            self.series.push(Series::default());
            self.series.len() - 1
        });
        let Series { groups, next } = &mut self.series[at];
        if groups.first().is_none_or(|first| first.used != submission || first.uniforms.is_empty()) {
            *next = 0;
        }
        if *next == groups.len() {
            groups.push(make()?);
        }
        let group = &mut groups[*next];
        (group.used, *next) = (submission, *next + 1);
        Ok(group)
    }

    pub(super) fn drop_dead(&mut self, dead: &Mutex<Vec<u64>>) {
        let mut dead = std::mem::take(&mut *dead.lock());
        if !dead.is_empty() {
            dead.sort_unstable();
            self.retain(|key, _| key.iter().all(|part| dead.binary_search(&part.0).is_err()));
        }
    }

    /// Bounds the cache where keys keep changing though nothing dies, as when a view slides along a buffer.
    pub(super) fn drop_unused_since(&mut self, submission: u64) {
        if self.keys.len() > Self::PLENTY {
            self.retain(|_, series| series.groups.first().is_some_and(|first| first.used >= submission));
        }
    }

    fn retain(&mut self, keep: impl Fn(&[KeyPart], &Series) -> bool) {
        let mut old = std::mem::take(&mut self.series);
        self.keys.retain(|key, at| {
            let is_kept = keep(key, &old[*at]);
            if is_kept {
                self.series.push(std::mem::take(&mut old[*at]));
                *at = self.series.len() - 1;
            }
            is_kept
        });
    }
}
