//! Launches, their blocks and groups, and the end of a call.

use std::sync::Arc;

use mlua::{Table, Value};
use spg_abi::Language;

use super::arguments::{Arguments, describe, expected, plain_table};
use super::handle;
use crate::item::{Call, Item, Kind, Launch, Role};
use crate::report::nearest;
use crate::source::decode;

const WRAP_ARGUMENT: &str = "wrap a number in a dtype, as `cuda.int(n)`, and a resource in a binder";
const WRAP_BINDING: &str = "wrap a resource in a binder, and put values in `slang.ParameterBlock`";

/// `cuda.kernel{args, block, grid, sharedMemSize, constants}`
pub(super) fn kernel(call: &Arguments) -> mlua::Result<Kind> {
    let (table, launch) = launch(call, Language::Cuda, &["args", "block", "grid", "sharedMemSize", "constants"])?;
    if table.raw_len() > 0 {
        return Err(mlua::Error::runtime("expected the kernel's arguments in `args = { .. }`, but got them bare"));
    }
    let shared_bytes = match table.raw_get("sharedMemSize")? {
        Value::Nil => 0,
        bytes => call.size("`sharedMemSize`", &bytes)?,
    };
    let (block, grid) = (sides(call, table, "block")?, sides(call, table, "grid")?);
    Ok(Kind::Launch(Launch { block, grid, shared_bytes, ..launch }))
}

/// `slang.compute{groups..., bind, numthreads, grid, stage, constants}`
pub(super) fn compute(call: &Arguments) -> mlua::Result<Kind> {
    let (table, launch) = launch(call, Language::Slang, &["bind", "numthreads", "grid", "stage", "constants"])?;
    let stage: Value = table.raw_get("stage")?;
    if !(stage.is_nil() || stage.as_string().is_some_and(|stage| stage == "compute")) {
        return Err(expected("\"compute\" for `stage`; rays have `slang.rayQuery` and `slang.traceRays`", &stage));
    }
    let mut groups = Vec::new();
    call.each(table, |entry| {
        let group = handle::item(&entry).filter(|item| matches!(item.kind, Kind::Group { .. }));
        groups.push(group.ok_or_else(|| expected("`bind = { .. }` or groups from `slang.bind`", &entry))?);
        Ok(())
    })?;
    if !groups.is_empty() && !launch.arguments.is_empty() {
        return Err(mlua::Error::runtime("expected a flat `bind` list or groups from `slang.bind`, but got both"));
    }
    let (block, grid) = (sides(call, table, "numthreads")?, sides(call, table, "grid")?);
    Ok(Kind::Launch(Launch { groups, block, grid, ..launch }))
}

/// What the languages share. `fields` starts with their name for the arguments.
pub(super) fn launch<'a>(
    call: &'a Arguments,
    language: Language,
    fields: &[&'static str],
) -> mlua::Result<(&'a Table, Launch)> {
    call.at_most(1)?;
    let table = plain_table(call.get(0)).ok_or_else(|| expected("a table", call.get(0)))?;
    let arguments = match (table.raw_get(fields[0])?, language) {
        (Value::Nil, _) => Vec::new(),
        (list, Language::Cuda) => call.items("`args`", WRAP_ARGUMENT, &list, |entry| call.item_or_table(entry))?,
        (list, Language::Slang) => bindings(call, "`bind`", &list)?,
    };
    let constants = call.members("`constants`", &table.raw_get("constants")?)?;
    let with_nearest = |name: String| {
        let guess = nearest(&name, fields.iter().copied()).unwrap_or_default();
        (name, guess)
    };
    let unknown_fields = call.unknown_fields(table, fields)?.into_iter().map(with_nearest).collect();
    let (block, grid, groups, rays, shared_bytes) = Default::default();
    Ok((table, Launch { language, arguments, groups, constants, block, grid, shared_bytes, rays, unknown_fields }))
}

fn bindings(call: &Arguments, what: &str, list: &Value) -> mlua::Result<Vec<Arc<Item>>> {
    call.items(what, WRAP_BINDING, list, |entry| Ok(handle::item(entry)))
}

fn sides(call: &Arguments, table: &Table, field: &str) -> mlua::Result<Option<[usize; 3]>> {
    let value: Value = table.raw_get(field)?;
    if value.is_nil() {
        return Ok(None);
    }
    match call.sizes(&format!("`{field}`"), &value)?[..] {
        [x] => Ok(Some([x, 1, 1])),
        [x, y] => Ok(Some([x, y, 1])),
        [x, y, z] => Ok(Some([x, y, z])),
        ref other => {
            Err(mlua::Error::runtime(format!("expected 1 to 3 entries in `{field}`, but got {}", other.len())))
        }
    }
}

