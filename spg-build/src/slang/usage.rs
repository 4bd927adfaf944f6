//! Which of a file's globals belong to which of its entry points.

use std::collections::HashSet;

use spg_abi::{Block, BlockPlace, Code, Field, Interface, Leaf, Location, Type};
use spg_spirv::reflect::{self as spirv, Content, Variable};

use crate::compiled::Entry;

/// What tells a declaration from the others of its file.
type Identity<'a> = (&'a str, &'a Location);

fn identity(param: &Field) -> Identity<'_> {
    (&param.name, &param.location)
}

/// Each entry point's interface, less the globals that it leaves alone and another entry point uses.
///
/// A global that nothing uses stays with all of them, as it would with a single entry point.
pub fn own_interfaces(entries: &[Entry]) -> Vec<Interface> {
    // Those that trace rays come last, and take nothing from the others, whose launch structs are older.
    let plain = entries.partition_point(|entry| entry.interface.tracing.is_none());
    let mut interfaces = among(&entries[..plain]);
    if plain < entries.len() {
        interfaces.extend(among(entries).drain(plain..));
    }
    interfaces
}

fn among(entries: &[Entry]) -> Vec<Interface> {
    let mut interfaces: Vec<Interface> = entries.iter().map(|entry| entry.interface.clone()).collect();
    let variables: Option<Vec<_>> = (entries.len() > 1).then(|| entries.iter().map(variables).collect()).flatten();
    let Some(variables) = variables else { return interfaces };
    let used: Vec<_> = entries.iter().zip(&variables).map(|(entry, own)| used_params(&entry.interface, own)).collect();
    let used_anywhere: HashSet<Identity<'_>> = used.iter().flatten().copied().collect();
    for ((interface, used), variables) in interfaces.iter_mut().zip(&used).zip(&variables) {
        interface.params.retain(|param| used.contains(&identity(param)) || !used_anywhere.contains(&identity(param)));
        interface.blocks.retain(|block| variables.iter().any(|variable| variable.place == block.place));
    }
    interfaces
}

/// Notes in each interface the parameters that none of these entry points uses.
pub(super) fn mark_spare(entries: &mut [Entry]) {
    let mut used = HashSet::new();
    for entry in &*entries {
        let params = used_params(&entry.interface, &variables(entry).unwrap_or_default());
        used.extend(params.into_iter().map(|(name, _)| name.to_owned()));
    }
    for Entry { interface, .. } in entries {
        let names = interface.params.iter().map(|param| param.name.clone());
        interface.spare = names.filter(|name| !used.contains(name)).collect();
    }
}

fn variables(entry: &Entry) -> Option<Vec<Variable>> {
    let Code::Spirv(bytes) = &*entry.code else { return None };
    let compiled = spirv::entry_points(bytes).ok()?.into_iter().find(|it| it.name == entry.interface.symbol)?;
    Some(compiled.variables)
}

fn used_params<'a>(interface: &'a Interface, variables: &[Variable]) -> HashSet<Identity<'a>> {
    let mut alone = interface.clone();
    let is_used = |param: &&Field| {
        alone.params = vec![(*param).clone()];
        alone.leaves().iter().any(|leaf| is_leaf_used(leaf, &interface.blocks, variables))
    };
    interface.params.iter().filter(is_used).map(identity).collect()
}

fn is_leaf_used(leaf: &Leaf<'_>, blocks: &[Block], variables: &[Variable]) -> bool {
    let variable = |place: BlockPlace| variables.iter().find(|variable| variable.place == place);
    if let Type::Resource(resource) = leaf.ty {
        return resource.descriptor.map(BlockPlace::Uniform).and_then(variable).is_some();
    }
    let block = blocks.iter().find(|block| (block.offset..block.offset + block.size).contains(&leaf.offset));
    block.is_some_and(|block| match variable(block.place) {
        Some(Variable { content: Content::Block { read, .. }, .. }) => read.contains(&(leaf.offset - block.offset)),
        _ => false,
    })
}
