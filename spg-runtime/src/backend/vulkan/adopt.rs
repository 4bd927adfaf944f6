//! Devices, buffers and textures that the caller made with wgpu.

use spg_abi::Description;

use super::device::Vulkan;
use super::features::{REQUIRED, names};
use super::format::Geometry;
use super::gpu::Gpu;
use super::memory::{Buffer, Image, Memory, format_of, padded};
use crate::base::{Error, ErrorKind, Result};

impl Vulkan {
    pub(crate) fn adopt(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let gpu = Gpu::new(device.clone(), queue.clone(), true, None)?;
        if !device.features().contains(REQUIRED) {
            let missing = names(REQUIRED - device.features());
            return Err(Error::new(ErrorKind::Unsupported, format!("the wgpu device lacks {missing}"))
                .with_help("open it with `wgpu_31::features(&adapter)`"));
        }
        if gpu.limits.max_immediate_size < super::repack::IMMEDIATE_BYTES {
            return Err(Error::new(ErrorKind::Unsupported, "the wgpu device's `max_immediate_size` is too small")
                .with_help("open it with the adapter's limits"));
        }
        // SAFETY: nothing of the queue is destroyed through the guard.
        let owner = unsafe { queue.as_hal::<wgpu::hal::api::Vulkan>() }.map(|queue| queue.raw_device().handle());
        if owner != Some(gpu.hal().raw_device().handle()) {
            return Err(
                Error::invalid("the wgpu queue belongs to another device").with_help("give the one that came with it")
            );
        }
        Ok(Self::new(gpu))
    }
}

impl Memory {
    pub(crate) fn adopt_buffer(gpu: &Gpu, raw: &wgpu::Buffer, description: &Description) -> Result<Self> {
        let needed = padded(description.bytes() as u64);
        if raw.size() < needed {
            let message = format!("a {description} takes {needed} bytes, but the wgpu buffer has {}", raw.size());
            return Err(Error::invalid(message));
        }
        if !raw.usage().contains(wgpu::BufferUsages::STORAGE) {
            return Err(
                Error::invalid("the wgpu buffer cannot be bound").with_help("create it with `BufferUsages::STORAGE`")
            );
        }
        let state = wgpu::BufferUses::STORAGE_READ_ONLY;
        check_owner(gpu, Some(wgpu::wgt::BufferTransition { buffer: raw, state }), None)?;
        Ok(Self::Buffer(Buffer { raw: raw.clone(), length: raw.size(), identity: gpu.identity() }))
    }

    pub(crate) fn adopt_texture(gpu: &Gpu, raw: &wgpu::Texture, description: &Description) -> Result<Self> {
        let (format, geometry) = (format_of(description)?, Geometry::of(description));
        if (raw.format(), raw.dimension(), raw.size()) != (format.wgpu, geometry.dimension, geometry.size) {
            let describe = |format, dimension, size: wgpu::Extent3d| {
                format!("{format:?} {dimension:?} of {}×{}×{}", size.width, size.height, size.depth_or_array_layers)
            };
            return Err(Error::invalid(format!(
                "a {description} is held as {}, but the wgpu texture is {}",
                describe(format.wgpu, geometry.dimension, geometry.size),
                describe(raw.format(), raw.dimension(), raw.size())
            ))
            .with_help("adopt it as its own type"));
        }
        if raw.mip_level_count() != 1 || raw.sample_count() != 1 {
            return Err(
                Error::invalid("the wgpu texture has mip levels or samples").with_help("copy it into one that has not")
            );
        }
        if !raw.usage().intersects(wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::STORAGE_BINDING) {
            return Err(Error::invalid("the wgpu texture cannot be bound")
                .with_help("create it with `TextureUsages::TEXTURE_BINDING` or `STORAGE_BINDING`"));
        }
        let state = wgpu::TextureUses::RESOURCE;
        check_owner(gpu, None, Some(wgpu::wgt::TextureTransition { texture: raw, selector: None, state }))?;
        gpu.guard(|| Ok(Self::Image(Image::new(gpu, raw.clone(), format, geometry))))
    }
}

/// wgpu does not say whose a resource is, but refuses to record a stranger's. Nothing is submitted.
fn check_owner(
    gpu: &Gpu,
    buffer: Option<wgpu::wgt::BufferTransition<&wgpu::Buffer>>,
    texture: Option<wgpu::wgt::TextureTransition<&wgpu::Texture>>,
) -> Result<()> {
    let recorded = gpu.guard(|| {
        let mut encoder = gpu.encoder("spg adoption");
        encoder.transition_resources(buffer.into_iter(), texture.into_iter());
        Ok(encoder.finish())
    });
    recorded.map(drop).map_err(|error| match error.kind() {
        ErrorKind::Other => {
            Error::invalid("it belongs to another wgpu device, or was destroyed").with_help("make it on this one")
        }
        _ => error,
    })
}
