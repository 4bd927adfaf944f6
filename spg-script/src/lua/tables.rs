//! The tables `cuda` and `slang`, and the host's functions for spg's own Lua.

use std::sync::Arc;

use mlua::{Function, Lua, LuaString, Table, Value, Variadic};
use spg_abi::Rank;

use super::arguments::{Arguments, in_function};
use super::handle::{self, Handle};
use super::meter::{CALL_COST, Meter};
use super::native::{self, Detail, Native, Replay};
use super::setting::Setting;
use super::typed_numbers::TypedNumbers;
use super::{launches, rays, resources, signature, values};
use crate::item::{Binder, Item, Kind, Rays, Role};
use crate::log::Level;
use crate::source::decode;

type Maker = fn(&Arguments) -> mlua::Result<Kind>;

const IN_BOTH: [(&str, Maker); 6] = [
    ("image", resources::image),
    ("empty", resources::empty),
    ("array", values::array),
    ("zeros", values::zeros),
    ("ones", values::ones),
    ("full", values::full),
];

const IN_SLANG: [(&str, Maker); 8] = [
    ("compute", launches::compute),
    ("dispatch", launches::compute),
    ("ParameterBlock", launches::block),
    ("bind", launches::group),
    ("SamplerState", resources::sampler),
    ("rayQuery", rays::ray_query),
    ("traceRays", rays::trace_rays),
    ("binding", rays::binding),
];

pub(super) struct Installer<'a> {
    pub(super) lua: &'a Lua,
    pub(super) meter: &'a Arc<Meter>,
    pub(super) replay: Replay<'a>,
    pub(super) typed: &'a Arc<TypedNumbers>,
}

impl Installer<'_> {
    /// Sets the globals `cuda` and `slang`.
    pub(super) fn tables(&self) -> mlua::Result<()> {
        let dtypes = handle::dtypes(self.lua, self.replayed(String::new(), Detail::Outline, values::construct)?)?;
        let (cuda, slang) = (self.lua.create_table()?, self.lua.create_table()?);
        for (prefix, table, own) in
            [("cuda", &cuda, &[("kernel", launches::kernel as Maker)][..]), ("slang", &slang, &IN_SLANG)]
        {
            dtypes.for_each(|name: Value, dtype: Value| table.raw_set(name, dtype))?;
            for &(name, make) in IN_BOTH.iter().chain(own) {
                // `array` sees a script's changes to an input's list.
                let detail = if name == "array" { Detail::Whole } else { Detail::Outline };
                table.raw_set(name, self.replayed(format!("{prefix}.{name}"), detail, make)?)?;
            }
            table.raw_set("stateful", resources::STATEFUL)?;
            table.raw_set("layered", resources::LAYERED)?;
            self.lua.globals().raw_set(prefix, table)?;
        }
        for order in ["row_major", "column_major"] {
            slang.raw_set(order, order)?;
        }
        for binder in binders() {
            let name = binder.to_string();
            let (table, field) =
                name.strip_prefix("cuda.").map_or_else(|| (&slang, &name["slang.".len()..]), |it| (&cuda, it));
            table.raw_set(
                field,
                self.replayed(name.clone(), Detail::Outline, move |call| resources::bind(call, binder))?,
            )?;
        }
        Ok(())
    }

    /// The functions that `sandbox.lua` and `frame.lua` get.
    pub(super) fn host(&self, setting: &Setting) -> mlua::Result<Table> {
        let (lua, host) = (self.lua, self.lua.create_table()?);
        for (name, role) in [("assign_output", Role::Output), ("assign_memory", Role::Memory)] {
            let assign = self.maker(String::new(), move |call| launches::assign(call, role))?;
            host.set(name, self.replay.wrap_store(assign)?)?;
        }
        host.set("finish", self.replayed(String::new(), Detail::Outline, launches::finish)?)?;
        // A new table for any change to the arguments, and the same one otherwise.
        host.set("stamp", self.replay.wrap_first(lua.create_function(|lua, ()| lua.create_table())?)?)?;

        let meter = self.meter.clone();
        host.set("place", lua.create_function(move |_, function: Function| signature::place(&meter, &function))?)?;
        let meter = self.meter.clone();
        let signature = lua.create_function(move |_, values: Variadic<Value>| signature::signature(&meter, &values))?;
        host.set("signature", self.replay.wrap(signature, Detail::Whole)?)?;

        let meter = self.meter.clone();
        host.set("work", lua.create_function(move |_, instructions: f64| meter.work(instructions as usize))?)?;
        let meter = self.meter.clone();
        host.set(
            "reserve",
            lua.create_function(move |lua, bytes: f64| meter.hold(lua, bytes.min(1e15) as usize).map(drop))?,
        )?;
        let by_count = |lua: &Lua, (count, exactly, otherwise)| Native::by_count(lua, count, exactly, otherwise);
        host.set("by_count", lua.create_function(by_count)?)?;

        let (meter, source, log) = (self.meter.clone(), setting.source.clone(), setting.log.clone());
        let say = move |lua: &Lua, (is_warning, text): (bool, LuaString)| {
            let text = text.as_bytes();
            meter.log(text.len() + 1).and_then(|()| meter.work(CALL_COST))?;
            let level = if is_warning { Level::Warning } else { Level::Info };
            log.say(level, format!("{}:{}: {}", source.path.display(), native::current_line(lua), decode(&text)));
            Ok(())
        };
        host.set("log", lua.create_function(say)?)?;
        Ok(host)
    }

    /// A function that makes an item, and is replayed while its arguments stay the same.
    fn replayed(
        &self,
        name: String,
        detail: Detail,
        make: impl Fn(&Arguments) -> mlua::Result<Kind> + Send + 'static,
    ) -> mlua::Result<Function> {
        self.replay.wrap(self.maker(name, make)?, detail)
    }

    fn maker(
        &self,
        name: String,
        make: impl Fn(&Arguments) -> mlua::Result<Kind> + Send + 'static,
    ) -> mlua::Result<Function> {
        let (meter, typed) = (self.meter.clone(), self.typed.clone());
        self.lua.create_function(move |lua, values: Variadic<Value>| {
            meter.work(CALL_COST + values.len())?;
            let call = Arguments { meter: &meter, values: &values, typed: &typed };
            let kind = make(&call).map_err(|error| in_function(&name, error))?;
            let charge = meter.hold(lua, size_of::<Item>() + own_bytes(&kind))?;
            Ok(Handle(Arc::new(Item { kind, line: native::current_line(lua), _charge: Some(charge) })))
        })
    }
}

