//! Items and dtypes as Lua sees them.

use std::sync::Arc;

use mlua::{AnyUserData, IntoLua, Lua, LuaString, MetaMethod, Table, UserData, UserDataMethods, Value};
use mlua::{Function, UserDataFields};
use spg_abi::{Class, Description, Dtype, Number, Numbers, Scalar};

use crate::item::{Item, Kind, Role, script_shape};

/// The registry's table of dtypes by name. Each exists once, so `==` compares them.
const DTYPES: &str = "dtypes";

pub(super) struct Handle(pub(super) Arc<Item>);

impl UserData for Handle {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_meta_field("__name", "launch argument");
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(this.0.to_string()));
        // Lists are made anew for each read, because the item may be handed out again in the next frame.
        methods.add_meta_method(MetaMethod::Index, |lua, this, field: Value| {
            let field = field.as_string().map(LuaString::as_bytes);
            match (&this.0.kind, this.0.description(), field.as_deref()) {
                (Kind::Value(constant), _, Some(b"value")) => numbers_to_lua(lua, &constant.numbers),
                (Kind::Value(constant), _, Some(b"dtype")) => dtype_to_lua(lua, constant.numbers.dtype()),
                (Kind::Launch(_), _, Some(b"isValid")) => Ok(Value::Boolean(true)),
                (kind, Some(_), Some(b"isOutput")) => Ok(Value::Boolean(matches!(
                    kind,
                    Kind::Described { .. } | Kind::Assigned { role: Role::Output, .. }
                ))),
                (_, Some(description), Some(field)) => resource_field(lua, &description, field),
                _ => Ok(Value::Nil),
            }
        });
    }
}

pub(super) fn resource_field(lua: &Lua, description: &Description, field: &[u8]) -> mlua::Result<Value> {
    match field {
        b"shape" => script_shape(description).into_lua(lua),
        b"rank" => description.shape.lengths().len().into_lua(lua),
        b"dtype" => description.element.dtype().map_or(Ok(Value::Nil), |dtype| dtype_to_lua(lua, dtype)),
        b"bufferType" => if description.backing.is_texture() { "TEXTURE" } else { "BUFFER" }.into_lua(lua),
        b"isOutput" => Ok(Value::Boolean(false)),
        b"isValid" => Ok(Value::Boolean(true)),
        _ => Ok(Value::Nil),
    }
}

/// The item behind a value: a function's result, or an input, whose table keeps it in its locked metatable.
pub(super) fn item(value: &Value) -> Option<Arc<Item>> {
    let of = |userdata: &AnyUserData| userdata.borrow::<Handle>().ok().map(|handle| handle.0.clone());
    match value {
        Value::UserData(userdata) => of(userdata),
        Value::Table(table) => of(&table.metatable()?.raw_get(1).ok()?),
        _ => None,
    }
}

pub(super) fn dtype(value: &Value) -> Option<Dtype> {
    value.as_userdata()?.borrow::<Dtype>().ok().map(|dtype| *dtype)
}

/// Makes every dtype, with `construct` as what calling one does.
pub(super) fn dtypes(lua: &Lua, construct: Function) -> mlua::Result<Table> {
    lua.register_userdata_type::<Dtype>(|registry| {
        registry.add_meta_field("__name", "dtype");
        registry.add_meta_field("__call", construct);
        registry.add_meta_method(MetaMethod::ToString, |_, dtype, ()| Ok(dtype.to_string()));
        registry.add_meta_method(MetaMethod::Index, |lua, dtype, field: Value| {
            match field.as_string().map(LuaString::as_bytes).as_deref() {
                Some(b"name") => dtype.to_string().into_lua(lua),
                Some(b"bits") => (8 * dtype.scalar().size()).into_lua(lua),
                Some(b"lanes") => dtype.components().into_lua(lua),
                Some(b"code") => dlpack_code(dtype.scalar()).into_lua(lua),
                _ => Ok(Value::Nil),
            }
        });
    })?;
    let table = lua.create_table()?;
    for dtype in Dtype::all() {
        table.raw_set(dtype.to_string(), lua.create_any_userdata(dtype)?)?;
    }
    lua.set_named_registry_value(DTYPES, &table)?;
    Ok(table)
}

/// The kind of number, as DLPack's `DLDataTypeCode` has it.
fn dlpack_code(scalar: Scalar) -> u8 {
    match (scalar, scalar.class()) {
        (Scalar::Bool, _) => 6,
        (Scalar::Bfloat16, _) => 4,
        (_, Class::Float) => 2,
        (_, Class::Unsigned) => 1,
        (_, Class::Signed) => 0,
    }
}

fn dtype_to_lua(lua: &Lua, dtype: Dtype) -> mlua::Result<Value> {
    lua.named_registry_value::<Table>(DTYPES)?.raw_get(dtype.to_string())
}

/// A scalar as itself, and anything else as a flat list.
pub(super) fn numbers_to_lua(lua: &Lua, numbers: &Numbers) -> mlua::Result<Value> {
    let is_boolean = numbers.dtype().scalar() == Scalar::Bool;
    let mut values = numbers.components().map(|number| match number {
        Number::Integer(integer) if is_boolean => Value::Boolean(integer != 0),
        // A `uint64` keeps its bits.
        Number::Integer(integer) => Value::Integer(integer as i64),
        Number::Float(float) => Value::Number(float),
    });
    if values.len() == 1 && !numbers.is_array() {
        return Ok(values.next().unwrap_or_default());
    }
    lua.create_sequence_from(values).map(Value::Table)
}
