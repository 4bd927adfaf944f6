//! The interface of a `.spv` file, as far as the SPIR-V describes itself.

use spg_abi::{BlockPlace, Field, Interface, Language, Location, ResourceType, Type};
use spg_spirv::reflect::{Content, EntryPoint, Variable};

use super::places::{self, GLOBALS, PARAMETERS};
use super::{omissions, resources};
use crate::error::Result;

pub(super) fn interface(file: &str, entry: &EntryPoint) -> Result<Interface> {
    let location = Location { file: file.to_owned(), line: 0 };
    if let Some(clash) = places::clash(&entry.variables) {
        return Err(omissions::error_at(&location, clash));
    }
    // The order of declaration is lost. That of the descriptors is nearly always the same.
    let mut variables: Vec<&Variable> = entry.variables.iter().collect();
    variables.sort_by_key(|variable| match variable.place {
        BlockPlace::Uniform(descriptor) => (false, Some(descriptor)),
        BlockPlace::PushConstants => (true, None),
    });
    let mut params = Vec::new();
    let mut blocks = Vec::new();
    for variable in variables {
        let prefixes = [GLOBALS, PARAMETERS].map(|prefix| variable.name.strip_prefix(prefix));
        let name = prefixes.into_iter().flatten().next().map_or(&*variable.name, |name| name.trim_start_matches('.'));
        let field = |offset, ty| Field { location: location.clone(), ..Field::bare(name, offset, ty) };
        match (&variable.content, variable.place) {
            (Content::Resource { kind, writes }, BlockPlace::Uniform(descriptor)) => {
                let resource = ResourceType { kind: kind.clone(), writes: *writes, descriptor: Some(descriptor) };
                let array = |element, &(_, length)| Type::Array {
                    element: Box::new(element),
                    length: length as usize,
                    stride: 0,
                };
                let element = match variable.has_sampler {
                    true => resources::combined(resource, &location),
                    false => Type::Resource(resource),
                };
                params.push(field(0, variable.levels.iter().rfold(element, array)));
            }
            (Content::Block { ty: Type::Struct(contents), .. }, place) => {
                let offset = places::add_block(&mut blocks, name, contents.size, place);
                match &contents.fields[..] {
                    [only] if only.name.is_empty() || only.name.starts_with("__member") => {
                        params.push(field(offset + only.offset, only.ty.clone()));
                    }
                    members if name.is_empty() => params.extend(members.iter().map(|member| Field {
                        offset: offset + member.offset,
                        location: location.clone(),
                        ..member.clone()
                    })),
                    _ => params.push(field(offset, Type::Struct(contents.clone()))),
                }
            }
            _ => return Err(omissions::unexplained(name, variable, &location)),
        }
    }
    Ok(Interface {
        specializations: entry.specializations.clone(),
        location,
        params,
        data_size: places::data_size(&blocks),
        blocks,
        ..Interface::new(&entry.name, Language::Slang)
    })
}
