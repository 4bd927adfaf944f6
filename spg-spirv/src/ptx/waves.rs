//! Wave operations and barriers.

use std::collections::HashSet;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GroupOperation, MemorySemantics, Op, Scope, Word};
use spg_abi::Scalar::{Bool, Int, Uint};

use super::WAVE;
use super::composites::regroup;
use super::translator::{Translator, Values, unknown, wrong_types};
use super::value::{Like, Value};
use super::writer::emit;
use crate::error::Result;
use crate::index::{Index, Operands};

const ALL_LANES: Option<u64> = Some(u32::MAX as u64);

pub(super) fn is_wave_operation(it: &Instruction) -> bool {
    it.class.opname.starts_with("GroupNonUniform")
}

/// Whether an instruction must know the lanes that run it together, given the functions that must.
pub(super) fn needs_lanes(it: &Instruction, index: &Index<'_>, functions: &HashSet<Word>) -> bool {
    match (it.op(), it.id(0)) {
        (Op::FunctionCall, Ok(callee)) => functions.contains(&callee),
        (Op::ControlBarrier, Ok(scope)) => index.constant(scope) == Some(Scope::Subgroup as u32),
        _ => is_wave_operation(it),
    }
}

/// The functions that must know their lanes.
pub(super) fn functions(index: &Index<'_>) -> HashSet<Word> {
    let mut found = HashSet::new();
    loop {
        let all = index.module.functions.iter();
        let users = all.filter(|function| function.all_inst_iter().any(|it| needs_lanes(it, index, &found)));
        let users: HashSet<Word> = users.filter_map(|function| function.def_id()).collect();
        if users.len() == found.len() {
            return found;
        }
        found = users;
    }
}

impl<'a> Translator<'a> {
    /// A group's last wave may be short.
    pub(super) fn start_wave(&mut self) {
        if !self.shader.wave_functions.is_empty() && !self.shader.threads().is_multiple_of(WAVE.into()) {
            self.active = self.ballot(self.out.constant(Bool, 1));
        }
    }

    /// The active lanes in which a condition holds.
    pub(super) fn ballot(&self, holds: Value<'a>) -> Value<'a> {
        // The detour through a number matters. Without it, CUDA 13.0 inverts a vote on whether a flag equals 1.
        let holds = holds.convert(Uint).compare("ne", 0);
        self.out.compute(Uint, "vote.sync.ballot.b32", &[holds, self.active])
    }

    pub(super) fn barrier(&mut self, it: &Instruction) -> Result<()> {
        let waits = it.op() == Op::ControlBarrier;
        let (scope, semantics) = (self.constant(it, waits.into())?, self.constant(it, usize::from(waits) + 1)?);
        let device_memory = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        let is_wide = ![Scope::Workgroup, Scope::Subgroup].iter().any(|&narrow| narrow as u64 == scope);
        if is_wide && semantics & u64::from(device_memory.bits()) != 0 {
            self.out.line("membar.gl");
        } else if !waits {
            self.out.line("membar.cta");
        }
        match waits {
            true if self.constant(it, 0)? == Scope::Subgroup as u64 => emit!(self.out, "bar.warp.sync {}", self.active),
            true => self.out.line("bar.sync 0"),
            false => {}
        }
        Ok(())
    }

    pub(super) fn wave_operation(&mut self, it: &Instruction) -> Result<Values<'a>> {
        let (out, active) = (self.out, self.active);
        let lane = out.named(Uint, "%laneid");
        let as_vector = |mask| vec![mask, out.uint(0), out.uint(0), out.uint(0)];
        let mask = |position| self.lanes::<4>(it, position).map(|[low, ..]| low.unsigned());
        let number = || self.scalar(it, 2).map(|given| given.convert(Uint));
        let from = |source| Ok(self.operand(it, 1)?.into_iter().map(|value| self.shuffle(value, source)).collect());
        Ok(match it.op() {
            Op::GroupNonUniformElect => vec![lane.compare("eq", active.lowest_bit())],
            Op::GroupNonUniformAll => vec![self.ballot(self.scalar(it, 1)?).compare("eq", active)],
            Op::GroupNonUniformAny => vec![self.ballot(self.scalar(it, 1)?).compare("ne", 0)],
            Op::GroupNonUniformAllEqual => {
                let first = active.lowest_bit();
                let same = self.operand(it, 1)?.into_iter().map(|it| it.compare("eq", self.shuffle(it, first)));
                vec![self.ballot(same.reduce(|a, b| a & b).ok_or_else(|| wrong_types(it))?).compare("eq", active)]
            }
            Op::GroupNonUniformBallot => as_vector(self.ballot(self.scalar(it, 1)?)),
            Op::GroupNonUniformInverseBallot => vec![((mask(1)? >> lane) & 1).convert(Bool)],
            Op::GroupNonUniformBallotBitExtract => vec![((mask(1)? >> number()?) & 1).convert(Bool)],
            Op::GroupNonUniformBallotFindLSB => vec![mask(1)?.lowest_bit()],
            Op::GroupNonUniformBallotFindMSB => vec![mask(1)?.highest_bit()],
            Op::GroupNonUniformBallotBitCount => {
                let counted = match group_operation(it)? {
                    GroupOperation::InclusiveScan => out.named(Uint, "%lanemask_le"),
                    GroupOperation::ExclusiveScan => out.named(Uint, "%lanemask_lt"),
                    _ => out.uint(u32::MAX),
                };
                vec![(mask(2)? & counted).count_ones()]
            }
            Op::GroupNonUniformPartitionEXT => {
                let words = self.operand(it, 0)?.into_iter().flat_map(words);
                let alike = words.map(|word| out.compute(Uint, "match.any.sync.b32", &[word, active]));
                as_vector(alike.fold(active, |a, b| a & b))
            }
            Op::GroupNonUniformBroadcastFirst => from(active.lowest_bit())?,
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => from(number()?)?,
            Op::GroupNonUniformShuffleXor => from(lane ^ number()?)?,
            Op::GroupNonUniformShuffleUp => from(lane - number()?)?,
            Op::GroupNonUniformShuffleDown => from(lane + number()?)?,
            Op::GroupNonUniformQuadBroadcast => from(lane & !3 | number()?)?,
            Op::GroupNonUniformQuadSwap => from(lane ^ (number()? + 1))?,
            Op::GroupNonUniformRotateKHR => {
                let last = if it.operands.len() > 3 { self.scalar(it, 3)?.convert(Uint) } else { out.uint(WAVE) } - 1;
                from(lane & !last | (lane + number()?) & last)?
            }
            _ => self.combine(it, lane)?,
        })
    }

