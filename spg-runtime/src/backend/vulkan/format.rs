//! How each dtype and backing is held in a wgpu texture.

use spg_abi::{Backing, Class, Description, Dtype, Scalar};
use spg_spirv::ImageFormat;
pub(super) use spg_spirv::rewrite::TYPED_ROW;
use spg_spirv::rewrite::Texels;
use wgpu::{Extent3d, TextureDimension, TextureFormat, TextureViewDimension};

use crate::base::Limits;

/// A texel format, as wgpu and as SPIR-V name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Format {
    pub(super) wgpu: TextureFormat,
    pub(super) texels: Texels,
}

impl Format {
    /// `uchar4` is normalised, as pictures are. Shaders that read it as integers are adapted.
    pub(super) fn of(dtype: Dtype) -> Option<Self> {
        use {ImageFormat as S, TextureFormat as W};
        let by_channels = match dtype.scalar() {
            Scalar::Bool => [(W::R8Uint, S::R8ui), (W::Rg8Uint, S::Rg8ui), (W::Rgba8Uint, S::Rgba8ui)],
            Scalar::Uchar => [(W::R8Uint, S::R8ui), (W::Rg8Uint, S::Rg8ui), (W::Rgba8Unorm, S::Rgba8)],
            Scalar::Char => [(W::R8Sint, S::R8i), (W::Rg8Sint, S::Rg8i), (W::Rgba8Sint, S::Rgba8i)],
            Scalar::Ushort => [(W::R16Uint, S::R16ui), (W::Rg16Uint, S::Rg16ui), (W::Rgba16Uint, S::Rgba16ui)],
            Scalar::Short => [(W::R16Sint, S::R16i), (W::Rg16Sint, S::Rg16i), (W::Rgba16Sint, S::Rgba16i)],
            Scalar::Uint => [(W::R32Uint, S::R32ui), (W::Rg32Uint, S::Rg32ui), (W::Rgba32Uint, S::Rgba32ui)],
            Scalar::Int => [(W::R32Sint, S::R32i), (W::Rg32Sint, S::Rg32i), (W::Rgba32Sint, S::Rgba32i)],
            Scalar::Half => [(W::R16Float, S::R16f), (W::Rg16Float, S::Rg16f), (W::Rgba16Float, S::Rgba16f)],
            Scalar::Float => [(W::R32Float, S::R32f), (W::Rg32Float, S::Rg32f), (W::Rgba32Float, S::Rgba32f)],
            Scalar::Int64 | Scalar::Uint64 | Scalar::Double | Scalar::Bfloat16 => return None,
        };
        let (wgpu, format) = by_channels[dtype.texel_channels()?.ilog2() as usize];
        let class = if format == S::Rgba8 { Class::Float } else { dtype.scalar().class() };
        Some(Self { wgpu, texels: Texels { format, class, is_filterable: dtype.scalar() != Scalar::Float } })
    }
}

/// The texture that holds a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Geometry {
    pub(super) dimension: TextureDimension,
    pub(super) view: TextureViewDimension,
    pub(super) size: Extent3d,
}

impl Geometry {
    /// For a description within the device's limits.
    pub(super) fn of(description: &Description) -> Self {
        let [x, y, z] = description.extent().map(|side| side as u32);
        let [width, height, depth_or_array_layers] = match description.backing {
            Backing::Typed => {
                let count = (description.count() as u32).max(1);
                [count.min(TYPED_ROW), count.div_ceil(TYPED_ROW), 1]
            }
            Backing::Layered1D => [x, 1, y],
            _ => [x, y, z],
        };
        let view = view_dimension(description.backing);
        let dimension = view.compatible_texture_dimension();
        Self { dimension, view, size: Extent3d { width, height, depth_or_array_layers } }
    }
}

pub(super) fn view_dimension(backing: Backing) -> TextureViewDimension {
    match backing {
        Backing::Tex1D => TextureViewDimension::D1,
        Backing::Tex3D => TextureViewDimension::D3,
        Backing::Layered1D | Backing::Layered2D => TextureViewDimension::D2Array,
        Backing::Tex2D | Backing::Typed | Backing::Storage | Backing::Pitched => TextureViewDimension::D2,
    }
}

pub(super) fn limits(of: &wgpu::Limits) -> Limits {
    let (side, layers) = (of.max_texture_dimension_2d as usize, of.max_texture_array_layers as usize);
    let row = TYPED_ROW as usize;
    Limits {
        block: [of.max_compute_workgroup_size_x, of.max_compute_workgroup_size_y, of.max_compute_workgroup_size_z],
        // A grid that one dispatch cannot take is folded.
        grid: [i32::MAX as u32; 3],
        texture_1d: of.max_texture_dimension_1d as usize,
        texture_2d: [side; 2],
        texture_3d: [of.max_texture_dimension_3d as usize; 3],
        layered_1d: [side, layers],
        layered_2d: [side, side, layers],
        buffer_bytes: usize::try_from(of.max_buffer_size & !3).unwrap_or(usize::MAX),
        texel_buffer: if side < row { side } else { side * row },
        ..Limits::REFERENCE
    }
}
