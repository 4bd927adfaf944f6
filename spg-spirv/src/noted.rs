//! The constants that a module passes to a function, which is how a compiler can be asked for them.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op as Builtin, Op, Word};
use spg_abi::Number::{self, Float, Integer};
use spg_abi::Scalar;

use crate::error::Result;
use crate::index::{Index, Operands};
use crate::parse;

/// For each call of `function(index, value)` whose value is a known scalar: the index, its type and the value.
pub fn noted_values(code: &[u8], function: &str) -> Result<Vec<(usize, Scalar, Number)>> {
    let module = parse::module(code)?;
    let index = Index::new(&module);
    let (mut known, mut noted) = (HashMap::<Word, (Scalar, Number)>::new(), Vec::new());
    for instruction in module.all_inst_iter() {
        let ids: Vec<Word> = instruction.ids().collect();
        if let (Op::FunctionCall, [callee, position, value]) = (instruction.op(), &ids[..])
            && index.name((*callee, None)).starts_with(function)
            && let Some((position, &(scalar, value))) = index.constant(*position).zip(known.get(value))
        {
            noted.push((position as usize, scalar, value));
        }
        // The first of an extended instruction's is its set.
        let operands = ids.iter().skip(usize::from(instruction.op() == Op::ExtInst));
        let operands: Option<Vec<Number>> = operands.map(|id| known.get(id).map(|(_, value)| *value)).collect();
        known.extend(instruction.result_id.zip(operands.and_then(|it| evaluate(instruction, &it, &index))));
    }
    Ok(noted)
}

fn evaluate(instruction: &Instruction, operands: &[Number], index: &Index<'_>) -> Option<(Scalar, Number)> {
    let scalar = match instruction.op() {
        Op::ConstantTrue => return Some((Scalar::Bool, Integer(1))),
        Op::ConstantFalse => return Some((Scalar::Bool, Integer(0))),
        _ => index.numeric(instruction.result_type?).ok().filter(|(_, lanes)| *lanes == 1)?.0,
    };
    let value = match (instruction.op(), &instruction.operands[..]) {
        (Op::Constant, &[Operand::LiteralBit32(bits)]) => Number::read(scalar, &u64::from(bits).to_le_bytes()),
        (Op::Constant, &[Operand::LiteralBit64(bits)]) => Number::read(scalar, &bits.to_le_bytes()),
        (Op::ExtInst, &[_, Operand::LiteralExtInstInteger(number), ..]) => call(Builtin::from_u32(number)?, operands)?,
        (op, _) => arithmetic(op, operands)?,
    };
    let mut bytes = [0; 8];
    value.write(scalar, &mut bytes).ok()?;
    Some((scalar, Number::read(scalar, &bytes)))
}

/// slangc folds arithmetic, but not these functions or what follows from them.
fn call(function: Builtin, operands: &[Number]) -> Option<Number> {
    Some(match (function, operands) {
        (Builtin::SAbs, &[Integer(a)]) => Integer(a.abs()),
        (Builtin::SMin | Builtin::UMin, &[Integer(a), Integer(b)]) => Integer(a.min(b)),
        (Builtin::SMax | Builtin::UMax, &[Integer(a), Integer(b)]) => Integer(a.max(b)),
        (Builtin::FMin | Builtin::NMin, &[Float(a), Float(b)]) => Float(a.min(b)),
        (Builtin::FMax | Builtin::NMax, &[Float(a), Float(b)]) => Float(a.max(b)),
        (Builtin::Pow, &[Float(a), Float(b)]) => Float(a.powf(b)),
        (_, &[Float(a)]) => Float(match function {
            Builtin::FAbs => a.abs(),
            Builtin::Floor => a.floor(),
            Builtin::Ceil => a.ceil(),
            Builtin::Sqrt => a.sqrt(),
            Builtin::InverseSqrt => a.sqrt().recip(),
            Builtin::Radians => a.to_radians(),
            Builtin::Sin => a.sin(),
            Builtin::Cos => a.cos(),
            Builtin::Tan => a.tan(),
            Builtin::Acos => a.acos(),
            Builtin::Atan => a.atan(),
            Builtin::Exp => a.exp(),
            Builtin::Exp2 => a.exp2(),
            Builtin::Log => a.ln(),
            Builtin::Log2 => a.log2(),
            _ => return None,
        }),
        _ => return None,
    })
}

fn arithmetic(op: Op, operands: &[Number]) -> Option<Number> {
    Some(match (op, operands) {
        (Op::ConvertFToS | Op::ConvertFToU | Op::ConvertSToF | Op::ConvertUToF | Op::FConvert, &[a]) => a,
        (Op::SNegate, &[Integer(a)]) => Integer(-a),
        (Op::IAdd, &[Integer(a), Integer(b)]) => Integer(a + b),
        (Op::ISub, &[Integer(a), Integer(b)]) => Integer(a - b),
        (Op::IMul, &[Integer(a), Integer(b)]) => Integer(a.checked_mul(b)?),
        (Op::SDiv | Op::UDiv, &[Integer(a), Integer(b)]) => Integer(a.checked_div(b)?),
        (Op::FNegate, &[Float(a)]) => Float(-a),
        (Op::FAdd, &[Float(a), Float(b)]) => Float(a + b),
        (Op::FSub, &[Float(a), Float(b)]) => Float(a - b),
        (Op::FMul, &[Float(a), Float(b)]) => Float(a * b),
        (Op::FDiv, &[Float(a), Float(b)]) => Float(a / b),
        _ => return None,
    })
}
