//! The kinds of resource that a shader can declare.

use spg_abi::{Field, Location, Rank, ResourceKind, ResourceType, StructType, Type};
use spg_spirv::Unbindable;

use super::values::{Obstacle, Reflected, scalar};
use super::{json, source};

/// A resource's declaration, short of a structured buffer's layout.
pub(super) enum Declared<'a> {
    Complete(ResourceKind),
    StructuredBuffer { element: &'a json::Type },
}

pub(super) fn writes(ty: &json::Type) -> bool {
    !matches!(&*ty.access, "" | "read")
}

pub(super) fn declared<'a>(ty: &'a json::Type, written: &source::Variable) -> Reflected<Declared<'a>> {
    let refuse = |what| Err(Obstacle::Unbindable(what));
    let element = || ty.result_type.as_deref().ok_or(Obstacle::from(Unbindable::UNKNOWN));
    let read = || match scalar(element()?)? {
        texel if texel.size() == 8 => Err(Obstacle::Unbindable(Unbindable::WIDE_TEXELS)),
        texel => Ok(texel.class()),
    };
    let texture = |rank| read().map(|read| ResourceKind::Texture { rank, read });
    Ok(Declared::Complete(match (&*ty.base_shape, ty.array) {
        _ if written.mentions("SamplerComparisonState") => return refuse(Unbindable::COMPARISON_SAMPLER),
        _ if ty.kind == "samplerState" => ResourceKind::Sampler,
        _ if ty.multisample => return refuse(Unbindable::MULTISAMPLED),
        _ if matches!(&*ty.access, "append" | "consume") => return refuse(Unbindable::APPEND_BUFFER),
        ("texture1D", false) => texture(Rank::Tex1D)?,
        ("texture1D", true) => texture(Rank::Layered1D)?,
        ("texture2D", false) => texture(Rank::Tex2D)?,
        ("texture2D", true) => texture(Rank::Layered2D)?,
        ("texture3D", false) => texture(Rank::Tex3D)?,
        ("textureBuffer", _) => ResourceKind::TypedBuffer { read: read()? },
        ("byteAddressBuffer", _) => ResourceKind::ByteAddressBuffer,
        ("structuredBuffer", _) => return element().map(|element| Declared::StructuredBuffer { element }),
        ("textureCube", _) => return refuse(Unbindable::CUBE),
        ("accelerationStructure", _) => return refuse(Unbindable::ACCELERATION_STRUCTURE),
        _ => return refuse(Unbindable::UNKNOWN),
    }))
}

/// A `Sampler2D` or the like, as a struct of its texture and its sampler. The two share a descriptor.
pub(super) fn combined(texture: ResourceType, location: &Location) -> Type {
    let sampler = ResourceType { kind: ResourceKind::Sampler, ..texture.clone() };
    let field = |name, ty| Field { location: location.clone(), ..Field::bare(name, 0, Type::Resource(ty)) };
    Type::Struct(StructType {
        name: texture.to_string().replace("Texture", "Sampler"),
        docs: "A texture with its sampler.".to_owned(),
        location: Location::default(),
        size: 0,
        align: 1,
        fields: vec![field("texture", texture), field("sampler", sampler)],
    })
}

/// Whether the SPIR-V has the same sort of resource. It holds a byte-address buffer as an array of words.
pub(super) fn agree(reflected: &ResourceKind, compiled: &ResourceKind) -> bool {
    use ResourceKind::{ByteAddressBuffer, StructuredBuffer};
    match (reflected, compiled) {
        (ByteAddressBuffer | StructuredBuffer { .. }, StructuredBuffer { .. }) => true,
        _ => reflected == compiled,
    }
}
