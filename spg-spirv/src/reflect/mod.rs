//! What a module says of its entry points and their variables. This is what the GPU obeys.

mod accesses;
mod types;
pub(crate) mod variable;

use rspirv::dr::Instruction;
use spg_abi::ResourceKind::{ByteAddressBuffer, StructuredBuffer};
use spg_abi::{BlockPlace, Specialization};

use self::accesses::Accesses;
pub use self::variable::{Content, Variable};
use crate::error::Result;
use crate::index::{Index, Operands, code, compute_name, globals, version};
use crate::{parse, specialization};

/// A compute entry point.
#[derive(Debug)]
pub struct EntryPoint {
    /// Its name in the module.
    pub name: String,
    /// The size of its workgroups.
    pub threads: Option<[u32; 3]>,
    /// The variables that it uses and the host must supply.
    pub variables: Vec<Variable>,
    /// The places of those that the module may write to.
    pub written: Vec<BlockPlace>,
    /// The places of those that it may read or update atomically.
    pub read: Vec<BlockPlace>,
    /// The module's specialization constants, at their defaults.
    pub specializations: Vec<Specialization>,
    /// Whether the module calls `printf`.
    pub prints: bool,
}

/// The compute entry points of a module.
pub fn entry_points(bytes: &[u8]) -> Result<Vec<EntryPoint>> {
    let module = parse::module(bytes)?;
    let index = Index::new(&module);
    let accesses = Accesses::of(&index);
    Ok(module.entry_points.iter().filter_map(|entry| entry_point(entry, &accesses, &index)).collect())
}

fn entry_point(entry: &Instruction, accesses: &Accesses, index: &Index<'_>) -> Option<EntryPoint> {
    let main = entry.id(1).ok()?;
    let mut entry_point = EntryPoint {
        name: compute_name(entry)?.to_owned(),
        threads: index.workgroup(main),
        variables: Vec::new(),
        written: Vec::new(),
        read: Vec::new(),
        specializations: specialization::constants(main, index),
        prints: code(index.module).any(|instruction| instruction.op() == parse::PRINT),
    };
    // Before SPIR-V 1.4, an entry point lists only its inputs.
    let is_used = |id| version(index.module) < (1, 4) || entry.ids().any(|listed| listed == id);
    for (id, _) in globals(index.module).filter(|&(id, _)| is_used(id)) {
        let Some(variable) = Variable::of(id, index) else { continue };
        entry_point.written.extend(accesses.written.contains(&id).then_some(variable.place));
        entry_point.read.extend(accesses.read.contains(&id).then_some(variable.place));
        add(variable, &mut entry_point.variables);
    }
    Some(entry_point)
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
