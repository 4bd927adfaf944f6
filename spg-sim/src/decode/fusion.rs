//! Contracts a multiply and an add into an FMA where ptxas does.
//!
//! It does so when neither has a rounding modifier and the product, perhaps moved or negated, is only ever summed. If
//! both terms of a sum are such products, it takes the first.

use spg_ptx::Type;

use super::decoder::{Decoder, Product};
use super::slots::may_fuse;
use crate::float::Float;
use crate::registers::{Reg, SINK, ZERO};

impl Decoder<'_> {
    /// The index of the result's register, if it is only ever summed.
    fn summed_result(&self) -> Option<usize> {
        let index = self.current().operands.first()?.register()?.index();
        let usage = &self.registers.usage[index];
        (!usage.is_carried && usage.writes == 1 && usage.sums + 1 == usage.mentions).then_some(index)
    }

    fn product(&self, operand: usize) -> Option<Product> {
        self.products.get(&self.current().operands.get(operand)?.register()?.index()).copied()
    }

    /// For a `mul`. The factors are copied, since their registers may change before the sum.
    pub(super) fn keep_product(&mut self, ty: Type, sources: [Reg; 3]) {
        let Some(result) = self.summed_result().filter(|_| may_fuse(self.current(), &["mul"])) else { return };
        let factors = [sources[0], sources[1]].map(|factor| {
            let (low, high) = (self.out.slots.fresh(), (ty.size() == 8).then(|| self.out.slots.fresh()));
            self.copy_register(Reg { low, high: high.unwrap_or(SINK) }, factor);
            Reg { low, high: high.unwrap_or(ZERO) }
        });
        self.products.insert(result, Product { factors, ty, is_negated: false });
    }

    /// For a `mov` or `neg`.
    pub(super) fn forward_product(&mut self, negates: bool) {
        if let (Some(result), Some(product)) = (self.summed_result(), self.product(1)) {
            self.products.insert(result, Product { is_negated: product.is_negated != negates, ..product });
        }
    }

    /// The sources of the FMA that a sum becomes, if one of its terms is a kept product.
    pub(super) fn fuse(&mut self, ty: Type, sources: [Reg; 3]) -> Option<[Reg; 3]> {
        let subtracts = Some(self.current()).filter(|it| may_fuse(it, &["add", "sub"]))?.opcode() == "sub";
        let (term, product) = (0..2).find_map(|term| Some((term, self.product(term + 1).filter(|it| it.ty == ty)?)))?;
        let sign = Float::of(ty)?.sign() * if matches!(ty, Type::F16x2 | Type::Bf16x2) { 0x1_0001 } else { 1 };
        let mut signed = |source: Reg, is_negated: bool| {
            if !is_negated {
                return source;
            }
            let (dest, opposite) = self.scratch(ty);
            self.map1(dest, source, move |bits: u64| bits ^ sign);
            opposite
        };
        let [a, b] = product.factors;
        Some([
            signed(a, product.is_negated != (subtracts && term == 1)),
            b,
            signed(sources[1 - term], subtracts && term == 0),
        ])
    }
}
