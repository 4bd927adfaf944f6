//! Rules for textures, buffers and samplers.

use super::elements::check_elements;
use super::rule::{Rule, Verdict, Violation};
use crate::{
    Address, ApiKind, Backing, Class, Description, Dtype, ElementType, Filter, Form, Rank, ResourceKind, ResourceType,
    Sampling, Scalar,
};

/// Checks that a resource of this description can exist on some device.
pub fn check_description(description: &Description) -> Verdict {
    let Description { element, backing, shape } = *description;
    if backing.has_format() {
        texel(element)?;
    }
    if let Some(axes) = backing.axes() {
        if shape.lengths().len() != axes {
            let fix = "give one length for each axis";
            return Err(Rule::Shape.broken(format!("{axes} axes for a {backing}"), format!("{shape:?}"), fix));
        }
        if shape.lengths().contains(&0) {
            return Err(Rule::Shape.broken(
                "at least one texel",
                format!("a {description}"),
                "make each side 1 or more",
            ));
        }
    }
    let bytes = shape.count().and_then(|count| count.checked_mul(description.stored_element_size()));
    if bytes.is_none_or(|bytes| isize::try_from(bytes).is_err()) {
        let found = format!("a {description}, whose size in bytes overflows");
        return Err(Rule::Shape.broken("a size that fits in memory", found, "check the arithmetic that made it"));
    }
    Ok(())
}

/// Checks a resource's backing, rank and elements against what the kernel declares and does.
pub fn check_resource(declared: &ResourceType, given: &Description) -> Verdict {
    if declared.kind.is_geometry() != (given.element == ElementType::GEOMETRY_ROW) {
        let fix = "a `RaytracingAccelerationStructure`, and nothing else, takes a geometry of meshes";
        return Err(Rule::Binder.broken(format!("a `{declared}`"), format!("a {given}"), fix));
    }
    check_backing(declared, given)?;
    match &declared.kind {
        ResourceKind::Pointer { pointee: Some(pointee) } => check_elements(pointee, pointee.size(), given),
        ResourceKind::StructuredBuffer { element, stride } => check_elements(element, *stride, given),
        ResourceKind::TextureObject { read, .. } => {
            let dtype = texel(given.element)?;
            if !given.backing.is_texture() && dtype.components() == 3 {
                let fix = "use four components, or copy it into a texture";
                return Err(Rule::NoFormat.broken("1, 2 or 4 components in linear memory", format!("`{dtype}`"), fix));
            }
            read.map_or(Ok(()), |read| check_read(ApiKind::Cuda, read, dtype))
        }
        ResourceKind::Texture { read, .. } | ResourceKind::TypedBuffer { read } => {
            check_read(ApiKind::Vulkan, *read, texel(given.element)?)
        }
        _ => Ok(()),
    }
}

/// The texture with the same texels that the kernel can address, where just one of the two has layers.
pub fn as_layered(declared: &ResourceType, given: &Description) -> Option<Description> {
    use Backing::{Layered1D, Layered2D, Tex2D, Tex3D};
    let backing = declared.kind.rank()?.backing();
    let pair = (backing, given.backing);
    let has_same_axes =
        matches!(pair, (Layered1D, Tex2D) | (Tex2D, Layered1D) | (Layered2D, Tex3D) | (Tex3D, Layered2D));
    has_same_axes.then_some(Description { backing, ..*given })
}

/// Whether a float read of this integer format gives 0..1 (or -1..1 if it is signed).
pub fn reads_normalized(api: ApiKind, dtype: Dtype) -> bool {
    match api {
        ApiKind::Cuda => matches!(dtype.scalar(), Scalar::Char | Scalar::Uchar | Scalar::Short | Scalar::Ushort),
        ApiKind::Vulkan => dtype.scalar() == Scalar::Uchar && dtype.form() == Form::Vector(4),
    }
}

