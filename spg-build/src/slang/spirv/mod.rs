//! What a SPIR-V module says of its entry points and their variables. This is what the GPU obeys.

mod parse;
mod types;

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass, Word};
use spg_abi::{BlockPlace, Descriptor, ResourceKind, Type};

use self::parse::Module;
use crate::error::{Error, Result};

/// From this version on, an entry point lists every variable that it uses.
const LISTS_ALL_VARIABLES: (u8, u8) = (1, 4);

/// A compute entry point.
#[derive(Debug)]
pub(super) struct EntryPoint {
    pub(super) name: String,
    pub(super) threads: Option<[u32; 3]>,
    /// The variables that it uses and the host must supply.
    pub(super) variables: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    /// Such as `scene.albedo`; empty if names were stripped.
    pub(super) name: String,
    pub(super) place: BlockPlace,
    pub(super) content: Content,
    /// If it is an array of that content, the length of each level, outermost first.
    pub(super) lengths: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// A uniform block, with the offsets of the members that the module reads.
    Block {
        ty: Type,
        read: HashSet<usize>,
    },
    Resource {
        kind: ResourceKind,
        writes: bool,
    },
    /// What it is, in words that fit after "it is".
    Unbindable(&'static str),
}

pub(super) fn entry_points(bytes: &[u8]) -> Result<Vec<EntryPoint>> {
    let module = parse::module(bytes).map_err(|error| Error::new(format!("not valid SPIR-V: {error}")))?;
    let index = Index::new(&module);
    let is_compute = |entry: &&Instruction| entry.operands.first() == Some(&ExecutionModel::GLCompute.into());
    Ok(index.all(&[Op::EntryPoint]).filter(is_compute).filter_map(|entry| index.entry_point(entry)).collect())
}

/// A byte-address buffer is declared once for each type that is stored in it, by one name in one place.
fn merge_aliases(variables: impl Iterator<Item = Variable>) -> Vec<Variable> {
    let buffer_writes = |variable: &Variable| match variable.content {
        Content::Resource { kind: ResourceKind::StructuredBuffer { .. } | ResourceKind::ByteAddressBuffer, writes } => {
            Some(writes)
        }
        _ => None,
    };
    let mut merged: Vec<Variable> = Vec::new();
    for variable in variables {
        let alias = merged.iter_mut().find(|known| known.place == variable.place && known.name == variable.name);
        match alias.and_then(|known| Some((buffer_writes(known)? | buffer_writes(&variable)?, known))) {
            Some((writes, known)) => {
                known.content = Content::Resource { kind: ResourceKind::ByteAddressBuffer, writes }
            }
            None => merged.push(variable),
        }
    }
    merged
}

/// An id, or one member of a struct type.
type Target = (Word, Option<u32>);

struct Index<'a> {
    module: &'a Module,
    definitions: HashMap<Word, &'a Instruction>,
    names: HashMap<Target, &'a str>,
    decorations: HashMap<(Target, Decoration), Option<&'a Operand>>,
}

fn id(instruction: &Instruction, operand: usize) -> Option<Word> {
    instruction.operands.get(operand)?.id_ref_any()
}

fn number(operand: Option<&Operand>) -> Option<u32> {
    match operand? {
        Operand::LiteralBit32(number) => Some(*number),
        Operand::LiteralBit64(number) => (*number).try_into().ok(),
        _ => None,
    }
}

impl<'a> Index<'a> {
    fn new(module: &'a Module) -> Self {
        let definitions = module.instructions.iter().filter_map(|it| Some((it.result_id?, it))).collect();
        let mut index = Self { module, definitions, names: HashMap::new(), decorations: HashMap::new() };
        for instruction in index.all(&[Op::Name, Op::MemberName, Op::Decorate, Op::MemberDecorate]) {
            let Some(id) = id(instruction, 0) else { continue };
            let member = number(instruction.operands.get(1));
            match &instruction.operands[1 + usize::from(member.is_some())..] {
                [Operand::LiteralString(name)] => _ = index.names.insert((id, member), name),
                [Operand::Decoration(decoration), rest @ ..] => {
                    index.decorations.insert(((id, member), *decoration), rest.first());
                }
                _ => {}
            }
        }
        index
    }

    fn all(&self, opcodes: &'static [Op]) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.module.instructions.iter().filter(|instruction| opcodes.contains(&instruction.class.opcode))
    }

