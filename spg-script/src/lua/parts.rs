//! A script's own tables as structs, arrays and constants.

use std::sync::Arc;

use mlua::{Table, Value};
use spg_abi::Number;

use super::arguments::{Arguments, MAX_NESTING, expected, plain_table};
use super::handle;
use crate::item::{Item, Kind, Part};
use crate::source::decode;

/// What one entry counts as, in instructions.
const ENTRY_COST: usize = 8;
/// The longest name of a member or a variant.
const MAX_NAME: usize = 1000;

impl Arguments<'_> {
    /// A function's result, an input or a table.
    pub(super) fn item_or_table(&self, value: &Value) -> mlua::Result<Option<Arc<Item>>> {
        match plain_table(value) {
            Some(_) => Ok(Some(Item::given(Kind::Table(self.part(value, 0)?)))),
            None => Ok(handle::item(value)),
        }
    }

    /// A table's entries by name, or none for nil.
    pub(super) fn members(&self, what: &str, value: &Value) -> mlua::Result<Vec<(String, Part)>> {
        match plain_table(value).map(|_| self.part(value, 0)).transpose()? {
            Some(Part::Members(members)) => Ok(members),
            Some(Part::List(list)) if list.is_empty() => Ok(Vec::new()),
            None if value.is_nil() => Ok(Vec::new()),
            _ => Err(expected(format_args!("values by name for {what}"), value)),
        }
    }

    pub(super) fn part(&self, value: &Value, depth: usize) -> mlua::Result<Part> {
        self.meter.work(ENTRY_COST)?;
        match (value, handle::item(value)) {
            (_, Some(item)) => self.item_part(item, value, depth),
            (Value::Integer(integer), _) => Ok(Part::Number(Number::Integer((*integer).into()))),
            (Value::Number(float), _) => Ok(Part::Number(Number::Float(*float))),
            (Value::Boolean(boolean), _) => Ok(Part::Number(Number::Integer((*boolean).into()))),
            (Value::String(_), _) => self.name(value).map(|name| Part::Name(name.into())),
            (Value::Table(table), _) if depth < MAX_NESTING => self.table(table, depth + 1),
            (Value::Table(_), _) => Err(too_deep()),
            _ => Err(not_a_part(value)),
        }
    }

    fn item_part(&self, item: Arc<Item>, value: &Value, depth: usize) -> mlua::Result<Part> {
        match &item.kind {
            Kind::Table(table) => {
                let mut deepest = 0;
                table.walk(depth, &mut |_, depth| deepest = deepest.max(depth));
                self.meter.work(table.bytes() / ENTRY_COST)?;
                if deepest > MAX_NESTING { Err(too_deep()) } else { Ok(table.clone()) }
            }
            Kind::Bound(bound) if matches!(bound.resource.kind, Kind::Table(_)) => Err(not_a_part(value)),
            Kind::Block(_) | Kind::Group { .. } | Kind::Launch(_) => Err(not_a_part(value)),
            _ => Ok(Part::Item(item)),
        }
    }

    fn table(&self, table: &Table, depth: usize) -> mlua::Result<Part> {
        let (mut listed, mut members) = (Vec::new(), Vec::new());
        table.for_each(|key: Value, value: Value| {
            match key {
                Value::Integer(index) => listed.push((index, self.part(&value, depth)?)),
                _ => members.push((self.name(&key)?, self.part(&value, depth)?)),
            }
            Ok(())
        })?;
        listed.sort_by_key(|(index, _)| *index);
        members.sort_by(|a, b| a.0.cmp(&b.0));
        match (members.first(), (1..).zip(&listed).find(|(position, (index, _))| position != index)) {
            (Some(_), _) if listed.is_empty() => Ok(Part::Members(members)),
            (Some((name, _)), _) => {
                Err(mlua::Error::runtime(format!("a table has both a list and the name `{name}`; use one of the two")))
            }
            (None, Some((position, _))) => Err(mlua::Error::runtime(format!("entry {position} of the list is nil"))),
            (None, None) => Ok(Part::List(listed.into_iter().map(|(_, part)| part).collect())),
        }
    }

    fn name(&self, value: &Value) -> mlua::Result<String> {
        let text = value.as_string().map(mlua::LuaString::as_bytes).filter(|text| text.len() <= MAX_NAME);
        let text = text.ok_or_else(|| expected("a name", value))?;
        self.meter.work(text.len())?;
        Ok(decode(&text))
    }
}

fn too_deep() -> mlua::Error {
    mlua::Error::runtime(format!("tables may lie up to {MAX_NESTING} deep in each other; does one hold itself?"))
}

fn not_a_part(value: &Value) -> mlua::Error {
    expected("a number, a name, a value, a binder or a table", value)
}
