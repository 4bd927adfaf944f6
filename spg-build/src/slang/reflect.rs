//! Joins the JSON, the SPIR-V and the source into an [`Interface`].

use spg_abi::{
    Block, BlockPlace, Field, Interface, Language, Location, ResourceKind, ResourceType, Specialization, Type,
};
use spg_spirv::Unbindable;
use spg_spirv::reflect::{self as spirv, Content};

use super::json::{self, BYTES, PUSH_CONSTANTS, SETS, SPECIALIZATION};
use super::omissions::{self, Omission};
use super::places::{self, PARAMETERS, Places, Position};
use super::resources::{self, Declared};
use super::source::{self, Scope, Sources};
use super::values::{self, Obstacle, Reflected, disagreement};
use crate::error::Result;

/// What the three accounts say of one entry point.
pub(super) struct Accounts<'a> {
    pub(super) file: &'a str,
    pub(super) globals: &'a [json::Variable],
    pub(super) reflected: &'a json::EntryPoint,
    pub(super) compiled: &'a spirv::EntryPoint,
    pub(super) written: Option<&'a Scope>,
    pub(super) sources: &'a Sources,
}

pub(super) fn interface(accounts: &Accounts<'_>) -> Result<Interface> {
    let &Accounts { file, globals, reflected, compiled, written, sources } = accounts;
    let location = written.map_or_else(|| Location { file: file.to_owned(), line: 0 }, |it| it.location.clone());
    let specializations = specializations(accounts);
    let mut reflector = Reflector {
        sources,
        fallback: Location { file: file.to_owned(), line: 0 },
        places: Places::new(&compiled.variables, globals),
        blocks: Vec::new(),
        unread: Vec::new(),
        unread_members: Vec::new(),
        omissions: Vec::new(),
    };
    let parameters = written.map_or(&[][..], |function| &function.members);
    let mut params = reflector.params(globals, &sources.globals, &Position::default(), &places::globals_block(globals));
    let start = places::parameters_start(globals);
    params.extend(reflector.params(&reflected.parameters, parameters, &start, &start));
    let Reflector { places, mut blocks, unread, omissions, .. } = reflector;
    let data_size = places::data_size(&blocks);
    let warnings = omissions::settle(omissions, places, &compiled.variables, &location)?;
    // A pipeline has one range of push constants, which goes to the block that is read.
    let is_push = |block: &Block| block.place == BlockPlace::PushConstants;
    if blocks.iter().filter(|block| is_push(block)).count() > 1 {
        blocks.retain(|block| !is_push(block) || !unread.contains(&block.offset));
    }
    Ok(Interface {
        name: written.map_or(&reflected.name, |it| &it.name).clone(),
        docs: written.map(|it| it.docs.clone()).unwrap_or_default(),
        location,
        params,
        data_size,
        blocks,
        specializations,
        warnings,
        ..Interface::new(&compiled.name, Language::Slang)
    })
}

/// The constants that the SPIR-V has, then those that are only declared, each described by its declaration.
fn specializations(accounts: &Accounts<'_>) -> Vec<Specialization> {
    let mut all = accounts.compiled.specializations.clone();
    let unwritten = source::Variable::default();
    for variable in accounts.globals.iter().chain(&accounts.reflected.parameters) {
        let Some(id) = variable.place(SPECIALIZATION).map(|place| place.index) else { continue };
        let written = accounts.sources.globals.iter().find(|it| it.name == variable.name).unwrap_or(&unwritten);
        let Ok(ty) = values::numbers(&variable.ty, 0, written, None, accounts.sources) else { continue };
        let field = values::field(&variable.name, written, written.location.clone(), 0, ty);
        match all.iter_mut().find(|constant| constant.id == id) {
            Some(constant) => constant.field = field,
            None => all.push(Specialization { id, field, value: None, axes: Vec::new() }),
        }
    }
    all
}

struct Reflector<'a> {
    sources: &'a Sources,
    fallback: Location,
    places: Places,
    blocks: Vec<Block>,
    /// The offsets of the blocks that the shader does not read.
    unread: Vec<usize>,
    /// The members of the other blocks that it does not read, as the SPIR-V has them.
    unread_members: Vec<Field>,
    omissions: Vec<Omission>,
}

/// One declaration on the way down.
struct Site<'a> {
    position: Position,
    written: &'a source::Variable,
    /// Its type in the SPIR-V, if it is plain data that the shader reads.
    compiled: Option<&'a Type>,
    /// Its size by the JSON.
    size: usize,
    /// Where it starts in the launch's data.
    offset: usize,
}

/// The members of a struct in the SPIR-V, which has only those that take bytes.
fn members(compiled: Option<&Type>) -> std::slice::Iter<'_, Field> {
    match compiled {
        Some(Type::Struct(structure)) => structure.fields.iter(),
        _ => [].iter(),
    }
}

