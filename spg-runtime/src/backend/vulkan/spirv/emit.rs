//! Writes new types, constants and functions into a module.

use std::collections::HashMap;

use rspirv::dr::{Block, Function, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, FunctionControl, GlslStd450Op, Op, SelectionControl, StorageClass, Word};
use spg_abi::Class;

use super::Result;
use super::index::{Index, Numeric};

/// A number or vector of 32-bit numbers in the function being written.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) id: Word,
    pub(super) class: Class,
    pub(super) lanes: u32,
}

pub(super) struct Emitter {
    pub(super) module: Module,
    next_id: Word,
    /// Types and constants, by opcode, type and operands. Those that the module had already are merged later.
    declared: HashMap<(Op, Option<Word>, String), Word>,
    maths: Option<Word>,
    /// The function being written.
    function: Function,
    arguments: Vec<Word>,
    returns: Option<Word>,
}

pub(super) fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

impl Emitter {
    pub(super) fn new(module: Module) -> Self {
        let next_id = module.header.as_ref().map_or(1, |header| header.bound);
        let (declared, function, arguments) = Default::default();
        Self { module, next_id, declared, maths: None, function, arguments, returns: None }
    }

    pub(super) fn finish(mut self) -> Module {
        if let Some(header) = &mut self.module.header {
            header.bound = self.next_id;
        }
        self.module
    }

    pub(super) fn id(&mut self) -> Word {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Adds a type, constant or variable that is distinct from all others.
    pub(super) fn global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.module.types_global_values.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    /// Finds or adds a type or constant.
    pub(super) fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = (op, ty, format!("{operands:?}"));
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.global(op, ty, operands);
        self.declared.insert(key, id);
        id
    }

    pub(super) fn decorate(&mut self, id: Word, decoration: Decoration, value: Option<u32>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(value.map(Operand::from)).collect();
        self.module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
    }

    pub(super) fn numeric(&mut self, class: Class, lanes: u32) -> Word {
        let scalar = match class {
            Class::Float => self.declare(Op::TypeFloat, None, vec![32_u32.into()]),
            _ => self.declare(Op::TypeInt, None, vec![32_u32.into(), u32::from(class == Class::Signed).into()]),
        };
        if lanes == 1 { scalar } else { self.declare(Op::TypeVector, None, vec![Operand::IdRef(scalar), lanes.into()]) }
    }

    pub(super) fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub(super) fn constant(&mut self, class: Class, bits: u32) -> Value {
        let ty = self.numeric(class, 1);
        Value { id: self.declare(Op::Constant, Some(ty), vec![bits.into()]), class, lanes: 1 }
    }

    pub(super) fn uint(&mut self, value: u32) -> Value {
        self.constant(Class::Unsigned, value)
    }

    pub(super) fn float(&mut self, value: f32) -> Value {
        self.constant(Class::Float, value.to_bits())
    }

    /// Starts a function that will stand in for `replaced`.
    pub(super) fn begin(&mut self, replaced: &Instruction) {
        self.returns = replaced.result_type;
        let entry = self.id();
        self.label(entry);
    }

    /// Makes a value of the calling function available in this one. Constants stay what they are.
    pub(super) fn import(&mut self, value: Word, index: &Index<'_>) -> Result<Word> {
        if index.opcode(value).is_some_and(Op::is_constant) {
            return Ok(value);
        }
        Ok(self.parameter(value, index.type_of(value)?))
    }

    /// Imports a number or vector, at 32 bits.
    pub(super) fn import_value(&mut self, value: Word, index: &Index<'_>) -> Result<Value> {
        let Numeric { class, bits, lanes } = index.numeric(index.type_of(value)?)?;
        let value = Value { id: self.import(value, index)?, class, lanes };
        Ok(if bits == 32 { value } else { self.apply(resize(class), class, &[value]) })
    }

    pub(super) fn parameter(&mut self, argument: Word, ty: Word) -> Word {
        if let Some(known) = self.arguments.iter().position(|&it| it == argument) {
            return self.function.parameters[known].result_id.unwrap_or_default();
        }
        let id = self.id();
        self.function.parameters.push(Instruction::new(Op::FunctionParameter, Some(ty), Some(id), Vec::new()));
        self.arguments.push(argument);
        id
    }

    /// Ends the function, which gives zero on every path that has not returned, and returns the call of it.
    pub(super) fn end(&mut self, replaced: &Instruction) -> Instruction {
        let zero = self.returns.map(|ty| self.declare(Op::ConstantNull, Some(ty), Vec::new()));
        self.give(zero);
        let mut function = std::mem::take(&mut self.function);
        let returns = self.returns.unwrap_or_else(|| self.declare(Op::TypeVoid, None, Vec::new()));
        let signature = [returns].into_iter().chain(function.parameters.iter().filter_map(|it| it.result_type));
        let signature = self.declare(Op::TypeFunction, None, ids(signature));
        let id = self.id();
        let operands = vec![FunctionControl::INLINE.into(), Operand::IdRef(signature)];
        function.def = Some(Instruction::new(Op::Function, Some(returns), Some(id), operands));
        function.end = Some(Instruction::new(Op::FunctionEnd, None, None, Vec::new()));
        self.module.functions.push(function);
        let result = replaced.result_id.unwrap_or_else(|| self.id());
        Instruction::new(
            Op::FunctionCall,
            Some(returns),
            Some(result),
            ids([id].into_iter().chain(self.arguments.drain(..))),
        )
    }

