//! The host's side of `rtx.lua`.

use std::sync::Arc;

use mlua::{IntoLua, Lua, Table, Value};

use super::inputs::value_to_lua;
use super::meter::Meter;
use super::native;
use super::setting::Setting;
use crate::report::Problem;
use crate::stage::Attribute;

/// What one look at the scene counts as, in instructions.
const LOOK_UP: usize = 20;

pub(super) fn install(lua: &Lua, host: &Table, meter: &Arc<Meter>, setting: &Setting) -> mlua::Result<()> {
    host.set("product", setting.stage.as_ref().and_then(|stage| stage.product()))?;

    let (counter, stage) = (meter.clone(), setting.stage.clone());
    let attribute_names = move |_: &Lua, path: String| {
        let names =
            stage.as_ref().map_or(Ok(None), |stage| stage.attribute_names(&path)).map_err(mlua::Error::runtime)?;
        counter.work(LOOK_UP + names.as_ref().map_or(0, Vec::len))?;
        Ok(names)
    };
    host.set("attribute_names", lua.create_function(attribute_names)?)?;

    let (counter, stage) = (meter.clone(), setting.stage.clone());
    let attribute = move |lua: &Lua, (path, name): (String, String)| {
        counter.work(LOOK_UP)?;
        let (Some(stage), frame) = (&stage, counter.usage().frame) else { return Ok(Value::Nil) };
        match name.as_str() {
            "local_matrix" => stage.local_matrix(&path, frame).map_err(mlua::Error::runtime)?.into_lua(lua),
            "world_matrix" => stage.world_matrix(&path, frame).map_err(mlua::Error::runtime)?.into_lua(lua),
            _ => match stage.attribute(&path, &name, frame).map_err(mlua::Error::runtime)? {
                Some(Attribute::Value(value)) => value_to_lua(lua, &counter, &value),
                Some(Attribute::Texts(texts)) => counter.work(texts.len()).and_then(|()| texts.into_lua(lua)),
                None => Ok(Value::Nil),
            },
        }
    };
    host.set("attribute", lua.create_function(attribute)?)?;

    let (counter, Setting { stage, source, log, .. }) = (meter.clone(), setting.clone());
    let find_prim = move |lua: &Lua, (base, relative): (Option<String>, Option<String>)| {
        let Some(base) = base else {
            return Err(mlua::Error::runtime("rtx.stage.prim: expected a path or a prim, but got nil"));
        };
        counter.work(LOOK_UP + base.len() + relative.as_ref().map_or(0, String::len))?;
        let path = resolve(&base, relative.as_deref().unwrap_or("."));
        let reason = match (&stage, &path) {
            (None, _) => "the node runs without a scene".to_owned(),
            (_, None) => "the path must start at `/`, and stay below it".to_owned(),
            (Some(stage), Some(found)) if stage.attribute_names(found).map_err(mlua::Error::runtime)?.is_some() => {
                return Ok(path);
            }
            (_, Some(path)) => format!("the scene has no prim {path:.200}"),
        };
        Problem::warning(native::current_line(lua), format!("rtx.stage.prim gives nil: {reason}")).warn(&source, &log);
        Ok(None)
    };
    host.set("find_prim", lua.create_function(find_prim)?)
}

fn resolve(base: &str, relative: &str) -> Option<String> {
    let start = if relative.starts_with('/') { "" } else { base.strip_prefix('/')? };
    let mut parts = Vec::new();
    for part in start.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(format!("/{}", parts.join("/")))
}
