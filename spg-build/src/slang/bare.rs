//! The interface of a `.spv` file, as far as the SPIR-V describes itself.

use spg_abi::{ApiKind, Block, BlockPlace, Field, Interface, Language, Location, ResourceType, Type};

use super::places::{self, GLOBALS, PARAMETERS};
use super::spirv::{Content, EntryPoint, Variable};
use super::{BLOCK_ALIGN, unbindable};
use crate::error::{Error, Result};

pub(super) fn interface(file: &str, entry: &EntryPoint) -> Result<Interface> {
    let location = Location { file: file.to_owned(), line: 0 };
    if let Some(clash) = places::clash(&entry.variables) {
        return Err(Error::new(format!("{location}: {clash}")));
    }
    // The order of declaration is lost. That of the descriptors is nearly always the same.
    let mut variables: Vec<&Variable> = entry.variables.iter().collect();
    variables.sort_by_key(|variable| match variable.place {
        BlockPlace::Uniform(descriptor) => (false, Some(descriptor)),
        BlockPlace::PushConstants => (true, None),
    });
    let (mut params, mut blocks, mut data_size) = (Vec::new(), Vec::new(), 0_usize);
    for variable in variables {
        let prefixes = [GLOBALS, PARAMETERS].map(|prefix| variable.name.strip_prefix(prefix));
        let name = prefixes.into_iter().flatten().next().map_or(&*variable.name, |name| name.trim_start_matches('.'));
        let field = |offset, ty: Type| {
            let declaration = format!("{ty} {name}").trim_end().to_owned();
            Field { name: name.to_owned(), declaration, docs: String::new(), location: location.clone(), offset, ty }
        };
        match (&variable.content, variable.place) {
            (Content::Resource { kind, writes }, BlockPlace::Uniform(descriptor)) => {
                let resource = ResourceType { kind: kind.clone(), writes: *writes, descriptor: Some(descriptor) };
                let array = |element, &length| Type::Array { element: Box::new(element), length, stride: 0 };
                params.push(field(0, variable.lengths.iter().rfold(Type::Resource(resource), array)));
            }
            (Content::Block { ty: Type::Struct(contents), .. }, place) => {
                let offset = data_size.next_multiple_of(BLOCK_ALIGN);
                let size =
                    contents.size.next_multiple_of(if place == BlockPlace::PushConstants { 4 } else { BLOCK_ALIGN });
                data_size = offset + size;
                blocks.push(Block { name: name.to_owned(), offset, size, place });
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
            (content, _) => {
                let what = if let Content::Unbindable(what) = content { what } else { unbindable::UNKNOWN };
                return Err(Error::new(format!("{location}: {}", unbindable::message(name, what))));
            }
        }
    }
    Ok(Interface {
        name: entry.name.clone(),
        symbol: entry.name.clone(),
        language: Language::Slang,
        api: ApiKind::Vulkan,
        docs: String::new(),
        location,
        params,
        data_size,
        blocks,
        required_block: entry.threads,
        max_threads: None,
        warnings: Vec::new(),
    })
}