    /// Returns from the function. Whatever follows in the same block is dropped.
    pub(super) fn give(&mut self, value: Option<Word>) {
        self.statement(if value.is_some() { Op::ReturnValue } else { Op::Return }, ids(value));
    }

    /// Writes `case` for each of the `values` that `selector` can have.
    pub(super) fn switch(
        &mut self,
        selector: Word,
        values: &[u32],
        mut case: impl FnMut(&mut Self, u32) -> Result<()>,
    ) -> Result<()> {
        if let [only] = *values {
            return case(self, only);
        }
        let merge = self.id();
        let labels: Vec<Word> = values.iter().map(|_| self.id()).collect();
        let mut operands = ids([selector, merge]);
        operands.extend(values.iter().zip(&labels).flat_map(|(&value, &label)| [value.into(), Operand::IdRef(label)]));
        self.statement(Op::SelectionMerge, vec![Operand::IdRef(merge), SelectionControl::NONE.into()]);
        self.statement(Op::Switch, operands);
        for (&value, label) in values.iter().zip(labels) {
            self.label(label);
            case(self, value)?;
            self.statement(Op::Branch, ids([merge]));
        }
        self.label(merge);
        Ok(())
    }

    /// Writes `then` so that it runs only if `value` is below `limit`.
    pub(super) fn if_below(
        &mut self,
        value: Value,
        limit: Value,
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let boolean = self.declare(Op::TypeBool, None, Vec::new());
        let is_below = self.expression(Op::ULessThan, boolean, ids([value.id, limit.id]));
        let (inside, merge) = (self.id(), self.id());
        self.statement(Op::SelectionMerge, vec![Operand::IdRef(merge), SelectionControl::NONE.into()]);
        self.statement(Op::BranchConditional, ids([is_below, inside, merge]));
        self.label(inside);
        then(self)?;
        self.statement(Op::Branch, ids([merge]));
        self.label(merge);
        Ok(())
    }

    fn label(&mut self, id: Word) {
        let label = Some(Instruction::new(Op::Label, None, Some(id), Vec::new()));
        self.function.blocks.push(Block { label, instructions: Vec::new() });
    }

    /// Appends to the current block, unless it has returned already.
    fn push(&mut self, instruction: Instruction) {
        let Some(block) = self.function.blocks.last_mut() else { return };
        if !block.instructions.last().is_some_and(|last| matches!(last.class.opcode, Op::Return | Op::ReturnValue)) {
            block.instructions.push(instruction);
        }
    }

    pub(super) fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.push(Instruction::new(op, None, None, operands));
    }

    pub(super) fn expression(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    pub(super) fn value(&mut self, op: Op, class: Class, lanes: u32, operands: Vec<Operand>) -> Value {
        let ty = self.numeric(class, lanes);
        Value { id: self.expression(op, ty, operands), class, lanes }
    }

    /// An operation whose result has as many lanes as its first operand.
    pub(super) fn apply(&mut self, op: Op, class: Class, operands: &[Value]) -> Value {
        self.value(op, class, operands[0].lanes, ids(operands.iter().map(|operand| operand.id)))
    }

    pub(super) fn maths(&mut self, op: GlslStd450Op, of: Value) -> Value {
        let set = self.maths.unwrap_or_else(|| {
            let id = self.id();
            let import = Instruction::new(Op::ExtInstImport, None, Some(id), vec!["GLSL.std.450".into()]);
            self.module.ext_inst_imports.push(import);
            *self.maths.insert(id)
        });
        let operands = vec![Operand::IdRef(set), Operand::LiteralExtInstInteger(op as u32), Operand::IdRef(of.id)];
        self.value(Op::ExtInst, of.class, of.lanes, operands)
    }

    pub(super) fn bitcast(&mut self, value: Value, class: Class) -> Value {
        if value.class == class { value } else { self.apply(Op::Bitcast, class, &[value]) }
    }

    pub(super) fn split(&mut self, vector: Value) -> Vec<Value> {
        if vector.lanes == 1 {
            return vec![vector];
        }
        let lane =
            |lane: u32| self.value(Op::CompositeExtract, vector.class, 1, vec![Operand::IdRef(vector.id), lane.into()]);
        (0..vector.lanes).map(lane).collect()
    }

    /// The vector of these lanes, of which there is at least one.
    pub(super) fn join(&mut self, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => self.value(
                Op::CompositeConstruct,
                lanes[0].class,
                lanes.len() as u32,
                ids(lanes.iter().map(|it| it.id)),
            ),
        }
    }

    /// Cuts a vector short, or pads it with zeros.
    pub(super) fn with_lanes(&mut self, vector: Value, count: u32) -> Value {
        if vector.lanes == count {
            return vector;
        }
        let mut lanes = self.split(vector);
        lanes.resize(count as usize, self.constant(vector.class, 0));
        self.join(&lanes)
    }

    /// Returns a value as the type that the replaced instruction gave.
    pub(super) fn give_value(&mut self, value: Value, index: &Index<'_>) -> Result<()> {
        let ty = self.returns.unwrap_or_default();
        let Numeric { class, bits, lanes } = index.numeric(ty)?;
        let value = self.with_lanes(value, lanes);
        let value = self.bitcast(value, class);
        let result = if bits == 32 { value.id } else { self.expression(resize(class), ty, ids([value.id])) };
        self.give(Some(result));
        Ok(())
    }
}

/// The conversion between two widths of one class.
fn resize(class: Class) -> Op {
    match class {
        Class::Float => Op::FConvert,
        Class::Signed => Op::SConvert,
        Class::Unsigned => Op::UConvert,
    }
}
