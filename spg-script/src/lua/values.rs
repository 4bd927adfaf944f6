//! Constructors and uploads.

use std::sync::Arc;

use mlua::Value as LuaValue;
use spg_abi::{Dtype, Form, Number, Numbers, Sampling, Scalar, Value};

use super::arguments::{self, Arguments, expected, plain_table};
use super::handle;
use super::resources::{bind, buffer_shape};
use crate::item::{Binder, Bound, Constant, Item, Kind, Upload};

/// The host converts this many numbers of a value input in the time of one instruction.
const NUMBERS_PER_INSTRUCTION: usize = 8;

/// `dtype(components... [, layout])` or `uint64(buffer)`
pub(super) fn construct(call: &Arguments) -> mlua::Result<Kind> {
    let dtype = arguments::dtype(call.get(0))?;
    let is_wide = matches!(dtype.scalar(), Scalar::Uint64 | Scalar::Int64);
    let kind = match is_wide && handle::item(call.get(1)).is_some_and(|item| item.description().is_some()) {
        true => bind(&Arguments { values: &call.values[1..], ..*call }, Binder::Address),
        false => constant(call, dtype).map(Kind::Value),
    };
    kind.map_err(|error| arguments::in_function(dtype, error))
}

fn constant(call: &Arguments, dtype: Dtype) -> mlua::Result<Constant> {
    let wanted = dtype.components();
    let (mut numbers, mut next) = (Vec::new(), 1);
    let is_layout = |index: usize| index > 1 && index + 1 == call.values.len() && is_layout_table(call.get(index));
    while next == 1 || (numbers.len() < wanted && next < call.values.len() && !is_layout(next)) {
        call.numbers(call.get(next), &mut numbers)?;
        next += 1;
    }
    if let ([only], Form::Vector(_)) = (&numbers[..], dtype.form()) {
        numbers = vec![*only; wanted];
    }
    let extra = call.values.iter().skip(next + 1).filter(|value| !value.is_nil()).count();
    if numbers.len() != wanted || extra > 0 {
        let found = numbers.len() + if extra > 0 { extra + 1 } else { 0 };
        let advice = if numbers.len() > wanted { "; an array goes in with `array`" } else { "" };
        let plural = if wanted == 1 { "" } else { "s" };
        return Err(mlua::Error::runtime(format!("expected {wanted} number{plural}, but got {found}{advice}")));
    }
    Ok(Constant {
        numbers: converted(call, dtype, false, numbers)?,
        input: input_name(call.get(1)).filter(|_| next == 2),
        layout: call.layout(call.get(next))?,
    })
}

fn converted(call: &Arguments, dtype: Dtype, is_array: bool, numbers: Vec<Number>) -> mlua::Result<Numbers> {
    call.typed.check(call.meter, dtype.scalar(), numbers.iter().copied())?;
    Numbers::collect(dtype, is_array, numbers).map_err(mlua::Error::runtime)
}

/// Tells `{offset = 16}` and `{16, {4, 16}}` from a last list of components.
fn is_layout_table(value: &LuaValue) -> bool {
    let is_number =
        |table: &mlua::Table, index| table.raw_get(index).is_ok_and(|it: LuaValue| it.is_number() || it.is_integer());
    plain_table(value).is_some_and(|table| !(1..=table.raw_len().clamp(1, 2)).all(|index| is_number(table, index)))
}

fn input_name(value: &LuaValue) -> Option<Arc<str>> {
    match &handle::item(value)?.kind {
        Kind::ValueInput { name, .. } => Some(name.clone()),
        _ => None,
    }
}

/// `array(resource, list or value input [, dtype] [, layout])`
pub(super) fn array(call: &Arguments) -> mlua::Result<Kind> {
    let (source, dtype) = (call.get(0), handle::dtype(call.get(1)));
    let layout_at = if dtype.is_some() || call.get(1).is_nil() { 2 } else { 1 };
    call.at_most(layout_at + 1)?;
    let item = handle::item(source);
    let upload = match (item.as_ref().map(|item| (item, &item.kind)), source) {
        (Some((_, Kind::ValueInput { value, .. })), _) => from_value(call, &edited(call, source, value)?, dtype)?,
        (Some((_, Kind::Value(constant))), _) => from_value(call, &Value::Numbers(constant.numbers.clone()), dtype)?,
        (Some((_, Kind::Bound(Bound { binder: Binder::Array, resource, dtype: stated, .. }))), _) => {
            return as_it_is(call, resource, dtype.or(*stated), layout_at);
        }
        // Only a value of a block has a layout. Any other upload may be what an output starts as, and keeps its identity.
        (Some((_, Kind::Upload(upload))), _)
            if !call.get(layout_at).is_nil() && dtype.is_none_or(|dtype| dtype == upload.values.dtype) =>
        {
            upload.clone()
        }
        (Some((item, Kind::Input { .. } | Kind::Described { .. } | Kind::Assigned { .. } | Kind::Upload(_))), _) => {
            return as_it_is(call, item, dtype, layout_at);
        }
        (None, LuaValue::Table(_)) if call.values[1..].iter().all(LuaValue::is_nil) => {
            return call.part(source, 0).map(Kind::Table);
        }
        (None, LuaValue::Table(list)) => from_list(call, list, arguments::dtype(call.get(1))?)?,
        (None, LuaValue::String(text)) => from_text(&text.as_bytes(), dtype)?,
        _ => return Err(expected("a buffer, a list or a value input", source)),
    };
    Ok(Kind::Upload(Upload { input: input_name(source), layout: call.layout(call.get(layout_at))?, ..upload }))
}

