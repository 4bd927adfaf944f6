//! The values of a `ParameterBlock`, put where the shader has its fields.

use std::sync::Arc;

use spg_abi::rules::{self, Rule, Verdict};
use spg_abi::{Block, Dtype, Form, Leaf, Scalar, Type, Value};

use super::{Param, Planner, broken};
use crate::item::{Item, Kind, Layout, Upload};
use crate::report::Problem;

/// Whether a leaf is one of a block's values.
pub(super) fn holds(block: &Block, leaf: &Leaf) -> bool {
    !matches!(leaf.ty, Type::Resource(_)) && (block.offset..block.offset + block.size).contains(&leaf.offset)
}

impl<'a> Planner<'a> {
    pub(super) fn fill_block(&mut self, whole: Param<'a>, block: &Block, values: &[Arc<Item>], leaves: &'a [Leaf<'a>]) {
        let fields: Vec<&Leaf> = leaves.iter().filter(|leaf| holds(block, leaf)).collect();
        let mut is_filled = vec![false; fields.len()];
        let mut next = 0;
        for (position, item) in values.iter().enumerate() {
            let line = self.line_of(item);
            let (value, is_array) = match &item.kind {
                Kind::Value(it) => (
                    Some(Upload { input: it.input.clone(), layout: it.layout.clone(), ..Upload::of(&it.numbers) }),
                    false,
                ),
                Kind::ValueInput { name, value: Value::Numbers(numbers) } => (
                    Some(Upload { input: Some(name.clone()), is_dtype_implied: true, ..Upload::of(numbers) }),
                    numbers.is_array(),
                ),
                Kind::Upload(upload) => (Some(upload.clone()), true),
                _ => (None, false),
            };
            let layout = value.as_ref().and_then(|value| value.layout.clone()).unwrap_or_default();
            let mut free = (next..fields.len()).chain(0..next).filter(|&index| !is_filled[index]);
            let picked = free.clone().find(|&index| Some(fields[index].offset - block.offset) == layout.offset);
            let Some(first) = picked.or_else(|| free.next()) else {
                let expected = format!("{position} value{}", if position == 1 { "" } else { "s" });
                let fix = "remove the extra ones, or add fields to the shader";
                self.check(Param { line, ..whole }, broken(Rule::ArgumentCount, expected, values.len(), fix));
                return;
            };
            // An array goes to the same member of every struct in an array of them.
            let is_same_member = |&index: &usize| !is_filled[index] && is_same_member(fields[first], fields[index]);
            let members: Vec<usize> =
                if is_array { (first..fields.len()).filter(is_same_member).collect() } else { vec![first] };
            members.iter().for_each(|&index| is_filled[index] = true);
            next = first + 1;

            let members: Vec<&Leaf> = members.into_iter().map(|index| fields[index]).collect();
            let param = Param { path: &fields[first].path, field: fields[first].field, line };
            match value {
                Some(value) => self.fill_field(param, &members, &value, is_array),
                None => {
                    let fix = "a block takes values and arrays; bind resources beside it";
                    self.check(param, broken(Rule::Binder, format!("`{}`", members[0].ty), item, fix));
                }
            }
            self.compare_layout(param, block, &members, &layout);
        }
        let unfilled: Vec<&Leaf> =
            fields.iter().zip(is_filled).filter(|(_, is_filled)| !is_filled).map(|it| *it.0).collect();
        if let Some(first) = unfilled.first() {
            let found = format!("nothing, since the block ends after {} of its values", values.len());
            let fix =
                format!("add a value for {}", crate::report::list(unfilled.iter().take(12).map(|leaf| &leaf.path)));
            let param = Param { path: &first.path, field: first.field, ..whole };
            self.check(param, broken(Rule::ArgumentCount, format!("`{}`", first.ty), found, fix));
        }
    }

    fn fill_field(&mut self, param: Param<'a>, members: &[&Leaf], value: &Upload, is_array: bool) {
        let ty = members[0].ty;
        let Some((scalar, count)) = ty.uniform_scalars() else {
            self.check(
                param,
                broken(Rule::ValueType, format!("`{ty}`"), value.dtype, "a script cannot fill this type"),
            );
            return;
        };
        self.named.extend(value.input.clone().map(|input| (input, param)));
        let value = self.adapt(value, Some(scalar));
        // A shader's `bool` is a 32-bit word, so an integer fits it too. Bare SPIR-V shows only the word.
        let is_word = match (scalar, value.dtype.scalar()) {
            (Scalar::Bool, Scalar::Int | Scalar::Uint) => true,
            (Scalar::Int | Scalar::Uint, Scalar::Bool) => self.context.kernel.is_bare_spirv,
            _ => false,
        };
        let seen_as = if is_word { with_scalar(value.dtype, scalar) } else { value.dtype };
        let verdict = match is_array {
            true => check_array(ty, members.len() * count, seen_as, value.description().count()),
            false => rules::check_value(ty, seen_as),
        };
        if self.check(param, verdict) {
            let bytes = value.contents();
            let mut components = bytes.chunks(value.dtype.scalar().size());
            members.iter().for_each(|member| self.scatter(member.offset, member.ty, &mut components));
        }
    }

    /// Warns where the script's layout contradicts the shader's, which wins.
    fn compare_layout(&mut self, param: Param, block: &Block, members: &[&Leaf], stated: &Layout) {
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

/// Checks `length` elements of `given` against a field that, with its namesakes, holds `capacity` numbers.
fn check_array(declared: &Type, capacity: usize, given: Dtype, length: usize) -> Verdict {
    let mut element = declared;
    while let Type::Array { element: inner, .. } = element {
        element = inner;
    }
    let (scalar, lanes) = element.uniform_scalars().unwrap_or((given.scalar(), 1));
    let numbers = length.saturating_mul(given.components());
    let may_be_short = capacity > lanes || matches!(declared, Type::Array { .. });
    if numbers > capacity || !numbers.is_multiple_of(lanes) || (numbers < capacity && !may_be_short) {
        let expected = format!("{}{} of `{element}`", if may_be_short { "up to " } else { "" }, capacity / lanes);
        return broken(
            Rule::ValueType,
            expected,
            format!("{length} of `{given}`"),
            "change the array, or the declaration",
        );
    }
    let is_row = matches!(element, Type::Matrix { columns, .. } if *columns == given.components());
    match (lanes, given.components()) {
        (1, _) | (_, 1) => rules::check_value(&Type::packed(Dtype::of(scalar)), Dtype::of(given.scalar())),
        _ if is_row => rules::check_value(&Type::packed(with_scalar(given, scalar)), given),
        _ => rules::check_value(element, given),
    }
}

fn with_scalar(dtype: Dtype, scalar: Scalar) -> Dtype {
    Dtype::new(scalar, Form::Vector(dtype.components() as u8)).unwrap_or(dtype)
}

/// Whether two leaves differ only in their indices, as `lights[0].color` and `lights[3].color` do.
fn is_same_member(a: &Leaf, b: &Leaf) -> bool {
    let names = |leaf: &'_ Leaf| leaf.path.split(['[', ']']).step_by(2).map(str::to_owned).collect::<Vec<_>>();
    std::ptr::eq(a.field, b.field) && names(a) == names(b)
}