    fn name(&self, target: Target) -> &'a str {
        self.names.get(&target).copied().unwrap_or_default()
    }

    fn has(&self, target: Target, decoration: Decoration) -> bool {
        self.decorations.contains_key(&(target, decoration))
    }

    fn decoration(&self, target: Target, decoration: Decoration) -> Option<u32> {
        number(*self.decorations.get(&(target, decoration))?)
    }

    /// The definition of the id that is this operand of `instruction`.
    fn operand(&self, instruction: &Instruction, operand: usize) -> Option<&'a Instruction> {
        self.definitions.get(&id(instruction, operand)?).copied()
    }

    /// The value of an operand that is an integer constant. A specialization constant keeps its default.
    fn constant(&self, instruction: &Instruction, operand: usize) -> Option<u32> {
        let constant = self.operand(instruction, operand)?;
        matches!(constant.class.opcode, Op::Constant | Op::SpecConstant).then(|| number(constant.operands.first()))?
    }

    fn entry_point(&self, entry: &Instruction) -> Option<EntryPoint> {
        let Some(Operand::LiteralString(name)) = entry.operands.get(2) else { return None };
        let lists_all = self.module.version >= LISTS_ALL_VARIABLES;
        let variables = self
            .all(&[Op::Variable])
            .filter(|it| !lists_all || it.result_id.is_some_and(|id| entry.operands[3..].contains(&Operand::IdRef(id))))
            .filter_map(|it| self.variable(it));
        Some(EntryPoint {
            name: name.clone(),
            threads: self.threads(id(entry, 1)?),
            variables: merge_aliases(variables),
        })
    }

    fn threads(&self, function: Word) -> Option<[u32; 3]> {
        let all = |axes: [Option<u32>; 3]| Some([axes[0]?, axes[1]?, axes[2]?]);
        let size = Some(&Operand::BuiltIn(BuiltIn::WorkgroupSize));
        let is_size = |id: Word| self.decorations.get(&((id, None), Decoration::BuiltIn)) == Some(&size);
        if let Some(constant) = self.module.instructions.iter().find(|it| it.result_id.is_some_and(is_size)) {
            return all([0, 1, 2].map(|axis| self.constant(constant, axis)));
        }
        let mut modes =
            self.all(&[Op::ExecutionMode, Op::ExecutionModeId]).filter(|mode| id(mode, 0) == Some(function));
        modes.find_map(|mode| match mode.operands.get(1)? {
            Operand::ExecutionMode(ExecutionMode::LocalSize) => all([2, 3, 4].map(|at| number(mode.operands.get(at)))),
            Operand::ExecutionMode(ExecutionMode::LocalSizeId) => all([2, 3, 4].map(|at| self.constant(mode, at))),
            _ => None,
        })
    }

    fn variable(&self, variable: &Instruction) -> Option<Variable> {
        let target = (variable.result_id?, None);
        let &Operand::StorageClass(class) = variable.operands.first()? else { return None };
        let place = match class {
            StorageClass::PushConstant => BlockPlace::PushConstants,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer => {
                let set = self.decoration(target, Decoration::DescriptorSet).unwrap_or(0);
                BlockPlace::Uniform(Descriptor { set, binding: self.decoration(target, Decoration::Binding)? })
            }
            _ => return None,
        };
        let ty = self.operand(self.definitions.get(&variable.result_type?)?, 1)?;
        let content = self.content(target.0, class, ty).unwrap_or_else(Content::Unbindable);
        let levels = std::iter::successors(Some(ty), |array| self.operand(array, 0)).take(16);
        let arrays = levels.take_while(|it| it.class.opcode == Op::TypeArray);
        let lengths = arrays.map(|array| self.constant(array, 1).unwrap_or(0) as usize).collect();
        Some(Variable { name: self.name(target).to_owned(), place, content, lengths })
    }

    /// The offsets of the members of a block that any function reads.
    fn members_read(&self, variable: Word, block: &Instruction) -> HashSet<usize> {
        let mut members = HashSet::new();
        let instructions = self.module.instructions.iter().skip_while(|it| it.class.opcode != Op::Function);
        for user in instructions.filter(|it| it.operands.contains(&Operand::IdRef(variable))) {
            match self.constant(user, 1).filter(|_| user.class.opcode == Op::AccessChain) {
                Some(member) => _ = members.insert(member),
                None => members.extend((0..).take(block.operands.len())),
            }
        }
        let offset = |member: u32| self.decoration((block.result_id?, Some(member)), Decoration::Offset);
        members.into_iter().filter_map(offset).map(|offset| offset as usize).collect()
    }
}
