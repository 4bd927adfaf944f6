//! Questions about a module's ids. Only [`Index::path`] assumes that the module is verified.

use std::collections::HashMap;

use rspirv::dr::{Function, Instruction, Module, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Word};
use spg_abi::Scalar;

use crate::error::{Result, malformed};

/// An instruction's parts, with an error where rspirv would panic.
pub(crate) trait Operands {
    fn op(&self) -> Op;
    fn id(&self, position: usize) -> Result<Word>;
    fn literal(&self, position: usize) -> Result<u32>;
    fn ids(&self) -> impl Iterator<Item = Word>;
    fn is_atomic(&self) -> bool;
}

impl Operands for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn id(&self, position: usize) -> Result<Word> {
        let id = self.operands.get(position).and_then(Operand::id_ref_any);
        id.ok_or_else(|| malformed(format!("Op{} lacks an id", self.class.opname)))
    }

    fn literal(&self, position: usize) -> Result<u32> {
        match self.operands.get(position) {
            Some(&Operand::LiteralBit32(literal)) => Ok(literal),
            Some(&Operand::LiteralBit64(literal)) => literal.try_into().map_err(malformed),
            _ => Err(malformed(format!("Op{} lacks a number", self.class.opname))),
        }
    }

    fn ids(&self) -> impl Iterator<Item = Word> {
        self.operands.iter().filter_map(Operand::id_ref_any)
    }

    fn is_atomic(&self) -> bool {
        self.class.opname.starts_with("Atomic")
    }
}

/// The name of a compute entry point.
pub(crate) fn compute_name(entry: &Instruction) -> Option<&str> {
    match &entry.operands[..] {
        [Operand::ExecutionModel(ExecutionModel::GLCompute), _, Operand::LiteralString(name), ..] => Some(name),
        _ => None,
    }
}

pub(crate) fn is_workgroup_size(mode: &Instruction) -> bool {
    use ExecutionMode::{LocalSize, LocalSizeId};
    matches!(mode.operands.get(1), Some(Operand::ExecutionMode(LocalSize | LocalSizeId)))
}

pub(crate) fn version(module: &Module) -> (u8, u8) {
    module.header.as_ref().map_or((1, 0), |header| header.version())
}

/// The instructions of all functions.
pub(crate) fn code(module: &Module) -> impl Iterator<Item = &Instruction> {
    module.functions.iter().flat_map(Function::all_inst_iter)
}

/// What each function parameter is given, over all calls.
pub(crate) fn arguments(module: &Module) -> HashMap<Word, Vec<Word>> {
    let functions: HashMap<_, _> = module.functions.iter().map(|it| (it.def_id(), it)).collect();
    let mut arguments: HashMap<Word, Vec<Word>> = HashMap::new();
    for call in code(module).filter(|it| it.op() == Op::FunctionCall) {
        let mut ids = call.ids();
        let Some(callee) = functions.get(&ids.next()) else { continue };
        for (parameter, argument) in callee.parameters.iter().filter_map(|it| it.result_id).zip(ids) {
            arguments.entry(parameter).or_default().push(argument);
        }
    }
    arguments
}

/// The global variables, each with its storage class.
pub(crate) fn globals(module: &Module) -> impl Iterator<Item = (Word, StorageClass)> {
    module.types_global_values.iter().filter_map(|global| match (global.op(), &global.operands[..]) {
        (Op::Variable, &[Operand::StorageClass(class), ..]) => Some((global.result_id?, class)),
        _ => None,
    })
}

/// An id, or one member of a struct type.
pub(crate) type Target = (Word, Option<u32>);

/// A pointer as the variable or parameter that it starts from and the indices that lead on from there.
pub(crate) struct Path {
    pub(crate) root: Word,
    pub(crate) indices: Vec<Word>,
}

