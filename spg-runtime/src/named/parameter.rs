//! A kernel's parameters, described.

use std::borrow::Cow;

use spg_abi::{Dtype, Field, Location, Type};

/// A parameter of a [`Kernel`](super::Kernel), or a member of a struct.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'a> {
    index: usize,
    field: &'a Field,
}

impl<'a> Parameter<'a> {
    pub(super) fn new(index: usize, field: &'a Field) -> Self {
        Self { index, field }
    }

    /// Its name. One that has none is `_1`, `_2` and so on, by its position.
    pub fn name(self) -> Cow<'a, str> {
        if self.field.name.is_empty() { format!("_{}", self.index + 1).into() } else { (&self.field.name).into() }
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

    /// Its dtype or that of a buffer's elements, if the declaration has one.
    pub fn dtype(self) -> Option<Dtype> {
        match &self.field.ty {
            Type::Resource(resource) => resource.kind.elements()?.0.dtype(),
            value => value.dtype(),
        }
    }

    /// Whether it takes a texture, a buffer or a sampler.
    pub fn is_resource(self) -> bool {
        matches!(self.field.ty, Type::Resource(_))
    }

    /// Whether the kernel may write the resource that it takes.
    pub fn is_written(self) -> bool {
        matches!(&self.field.ty, Type::Resource(resource) if resource.writes)
    }

    /// Its members, if it is a struct or a uniform block.
    pub fn members(self) -> impl Iterator<Item = Self> {
        let fields = if let Type::Struct(structure) = &self.field.ty { &structure.fields[..] } else { &[] };
        fields.iter().enumerate().map(|(index, field)| Self::new(index, field))
    }
}
