//! Answers a call from the last frame's tape when nothing about it has changed.
//!
//! The functions of `cuda` and `slang` depend on nothing but their arguments, and their results never change. A
//! script mostly makes the same calls in every frame, so the nth call is compared with the last frame's nth, and on a
//! match gets the same result. A steady frame thus builds nothing, and ends in the very item that the node has
//! already checked.

use std::cell::RefMut;
use std::ffi::c_int;

use mlua::ffi::{self, lua_State};
use mlua::{Function, Table};

use super::fingerprint::{self, Call, Detail, Recorder, Tape};
use super::state::{Native, shared};

/// The calls of one frame that are remembered.
const MAX_CALLS: usize = 256;
/// The most arguments of one call.
pub(in crate::lua) const MAX_ARGUMENTS: usize = 256;

const FUNCTION: c_int = ffi::lua_upvalueindex(1);
/// Two entries for each call on the tape: its result, and the anchor of its tokens.
const KEPT: c_int = ffi::lua_upvalueindex(2);
const IS_WHOLE: c_int = ffi::lua_upvalueindex(3);

/// Wraps functions so that they share one tape. Each must have one result that depends only on the raw contents of
/// its arguments, and must run none of the script.
pub(in crate::lua) struct Replay<'a> {
    native: &'a Native<'a>,
    kept: Table,
}

impl<'a> Replay<'a> {
    pub(in crate::lua) fn new(native: &'a Native<'a>) -> mlua::Result<Self> {
        Ok(Self { native, kept: native.0.create_table()? })
    }

    pub(in crate::lua) fn wrap(&self, function: Function, detail: Detail) -> mlua::Result<Function> {
        self.native.closure(replay, (function, &self.kept, detail == Detail::Whole))
    }

    /// For the function whose call is always the first on the tape.
    pub(in crate::lua) fn wrap_first(&self, function: Function) -> mlua::Result<Function> {
        self.native.closure(rewind, (function, &self.kept, false))
    }

    /// A `__newindex` that stores `function(key, value, order)`, where the order grows within a frame.
    pub(in crate::lua) fn wrap_store(&self, function: Function) -> mlua::Result<Function> {
        self.native.closure(store, (function, &self.kept, false))
    }
}

/// # Safety
/// The state must be installed.
unsafe fn tape<'a>(state: *mut lua_State) -> RefMut<'a, Tape> {
    // SAFETY: the caller's promise.
    unsafe { shared(state) }.tape.borrow_mut()
}

unsafe extern "C-unwind" fn replay(state: *mut lua_State) -> c_int {
    // SAFETY: `wrap` made this closure in an installed state.
    unsafe { answer(state, 1) };
    1
}

unsafe extern "C-unwind" fn rewind(state: *mut lua_State) -> c_int {
    // SAFETY: `wrap_first` made this closure in an installed state.
    unsafe {
        tape(state).position = 0;
        answer(state, 1);
    }
    1
}

unsafe extern "C-unwind" fn store(state: *mut lua_State) -> c_int {
    // SAFETY: `wrap_store` made this closure in an installed state. It is only in locked metatables of tables, so it
    // gets a table, a key and a value.
    unsafe {
        if ffi::lua_type(state, 3) != ffi::LUA_TNIL {
            let order = tape(state).position + 1;
            ffi::lua_pushinteger(state, order as i64);
            answer(state, 2);
            ffi::lua_copy(state, -1, 3);
            ffi::lua_settop(state, 3);
            ffi::lua_rawset(state, 1);
        }
    }
    0
}

fn result_key(position: usize) -> i64 {
    2 * position as i64 + 1
}

/// Pushes the function's result for the arguments from `first` up, which stay on the stack.
///
/// # Safety
/// The state must be installed, and be running a wrapped function.
#[inline]
unsafe fn answer(state: *mut lua_State, first: c_int) {
    // SAFETY: nothing raises while the tape is borrowed, and the arguments are the topmost values.
    unsafe {
        let (top, function) = (ffi::lua_gettop(state), ffi::lua_topointer(state, FUNCTION) as usize);
        let mut tape = tape(state);
        let position = tape.position;
        tape.position += 1;
        let is_same = tape
            .calls
            .get(position)
            .is_some_and(|call| call.function == function && fingerprint::matches(state, first, top, &call.arguments));
        drop(tape);
        if is_same {
            ffi::lua_rawgeti(state, KEPT, result_key(position));
        } else {
            ffi::lua_settop(state, top);
            compute(state, first, position);
        }
    }
}

/// Calls the function, and puts the call on the tape if it fits.
///
/// # Safety
/// As for [`answer`].
#[cold]
unsafe fn compute(state: *mut lua_State, first: c_int, position: usize) {
    // SAFETY: each borrow of the tape ends with its statement, and those statements cannot raise. The stack is
    // checked for the walk and for the copies of the arguments, and the anchor has room for every token.
    unsafe {
        let top = ffi::lua_gettop(state);
        if top as usize > MAX_ARGUMENTS {
            ffi::lua_pushliteral(state, c"the call is over the limit of 256 arguments; pass a list");
            ffi::lua_error(state);
        }
        ffi::luaL_checkstack(state, fingerprint::STACK.max(top + 2), std::ptr::null());
        let detail = if ffi::lua_toboolean(state, IS_WHOLE) != 0 { Detail::Whole } else { Detail::Outline };
        let record = |anchor| {
            let calls = &mut tape(state).calls;
            calls.resize_with(calls.len().max(position + 1), Call::default);
            let Call { function, arguments: tokens } = &mut calls[position];
            let fits = Recorder { state, detail, tokens, anchor }.arguments(first..=top);
            *function = 0;
            fits.then_some(tokens.len())
        };
        let mut is_recorded = false;
        if let Some(tokens) = (position < MAX_CALLS).then(|| record(None)).flatten() {
            ffi::lua_createtable(state, tokens as c_int, 0);
            is_recorded = record(Some(top + 1)).is_some();
            ffi::lua_rawseti(state, KEPT, result_key(position) + 1);
            // The old result may be a large upload, which must not count while the new one is made.
            ffi::lua_pushnil(state);
            ffi::lua_rawseti(state, KEPT, result_key(position));
        }
        ffi::lua_pushvalue(state, FUNCTION);
        (first..=top).for_each(|index| ffi::lua_pushvalue(state, index));
        ffi::lua_call(state, top + 1 - first, 1);
        if is_recorded {
            ffi::lua_pushvalue(state, -1);
            ffi::lua_rawseti(state, KEPT, result_key(position));
            tape(state).calls[position].function = ffi::lua_topointer(state, FUNCTION) as usize;
        }
    }
}
