//! Which of a file's globals belong to which of its entry points.

use spg_abi::{BlockPlace, Code, Field, Interface};

use super::spirv::{self, Content, Variable};
use crate::compiled::Entry;

/// Each entry point's interface, less the globals that it leaves alone and another entry point uses.
///
/// A global that nothing uses stays with all of them, as it would with a single entry point.
pub fn own_interfaces(entries: &[Entry]) -> Vec<Interface> {
    let used: Option<Vec<_>> = entries.iter().map(variables).collect();
    let Some(used) = used.filter(|_| entries.len() > 1) else {
        return entries.iter().map(|entry| entry.interface.clone()).collect();
    };
    let is_used_anywhere = |param: &Field| {
        entries.iter().zip(&used).any(|(Entry { interface, .. }, variables)| {
            let is_same = |other: &&Field| (&other.name, &other.location) == (&param.name, &param.location);
            interface.params.iter().filter(is_same).any(|other| is_used(interface, other, variables))
        })
    };
    let own = |(Entry { interface: whole, .. }, variables): (&Entry, &Vec<Variable>)| {
        let mut own = whole.clone();
        own.params.retain(|param| is_used(whole, param, variables) || !is_used_anywhere(param));
        own.blocks.retain(|block| variables.iter().any(|variable| variable.place == block.place));
        own
    };
    entries.iter().zip(&used).map(own).collect()
}

fn variables(entry: &Entry) -> Option<Vec<Variable>> {
    let Code::Spirv(bytes) = &*entry.code else { return None };
    let compiled = spirv::entry_points(bytes).ok()?.into_iter().find(|it| it.name == entry.interface.symbol)?;
    Some(compiled.variables)
}

fn is_used(interface: &Interface, param: &Field, variables: &[Variable]) -> bool {
    let alone = Interface { params: vec![param.clone()], ..interface.clone() };
    let variable = |place: BlockPlace| variables.iter().find(|variable| variable.place == place);
    alone.leaves().iter().any(|leaf| match leaf.ty {
        spg_abi::Type::Resource(resource) => resource.descriptor.map(BlockPlace::Uniform).and_then(variable).is_some(),
        _ => {
            let holds_leaf = |block: &&spg_abi::Block| (block.offset..block.offset + block.size).contains(&leaf.offset);
            interface.blocks.iter().find(holds_leaf).is_some_and(|block| {
                let reads_leaf = |read: &std::collections::HashSet<usize>| read.contains(&(leaf.offset - block.offset));
                matches!(variable(block.place), Some(Variable { content: Content::Block { read, .. }, .. }) if reads_leaf(read))
            })
        }
    })
}
