//! From a [`Module`] back to text, with the changes that a pass asks for.
//!
//! Only what a debugger reads is left out: the sections of `nvcc -G`, and the names of inlined functions.

mod declaration;
mod function;
mod names;

use std::collections::BTreeMap;

pub(crate) use self::function::{body, locate};
pub(crate) use self::names::Names;
use crate::source::escape;
use crate::{Function, Module, Operand, Variable};

/// Adds a line to a `String`.
macro_rules! emit {
    ($out:expr, $($text:tt)+) => {{
        use std::fmt::Write;
        _ = writeln!($out, $($text)+);
    }};
}
pub(crate) use emit;

/// The label of the name that every inlined function gets.
const INLINED: &str = "$inlined";

/// Why a module cannot be printed or rewritten.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub(crate) String);

/// What a pass changes in one function. Its text calls things by the function's [`Names`].
#[derive(Default)]
pub(crate) struct Edits {
    /// Declarations of parameters, after its own.
    pub(crate) params: Vec<String>,
    /// Directives before its body, after its own.
    pub(crate) directives: Vec<String>,
    /// Statements before its first instruction.
    pub(crate) head: String,
    /// Statements before instructions, by their indices, and after their labels.
    pub(crate) before: BTreeMap<usize, String>,
    /// Statements in place of instructions, by their indices. Labels and line numbers stay.
    pub(crate) replaced: BTreeMap<usize, String>,
    /// Statements after its last instruction.
    pub(crate) tail: String,
}

/// The text of a module. It fails only if an instruction has operands of a syntax that this crate does not know.
pub fn print(module: &Module) -> Result<String, Unsupported> {
    let functions: Vec<_> = module.functions.iter().map(|function| (function, Edits::default())).collect();
    print_edited(module, &module.variables, &functions)
}

/// The text of a module that has only these variables and functions.
pub(crate) fn print_edited(
    module: &Module,
    variables: &[Variable],
    functions: &[(&Function, Edits)],
) -> Result<String, Unsupported> {
    let instructions = || functions.iter().flat_map(|(function, _)| &function.instructions);
    if let Some(unread) = instructions().find(|it| it.operands.contains(&Operand::Unparsed)) {
        let (mnemonic, line) = (&unread.mnemonic, unread.ptx_line);
        return Err(Unsupported(format!("spg cannot read the operands of `{mnemonic}` in PTX line {line}")));
    }
    let mut out = String::new();
    let options: String = module.target_options.iter().map(|option| format!(", {option}")).collect();
    emit!(out, ".version {}.{}", module.version.0, module.version.1);
    emit!(out, ".target {}{options}", module.target);
    emit!(out, ".address_size {}\n", module.address_size);
    module.pragmas.iter().for_each(|pragma| emit!(out, ".pragma {pragma}"));

    // Initialisers may name functions, and bodies may name anything.
    let addressed: Vec<&str> = module.addressed_functions().collect();
    for (function, edits) in functions {
        if !function.is_entry || !function.is_defined || addressed.contains(&&*function.name) {
            emit!(out, "{};", declaration::signature(function, edits));
        }
    }
    variables.iter().for_each(|variable| emit!(out, "{};", declaration::variable(variable, &variable.name)));
    for (function, edits) in functions.iter().filter(|(function, _)| function.is_defined) {
        function::define(&mut out, function, edits);
    }
    for (alias, target) in &module.aliases {
        if functions.iter().any(|(function, _)| function.name == *alias) {
            emit!(out, ".alias {alias}, {target};");
        }
    }

    module.files.iter().for_each(|(number, path)| emit!(out, ".file {number} \"{}\"", escape(path)));
    if functions.iter().flat_map(|(function, _)| &function.locations).any(|it| it.inlined_at.is_some()) {
        emit!(out, ".section .debug_str {{\n{INLINED}:\n.b8 105, 110, 108, 105, 110, 101, 100, 0\n}}");
    }
    Ok(out)
}