/// `slang.ParameterBlock(values...)`
pub(super) fn block(call: &Arguments) -> mlua::Result<Kind> {
    let advice = "wrap a number in a dtype, as `slang.float(x)`";
    if let [list] = call.values
        && plain_table(list).is_some_and(|list| list.raw_len() > 0 || list.is_empty())
    {
        return call.items("the block", advice, list, |entry| call.item_or_table(entry)).map(Kind::Block);
    }
    let value = |(index, value)| {
        let refusal = || format!("value {} is {}; {advice}", index + 1_usize, describe(value));
        call.item_or_table(value)?.ok_or_else(|| mlua::Error::runtime(refusal()))
    };
    call.values.iter().enumerate().map(value).collect::<mlua::Result<_>>().map(Kind::Block)
}

/// `slang.bind(list [, space])`
pub(super) fn group(call: &Arguments) -> mlua::Result<Kind> {
    call.at_most(2)?;
    let space = match *call.get(1) {
        Value::Nil => None,
        Value::Integer(space @ 0..=0xffff) => Some(space as u32),
        Value::Number(space @ 0.0..=65535.0) if space.fract() == 0.0 => Some(space as u32),
        ref other => return Err(expected("a whole number from 0 for the space", other)),
    };
    Ok(Kind::Group { entries: bindings(call, "the group", call.get(0))?, space })
}

/// `assign(name, resource, order)`: what an assignment to `outputs` or `self.memory` stores.
pub(super) fn assign(call: &Arguments, role: Role) -> mlua::Result<Kind> {
    assigned(role, call.get(0), call.get(1), call.get(2).as_integer().unwrap_or(i64::MAX))
}

fn assigned(role: Role, name: &Value, value: &Value, order: i64) -> mlua::Result<Kind> {
    let text = name.as_string().map(mlua::LuaString::as_bytes).filter(|text| text.len() <= 1000);
    let name = decode(&text.ok_or_else(|| expected(format_args!("a name for the {role}"), name))?);
    let is_resource =
        |item: &Arc<Item>| matches!(item.kind, Kind::Described { .. } | Kind::Upload(_) | Kind::Input { .. });
    let resource = handle::item(value).map(|item| item.origin().clone()).filter(is_resource).ok_or_else(|| {
        expected(format_args!("the result of `image` or `empty`, or an input to copy, for {role} `{name}`"), value)
    })?;
    Ok(Kind::Assigned { role, name: name.into(), order, resource })
}

/// `finish(launch, outputs, memory, stateful)`
pub(super) fn finish(call: &Arguments) -> mlua::Result<Kind> {
    let launch = handle::item(call.get(0)).filter(|item| matches!(item.kind, Kind::Launch(_))).ok_or_else(|| {
        expected("the function to return a launch, from `cuda.kernel` or `slang.compute`", call.get(0))
    })?;
    let mut entries = Vec::new();
    for (role, table) in [(Role::Output, call.get(1)), (Role::Memory, call.get(2))] {
        plain_table(table).ok_or_else(|| expected("a table for `self.memory`", table))?.for_each(
            |name: Value, value: Value| {
                call.meter.work(super::meter::CALL_COST)?;
                // An entry that was assigned twice did not go through `assign` the second time, and goes by its line.
                let (line, order) = handle::item(&value).map_or((0, 0), |item| match item.kind {
                    Kind::Assigned { order, .. } => (item.line, order),
                    _ => (item.line, 0),
                });
                let mut kind = assigned(role, &name, &value, order)?;
                // If it was then given another entry, that one now stands for both.
                if let (Kind::Assigned { name, resource, .. }, Some(other)) = (&mut kind, handle::item(&value))
                    && order != 0
                    && !other.is_entry(role, name)
                {
                    *resource = other;
                }
                entries.push((order, Arc::new(Item { kind, line, _charge: None })));
                Ok(())
            },
        )?;
    }
    let by_line = entries.iter().any(|(order, _)| *order == 0);
    entries.sort_by_cached_key(|(order, item)| (if by_line { item.line } else { 0 }, *order, item.to_string()));
    let all_stateful = !matches!(call.get(3), Value::Nil | Value::Boolean(false));
    Ok(Kind::Call(Call { launch, assigned: entries.into_iter().map(|(_, item)| item).collect(), all_stateful }))
}
