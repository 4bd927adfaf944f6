//! Loads, stores and addresses.

use spg_ptx::{Base, Operand, Space, Symbol, Type};

use super::decoder::{Decoder, invalid, unsupported};
use crate::program::{AddressSpace, Effect, Input, Location, MAX_ACCESS_BYTES, Payload, Strength};
use crate::registers::{Reg, ZERO};
use crate::{Result, address};

/// The weight of moving one word in each lane.
pub(super) const ACCESS: u32 = 12;

/// Cache policies and scopes. All memory here is coherent.
pub(super) fn is_cache_hint(word: &str) -> bool {
    let words = ["ca", "cg", "cs", "lu", "nc", "wb", "wt", "weak", "cta", "gpu", "sys"];
    words.contains(&word) || word.starts_with("L1::") || word.starts_with("L2::")
}

pub(super) fn is_ordering(word: &str) -> bool {
    matches!(word, "relaxed" | "acquire" | "release" | "acq_rel" | "sc")
}

impl Decoder<'_> {
    pub(super) fn strength(&mut self) -> Strength {
        self.modifiers.ignore(is_cache_hint);
        match (self.modifiers.one_of(&["volatile", "cv"]), self.modifiers.take_with(|it| is_ordering(it).then_some(())))
        {
            (_, Some(())) => Strength::Atomic,
            (Some(_), None) => Strength::Volatile,
            // Past the first cache, blocks see one another's writes. Older code passes its flags that way.
            (None, None) if self.current().has("cg") => Strength::Volatile,
            (None, None) => Strength::Plain,
        }
    }

    /// The address in an operand, in the next state space that the instruction names.
    pub(super) fn location(&mut self, index: usize, strength: Strength) -> Result<Location> {
        let Operand::Address(base, offset) = self.operand(index)? else { return Err(invalid("it needs an address")) };
        let named = self.modifiers.take_with(Space::from_name);
        let (base, space) = match base {
            Base::Register(id) => (self.registers.read(*id, &mut self.out.slots), named),
            Base::Symbol(symbol) => self.symbol(symbol).map(|(base, space)| (base, Some(space)))?,
            Base::Absolute => (Reg::ZERO, named),
        };
        let space = match space {
            Some(Space::Global | Space::Const) => AddressSpace::Device,
            Some(Space::Shared) => AddressSpace::Shared,
            Some(Space::Local) => AddressSpace::Stack,
            _ => AddressSpace::Generic,
        };
        Ok(Location { base, offset: *offset, space, strength })
    }

    pub(super) fn payload(&mut self, index: usize, is_result: bool) -> Result<Payload> {
        let (count, ty, elements) = (self.modifiers.vector(), self.modifiers.ty()?, self.operand(index)?.elements());
        if elements.len() != count || count * ty.size() as usize > MAX_ACCESS_BYTES {
            return Err(invalid("its vector has the wrong length"));
        }
        let regs = elements.iter().map(|element| if is_result { self.write(element) } else { self.read(element, ty) });
        Ok(Payload { regs: regs.collect::<Result<_>>()?, element_size: ty.size() as usize, signed: ty.is_signed() })
    }

    pub(super) fn load(&mut self) -> Result<()> {
        let strength = self.strength();
        if let Operand::Address(Base::Symbol(Symbol::Param(index)), offset) = *self.operand(1)?
            && self.function.is_entry
        {
            return self.load_argument(index, offset);
        }
        let (location, payload) = (self.location(1, strength)?, self.payload(0, true)?);
        let may_wait = strength != Strength::Plain && !self.current().has("cg");
        self.out.program.observes_order |= may_wait && location.may_be_global();
        let Some(used) = self.function.used_bytes(self.origin.1).filter(|&used| (used as usize) < payload.size())
        else {
            let weight = payload.weight(ACCESS);
            return self.effect(Effect::Load(location, payload), weight);
        };
        // The compiler has widened it, perhaps past the end. The address's own register may be overwritten, so that
        // element comes last.
        let mut parts: Vec<_> = (0..i64::from(used)).step_by(payload.element_size).zip(&payload.regs).collect();
        parts.sort_by_key(|(_, reg)| reg.low == location.base.low);
        parts.into_iter().try_for_each(|(at, &reg)| {
            let location = Location { offset: location.offset.wrapping_add(at), ..location };
            self.effect(Effect::Load(location, Payload { regs: vec![reg], ..payload }), ACCESS)
        })
    }

    /// The arguments are the same for a whole launch, so they are held like constants.
    fn load_argument(&mut self, param: usize, offset: i64) -> Result<()> {
        self.modifiers.require(&["param", "param::entry"])?;
        let (count, ty, targets) = (self.modifiers.vector(), self.modifiers.ty()?, self.operand(0)?.elements());
        let (size, signed) = (ty.size() as usize, ty.is_signed());
        let end = u64::try_from(offset).ok().map(|offset| offset + (count * size) as u64);
        if targets.len() != count || end.is_none_or(|end| end > self.function.params[param].size()) {
            return Err(invalid("it reads outside its parameter"));
        }
        for (target, offset) in targets.iter().zip((self.frame.params[param] + offset as usize..).step_by(size)) {
            let low = self.out.slots.input(Input::Param { offset, size: size.min(4), signed });
            let high = if size == 8 {
                self.out.slots.input(Input::Param { offset: offset + 4, size: 4, signed })
            } else {
                ZERO
            };
            if signed
                && size < 8
                && target.register().is_some_and(|id| self.function.registers[id.index()].ty.size() == 8)
            {
                let dest = self.write(target)?;
                self.extend(dest, Reg::source(low), ty);
            } else {
                self.assign_invariant(target, Reg { low, high })?;
            }
        }
        Ok(())
    }

    pub(super) fn store(&mut self) -> Result<()> {
        self.fence_if_releasing()?;
        let strength = self.strength();
        let (location, payload) = (self.location(0, strength)?, self.payload(1, false)?);
        let weight = payload.weight(ACCESS);
        self.effect(Effect::Store(location, payload), weight)
    }

    /// `cvta` or `isspacep`. Only shared addresses differ from their generic form.
    pub(super) fn address_space(&mut self, converts: bool) -> Result<()> {
        let space = self.modifiers.take_with(Space::from_name).ok_or_else(unsupported)?;
        if converts {
            let (to_space, ty) = (self.modifiers.take("to"), self.modifiers.ty()?);
            if space != Space::Shared {
                return self.assign(self.operand(0)?, self.operand(1)?, ty);
            }
            let (dest, [source]) = self.operands(&[ty])?;
            let shift = if to_space { address::SHARED.wrapping_neg() } else { address::SHARED };
            self.map1(dest, source, move |address: u64| address.wrapping_add(shift));
            return Ok(());
        }
        let constants = self.module.globals.iter().filter(|global| global.is_constant);
        let constants: Vec<_> = constants.map(|global| address::window(global.memory.address())).collect();
        self.scalar(&[Type::U64], ACCESS, move |[address, ..]| {
            let found = match address::window(address) {
                window if window == address::window(address::SHARED) => Space::Shared,
                window if address::STACK_WINDOWS.contains(&window) => Space::Local,
                window if address::PARAM_WINDOWS.contains(&window) => Space::Param,
                window if constants.contains(&window) => Space::Const,
                _ => Space::Global,
            };
            u64::from(found == space).wrapping_neg()
        })
    }

    /// `cp.async`, and the instructions that wait for it.
    pub(super) fn copy(&mut self) -> Result<()> {
        self.modifiers.require(&["async"])?;
        self.modifiers.ignore(is_cache_hint);
        match (self.modifiers.one_of(&["commit_group", "wait_group", "wait_all"]), &self.current().operands[..]) {
            (None, _) => {}
            (Some("commit_group"), _) => return self.effect(Effect::CommitCopies, 0),
            (Some("wait_all"), _) => {
                return self.effect(Effect::CommitCopies, 0).and_then(|()| self.effect(Effect::AwaitCopies(0), 0));
            }
            (_, [Operand::Constant(latest)]) => {
                return self.effect(Effect::AwaitCopies(latest.bits(Type::U32) as u32), 0);
            }
            _ => return Err(invalid("it needs a number of groups")),
        }
        let size = match self.operand(2) {
            Ok(&Operand::Constant(spg_ptx::Constant::Int(size @ (4 | 8 | 16)))) => size as usize,
            _ => return Err(unsupported()),
        };
        let (to, from) = (self.location(0, Strength::Plain)?, self.location(1, Strength::Plain)?);
        let has_length = self.current().operands.len() > 3 + usize::from(self.current().has("L2::cache_hint"));
        let mut valid = self.source(if has_length { 3 } else { 2 }, Type::U32)?;
        // A predicate in place of the length says to ignore the source.
        let length = self.operand(3).ok().and_then(Operand::register);
        if length.is_some_and(|id| self.function.registers[id.index()].ty == Type::Pred) {
            let (dest, length) = self.scratch(Type::U32);
            self.map1(dest, valid, move |ignore: u32| !ignore & size as u32);
            valid = length;
        }
        self.effect(Effect::Copy { to, from, size, valid }, 8 * ACCESS)
    }

    /// Advice about caches or scheduling, which cannot change a result.
    pub(super) fn hint(&mut self) -> Result<()> {
        self.modifiers.ignore(|_| true);
        Ok(())
    }
}

impl Location {
    pub(crate) fn may_be_global(&self) -> bool {
        matches!(self.space, AddressSpace::Generic | AddressSpace::Device)
    }
}

impl Payload {
    pub(super) fn weight(&self, per_word: u32) -> u32 {
        per_word + 3 * (self.regs.len() + self.size() / 4) as u32
    }
}
