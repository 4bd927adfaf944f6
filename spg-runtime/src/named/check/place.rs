//! A parameter, or a part of one.

use std::borrow::Cow;
use std::fmt;

use spg_abi::{Field, Type};

use crate::named::parameter::name_of;

/// What an argument is checked against. It prints as the way to it, such as `lights[2].color`.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// The innermost declaration on the way.
    pub(super) field: &'a Field,
    pub(super) ty: &'a Type,
    /// Bytes from the start of the data that is being filled.
    pub(super) offset: usize,
    pub(super) root: Root,
    parent: Option<&'a Place<'a>>,
    /// Its index in the parent, unless it is a member.
    index: Option<usize>,
}

/// What a place is a part of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Root {
    /// The parameter with this index.
    Parameter(usize),
    /// A buffer's elements, or a constant.
    Data,
}

impl<'a> Place<'a> {
    pub(super) fn new(root: Root, field: &'a Field, offset: usize) -> Self {
        Self { field, ty: &field.ty, offset, root, parent: None, index: None }
    }

    pub(super) fn member(&'a self, field: &'a Field) -> Self {
        Self { parent: Some(self), ..Self::new(self.root, field, self.offset + field.offset) }
    }

    pub(super) fn element(&'a self, index: usize, ty: &'a Type, stride: usize) -> Self {
        Self { ty, offset: self.offset + index * stride, parent: Some(self), index: Some(index), ..*self }
    }

    /// The index of the parameter that it is the whole of.
    pub(super) fn parameter(&self) -> Option<usize> {
        match (self.root, self.parent) {
            (Root::Parameter(index), None) => Some(index),
            _ => None,
        }
    }

    /// Whether it is known from compiled code alone.
    pub(super) fn is_bare(&self) -> bool {
        let Field { name, declaration, location, .. } = self.field;
        name.is_empty() || declaration.starts_with(".param") || location.file.is_empty()
    }

    /// Its type in `params`, unless it is in an array, whose elements share theirs.
    pub(super) fn type_in<'p>(&self, params: &'p mut [Field]) -> Option<&'p mut Type> {
        let field = match (self.root, self.parent, self.index) {
            (Root::Parameter(index), None, _) => params.get_mut(index),
            (_, Some(parent), None) => match parent.type_in(params)? {
                Type::Struct(structure) => structure.fields.iter_mut().find(|field| field.name == self.field.name),
                _ => None,
            },
            _ => None,
        };
        field.map(|field| &mut field.ty)
    }

    /// What a caller calls it.
    pub(super) fn name(&self) -> Cow<'a, str> {
        self.parameter().map_or(Cow::Borrowed(&self.field.name), |index| name_of(index, self.field))
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.parent, self.index) {
            (Some(parent), Some(index)) => write!(f, "{parent}[{index}]"),
            (Some(parent), None) => write!(f, "{parent}.{}", self.field.name),
            (None, _) => f.write_str(&self.name()),
        }
    }
}
