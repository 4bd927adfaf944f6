//! The kernel's parameters, each added when the code first needs it.

use spg_abi::{Class, Field, Interface, Language, Rank, ResourceKind, ResourceType, Sampling, Scalar, Type};

use super::value::{Value, suffix};
use super::writer::{Writer, mangled};
use super::{Kernel, Shader, over_limit};
use crate::error::Result;

/// The name of the parameter that holds the launch's data.
pub(super) const DATA: &str = "data";

/// More data than this goes in a buffer.
const MAX_DATA_BYTES: usize = 3072;

/// The most bytes of parameters before PTX 8.1, and from then on.
const MAX_BYTES: [usize; 2] = [4096, 32764];

/// What a parameter must be given. Slots are those of the shader's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Parameter {
    /// The launch's data. It comes first.
    Data,
    /// A pointer to a copy of the launch's data.
    DataBuffer,
    /// A pointer to a storage or typed buffer, which must be a multiple of `align`. From 4 on, the kernel may
    /// touch the whole of the last word, and changes only the buffer's own bytes.
    Buffer { slot: usize, align: usize },
    /// A pointer to a typed buffer that stands in for a texture during the launch, since surfaces lack most atomics.
    StandIn { slot: usize },
    /// A texture object.
    Texture { slot: usize, sampling: Sampling, read: Class },
    /// A surface object.
    Surface { slot: usize },
    /// As a `uint`: the whole elements of a storage buffer, from its byte `start` on.
    Length { slot: usize, start: usize, stride: usize },
    /// As a `uint`: the elements of a typed buffer.
    Count { slot: usize },
    /// As a `uint`: one side of a texture, where layers follow the image's own axes.
    Side { slot: usize, axis: usize },
    /// As a `uint`: one side of the grid that the shader sees.
    Groups { axis: usize },
}

pub(super) struct Parameters<'a> {
    out: &'a Writer,
    shader: &'a Shader,
    /// All but the data, each with the register that it is loaded into.
    list: Vec<(Parameter, Value<'a>)>,
    /// For each slot, the widest access to its buffer.
    widest: Vec<usize>,
}

impl<'a> Parameters<'a> {
    pub(super) fn new(out: &'a Writer, shader: &'a Shader) -> Self {
        Self { out, shader, list: Vec::new(), widest: vec![1; shader.slots.len()] }
    }

    pub(super) fn holds_data(&self) -> bool {
        self.shader.interface.data_size <= MAX_DATA_BYTES
    }

    pub(super) fn get(&mut self, parameter: Parameter) -> Value<'a> {
        if let Some(&(_, value)) = self.list.iter().find(|(known, _)| *known == parameter) {
            return value;
        }
        let kind = self.resource(parameter).map(|resource| resource.kind);
        let mut value = self.out.variable(if kind.is_some() { Scalar::Uint64 } else { Scalar::Uint });
        self.out.head(&format!("ld.param.{} {value}, [param{}]", suffix(value.ty), self.list.len()));
        if let Some(ResourceKind::Pointer { .. }) = kind {
            let generic = std::mem::replace(&mut value, self.out.variable(Scalar::Uint64));
            self.out.head(&format!("cvta.to.global.u64 {value}, {generic}"));
        }
        self.list.push((parameter, value));
        value
    }

    pub(super) fn buffer(&mut self, slot: usize) -> Value<'a> {
        self.get(Parameter::Buffer { slot, align: 1 })
    }

    pub(super) fn note_access(&mut self, slot: usize, bytes: usize) {
        self.widest[slot] = self.widest[slot].max(bytes);
    }

    /// Whether the shader may write the resource in a slot.
    pub(super) fn writes(&self, slot: usize) -> bool {
        let declared = &self.shader.slots[slot].ty;
        declared.writes && declared.descriptor.is_none_or(|it| !self.shader.interface.unwritten.contains(&it))
    }

    fn resource(&self, parameter: Parameter) -> Option<ResourceType> {
        let rank = |slot: usize| -> Option<Rank> { self.shader.slots[slot].ty.kind.rank() };
        let pointer = ResourceKind::Pointer { pointee: None };
        let (kind, writes) = match parameter {
            Parameter::DataBuffer => (pointer, false),
            Parameter::Buffer { slot, .. } | Parameter::StandIn { slot } => (pointer, self.writes(slot)),
            Parameter::Texture { slot, read, .. } => {
                (ResourceKind::TextureObject { rank: rank(slot), read: Some(read) }, false)
            }
            Parameter::Surface { slot } => (ResourceKind::SurfaceObject { rank: rank(slot) }, self.writes(slot)),
            _ => return None,
        };
        Some(ResourceType { kind, writes, descriptor: None })
    }

    /// A parameter's declaration, under the name that messages give it.
    fn field(&self, parameter: Parameter, offset: usize) -> Field {
        let uint = Type::packed(spg_abi::Dtype::of(Scalar::Uint));
        let ty = self.resource(parameter).map_or(uint, Type::Resource);
        let (slot, part) = match parameter {
            Parameter::Data | Parameter::DataBuffer => return Field::bare("uniforms", offset, ty),
            Parameter::Groups { axis } => return Field::bare(["groups.x", "groups.y", "groups.z"][axis], offset, ty),
            Parameter::Buffer { slot, .. } | Parameter::StandIn { slot } => (slot, ""),
            Parameter::Texture { slot, .. } | Parameter::Surface { slot } => (slot, ""),
            Parameter::Length { slot, .. } | Parameter::Count { slot } => (slot, ".length"),
            Parameter::Side { slot, axis } => (slot, [".width", ".height", ".depth"][axis]),
        };
        let slot = &self.shader.slots[slot];
        Field { location: slot.location.clone(), ..Field::bare(&format!("{}{part}", slot.path), offset, ty) }
    }

    pub(super) fn finish(&self) -> Result<Kernel> {
        let Shader { interface: own, workgroup: block @ [x, y, z], .. } = self.shader;
        let mut interface = Interface {
            name: own.name.clone(),
            location: own.location.clone(),
            required_block: Some(*block),
            ..Interface::new(&format!("_Z{}", mangled(&own.symbol)), Language::Cuda)
        };
        let (mut parameters, mut declarations) = (Vec::new(), Vec::new());
        if self.holds_data() && own.data_size > 0 {
            interface.data_size = own.data_size;
            interface.params.push(Field::bare("uniforms", 0, Type::Opaque { name: DATA.into(), size: own.data_size }));
            parameters.push(Parameter::Data);
            declarations.push(format!("\n\t.param .align 16 .b8 {DATA}[{}]", own.data_size));
        }
        for (number, &(parameter, value)) in self.list.iter().enumerate() {
            let offset = interface.data_size.next_multiple_of(value.ty.size());
            interface.data_size = offset + value.ty.size();
            interface.params.push(self.field(parameter, offset));
            parameters.push(match parameter {
                Parameter::Buffer { slot, .. } => Parameter::Buffer { slot, align: self.widest[slot] },
                other => other,
            });
            declarations.push(format!("\n\t.param .{} param{number}", suffix(value.ty)));
        }
        let version = match interface.data_size {
            bytes if bytes <= MAX_BYTES[0] => "7.0",
            bytes if bytes <= MAX_BYTES[1] => "8.1",
            bytes => return Err(over_limit(bytes as u64, "bytes of resources and uniforms", MAX_BYTES[1] as u64)),
        };
        let signature =
            format!(".visible .entry {}({}\n)\n.reqntid {x}, {y}, {z}", interface.symbol, declarations.join(","));
        Ok(Kernel { ptx: self.out.finish(version, &signature), interface, parameters })
    }
}
