//! What a kernel declares where it wants a resource.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Backing, Class, Type};

/// The coordinates with which a kernel addresses a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the textures' names say it all")]
pub enum Rank {
    /// An index into linear memory, as `tex1Dfetch` takes.
    Linear,
    Tex1D,
    Tex2D,
    Tex3D,
    Layered1D,
    Layered2D,
}

impl Rank {
    /// Every rank.
    pub const ALL: [Self; 6] = [Self::Linear, Self::Tex1D, Self::Tex2D, Self::Tex3D, Self::Layered1D, Self::Layered2D];

    /// The backing that is addressed this way.
    pub const fn backing(self) -> Backing {
        match self {
            Self::Linear => Backing::Storage,
            Self::Tex1D => Backing::Tex1D,
            Self::Tex2D => Backing::Tex2D,
            Self::Tex3D => Backing::Tex3D,
            Self::Layered1D => Backing::Layered1D,
            Self::Layered2D => Backing::Layered2D,
        }
    }
}

/// A Vulkan descriptor's place, as the shader numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Descriptor {
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
}

/// A parameter or field through which a kernel reaches a resource.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ResourceType {
    /// What it is declared as.
    #[serde(flatten)]
    pub kind: ResourceKind,
    /// False only if the kernel cannot write through it: by its declaration or, in CUDA, by its PTX.
    pub writes: bool,
    /// Its place in a Slang shader, used or not. CUDA passes a handle at the field's offset instead.
    pub descriptor: Option<Descriptor>,
}

/// The declared type of a resource. In the CUDA handles, `None` means that the kernel's body did not settle it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "resource", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum ResourceKind {
    /// A CUDA pointer, with no pointee for `void*` and for types that are not known.
    Pointer { pointee: Option<Box<Type>> },
    /// A `cudaTextureObject_t`, with how the body addresses and reads it.
    TextureObject { rank: Option<Rank>, read: Option<Class> },
    /// A `cudaSurfaceObject_t`, with how the body addresses it.
    SurfaceObject { rank: Option<Rank> },
    /// Slang's `Texture*` or `RWTexture*`.
    Texture { rank: Rank, read: Class },
    /// Slang's `StructuredBuffer` or `RWStructuredBuffer`, with its elements `stride` bytes apart.
    StructuredBuffer { element: Box<Type>, stride: usize },
    /// Slang's `ByteAddressBuffer` or `RWByteAddressBuffer`.
    ByteAddressBuffer,
    /// Slang's `Buffer` or `RWBuffer`.
    TypedBuffer { read: Class },
    /// Slang's `SamplerState`.
    Sampler,
}

impl ResourceKind {
    /// The struct of whose buffer spg's ray tracing makes a `RaytracingAccelerationStructure`.
    pub const GEOMETRY_ROW: &str = "SpgGeometryRow";

    /// Whether it is declared as a `RaytracingAccelerationStructure`.
    pub fn is_geometry(&self) -> bool {
        matches!(self.elements(), Some((Type::Struct(row), _)) if row.name == Self::GEOMETRY_ROW)
    }

    /// How a texture is addressed, if that is known.
    pub fn rank(&self) -> Option<Rank> {
        match *self {
            Self::TextureObject { rank, .. } | Self::SurfaceObject { rank } => rank,
            Self::Texture { rank, .. } => Some(rank),
            _ => None,
        }
    }

    /// The declared type of a buffer's elements, and the bytes from one to the next.
    pub fn elements(&self) -> Option<(&Type, usize)> {
        match self {
            Self::Pointer { pointee: Some(pointee) } => Some((pointee, pointee.size())),
            Self::StructuredBuffer { element, stride } => Some((element, *stride)),
            _ => None,
        }
    }
}

impl fmt::Display for ResourceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rw = if self.writes { "RW" } else { "" };
        match &self.kind {
            ResourceKind::Pointer { pointee: Some(pointee) } => write!(f, "{pointee}*"),
            ResourceKind::Pointer { pointee: None } => f.write_str("void*"),
            ResourceKind::TextureObject { .. } => f.write_str("cudaTextureObject_t"),
            ResourceKind::SurfaceObject { .. } => f.write_str("cudaSurfaceObject_t"),
            ResourceKind::Texture { rank, .. } => {
                let suffix = match rank {
                    Rank::Linear | Rank::Tex1D => "1D",
                    Rank::Tex2D => "2D",
                    Rank::Tex3D => "3D",
                    Rank::Layered1D => "1DArray",
                    Rank::Layered2D => "2DArray",
                };
                write!(f, "{rw}Texture{suffix}")
            }
            kind if kind.is_geometry() => f.write_str("RaytracingAccelerationStructure"),
            ResourceKind::StructuredBuffer { element, .. } => write!(f, "{rw}StructuredBuffer<{element}>"),
            ResourceKind::ByteAddressBuffer => write!(f, "{rw}ByteAddressBuffer"),
            ResourceKind::TypedBuffer { .. } => write!(f, "{rw}Buffer"),
            ResourceKind::Sampler => f.write_str("SamplerState"),
        }
    }
}
