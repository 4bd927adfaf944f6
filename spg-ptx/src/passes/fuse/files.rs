//! What the kernels need of their files, under names and file numbers that do not clash.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::File;
use crate::passes::excerpt::{self, Variables};
use crate::printer::Edits;
use crate::{Base, Function, Linkage, Module, Operand, Symbol, Unsupported, Variable};

pub(super) struct Files {
    /// The fused module, but for its functions.
    pub(super) module: Module,
    pub(super) constants: Vec<Vec<[String; 2]>>,
    excerpts: Vec<Excerpt>,
}

struct Excerpt {
    /// The kernels and what they call. Kernels keep their names, since only their bodies are printed.
    functions: Vec<Function>,
    /// What each of them starts with.
    head: String,
}

impl Files {
    pub(super) fn gather(files: &[File<'_>], kernels: &[(usize, &str)]) -> Result<Self, Unsupported> {
        let modules = || files.iter().map(|file| file.module);
        let module = Module {
            version: modules().map(|module| module.version).max().unwrap_or_default(),
            target: modules().map(|it| (it.architecture(), it.target.clone())).max().unwrap_or_default().1,
            address_size: 64,
            ..Module::default()
        };
        let mut all = Self { module, constants: Vec::new(), excerpts: Vec::new() };
        for (number, file) in files.iter().enumerate() {
            let mut indices = BTreeSet::new();
            for (_, kernel) in kernels.iter().filter(|(own, _)| *own == number) {
                indices.extend(excerpt::functions(file.module, kernel)?);
            }
            all.add(file, indices.into_iter().map(|index| file.module.functions[index].clone()).collect())?;
        }
        Ok(all)
    }

    fn add(&mut self, File { module, original }: &File<'_>, mut functions: Vec<Function>) -> Result<(), Unsupported> {
        let suffix = format!("${}", self.excerpts.len());
        // What is only declared is the loader's.
        let is_own = |name: &str| module.function(name).is_none_or(|function| function.is_defined);
        let renamed = |name: &Arc<str>| if is_own(name) { format!("{name}{suffix}").into() } else { name.clone() };
        let numbers: BTreeMap<u32, u32> = module.files.iter().map(|(&old, path)| (old, self.number(path))).collect();
        for function in &mut functions {
            each_symbol(function, &mut |symbol, _| {
                if let Symbol::Module(name) = symbol {
                    *name = renamed(name);
                }
            });
            function.locations.iter_mut().for_each(|it| it.file = numbers.get(&it.file).copied().unwrap_or(1));
            if function.is_defined && !function.is_entry {
                (function.name, function.linkage) = (renamed(&function.name), Linkage::Private);
            }
        }

        let variables = module.variables.iter().map(|it| Variable { name: renamed(&it.name), ..it.clone() });
        let variables = Module { variables: variables.collect(), ..Module::default() };
        let former = |name: &str| name.strip_suffix(&suffix).unwrap_or(name).to_owned();
        let Variables { declared, constants, head } =
            Variables::of(&variables, functions.iter(), Some(&|name| original(&former(name))))?;
        self.module.variables.extend(declared);
        self.constants.push(constants.into_iter().map(|name| [former(&name), name]).collect());
        self.excerpts.push(Excerpt { functions, head });
        Ok(())
    }

    fn number(&mut self, path: &String) -> u32 {
        let files = &mut self.module.files;
        let number = files.values().take_while(|known| *known != path).count() as u32 + 1;
        files.insert(number, path.clone());
        number
    }

    /// A kernel, and the statements that its body must start with.
    pub(super) fn kernel(&self, (file, symbol): (usize, &str)) -> (&Function, &str) {
        let Excerpt { functions, head } = &self.excerpts[file];
        (functions.iter().find(|it| &*it.name == symbol).expect("every kernel was gathered"), head)
    }

    /// The functions that the kernels call.
    pub(super) fn called(&self) -> Vec<(&Function, Edits)> {
        let mut names = BTreeSet::new();
        let all = self.excerpts.iter().flat_map(|it| it.functions.iter().map(|function| (function, &it.head)));
        all.filter(|(function, _)| !function.is_entry && names.insert(&function.name))
            .map(|(function, head)| (function, Edits { head: head.clone(), ..Edits::default() }))
            .collect()
    }
}

/// Calls `change` with every operand of a function that is not a group of others.
pub(super) fn each_operand(function: &mut Function, change: &mut impl FnMut(&mut Operand)) {
    fn visit(operand: &mut Operand, change: &mut impl FnMut(&mut Operand)) {
        match operand {
            Operand::Vector(all) | Operand::List(all) | Operand::Image(all) => {
                all.iter_mut().for_each(|operand| visit(operand, change));
            }
            leaf => change(leaf),
        }
    }
    function.instructions.iter_mut().flat_map(|it| &mut it.operands).for_each(|operand| visit(operand, change));
}

/// Calls `change` with every name in a function's operands, and the offset that is added to it.
pub(super) fn each_symbol(function: &mut Function, change: &mut impl FnMut(&mut Symbol, &mut i64)) {
    each_operand(function, &mut |operand| {
        if let Operand::Symbol(symbol, offset) | Operand::Address(Base::Symbol(symbol), offset) = operand {
            change(symbol, offset);
        }
    });
}