fn binders() -> impl Iterator<Item = Binder> {
    let slang = [false, true].into_iter().flat_map(|writes| {
        let ranks = [Rank::Tex1D, Rank::Tex2D, Rank::Tex3D, Rank::Layered1D, Rank::Layered2D];
        let buffers =
            [Binder::StructuredBuffer { writes }, Binder::ByteAddressBuffer { writes }, Binder::Buffer { writes }];
        ranks.map(|rank| Binder::Texture { rank, writes }).into_iter().chain(buffers)
    });
    [Binder::TextureObject, Binder::SurfaceObject].into_iter().chain(slang)
}

/// What an item holds on the heap, less what it shares with an input.
fn own_bytes(kind: &Kind) -> usize {
    let strides =
        |layout: &Option<crate::item::Layout>| layout.as_ref().map_or(0, |layout| size_of_val(&*layout.strides));
    // A table among the arguments was read by this call.
    let table = |item: &Arc<Item>| if let Kind::Table(table) = &item.kind { table.bytes() } else { 0 };
    let items = |items: &[Arc<Item>]| size_of_val(items) + items.iter().map(table).sum::<usize>();
    match kind {
        Kind::Table(table) => table.bytes(),
        Kind::Bound(bound) => table(&bound.resource),
        Kind::Upload(upload) if Arc::strong_count(&upload.values.bytes) > 1 && upload.input.is_some() => {
            strides(&upload.layout)
        }
        Kind::Upload(upload) => upload.values.bytes.len() + strides(&upload.layout),
        Kind::Value(constant) => constant.numbers.bytes().len() + strides(&constant.layout),
        Kind::Assigned { name, .. } => name.len(),
        Kind::Block(entries) | Kind::Group { entries, .. } => items(entries),
        Kind::Launch(launch) => {
            let constants =
                launch.constants.iter().map(|member| size_of_val(member) + member.0.len() + member.1.bytes());
            let shaders = match &launch.rays {
                Some(Rays::Pipeline(table)) => table.shaders.iter().map(|it| size_of_val(it) + it.2.len()).sum(),
                _ => 0,
            };
            items(&launch.arguments) + items(&launch.groups) + constants.sum::<usize>() + shaders
        }
        _ => 0,
    }
}
