//! Bind groups, each kept for as long as its kernel and resources live.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use hashbrown::HashMap;
use parking_lot::Mutex;
use spg_abi::{Address, Filter, Sampling};
use wgpu::BindingResource;

use super::gpu::Gpu;
use super::pipeline::Pipeline;
use crate::base::Result;

/// The [`Identity`](super::gpu::Identity) of a kernel or of memory, or 0, and two numbers that say which part of it
/// is meant. A key is the kernel's part, then one for each resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct KeyPart(pub(super) u64, pub(super) u64, pub(super) u64);

/// What a bind group holds at one binding.
pub(super) enum Resource {
    /// With the offset and size of the part that is bound.
    Buffer(wgpu::Buffer, u64, u64),
    Image(wgpu::TextureView),
    Sampler(Sampling),
}

/// A pipeline with a resource for each of its bindings.
pub(super) struct Group {
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) raw: wgpu::BindGroup,
    pub(super) uniforms: Vec<Uniforms>,
    /// The submission that used it last.
    used: u64,
}

/// A buffer of a bind group's own, which is uploaded again only when its bytes change.
pub(super) struct Uniforms {
    pub(super) buffer: wgpu::Buffer,
    /// Its place in a launch's data.
    pub(super) data: Range<usize>,
    pub(super) holds: Vec<u8>,
}

impl Group {
    pub(super) fn new(gpu: &Gpu, pipeline: Arc<Pipeline>, resources: &[Resource], uniforms: Vec<Uniforms>) -> Self {
        let samplers: Vec<_> = resources.iter().map(|_| OnceCell::new()).collect();
        let entries = resources.iter().zip(&samplers).zip(0..).map(|((resource, made), binding)| {
            let resource = match *resource {
                Resource::Buffer(ref buffer, offset, size) => {
                    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) })
                }
                Resource::Image(ref view) => BindingResource::TextureView(view),
                Resource::Sampler(sampling) => BindingResource::Sampler(made.get_or_init(|| sampler(gpu, sampling))),
            };
            wgpu::BindGroupEntry { binding, resource }
        });
        let (layout, entries) = (&pipeline.layout, &entries.collect::<Vec<_>>());
        let raw =
            gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(&pipeline.label), layout, entries });
        gpu.counters.objects.fetch_add(1, Ordering::Relaxed);
        Self { pipeline, raw, uniforms, used: 0 }
    }
}

/// Always normalised: Vulkan's other kind refuses layers, 3D, offsets and gathers, so the shader scales instead.
fn sampler(gpu: &Gpu, sampling: Sampling) -> wgpu::Sampler {
    let filter = if sampling.filter == Filter::Linear { wgpu::FilterMode::Linear } else { wgpu::FilterMode::Nearest };
    let address = match sampling.address {
        Address::Border => wgpu::AddressMode::ClampToBorder,
        Address::Wrap => wgpu::AddressMode::Repeat,
        Address::Mirror => wgpu::AddressMode::MirrorRepeat,
        _ => wgpu::AddressMode::ClampToEdge,
    };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        label: Some("spg sampler"),
        address_mode_u: address,
        address_mode_v: address,
        address_mode_w: address,
        mag_filter: filter,
        min_filter: filter,
        border_color: (sampling.address == Address::Border).then_some(wgpu::SamplerBorderColor::TransparentBlack),
        ..Default::default()
    })
}

/// The bind groups of one key. Launches in one submission each need their own uniforms, so there may be several.
#[derive(Default)]
struct GroupsOfKey {
    groups: Vec<Group>,
    next: usize,
}

/// Every launch hashes a key, and the standard map's hasher would cost more than the rest of the lookup.
#[derive(Default)]
pub(super) struct Groups(HashMap<Vec<KeyPart>, GroupsOfKey>);

impl Groups {
    /// Above this many keys, even groups of live resources are dropped once they go unused.
    const MAX_KEYS: usize = 4096;

    /// A group for this key whose uniforms nothing else in this submission relies on.
    pub(super) fn find(
        &mut self,
        key: &[KeyPart],
        submission: u64,
        make: impl FnOnce() -> Result<Group>,
    ) -> Result<&mut Group> {
        let GroupsOfKey { groups, next } = self.0.entry_ref(key).or_default();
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
            self.0.retain(|key, _| key.iter().all(|part| dead.binary_search(&part.0).is_err()));
        }
    }

    /// Bounds the cache where keys keep changing though nothing dies, as when a view slides along a buffer.
    pub(super) fn drop_unused_since(&mut self, submission: u64) {
        if self.0.len() > Self::MAX_KEYS {
            self.0.retain(|_, of_key| of_key.groups.first().is_some_and(|first| first.used >= submission));
        }
    }
}
