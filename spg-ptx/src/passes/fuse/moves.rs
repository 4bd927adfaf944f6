//! Loads, stores and texture reads as moves from and to a cell.

use spg_abi::{Class, Scalar};

use super::cells::Pieces;
use super::rounding::{Care, Zero, keep_result};
use super::text::Text;
use super::{Route, Texel};
use crate::printer::{Names, emit};
use crate::{Function, Instruction, Operand, RegisterId, Type};

pub(super) struct Mover<'a> {
    pub(super) function: &'a Function,
    pub(super) names: &'a Names<'a>,
    pub(super) zero: &'a Zero,
    pub(super) care: Care,
}

impl Mover<'_> {
    /// Writes what takes the place of the route's instruction.
    pub(super) fn route(&self, text: &mut Text, route: &Route, cell: &Pieces) {
        let instruction = &self.function.instructions[route.instruction];
        let (when, is_store) = (self.names.when(instruction.guard), matches!(instruction.opcode(), "st" | "sust"));
        let ty = instruction.types().last().unwrap_or(Type::B8);
        let size = route.texel.map_or(ty.size() as usize, |texel| texel.scalar.size());
        for (lane, value) in instruction.operands[usize::from(is_store)].elements().iter().enumerate() {
            let (offsets, bytes) = ((route.offset + lane * size..).step_by(4).take(size.div_ceil(4)), size.min(4));
            if is_store {
                for (word, offset) in self.words(text, value, ty).into_iter().zip(offsets) {
                    if self.care == Care::Contractions {
                        keep_result(text, &when, &word);
                    }
                    cell.set(text, &when, offset, bytes, &word);
                }
                continue;
            }
            let Some(register) = value.register() else { continue };
            let read = |offset| {
                let word = match route.texel {
                    Some(texel) if lane >= texel.channels => "0".to_owned(),
                    _ => cell.get(text, offset, bytes),
                };
                let word = if self.care == Care::None { word } else { self.zero.hide(text, &word) };
                match route.texel {
                    Some(texel) => sampled(text, word, texel),
                    None => extended(text, word, bytes, ty.is_signed()),
                }
            };
            let words: Vec<String> = offsets.map(read).collect();
            self.assign(text, &when, register, &words, ty.is_signed());
        }
    }

    /// Hides what a read that stays as it is has given.
    pub(super) fn hide_results(&self, text: &mut Text, read: &Instruction) {
        let has_doubles = || self.function.instructions.iter().any(|it| it.has("f64"));
        for register in read.operands[0].elements().iter().flat_map(Operand::elements).filter_map(Operand::register) {
            // Addresses and handles are better left in view.
            let bytes = self.bytes(register);
            if bytes < 8 || has_doubles() {
                self.zero.hide_in_place(text, &self.names.when(read.guard), self.names.register(register), bytes);
            }
        }
    }

    fn bytes(&self, register: RegisterId) -> u32 {
        self.function.registers[register.index()].ty.size()
    }

    /// A value that is stored, low word first.
    fn words(&self, text: &mut Text, value: &Operand, ty: Type) -> Vec<String> {
        let Some(register) = value.register() else {
            let bits = if let Operand::Constant(constant) = value { constant.bits(ty) } else { 0 };
            return [bits as u32, (bits >> 32) as u32].map(|word| format!("{word:#x}")).into();
        };
        let (name, bits) = (self.names.register(register), 8 * self.bytes(register));
        let copy = if bits > 8 { text.value(bits, &format!("mov.b{bits}"), name) } else { name.to_owned() };
        match bits {
            8 | 16 => vec![text.word(&format!("cvt.u32.u{bits}"), copy)],
            32 => vec![copy],
            _ => {
                let halves = [text.register(32), text.register(32)];
                emit!(text, "mov.b64 {{{}}}, {copy};", halves.join(", "));
                halves.into()
            }
        }
    }

    fn assign(&self, text: &mut Text, when: &str, register: RegisterId, words: &[String], is_signed: bool) {
        let (name, bits) = (self.names.register(register), 8 * self.bytes(register));
        let value = match (words, bits) {
            ([word], 8) => return emit!(text, "{when}cvt.u8.u32 {name}, {word};"),
            ([word], 32) => word.clone(),
            ([word], _) => text.value(bits, &format!("cvt.{0}{bits}.{0}32", if is_signed { 's' } else { 'u' }), word),
            _ => format!("{{{}}}", words.join(", ")),
        };
        emit!(text, "{when}mov.b{bits} {name}, {value};");
    }
}

fn extended(text: &mut Text, word: String, bytes: usize, is_signed: bool) -> String {
    match (bytes, is_signed) {
        (4, _) => word,
        (_, true) => text.word("bfe.s32", format!("{word}, 0, {}", 8 * bytes)),
        (_, false) => text.word("and.b32", format!("{word}, {}", (1 << (8 * bytes)) - 1)),
    }
}

/// A channel as the texture unit gives it.
fn sampled(text: &mut Text, word: String, Texel { scalar, is_normalized, .. }: Texel) -> String {
    if scalar == Scalar::Half {
        return widened_half(text, &word);
    }
    let is_signed = scalar.class() == Class::Signed;
    let integer = extended(text, word, scalar.size(), is_signed);
    if !is_normalized {
        return integer;
    }
    let [high, low] = reciprocal((1 << (8 * scalar.size() - usize::from(is_signed))) - 1).map(f32::to_bits);
    let number = text.word("cvt.rn.f32.s32", integer);
    let rest = text.word("mul.rn.f32", format!("{number}, 0f{low:08X}"));
    let fraction = text.word("fma.rn.f32", format!("{number}, 0f{high:08X}, {rest}"));
    if is_signed { text.word("max.f32", format!("{fraction}, 0fBF800000")) } else { fraction }
}

/// In two parts, with which a product rounds as the division would.
fn reciprocal(largest: u32) -> [f32; 2] {
    let exact = 1.0 / f64::from(largest);
    [exact as f32, (exact - f64::from(exact as f32)) as f32]
}

/// `cvt` gives one NaN for all, where the texture unit keeps the sign and the payload.
fn widened_half(text: &mut Text, word: &str) -> String {
    let half = text.value(16, "cvt.u16.u32", word);
    let (number, signed) = (text.word("cvt.f32.f16", half), text.word("bfe.s32", format!("{word}, 0, 16")));
    let shifted = text.word("shl.b32", format!("{signed}, 13"));
    let nan = text.word("or.b32", format!("{shifted}, 0x7f800000"));
    emit!(text, "setp.nan.f32 %spg_is, {number}, {number};");
    text.word("selp.b32", format!("{nan}, {number}, %spg_is"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_fraction_is_rounded_as_a_division() {
        for largest in [127, 255, 32_767, 65_535] {
            let [high, low] = super::reciprocal(largest);
            for number in (0..=largest + 1).map(|it| it as f32) {
                assert_eq!(number.mul_add(high, number * low), number / largest as f32, "{number} / {largest}");
            }
        }
    }
}
