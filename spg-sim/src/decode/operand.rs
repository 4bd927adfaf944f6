//! From operands to registers.

use spg_ptx::{Operand, Space, Symbol, Type, Variable};

use super::decoder::{Decoder, invalid, unsupported};
use crate::module::Item;
use crate::program::{Effect, Input, SharedVariable};
use crate::registers::{LOCALS, PARAMS, Reg};
use crate::{Error, Result, address, names};

impl<'a> Decoder<'a> {
    pub(super) fn operand(&self, index: usize) -> Result<&'a Operand> {
        match self.current().operands.get(index) {
            Some(Operand::Unparsed) => Err(unsupported()),
            operand => operand.ok_or_else(|| invalid("it has too few operands")),
        }
    }

    /// The result and sources of an instruction that has exactly these.
    pub(super) fn operands<const N: usize>(&mut self, types: &[Type]) -> Result<(Reg, [Reg; N])> {
        if self.current().operands.len() > types.len() + 1 {
            return Err(unsupported());
        }
        let mut sources = [Reg::ZERO; N];
        for (index, (source, &ty)) in sources.iter_mut().zip(types).enumerate() {
            *source = self.source(index + 1, ty)?;
        }
        Ok((self.dest(0)?, sources))
    }

    pub(super) fn source(&mut self, index: usize, ty: Type) -> Result<Reg> {
        self.read(self.operand(index)?, ty)
    }

    pub(super) fn dest(&mut self, index: usize) -> Result<Reg> {
        self.write(self.operand(index)?)
    }

    pub(super) fn write(&mut self, operand: &Operand) -> Result<Reg> {
        match operand {
            Operand::Register(id) if !self.registers.is_alias(*id) => {
                Ok(self.registers.write(*id, &mut self.out.slots))
            }
            Operand::Sink => Ok(Reg::SINK),
            _ => Err(invalid("its result is not a declared register")),
        }
    }

    /// The one or two results of `d` or `d|p`.
    pub(super) fn dest_pair(&mut self) -> Result<[Reg; 2]> {
        match self.operand(0)? {
            Operand::Pair(pair) => Ok([self.write(&pair[0])?, self.write(&pair[1])?]),
            single => Ok([self.write(single)?, Reg::SINK]),
        }
    }

    pub(super) fn read(&mut self, operand: &Operand, ty: Type) -> Result<Reg> {
        match operand {
            Operand::Register(id) => Ok(self.registers.read(*id, &mut self.out.slots)),
            Operand::Negated(id) if ty == Type::Pred => {
                let (source, (dest, negated)) = (self.registers.read(*id, &mut self.out.slots), self.scratch(ty));
                self.map1(dest, source, |a: bool| !a);
                Ok(negated)
            }
            Operand::Constant(constant) if ty == Type::Pred => {
                Ok(self.constant(if constant.bits(ty) == 0 { 0 } else { u32::MAX.into() }))
            }
            Operand::Constant(constant) => {
                Ok(self.constant(constant.bits(ty) & u64::MAX >> (64 - 8 * ty.size().max(4))))
            }
            Operand::Special(name) => self.special(name),
            Operand::Symbol(symbol, 0) => Ok(self.symbol(symbol)?.0),
            Operand::Symbol(symbol, offset) => {
                let (base, (dest, sum), offset) = (self.symbol(symbol)?.0, self.scratch(Type::U64), *offset);
                self.map1(dest, base, move |base: u64| base.wrapping_add_signed(offset));
                Ok(sum)
            }
            _ => Err(invalid("an operand is not a value")),
        }
    }

    /// Whether the operand has the same value throughout the function.
    pub(super) fn is_invariant(&self, operand: &Operand) -> bool {
        match operand {
            Operand::Register(id) => self.registers.is_alias(*id),
            Operand::Special(name) => !is_clock(name),
            other => matches!(other, Operand::Constant(_) | Operand::Symbol(_, 0)),
        }
    }

    /// Gives `target` a value that never changes, if possible without any operation.
    pub(super) fn assign_invariant(&mut self, target: &Operand, value: Reg) -> Result<()> {
        if self.guard.is_some() || !target.register().is_some_and(|id| self.registers.alias(id, value)) {
            let dest = self.write(target)?;
            self.copy_register(dest, value);
        }
        Ok(())
    }

    pub(super) fn constant(&mut self, bits: u64) -> Reg {
        let [low, high] = [bits as u32, (bits >> 32) as u32].map(|word| self.out.slots.input(Input::Constant(word)));
        Reg { low, high }
    }

    fn special(&mut self, name: &str) -> Result<Reg> {
        if is_clock(name) {
            let (dest, time) = self.scratch(Type::U64);
            return self.effect(Effect::Clock(dest), 0).map(|()| time);
        }
        let (stem, axis) = name.split_once('.').unwrap_or((name, ""));
        let input = match (stem, ["x", "y", "z"].iter().position(|&it| it == axis)) {
            ("%tid", Some(axis)) => Input::Thread(axis),
            ("%ntid", Some(axis)) => Input::BlockSize(axis),
            ("%ctaid", Some(axis)) => Input::Block(axis),
            ("%nctaid", Some(axis)) => Input::GridSize(axis),
            ("%laneid", _) => Input::Lane,
            ("%warpid", _) => Input::Warp,
            ("%lanemask_lt", _) => Input::LaneMask([true, false, false]),
            ("%lanemask_le", _) => Input::LaneMask([true, true, false]),
            ("%lanemask_eq", _) => Input::LaneMask([false, true, false]),
            ("%lanemask_ge", _) => Input::LaneMask([false, true, true]),
            ("%lanemask_gt", _) => Input::LaneMask([false, false, true]),
            ("%dynamic_smem_size", _) => Input::DynamicSharedBytes,
            ("%smid" | "%gridid", _) => Input::Constant(0),
            ("%reserved_smem_offset_1", _) => Input::Constant(self.reserved_shared_memory()),
            // These are set only by a cooperative launch, without which `grid.sync()` traps.
            ("%envreg1" | "%envreg2", _) => Input::Constant(0),
            ("%nsmid", _) => Input::Constant(1),
            ("%nwarpid", _) => Input::Constant(64),
            _ => return Err(Error::not_simulated(format!("the special register `{name}`"))),
        };
        Ok(Reg::source(self.out.slots.input(input)))
    }

    /// The address of a variable or function within its own space, and that space.
    pub(super) fn symbol(&mut self, symbol: &Symbol) -> Result<(Reg, Space)> {
        let function = self.function;
        let (offset, space) = match *symbol {
            Symbol::Param(index) if function.is_entry => {
                let param = (index, self.frame.params[index]);
                if !self.out.program.addressed_params.contains(&param) {
                    self.out.program.addressed_params.push(param);
                }
                return Ok((self.constant(address::middle(address::PARAM_WINDOWS.start + index as u64)), Space::Const));
            }
            Symbol::Param(index) => (self.frame.params[index], Space::Param),
            Symbol::Return(index) => (self.frame.returns[index], Space::Param),
            Symbol::Local(index) => match function.locals[index].space {
                Space::Shared => return self.shared_variable((Some(self.origin.0), index), &function.locals[index]),
                space @ (Space::Local | Space::Param) => (self.frame.locals[index], space),
                _ => return Err(Error::not_simulated("global variables declared inside a function")),
            },
            Symbol::Module(ref name) => {
                return match self.module.item(name) {
                    Some(Item::Shared(index)) => self.shared_variable((None, index), &self.module.ptx.variables[index]),
                    _ => Ok((self.constant(self.module.address(name)?), Space::Global)),
                };
            }
        };
        let high = if space == Space::Local { LOCALS } else { PARAMS };
        Ok((Reg { low: self.constant(offset as u64).low, high }, Space::Local))
    }

    fn reserved_shared_memory(&mut self) -> u32 {
        let program = &mut self.out.program;
        let index = program.shared.iter().position(|variable| variable.is_reserved).unwrap_or_else(|| {
            let (name, start) = ("reserved shared memory".to_owned(), program.shared_end());
            program.shared.push(SharedVariable { name, start, size: 1024, is_reserved: true });
            program.shared.len() - 1
        });
        address::shared_variable(index) as u32
    }

    fn shared_variable(&mut self, key: (Option<usize>, usize), variable: &Variable) -> Result<(Reg, Space)> {
        let program = &mut self.out.program;
        let name = names::plain(&variable.name);
        let index = *self.out.variables.entry(key).or_insert_with(|| {
            if variable.is_extern {
                program.shared[0].name = name;
                return 0;
            }
            let size = variable.size().min(1 << 30) as u32;
            let start = program.shared_end();
            program.static_shared_bytes =
                (program.static_shared_bytes.next_multiple_of(variable.align.min(1 << 30)) + size).min(1 << 30);
            program.shared.push(SharedVariable { name, start, size: size as usize, is_reserved: false });
            program.shared.len() - 1
        });
        let address = address::shared_variable(index);
        if address > u32::MAX.into() {
            return Err(Error::not_simulated(format!("more than {} shared variables", index - 1)));
        }
        Ok((self.constant(address), Space::Shared))
    }
}

fn is_clock(name: &str) -> bool {
    matches!(name, "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo")
}
