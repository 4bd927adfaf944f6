//! Branches and calls.

use spg_abi::footprint::FAILED_CHECK;
use spg_ptx::{Operand, Space, Symbol, Type};

use super::decoder::{Decoder, invalid};
use super::emit::SLOW;
use super::routine::call_target;
use crate::module::Item;
use crate::program::{Action, Argument, Call, Effect, Pc};
use crate::{Error, Result, names};

impl Decoder<'_> {
    pub(super) fn control(&mut self, opcode: &str) -> Result<()> {
        self.modifiers.take("uni");
        match (opcode, &self.current().operands[..]) {
            ("bra", [Operand::Label(target)]) => self.emit(Action::Branch(*target as Pc), 0),
            ("brx", [index, Operand::Labels(targets)]) => {
                self.modifiers.require(&["idx"])?;
                let (index, targets) = (self.read(index, Type::U32)?, targets.iter().map(|&it| it as Pc).collect());
                self.emit(Action::BranchTable(index, targets), 10);
            }
            ("bra" | "brx", _) => return Err(invalid("its label is not defined")),
            ("call", _) => return self.call(),
            ("ret", _) => self.leave(),
            ("exit", _) => self.emit(Action::Exit, 0),
            _ => return self.effect(Effect::Trap, 0),
        }
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        if self.function.is_entry { self.emit(Action::Exit, 0) } else { self.emit(Action::Return, SLOW) }
    }

    fn arguments(&mut self, list: Option<&Operand>, are_results: bool) -> Result<Vec<Argument>> {
        let Some(Operand::List(operands)) = list else { return Ok(Vec::new()) };
        let argument = |operand: &Operand| match *operand {
            Operand::Symbol(Symbol::Local(index), 0) if self.function.locals[index].space == Space::Param => {
                Ok(Argument::Param {
                    offset: self.frame.locals[index],
                    size: self.function.locals[index].size() as usize,
                })
            }
            _ if are_results => self.write(operand).map(Argument::Register),
            _ => self.read(operand, Type::B64).map(Argument::Register),
        };
        operands.iter().map(argument).collect()
    }

    fn call(&mut self) -> Result<()> {
        let operands = &self.current().operands;
        let target = call_target(self.current()).ok_or_else(|| invalid("it names no function"))?;
        let has_results = matches!(operands[0], Operand::List(_));
        let call = Call {
            target: self.read(target, Type::U64)?,
            arguments: self.arguments(operands.get(1 + usize::from(has_results)), false)?,
            results: self.arguments(operands.first(), true)?,
        };
        if matches!(target, Operand::Symbol(Symbol::Module(name), _) if &**name == FAILED_CHECK)
            && let [Argument::Register(_), Argument::Register(_), Argument::Register(_)] = call.arguments[..]
        {
            return self.effect(Effect::Overrun(call), 0);
        }
        self.out.program.uses_stack = true;
        if let Operand::Symbol(Symbol::Module(name), _) = target
            && let Some(Item::Function(index)) = self.module.item(name)
            && !self.module.ptx.functions[index].is_defined
        {
            return match (&**name, call.arguments.len()) {
                ("vprintf", 2) => {
                    self.out.program.observes_order = true;
                    self.effect(Effect::Printf(call), 50 * SLOW)
                }
                ("__assertfail", 5) => self.effect(Effect::AssertionFailure(call), 0),
                _ => Err(Error::not_simulated(format!(
                    "calls to `{}`, which the module does not define",
                    names::plain(name)
                ))),
            };
        }
        self.emit(Action::Call(Box::new(call)), 2 * SLOW);
        Ok(())
    }
}
