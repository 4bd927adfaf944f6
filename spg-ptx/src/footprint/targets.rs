//! What addresses point into.

use spg_abi::Location;
use spg_abi::footprint::{Access, Binary, Effect, Input, Integer, Memory, Place, Site, Target, Term, TermId};

use super::accesses::Found;
use super::terms::ZERO;
use super::walk::Walk;
use crate::passes::fuse;
use crate::{Space, Symbol};

/// With more, the footprint would weigh on the program and on its launches.
const MAX_ACCESSES: usize = 4096;
/// How many choices between pointers are followed for one instruction.
const MAX_CHOICES: usize = 64;

/// What the maths library reduces the argument of a sine with.
const TABLE_OF_PI: &str = "__cudart_i2opi";

impl Walk<'_> {
    pub(super) fn address(&mut self, target: Target) -> TermId {
        let ty = Integer::Unsigned(if is_shared(&target) { 31 } else { 63 });
        self.terms.input(Input::Address(index_in(&mut self.targets, target), ty))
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
            Space::Shared => self.variable(variable, Memory::Shared),
            Space::Local => self.variable(variable, Memory::Local),
            Space::Const => self.variable(variable, Memory::Constant),
            Space::Global => self.variable(variable, Memory::Global),
            Space::Param if matches!(symbol, Symbol::Param(_)) => self.variable(variable, Memory::Parameter),
            Space::Param | Space::Reg => None,
        }
    }

    fn variable(&mut self, variable: &crate::Variable, memory: Memory) -> Option<TermId> {
        let address = self.address(match (variable.is_extern, memory) {
            (false, _) => Target::Variable { symbol: variable.name.to_string(), memory, bytes: variable.size() },
            (true, Memory::Shared) => Target::DynamicShared,
            (true, _) => return None,
        });
        self.alignments.insert(address, variable.align);
        Some(address)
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
                    None => accesses.push(self.aimed(found, choices == 0)),
                }
            }
            self.terms.spend(choices).filter(|()| accesses.len() <= MAX_ACCESSES)?;
        }
        Some(self.without_range_reduction(accesses))
    }

    /// `sinf` and its kin index an array of their own by the exponent of a large argument. That is not the user's.
    fn without_range_reduction(&self, mut accesses: Vec<Access>) -> Vec<Access> {
        let call = |Site { function, instruction }: Site| {
            let own = &self.module.functions[function];
            (function, own.instructions[instruction].location.map(|at| own.locations[at.index()]))
        };
        let is_table =
            |target: &Target| matches!(target, Target::Variable { symbol, .. } if symbol.starts_with(TABLE_OF_PI));
        let reading = accesses.iter().filter(|access| is_table(&self.targets[access.target]));
        // The table is read in a loop, which only large arguments reach.
        let slow_path = |access: &Access| match *self.terms.get(access.condition) {
            Term::Binary(Binary::Both, is_large, _) => Some((call(access.site), is_large)),
            _ => None,
        };
        let slow_paths: Vec<_> = reading.filter_map(slow_path).collect();
        accesses.retain(|access| {
            let target = &self.targets[access.target];
            let is_own = is_table(target) || matches!(target, Target::Variable { memory: Memory::Local, .. });
            let is_on = |&(at, is_large): &(_, TermId)| {
                at == call(access.site) && Term::extends(self.terms.list(), access.condition, is_large)
            };
            !is_own || !slow_paths.iter().any(is_on)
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

    /// `is_alone` says that its instruction has no other target.
    fn aimed(&mut self, found: Found, is_alone: bool) -> Access {
        let Found { site, effect, bytes, condition, pointer, pointer_bits, place } = found;
        let split = self.terms.split_address(pointer).filter(|&(_, offset)| place.is_none() || offset == ZERO);
        let (address, offset) = split.unwrap_or_else(|| (self.address(Target::Unknown), ZERO));
        let target = self.target_at(address).cloned().unwrap_or(Target::Unknown);
        let place = place.unwrap_or_else(|| Place::Offset(self.terms.wrap(offset, Integer::Signed(pointer_bits))));
        let alignment = bytes.next_power_of_two();
        let misalignment = match alignment.ilog2() {
            0 => ZERO,
            _ if !self.is_aligned(address, alignment) => self.terms.unknown_condition(),
            bits => self.terms.wrap(place.terms()[0], Integer::Unsigned(bits)),
        };
        let misalignment = Some(misalignment).filter(|&low| low != ZERO);
        let function = &self.module.functions[site.function];
        let is_plain = is_alone && fuse::is_plain(function, &function.instructions[site.instruction]);
        let used = function.used_bytes(site.instruction);
        let bytes = used.filter(|_| effect == Effect::Read).map_or(bytes, |used| used.min(bytes));
        let (target, location) = (index_in(&mut self.targets, target), self.location(site));
        Access { site, location, target, effect, bytes, alignment, is_plain, place, misalignment, condition }
    }

    /// Whether a target's start is. A resource's is checked at the launch.
    fn is_aligned(&self, address: TermId, alignment: u32) -> bool {
        let own = self.target_at(address);
        // Shared variables lie side by side, in any order.
        let keeps_step = |other: &Target| match other {
            Target::Variable { memory: Memory::Shared, bytes, .. } => {
                Some(other) == own || bytes.is_multiple_of(alignment.into())
            }
            _ => true,
        };
        self.alignments.get(&address).is_none_or(|&declared| declared >= alignment)
            || own.is_some_and(is_shared) && self.targets.iter().all(keeps_step)
    }

    fn location(&mut self, site: Site) -> usize {
        let function = &self.module.functions[site.function];
        let position = self.module.user_position(function, &function.instructions[site.instruction]);
        index_in(&mut self.locations, position.map(Location::from).unwrap_or_default())
    }
}

fn is_shared(target: &Target) -> bool {
    matches!(target, Target::DynamicShared | Target::Variable { memory: Memory::Shared, .. })
}

/// Adds it if it is new.
fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().rposition(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