pub(crate) struct Index<'a> {
    pub(crate) module: &'a Module,
    definitions: HashMap<Word, &'a Instruction>,
    names: HashMap<Target, &'a str>,
    decorations: HashMap<(Target, Decoration), &'a [Operand]>,
    constants: HashMap<Word, u32>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(module: &'a Module) -> Self {
        let definitions = module.all_inst_iter().filter_map(|it| Some((it.result_id?, it))).collect();
        let (names, decorations, constants) = Default::default();
        let mut index = Self { module, definitions, names, decorations, constants };
        for global in &module.types_global_values {
            index.constants.extend(global.result_id.zip(index.evaluate(global)));
        }
        for note in module.debug_names.iter().chain(&module.annotations) {
            let Ok(id) = note.id(0) else { continue };
            let member = note.literal(1).ok();
            match &note.operands[1 + usize::from(member.is_some())..] {
                [Operand::LiteralString(name)] => _ = index.names.insert((id, member), name),
                [Operand::Decoration(kind), rest @ ..] => _ = index.decorations.insert(((id, member), *kind), rest),
                _ => {}
            }
        }
        index
    }

    pub(crate) fn definition(&self, id: Word) -> Result<&'a Instruction> {
        self.definitions.get(&id).copied().ok_or_else(|| malformed(format!("%{id} is not defined")))
    }

    pub(crate) fn opcode(&self, id: Word) -> Option<Op> {
        self.definitions.get(&id).map(|definition| definition.op())
    }

    pub(crate) fn type_of(&self, value: Word) -> Result<Word> {
        self.definition(value)?.result_type.ok_or_else(|| malformed(format!("%{value} is not a value")))
    }

    /// Where a pointer points, and to what type.
    pub(crate) fn pointee(&self, pointer: Word) -> Result<(StorageClass, Word)> {
        let ty = self.definition(self.type_of(pointer)?)?;
        match (ty.op(), &ty.operands[..]) {
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(pointee)]) => Ok((class, pointee)),
            _ => Err(malformed(format!("%{pointer} is not a pointer"))),
        }
    }

    /// The value of an integer constant; for a specialization constant, its default.
    pub(crate) fn constant(&self, id: Word) -> Option<u32> {
        self.constants.get(&id).copied()
    }

    /// Knows the arithmetic that gives arrays their lengths.
    fn evaluate(&self, constant: &Instruction) -> Option<u32> {
        let operand = |position| self.constant(constant.id(position).ok()?);
        match (constant.op(), constant.operands.first()?) {
            (Op::Constant | Op::SpecConstant, _) => constant.literal(0).ok(),
            (Op::SpecConstantOp, Operand::LiteralSpecConstantOpInteger(op)) => match op {
                Op::IAdd => operand(1)?.checked_add(operand(2)?),
                Op::ISub => operand(1)?.checked_sub(operand(2)?),
                Op::IMul => operand(1)?.checked_mul(operand(2)?),
                Op::UDiv | Op::SDiv => operand(1)?.checked_div(operand(2)?),
                Op::ShiftLeftLogical => operand(1)?.checked_shl(operand(2)?),
                Op::Bitcast | Op::UConvert | Op::SConvert => operand(1),
                _ => None,
            },
            _ => None,
        }
    }

    /// The scalar and the number of lanes of a scalar or vector type.
    pub(crate) fn numeric(&self, id: Word) -> Result<(Scalar, u32)> {
        let (ty, lanes) = match self.definition(id)? {
            vector if vector.op() == Op::TypeVector => (self.definition(vector.id(0)?)?, vector.literal(1)?),
            scalar => (scalar, 1),
        };
        let integer = |signed, unsigned| if ty.literal(1) == Ok(1) { signed } else { unsigned };
        let scalar = match (ty.op(), ty.literal(0)?, lanes) {
            (Op::TypeInt, 8, 1..=4) => integer(Scalar::Char, Scalar::Uchar),
            (Op::TypeInt, 16, 1..=4) => integer(Scalar::Short, Scalar::Ushort),
            (Op::TypeInt, 32, 1..=4) => integer(Scalar::Int, Scalar::Uint),
            (Op::TypeInt, 64, 1..=4) => integer(Scalar::Int64, Scalar::Uint64),
            // A second operand names another encoding, such as bfloat16.
            (Op::TypeFloat, 16, 1..=4) if ty.operands.len() == 1 => Scalar::Half,
            (Op::TypeFloat, 32, 1..=4) => Scalar::Float,
            (Op::TypeFloat, 64, 1..=4) => Scalar::Double,
            _ => return Err(malformed(format!("%{id} is not a type of numbers"))),
        };
        Ok((scalar, lanes))
    }

    pub(crate) fn name(&self, target: Target) -> &'a str {
        self.names.get(&target).copied().unwrap_or_default()
    }

    pub(crate) fn has(&self, target: Target, decoration: Decoration) -> bool {
        self.decorations.contains_key(&(target, decoration))
    }

    /// The number that a decoration gives.
    pub(crate) fn number(&self, target: Target, decoration: Decoration) -> Result<u32> {
        match self.decorations.get(&(target, decoration)) {
            Some(&[Operand::LiteralBit32(number)]) => Ok(*number),
            _ => Err(malformed(format!("%{} has no {decoration:?}", target.0))),
        }
    }

    pub(crate) fn built_in(&self, id: Word) -> Option<BuiltIn> {
        match self.decorations.get(&((id, None), Decoration::BuiltIn))? {
            [Operand::BuiltIn(built_in)] => Some(*built_in),
            _ => None,
        }
    }

    /// The numbers or constants that give the size of a workgroup, for the entry point whose function is `main`.
    pub(crate) fn workgroup_sides(&self, main: Word) -> Option<&'a [Operand]> {
        let is_size = |id| self.built_in(id) == Some(BuiltIn::WorkgroupSize);
        let is_mode = |mode: &&Instruction| mode.id(0) == Ok(main) && is_workgroup_size(mode);
        // A constant that is decorated as the size overrides the execution mode.
        match self.module.types_global_values.iter().find(|it| it.result_id.is_some_and(is_size)) {
            Some(constant) => Some(&constant.operands),
            None => Some(&self.module.execution_modes.iter().find(is_mode)?.operands[2..]),
        }
    }

    pub(crate) fn workgroup(&self, main: Word) -> Option<[u32; 3]> {
        let sides = self.workgroup_sides(main)?;
        let side = |axis: usize| match sides.get(axis)? {
            Operand::LiteralBit32(side) => Some(*side),
            constant => self.constant(constant.id_ref_any()?),
        };
        Some([side(0)?, side(1)?, side(2)?])
    }

    /// Follows a pointer back through access chains and copies, each of which uses an earlier one.
    pub(crate) fn path(&self, pointer: Word) -> Result<Path> {
        let mut path = Path { root: pointer, indices: Vec::new() };
        loop {
            let step = self.definition(path.root)?;
            if !matches!(step.op(), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
                return Ok(path);
            }
            path.indices.splice(..0, step.ids().skip(1));
            path.root = step.id(0)?;
        }
    }
}
