//! Writes new types, constants and functions into a module.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{Block, Function, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, FunctionControl, GlslStd450Op, Op, SelectionControl, StorageClass, Word};
use spg_abi::Class;

use crate::error::Result;
use crate::index::{Index, Operands};

/// A number or vector of 32-bit numbers in the function being written.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) id: Word,
    pub(super) class: Class,
    pub(super) lanes: u32,
}

pub(super) struct Emitter<'a> {
    original: &'a Index<'a>,
    pub(super) module: Module,
    /// Types and constants, by opcode, type and operands. Those that the module had already are merged later.
    declared: HashMap<(Op, Option<Word>, Vec<u32>), Word>,
    /// The function being written, what its caller passes, and the type of its result.
    function: Function,
    arguments: Vec<Word>,
    returns: Option<Word>,
}

pub(super) fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

impl<'a> Emitter<'a> {
    /// Starts from a copy of a module.
    pub(super) fn new(original: &'a Index<'a>) -> Self {
        let (declared, function, arguments) = Default::default();
        Self { original, module: original.module.clone(), declared, function, arguments, returns: None }
    }

    pub(super) fn id(&mut self) -> Word {
        let header = self.module.header.as_mut().expect("a parsed module has a header");
        header.bound += 1;
        header.bound - 1
    }

