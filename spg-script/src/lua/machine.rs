//! A sandboxed Lua state that runs one node's script.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mlua::chunk::ChunkMode;
use mlua::state::{GcGenParams, GcMode};
use mlua::{Function, Lua, LuaOptions, StdLib, Table, Value};

use super::guard::Guard;
use super::meter::Meter;
use super::native::{self, Native, Replay};
use super::setting::Setting;
use super::typed_numbers::TypedNumbers;
use super::{handle, inputs, rtx, tables};
use crate::input::{Input, Seen};
use crate::item::Item;
use crate::report::Problem;
use crate::source::Source;

/// Compiling takes many times the memory that the result does. The size of a script's file bounds it too.
const COMPILER_BYTES: usize = 512 << 20;

pub(crate) struct Machine {
    lua: Lua,
    meter: Arc<Meter>,
    guard: Guard,
    typed: Arc<TypedNumbers>,
    /// What `frame.lua` returned.
    frame: Table,
    run: Function,
    /// The tables of all inputs and of the values alone, while the script has not changed them.
    tables: Option<(Table, Table)>,
    has_new_inputs: bool,
    /// The last call's result, which a steady frame gets again, with its address and its item.
    last: Option<(Value, usize, Arc<Item>)>,
}

impl Machine {
    /// Runs the script's top level.
    pub(crate) fn load(setting: &Setting) -> Result<Self, Problem> {
        let machine = Self::new(setting).map_err(|error| Problem::error(0, format!("cannot start Lua: {error}")))?;
        machine.meter.begin_call(0);
        let chunk = machine.compile(&setting.source).map_err(|error| machine.guard.explain(error))?;
        machine.guard.call(&chunk, ())?;
        Ok(machine)
    }

    fn new(setting: &Setting) -> mlua::Result<Self> {
        let lua = Lua::new_with(StdLib::MATH | StdLib::STRING | StdLib::TABLE, LuaOptions::new())?;
        let meter = Arc::new(Meter::new(setting.limits));
        let xpcall = lua.globals().get("xpcall")?;
        let native = Native::install(&lua, meter.clone())?;
        let typed = Arc::new(TypedNumbers::new(setting));
        let installer = tables::Installer { lua: &lua, meter: &meter, replay: Replay::new(&native)?, typed: &typed };
        installer.tables()?;
        let host = installer.host(setting)?;
        host.set("clear", native.clearer()?)?;
        rtx::install(&lua, &host, &meter, setting)?;
        let start = |code: &'static str| lua.load(code).set_name("=spg").call::<Value>(&host);
        start(include_str!("rtx.lua"))?;
        let frame: Table = lua.unpack(start(include_str!("frame.lua"))?)?;
        start(include_str!("sandbox.lua"))?;
        let guard = Guard { meter: meter.clone(), xpcall, error_handler: native.error_handler()?, first_line: 0 };
        let run = frame.get("run")?;
        drop(installer);
        // mlua panics if it cannot grow its table of references, so that is done before memory is limited.
        drop(vec![host; native::MAX_ARGUMENTS + 128]);
        Ok(Self { lua, meter, guard, typed, frame, run, tables: None, has_new_inputs: true, last: None })
    }

    fn compile(&self, source: &Source) -> mlua::Result<Function> {
        self.lua.set_memory_limit(COMPILER_BYTES.max(self.meter.limits.memory_bytes))?;
        let chunk = self.lua.load(&source.code).set_name(native::CHUNK.to_string_lossy()).set_mode(ChunkMode::Text);
        let function = chunk.into_function()?;
        self.lua.gc_collect()?;
        // A frame leaves a few small tables. Freeing them while they are still in the cache is the cheapest.
        self.lua.gc_set_mode(GcMode::Generational(GcGenParams::default()));
        self.meter.limit_memory(&self.lua)?;
        Ok(function)
    }

    /// The global functions that the script defines, by name, with their lines.
    pub(crate) fn functions(&self) -> Vec<(String, RangeInclusive<u32>)> {
        let globals = self.lua.globals();
        let all = globals.pairs::<Value, Value>().flatten().filter_map(|(name, value)| {
            let info =
                Some(value.as_function()?.info()).filter(|it| it.source.as_deref() == native::CHUNK.to_str().ok())?;
            Some((name.as_string()?.to_string_lossy(), info.line_defined? as u32..=info.last_line_defined? as u32))
        });
        let mut functions: Vec<_> = all.collect();
        functions.sort_by(|a, b| a.0.cmp(&b.0));
        functions
    }

    /// Chooses the function that each frame calls.
    pub(crate) fn start(&mut self, name: &str) -> Result<(), Problem> {
        let function: Function = self.lua.globals().raw_get(name).map_err(|error| self.guard.explain(error))?;
        let info = function.info();
        self.guard.first_line = info.line_defined.unwrap_or(0) as u32;
        let wants_values = info.num_params > 2 || info.is_vararg;
        self.meter.begin_call(0);
        let start = self.frame.raw_get("start").map_err(|error| self.guard.explain(error))?;
        self.guard.call(&start, (function, wants_values)).map(drop)
    }

    /// Calls the launch function. A steady frame gives the very item that the last one did.
    pub(crate) fn call(&mut self, frame: u64, inputs: &[Seen]) -> Result<&Arc<Item>, Problem> {
        self.meter.begin_call(frame);
        // A call that fails leaves no tables, since it may have changed them.
        let tables = self.tables.take();
        let tables = self.update(tables, inputs).map_err(|error| self.guard.explain(error))?;
        let has_new_inputs = std::mem::take(&mut self.has_new_inputs);
        if has_new_inputs {
            self.typed.update(inputs);
        }
        let (call, inputs_are_intact) = self.guard.call(&self.run, (frame as i64, has_new_inputs))?;
        self.tables = inputs_are_intact.then_some(tables);
        let address = call.to_pointer() as usize;
        let last = match self.last.take().filter(|(_, last, _)| *last == address) {
            Some(last) => last,
            None => handle::item(&call)
                .map(|item| (call, address, item))
                .ok_or_else(|| Problem::error(0, "there is no launch"))?,
        };
        Ok(&self.last.insert(last).2)
    }

    fn update(&mut self, tables: Option<(Table, Table)>, inputs: &[Seen]) -> mlua::Result<(Table, Table)> {
        let from_scratch = tables.is_none();
        let (all, values) = tables.map_or_else(|| self.frame.raw_get::<Function>("new_inputs")?.call(()), Ok)?;
        self.has_new_inputs |= from_scratch;
        for (index, seen) in inputs.iter().enumerate().filter(|(_, seen)| seen.is_changed || from_scratch) {
            let (name, input) = (seen.name.as_str(), seen.input.as_ref());
            let builder = inputs::Builder { lua: &self.lua, meter: &self.meter };
            let table = input.map(|input| builder.input(index, name, input)).transpose()?;
            all.raw_set(name, table.clone())?;
            values.raw_set(name, table.filter(|_| matches!(input, Some(Input::Value(_)))))?;
            self.has_new_inputs = true;
        }
        Ok((all, values))
    }

    /// The inputs that the script asked for in vain.
    pub(crate) fn missing_inputs(&self) -> Vec<String> {
        let Ok(missing) = self.frame.raw_get::<Table>("missing") else { return Vec::new() };
        let names = missing.pairs::<Value, Value>().flatten().take(200);
        let mut names: Vec<String> =
            names.filter_map(|(name, _)| Some(format!("{:.100}", name.as_string()?.display()))).collect();
        names.sort();
        names
    }
}
