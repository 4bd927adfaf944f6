//! What a module says of its entry points and their variables. This is what the GPU obeys.

mod types;
pub(crate) mod variable;

use rspirv::dr::Instruction;
use spg_abi::ResourceKind::{ByteAddressBuffer, StructuredBuffer};

pub use self::variable::{Content, Variable};
use crate::error::Result;
use crate::index::{Index, Operands, compute_name, globals, version};
use crate::parse;

/// A compute entry point.
#[derive(Debug)]
pub struct EntryPoint {
    /// Its name in the module.
    pub name: String,
    /// The size of its workgroups.
    pub threads: Option<[u32; 3]>,
    /// The variables that it uses and the host must supply.
    pub variables: Vec<Variable>,
}

/// The compute entry points of a module.
pub fn entry_points(code: &[u8]) -> Result<Vec<EntryPoint>> {
    let module = parse::module(code)?;
    let index = Index::new(&module);
    Ok(module.entry_points.iter().filter_map(|entry| entry_point(entry, &index)).collect())
}

fn entry_point(entry: &Instruction, index: &Index<'_>) -> Option<EntryPoint> {
    let name = compute_name(entry)?.to_owned();
    // Before SPIR-V 1.4, an entry point lists only its inputs.
    let is_used = |id| version(index.module) < (1, 4) || entry.ids().any(|listed| listed == id);
    let used = globals(index.module).filter(|&(id, _)| is_used(id));
    let mut variables = Vec::new();
    used.filter_map(|(id, _)| Variable::of(id, index)).for_each(|variable| add(variable, &mut variables));
    Some(EntryPoint { name, threads: index.workgroup(entry.id(1).ok()?), variables })
}

/// A byte-address buffer is declared once for each type that is stored in it, by one name in one place.
fn add(variable: Variable, all: &mut Vec<Variable>) {
    let alias = all.iter_mut().find(|known| known.place == variable.place && known.name == variable.name);
    match (alias.map(|known| &mut known.content), &variable.content) {
        (
            Some(Content::Resource { kind: kind @ (StructuredBuffer { .. } | ByteAddressBuffer), writes }),
            Content::Resource { kind: StructuredBuffer { .. } | ByteAddressBuffer, writes: also_writes },
        ) => {
            *kind = ByteAddressBuffer;
            *writes |= also_writes;
        }
        _ => all.push(variable),
    }
}
