//! Takes any bytes through reflection and rewriting. The fuzz target shares this file.

use spg_abi::{Block, BlockPlace, Class, Field, Filter, Interface, Language, ResourceType, Sampling, Type};
use spg_spirv::reflect::{Content, EntryPoint, entry_points};
use spg_spirv::rewrite::{Binding, Bound, Kind, Shader, Texels};
use spg_spirv::{ImageFormat, Result};

/// Returns how many entry points could be rewritten.
pub(crate) fn exercise(code: &[u8]) -> usize {
    let entries = entry_points(code).unwrap_or_default();
    // The generator's number in the header means nothing, so it can vary the device.
    let push_constant_limit = code.get(8).map_or(0, |byte| usize::from(byte % 2) * 128);
    entries.iter().filter(|entry| rewrite(code, &interface(entry), push_constant_limit).is_ok()).count()
}

/// Rewrites a shader for a variety of formats and samplers.
pub(crate) fn rewrite(code: &[u8], interface: &Interface, push_constant_limit: usize) -> Result<Vec<u32>> {
    let shader = Shader::new(code, interface, push_constant_limit)?;
    let image = |format, class| Bound::Image(Texels { format, class, is_filterable: true });
    let bound = |(at, binding): (usize, &Binding)| match (binding.kind, at % 2 == 0) {
        (Kind::Image { read: Class::Float | Class::Signed, .. }, _) => image(ImageFormat::Rgba8, Class::Float),
        (Kind::Image { .. }, _) => image(ImageFormat::R32ui, Class::Unsigned),
        (Kind::Sampler, true) => Bound::Sampler(Sampling::default()),
        (Kind::Sampler, false) => Bound::Sampler(Sampling { filter: Filter::Linear, ..Sampling::default() }),
        _ => Bound::Buffer { writable: true },
    };
    shader.adapt(&shader.layout.bindings.iter().enumerate().map(bound).collect::<Vec<_>>())
}

/// An interface that declares just what the entry point uses.
fn interface(entry: &EntryPoint) -> Interface {
    let mut interface = Interface::new(&entry.name, Language::Slang);
    for variable in &entry.variables {
        match (&variable.content, variable.place) {
            (Content::Resource { kind, writes }, BlockPlace::Uniform(descriptor)) => {
                let resource = ResourceType { kind: kind.clone(), writes: *writes, descriptor: Some(descriptor) };
                let length = variable.levels.iter().map(|&(_, length)| length.min(40) as usize).product();
                let array = Type::Array { element: Box::new(Type::Resource(resource)), length, stride: 0 };
                interface.params.push(Field::bare(&variable.name, 0, array));
            }
            (Content::Block { ty, .. }, place) => {
                interface.blocks.push(Block { name: String::new(), offset: 0, size: ty.size(), place });
                interface.data_size += ty.size();
            }
            _ => {}
        }
    }
    interface
}
