//! What addresses point into.

use spg_abi::Location;
use spg_abi::footprint::{Access, Input, Integer, Memory, Place, Site, Target, Term, TermId};

use super::accesses::Found;
use super::terms::ZERO;
use super::walk::Walk;
use crate::{Space, Symbol};

/// With more, the footprint would weigh on the program and on its launches.
const MAX_ACCESSES: usize = 4096;
/// How many choices between pointers are followed for one instruction.
const MAX_CHOICES: usize = 64;

/// What the maths library reduces the argument of a sine with.
const TABLE_OF_PI: &str = "__cudart_i2opi";

impl Walk<'_> {
    pub(super) fn address(&mut self, target: Target) -> TermId {
        let is_shared = matches!(target, Target::DynamicShared | Target::Variable { memory: Memory::Shared, .. });
        let index = index_in(&mut self.targets, target);
        self.terms.input(Input::Address(index, Integer::Unsigned(if is_shared { 31 } else { 63 })))
    }

    /// The address of a variable, unless that is not followed.
    pub(super) fn address_of(&mut self, symbol: &Symbol) -> Option<TermId> {
        let function = self.frame.function;
        let variable = match symbol {
            Symbol::Param(index) | Symbol::Return(index) if !function.is_entry => {
                let variables = if matches!(symbol, Symbol::Param(_)) { &function.params } else { &function.returns };
                return self.variable(variables.get(*index)?, Memory::Local);
            }
            Symbol::Param(index) => function.params.get(*index)?,
            Symbol::Return(_) => return None,
            Symbol::Local(index) => function.locals.get(*index)?,
            Symbol::Module(name) => self.module.variable(name)?,
        };
        match variable.space {
            Space::Shared if variable.is_extern => Some(self.address(Target::DynamicShared)),
            Space::Shared => self.variable(variable, Memory::Shared),
            Space::Local => self.variable(variable, Memory::Local),
            Space::Const => self.variable(variable, Memory::Constant),
            Space::Global => self.variable(variable, Memory::Global),
            Space::Param if matches!(symbol, Symbol::Param(_)) => self.variable(variable, Memory::Parameter),
            Space::Param | Space::Reg => None,
        }
    }

    fn variable(&mut self, variable: &crate::Variable, memory: Memory) -> Option<TermId> {
        let target = Target::Variable { symbol: variable.name.to_string(), memory, bytes: variable.size() };
        (!variable.is_extern).then(|| self.address(target))
    }

    /// What the walk has found, each with its target.
    pub(super) fn accesses(&mut self) -> Option<Vec<Access>> {
        let mut accesses = Vec::new();
        for found in std::mem::take(&mut self.found) {
            let (mut waiting, mut choices) = (vec![found], 0);
            while let Some(found) = waiting.pop() {
                match self.choices(found).filter(|_| choices < MAX_CHOICES) {
                    _ if found.condition == ZERO => {}
                    Some(both) => {
                        waiting.extend(both);
                        choices += 1;
                    }
                    None => accesses.push(self.aimed(found)),
                }
            }
            self.spend(choices).filter(|()| accesses.len() <= MAX_ACCESSES)?;
        }
        Some(self.without_range_reduction(accesses))
    }

    /// `sinf` and its kin index an array of their own by the exponent of a large argument. That is not the user's.
    fn without_range_reduction(&self, mut accesses: Vec<Access>) -> Vec<Access> {
        let call = |Site { function, instruction }: Site| {
            let function = &self.module.functions[function];
            Some((&function.name, function.locations.get(function.instructions[instruction].location?.index())?))
        };
        let is_table =
            |target| matches!(target, &Target::Variable { ref symbol, .. } if symbol.starts_with(TABLE_OF_PI));
        let reading = accesses.iter().filter(|access| is_table(&self.targets[access.target]));
        let calls: Vec<_> = reading.filter_map(|access| call(access.site)).filter(|(_, at)| at.line != 0).collect();
        accesses.retain(|access| {
            let target = &self.targets[access.target];
            let is_own = is_table(target) || matches!(target, Target::Variable { memory: Memory::Local, .. });
            !is_own || call(access.site).is_none_or(|call| !calls.contains(&call))
        });
        accesses
    }

    /// If its pointer is one of two, an access for each.
    fn choices(&mut self, found: Found) -> Option<[Found; 2]> {
        let (_, parts) = self.terms.as_sum(found.pointer);
        let (part, condition, first, second) =
            parts.into_iter().find_map(|(factor, part)| match *self.terms.get(part) {
                Term::Select(condition, first, second) if factor == 1 && self.terms.facts(part).has_address => {
                    Some((part, condition, first, second))
                }
                _ => None,
            })?;
        Some([(self.terms.not(condition), second), (condition, first)].map(|(condition, chosen)| Found {
            condition: self.terms.both(found.condition, condition),
            pointer: self.terms.sum(0, &[(1, found.pointer), (-1, part), (1, chosen)]),
            ..found
        }))
    }

    fn aimed(&mut self, Found { site, effect, bytes, condition, pointer, pointer_bits, place }: Found) -> Access {
        let split = self.terms.split_address(pointer).filter(|&(_, offset)| place.is_none() || offset == ZERO);
        let (address, offset) = split.unwrap_or_else(|| (self.address(Target::Unknown), ZERO));
        let target = self.target_at(address).cloned().unwrap_or(Target::Unknown);
        let place = place.unwrap_or_else(|| Place::Offset(self.terms.wrap(offset, Integer::Signed(pointer_bits))));
        let low_bits = bytes.checked_ilog2().filter(|&bits| bits > 0).map(Integer::Unsigned);
        let misalignment = low_bits.map(|ty| self.terms.wrap(place.terms()[0], ty)).filter(|&low| low != ZERO);
        let (target, location) = (index_in(&mut self.targets, target), self.location(site));
        Access { site, location, target, effect, bytes, place, misalignment, condition }
    }

    fn location(&mut self, site: Site) -> usize {
        let function = &self.module.functions[site.function];
        let position = self.module.user_position(function, &function.instructions[site.instruction]);
        index_in(&mut self.locations, position.map(Location::from).unwrap_or_default())
    }
}

/// Adds it if it is new.
fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().rposition(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