/// Checks a sampler's settings by themselves.
pub fn check_sampling(sampling: Sampling) -> Verdict {
    if matches!(sampling.address, Address::Wrap | Address::Mirror) && !sampling.normalized {
        let expected = format!("normalised coordinates for {:?} addressing", sampling.address);
        let fix = "normalise the sampler's coordinates, or use Clamp or Border";
        return Err(Rule::AddressMode.broken(expected, "coordinates in texels", fix));
    }
    Ok(())
}

/// Checks the sampler of a CUDA texture object that the kernel reads as `read`.
pub fn check_texture_sampling(read: Option<Class>, given: &Description, sampling: Sampling) -> Verdict {
    check_sampling(sampling)?;
    if given.backing == Backing::Storage && sampling != Sampling::default() {
        let fix = "leave out the sampler, or copy the buffer into a 1D texture";
        return Err(Rule::Filter.broken("no sampler for `tex1Dfetch`, which reads by index", "one", fix));
    }
    let dtype = texel(given.element)?;
    let gives_floats = dtype.scalar().class() == Class::Float || reads_normalized(ApiKind::Cuda, dtype);
    if sampling.filter == Filter::Linear && !(gives_floats && read.is_none_or(|read| read == Class::Float)) {
        let found = format!("a linear filter on `{dtype}` read as integers");
        let fix = "sample by point, or read floats in the kernel, as `tex2D<float4>` does";
        return Err(Rule::Filter.broken("a point filter for an integer read", found, fix));
    }
    Ok(())
}

fn texel(element: ElementType) -> Result<Dtype, Violation> {
    element.dtype().filter(|dtype| dtype.texel_channels().is_some()).ok_or_else(|| {
        let fix = match element.dtype().map(|dtype| (dtype.scalar(), dtype.form())) {
            Some((Scalar::Double, Form::Vector(_))) => "convert it to float, or use a storage buffer".to_owned(),
            Some((scalar, Form::Vector(3))) => format!("use `{}4`, or a storage buffer", scalar.name()),
            _ => "use a storage buffer".to_owned(),
        };
        Rule::NoFormat.broken("an element with a texture format", format!("`{element}`"), fix)
    })
}

fn check_backing(declared: &ResourceType, given: &Description) -> Verdict {
    use Backing::{Pitched, Storage, Typed};
    let backing = given.backing;
    let broken = |rule: Rule, expected: &dyn std::fmt::Display, fix: &str| {
        Err(rule.broken(format!("a {expected} for `{declared}`"), format!("a {given}"), fix))
    };
    let texture = |rank: Option<Rank>| match rank.map(Rank::backing) {
        Some(expected) if expected == backing => Ok(()),
        None if backing.is_texture() => Ok(()),
        Some(Storage) => broken(Rule::Rank, &Storage, "`tex1Dfetch` reads linear memory; `tex1D` reads a 1D texture"),
        Some(expected) if backing.is_texture() => {
            broken(Rule::Rank, &expected, "bind a texture of that rank, or change how the kernel addresses it")
        }
        Some(expected) => broken(Rule::Backing, &expected, "make it a texture, or declare a buffer in the kernel"),
        None => broken(Rule::Backing, &"texture", "make it a texture, or declare a buffer in the kernel"),
    };
    let not_a_texture = "make it a buffer, or declare a texture in the kernel";
    match (&declared.kind, backing) {
        (ResourceKind::TextureObject { rank: None | Some(Rank::Tex2D), .. }, Pitched) => Ok(()),
        (ResourceKind::TextureObject { rank: None, .. }, Storage) => Ok(()),
        (ResourceKind::TextureObject { rank, .. } | ResourceKind::SurfaceObject { rank }, _) => texture(*rank),
        (ResourceKind::Texture { rank, .. }, _) => texture(Some(*rank)),
        (ResourceKind::Sampler, _) => broken(Rule::Binder, &"sampler", "bind a sampler here"),
        (ResourceKind::TypedBuffer { .. }, Typed) => Ok(()),
        (ResourceKind::TypedBuffer { .. }, Storage | Pitched) => {
            broken(Rule::BufferKind, &Typed, "read a storage buffer with `StructuredBuffer` or `ByteAddressBuffer`")
        }
        (ResourceKind::TypedBuffer { .. }, _) => broken(Rule::Backing, &Typed, not_a_texture),
        (_, Storage | Pitched) => Ok(()),
        (_, Typed) => broken(Rule::BufferKind, &Storage, "read a typed buffer with `Buffer`"),
        (_, _) => broken(Rule::Backing, &Storage, not_a_texture),
    }
}