fn as_it_is(call: &Arguments, resource: &Arc<Item>, dtype: Option<Dtype>, layout_at: usize) -> mlua::Result<Kind> {
    if !call.get(layout_at).is_nil() {
        return Err(expected("a dtype or nothing after a resource", call.get(layout_at)));
    }
    Ok(Kind::Bound(Bound { binder: Binder::Array, resource: resource.clone(), dtype, sampling: Sampling::default() }))
}

/// A value input with the script's changes to the list in its `value`. Its length stays.
fn edited(call: &Arguments, wrapper: &LuaValue, value: &Value) -> mlua::Result<Value> {
    let list = wrapper.as_table().and_then(|wrapper| wrapper.raw_get::<mlua::Table>("value").ok());
    let (Value::Numbers(original), Some(list)) = (value, list) else { return Ok(value.clone()) };
    let mut numbers = Vec::new();
    call.numbers(&LuaValue::Table(list), &mut numbers)?;
    numbers.resize(original.components().len(), Number::Integer(0));
    Numbers::collect(original.dtype(), original.is_array(), numbers).map(Value::Numbers).map_err(mlua::Error::runtime)
}

fn from_list(call: &Arguments, list: &mlua::Table, dtype: Dtype) -> mlua::Result<Upload> {
    let mut numbers = Vec::new();
    let (mut position, wanted) = (0, dtype.components());
    let mut row = None;
    call.each(list, |entry| {
        let before = numbers.len();
        call.numbers(&entry, &mut numbers)?;
        row = Some(numbers.len() - before).filter(|&found| found > wanted && (position == 0 || row == Some(found)));
        position += 1;
        match numbers.len() - before {
            found if wanted > 1 && found != wanted && plain_table(&entry).is_some() => Err(mlua::Error::runtime(
                format!("expected {wanted} numbers for each `{dtype}`, but entry {position} has {found}"),
            )),
            _ => Ok(()),
        }
    })?;
    let upload = Upload::of(&converted(call, dtype, true, numbers)?);
    Ok(Upload { row: row.filter(|_| wanted == 1), ..upload })
}

fn from_value(call: &Arguments, value: &Value, dtype: Option<Dtype>) -> mlua::Result<Upload> {
    let byte = Dtype::of(Scalar::Uchar);
    match (value, dtype) {
        (Value::Token(text), _) => from_text(text.as_bytes(), dtype),
        (Value::Asset { bytes: Ok(bytes), .. }, _) => from_bytes(bytes, dtype.unwrap_or(byte)),
        (Value::Asset { bytes: Err(reason), path }, _) => {
            Err(mlua::Error::runtime(format!("cannot read the asset {}: {reason}", path.display())))
        }
        (Value::Numbers(numbers), None) => Ok(Upload { is_dtype_implied: true, ..Upload::of(numbers) }),
        // An array of bytes is how scenes carry data of any type.
        (Value::Numbers(numbers), Some(dtype)) if numbers.dtype() == byte && numbers.is_array() => {
            from_bytes(numbers.bytes(), dtype)
        }
        (Value::Numbers(numbers), Some(dtype)) => {
            let regrouped = Numbers::from_bytes(dtype, true, numbers.bytes().clone());
            if let Some(same) = regrouped.filter(|_| dtype.scalar() == numbers.dtype().scalar()) {
                return Ok(Upload::of(&same));
            }
            call.meter.work(numbers.components().len() / NUMBERS_PER_INSTRUCTION)?;
            call.typed.check(call.meter, dtype.scalar(), numbers.components())?;
            Ok(Upload::of(&Numbers::collect(dtype, true, numbers.components()).map_err(mlua::Error::runtime)?))
        }
    }
}

fn from_text(text: &[u8], dtype: Option<Dtype>) -> mlua::Result<Upload> {
    let dtype = dtype.unwrap_or(Dtype::of(Scalar::Char));
    let mut bytes = text.to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(dtype.size()), 0);
    from_bytes(&bytes.into(), dtype)
}

fn from_bytes(bytes: &Arc<[u8]>, dtype: Dtype) -> mlua::Result<Upload> {
    Numbers::from_bytes(dtype, true, bytes.clone()).as_ref().map(Upload::of).ok_or_else(|| {
        let (count, size) = (bytes.len(), dtype.size());
        mlua::Error::runtime(format!("{count} bytes do not make whole elements of `{dtype}`, which has {size}"))
    })
}

/// `zeros(shape, dtype)`
pub(super) fn zeros(call: &Arguments) -> mlua::Result<Kind> {
    filled(call, &LuaValue::Integer(0), 1)
}

/// `ones(shape, dtype)`
pub(super) fn ones(call: &Arguments) -> mlua::Result<Kind> {
    filled(call, &LuaValue::Integer(1), 1)
}

/// `full(shape, value, dtype)`
pub(super) fn full(call: &Arguments) -> mlua::Result<Kind> {
    filled(call, call.get(1), 2)
}

fn filled(call: &Arguments, value: &LuaValue, dtype_at: usize) -> mlua::Result<Kind> {
    let (shape, dtype) = (buffer_shape(call, call.get(0))?, arguments::dtype(call.get(dtype_at))?);
    call.at_most(dtype_at + 1)?;
    let mut numbers = Vec::new();
    call.numbers(value, &mut numbers)?;
    if let [only] = numbers[..] {
        numbers = vec![only; dtype.components()];
    }
    let element = converted(call, dtype, false, numbers)?;
    let mut upload = Upload::of(&element);
    upload.values.shape = shape;
    Ok(Kind::Upload(upload))
}
