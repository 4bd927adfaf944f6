//! Lua values as lists of words, which are equal only if the values are.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

/// A type and a value. Strings, functions, userdata and metatables are told by their address.
pub(super) type Token = (c_int, u64);

const MAX_TOKENS: usize = 4096;
const MAX_DEPTH: usize = 6;
const INTEGER: c_int = ffi::LUA_NUMTYPES;
const TABLE_END: c_int = ffi::LUA_NUMTYPES + 1;

/// Takes down the values of one call. It never raises an error and never runs Lua code.
pub(super) struct Fingerprint<'a> {
    pub(super) state: *mut lua_State,
    pub(super) tokens: &'a mut Vec<Token>,
    /// The stack index of a table that keeps what is told by address alive, so that nothing else gets that address.
    pub(super) anchor: Option<c_int>,
}

impl Fingerprint<'_> {
    /// Adds the first `count` values of the stack, unless they are too large or too deep.
    ///
    /// # Safety
    /// The state must be running a C function with that many values. An anchor's array part must have room for as
    /// many entries as there will be tokens.
    pub(super) unsafe fn arguments(&mut self, count: c_int) -> bool {
        // SAFETY: each level of tables takes two more places on the stack.
        unsafe {
            ffi::lua_checkstack(self.state, 2 * MAX_DEPTH as c_int + 4) != 0
                && (1..=count).all(|index| self.value(index, ffi::lua_gettop(self.state), 0))
        }
    }

    /// # Safety
    /// `index` must be a positive index of a value, and `top` the height of the stack.
    unsafe fn value(&mut self, index: c_int, top: c_int, depth: usize) -> bool {
        let state = self.state;
        // SAFETY: these calls only read the value.
        unsafe {
            let token = match ffi::lua_type(state, index) {
                ffi::LUA_TTABLE => return depth < MAX_DEPTH && self.table(index, top, depth),
                ffi::LUA_TNUMBER if ffi::lua_isinteger(state, index) != 0 => {
                    (INTEGER, ffi::lua_tointeger(state, index) as u64)
                }
                ffi::LUA_TNUMBER => (ffi::LUA_TNUMBER, ffi::lua_tonumber(state, index).to_bits()),
                ty @ (ffi::LUA_TNIL | ffi::LUA_TBOOLEAN) => (ty, ffi::lua_toboolean(state, index) as u64),
                ty => (ty, self.address(index)),
            };
            self.tokens.push(token);
        }
        self.tokens.len() <= MAX_TOKENS
    }

    /// # Safety
    /// As for [`Self::value`], and the value must be a table.
    unsafe fn table(&mut self, index: c_int, top: c_int, depth: usize) -> bool {
        let state = self.state;
        // SAFETY: `arguments` made room, the table does not change during the walk, and the stack ends as it began.
        unsafe {
            let metatable = if ffi::lua_getmetatable(state, index) == 0 { 0 } else { self.address(top + 1) };
            self.tokens.push((ffi::LUA_TTABLE, metatable));
            ffi::lua_settop(state, top);
            ffi::lua_pushnil(state);
            while ffi::lua_next(state, index) != 0 {
                if !(self.value(top + 1, top + 2, depth + 1) && self.value(top + 2, top + 2, depth + 1)) {
                    ffi::lua_settop(state, top);
                    return false;
                }
                ffi::lua_settop(state, top + 1);
            }
        }
        self.tokens.push((TABLE_END, 0));
        true
    }

    /// # Safety
    /// `index` must be that of a value.
    unsafe fn address(&mut self, index: c_int) -> u64 {
        // SAFETY: the anchor has room for the entry, so setting it does not allocate.
        unsafe {
            if let Some(anchor) = self.anchor {
                ffi::lua_pushvalue(self.state, index);
                ffi::lua_rawseti(self.state, anchor, self.tokens.len() as i64 + 1);
            }
            ffi::lua_topointer(self.state, index) as u64
        }
    }
}