fn check_read(api: ApiKind, read: Class, dtype: Dtype) -> Verdict {
    let held = dtype.scalar().class();
    if read == held || (read == Class::Float && reads_normalized(api, dtype)) {
        return Ok(());
    }
    let words = |class| match class {
        Class::Float => "floats",
        Class::Signed => "signed integers",
        Class::Unsigned => "unsigned integers",
    };
    let rule = if read == Class::Float || held == Class::Float { Rule::ReadType } else { Rule::Signedness };
    let fix = format!("read {} in the kernel, or bind a resource that holds {}", words(held), words(read));
    Err(rule.broken(format!("elements that can be read as {}", words(read)), format!("`{dtype}`"), fix))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Type;

    fn rule(kind: ResourceKind, dtype: &str, backing: Backing) -> Option<Rule> {
        let shape = crate::Shape::new(&[2, 2, 2][..backing.axes().unwrap_or(1)]).unwrap();
        let given = Description { element: ElementType::Dtype(dtype.parse().unwrap()), backing, shape };
        check_resource(&ResourceType { kind, writes: false, descriptor: None }, &given).err().map(|it| it.rule)
    }

    fn ty(name: &str) -> Box<Type> {
        Box::new(Type::packed(name.parse().unwrap()))
    }

    #[test]
    fn buffers_are_held_to_the_declared_element() {
        let pointer = |name| ResourceKind::Pointer { pointee: Some(ty(name)) };
        assert_eq!(rule(pointer("float3"), "float3", Backing::Storage), None);
        assert_eq!(rule(pointer("int"), "float", Backing::Storage), Some(Rule::BufferScalar));
        assert_eq!(rule(pointer("float2"), "float", Backing::Storage), Some(Rule::BufferGrouping));
        assert_eq!(rule(pointer("uchar"), "float", Backing::Storage), Some(Rule::BufferGrouping));
        assert_eq!(rule(pointer("float"), "float", Backing::Tex2D), Some(Rule::Backing));
        let padded = || ResourceKind::StructuredBuffer { element: ty("float3"), stride: 16 };
        assert_eq!(rule(padded(), "float3", Backing::Storage), Some(Rule::Stride));
        assert_eq!(rule(padded(), "float4", Backing::Typed), Some(Rule::BufferKind));
    }

    #[test]
    fn textures_are_held_to_the_kernels_read() {
        let tex2d = |read| ResourceKind::TextureObject { rank: Some(Rank::Tex2D), read: Some(read) };
        assert_eq!(rule(tex2d(Class::Float), "uchar", Backing::Tex2D), None);
        assert_eq!(rule(tex2d(Class::Float), "uint", Backing::Tex2D), Some(Rule::ReadType));
        assert_eq!(rule(tex2d(Class::Signed), "uint", Backing::Tex2D), Some(Rule::Signedness));
        assert_eq!(rule(tex2d(Class::Float), "float", Backing::Layered2D), Some(Rule::Rank));
        let slang = || ResourceKind::Texture { rank: Rank::Tex2D, read: Class::Float };
        assert_eq!(rule(slang(), "uchar4", Backing::Tex2D), None);
        assert_eq!(rule(slang(), "uchar", Backing::Tex2D), Some(Rule::ReadType));
    }
}
