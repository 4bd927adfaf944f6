//! The values of a `ParameterBlock`, matched to the shader's fields in order or by their offsets.

use std::sync::Arc;

use spg_abi::rules::Rule;
use spg_abi::{Block, Dtype, Leaf, Scalar, Type};
use spg_runtime::by_name::Argument;
use spg_runtime::raw::checking::{Given, Values, list};

use super::spread::Spread;
use super::translator::{Param, Translator};
use crate::item::{Item, Kind, Layout};
use crate::report::Problem;

/// A shader's leaves, and the argument that each has got.
pub(super) struct Leaves<'a> {
    pub(super) all: Vec<Leaf<'a>>,
    pub(super) arguments: Vec<Option<Argument<'static>>>,
}

/// Whether a leaf is one of a block's values.
pub(super) fn holds(block: &Block, leaf: &Leaf) -> bool {
    !matches!(leaf.ty, Type::Resource(_)) && (block.offset..block.offset + block.size).contains(&leaf.offset)
}

impl<'a> Translator<'a> {
    pub(super) fn fill_block(
        &mut self,
        whole: &Param<'a>,
        block: &Block,
        values: &[Arc<Item>],
        leaves: &mut Leaves<'a>,
    ) {
        let Leaves { all, arguments } = leaves;
        let fields: Vec<usize> = (0..all.len()).filter(|&index| holds(block, &all[index])).collect();
        let mut last = None;
        for (position, item) in values.iter().enumerate() {
            let (line, layout) = (self.line_of(item), item.layout().cloned().unwrap_or_default());
            let mut free = fields.iter().copied().filter(|&index| arguments[index].is_none());
            let picked = free.clone().find(|&index| Some(all[index].offset - block.offset) == layout.offset);
            let next = free.clone().find(|&index| Some(index) > last);
            let Some(first) = picked.or(next).or_else(|| free.clone().next()) else {
                let expected = format!("{position} value{}", if position == 1 { "" } else { "s" });
                let fix = "remove the extra ones, or add fields to the shader";
                return self
                    .report(&Param { line, ..whole.clone() }, Rule::ArgumentCount.broken(expected, values.len(), fix));
            };
            last = Some(first);
            if let Kind::Table(table) = &item.kind {
                let param = Param { line, ..whole.clone() };
                Spread { translator: self, block: &param, all, fields: &fields, arguments }.table(
                    first,
                    table,
                    values.len() == 1,
                );
                continue;
            }
            let argument = self.argument(item);
            let mut members = vec![first];
            if let Given::Values(values) = &argument.given {
                // An array goes to the same member of every struct in an array of them.
                let is_namesake = |&index: &usize| index > first && is_same_member(&all[first], &all[index]);
                members.extend(free.by_ref().filter(|index| values.is_array && is_namesake(index)));
            }
            for (position, &index) in members.iter().enumerate() {
                let mut part = share(&argument, all[index].ty, position, members.len());
                if let Given::Values(values) = &mut part.given {
                    self.as_word(values, all[index].ty);
                }
                arguments[index] = Some(part);
            }

            let param = Param { path: all[first].path.clone(), field: all[first].field, line };
            let members: Vec<&Leaf> = members.into_iter().map(|index| &all[index]).collect();
            self.compare_layout(&param, block, &members, &layout);
            self.named.extend(item.input_name().map(|input| (input, param)));
        }
        let unfilled = || fields.iter().filter(|&&index| arguments[index].is_none()).map(|&index| &all[index]);
        if let Some(first) = unfilled().next() {
            let found = format!("nothing, since the block ends after {} of its values", values.len());
            let fix = format!("add a value for {}", list(unfilled().take(12).map(|leaf| &leaf.path)));
            let param = Param { path: first.path.clone(), field: first.field, line: whole.line };
            self.report(&param, Rule::ArgumentCount.broken(format!("`{}`", first.ty), found, fix));
        }
    }

