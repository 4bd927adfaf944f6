//! Constants, and instructions that only arrange scalars. Most need no code.

use std::ops::Range;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use spg_abi::{Class, Scalar};

use super::translator::{Translator, Values, wrong_types};
use super::value::{Value, integer};
use crate::error::Result;
use crate::index::Operands;

impl<'a> Translator<'a> {
    /// `None` for any other instruction.
    pub(super) fn composite(&mut self, it: &Instruction) -> Result<Option<Values<'a>>> {
        let out = self.out;
        Ok(Some(match it.op() {
            Op::ConstantTrue | Op::SpecConstantTrue => vec![out.constant(Scalar::Bool, 1)],
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull | Op::Undef => {
                self.result(it)?.into_iter().map(|ty| out.constant(ty, 0)).collect()
            }
            Op::Constant | Op::SpecConstant => {
                let bits = match it.operands.first() {
                    Some(&Operand::LiteralBit64(bits)) => bits,
                    _ => it.literal(0)?.into(),
                };
                self.result(it)?.into_iter().map(|ty| out.constant(ty, bits)).collect()
            }
            Op::SpecConstantOp => {
                let [Operand::LiteralSpecConstantOpInteger(op), operands @ ..] = &it.operands[..] else {
                    return Err(wrong_types(it));
                };
                let inner = Instruction::new(*op, it.result_type, it.result_id, operands.to_vec());
                self.composite(&inner)?.map_or_else(|| self.arithmetic(&inner), Ok)?
            }
            Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct | Op::CopyLogical => {
                let count = self.result(it)?.len();
                let parts = it.ids().map(|id| self.values(id)).collect::<Result<Vec<_>>>()?;
                parts.iter().flat_map(|part| part.iter().copied()).take(count + 1).collect()
            }
            Op::CompositeExtract => {
                let range = self.part(it, 0)?;
                self.values(it.id(0)?)?.get(range).ok_or_else(|| wrong_types(it))?.to_vec()
            }
            Op::CompositeInsert => {
                let (range, mut whole) = (self.part(it, 1)?, self.operand(it, 1)?);
                whole.get(range.clone()).ok_or_else(|| wrong_types(it))?;
                whole.splice(range, self.operand(it, 0)?);
                whole
            }
            Op::VectorShuffle => {
                let lanes = [self.operand(it, 0)?, self.operand(it, 1)?].concat();
                // A lane that is left undefined has the highest number.
                let lane = |at| lanes.get(it.literal(at)? as usize).or(lanes.first()).ok_or_else(|| wrong_types(it));
                (2..it.operands.len()).map(|at| lane(at).copied()).collect::<Result<_>>()?
            }
            Op::VectorExtractDynamic => pick(self.scalar(it, 1)?, &self.operand(it, 0)?, 1),
            Op::VectorInsertDynamic => {
                let (new, at) = (self.scalar(it, 1)?, self.scalar(it, 2)?);
                (0..).zip(self.operand(it, 0)?).map(|(lane, old)| at.compare("eq", lane).select(new, old)).collect()
            }
            Op::Select => {
                let conditions = self.operand(it, 0)?;
                let pairs = self.operand(it, 1)?.into_iter().zip(self.operand(it, 2)?);
                pairs.zip(conditions.iter().cycle()).map(|((yes, no), holds)| holds.select(yes, no)).collect()
            }
            Op::Transpose => transpose(&self.columns(it, 0)?).concat(),
            Op::Bitcast => {
                let ty = *self.result(it)?.first().ok_or_else(|| wrong_types(it))?;
                regroup(&self.operand(it, 0)?, ty)
            }
            _ => return Ok(None),
        }))
    }

    /// The scalars of the operand at `position` that the literals after it lead to.
    fn part(&mut self, it: &Instruction, position: usize) -> Result<Range<usize>> {
        let (mut ty, mut start) = (self.type_of(it.id(position)?)?, 0_usize);
        for at in position + 1..it.operands.len() {
            let (part, before) = ty.part(it.literal(at)?)?;
            (ty, start) = (part, start.saturating_add(before));
        }
        Ok(start..start.saturating_add(ty.count as usize))
    }

    /// The columns of an operand that is a matrix.
    pub(super) fn columns(&mut self, it: &Instruction, position: usize) -> Result<Vec<Values<'a>>> {
        let (column, _) = self.type_of(it.id(position)?)?.part(0)?;
        Ok(self.operand(it, position)?.chunks(column.count.max(1) as usize).map(<[_]>::to_vec).collect())
    }
}

pub(super) fn transpose<'a>(columns: &[Values<'a>]) -> Vec<Values<'a>> {
    let row = |at: usize| columns.iter().filter_map(|column| column.get(at).copied()).collect();
    (0..columns.first().map_or(0, Vec::len)).map(row).collect()
}

/// The element at `index` of those that have `size` scalars each, or else the first.
pub(super) fn pick<'a>(index: Value<'a>, elements: &[Value<'a>], size: usize) -> Values<'a> {
    let mut elements = elements.chunks(size.max(1));
    if let Some(known) = index.bits().and_then(|at| elements.clone().nth(at as usize)) {
        return known.to_vec();
    }
    let first = elements.next().unwrap_or_default().to_vec();
    (1..).zip(elements).fold(first, |picked, (at, element)| {
        let is_it = index.compare("eq", at);
        element.iter().zip(picked).map(|(&new, old)| is_it.select(new, old)).collect()
    })
}

/// The same bits as scalars of another size, lowest first.
pub(super) fn regroup<'a>(values: &[Value<'a>], to: Scalar) -> Values<'a> {
    let from = values.first().map_or(to.size(), |first| first.ty.size());
    let bits = integer(to.size(), Class::Unsigned);
    let shifts = |size: usize| (0..).step_by(8 * size);
    let split = |whole: &Value<'a>| {
        let whole = whole.unsigned();
        shifts(to.size()).take(from / to.size()).map(move |shift| (whole >> shift).convert(bits).cast(to))
    };
    let join = |parts: &[Value<'a>]| {
        let placed = parts.iter().zip(shifts(from)).map(|(part, shift)| part.unsigned().convert(bits) << shift);
        placed.reduce(|low, high| low | high).map(|whole| whole.cast(to))
    };
    match from.cmp(&to.size()) {
        std::cmp::Ordering::Equal => values.iter().map(|value| value.cast(to)).collect(),
        std::cmp::Ordering::Greater => values.iter().flat_map(split).collect(),
        std::cmp::Ordering::Less => values.chunks(to.size() / from).filter_map(join).collect(),
    }
}
