//! The numbers that checks compare with, and how each function gets them.

use std::collections::BTreeSet;

use super::origins::{Object, Origins};
use crate::analysis::Call;
use crate::printer::{Edits, Names, emit};
use crate::{Function, Space, Symbol};

/// What a parameter that the guard adds must be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    /// A pointer to [`REPORT_WORDS`](super::REPORT_WORDS) words that start as zeros.
    Report,
    /// A pointer to a count of failures, of eight bytes. The thread that finds zero there writes the report.
    Claim,
    /// Any number, which comes back in the report.
    Tag,
    /// The bytes of the buffer in a slot.
    Bytes(usize),
    /// The bytes of one texel of the surface in a slot.
    TexelBytes(usize),
    /// For the surface in a slot: its texels along an axis, where layers follow the image's own axes.
    Side(usize, usize),
}

/// A number of 64 bits that holds for a whole launch or call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Given(Extra),
    /// An object's address in its own space, or a surface's handle.
    Start(Object),
    GenericStart(Object),
    DynamicSharedBytes,
}

impl Word {
    pub(super) fn extra(&self) -> Option<Extra> {
        if let Self::Given(extra) = self { Some(*extra) } else { None }
    }
}

/// The words of one kernel. Each has a register of the same name in every function.
#[derive(Default)]
pub(super) struct Words {
    all: Vec<Word>,
    /// Those that device functions use. Every call passes them on.
    passed: BTreeSet<usize>,
}

pub(super) fn register(word: usize) -> String {
    format!("%spg_word{word}")
}

impl Words {
    pub(super) fn all(&self) -> &[Word] {
        &self.all
    }

    /// The index of a word that the kernel, or else a device function, uses.
    pub(super) fn need(&mut self, word: Word, in_kernel: bool) -> usize {
        let index = self.all.iter().position(|it| *it == word).unwrap_or_else(|| {
            self.all.push(word);
            self.all.len() - 1
        });
        self.passed.extend((!in_kernel).then_some(index));
        index
    }

    /// Sets their registers at the start of each of `functions`.
    pub(super) fn supply(&self, origins: &Origins<'_>, functions: &[usize], edits: &mut [Edits]) {
        for (&index, edits) in functions.iter().zip(edits) {
            let function = &origins.module.functions[index];
            if !function.is_defined {
                continue;
            }
            let (names, mut head) = (Names::of(function), String::new());
            for (number, &word) in self.all.iter().enumerate() {
                if !function.is_entry && !self.passed.contains(&number) {
                    continue;
                }
                let (register, param) = (register(number), format!("$spg_word{number}"));
                emit!(head, ".reg .b64 {register};");
                if !function.is_entry || word.extra().is_some() {
                    edits.params.push(format!(".param .u64 {param}"));
                    emit!(head, "ld.param.u64 {register}, [{param}];");
                }
                define(&mut head, origins, (index, &names), word, &register);
            }
            edits.head.insert_str(0, &head);
            self.pass_on(origins, function, &names, edits);
        }
    }

    fn pass_on(&self, origins: &Origins<'_>, function: &Function, names: &Names<'_>, edits: &mut Edits) {
        for (index, instruction) in function.instructions.iter().enumerate().filter(|_| !self.passed.is_empty()) {
            let Some(Call { results, name: Some(name), arguments }) = Call::of(instruction) else { continue };
            if origins.module.function(name).is_some_and(|callee| callee.is_defined) {
                let own = arguments.iter().map(|argument| names.operand(argument));
                let arguments = own.chain(self.passed.iter().copied().map(register)).collect::<Vec<_>>().join(", ");
                let results = if results.is_empty() { String::new() } else { format!("({}), ", names.list(results)) };
                let (when, call) = (names.when(instruction.guard), &instruction.mnemonic);
                edits.replaced.insert(index, format!("{when}{call} {results}{name}, ({arguments});"));
            }
        }
    }
}

/// Sets a word in the function that knows it first.
fn define(out: &mut String, origins: &Origins<'_>, (function, names): (usize, &Names<'_>), word: Word, register: &str) {
    let is_kernel = function == origins.entry;
    let object = match word {
        Word::Start(object) | Word::GenericStart(object) => object,
        Word::DynamicSharedBytes if is_kernel => {
            return emit!(
                out,
                "{{ .reg .b32 %bytes; mov.u32 %bytes, %dynamic_smem_size; cvt.u64.u32 {register}, %bytes; }}"
            );
        }
        _ => return,
    };
    let symbol = match (object, origins.variable(object)) {
        (Object::Local { function: owner, index }, _) if owner == function => Symbol::Local(index),
        _ if !is_kernel => return,
        (Object::Resource(slot), _) => {
            let (param, offset) = origins.place_of(slot);
            return emit!(out, "ld.param.u64 {register}, [{}+{offset}];", param.name);
        }
        (Object::Parameter(index), _) => Symbol::Param(index),
        (Object::Variable(_), Some(variable)) => Symbol::Module(variable.name.clone()),
        // Its function has not been called yet.
        _ => return emit!(out, "mov.u64 {register}, 0;"),
    };
    emit!(out, "mov.u64 {register}, {};", names.symbol(&symbol));
    if word == Word::GenericStart(object) && origins.space(object) != Space::Global {
        emit!(out, "cvta.{}.u64 {register}, {register};", origins.space(object).name());
    }
}
