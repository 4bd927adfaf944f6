//! Reads the arguments of the functions of `cuda` and `slang`. All access is raw, so no script runs meanwhile.

use std::sync::Arc;

use mlua::{Table, Value};
use spg_abi::{Dtype, Number};

use super::handle;
use super::meter::Meter;
use super::typed_numbers::TypedNumbers;
use crate::item::{Item, Kind, Layout};
use crate::source::decode;

/// How deep lists of numbers may nest: an array of matrices given by rows, and a little more.
pub(super) const MAX_NESTING: usize = 8;

/// The arguments of one call.
pub(super) struct Arguments<'a> {
    pub(super) meter: &'a Meter,
    pub(super) values: &'a [Value],
    pub(super) typed: &'a TypedNumbers,
}

pub(super) fn expected(what: impl std::fmt::Display, found: &Value) -> mlua::Error {
    mlua::Error::runtime(format!("expected {what}, but got {}", describe(found)))
}

/// Puts a function's name in front of its error.
pub(super) fn in_function(name: impl std::fmt::Display, error: mlua::Error) -> mlua::Error {
    match (name.to_string(), error) {
        (name, mlua::Error::RuntimeError(text)) if !name.is_empty() => mlua::Error::runtime(format!("{name}: {text}")),
        (_, error) => error,
    }
}

pub(super) fn describe(value: &Value) -> String {
    match (value, handle::item(value), handle::dtype(value)) {
        (_, Some(item), _) => item.to_string(),
        (_, _, Some(dtype)) => format!("the dtype `{dtype}`"),
        (Value::Nil, ..) => "nil".to_owned(),
        (Value::Boolean(boolean), ..) => boolean.to_string(),
        (Value::Integer(integer), ..) => format!("the number {integer}"),
        (Value::Number(float), ..) => format!("the number {float:?}"),
        (Value::String(text), ..) => format!("the string \"{:.40}\"", decode(&text.as_bytes())),
        _ => format!("a {}", value.type_name()),
    }
}

/// A table of the script's own.
pub(super) fn plain_table(value: &Value) -> Option<&Table> {
    value.as_table().filter(|_| handle::item(value).is_none())
}

pub(super) fn dtype(value: &Value) -> mlua::Result<Dtype> {
    handle::dtype(value).ok_or_else(|| expected("a dtype such as `cuda.float` or `slang.uchar4`", value))
}

