//! A kernel with the functions that it calls.

use std::collections::HashMap;

use crate::{Function, Instruction, Module, Operand, Symbol};

/// A kernel, then the defined functions that it calls by name at any depth.
pub(crate) struct Program<'a> {
    pub(crate) functions: Vec<&'a Function>,
    pub(crate) indices: HashMap<&'a str, usize>,
}

impl<'a> Program<'a> {
    pub(crate) fn of(module: &'a Module, kernel: &'a Function) -> Self {
        Self::reach(module, kernel, Vec::new())
    }

    /// The same, with all that a call through a pointer may reach.
    pub(crate) fn with_indirect_calls(module: &'a Module, kernel: &'a Function) -> Self {
        Self::reach(module, kernel, module.addressed_functions().collect())
    }

    pub(crate) fn index(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    fn reach(module: &'a Module, kernel: &'a Function, mut addressed: Vec<&'a str>) -> Self {
        let defined = module.functions.iter().filter(|function| function.is_defined && !function.is_entry);
        let mut unseen: HashMap<&str, &Function> = defined.map(|function| (&*function.name, function)).collect();
        let mut program = Self { functions: vec![kernel], indices: HashMap::new() };
        let mut next = 0;
        while let Some(&caller) = program.functions.get(next) {
            for call in caller.instructions.iter().filter_map(Call::of) {
                let names = call.name.map_or_else(|| std::mem::take(&mut addressed), |name| vec![name]);
                for (name, callee) in names.into_iter().filter_map(|name| unseen.remove_entry(name)) {
                    program.indices.insert(name, program.functions.len());
                    program.functions.push(callee);
                }
            }
            next += 1;
        }
        program
    }
}

/// The parts of a `call`.
pub(crate) struct Call<'a> {
    pub(crate) results: &'a [Operand],
    /// `None` for a call through a pointer.
    pub(crate) name: Option<&'a str>,
    pub(crate) arguments: &'a [Operand],
}

impl<'a> Call<'a> {
    pub(crate) fn of(instruction: &'a Instruction) -> Option<Self> {
        let (results, rest): (&[Operand], _) = match instruction.operands.as_slice() {
            _ if instruction.opcode() != "call" => return None,
            [Operand::List(results), rest @ ..] => (results, rest),
            rest => (&[], rest),
        };
        let name = match rest.first() {
            Some(Operand::Symbol(Symbol::Module(name), 0)) => Some(&**name),
            _ => None,
        };
        Some(Self { results, name, arguments: rest.get(1).map_or(&[], Operand::elements) })
    }
}

/// Calls `visit` with every operand in `operand` that is not a group of others.
pub(crate) fn each_leaf(operand: &Operand, visit: &mut impl FnMut(&Operand)) {
    match operand {
        Operand::Vector(_) | Operand::List(_) | Operand::Image(_) | Operand::Pair(_) => {
            operand.elements().iter().for_each(|element| each_leaf(element, visit));
        }
        leaf => visit(leaf),
    }
}