    /// What another lane has.
    fn shuffle(&self, value: Value<'a>, from: Value<'a>) -> Value<'a> {
        let last = self.out.uint(WAVE - 1);
        let moved = |word| self.out.compute(Uint, "shfl.sync.idx.b32", &[word, from, last, self.active]);
        regroup(&words(value).into_iter().map(moved).collect::<Vec<_>>(), value.ty)[0]
    }

    /// A reduction or a scan. Each round doubles the lanes that a lane has combined, skipping those that take no part.
    fn combine(&self, it: &Instruction, lane: Value<'a>) -> Result<Values<'a>> {
        use GroupOperation::*;
        let (operation, kind) = (Operation::of(it.op()).ok_or_else(|| unknown(it))?, group_operation(it)?);
        let members = match kind {
            Reduce | InclusiveScan | ExclusiveScan => self.active,
            ClusteredReduce => {
                let size = self.constant(it, 3)?.clamp(1, WAVE.into()) as u32;
                self.active & self.out.uint(u32::MAX >> (WAVE - size)) << (lane & -i64::from(size))
            }
            _ => self.active & self.lanes::<4>(it, 3)?[0],
        };
        let mut earlier = vec![(members & self.out.named(Uint, "%lanemask_lt")).highest_bit()];
        while let (&[.., last], round @ ..5) = (&earlier[..], earlier.len()) {
            earlier.push(match members.bits() {
                ALL_LANES => lane.cast(Int) - (1 << round),
                _ => self.shuffle(last, last.compare("ge", 0).select(last, lane)),
            });
        }
        let from_earlier = |value, earlier: Value<'a>, none: &dyn Fn(Value<'a>) -> Value<'a>| {
            let exists = earlier.compare("ge", 0);
            exists.select(self.shuffle(value, exists.select(earlier, lane)), none(value))
        };
        let identity = |like| operation.identity(like);
        let one = |value: Value<'a>| {
            let own = operation.typed(value);
            let scan = earlier.iter().fold(own, |sum, &at| operation.apply(from_earlier(sum, at, &identity), sum));
            match kind {
                InclusiveScan | PartitionedInclusiveScanEXT => scan,
                ExclusiveScan | PartitionedExclusiveScanEXT => from_earlier(scan, earlier[0], &identity),
                _ => self.shuffle(scan, members.highest_bit()),
            }
        };
        Ok(self.operand(it, 2)?.into_iter().map(one).collect())
    }
}

fn group_operation(it: &Instruction) -> Result<GroupOperation> {
    match it.operands.get(1) {
        Some(&Operand::GroupOperation(kind)) => Ok(kind),
        _ => Err(wrong_types(it)),
    }
}

fn words(value: Value<'_>) -> Values<'_> {
    regroup(&[value], Uint)
}

#[derive(Clone, Copy)]
enum Operation {
    Sum,
    Product,
    Min(Op),
    Max(Op),
    And,
    Or,
    Xor,
}

impl Operation {
    fn of(op: Op) -> Option<Self> {
        Some(match op {
            Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => Self::Sum,
            Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => Self::Product,
            Op::GroupNonUniformSMin | Op::GroupNonUniformUMin | Op::GroupNonUniformFMin => Self::Min(op),
            Op::GroupNonUniformSMax | Op::GroupNonUniformUMax | Op::GroupNonUniformFMax => Self::Max(op),
            Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Self::And,
            Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Self::Or,
            Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => Self::Xor,
            _ => return None,
        })
    }

    /// The instruction gives the sign, whatever the value's type says.
    fn typed(self, value: Value<'_>) -> Value<'_> {
        match self {
            Self::Min(Op::GroupNonUniformSMin) | Self::Max(Op::GroupNonUniformSMax) => value.signed(),
            Self::Min(Op::GroupNonUniformUMin) | Self::Max(Op::GroupNonUniformUMax) => value.unsigned(),
            _ => value,
        }
    }

    fn apply<'a>(self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        match self {
            Self::Sum => a + b,
            Self::Product => a * b,
            Self::Min(_) => a.min(b),
            Self::Max(_) => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
        }
    }

    fn identity(self, like: Value<'_>) -> Value<'_> {
        let largest_signed = i64::MAX >> (64 - 8 * like.ty.size());
        match self {
            Self::Min(Op::GroupNonUniformFMin) => f64::INFINITY.like(like),
            Self::Max(Op::GroupNonUniformFMax) => f64::NEG_INFINITY.like(like),
            Self::Min(Op::GroupNonUniformSMin) => largest_signed.like(like),
            Self::Max(Op::GroupNonUniformSMax) => (!largest_signed).like(like),
            Self::And if like.ty == Bool => 1.like(like),
            Self::Min(_) | Self::And => (-1).like(like),
            Self::Product => 1.like(like),
            Self::Sum | Self::Max(_) | Self::Or | Self::Xor => 0.like(like),
        }
    }
}