impl Reflector<'_> {
    /// The globals, or the entry point's own parameters. Their plain values share the block at `loose`.
    fn params(
        &mut self,
        all: &[json::Variable],
        written: &[source::Variable],
        at: &Position,
        loose: &Position,
    ) -> Vec<Field> {
        let size = all.iter().filter_map(|it| Some(it.place(BYTES)?.offset + it.size())).max().unwrap_or(0);
        let first_value = all.iter().position(|it| it.size() > 0).unwrap_or(all.len());
        let (before, after) = all.split_at(first_value);
        // Blocks are listed in the order of declaration, so the loose one opens at its first value.
        let mut fields = self.fields(before.iter().filter(|it| it.is_bound()), written, at, None, 0);
        if !after.is_empty() {
            let (offset, compiled) = self.open_block("", size, loose, loose.path == PARAMETERS);
            let values = self.fields(after.iter().filter(|it| it.is_bound()), written, at, compiled.as_ref(), offset);
            fields.extend(values.into_iter().map(|field| Field { offset: offset + field.offset, ..field }));
        }
        fields
    }

    /// Makes room for a block in the launch's data. Returns where, and its type in the SPIR-V.
    fn open_block(&mut self, name: &str, size: usize, at: &Position, is_push: bool) -> (usize, Option<Type>) {
        let found = self.places.find(at).map(|index| self.places.unclaimed[index].clone());
        let (place, compiled) = match found {
            Some(spirv::Variable { place, content: Content::Block { ty, read }, .. }) => {
                self.places.claim(at);
                self.unread_members.extend(members(Some(&ty)).filter(|it| !read.contains(&it.offset)).cloned());
                (place, Some(ty))
            }
            _ if is_push => (BlockPlace::PushConstants, None),
            _ => (BlockPlace::Uniform(self.places.reserve(at)), None),
        };
        let size = size.max(compiled.as_ref().map_or(0, Type::size));
        let offset = places::add_block(&mut self.blocks, name, size, place);
        self.unread.extend(compiled.is_none().then_some(offset));
        (offset, compiled)
    }

    /// The fields of a struct that starts at `start` in the launch's data, with offsets from there.
    fn fields<'j>(
        &mut self,
        variables: impl Iterator<Item = &'j json::Variable>,
        declarations: &[source::Variable],
        at: &Position,
        compiled: Option<&Type>,
        start: usize,
    ) -> Vec<Field> {
        let (mut members, mut fields) = (members(compiled), Vec::new());
        let unwritten = source::Variable::default();
        for variable in variables {
            let namesakes = fields.iter().filter(|field: &&Field| field.name == variable.name).count();
            let written =
                declarations.iter().filter(|it| it.name == variable.name).nth(namesakes).unwrap_or(&unwritten);
            let location = if written.location.line == 0 { &self.fallback } else { &written.location }.clone();
            let member = if variable.size() > 0 { members.next() } else { None };
            let offset = member.map_or_else(|| variable.place(BYTES).map_or(0, |it| it.offset), |it| it.offset);
            let (position, size) = (at.child(variable), variable.size());
            let site = Site { position, written, compiled: member.map(|it| &it.ty), size, offset: start + offset };
            let unclaimed = self.places.unclaimed.len();
            let is_block = variable.ty.element_var_layout.is_some();
            let reflected = match (compiled, member) {
                (Some(compiled), None) if size > 0 => Err(disagreement("a member", format!("no part of {compiled}"))),
                _ if is_block => self.block(variable, &site),
                _ => self.ty(&variable.ty, &site).map(|ty| (site.offset, ty)),
            };
            match reflected {
                // The shader sees the members of a `cbuffer` as globals.
                Ok((block, Type::Struct(contents))) if is_block && contents.name.is_empty() => {
                    let shift = |field: Field| Field { offset: block - start + field.offset, ..field };
                    fields.extend(contents.fields.into_iter().map(shift));
                }
                Ok((offset, ty)) => fields.push(values::field(&variable.name, written, location, offset - start, ty)),
                Err(obstacle) => {
                    // The SPIR-V has plain numbers for a pointer only if nothing touches it.
                    let is_read =
                        member.is_some_and(|it| !self.unread_members.contains(it) && !variable.ty.is_pointers());
                    let is_in_use = is_read || self.places.unclaimed.len() < unclaimed;
                    self.omissions.push(Omission { position: site.position, location, obstacle, is_in_use });
                }
            }
        }
        fields
    }

    /// The contents of a `ParameterBlock`, `ConstantBuffer` or `cbuffer`, and where they start in the launch's data.
    fn block(&mut self, variable: &json::Variable, site: &Site<'_>) -> Reflected<(usize, Type)> {
        let element = variable.ty.element_var_layout.as_deref().ok_or(Unbindable::UNKNOWN)?;
        let has_own_set = variable.ty.kind == "parameterBlock" && variable.place(SETS).is_some();
        let at = if has_own_set { site.position.in_own_set() } else { site.position.clone() };
        let (offset, compiled) = match element.size() {
            0 => (places::data_size(&self.blocks).max(site.offset), None),
            size => self.open_block(at.shown(), size, &at, variable.place(PUSH_CONSTANTS).is_some()),
        };
        // slangc may wrap the contents in one more struct: always if they are none, and if others share their type.
        let compiled = match members(compiled.as_ref()).as_slice() {
            [only] if only.name.is_empty() || only.name.starts_with("__member") => Some(&only.ty),
            _ => compiled.as_ref(),
        };
        let contents = Site { position: at.child(element), compiled, size: element.size(), offset, ..*site };
        Ok((offset, self.ty(&element.ty, &contents)?))
    }

    fn ty(&mut self, ty: &json::Type, site: &Site<'_>) -> Reflected<Type> {
        match &*ty.kind {
            "scalar" | "vector" | "matrix" => values::numbers(ty, site.size, site.written, site.compiled, self.sources),
            "array" => self.array(ty, site),
            "struct" => self.structure(ty, site),
            "resource" if ty.combined => {
                let found = self.places.find(&site.position).ok_or(Obstacle::Unused)?;
                let has_sampler = self.places.unclaimed[found].has_sampler;
                let texture = self.resource(ty, site)?;
                Ok(if has_sampler {
                    resources::combined(texture, &site.written.location)
                } else {
                    Type::Resource(texture)
                })
            }
            "resource" | "samplerState" => self.resource(ty, site).map(Type::Resource),
            "pointer" => Err(Obstacle::Unbindable(Unbindable::POINTER)),
            _ => Err(Obstacle::Unbindable(Unbindable::UNKNOWN)),
        }
    }

    fn array(&mut self, ty: &json::Type, site: &Site<'_>) -> Reflected<Type> {
        let element = ty.element_type.as_deref().ok_or(Unbindable::UNKNOWN)?;
        if element.has_descriptors() && (ty.length() == 0 || element.element_var_layout.is_some()) {
            return Err(Obstacle::Unbindable(Unbindable::BINDING_ARRAY));
        }
        let (compiled, stride) = match site.compiled {
            None => (None, ty.uniform_stride),
            Some(Type::Array { element, length, stride }) if *length == ty.length() => (Some(&**element), *stride),
            Some(other) => return Err(disagreement(format!("an array of {}", ty.length()), other)),
        };
        let element = self.ty(element, &Site { position: site.position.clone(), compiled, size: stride, ..*site })?;
        Ok(Type::Array { element: Box::new(element), length: ty.length(), stride })
    }

    fn structure(&mut self, ty: &json::Type, site: &Site<'_>) -> Reflected<Type> {
        let definition = values::definition(ty, site.written, self.sources);
        let declarations =
            if ty.name.is_empty() { &self.sources.globals } else { definition.map_or(&[][..], |it| &it.members) };
        let fields = self.fields(ty.fields.iter(), declarations, &site.position, site.compiled, site.offset);
        let size = site.compiled.map_or(0, Type::size).max(if ty.extent().is_none() { site.size } else { 0 });
        Ok(Type::Struct(values::structure(ty, site.written, definition, fields, size)))
    }

    fn resource(&mut self, ty: &json::Type, site: &Site<'_>) -> Reflected<ResourceType> {
        let declared = resources::declared(ty, site.written)?;
        let (descriptor, compiled) = match self.places.claim(&site.position) {
            None => (self.places.reserve(&site.position), None),
            Some(spirv::Variable {
                place: BlockPlace::Uniform(at), content: Content::Resource { kind, .. }, ..
            }) => (at, Some(kind)),
            Some(variable) => {
                let obstacle = match variable.content {
                    Content::Unbindable(what) => Obstacle::Unbindable(what),
                    _ => disagreement("a resource", "a uniform block"),
                };
                self.places.unclaimed.push(variable);
                return Err(obstacle);
            }
        };
        let kind = match declared {
            Declared::Complete(kind) => kind,
            Declared::StructuredBuffer { element } => self.structured_buffer(element, compiled.as_ref(), site)?,
        };
        let resource = ResourceType { kind, writes: resources::writes(ty), descriptor: Some(descriptor) };
        match compiled.filter(|compiled| !resources::agree(&resource.kind, compiled)) {
            Some(kind) => Err(disagreement(&resource, ResourceType { kind, ..resource.clone() })),
            None => Ok(resource),
        }
    }

    fn structured_buffer(
        &mut self,
        ty: &json::Type,
        compiled: Option<&ResourceKind>,
        site: &Site<'_>,
    ) -> Reflected<ResourceKind> {
        let (compiled, stride) = match compiled {
            Some(ResourceKind::StructuredBuffer { element, stride }) => (Some(&**element), Some(*stride)),
            _ => (None, ty.extent().map(|(size, align)| size.next_multiple_of(align))),
        };
        let contents = Site { position: site.position.clone(), compiled, size: 0, offset: 0, ..*site };
        let mut element = self.ty(ty, &contents)?;
        let stride = stride.unwrap_or_else(|| element.size());
        if let Type::Struct(structure) = &mut element {
            structure.size = stride;
        }
        Ok(ResourceKind::StructuredBuffer { element: Box::new(element), stride })
    }
}
