//! Floating-point arithmetic.

use spg_ptx::{Instruction, Type};

use super::emit::{SCALAR, SLOW};
use super::{Decoder, unsupported};
use crate::Result;
use crate::float::{Float, Rounding, canonical, fma32};
use crate::registers::{Reg, SINK, ZERO};

/// The factors of a product, kept for the sums that it is fused into.
#[derive(Clone, Copy)]
pub(super) struct Product {
    factors: [Reg; 2],
    ty: Type,
}

/// Whether an instruction is one of `opcodes` with no rounding modifier, which lets ptxas contract it into an FMA.
pub(super) fn may_fuse(instruction: &Instruction, opcodes: &[&str]) -> bool {
    opcodes.contains(&instruction.opcode())
        && instruction.types().any(Type::is_float)
        && !instruction.modifiers().any(|word| matches!(word, "rn" | "rz" | "rm" | "rp"))
}

/// The modifiers that act on the way in and out of an operation.
#[derive(Clone, Copy)]
pub(super) struct Treatment {
    pub(super) format: Float,
    pub(super) flush: bool,
    pub(super) saturate: bool,
    pub(super) rectify: bool,
}

impl Treatment {
    pub(super) fn input(self, bits: u64) -> f64 {
        self.format.widen(if self.flush { self.format.flush(bits) } else { bits })
    }

    pub(super) fn output(self, bits: u64) -> u64 {
        let bits = if self.flush { self.format.flush(bits) } else { bits };
        match () {
            () if self.saturate => self.format.saturate(bits),
            () if self.rectify && self.format.widen(bits) <= 0. => 0,
            () => bits,
        }
    }
}

type Operation = Box<dyn Fn([f64; 3]) -> u64 + Send + Sync>;

/// The lesser or greater value. A NaN loses, and -0 is less than +0.
#[inline(always)]
fn extreme32(a: f32, b: f32, is_max: bool) -> f32 {
    let tie = if is_max { a.to_bits() & b.to_bits() } else { a.to_bits() | b.to_bits() };
    canonical(if a == b {
        f32::from_bits(tie)
    } else if b.is_nan() | if is_max { a > b } else { a < b } {
        a
    } else {
        b
    })
}

#[inline(always)]
fn double(result: f64, operands: &[f64]) -> u64 {
    if result.is_nan() { Float::F64.nan(operands) } else { result.to_bits() }
}

