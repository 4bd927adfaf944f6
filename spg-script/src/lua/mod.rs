//! A sandboxed Lua state that runs one node's script.

mod arguments;
mod failure;
mod handle;
mod inputs;
mod launches;
mod meter;
mod native;
mod resources;
mod rtx;
mod signature;
mod tables;
mod values;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub(crate) use meter::Charge;
use meter::Meter;
use mlua::chunk::ChunkMode;
use mlua::state::{GcGenParams, GcMode};
use mlua::{Function, IntoLuaMulti, Lua, LuaOptions, StdLib, Table, Value};
use native::{Native, Recycler, Replay};

use crate::input::{Input, Seen};
use crate::item::Item;
use crate::limits::Limits;
use crate::log::Log;
use crate::report::Problem;
use crate::source::Source;
use crate::stage::Stage;

/// Compiling takes many times the memory that the result does. The size of a script's file bounds it too.
const COMPILER_BYTES: usize = 512 << 20;

/// What a script runs in.
#[derive(Clone)]
pub(crate) struct Setting {
    pub(crate) source: Arc<Source>,
    pub(crate) limits: Limits,
    pub(crate) stage: Option<Arc<dyn Stage>>,
    /// For spg's findings.
    pub(crate) log: Log,
    /// For `print`, `info` and `warning`.
    pub(crate) script_log: Log,
}

pub(crate) struct Machine {
    lua: Lua,
    recycler: Option<Recycler>,
    meter: Arc<Meter>,
    xpcall: Function,
    error_handler: Function,
    /// What `frame.lua` returned.
    frame: Table,
    run: Function,
    /// Where the launch function starts.
    first_line: u32,
    /// The tables of all inputs and of the values alone, while the script has not changed them.
    tables: Option<(Table, Table)>,
    has_new_inputs: bool,
    /// The last call's result, which a steady frame gets again, with its address and its item.
    last: Option<(Value, usize, Arc<Item>)>,
}

impl Machine {
    /// Runs the script's top level.
    pub(crate) fn load(setting: &Setting) -> Result<Self, Problem> {
        let mut machine =
            Self::new(setting).map_err(|error| Problem::error(0, format!("cannot start Lua: {error}")))?;
        machine.meter.begin_call(0);
        let chunk = machine.compile(&setting.source).map_err(|error| machine.explain(error.into()))?;
        machine.recycler = Some(Recycler::install(&machine.lua));
        machine.guarded(&chunk, ())?;
        Ok(machine)
    }

    fn new(setting: &Setting) -> mlua::Result<Self> {
        let lua = Lua::new_with(StdLib::MATH | StdLib::STRING | StdLib::TABLE, LuaOptions::new())?;
        let meter = Arc::new(Meter::new(setting.limits));
        let xpcall = lua.globals().get("xpcall")?;
        let native = Native::install(&lua, meter.clone())?;
        let installer = tables::Installer { lua: &lua, meter: &meter, replay: Replay::new(&native)? };
        installer.tables()?;
        let host = installer.host(setting)?;
        host.set("clear", native.clearer()?)?;
        rtx::install(&lua, &host, &meter, setting)?;
        let start = |code: &'static str| lua.load(code).set_name("=spg").call::<Value>(&host);
        start(include_str!("rtx.lua"))?;
        let frame: Table = lua.unpack(start(include_str!("frame.lua"))?)?;
        start(include_str!("sandbox.lua"))?;
        let (error_handler, run) = (native.error_handler()?, frame.get("run")?);
        drop(installer);
        // mlua panics if it cannot grow its table of references, so that is done before memory is limited.
        drop(vec![host; native::MAX_ARGUMENTS + 128]);
        let (first_line, tables, has_new_inputs, last) = (0, None, true, None);
        Ok(Self {
            lua,
            recycler: None,
            meter,
            xpcall,
            error_handler,
            frame,
            run,
            first_line,
            tables,
            has_new_inputs,
            last,
        })
    }

    fn compile(&self, source: &Source) -> mlua::Result<Function> {
        self.lua.set_memory_limit(COMPILER_BYTES.max(self.meter.limits.memory_bytes))?;
        let chunk = self.lua.load(&source.text).set_name(native::CHUNK.to_string_lossy()).set_mode(ChunkMode::Text);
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
        let function: Function = self.lua.globals().raw_get(name).map_err(|error| self.explain(error.into()))?;
        let info = function.info();
        self.first_line = info.line_defined.unwrap_or(0) as u32;
        let wants_values = info.num_params > 2 || info.is_vararg;
        self.meter.begin_call(0);
        let start = self.frame.raw_get("start").map_err(|error| self.explain(error.into()))?;
        self.guarded(&start, (function, wants_values)).map(drop)
    }

    /// Calls the launch function. A steady frame gives the very item that the last one did.
    pub(crate) fn call(&mut self, frame: u64, inputs: &[Seen]) -> Result<&Arc<Item>, Problem> {
        self.meter.begin_call(frame);
        // A call that fails leaves no tables, since it may have changed them.
        let tables = self.tables.take();
        let tables = self.update(tables, inputs).map_err(|error| self.explain(error.into()))?;
        let has_new_inputs = std::mem::take(&mut self.has_new_inputs);
        let (call, inputs_are_intact) = self.guarded(&self.run, (frame as i64, has_new_inputs))?;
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

    /// Calls a function under a message handler that, unlike mlua's, runs none of the script's metamethods.
    fn guarded(&self, function: &Function, arguments: impl IntoLuaMulti) -> Result<(Value, bool), Problem> {
        match self.xpcall.call((function, &self.error_handler, arguments)) {
            Ok((true, first, second)) => Ok((first, second)),
            Ok((false, error, _)) => Err(self.explain(failure::Thrown::Value(error))),
            Err(error) => Err(self.explain(error.into())),
        }
    }
}
