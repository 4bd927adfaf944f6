//! Values, from whole structs down to single numbers.

use std::borrow::Cow;

use spg_abi::rules::{self, Rule};
use spg_abi::{Class, Form, Number, ResourceKind, Sampling, Scalar, StructType, Type};
use spg_ptx::analysis::Role;

use super::checker::{Checker, list};
use super::place::Place;
use crate::named::argument::{Argument, Given};
use crate::named::values::{Values, scatter};

impl<'a> Checker<'_, 'a> {
    /// Checks one argument, and writes it into `data`.
    pub(super) fn fill(&mut self, place: &Place, argument: &Argument<'a>, data: &mut [u8]) {
        match (&argument.given, place.ty) {
            (Given::Skipped, _) => {}
            (_, Type::Resource(declared)) => self.resource(place, declared, argument, data),
            (Given::Resource(..), Type::Struct(structure)) if is_combined_sampler(structure) => {
                let [mut texture, mut sampler] = [argument.clone(), argument.clone()];
                texture.remarks.sampling = Sampling::default();
                sampler.given = Given::Sampler;
                self.fill(place, &Given::List(vec![texture, sampler]).into(), data);
            }
            (Given::Resource(..), _) => self.undeclared_resource(place, argument, data),
            (Given::Values(Values { is_array: true, .. }), Type::Vector { .. } | Type::Opaque { .. })
                if argument.remarks.role == Some(Role::Pointer) =>
            {
                self.undeclared_resource(place, argument, data);
            }
            (Given::List(_) | Given::Members(_), Type::Struct(structure)) => {
                let members = structure.fields.iter().map(|field| place.member(field));
                self.fields(Some(place), members, argument, data);
            }
            (Given::List(parts), Type::Opaque { size, .. }) if place.is_bare() => {
                self.bare_struct(place, argument, parts, &mut data[place.offset..][..*size]);
            }
            (Given::List(parts), _) => self.elements(place, argument, parts, data),
            (Given::Values(values), ty) if !ty.holds_resources() => self.values(place, argument, values, data),
            (Given::Number(_) | Given::Name(_), Type::Enum(_)) => self.variant(place, argument, data),
            (Given::Number(number), Type::Vector { scalar, lanes: 1, .. }) => {
                self.allows(place, argument, rules::write_exactly(*number, *scalar, &mut data[place.offset..]));
            }
            _ => self.wrong_kind(place, argument),
        }
    }

    /// Fills a struct's members or, with no `whole`, the kernel's parameters.
    pub(super) fn fields<'p>(
        &mut self,
        whole: Option<&Place>,
        fields: impl ExactSizeIterator<Item = Place<'p>> + Clone,
        argument: &Argument<'a>,
        data: &mut [u8],
    ) {
        let noun = if whole.is_some() { "member" } else { "argument" };
        match &argument.given {
            Given::Members(members) => self.by_name(whole, noun, fields, members, argument.remarks.line, data),
            Given::List(parts) if parts.len() == fields.len() => {
                fields.zip(parts).for_each(|(field, part)| self.fill(&field, part, data));
            }
            // Matching the rest by position would only repeat this mistake in other words.
            Given::List(parts) => {
                let expected = format!("{} {noun}{}", fields.len(), if fields.len() == 1 { "" } else { "s" });
                let declarations: Vec<&str> = fields.map(|place| &*place.field.declaration).collect();
                let fix = format!("give one for each of ({})", declarations.join(", "));
                let violation = Rule::ArgumentCount.broken(expected, parts.len(), fix);
                self.allows_at(whole, argument.remarks.line, Err(violation));
            }
            _ => unreachable!("only lists and members have fields"),
        }
    }

    fn by_name<'p>(
        &mut self,
        whole: Option<&Place>,
        noun: &str,
        fields: impl Iterator<Item = Place<'p>> + Clone,
        members: &[(String, Argument<'a>)],
        line: u32,
        data: &mut [u8],
    ) {
        let names = || fields.clone().map(|field| field.name());
        let is_given = |name: &Cow<str>| members.iter().any(|(given, _)| given == name);
        for (index, (name, _)) in members.iter().enumerate() {
            let violation = if members[..index].iter().any(|(earlier, _)| earlier == name) {
                Rule::ArgumentCount.broken(format!("one {noun} `{name}`"), "two", "remove one")
            } else if !names().any(|known| known == *name) {
                let fix = match names().find(|known| !is_given(known)) {
                    Some(missing) => format!("remove it, or call it `{missing}`"),
                    None => "remove it".to_owned(),
                };
                Rule::ArgumentCount.broken(format!("one of {}", list(names())), format!("`{name:.100}`"), fix)
            } else {
                continue;
            };
            self.allows_at(whole, line, Err(violation));
            return;
        }
        for field in fields.clone() {
            let name = field.name();
            let Some((_, member)) = members.iter().find(|(given, _)| *given == name) else {
                let fix = format!("add {}", list(names().filter(|name| !is_given(name))));
                let violation = Rule::ArgumentCount.broken(format!("`{}`", field.ty), "nothing", fix);
                self.allows_at(Some(&field), line, Err(violation));
                return;
            };
            self.fill(&field, member, data);
        }
    }

    /// Fills an array, a vector, or a matrix by its rows.
    fn elements(&mut self, place: &Place, argument: &Argument<'a>, parts: &[Argument<'a>], data: &mut [u8]) {
        let vector = |scalar, lanes, lane_size| Cow::Owned(Type::Vector { scalar, lanes, lane_size });
        let (element, length, stride) = match *place.ty {
            Type::Array { ref element, length, stride } => (Cow::Borrowed(&**element), length, stride),
            Type::Vector { scalar, lanes: lanes @ 2.., lane_size } => (vector(scalar, 1, lane_size), lanes, lane_size),
            Type::Matrix { scalar, rows, columns, row_stride, column_stride } => {
                (vector(scalar, columns, column_stride), rows, row_stride)
            }
            _ => return self.wrong_kind(place, argument),
        };
        // A flat list holds all the numbers of one element after another.
        if parts.len() > length && place.ty.uniform_scalars().is_some_and(|(_, count)| count == parts.len()) {
            let row = |row: &[_]| Argument { given: Given::List(row.to_vec()), remarks: argument.remarks.clone() };
            let rows: Vec<_> = parts.chunks(parts.len() / length).map(row).collect();
            return self.elements(place, argument, &rows, data);
        }
        if parts.len() != length {
            let is_short = parts.len() < length && matches!(place.ty, Type::Array { .. }) && !element.holds_resources();
            let rule = if is_short { Rule::ShortArray } else { Rule::ValueType };
            let violation = rule.broken(format!("{length} of `{element}`"), parts.len(), "give one for each");
            if !self.allows(place, argument, Err(violation)) {
                return;
            }
        }
        for (index, part) in parts.iter().enumerate() {
            self.fill(&place.element(index, &element, stride), part, data);
        }
    }

    /// Lays out typed members as C does, where compiled code tells no more of a struct than its size.
    fn bare_struct(&mut self, place: &Place, argument: &Argument, parts: &[Argument], data: &mut [u8]) {
        let (mut end, mut widest) = (0_usize, 1);
        for part in parts {
            let Given::Values(values @ Values { is_typed: true, dtype, .. }) = &part.given else {
                let fix = "give each member its dtype, since the compiled code does not show it";
                self.mismatch(place, part, Rule::ValueType, fix);
                return;
            };
            let is_whole = matches!(dtype.form(), Form::Vector(2 | 4));
            let alignment = if is_whole { dtype.size().min(16) } else { dtype.scalar().size() };
            let start = end.next_multiple_of(alignment);
            end = start.saturating_add(values.description().bytes()).min(data.len() + 1);
            widest = widest.max(alignment);
            if let Some(member) = data.get_mut(start..end) {
                member.copy_from_slice(&values.contents());
            }
        }
        if end.next_multiple_of(widest) != data.len() {
            self.mismatch(place, argument, Rule::ValueType, format!("give members that take {} bytes", data.len()));
        }
    }

    fn values(&mut self, place: &Place, argument: &Argument, values: &Values, data: &mut [u8]) {
        let scalar = place.ty.uniform_scalars().map(|(scalar, _)| scalar);
        // As the bits of a `bfloat16`, these would all be next to nothing.
        let is_meant_as_number = (scalar, values.dtype.scalar()) == (Some(Scalar::Bfloat16), Scalar::Ushort)
            && values.numbers().all(|number| number.to_f64() < 128.0);
        if is_meant_as_number {
            self.mismatch(place, argument, Rule::RawBits, "pass it as `bfloat16`; its number is taken, not its bits");
        }
        let values = Values { is_typed: values.is_typed && !is_meant_as_number, ..values.clone() };
        let Some(values) = self.typed(place, argument, &values, scalar) else { return };
        let verdict = match values.is_array {
            true => rules::check_array(place.ty, values.dtype, values.description().count()),
            false => rules::check_bits(place.ty, values.dtype, &values.bytes),
        };
        if !self.allows(place, argument, verdict) {
            return;
        }
        match scalar {
            Some(_) => scatter(place.ty, &mut values.components(), &mut data[place.offset..]),
            None => data[place.offset..][..place.ty.size()].copy_from_slice(&values.contents()),
        }
    }

    /// Numbers that have no type yet take `scalar`, if they fit.
    pub(super) fn typed(
        &mut self,
        place: &Place,
        argument: &Argument,
        values: &Values,
        scalar: Option<Scalar>,
    ) -> Option<Values> {
        let Some(scalar) = scalar.filter(|_| !values.is_typed) else { return Some(values.clone()) };
        values.converted(scalar).map_err(|violation| self.allows(place, argument, Err(violation))).ok()
    }

    fn variant(&mut self, place: &Place, argument: &Argument, data: &mut [u8]) {
        let Type::Enum(declared) = place.ty else { return };
        let is_unsigned = declared.scalar.class() == Class::Unsigned;
        let number = |bits: i64| Number::Integer(if is_unsigned { (bits as u64).into() } else { bits.into() });
        let is_it = |(name, bits): &&(String, i64)| match &argument.given {
            Given::Name(given) => **given == **name,
            Given::Number(given) => *given == number(*bits),
            _ => false,
        };
        match declared.variants.iter().find(is_it) {
            Some((_, bits)) => {
                self.allows(
                    place,
                    argument,
                    rules::write_exactly(number(*bits), declared.scalar, &mut data[place.offset..]),
                );
            }
            None => {
                let names = list(declared.variants.iter().map(|(name, _)| name));
                let fix = format!("use one of {names}, or a value of the type `{}`", declared.scalar.name());
                self.mismatch(place, argument, Rule::ValueType, fix);
            }
        }
    }
}

/// Whether it is a `Sampler2D` or its like: a texture and a sampler in one descriptor.
fn is_combined_sampler(structure: &StructType) -> bool {
    let [first, second] = &structure.fields[..] else { return false };
    let (Type::Resource(texture), Type::Resource(sampler)) = (&first.ty, &second.ty) else { return false };
    sampler.kind == ResourceKind::Sampler && texture.descriptor == sampler.descriptor
}
