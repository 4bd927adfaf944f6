//! Resolves the names of a function body through its nested scopes.

use std::collections::HashMap;
use std::sync::Arc;

use super::declaration::Element;
use crate::{Function, Operand, Register, RegisterId, Symbol};

/// What a name stands for.
#[derive(Clone)]
pub(super) enum Meaning<'a> {
    /// A register that no instruction has named yet.
    Unused(Element<'a>),
    /// The first of so many consecutive registers.
    Registers(RegisterId, u32),
    Symbol(Symbol),
}

#[derive(Default)]
struct Scope<'a> {
    parent: Option<usize>,
    names: HashMap<&'a str, Meaning<'a>>,
    /// `%r<12>` by its prefix. Members join `names` when used, so a huge count costs nothing.
    families: HashMap<&'a str, (u32, Element<'a>)>,
    labels: HashMap<&'a str, Operand>,
}

pub(super) struct Scopes<'a> {
    all: Vec<Scope<'a>>,
    params: HashMap<Arc<str>, Meaning<'a>>,
    pub(super) current: usize,
}

impl<'a> Scopes<'a> {
    /// The outermost scope of `function`, whose `.reg` parameters are given their registers.
    pub(super) fn new(function: &mut Function) -> Self {
        let mut params = HashMap::new();
        let inputs = function.params.iter_mut().enumerate().map(|(index, param)| (Symbol::Param(index), param));
        let outputs = function.returns.iter_mut().enumerate().map(|(index, param)| (Symbol::Return(index), param));
        for (symbol, param) in inputs.chain(outputs) {
            let mut meaning = Meaning::Symbol(symbol);
            if param.space == crate::Space::Reg {
                let register = RegisterId(function.registers.len() as u32);
                function.registers.push(Register { name: (*param.name).into(), ty: param.ty });
                param.register = Some(register);
                meaning = Meaning::Registers(register, 1);
            }
            params.insert(param.name.clone(), meaning);
        }
        Self { all: vec![Scope::default()], params, current: 0 }
    }

    fn chain(&self, innermost: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(innermost), |&scope| self.all[scope].parent)
    }

    pub(super) fn depth(&self) -> usize {
        self.chain(self.current).count()
    }

    pub(super) fn open(&mut self) {
        self.all.push(Scope { parent: Some(self.current), ..Scope::default() });
        self.current = self.all.len() - 1;
    }

    /// Leaves the current scope, and says whether there is still one.
    pub(super) fn close(&mut self) -> bool {
        let scope = &mut self.all[self.current];
        (scope.names, scope.families) = Default::default();
        scope.parent.map(|parent| self.current = parent).is_some()
    }

    pub(super) fn declare(&mut self, name: &'a str, meaning: Meaning<'a>) {
        self.all[self.current].names.insert(name, meaning);
    }

    pub(super) fn declare_family(&mut self, prefix: &'a str, count: u32, element: Element<'a>) {
        self.all[self.current].families.insert(prefix, (count, element));
    }

    /// Says whether the label is new to its scope.
    pub(super) fn declare_label(&mut self, scope: usize, name: &'a str, target: Operand) -> bool {
        self.all[scope].labels.insert(name, target).is_none()
    }

    pub(super) fn label(&self, scope: usize, name: &str) -> Option<Operand> {
        self.chain(scope).find_map(|scope| self.all[scope].labels.get(name).cloned())
    }

    /// Never gives [`Meaning::Unused`]: such a register is added to `registers`.
    pub(super) fn resolve(&mut self, name: &'a str, registers: &mut Vec<Register>) -> Option<Meaning<'a>> {
        let found = self.chain(self.current).find_map(|index| {
            let scope = &self.all[index];
            Some((index, scope.names.get(name).cloned().or_else(|| scope.family_member(name))?))
        });
        match found {
            Some((scope, Meaning::Unused(element))) => {
                let meaning = Meaning::Registers(RegisterId(registers.len() as u32), element.lanes);
                registers.extend((0..element.lanes).map(|_| Register { name: name.into(), ty: element.ty }));
                self.all[scope].names.insert(name, meaning.clone());
                Some(meaning)
            }
            Some((_, meaning)) => Some(meaning),
            None => self.params.get(name).cloned(),
        }
    }
}

impl<'a> Scope<'a> {
    fn family_member(&self, name: &str) -> Option<Meaning<'a>> {
        // The prefix may itself end in digits.
        let digits = name.bytes().rev().take(10).take_while(u8::is_ascii_digit).count();
        (name.len() - digits..name.len()).find_map(|split| {
            let &(count, element) = self.families.get(&name[..split])?;
            (name[split..].parse::<u32>().ok()? < count).then_some(Meaning::Unused(element))
        })
    }
}
