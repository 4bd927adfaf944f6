//! The tables that a script finds in `inputs`.

use std::sync::Arc;

use mlua::{IntoLua, Lua, Table, Value as LuaValue};
use spg_abi::{Description, Value};

use super::handle::{Handle, numbers_to_lua, resource_field};
use super::meter::Meter;
use crate::input::Input;
use crate::item::{InputPlace, Item, Kind};
use crate::report::{list, nearest};

/// An array with more numbers than this becomes a Lua list only if the script reads its `value`.
const MAX_EAGER_NUMBERS: usize = 16;

pub(super) struct Builder<'a> {
    pub(super) lua: &'a Lua,
    pub(super) meter: &'a Arc<Meter>,
}

impl Builder<'_> {
    pub(super) fn input(&self, index: usize, name: &str, input: &Input) -> mlua::Result<Table> {
        match input {
            Input::Resource(description) => {
                self.resource(name, InputPlace { input: index, channel: None }, description)
            }
            Input::Value(value) => self.value(name, value),
            Input::Composite { name: own_name, doc, channels, params } => {
                let table = self.composite(index, name, channels, params)?;
                table.raw_set("name", if own_name.is_empty() { name } else { own_name })?;
                table.raw_set("doc", &**doc).map(|()| table)
            }
        }
    }

    fn resource(&self, name: &str, place: InputPlace, description: &Description) -> mlua::Result<Table> {
        let (table, metatable) =
            self.table("resource input", Kind::Input { name: name.into(), place, description: *description })?;
        // Each frame compares an input's own fields with the last frame's, so the rare ones are kept apart.
        let rare = self.lua.create_table()?;
        for (holder, fields) in [(&table, ["shape", "rank", "dtype"]), (&rare, ["bufferType", "isOutput", "isValid"])] {
            for field in fields {
                holder.raw_set(field, resource_field(self.lua, description, field.as_bytes())?)?;
            }
        }
        metatable.raw_set("__index", rare)?;
        Ok(table)
    }

    fn value(&self, name: &str, value: &Value) -> mlua::Result<Table> {
        let (table, metatable) =
            self.table("value input", Kind::ValueInput { name: name.into(), value: value.clone() })?;
        if let Value::Numbers(numbers) = value
            && numbers.is_array()
        {
            table.raw_set("sourceShape", [numbers.count()])?;
            if numbers.components().len() > MAX_EAGER_NUMBERS {
                let (meter, value) = (self.meter.clone(), value.clone());
                let read = move |lua: &Lua, (table, field): (Table, LuaValue)| {
                    if field.as_string().is_some_and(|field| field == "value") {
                        table.raw_set("value", value_to_lua(lua, &meter, &value)?)?;
                    }
                    table.raw_get::<LuaValue>(field)
                };
                metatable.raw_set("__index", self.lua.create_function(read)?)?;
                return Ok(table);
            }
        }
        table.raw_set("value", value_to_lua(self.lua, self.meter, value)?)?;
        Ok(table)
    }

    fn composite(
        &self,
        input: usize,
        name: &str,
        channels: &[(Arc<str>, Description)],
        params: &[(Arc<str>, Value)],
    ) -> mlua::Result<Table> {
        let (table, _) = self.table("composite input", Kind::Composite { name: name.into() })?;
        let (channel_names, param_names) = (names(channels), names(params));
        let tensors = self.strict_table(name, "channel", channel_names.clone())?;
        for (index, (channel, description)) in channels.iter().enumerate() {
            let place = InputPlace { input, channel: Some(index) };
            tensors.raw_set(&**channel, self.resource(&format!("{name}.{channel}"), place, description)?)?;
        }
        let values = self.strict_table(name, "parameter", param_names.clone())?;
        for (param, value) in params {
            values.raw_set(&**param, self.value(param, value)?)?;
        }
        table.raw_set("isComposite", true)?;
        table.raw_set("tensors", tensors)?;
        table.raw_set("params", values)?;
        table.raw_set("channelNames", channel_names)?;
        table.raw_set("paramNames", param_names)?;
        table.raw_set("status", "complete")?;
        Ok(table)
    }

    /// A table that stands for an item, and its metatable.
    fn table(&self, type_name: &str, kind: Kind) -> mlua::Result<(Table, Table)> {
        let metatable = self.lua.create_table_from([("__name", type_name), ("__metatable", type_name)])?;
        metatable.raw_set(1, Handle(Item::given(kind)))?;
        let table = self.lua.create_table()?;
        table.set_metatable(Some(metatable.clone()))?;
        Ok((table, metatable))
    }

    /// A table in which an unknown name is an error.
    fn strict_table(&self, composite: &str, what: &'static str, known: Vec<String>) -> mlua::Result<Table> {
        let composite = composite.to_owned();
        let refuse = move |_: &Lua, (_, name): (Table, LuaValue)| -> mlua::Result<()> {
            let name = name.as_string().map_or_else(|| name.type_name().to_owned(), |name| name.to_string_lossy());
            let guess = nearest(&name, known.iter().map(String::as_str));
            let guess = guess.map(|guess| format!("; did you mean `{guess}`?")).unwrap_or_default();
            let known = list(&known);
            Err(mlua::Error::runtime(format!(
                "composite `{composite}` has no {what} `{name:.100}`; it has {known}{guess}"
            )))
        };
        let metatable = self.lua.create_table_from([("__metatable", what)])?;
        metatable.raw_set("__index", self.lua.create_function(refuse)?)?;
        let table = self.lua.create_table()?;
        table.set_metatable(Some(metatable))?;
        Ok(table)
    }
}

fn names<T>(entries: &[(Arc<str>, T)]) -> Vec<String> {
    entries.iter().map(|(name, _)| name.to_string()).collect()
}

pub(super) fn value_to_lua(lua: &Lua, meter: &Meter, value: &Value) -> mlua::Result<LuaValue> {
    match value {
        Value::Numbers(numbers) => meter.work(numbers.components().len()).and_then(|()| numbers_to_lua(lua, numbers)),
        Value::Token(text) => (**text).into_lua(lua),
        Value::Asset { path, .. } => path.to_string_lossy().into_lua(lua),
    }
}
