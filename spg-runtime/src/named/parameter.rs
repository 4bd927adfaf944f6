//! A kernel's parameters, described.

use std::borrow::Cow;

use spg_abi::{Backing, Descriptor, Dtype, Field, Location, ResourceKind, ResourceType, Type};

/// A parameter of a [`Kernel`](super::Kernel), or a member of a struct.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    index: usize,
    field: &'a Field,
    unwritten: &'a [Descriptor],
}

impl<'a> Parameter<'a> {
    pub(super) fn new(index: usize, field: &'a Field, unwritten: &'a [Descriptor]) -> Self {
        Self { index, field, unwritten }
    }

    /// Its name. One that has none is `_1`, `_2` and so on, by its position.
    pub fn name(self) -> Cow<'a, str> {
        name_of(self.index, self.field)
    }

    /// Its declaration as written, such as `const float* weights`.
    pub fn declaration(self) -> &'a str {
        &self.field.declaration
    }

    /// Its comment.
    pub fn docs(self) -> &'a str {
        &self.field.docs
    }

    /// Where it is declared.
    pub fn location(self) -> &'a Location {
        &self.field.location
    }

    #[doc(hidden)]
    pub fn ty(self) -> &'a Type {
        &self.field.ty
    }

    /// Its dtype or that of a buffer's elements, if the declaration has one.
    pub fn dtype(self) -> Option<Dtype> {
        match &self.field.ty {
            Type::Resource(resource) => resource.kind.elements()?.0.dtype(),
            value => value.dtype(),
        }
    }

    /// The backing of the resource that it takes: a 2D texture where the kernel does not show its rank. `None` for a
    /// value or a sampler.
    pub fn backing(self) -> Option<Backing> {
        let Type::Resource(ResourceType { kind, .. }) = &self.field.ty else { return None };
        match kind {
            ResourceKind::Sampler => None,
            ResourceKind::TypedBuffer { .. } => Some(Backing::Typed),
            ResourceKind::Pointer { .. } | ResourceKind::StructuredBuffer { .. } | ResourceKind::ByteAddressBuffer => {
                Some(Backing::Storage)
            }
            _ => Some(kind.rank().map_or(Backing::Tex2D, |rank| rank.backing())),
        }
    }

    /// Whether the kernel may write the resource that it takes.
    pub fn is_written(self) -> bool {
        matches!(&self.field.ty, Type::Resource(resource) if may_write(resource, self.unwritten))
    }

    /// Its members, if it is a struct or a uniform block.
    pub fn members(self) -> impl Iterator<Item = Self> {
        let fields = if let Type::Struct(structure) = &self.field.ty { &structure.fields[..] } else { &[] };
        fields.iter().enumerate().map(move |(index, field)| Self::new(index, field, self.unwritten))
    }
}

pub(super) fn name_of(index: usize, field: &Field) -> Cow<'_, str> {
    if field.name.is_empty() { format!("_{}", index + 1).into() } else { (&field.name).into() }
}

/// A shader's `RW` resource may be one that it only reads.
pub(super) fn may_write(resource: &ResourceType, unwritten: &[Descriptor]) -> bool {
    resource.writes && resource.descriptor.is_none_or(|descriptor| !unwritten.contains(&descriptor))
}
