//! What a CUDA kernel's PTX shows.

use std::collections::HashSet;

use spg_abi::{Code, Constant, Field, Type};
use spg_ptx::analysis::Analysis;
use spg_ptx::{Base, Function, Module, Operand, Space, Symbol};

pub(super) struct Body {
    /// What it does with its parameters.
    pub(super) analysis: Analysis,
    /// The `__constant__` variables that it reads and that start without a value, by their sizes alone.
    pub(super) blank_constants: Vec<Constant>,
}

impl Body {
    pub(super) fn of(code: &Code, symbol: &str) -> Option<Self> {
        texts(code).find_map(|ptx| {
            let module = spg_ptx::parse(ptx).ok()?;
            let kernel = module.function(symbol)?;
            Some(Self { analysis: Analysis::of(&module, kernel), blank_constants: blank_constants(&module, kernel) })
        })
    }
}

/// Its PTX, newest first.
pub(super) fn texts(code: &Code) -> impl Iterator<Item = &str> {
    let texts = match code {
        Code::Cuda { ptx, newer_ptx, .. } => Some(newer_ptx.iter().rev().chain([ptx])),
        Code::Spirv(_) => None,
    };
    texts.into_iter().flatten().map(|ptx| &**ptx)
}

fn blank_constants(module: &Module, kernel: &Function) -> Vec<Constant> {
    let mut named = HashSet::new();
    let mut waiting = vec![kernel];
    while let Some(function) = waiting.pop() {
        for operand in function.instructions.iter().flat_map(|instruction| &instruction.operands) {
            if let Operand::Symbol(Symbol::Module(name), _) | Operand::Address(Base::Symbol(Symbol::Module(name)), _) =
                operand
                && named.insert(name)
            {
                waiting.extend(module.function(name));
            }
        }
    }
    let constants = module.variables.iter().filter(|variable| variable.space == Space::Const && !variable.is_extern);
    let blank = constants.filter(|variable| variable.initializer.is_none() && named.contains(&variable.name));
    let describe = |variable: &spg_ptx::Variable| {
        let size = variable.size() as usize;
        let ty = Type::Opaque { name: format!("{size} bytes"), size };
        Constant {
            symbol: variable.name.to_string(),
            has_initializer: false,
            field: Field::bare(&variable.name, 0, ty),
        }
    };
    blank.map(describe).collect()
}
