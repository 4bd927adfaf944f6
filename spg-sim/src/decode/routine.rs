//! Finds the functions that a kernel can reach, and decodes each into a [`Routine`].

use std::cell::LazyCell;
use std::collections::HashMap;

use spg_ptx::{Function, Instruction, Operand, Space, Symbol, Variable};

use super::decoder::{Decoder, Frame, Shared, invalid};
use super::slots::{RegisterMap, Slots};
use super::{flow, layout};
use crate::Result;
use crate::module::{Item, Loaded};
use crate::program::{
    Action, Argument, Input, MAX_SHARED_BYTES, MAX_STACK_BYTES, Pc, Program, Routine, SharedVariable,
};

/// The most bytes of arguments that CUDA allows.
const MAX_PARAM_BYTES: u64 = 32764;

/// Each slot takes 4 KiB for a full block.
const MAX_SLOTS: u32 = 1 << 18;

impl Frame {
    fn of(function: &Function) -> Result<Self> {
        let mut sizes = [0u64; 2];
        let mut place = |variable: &Variable| {
            let end = match variable.space {
                Space::Local => &mut sizes[0],
                Space::Param => &mut sizes[1],
                _ => return 0,
            };
            let offset = end.next_multiple_of(variable.align.into());
            *end = offset.saturating_add(variable.size()).min(u32::MAX.into());
            offset as usize
        };
        let params = if function.is_entry {
            if !function.returns.is_empty()
                || function.params.iter().any(|it| it.space != Space::Param || it.count == 0)
            {
                return Err(invalid("a kernel takes only `.param` variables that have a size, and returns nothing"));
            }
            let offsets = function.param_offsets();
            if offsets
                .last()
                .zip(function.params.last())
                .is_some_and(|(at, last)| at.saturating_add(last.size()) > MAX_PARAM_BYTES)
            {
                return Err(invalid(&format!("its parameters take more than {MAX_PARAM_BYTES} bytes")));
            }
            offsets.into_iter().map(|offset| offset as usize).collect()
        } else {
            function.params.iter().map(&mut place).collect()
        };
        let [returns, locals] = [&function.returns, &function.locals].map(|all| all.iter().map(&mut place).collect());
        if sizes[0] + sizes[1] > MAX_STACK_BYTES as u64 {
            return Err(invalid(&format!("its local variables take more than {MAX_STACK_BYTES} bytes")));
        }
        Ok(Self { params, returns, locals, sizes: sizes.map(|size| size as usize) })
    }
}

/// The operand that says what a `call` calls.
pub(super) fn call_target(call: &Instruction) -> Option<&Operand> {
    call.operands.iter().find(|operand| !matches!(operand, Operand::List(_)))
}

fn device_function(module: &Loaded, name: &str) -> Option<usize> {
    let Item::Function(index) = module.item(name)? else { return None };
    Some(index).filter(|&index| module.ptx.functions[index].is_defined && !module.ptx.functions[index].is_entry)
}

fn named_function(module: &Loaded, operand: &Operand) -> Option<usize> {
    if let Operand::Symbol(Symbol::Module(name), _) = operand { device_function(module, name) } else { None }
}

