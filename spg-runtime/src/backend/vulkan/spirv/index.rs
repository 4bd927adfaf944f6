//! Questions about a module's ids. None of them assumes that the module is valid.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use spg_abi::Class;

use super::{Result, malformed};

/// An instruction's operands, with an error where rspirv would panic.
pub(super) trait Operands {
    fn id(&self, position: usize) -> Result<Word>;
    fn literal(&self, position: usize) -> Result<u32>;
    fn ids(&self) -> impl Iterator<Item = Word>;
}

impl Operands for Instruction {
    fn id(&self, position: usize) -> Result<Word> {
        let id = self.operands.get(position).and_then(Operand::id_ref_any);
        id.ok_or_else(|| malformed(format!("Op{} lacks an id", self.class.opname)))
    }

    fn literal(&self, position: usize) -> Result<u32> {
        match self.operands.get(position) {
            Some(&Operand::LiteralBit32(literal)) => Ok(literal),
            _ => Err(malformed(format!("Op{} lacks a number", self.class.opname))),
        }
    }

    fn ids(&self) -> impl Iterator<Item = Word> {
        self.operands.iter().filter_map(Operand::id_ref_any)
    }
}

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Numeric {
    pub(super) class: Class,
    pub(super) bits: u32,
    pub(super) lanes: u32,
}

/// A pointer as the variable or parameter that it starts from and the indices that lead on from there.
pub(super) struct Path {
    pub(super) root: Word,
    pub(super) indices: Vec<Word>,
}

pub(super) struct Index<'a> {
    definitions: HashMap<Word, &'a Instruction>,
    decorations: HashMap<Word, Vec<&'a Instruction>>,
    sizes: HashMap<Word, u64>,
}

impl<'a> Index<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        let definitions = module.all_inst_iter().filter_map(|it| Some((it.result_id?, it))).collect();
        let mut index = Self { definitions, decorations: HashMap::new(), sizes: HashMap::new() };
        for annotation in &module.annotations {
            index.decorations.entry(annotation.id(0).unwrap_or(0)).or_default().push(annotation);
        }
        for global in &module.types_global_values {
            if let (Some(id), Some(size)) = (global.result_id, index.measure(global)) {
                index.sizes.insert(id, size);
            }
        }
        index
    }

    pub(super) fn definition(&self, id: Word) -> Result<&'a Instruction> {
        self.definitions.get(&id).copied().ok_or_else(|| malformed(format!("%{id} is not defined")))
    }

    pub(super) fn opcode(&self, id: Word) -> Option<Op> {
        self.definitions.get(&id).map(|definition| definition.class.opcode)
    }

    pub(super) fn type_of(&self, value: Word) -> Result<Word> {
        self.definition(value)?.result_type.ok_or_else(|| malformed(format!("%{value} is not a value")))
    }

    /// Where a pointer points, and to what type.
    pub(super) fn pointee(&self, pointer: Word) -> Result<(StorageClass, Word)> {
        let ty = self.definition(self.type_of(pointer)?)?;
        match (ty.class.opcode, &ty.operands[..]) {
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(pointee)]) => Ok((class, pointee)),
            _ => Err(malformed(format!("%{pointer} is not a pointer"))),
        }
    }

    /// The value of an integer constant; for a specialisation constant, its default.
    pub(super) fn constant(&self, id: Word) -> Option<u32> {
        let definition = self.definitions.get(&id)?;
        match (definition.class.opcode, definition.operands.first()) {
            (Op::Constant | Op::SpecConstant, Some(&Operand::LiteralBit32(value))) => Some(value),
            (Op::Constant | Op::SpecConstant, Some(&Operand::LiteralBit64(value))) => value.try_into().ok(),
            _ => None,
        }
    }

    pub(super) fn numeric(&self, ty: Word) -> Result<Numeric> {
        let mut definition = self.definition(ty)?;
        let mut lanes = 1;
        if definition.class.opcode == Op::TypeVector {
            lanes = definition.literal(1)?;
            definition = self.definition(definition.id(0)?)?;
        }
        let class = match definition.class.opcode {
            Op::TypeFloat => Class::Float,
            Op::TypeInt if definition.literal(1)? == 0 => Class::Unsigned,
            Op::TypeInt => Class::Signed,
            _ => return Err(malformed(format!("%{ty} is not a type of numbers"))),
        };
        Ok(Numeric { class, bits: definition.literal(0)?, lanes })
    }

    /// The instructions that decorate an id or its members.
    pub(super) fn decorations(&self, id: Word) -> &[&'a Instruction] {
        self.decorations.get(&id).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_decorated(&self, id: Word, decoration: Decoration) -> bool {
        self.decorations(id).iter().any(|it| it.operands.get(1) == Some(&decoration.into()))
    }

    /// The number that a decoration gives an id.
    pub(super) fn decoration(&self, id: Word, decoration: Decoration) -> Option<u32> {
        self.decorations(id).iter().find(|it| it.operands.get(1) == Some(&decoration.into()))?.literal(2).ok()
    }

    pub(super) fn member_offset(&self, structure: Word, member: u32) -> Option<u32> {
        let wanted = [structure, member];
        self.decorations(structure).iter().find_map(|it| match it.operands[..] {
            [
                Operand::IdRef(id),
                Operand::LiteralBit32(at),
                Operand::Decoration(Decoration::Offset),
                Operand::LiteralBit32(offset),
            ] if [id, at] == wanted => Some(offset),
            _ => None,
        })
    }

    /// The least number of bytes that a type spans.
    pub(super) fn size(&self, ty: Word) -> u64 {
        self.sizes.get(&ty).copied().unwrap_or(0)
    }

    pub(super) fn shared_bytes(&self, module: &Module) -> u64 {
        let variables = module.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable);
        variables
            .filter_map(|variable| self.pointee(variable.result_id?).ok())
            .filter(|(class, _)| *class == StorageClass::Workgroup)
            .fold(0, |total, (_, ty)| total.saturating_add(self.size(ty)))
    }

    /// Follows a pointer back through access chains and copies.
    pub(super) fn path(&self, pointer: Word) -> Result<Path> {
        let (mut root, mut reversed) = (pointer, Vec::new());
        // The module is verified, so each step leads to an earlier instruction.
        loop {
            let definition = self.definition(root)?;
            if !matches!(definition.class.opcode, Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) {
                reversed.reverse();
                return Ok(Path { root, indices: reversed });
            }
            reversed.extend(definition.operands.iter().skip(1).rev().filter_map(Operand::id_ref_any));
            root = definition.id(0)?;
        }
    }

    /// The size of a type whose parts have been measured. Padding after its last number does not count.
    fn measure(&self, ty: &Instruction) -> Option<u64> {
        let id = ty.result_id?;
        Some(match ty.class.opcode {
            Op::TypeBool => 1,
            Op::TypeInt | Op::TypeFloat => u64::from(ty.literal(0).ok()? / 8),
            Op::TypeVector | Op::TypeMatrix => self.size(ty.id(0).ok()?).saturating_mul(ty.literal(1).ok()?.into()),
            Op::TypeArray => {
                let element = self.size(ty.id(0).ok()?);
                let stride = self.decoration(id, Decoration::ArrayStride).map_or(element, u64::from);
                let before_last = self.constant(ty.id(1).ok()?)?.saturating_sub(1);
                stride.saturating_mul(before_last.into()).saturating_add(element)
            }
            Op::TypeStruct => ty.ids().zip(0..).fold(0, |end, (member, at)| {
                let start = self.member_offset(id, at).map_or(end, u64::from);
                end.max(start.saturating_add(self.size(member)))
            }),
            _ => return None,
        })
    }
}
