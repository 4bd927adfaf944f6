//! The Python type of what a parameter takes, in the names of `spg.typing`.

use spg_abi::{Class, ResourceKind, ResourceType, Scalar, StructType, Type};

use super::names::identifier;

/// What Python may give for a type.
pub fn annotation(ty: &Type) -> String {
    match ty {
        Type::Vector { scalar, lanes: 1, .. } => number(*scalar).into(),
        Type::Vector { scalar, .. } => format!("Several[{}]", number(*scalar)),
        Type::Matrix { scalar, .. } => format!("Several[{0}] | Several[Several[{0}]]", number(*scalar)),
        Type::Array { element, .. } => format!("Several[{}]", annotation(element)),
        Type::Enum(declared) => {
            let names = declared.variants.iter().map(|(name, _)| format!("Literal[\"{name}\"] | "));
            names.chain(["Enum | Int".into()]).collect()
        }
        Type::Struct(structure) if is_sampled_texture(structure) => "Texture".into(),
        Type::Struct(structure) => format!("{} | Record", struct_name(structure)),
        Type::Opaque { .. } => "Any".into(),
        Type::Resource(resource) if resource.descriptor.is_none() => format!("{} | None", array(resource)),
        Type::Resource(resource) if resource.kind.is_geometry() => "Geometry".into(),
        Type::Resource(resource) => array(resource),
    }
}

/// That of its `TypedDict`.
pub(super) fn struct_name(structure: &StructType) -> String {
    format!("{}Dict", identifier(&structure.name))
}

fn is_sampled_texture(structure: &StructType) -> bool {
    let [first, second] = &structure.fields[..] else { return false };
    matches!((&first.ty, &second.ty), (Type::Resource(texture), Type::Resource(sampler))
        if sampler.kind == ResourceKind::Sampler && texture.descriptor == sampler.descriptor)
}

fn number(scalar: Scalar) -> &'static str {
    match scalar.class() {
        _ if scalar == Scalar::Bool => "Bool",
        Class::Float => "Float",
        Class::Signed | Class::Unsigned => "Int",
    }
}

fn array(ResourceType { kind, writes, .. }: &ResourceType) -> String {
    let Some((element, _)) = kind.elements() else {
        return match kind {
            ResourceKind::Sampler => "Sampler".into(),
            ResourceKind::Pointer { .. } | ResourceKind::ByteAddressBuffer => "Buffer[Any]".into(),
            _ => "Texture".into(),
        };
    };
    let dtype = match (element.innermost(), element.uniform_scalars()) {
        (Type::Struct(_), _) | (_, None | Some((Scalar::Bfloat16, _))) => "Any".into(),
        (_, Some((scalar, _))) => format!("np.{}", numpy_name(scalar)),
    };
    if *writes { format!("Buffer[{dtype}]") } else { format!("Buffer[{dtype}] | Sequence[{}]", annotation(element)) }
}

/// What NumPy and torch call a scalar.
pub fn numpy_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool_",
        Scalar::Char => "int8",
        Scalar::Uchar => "uint8",
        Scalar::Short => "int16",
        Scalar::Ushort => "uint16",
        Scalar::Int => "int32",
        Scalar::Uint => "uint32",
        Scalar::Int64 => "int64",
        Scalar::Uint64 => "uint64",
        Scalar::Half => "float16",
        Scalar::Float => "float32",
        Scalar::Double => "float64",
        Scalar::Bfloat16 => "bfloat16",
    }
}
