//! Answers a call from the last frame's tape when nothing about it has changed.
//!
//! The functions of `cuda` and `slang` depend on nothing but their arguments, and their results never change. A
//! script mostly makes the same calls in every frame, so the nth call is compared with the last frame's nth, and on a
//! match gets the same result. A steady frame thus builds nothing, and ends in the very item that the node has
//! already checked.

use std::ffi::c_int;
use std::sync::{MutexGuard, PoisonError};

use mlua::ffi::{self, lua_State};
use mlua::{Function, Table};

use super::fingerprint::{Fingerprint, Token};
use super::{Native, shared};

/// The calls of one frame that are remembered.
const MAX_CALLS: usize = 256;

const FUNCTION: c_int = ffi::lua_upvalueindex(1);
/// Two entries for each call on the tape: its result, and the anchor of its fingerprint.
const KEPT: c_int = ffi::lua_upvalueindex(2);

#[derive(Default)]
pub(super) struct Tape {
    /// Each call's fingerprint; empty where there is no result.
    calls: Vec<Vec<Token>>,
    position: usize,
    current: Vec<Token>,
}

/// Wraps functions so that they share one tape.
pub(in crate::lua) struct Replay<'a> {
    native: &'a Native<'a>,
    kept: Table,
}

impl<'a> Replay<'a> {
    pub(in crate::lua) fn new(native: &'a Native<'a>) -> mlua::Result<Self> {
        Ok(Self { native, kept: native.0.create_table()? })
    }

    /// `function` must have one result that depends only on the raw contents of its arguments, and run no script.
    pub(in crate::lua) fn wrap(&self, function: Function) -> mlua::Result<Function> {
        self.native.closure(replay, (function, &self.kept))
    }

    /// The same, for the function whose call is always the first on the tape.
    pub(in crate::lua) fn wrap_first(&self, function: Function) -> mlua::Result<Function> {
        self.native.closure(rewind, (function, &self.kept))
    }
}

enum Lookup {
    Hit { position: usize },
    Miss { position: usize, tokens: usize },
    Unrecorded,
}

impl Tape {
    /// # Safety
    /// The state must be running a wrapped function that got `count` arguments.
    unsafe fn take_fingerprint(
        &mut self,
        state: *mut lua_State,
        count: c_int,
        line: c_int,
        anchor: Option<c_int>,
    ) -> bool {
        self.current.clear();
        // SAFETY: the upvalue is there, and the rest is the caller's promise.
        unsafe {
            self.current.push((line, ffi::lua_topointer(state, FUNCTION) as u64));
            Fingerprint { state, tokens: &mut self.current, anchor }.arguments(count)
        }
    }

    /// # Safety
    /// As for [`Self::take_fingerprint`].
    unsafe fn advance(&mut self, state: *mut lua_State, count: c_int, line: c_int) -> Lookup {
        let position = self.position;
        self.position += 1;
        // SAFETY: the caller's promise.
        if position >= MAX_CALLS || !unsafe { self.take_fingerprint(state, count, line, None) } {
            return Lookup::Unrecorded;
        }
        if self.calls.get(position) == Some(&self.current) {
            return Lookup::Hit { position };
        }
        self.calls.resize_with(self.calls.len().max(position + 1), Vec::new);
        self.calls[position].clear();
        Lookup::Miss { position, tokens: self.current.len() }
    }
}

/// # Safety
/// The state must be installed.
unsafe fn tape<'a>(state: *mut lua_State) -> MutexGuard<'a, Tape> {
    // SAFETY: the caller's promise.
    unsafe { shared(state) }.tape.lock().unwrap_or_else(PoisonError::into_inner)
}

unsafe extern "C-unwind" fn rewind(state: *mut lua_State) -> c_int {
    // SAFETY: `wrap_first` made this closure in an installed state.
    unsafe {
        tape(state).position = 0;
        answer(state, 0)
    }
}

unsafe extern "C-unwind" fn replay(state: *mut lua_State) -> c_int {
    // SAFETY: `wrap` made this closure in an installed state, and a `lua_Debug` is plain data.
    unsafe {
        // Items know the line that made them, so an equal call from another line is another call.
        let mut caller: ffi::lua_Debug = std::mem::zeroed();
        if ffi::lua_getstack(state, 1, &mut caller) != 0 {
            ffi::lua_getinfo(state, c"l".as_ptr(), &mut caller);
        }
        answer(state, caller.currentline)
    }
}

/// # Safety
/// The state must be installed, and be running a wrapped function.
unsafe fn answer(state: *mut lua_State, line: c_int) -> c_int {
    let result_key = |position: usize| 2 * position as i64 + 1;
    // SAFETY: each guard of the tape ends with its statement, and those statements cannot raise. A C function has
    // stack to spare, and the anchor is made with room for every token.
    unsafe {
        let count = ffi::lua_gettop(state);
        let lookup = tape(state).advance(state, count, line);
        let recorded = match lookup {
            Lookup::Hit { position } => {
                ffi::lua_rawgeti(state, KEPT, result_key(position));
                return 1;
            }
            Lookup::Miss { position, tokens } => {
                ffi::lua_createtable(state, tokens as c_int, 0);
                let is_whole = tape(state).take_fingerprint(state, count, line, Some(count + 1));
                ffi::lua_rawseti(state, KEPT, result_key(position) + 1);
                ffi::lua_pushnil(state);
                ffi::lua_rawseti(state, KEPT, result_key(position));
                is_whole.then_some(position)
            }
            Lookup::Unrecorded => None,
        };
        ffi::lua_pushvalue(state, FUNCTION);
        ffi::lua_insert(state, 1);
        ffi::lua_call(state, count, 1);
        if let Some(position) = recorded {
            ffi::lua_pushvalue(state, 1);
            ffi::lua_rawseti(state, KEPT, result_key(position));
            let Tape { calls, current, .. } = &mut *tape(state);
            std::mem::swap(&mut calls[position], current);
        }
    }
    1
}