    /// Finds or adds a type, a constant or a set of instructions.
    pub(super) fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = (op, ty, operands.iter().flat_map(Assemble::assemble).collect());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.id();
        let Module { ext_inst_imports, types_global_values, .. } = &mut self.module;
        let section = if op == Op::ExtInstImport { ext_inst_imports } else { types_global_values };
        section.push(Instruction::new(op, ty, Some(id), operands));
        self.declared.insert(key, id);
        id
    }

    pub(super) fn decorate(&mut self, id: Word, decoration: &[Operand]) {
        let is_member = matches!(decoration[0], Operand::LiteralBit32(_));
        let op = if is_member { Op::MemberDecorate } else { Op::Decorate };
        let operands = [&ids([id]), decoration].concat();
        self.module.annotations.push(Instruction::new(op, None, None, operands));
    }

    pub(super) fn variable(&mut self, id: Word, class: StorageClass, ty: Word, value: Option<Word>) {
        let pointer = self.pointer(class, ty);
        let operands = [vec![class.into()], ids(value)].concat();
        self.module.types_global_values.push(Instruction::new(Op::Variable, Some(pointer), Some(id), operands));
    }

    /// Adds a variable at a binding of the only set.
    pub(super) fn bind(&mut self, id: Word, class: StorageClass, ty: Word, binding: usize) {
        self.variable(id, class, ty, None);
        self.decorate(id, &[Decoration::DescriptorSet.into(), 0_u32.into()]);
        self.decorate(id, &[Decoration::Binding.into(), (binding as u32).into()]);
    }

    /// Adds the type of a buffer that holds `count` unsigned integers.
    pub(super) fn block_of_words(&mut self, count: u32) -> Word {
        let members = vec![self.numeric(Class::Unsigned, 1); count as usize];
        let block = self.id();
        self.module.types_global_values.push(Instruction::new(Op::TypeStruct, None, Some(block), ids(members)));
        self.decorate(block, &[Decoration::Block.into()]);
        for member in 0..count {
            self.decorate(block, &[member.into(), Decoration::Offset.into(), (member * 4).into()]);
        }
        block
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

    /// Starts a function.
    pub(super) fn begin(&mut self, returns: Option<Word>) {
        self.returns = returns;
        let entry = self.id();
        self.label(entry);
    }

    /// Makes a value of the calling function available in this one. Constants stay what they are.
    pub(super) fn import(&mut self, value: Word) -> Result<Word> {
        if self.original.opcode(value).is_some_and(Op::is_constant) {
            return Ok(value);
        }
        Ok(self.parameter(value, self.original.type_of(value)?))
    }

    /// Imports a number or vector, at 32 bits.
    pub(super) fn import_value(&mut self, value: Word) -> Result<Value> {
        let (scalar, lanes) = self.original.numeric(self.original.type_of(value)?)?;
        let class = scalar.class();
        let value = Value { id: self.import(value)?, class, lanes };
        Ok(if scalar.size() == 4 { value } else { self.apply(resize(class), class, &[value]) })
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
    pub(super) fn end(&mut self, result: Option<Word>) -> Instruction {
        let zero = self.returns.map(|ty| self.declare(Op::ConstantNull, Some(ty), Vec::new()));
        self.give(zero);
        let mut function = std::mem::take(&mut self.function);
        let returns = self.returns.unwrap_or_else(|| self.declare(Op::TypeVoid, None, Vec::new()));
        let parameters = function.parameters.iter().filter_map(|it| it.result_type);
        let signature = self.declare(Op::TypeFunction, None, ids([returns].into_iter().chain(parameters)));
        let id = self.id();
        let operands = vec![FunctionControl::INLINE.into(), Operand::IdRef(signature)];
        function.def = Some(Instruction::new(Op::Function, Some(returns), Some(id), operands));
        function.end = Some(Instruction::new(Op::FunctionEnd, None, None, Vec::new()));
        self.module.functions.push(function);
        let operands = ids([id].into_iter().chain(self.arguments.drain(..)));
        Instruction::new(Op::FunctionCall, Some(returns), result.or_else(|| Some(self.id())), operands)
    }

    /// Returns from the function. Whatever follows in the same block is dropped.
    pub(super) fn give(&mut self, value: Option<Word>) {
        self.statement(if value.is_some() { Op::ReturnValue } else { Op::Return }, ids(value));
    }

    /// Returns a value as the type that the function gives.
    pub(super) fn give_value(&mut self, value: Value) -> Result<()> {
        let ty = self.returns.unwrap_or_default();
        let (scalar, lanes) = self.original.numeric(ty)?;
        let value = self.with_lanes(value, lanes);
        let Value { id, class, .. } = self.bitcast(value, scalar.class());
        let result = if scalar.size() == 4 { id } else { self.expression(resize(class), ty, ids([id])) };
        self.give(Some(result));
        Ok(())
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
        let merge = self.begin_selection();
        let cases: Vec<(u32, Word)> = values.iter().map(|&value| (value, self.id())).collect();
        let targets = cases.iter().flat_map(|&(value, label)| [value.into(), Operand::IdRef(label)]);
        self.statement(Op::Switch, ids([selector, merge]).into_iter().chain(targets).collect());
        for (value, label) in cases {
            self.label(label);
            case(self, value)?;
            self.statement(Op::Branch, ids([merge]));
        }
        self.label(merge);
        Ok(())
    }

    /// Writes `then` so that it runs only if the comparison holds.
    pub(super) fn when(
        &mut self,
        comparison: Op,
        sides: [Value; 2],
        then: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let holds = self.compare(comparison, sides);
        let merge = self.begin_selection();
        let inside = self.id();
        self.statement(Op::BranchConditional, ids([holds, inside, merge]));
        self.label(inside);
        then(self)?;
        self.statement(Op::Branch, ids([merge]));
        self.label(merge);
        Ok(())
    }

    pub(super) fn compare(&mut self, comparison: Op, sides: [Value; 2]) -> Word {
        let boolean = self.declare(Op::TypeBool, None, Vec::new());
        self.expression(comparison, boolean, ids(sides.map(|side| side.id)))
    }

    /// Returns the label at which the branches must meet.
    fn begin_selection(&mut self) -> Word {
        let merge = self.id();
        self.statement(Op::SelectionMerge, vec![Operand::IdRef(merge), SelectionControl::NONE.into()]);
        merge
    }

    pub(super) fn label(&mut self, id: Word) {
        let label = Some(Instruction::new(Op::Label, None, Some(id), Vec::new()));
        self.function.blocks.push(Block { label, instructions: Vec::new() });
    }

    /// Appends to the current block, unless it has returned already. An instruction with a type has a result.
    pub(super) fn instruction(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Option<Word> {
        let id = ty.map(|_| self.id());
        let block = &mut self.function.blocks.last_mut()?.instructions;
        if !block.last().is_some_and(|last| matches!(last.op(), Op::Return | Op::ReturnValue)) {
            block.push(Instruction::new(op, ty, id, operands));
        }
        id
    }

    pub(super) fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.instruction(op, None, operands);
    }

    pub(super) fn expression(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        self.instruction(op, Some(ty), operands).unwrap_or_default()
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
        let set = self.declare(Op::ExtInstImport, None, vec!["GLSL.std.450".into()]);
        let operands = vec![Operand::IdRef(set), Operand::LiteralExtInstInteger(op as u32), Operand::IdRef(of.id)];
        self.value(Op::ExtInst, of.class, of.lanes, operands)
    }

    pub(super) fn bitcast(&mut self, value: Value, class: Class) -> Value {
        if value.class == class { value } else { self.apply(Op::Bitcast, class, &[value]) }
    }

    pub(super) fn split(&mut self, vector: Value) -> Vec<Value> {
        let Value { id, class, lanes } = vector;
        let lane = |lane: u32| self.value(Op::CompositeExtract, class, 1, vec![Operand::IdRef(id), lane.into()]);
        if lanes == 1 { vec![vector] } else { (0..lanes).map(lane).collect() }
    }

    /// The vector of these lanes, of which there is at least one.
    pub(super) fn join(&mut self, lanes: &[Value]) -> Value {
        let parts = ids(lanes.iter().map(|lane| lane.id));
        match *lanes {
            [only] => only,
            _ => self.value(Op::CompositeConstruct, lanes[0].class, lanes.len() as u32, parts),
        }
    }

    /// Cuts a vector short, or pads it with zeros.
    pub(super) fn with_lanes(&mut self, vector: Value, count: u32) -> Value {
        let mut lanes = self.split(vector);
        lanes.resize(count as usize, self.constant(vector.class, 0));
        self.join(&lanes)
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
