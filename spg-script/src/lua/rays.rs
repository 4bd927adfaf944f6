//! The launches of ray-generation shaders, and the binding of their scene.

use mlua::{Table, Value};
use spg_abi::{Language, RayStage, Sampling};

use super::arguments::{Arguments, expected, plain_table};
use super::{handle, launches};
use crate::item::{Binder, Bound, Kind, Launch, Rays, ShaderTable};
use crate::source::decode;

const MAX_SIZE: usize = 0xffff;

/// `slang.rayQuery{bind, constants}`
pub(super) fn ray_query(call: &Arguments) -> mlua::Result<Kind> {
    let (_, launch) = launch(call, &["bind", "constants"])?;
    Ok(Kind::Launch(Launch { rays: Some(Rays::Query), ..launch }))
}

/// `slang.traceRays{bind, miss, hit, payloadSize, attributeSize, constants}`
pub(super) fn trace_rays(call: &Arguments) -> mlua::Result<Kind> {
    let (table, launch) = launch(call, &["bind", "miss", "hit", "payloadSize", "attributeSize", "constants"])?;
    let mut shaders = Vec::new();
    for (index, shader) in list(call, table, "miss")?.iter().enumerate() {
        shaders.push((RayStage::Miss, index, name("each entry of `miss`", shader)?));
    }
    match &list(call, table, "hit")?[..] {
        [] => {}
        [group] => {
            let group = plain_table(group).ok_or_else(|| expected("`hit = { { closesthit = NAME } }`", group))?;
            call.known_fields(group, &["closesthit", "anyhit"])?;
            shaders.push((RayStage::ClosestHit, 0, name("`closesthit`", &group.raw_get("closesthit")?)?));
            let any_hit: Value = group.raw_get("anyhit")?;
            if !any_hit.is_nil() {
                shaders.push((RayStage::AnyHit, 0, name("`anyhit`", &any_hit)?));
            }
        }
        many => return Err(mlua::Error::runtime(format!("expected one hit group in `hit`, but got {}", many.len()))),
    }
    let (payload_size, attribute_size) = (size(table, "payloadSize")?, size(table, "attributeSize")?);
    let rays = Rays::Pipeline(Box::new(ShaderTable { shaders, payload_size, attribute_size }));
    Ok(Kind::Launch(Launch { rays: Some(rays), ..launch }))
}

/// `slang.binding("scene", inputs.scene)`
pub(super) fn binding(call: &Arguments) -> mlua::Result<Kind> {
    call.at_most(2)?;
    if call.get(0).as_string().is_none_or(|provider| provider != "scene") {
        return Err(expected("\"scene\", the only binding that there is", call.get(0)));
    }
    let resource = handle::item(call.get(1)).filter(|item| matches!(item.kind, Kind::Input { .. }));
    let scene = "the geometry, which a node gets as `inputs.scene` under a RenderProduct that has a camera";
    let resource = resource.ok_or_else(|| expected(scene, call.get(1)))?;
    Ok(Kind::Bound(Bound { binder: Binder::Scene, resource, dtype: None, sampling: Sampling::default() }))
}

fn launch<'a>(call: &'a Arguments, fields: &[&'static str]) -> mlua::Result<(&'a Table, Launch)> {
    let (table, launch) = launches::launch(call, Language::Slang, fields)?;
    if table.raw_len() > 0 {
        return Err(mlua::Error::runtime("expected one flat list in `bind = { .. }`, but got entries outside it"));
    }
    Ok((table, launch))
}

fn list(call: &Arguments, table: &Table, field: &str) -> mlua::Result<Vec<Value>> {
    let (value, mut entries) = (table.raw_get::<Value>(field)?, Vec::new());
    if !value.is_nil() {
        let what = format!("`{field}`");
        let list = plain_table(&value).ok_or_else(|| expected(format_args!("a list for {what}"), &value))?;
        call.entries(&what, list, |entry| {
            entries.push(entry.clone());
            if entry.is_nil() { Err(expected(format_args!("no gap in {what}"), entry)) } else { Ok(()) }
        })?;
    }
    Ok(entries)
}

fn name(what: &str, value: &Value) -> mlua::Result<String> {
    let text = value.as_string().map(mlua::LuaString::as_bytes).filter(|text| text.len() <= 1000);
    Ok(decode(&text.ok_or_else(|| expected(format_args!("the name of an entry point for {what}"), value))?))
}

fn size(table: &Table, field: &str) -> mlua::Result<Option<usize>> {
    let value: Value = table.raw_get(field)?;
    let number = value.as_f64().or(value.as_integer().map(|integer| integer as f64));
    match number.filter(|number| number.fract() == 0.0 && (0.0..=MAX_SIZE as f64).contains(number)) {
        None if !value.is_nil() => Err(expected(format_args!("0 to {MAX_SIZE} bytes for `{field}`"), &value)),
        bytes => Ok(bytes.map(|bytes| bytes as usize)),
    }
}