impl Decoder<'_> {
    pub(super) fn float(&mut self, opcode: &str) -> Result<()> {
        let ty = self.modifiers.ty()?;
        let (mut opcode, count) = match opcode {
            "fma" | "mad" => ("fma", 3),
            "add" | "sub" | "mul" | "div" | "min" | "max" | "copysign" => (opcode, 2),
            "neg" | "abs" | "sqrt" | "rsqrt" | "rcp" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => (opcode, 1),
            _ => return Err(unsupported()),
        };
        let format = Float::of(ty).ok_or_else(unsupported)?;
        let [flush, saturate, rectify] = ["ftz", "sat", "relu"].map(|word| self.modifiers.take(word));
        let treatment = Treatment { format, flush, saturate, rectify };
        let rounding = self.modifiers.rounding("").unwrap_or(Rounding::Nearest);
        let is_approximate = self.modifiers.take("approx");
        self.modifiers.take("full");
        let (dest, mut sources) = self.operands(&[ty; 3][..count])?;

        if !saturate {
            self.keep_product(ty, sources);
        }
        if let Some(fused) = self.fuse(ty, sources) {
            (opcode, sources) = ("fma", fused);
        }
        let is_plain =
            rounding == Rounding::Nearest && !rectify && !self.current().has("NaN") && !self.current().has("abs");
        if is_plain
            && ty == Type::F32
            && !(is_approximate && opcode == "div")
            && self.single(opcode, treatment, dest, sources)
        {
            return Ok(());
        }
        match (opcode, is_plain && ty == Type::F64 && !flush && !saturate) {
            ("add", true) => self.map2(dest, sources, |a: f64, b: f64| double(a + b, &[b, a])),
            ("sub", true) => self.map2(dest, sources, |a: f64, b: f64| double(a - b, &[b, a])),
            ("mul", true) => self.map2(dest, sources, |a: f64, b: f64| double(a * b, &[b, a])),
            ("fma", true) => self.map(dest, sources, |a: f64, b: f64, c: f64| double(a.mul_add(b, c), &[b, c, a])),
            ("copysign", _) => {
                let copy = move |[sign, value, ..]: [u64; 4]| sign & format.sign() | value & !format.sign();
                self.scalar_into(dest, [sources[0], sources[1], Reg::ZERO, Reg::ZERO], SCALAR, Box::new(copy));
            }
            _ => {
                let operation = self.operation(opcode, treatment, rounding, is_approximate)?;
                self.in_software(dest, sources, ty, treatment, operation);
            }
        }
        Ok(())
    }

    /// Keeps the factors of a product that is only ever summed.
    fn keep_product(&mut self, ty: Type, sources: [Reg; 3]) {
        let Some(id) = self.current().operands[0].register().filter(|_| may_fuse(self.current(), &["mul"])) else {
            return;
        };
        let usage = &self.registers.usage[id.index()];
        if !usage.is_carried && usage.writes == 1 && usage.sums + 1 == usage.mentions {
            let factors = [sources[0], sources[1]].map(|factor| {
                let (low, high) = (self.out.slots.fresh(), (ty.size() == 8).then(|| self.out.slots.fresh()));
                self.copy_register(Reg { low, high: high.unwrap_or(SINK) }, factor);
                Reg { low, high: high.unwrap_or(ZERO) }
            });
            self.products.insert(id.index(), Product { factors, ty });
        }
    }

    /// The sources of the FMA that a sum becomes, if one of its terms is a kept product.
    fn fuse(&mut self, ty: Type, sources: [Reg; 3]) -> Option<[Reg; 3]> {
        let instruction = Some(self.current()).filter(|it| may_fuse(it, &["add", "sub"]))?;
        let product = |term: usize| {
            self.products.get(&instruction.operands[term + 1].register()?.index()).filter(|it| it.ty == ty)
        };
        let (term, Product { factors: [a, b], .. }) = (0..2).find_map(|term| Some((term, *product(term)?)))?;
        let mut fused = [a, b, sources[1 - term]];
        if instruction.opcode() == "sub" {
            let sign = Float::of(ty)?.sign() * if matches!(ty, Type::F16x2 | Type::Bf16x2) { 0x1_0001 } else { 1 };
            let (negated, (dest, opposite)) = (&mut fused[if term == 0 { 2 } else { 0 }], self.scratch(ty));
            self.map1(dest, *negated, move |bits: u64| bits ^ sign);
            *negated = opposite;
        }
        Some(fused)
    }

    /// Emits the vectorised form of a single-precision operation, if it has one.
    fn single(&mut self, opcode: &str, treatment: Treatment, dest: Reg, mut sources: [Reg; 3]) -> bool {
        if !["add", "sub", "mul", "fma", "div", "rcp", "sqrt", "min", "max", "neg", "abs"].contains(&opcode) {
            return false;
        }
        let flush = |bits: u32| Float::F32.flush(bits.into()) as u32;
        for source in sources.iter_mut().filter(|source| treatment.flush && **source != Reg::ZERO) {
            let (scratch, flushed) = self.scratch(Type::F32);
            self.map1(scratch, *source, flush);
            *source = flushed;
        }
        match opcode {
            "add" => self.map2(dest, sources, |a: f32, b: f32| canonical(a + b)),
            "sub" => self.map2(dest, sources, |a: f32, b: f32| canonical(a - b)),
            "mul" => self.map2(dest, sources, |a: f32, b: f32| canonical(a * b)),
            "div" => self.map2(dest, sources, |a: f32, b: f32| canonical(a / b)),
            "fma" => self.map(dest, sources, |a, b, c| canonical(fma32(a, b, c))),
            "min" => self.map2(dest, sources, |a, b| extreme32(a, b, false)),
            "max" => self.map2(dest, sources, |a, b| extreme32(a, b, true)),
            "rcp" => self.map1(dest, sources[0], |a: f32| canonical(a.recip())),
            "sqrt" => self.map1(dest, sources[0], |a: f32| canonical(a.sqrt())),
            "neg" => self.map1(dest, sources[0], |a: f32| canonical(-a)),
            _ => self.map1(dest, sources[0], |a: f32| canonical(a.abs())),
        }
        if treatment.flush {
            self.map1(dest, dest, flush);
        }
        if treatment.saturate {
            self.saturate_single(dest, dest);
        }
        true
    }

    pub(super) fn saturate_single(&mut self, dest: Reg, source: Reg) {
        self.map1(dest, source, |a: f32| if a > 0. { a.min(1.) } else { 0. });
    }

    fn in_software(&mut self, dest: Reg, [a, b, c]: [Reg; 3], ty: Type, treatment: Treatment, operation: Operation) {
        let one =
            move |[a, b, c, _]: [u64; 4]| treatment.output(operation([a, b, c].map(|bits| treatment.input(bits))));
        if matches!(ty, Type::F16x2 | Type::Bf16x2) {
            let both = move |pairs: [u64; 4]| one(pairs) | one(pairs.map(|pair| pair >> 16)) << 16;
            self.scalar_into(dest, [a, b, c, Reg::ZERO], 2 * SLOW, Box::new(both));
        } else {
            self.scalar_into(dest, [a, b, c, Reg::ZERO], SLOW, Box::new(one));
        }
    }

    fn operation(
        &mut self,
        opcode: &str,
        treatment: Treatment,
        rounding: Rounding,
        is_approximate: bool,
    ) -> Result<Operation> {
        let format = treatment.format;
        // The approximate units get the correctly rounded result, which is within every bound that the manual gives.
        let unary = |function: fn(f64) -> f64| -> Operation {
            Box::new(
                move |[a, ..]| {
                    if function(a).is_nan() { format.nan(&[a]) } else { format.narrow(function(a), rounding) }
                },
            )
        };
        Ok(match opcode {
            // These two work on the upper word of a double alone.
            "rcp" | "rsqrt" if format == Float::F64 && treatment.flush && is_approximate => {
                let function: fn(f64) -> f64 = if opcode == "rcp" { f64::recip } else { |a| a.sqrt().recip() };
                Box::new(move |[a, ..]| {
                    let result = function(f64::from_bits(a.to_bits() >> 32 << 32));
                    if result.is_nan() { 0x7fff_ffff << 32 } else { result.to_bits() >> 32 << 32 }
                })
            }
            // This is a times the reciprocal of b, which underflows for the largest b.
            "div" if is_approximate => Box::new(move |[a, b, _]| {
                format.div(
                    a,
                    if b.abs() > f64::from(f32::MIN_POSITIVE).recip() { b * f64::INFINITY } else { b },
                    rounding,
                )
            }),
            "add" => Box::new(move |[a, b, _]| format.add(a, b, rounding)),
            "sub" => Box::new(move |[a, b, _]| format.add(a, if b.is_nan() { b } else { -b }, rounding)),
            "mul" => Box::new(move |[a, b, _]| format.mul(a, b, rounding)),
            "fma" => Box::new(move |[a, b, c]| format.fma(a, b, c, rounding)),
            "div" => Box::new(move |[a, b, _]| format.div(a, b, rounding)),
            "rcp" => Box::new(move |[a, ..]| format.div(1., a, rounding)),
            "sqrt" => Box::new(move |[a, ..]| format.sqrt(a, rounding)),
            "min" | "max" => self.extreme_operation(format, opcode == "max"),
            "neg" => unary(|a| -a),
            "abs" => unary(f64::abs),
            "rsqrt" => unary(|a| a.sqrt().recip()),
            "sin" => unary(f64::sin),
            "cos" => unary(f64::cos),
            "lg2" => unary(f64::log2),
            "ex2" => unary(f64::exp2),
            "tanh" => unary(f64::tanh),
            _ => return Err(unsupported()),
        })
    }

    fn extreme_operation(&mut self, format: Float, is_max: bool) -> Operation {
        let nan_wins = self.modifiers.take("NaN");
        let by_magnitude = self.modifiers.take("xorsign") && self.modifiers.take("abs");
        Box::new(move |[a, b, _]| {
            let (x, y) = if by_magnitude { (a.abs(), b.abs()) } else { (a, b) };
            let chosen = match (x.is_nan(), y.is_nan()) {
                (false, false) if x.total_cmp(&y).is_gt() == is_max => x,
                (false, false) => y,
                (false, true) if !nan_wins => x,
                (true, false) if !nan_wins => y,
                _ => return format.nan(&[b, a]),
            };
            let is_flipped = by_magnitude && a.is_sign_negative() != b.is_sign_negative();
            format.narrow(if is_flipped { -chosen } else { chosen }, Rounding::Nearest)
        })
    }
}
