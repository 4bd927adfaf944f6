//! The parts of slangc's `-reflection-json` that are read.

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Reflection {
    pub(super) parameters: Vec<Variable>,
    pub(super) entry_points: Vec<EntryPoint>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct EntryPoint {
    pub(super) name: String,
    pub(super) stage: String,
    pub(super) parameters: Vec<Variable>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Variable {
    pub(super) name: String,
    #[serde(rename = "type")]
    pub(super) ty: Type,
    binding: Option<Binding>,
    bindings: Vec<Binding>,
}

/// A variable's place within its parent, in one unit: bytes, descriptors, sets and so on.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Binding {
    kind: String,
    pub(super) index: u32,
    pub(super) space: u32,
    pub(super) offset: usize,
    /// A count of bytes, or a word such as "unbounded".
    size: serde_json::Value,
}

pub(super) const BYTES: &str = "uniform";
pub(super) const DESCRIPTORS: &str = "descriptorTableSlot";
pub(super) const SETS: &str = "subElementRegisterSpace";
pub(super) const SPECIALIZATION: &str = "specializationConstant";
pub(super) const RAY_PAYLOAD: &str = "rayPayload";
pub(super) const HIT_ATTRIBUTES: &str = "hitAttributes";
pub(super) const PUSH_CONSTANTS: &str = "pushConstantBuffer";

/// A type of any kind. The fields that its kind lacks are empty.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Type {
    pub(super) kind: String,
    pub(super) name: String,
    pub(super) fields: Vec<Variable>,
    pub(super) scalar_type: String,
    pub(super) element_type: Option<Box<Type>>,
    element_count: serde_json::Value,
    pub(super) row_count: usize,
    pub(super) column_count: usize,
    pub(super) uniform_stride: usize,
    pub(super) base_shape: String,
    pub(super) access: String,
    pub(super) array: bool,
    pub(super) multisample: bool,
    pub(super) combined: bool,
    pub(super) result_type: Option<Box<Type>>,
    /// The contents of a `ParameterBlock` or `ConstantBuffer`.
    pub(super) element_var_layout: Option<Box<Variable>>,
    sizes: Vec<Size>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Size {
    kind: String,
    value: serde_json::Value,
    alignment: usize,
}

fn count(value: &serde_json::Value) -> usize {
    value.as_u64().and_then(|count| count.try_into().ok()).unwrap_or(0)
}

impl Variable {
    pub(super) fn place(&self, unit: &str) -> Option<&Binding> {
        self.binding.iter().chain(&self.bindings).find(|binding| binding.kind == unit)
    }

    /// The bytes that it takes in its parent.
    pub(super) fn size(&self) -> usize {
        self.place(BYTES).map_or(0, |bytes| count(&bytes.size))
    }

    /// Whether the host supplies it, unlike a system value or a specialization constant.
    pub(super) fn is_bound(&self) -> bool {
        [BYTES, DESCRIPTORS, SETS, PUSH_CONSTANTS].into_iter().any(|unit| self.place(unit).is_some())
    }
}

impl Type {
    pub(super) fn length(&self) -> usize {
        count(&self.element_count)
    }

    /// Its size and alignment in bytes. Older compilers do not state them.
    pub(super) fn extent(&self) -> Option<(usize, usize)> {
        self.sizes.iter().find(|size| size.kind == BYTES).map(|size| (count(&size.value), size.alignment.max(1)))
    }

    /// The bytes of its numbers, with no padding.
    pub(super) fn packed_size(&self) -> usize {
        let bits = self.scalar_type.trim_start_matches(char::is_alphabetic).parse().unwrap_or(32_usize);
        match &self.element_type {
            Some(element) => element.packed_size() * self.length().max(self.row_count * self.column_count),
            None if self.kind == "scalar" => bits / 8,
            None => self.fields.iter().map(|field| field.ty.packed_size()).sum(),
        }
    }

    pub(super) fn is_pointers(&self) -> bool {
        self.kind == "pointer" || self.kind == "array" && self.element_type.as_deref().is_some_and(Self::is_pointers)
    }

    /// Whether anything in it is bound through a descriptor.
    pub(super) fn has_descriptors(&self) -> bool {
        matches!(&*self.kind, "resource" | "samplerState" | "constantBuffer" | "parameterBlock")
            || self.element_type.as_ref().is_some_and(|element| element.has_descriptors())
            || self.fields.iter().any(|field| field.ty.has_descriptors())
    }
}
