//! What a device and a kernel can take.

use spg_abi::{Backing, Description, Interface};

use super::error::{Error, Result};

/// A device's limits. Sides are given width first.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub(crate) block: [u32; 3],
    pub(crate) grid: [u32; 3],
    pub(crate) texture_1d: usize,
    pub(crate) texture_2d: [usize; 2],
    pub(crate) texture_3d: [usize; 3],
    pub(crate) layered_1d: [usize; 2],
    pub(crate) layered_2d: [usize; 3],
    pub(crate) buffer_bytes: usize,
    /// The elements of a typed buffer, or of a CUDA texture over linear memory.
    pub(crate) texel_buffer: usize,
    /// What the first byte of a CUDA texture over a buffer must be a multiple of.
    pub(crate) texture_alignment: usize,
    /// What the pitch of a CUDA texture over a buffer must be a multiple of.
    pub(crate) pitch_alignment: usize,
}

/// A loaded kernel's limits on its device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelLimits {
    pub(crate) threads: u32,
    pub(crate) dynamic_shared_bytes: usize,
}

impl Limits {
    /// An H100's, which stand in where there is no GPU.
    pub(crate) const REFERENCE: Self = Self {
        block: [1024, 1024, 64],
        grid: [i32::MAX as u32, 65_535, 65_535],
        texture_1d: 32_768,
        texture_2d: [131_072, 65_536],
        texture_3d: [16_384; 3],
        layered_1d: [32_768, 2048],
        layered_2d: [32_768, 32_768, 2048],
        buffer_bytes: 80 << 30,
        texel_buffer: 1 << 28,
        texture_alignment: 512,
        pitch_alignment: 32,
    };

    pub(crate) fn check(&self, description: &Description) -> Result<()> {
        let too_large = |limit: String| {
            Err(Error::limit(format!("a {description} is over this device's limit of {limit}"))
                .with_help("make it smaller or split it"))
        };
        let sides: &[usize] = match description.backing {
            Backing::Tex1D => &[self.texture_1d],
            Backing::Tex2D => &self.texture_2d,
            Backing::Tex3D => &self.texture_3d,
            Backing::Layered1D => &self.layered_1d,
            Backing::Layered2D => &self.layered_2d,
            Backing::Typed if description.count() > self.texel_buffer => {
                return too_large(format!("{} elements", self.texel_buffer));
            }
            Backing::Storage if description.bytes() > self.buffer_bytes => {
                return too_large(format!("{} bytes", self.buffer_bytes));
            }
            Backing::Typed | Backing::Storage | Backing::Pitched => &[],
        };
        if description.extent().iter().zip(sides).any(|(side, limit)| side > limit) {
            return too_large(sides.iter().map(usize::to_string).collect::<Vec<_>>().join("×"));
        }
        Ok(())
    }
}

impl KernelLimits {
    /// Those of a shader on CUDA, whose kernels are compiled to fit its `numthreads`.
    pub(crate) const SHADER: Self = Self { threads: 1024, dynamic_shared_bytes: 0 };

    /// An H100's limits for a kernel that uses few registers.
    pub(crate) fn reference(interface: &Interface, static_shared_bytes: usize) -> Self {
        Self {
            threads: interface.max_threads.map_or(1024, |threads| threads.min(1024)),
            dynamic_shared_bytes: (227_usize << 10).saturating_sub(static_shared_bytes),
        }
    }
}