pub(crate) fn decode(module: &Loaded, entry: usize) -> Result<Program> {
    let functions = &module.ptx.functions;
    // The pointer of an indirect call may have been stored by any kernel of the module.
    let addressed: LazyCell<Vec<usize>, _> =
        LazyCell::new(|| module.ptx.addressed_functions().filter_map(|name| device_function(module, name)).collect());
    let callees = |caller: usize| {
        let targets =
            || functions[caller].instructions.iter().filter(|it| it.opcode() == "call").filter_map(call_target);
        let indirect = if targets().any(|target| target.register().is_some()) { &addressed[..] } else { &[] };
        targets().filter_map(|target| named_function(module, target)).chain(indirect.iter().copied()).collect()
    };
    let dynamic = SharedVariable { name: String::new(), start: 0, size: 0, is_reserved: false };
    let program =
        Program { shared: vec![dynamic], routines: functions.iter().map(|_| None).collect(), ..Program::default() };
    let mut out = Shared { program, slots: Slots::new(), variables: HashMap::new() };
    for index in layout::post_order(entry, callees) {
        out.program.routines[index] = Some(routine(module, index, &mut out)?);
    }
    let Shared { mut program, slots, .. } = out;
    if slots.count > MAX_SLOTS {
        return Err(invalid(&format!("it needs more than {MAX_SLOTS} registers")));
    }
    if program.static_shared_bytes > MAX_SHARED_BYTES {
        return Err(invalid(&format!("its shared variables take more than {MAX_SHARED_BYTES} bytes")));
    }
    program.shared[0].start = program.shared_end();
    program.stack_grows = spg_ptx::analysis::stack_grows(&module.ptx, &functions[entry]);
    program.slots = slots.count;
    program.inputs = slots.inputs.into_iter().map(|(input, slot)| (slot, input)).collect();
    program.inputs.sort_by_key(|(_, input)| !matches!(input, Input::Thread(_) | Input::Block(_) | Input::Warp));
    Ok(program)
}

fn routine(module: &Loaded, index: usize, out: &mut Shared) -> Result<Routine> {
    let function = &module.ptx.functions[index];
    let blocks = layout::basic_blocks(function);
    let start = out.program.ops.len();
    let mut decoder = Decoder {
        module,
        out,
        function,
        frame: Frame::of(function)?,
        registers: RegisterMap::new(function, &blocks),
        products: HashMap::new(),
        library_lines: flow::library_lines(function),
        origin: (index, 0),
        modifiers: Default::default(),
        guard: None,
    };
    let params = decoder.formals(&function.params, Symbol::Param);
    let returns = decoder.formals(&function.returns, Symbol::Return);

    let mut addresses = HashMap::new();
    let mut order = layout::order(function, &blocks).into_iter().peekable();
    while let Some(block) = order.next() {
        let instructions = blocks[block].clone();
        addresses.insert(instructions.start as Pc, decoder.out.program.ops.len() as Pc);
        decoder.products.clear();
        instructions.clone().try_for_each(|instruction| decoder.instruction(instruction))?;
        decoder.guard = None;
        match function.instructions[instructions.clone()].last() {
            None => decoder.leave(),
            Some(last) if layout::falls_through(last) && order.peek() != Some(&(block + 1)) => {
                decoder.emit(Action::Branch(instructions.end as Pc), 0);
            }
            Some(_) => {}
        }
    }

    // Until now, branches have named instructions of the PTX.
    let Decoder { frame, registers, .. } = decoder;
    for op in &mut out.program.ops[start..] {
        match &mut op.action {
            Action::Branch(target) => *target = addresses[target],
            Action::BranchTable(_, targets) => targets.iter_mut().for_each(|target| *target = addresses[target]),
            _ => {}
        }
    }
    if function.is_entry {
        out.program.start = start as Pc;
        out.program.param_bytes =
            frame.params.last().zip(function.params.last()).map_or(0, |(at, last)| at + last.size() as usize);
    }
    out.program.carried.extend(&registers.permanent);
    out.program.uses_stack |= frame.sizes != [0, 0] || !function.is_entry;
    Ok(Routine { start: start as Pc, params, returns, frame: frame.sizes, slots: registers.permanent })
}

impl Decoder<'_> {
    fn formals(&mut self, variables: &[Variable], symbol: fn(usize) -> Symbol) -> Vec<Argument> {
        let formal = |(index, variable): (usize, &Variable)| match variable.register {
            Some(register) => {
                // Reading first makes the register permanent.
                self.registers.read(register, &mut self.out.slots);
                Argument::Register(self.registers.write(register, &mut self.out.slots))
            }
            None => {
                let offsets =
                    if symbol(index) == Symbol::Param(index) { &self.frame.params } else { &self.frame.returns };
                Argument::Param { offset: offsets[index], size: variable.size() as usize }
            }
        };
        variables.iter().enumerate().map(formal).collect()
    }
}
