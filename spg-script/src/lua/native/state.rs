//! A Lua state with a meter, and the C functions that need no more.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};
use std::sync::Arc;

use mlua::ffi::{self, lua_Debug, lua_State};
use mlua::{Function, IntoLuaMulti, Lua};

use super::fingerprint::Tape;
use crate::lua::meter::Meter;

/// The name of a script's chunk, which tells its functions from spg's own.
pub(in crate::lua) const CHUNK: &CStr = c"=script";

/// Instructions between two looks at the meter.
const STEP: c_int = 50;

/// What the C functions reach through the state's extra space.
pub(super) struct Shared {
    meter: Arc<Meter>,
    pub(super) tape: RefCell<Tape>,
}

// SAFETY: only the C functions of one state reach the tape, and mlua lets one thread at a time run that state.
unsafe impl Sync for Shared {}

/// A Lua state in which the functions of this module can run.
pub(in crate::lua) struct Native<'a>(pub(super) &'a Lua);

impl<'a> Native<'a> {
    /// Makes `meter` count every instruction from now on. Call it once for a state.
    pub(in crate::lua) fn install(lua: &'a Lua, meter: Arc<Meter>) -> mlua::Result<Self> {
        let shared = Arc::new(Shared { meter, tape: RefCell::default() });
        let pointer = Arc::as_ptr(&shared);
        lua.set_app_data(shared);
        // SAFETY: the extra space holds a pointer and mlua leaves it alone. The state's own data keeps the pointee.
        unsafe {
            lua.exec_raw::<()>((), |state| {
                ffi::lua_getextraspace(state).cast::<*const Shared>().write(pointer);
                ffi::lua_sethook(state, Some(count), ffi::LUA_MASKCOUNT, STEP);
            })?;
        }
        Ok(Self(lua))
    }

    /// A message handler that notes the script's line, and runs none of the script's code.
    pub(in crate::lua) fn error_handler(&self) -> mlua::Result<Function> {
        self.closure(note_line, ())
    }

    /// A function that empties the tables that it is given.
    pub(in crate::lua) fn clearer(&self) -> mlua::Result<Function> {
        self.closure(clear, ())
    }

    /// A function that is `exactly` when it gets `count` arguments, and `otherwise` when it does not.
    pub(in crate::lua) fn by_count(
        lua: &Lua,
        count: u8,
        exactly: Function,
        otherwise: Function,
    ) -> mlua::Result<Function> {
        Native(lua).closure(choose_by_count, (count, exactly, otherwise))
    }

    pub(super) fn closure(&self, function: ffi::lua_CFunction, upvalues: impl IntoLuaMulti) -> mlua::Result<Function> {
        // SAFETY: the stack holds just the upvalues, and each caller gives those that its function expects.
        unsafe { self.0.exec_raw(upvalues, |state| ffi::lua_pushcclosure(state, function, ffi::lua_gettop(state))) }
    }
}

/// The line that the innermost of the script's functions is at, or 0.
pub(in crate::lua) fn current_line(lua: &Lua) -> u32 {
    // SAFETY: the state is the running one, and is only read.
    lua.exec_raw_lua(|raw| unsafe { script_line(raw.state()) })
}

/// # Safety
/// `state` must have been through [`Native::install`].
pub(super) unsafe fn shared<'a>(state: *mut lua_State) -> &'a Shared {
    // SAFETY: `install` wrote the pointer, which lives as long as the state.
    unsafe { &*ffi::lua_getextraspace(state).cast::<*const Shared>().read() }
}

/// # Safety
/// `state` must be valid.
unsafe fn script_line(state: *mut lua_State) -> u32 {
    // SAFETY: a `lua_Debug` is plain data, and `source` is set to a C string by the option `S`.
    unsafe {
        let mut frame: lua_Debug = std::mem::zeroed();
        let mut level = 0;
        while level < 16 && ffi::lua_getstack(state, level, &mut frame) != 0 {
            if ffi::lua_getinfo(state, c"Sl".as_ptr(), &mut frame) != 0 && CStr::from_ptr(frame.source) == CHUNK {
                return frame.currentline.try_into().unwrap_or(0);
            }
            level += 1;
        }
        0
    }
}

unsafe extern "C-unwind" fn count(state: *mut lua_State, _: *mut lua_Debug) {
    // SAFETY: only `install` sets this hook. A hook has stack to spare, and a count hook may raise.
    unsafe {
        let step = ffi::lua_gethookcount(state);
        let may_go_on = shared(state).meter.count(step as u64);
        // Once over a limit, no `__close` handler gets to run a single instruction.
        let next_step = if may_go_on { STEP } else { 1 };
        if next_step != step {
            ffi::lua_sethook(state, Some(count), ffi::LUA_MASKCOUNT, next_step);
        }
        if !may_go_on {
            ffi::lua_pushboolean(state, 0);
            ffi::lua_error(state);
        }
    }
}

unsafe extern "C-unwind" fn note_line(state: *mut lua_State) -> c_int {
    // SAFETY: only an installed state has this function. Nothing here raises, and the error stays on the stack.
    unsafe {
        let mut usage = shared(state).meter.usage();
        if usage.failed_line == 0 {
            usage.failed_line = script_line(state);
        }
    }
    1
}

unsafe extern "C-unwind" fn clear(state: *mut lua_State) -> c_int {
    // SAFETY: only `frame.lua` has this function, and gives it tables. A walk may remove the entry that it is at.
    unsafe {
        let top = ffi::lua_gettop(state);
        for table in 1..top + 1 {
            ffi::lua_pushnil(state);
            while ffi::lua_next(state, table) != 0 {
                ffi::lua_copy(state, top + 1, top + 2);
                ffi::lua_pushnil(state);
                ffi::lua_rawset(state, table);
            }
        }
    }
    0
}

unsafe extern "C-unwind" fn choose_by_count(state: *mut lua_State) -> c_int {
    // SAFETY: `by_count` gave the three upvalues, and a C function has stack to spare.
    unsafe {
        let count = ffi::lua_gettop(state);
        let is_exact = ffi::lua_tointeger(state, ffi::lua_upvalueindex(1)) == i64::from(count);
        ffi::lua_pushvalue(state, ffi::lua_upvalueindex(if is_exact { 2 } else { 3 }));
        ffi::lua_insert(state, 1);
        ffi::lua_call(state, count, ffi::LUA_MULTRET);
        ffi::lua_gettop(state)
    }
}
