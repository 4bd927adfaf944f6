//! How `static` tells whether a function and its arguments are those of the last frame.

use std::ffi::c_void;
use std::hash::{DefaultHasher, Hash, Hasher};

use mlua::{Function, Value};

use super::handle;
use super::meter::Meter;
use crate::item::Kind;

const MAX_DEPTH: usize = 32;
/// Bytes that are hashed in the time of one instruction.
const BYTES_PER_INSTRUCTION: usize = 64;

/// What tells a function from others, and is the same for every closure of it.
pub(super) fn place(meter: &Meter, function: &Function) -> mlua::Result<String> {
    let info = function.info();
    match (info.what, info.line_defined, info.last_line_defined) {
        ("Lua", Some(first), Some(last)) if first < last => Ok(format!("{:?} {first} {last}", info.source)),
        // One line can hold several functions, which only their code tells apart.
        ("Lua", ..) => {
            let code = function.dump(true);
            meter.work(code.len() / BYTES_PER_INSTRUCTION)?;
            Ok(format!("{:x}", hash(code)))
        }
        _ => Ok(format!("{:p}", function.to_pointer())),
    }
}

/// A hash of values by their contents.
pub(super) fn signature(meter: &Meter, values: &[Value]) -> mlua::Result<i64> {
    let hashes = values.iter().map(|value| contents(meter, value, &mut Vec::new()));
    Ok(hash(hashes.collect::<mlua::Result<Vec<u64>>>()?) as i64)
}

fn contents(meter: &Meter, value: &Value, open_tables: &mut Vec<*const c_void>) -> mlua::Result<u64> {
    let data = |bytes: &[u8]| meter.work(bytes.len() / BYTES_PER_INSTRUCTION).map(|()| hash(bytes));
    let numbers = |it: &spg_abi::Numbers| data(it.bytes()).map(|bytes| hash((it.dtype(), it.is_array(), bytes)));
    let item = handle::item(value);
    let contents = match (item.as_deref().map(|item| &item.kind), value) {
        (Some(Kind::Input { name, description, .. }), _) => hash((name, description)),
        (Some(Kind::Value(constant)), _) => numbers(&constant.numbers)?,
        (Some(Kind::ValueInput { value, .. }), _) => match value {
            spg_abi::Value::Numbers(value) => numbers(value)?,
            spg_abi::Value::Token(text) => data(text.as_bytes())?,
            spg_abi::Value::Asset { path, bytes } => hash((path, data(bytes.as_deref().unwrap_or_default())?)),
        },
        (Some(Kind::Upload(upload)), _) => hash((upload.values.description(), data(&upload.values.bytes)?)),
        (Some(Kind::Described { .. } | Kind::Assigned { .. }), _) => {
            hash(item.as_ref().map(|item| (item.to_string(), item.description())))
        }
        (_, Value::Boolean(boolean)) => hash(boolean),
        (_, Value::Integer(integer)) => hash(integer),
        (_, Value::Number(float)) => hash(float.to_bits()),
        (_, Value::String(text)) => data(&text.as_bytes())?,
        (_, Value::Function(function)) => hash(place(meter, function)?),
        (_, Value::Table(table)) if open_tables.len() < MAX_DEPTH && !open_tables.contains(&table.to_pointer()) => {
            open_tables.push(table.to_pointer());
            // A sum, because the order of a table's entries is arbitrary.
            let mut sum = 0_u64;
            table.for_each(|key: Value, entry: Value| {
                meter.work(2)?;
                sum = sum
                    .wrapping_add(hash((contents(meter, &key, open_tables)?, contents(meter, &entry, open_tables)?)));
                Ok(())
            })?;
            open_tables.pop();
            // A prim is an empty table that only its metatable tells from another.
            hash((sum, table.metatable().filter(|_| table.is_empty()).map(|metatable| metatable.to_pointer())))
        }
        _ => hash(value.to_pointer()),
    };
    Ok(hash((value.type_name(), contents)))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
