//! A function with its body.

use super::names::{Names, label};
use super::{Edits, INLINED, declaration, emit};
use crate::{Function, Location, LocationId, RegisterId, Symbol, Type};

const REGISTERS_IN_A_LINE: usize = 12;

pub(super) fn define(out: &mut String, function: &Function, edits: &Edits) {
    emit!(out, "\n{}", declaration::signature(function, edits));
    body(out, function, edits);
}

/// A function's declarations and statements, in braces.
pub(crate) fn body(out: &mut String, function: &Function, edits: &Edits) {
    let names = Names::of(function);
    emit!(out, "{{");
    declare(out, function, &names);
    indent(out, &edits.head);

    let targets = function.branch_targets();
    let (mut pragmas, mut location) = (function.pragmas.iter().peekable(), None);
    for index in 0..=function.instructions.len() {
        if targets.contains(&index) {
            emit!(out, "{}:", label(index));
        }
        while let Some((_, pragma)) = pragmas.next_if(|(before, _)| *before == index) {
            emit!(out, "\t.pragma {pragma}");
        }
        let Some(instruction) = function.instructions.get(index) else { break };
        if std::mem::replace(&mut location, instruction.location) != instruction.location {
            locate(out, function, location);
        }
        edits.before.get(&index).into_iter().for_each(|statements| indent(out, statements));
        match edits.replaced.get(&index) {
            Some(statements) => indent(out, statements),
            None => emit!(out, "\t{}", names.statement(instruction)),
        }
    }
    indent(out, &edits.tail);
    emit!(out, "}}");
}

fn declare(out: &mut String, function: &Function, names: &Names<'_>) {
    let params = function.params.iter().chain(&function.returns).filter(|it| it.register.is_some()).count();
    let mut by_type: Vec<(Type, Vec<&str>)> = Vec::new();
    for (register, id) in function.registers.iter().zip(0..).skip(params) {
        let name = names.register(RegisterId(id));
        match by_type.iter_mut().find(|(ty, _)| *ty == register.ty) {
            Some((_, registers)) => registers.push(name),
            None => by_type.push((register.ty, vec![name])),
        }
    }
    for (ty, registers) in by_type {
        registers.chunks(REGISTERS_IN_A_LINE).for_each(|line| emit!(out, "\t.reg .{} {};", ty.name(), line.join(", ")));
    }
    for (index, local) in function.locals.iter().enumerate() {
        emit!(out, "\t{};", declaration::variable(local, names.symbol(&Symbol::Local(index))));
    }
    function.prototypes.iter().for_each(|(name, prototype)| emit!(out, "{name}: {prototype}"));
}

/// An `inlined_at` means the latest `.loc` of that place, so the outermost call comes first.
pub(crate) fn locate(out: &mut String, function: &Function, innermost: Option<LocationId>) {
    let location = |id: Option<LocationId>| function.locations.get(id?.index());
    let place = |Location { file, line, column, .. }: &Location| format!("{file} {line} {column}");
    let chain: Vec<_> = std::iter::successors(location(innermost), |inner| location(inner.inlined_at)).collect();
    for at in chain.into_iter().rev() {
        match location(at.inlined_at) {
            Some(call) => emit!(out, "\t.loc {}, function_name {INLINED}, inlined_at {}", place(at), place(call)),
            None => emit!(out, "\t.loc {}", place(at)),
        }
    }
}

fn indent(out: &mut String, statements: &str) {
    for line in statements.lines().map(str::trim) {
        emit!(out, "{}{line}", if line.ends_with(':') { "" } else { "\t" });
    }
}