impl Arguments<'_> {
    /// The argument at `index`, or nil.
    pub(super) fn get(&self, index: usize) -> &Value {
        static NIL: Value = Value::Nil;
        self.values.get(index).unwrap_or(&NIL)
    }

    pub(super) fn at_most(&self, count: usize) -> mlua::Result<()> {
        match self.values.iter().skip(count).find(|value| !value.is_nil()) {
            Some(extra) => Err(expected(format_args!("nothing after argument {count}"), extra)),
            None => Ok(()),
        }
    }

    /// Adds the numbers in a number, a boolean, a value, or nested lists of them.
    pub(super) fn numbers(&self, value: &Value, into: &mut Vec<Number>) -> mlua::Result<()> {
        self.nested_numbers(value, into, 0)
    }

    fn nested_numbers(&self, value: &Value, into: &mut Vec<Number>, depth: usize) -> mlua::Result<()> {
        match value {
            Value::Integer(integer) => into.push(Number::Integer((*integer).into())),
            Value::Number(float) => into.push(Number::Float(*float)),
            Value::Boolean(boolean) => into.push(Number::Integer((*boolean).into())),
            _ => match (handle::item(value).as_deref().map(|item| &item.kind), value) {
                (Some(Kind::Value(crate::item::Constant { numbers, .. })), _)
                | (Some(Kind::ValueInput { value: spg_abi::Value::Numbers(numbers), .. }), _) => {
                    self.meter.work(numbers.components().len())?;
                    into.extend(numbers.components());
                }
                (Some(Kind::ValueInput { name, .. }), _) => {
                    let cause = format!("expected a number, but value input `{name}` is text");
                    return Err(mlua::Error::runtime(format!("{cause}; write numbers as `0.5`, `1,2,3` or `true`")));
                }
                (None, Value::Table(list)) if depth < MAX_NESTING => {
                    self.each(list, |entry| self.nested_numbers(&entry, into, depth + 1))?;
                }
                _ => return Err(expected("a number or a value input", value)),
            },
        }
        Ok(())
    }

    /// Visits the entries of a list that has no gaps.
    pub(super) fn each(&self, list: &Table, mut visit: impl FnMut(Value) -> mlua::Result<()>) -> mlua::Result<()> {
        let length = list.raw_len();
        self.meter.work(length.max(1))?;
        (1..=length).try_for_each(|index| match list.raw_get(index)? {
            Value::Nil => Err(mlua::Error::runtime(format!("entry {index} of the list is nil"))),
            entry => visit(entry),
        })
    }

    /// A count: fractions truncate.
    pub(super) fn size(&self, what: &str, value: &Value) -> mlua::Result<usize> {
        let mut numbers = Vec::new();
        if value.is_number() || value.is_integer() || handle::item(value).is_some() {
            self.numbers(value, &mut numbers)?;
        }
        match numbers[..] {
            [Number::Integer(integer)] if integer >= 0 => Ok(usize::try_from(integer).unwrap_or(usize::MAX)),
            [Number::Float(float)] if float >= 0.0 && float.is_finite() => Ok(float as usize),
            _ => Err(expected(format_args!("a number of 0 or more for {what}"), value)),
        }
    }

    pub(super) fn sizes(&self, what: &str, value: &Value) -> mlua::Result<Vec<usize>> {
        let list = plain_table(value).ok_or_else(|| expected(format_args!("a list of numbers for {what}"), value))?;
        let mut sizes = Vec::new();
        self.entries(what, list, |entry| self.size(what, entry).map(|size| sizes.push(size)))?;
        Ok(sizes)
    }

    /// The items in a list, such as `args`, as `read` finds them.
    pub(super) fn items(
        &self,
        what: &str,
        advice: &str,
        value: &Value,
        read: impl Fn(&Value) -> mlua::Result<Option<Arc<Item>>>,
    ) -> mlua::Result<Vec<Arc<Item>>> {
        let list = plain_table(value).ok_or_else(|| expected(format_args!("a list for {what}"), value))?;
        let mut items = Vec::new();
        self.entries(what, list, |entry| {
            let refusal = || format!("entry {} of {what} is {}; {advice}", items.len() + 1, describe(entry));
            let item = read(entry)?.ok_or_else(|| mlua::Error::runtime(refusal()))?;
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }

    /// Visits a short list's entries, nil ones included, and refuses named ones: either would shift the rest.
    pub(super) fn entries(
        &self,
        what: &str,
        list: &Table,
        mut visit: impl FnMut(&Value) -> mlua::Result<()>,
    ) -> mlua::Result<()> {
        let mut length = 0;
        list.for_each(|key: Value, _: Value| {
            match key {
                Value::Integer(index @ 1..) => length = length.max(index),
                _ => return Err(expected(format_args!("only positions from 1 as the keys of {what}"), &key)),
            }
            self.meter.work(1)
        })?;
        (1..=length).try_for_each(|index| visit(&list.raw_get(index)?))
    }

    /// An offset, `{offset, strides}` or `{offset, order, stride}`, by name or by position.
    pub(super) fn layout(&self, value: &Value) -> mlua::Result<Option<Layout>> {
        let optional = |what, value: Value| (!value.is_nil()).then(|| self.size(what, &value)).transpose();
        let Some(table) = plain_table(value) else {
            return Ok(optional("an offset", value.clone())?
                .map(|offset| Layout { offset: Some(offset), ..Layout::default() }));
        };
        self.known_fields(table, &["offset", "strides", "order", "stride"])?;
        let field =
            |name: &str, position: Value| table.raw_get(name).map(|it: Value| if it.is_nil() { position } else { it });
        let second: Value = table.raw_get(2)?;
        let is_order = second.is_string();
        let (strides, order) = if is_order { (Value::Nil, second) } else { (second, Value::Nil) };
        let (strides, order) = (field("strides", strides)?, field("order", order)?);
        Ok(Some(Layout {
            offset: optional("`offset`", field("offset", table.raw_get(1)?)?)?,
            strides: match strides {
                Value::Nil => Vec::new(),
                Value::Integer(_) | Value::Number(_) => vec![self.size("`strides`", &strides)?],
                _ => self.sizes("`strides`", &strides)?,
            },
            is_row_major: choice("`order`", &order, &[("row_major", true), ("column_major", false)])?,
            stride: optional("`stride`", field("stride", table.raw_get(3)?)?)?,
        }))
    }

    /// The string keys of `table` that are not `known`.
    pub(super) fn unknown_fields(&self, table: &Table, known: &[&str]) -> mlua::Result<Vec<String>> {
        let mut unknown = Vec::new();
        table.for_each(|key: Value, _: Value| {
            if let Some(key) =
                key.as_string().filter(|key| !known.iter().any(|known| *key == known) && unknown.len() < 8)
            {
                unknown.push(format!("{:.100}", decode(&key.as_bytes())));
            }
            self.meter.work(1)
        })?;
        unknown.sort();
        Ok(unknown)
    }

    pub(super) fn known_fields(&self, table: &Table, known: &[&str]) -> mlua::Result<()> {
        match self.unknown_fields(table, known)?.first() {
            Some(name) => {
                Err(mlua::Error::runtime(format!("there is no field `{name}`; use {}", crate::report::list(known))))
            }
            None => Ok(()),
        }
    }
}

/// The option that a string names, or `None` for nil.
pub(super) fn choice<T: Copy>(what: &str, value: &Value, options: &[(&str, T)]) -> mlua::Result<Option<T>> {
    match options.iter().find(|(name, _)| value.as_string().is_some_and(|text| text == name)) {
        Some((_, option)) => Ok(Some(*option)),
        None if value.is_nil() => Ok(None),
        None => Err(expected(
            format_args!("one of {} for {what}", crate::report::list(options.iter().map(|it| it.0))),
            value,
        )),
    }
}
