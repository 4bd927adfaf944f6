//! The types of plain values: names from the JSON and the source, places from the SPIR-V where it has them.

use spg_abi::{Class, EnumType, Field, Location, Scalar, StructType, Type};
use spg_spirv::Unbindable;

use super::json;
use super::source::{self, Scope, Sources, unqualified};

/// Why a declaration gets no field.
#[derive(Debug)]
pub(super) enum Obstacle {
    /// What it is. This matters only if the shader uses it.
    Unbindable(Unbindable),
    /// It is a combined sampler that the entry point does not use, which has never had a field.
    Unused,
    /// The JSON and the SPIR-V describe different things.
    Disagreement(String),
}

impl From<Unbindable> for Obstacle {
    fn from(what: Unbindable) -> Self {
        Self::Unbindable(what)
    }
}

pub(super) type Reflected<T> = Result<T, Obstacle>;

const BOOL_SIZE: usize = 4;

pub(super) fn scalar(ty: &json::Type) -> Reflected<Scalar> {
    Ok(match &*ty.element_type.as_deref().unwrap_or(ty).scalar_type {
        "bool" => Scalar::Bool,
        "int8" => Scalar::Char,
        "uint8" => Scalar::Uchar,
        "int16" => Scalar::Short,
        "uint16" => Scalar::Ushort,
        "int32" => Scalar::Int,
        "uint32" => Scalar::Uint,
        "int64" => Scalar::Int64,
        "uint64" => Scalar::Uint64,
        "float16" => Scalar::Half,
        "float32" => Scalar::Float,
        "float64" => Scalar::Double,
        _ => return Err(Obstacle::Unbindable(Unbindable::UNKNOWN)),
    })
}

fn lane_size(scalar: Scalar) -> usize {
    if scalar == Scalar::Bool { BOOL_SIZE } else { scalar.size() }
}

pub(super) fn disagreement(reflected: impl std::fmt::Display, compiled: impl std::fmt::Display) -> Obstacle {
    Obstacle::Disagreement(format!("slangc reflects it as `{reflected}`, but compiled it as `{compiled}`"))
}

/// A scalar, vector or matrix. `compiled` is its type in the SPIR-V, unless the shader never reads it.
pub(super) fn numbers(
    ty: &json::Type,
    size: usize,
    written: &source::Variable,
    compiled: Option<&Type>,
    sources: &Sources,
) -> Reflected<Type> {
    let scalar = scalar(ty)?;
    if ty.kind == "matrix" {
        return matrix(ty, scalar, size, written, compiled);
    }
    let (lanes, lane_size) = (ty.length().max(1), lane_size(scalar));
    let vector = Type::Vector { scalar, lanes, lane_size };
    let is_float = |scalar: Scalar| scalar.class() == Class::Float;
    let agrees = |compiled: &Type| {
        compiled.uniform_scalars().is_some_and(|(held, count)| {
            count == lanes && held.size() == lane_size && is_float(held) == is_float(scalar)
        })
    };
    match compiled {
        Some(compiled) if !agrees(compiled) => Err(disagreement(vector, compiled)),
        _ if lanes > 1 || is_float(scalar) || scalar == Scalar::Bool => Ok(vector),
        _ => Ok(enumeration(scalar, written, sources).map_or(vector, Type::Enum)),
    }
}

/// The JSON shows an enum as its integer. It stays one unless the source leaves no doubt.
fn enumeration(scalar: Scalar, written: &source::Variable, sources: &Sources) -> Option<EnumType> {
    let likeness = |it: &source::Enum| written.likeness(&it.name);
    let best = sources.enums.iter().map(likeness).max().filter(|&best| best > 0)?;
    let candidates: Vec<_> = sources.enums.iter().filter(|it| likeness(it) == best).collect();
    let [found] = candidates[..] else { return None };
    Some(EnumType { name: found.name.clone(), scalar, variants: found.variants.clone()? })
}

fn matrix(
    ty: &json::Type,
    scalar: Scalar,
    size: usize,
    written: &source::Variable,
    compiled: Option<&Type>,
) -> Reflected<Type> {
    let (rows, columns, lane) = (ty.row_count.max(1), ty.column_count.max(1), lane_size(scalar));
    let size = ty.extent().map_or(size, |(size, _)| size);
    let with = |row_stride, column_stride| Type::Matrix { scalar, rows, columns, row_stride, column_stride };
    match compiled {
        None if written.mentions("row_major") => Ok(with((size / rows).max(columns * lane), lane)),
        None => Ok(with(lane, (size / columns).max(rows * lane))),
        Some(&Type::Matrix { row_stride, column_stride, .. }) if compiled == Some(&with(row_stride, column_stride)) => {
            Ok(with(row_stride, column_stride))
        }
        // SPIR-V has only float matrices. The others become arrays of rows, whatever order the JSON assumed.
        Some(Type::Array { element, length, stride }) if *length == rows && element.size() == columns * lane => {
            Ok(with(*stride, lane))
        }
        Some(compiled) => Err(disagreement(with(0, 0), compiled)),
    }
}

/// The struct's definition in the source: the one with these fields whose name the declaration comes nearest to.
pub(super) fn definition<'a>(ty: &json::Type, written: &source::Variable, sources: &'a Sources) -> Option<&'a Scope> {
    let shared_fields = |it: &Scope| it.members.iter().filter(|it| ty.fields.iter().any(|f| f.name == it.name)).count();
    let candidates = sources.structs.iter().rev().filter(|it| unqualified(&it.name) == ty.name);
    candidates.max_by_key(|it| (shared_fields(it), written.likeness(&it.name), std::cmp::Reverse(it.name.len())))
}

pub(super) fn structure(
    ty: &json::Type,
    written: &source::Variable,
    definition: Option<&Scope>,
    fields: Vec<Field>,
    data_size: usize,
) -> StructType {
    let (size, align) = ty.extent().unwrap_or((0, 1));
    let name = definition.map_or(&ty.name, |it| &it.name);
    StructType {
        name: format!("{name}{}", written.generic_arguments(&ty.name)),
        docs: definition.map(|it| it.docs.clone()).unwrap_or_default(),
        location: definition.map_or_else(Location::default, |it| it.location.clone()),
        size: if data_size > size { data_size.next_multiple_of(align) } else { size },
        align,
        fields,
    }
}

/// A field with what the source says of it, if anything.
pub(super) fn field(name: &str, written: &source::Variable, location: Location, offset: usize, ty: Type) -> Field {
    let bare = Field::bare(name.trim_start_matches('$'), offset, ty);
    let declaration = if written.name.is_empty() { bare.declaration } else { written.declaration.clone() };
    Field { declaration, docs: written.docs.clone(), location, ..bare }
}
