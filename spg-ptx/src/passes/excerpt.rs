//! One kernel with all that it needs, as a module of its own that still shares its file's variables.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::analysis::Call;
use crate::printer::emit;
use crate::{Function, Module, Operand, Space, Symbol, Unsupported, Variable, names};

/// Gives the address of a `__device__` or `__constant__` variable in the module as it was loaded, by its symbol.
pub type Addresses<'a> = &'a dyn Fn(&str) -> Option<u64>;

/// The indices of a kernel and of the functions that it calls at any depth, the kernel first.
///
/// A pointer to a function means nothing in another module, so a kernel that makes or follows one is refused.
pub(super) fn functions(module: &Module, kernel: &str) -> Result<Vec<usize>, Unsupported> {
    let indices: HashMap<&str, usize> = module.functions.iter().map(|it| &*it.name).zip(0..).collect();
    let entry = indices.get(kernel).filter(|&&index| module.functions[index].is_entry);
    let mut found = vec![*entry.ok_or_else(|| Unsupported("its PTX does not have it".to_owned()))?];
    let (mut seen, mut next) = (HashSet::from([found[0]]), 0);
    while let Some(&caller) = found.get(next) {
        for instruction in &module.functions[caller].instructions {
            let named = instruction.operands.iter().find_map(|operand| indices.get(module_name(operand)?));
            match (Call::of(instruction), named) {
                (None, None) => {}
                (Some(_), Some(&callee)) => found.extend(seen.insert(callee).then_some(callee)),
                _ => return Err(Unsupported("it uses pointers to functions".to_owned())),
            }
        }
        next += 1;
    }
    match module.aliases.iter().find(|(alias, _)| indices.get(&**alias).is_some_and(|it| seen.contains(it))) {
        Some((alias, _)) => Err(Unsupported(format!("it calls `{}` by an alias", names::plain(alias)))),
        None => Ok(found),
    }
}

/// The module's variables that some functions name.
#[derive(Default)]
pub(super) struct Variables {
    /// Those that the new module declares.
    pub(super) declared: Vec<Variable>,
    /// Those of them in constant memory, which no other module can reach. Its loader keeps them like the original's.
    pub(super) constants: Vec<String>,
    /// For the start of each function: a register in place of each of the others, with its address in the original.
    pub(super) head: String,
}

impl Variables {
    /// Without an `original`, the new module has all of them to itself.
    pub(super) fn of<'a>(
        module: &Module,
        functions: impl Iterator<Item = &'a Function>,
        original: Option<Addresses<'_>>,
    ) -> Result<Self, Unsupported> {
        let operands =
            functions.flat_map(|it| &it.instructions).flat_map(|it| &it.operands).flat_map(Operand::elements);
        let named: BTreeSet<&str> = operands.filter_map(module_name).collect();
        let mut variables = Self::default();
        for variable @ Variable { name, space, .. } in module.variables.iter().filter(|it| named.contains(&*it.name)) {
            // nvcc's string literals start with `$`, and never change.
            let has_state = matches!(space, Space::Global | Space::Const) && !name.starts_with('$');
            let Some(original) = original.filter(|_| has_state) else {
                variables.declared.push(variable.clone());
                continue;
            };
            let missing = || Unsupported(format!("its loaded code does not have `{}`", names::plain(name)));
            let address = original(name).ok_or_else(missing)?;
            if *space == Space::Const {
                variables.declared.push(Variable { initializer: None, ..variable.clone() });
                variables.constants.push(name.to_string());
            } else {
                emit!(variables.head, ".reg .b64 {name};\nmov.u64 {name}, {address:#x};");
            }
        }
        Ok(variables)
    }
}

fn module_name(operand: &Operand) -> Option<&str> {
    if let Symbol::Module(name) = operand.symbol()? { Some(name) } else { None }
}