    /// A shader's `bool` is a 32-bit word, so an integer fits it too. Bare SPIR-V shows only the word.
    pub(super) fn as_word(&self, values: &mut Values, declared: &Type) {
        let Some((scalar, capacity)) = declared.uniform_scalars() else { return };
        match (scalar, values.dtype.scalar()) {
            (Scalar::Bool, Scalar::Int | Scalar::Uint) => {
                let is_true = |word: &[u8]| u8::from(word != [0; 4]);
                values.bytes = values.bytes.chunks(4).map(is_true).collect();
                values.dtype = Dtype::new(scalar, values.dtype.form()).unwrap_or(values.dtype);
            }
            (Scalar::Int | Scalar::Uint, Scalar::Bool) if self.context.is_bare_spirv => {
                values.is_typed = values.component_count() > capacity;
            }
            _ => {}
        }
    }

    /// Warns where the script's layout contradicts the shader's, which wins.
    fn compare_layout(&mut self, param: &Param, block: &Block, members: &[&Leaf], stated: &Layout) {
        let (offset, mut strides, mut ty) = (members[0].offset - block.offset, Vec::new(), members[0].ty);
        strides.extend(members.get(1).map(|second| second.offset - members[0].offset));
        while let Type::Array { element, stride, .. } = ty {
            strides.push(*stride);
            ty = element;
        }
        let mut is_same = stated.offset.is_none_or(|stated| stated == offset);
        if let Type::Matrix { row_stride, column_stride, .. } = *ty {
            strides.extend([row_stride, column_stride]);
            is_same &= stated.is_row_major.is_none_or(|is_row_major| is_row_major == (row_stride > column_stride));
        }
        is_same &= stated.stride.is_none_or(|stride| stride == 0 || strides.is_empty() || strides.contains(&stride));
        is_same &= stated.strides.iter().zip(&strides).all(|(stated, stride)| *stated == 0 || stated == stride);
        if !is_same {
            let strides = if strides.is_empty() { String::new() } else { format!(" with strides {strides:?}") };
            let title = format!(
                "kernel `{}`, parameter `{}`: the stated layout is not the shader's, which is offset {offset}{strides} and wins",
                self.interface.name, param.path
            );
            let problem = Problem::warning(param.line, title).declared(&param.field.location, &param.field.declaration);
            self.problems.push(problem.help("correct the offset and strides, or leave them out"));
        }
    }
}

/// The part of an array that goes to one of `count` namesakes. The last gets all that is left, to be refused.
fn share(array: &Argument<'static>, member: &Type, position: usize, count: usize) -> Argument<'static> {
    let (Given::Values(values), Some((_, numbers)), 2..) = (&array.given, member.uniform_scalars(), count) else {
        return array.clone();
    };
    let dtype = values.dtype;
    // Only a member that is made of single numbers takes parts of a vector.
    let is_regrouped = !numbers.is_multiple_of(dtype.components());
    if is_regrouped && !matches!(member.innermost(), Type::Vector { lanes: 1, .. } | Type::Enum(_)) {
        return array.clone();
    }
    let dtype = if is_regrouped { Dtype::of(dtype.scalar()) } else { dtype };
    let start = position * numbers;
    let left = values.component_count().saturating_sub(start);
    let length = if position + 1 == count { left } else { left.min(numbers) };
    let bytes = values.components().skip(start).take(length.min(numbers)).flatten().copied().collect();
    let part = Values { dtype, shape: (length / dtype.components()).into(), bytes, ..values.clone() };
    Argument { given: if length == 0 { Given::Skipped } else { Given::Values(part) }, remarks: array.remarks.clone() }
}

/// Whether two leaves differ only in their indices, as `lights[0].color` and `lights[3].color` do.
fn is_same_member(a: &Leaf, b: &Leaf) -> bool {
    let names = |leaf: &'_ Leaf| leaf.path.split(['[', ']']).step_by(2).map(str::to_owned).collect::<Vec<_>>();
    std::ptr::eq(a.field, b.field) && names(a) == names(b)
}
