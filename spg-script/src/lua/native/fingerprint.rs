//! Lua values taken down as tokens, and compared with them later. Nothing here raises an error or runs Lua code.

use std::ffi::c_int;
use std::ops::RangeInclusive;

use mlua::ffi::{self, lua_State};

const MAX_TOKENS: usize = 4096;
const MAX_DEPTH: usize = 6;
/// The longest list whose entries are all put on the stack at once.
const MAX_LIST: usize = 64;
/// The places on the stack that a walk needs.
pub(super) const STACK: c_int = (MAX_DEPTH * (MAX_LIST + 2) + 4) as c_int;

#[derive(Clone, Copy)]
pub(super) enum Token {
    Nil,
    Boolean(c_int),
    Integer(i64),
    Float(u64),
    /// A string, a function, a userdata, or an input's table.
    Object(usize),
    /// This many values follow.
    List(c_int),
    /// With the address of its metatable. This many keys follow, each with its value.
    Table {
        metatable: usize,
        entries: u32,
    },
}

/// The calls of the last frame.
#[derive(Default)]
pub(super) struct Tape {
    pub(super) calls: Vec<Call>,
    pub(super) position: usize,
}

#[derive(Default)]
pub(super) struct Call {
    /// The address of the function, or 0 while there is no result.
    pub(super) function: usize,
    pub(super) arguments: Vec<Token>,
}

/// How closely a function looks at its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::lua) enum Detail {
    /// At everything in them.
    Whole,
    /// Not into an argument that is an input, nor at the named fields of a list within an argument.
    Outline,
}

pub(super) struct Recorder<'a> {
    pub(super) state: *mut lua_State,
    pub(super) detail: Detail,
    pub(super) tokens: &'a mut Vec<Token>,
    /// The stack index of a table that keeps what is told by address alive, so that nothing else gets that address.
    pub(super) anchor: Option<c_int>,
}

impl Recorder<'_> {
    /// Takes down these values of the stack, unless they are too large or too deep.
    ///
    /// # Safety
    /// The values must exist, with [`STACK`] places to spare. An anchor's array part must have room for as many
    /// entries as there will be tokens.
    pub(super) unsafe fn arguments(&mut self, mut indices: RangeInclusive<c_int>) -> bool {
        self.tokens.clear();
        // SAFETY: the caller's promise.
        indices.all(|index| unsafe { self.value(index, 0) })
    }

    /// # Safety
    /// `index` must be a positive index of a value.
    unsafe fn value(&mut self, index: c_int, depth: usize) -> bool {
        let state = self.state;
        // SAFETY: these calls only read the value.
        unsafe {
            let token = match ffi::lua_type(state, index) {
                ffi::LUA_TNIL => Token::Nil,
                ffi::LUA_TBOOLEAN => Token::Boolean(ffi::lua_toboolean(state, index)),
                ffi::LUA_TNUMBER if ffi::lua_isinteger(state, index) != 0 => {
                    Token::Integer(ffi::lua_tointeger(state, index))
                }
                ffi::LUA_TNUMBER => Token::Float(ffi::lua_tonumber(state, index).to_bits()),
                ffi::LUA_TTABLE if depth > 0 || self.detail == Detail::Whole || !is_input(state, index) => {
                    return depth < MAX_DEPTH && self.table(index, depth);
                }
                _ => Token::Object(self.address(index)),
            };
            self.tokens.push(token);
        }
        self.tokens.len() <= MAX_TOKENS
    }

    /// # Safety
    /// As for [`Self::value`], and the value must be a table.
    unsafe fn table(&mut self, index: c_int, depth: usize) -> bool {
        let (state, header) = (self.state, self.tokens.len());
        // SAFETY: the table does not change during the walk, and the stack ends as it began.
        unsafe {
            let top = ffi::lua_gettop(state);
            let metatable = if ffi::lua_getmetatable(state, index) == 0 { 0 } else { self.address(top + 1) };
            ffi::lua_settop(state, top);
            let may_be_list = self.detail == Detail::Outline && depth > 0 && metatable == 0;
            if let Some(length) = may_be_list.then(|| list_length(state, index)).flatten() {
                self.tokens.push(Token::List(length));
                let is_whole = (1..=length).all(|position| {
                    ffi::lua_rawgeti(state, index, position.into());
                    self.value(top + position, depth + 1)
                });
                ffi::lua_settop(state, top);
                return is_whole;
            }
            self.tokens.push(Token::Nil);
            let (mut entries, mut is_whole) = (0, true);
            ffi::lua_pushnil(state);
            while is_whole && ffi::lua_next(state, index) != 0 {
                is_whole = self.value(top + 1, depth + 1) && self.value(top + 2, depth + 1);
                entries += 1;
                ffi::lua_settop(state, top + 1);
            }
            ffi::lua_settop(state, top);
            self.tokens[header] = Token::Table { metatable, entries };
            is_whole && self.tokens.len() <= MAX_TOKENS
        }
    }

    /// # Safety
    /// `index` must be that of a value.
    unsafe fn address(&mut self, index: c_int) -> usize {
        // SAFETY: the anchor has room for the entry, so setting it does not allocate.
        unsafe {
            if let Some(anchor) = self.anchor {
                ffi::lua_pushvalue(self.state, index);
                ffi::lua_rawseti(self.state, anchor, self.tokens.len() as i64 + 1);
            }
            ffi::lua_topointer(self.state, index) as usize
        }
    }
}

/// Whether a table's metatable holds an item.
///
/// # Safety
/// `index` must be a positive index of a table, with two places to spare.
unsafe fn is_input(state: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        let top = ffi::lua_gettop(state);
        let holds_item =
            ffi::lua_getmetatable(state, index) != 0 && ffi::lua_rawgeti(state, -1, 1) == ffi::LUA_TUSERDATA;
        ffi::lua_settop(state, top);
        holds_item
    }
}

/// The length of a table that is a short list and nothing else.
///
/// # Safety
/// As for [`is_input`].
unsafe fn list_length(state: *mut lua_State, index: c_int) -> Option<c_int> {
    // SAFETY: the caller's promise.
    unsafe {
        let (top, mut length) = (ffi::lua_gettop(state), 0);
        ffi::lua_pushnil(state);
        while ffi::lua_next(state, index) != 0 {
            length += 1;
            if length > MAX_LIST as i64 || ffi::lua_isinteger(state, -2) == 0 || ffi::lua_tointeger(state, -2) != length
            {
                ffi::lua_settop(state, top);
                return None;
            }
            ffi::lua_settop(state, top + 1);
        }
        (length > 0).then_some(length as c_int)
    }
}

/// Whether these values are still what `tokens` took down. On a difference it may leave values on the stack.
///
/// # Safety
/// The values must be the topmost of the stack.
#[inline]
pub(super) unsafe fn matches(state: *mut lua_State, first: c_int, top: c_int, tokens: &[Token]) -> bool {
    let (places, mut tokens) = (tokens.len() as c_int + 3, tokens.iter());
    // SAFETY: each token puts at most one value on the stack, but for the last table's end.
    unsafe {
        ffi::lua_checkstack(state, places.min(STACK)) != 0
            && (first..top + 1).all(|index| value_matches(state, index, top, &mut tokens))
            && tokens.len() == 0
    }
}

/// # Safety
/// `index` must be a positive index of a value, and `top` the height of the stack.
#[inline(always)]
unsafe fn value_matches(state: *mut lua_State, index: c_int, top: c_int, tokens: &mut std::slice::Iter<Token>) -> bool {
    // SAFETY: these calls only read the value.
    unsafe {
        match tokens.next() {
            Some(&Token::Object(address)) => ffi::lua_topointer(state, index) as usize == address,
            Some(&Token::Integer(integer)) => {
                ffi::lua_isinteger(state, index) != 0 && ffi::lua_tointeger(state, index) == integer
            }
            Some(Token::Nil) => ffi::lua_type(state, index) == ffi::LUA_TNIL,
            Some(&Token::Boolean(boolean)) => {
                ffi::lua_type(state, index) == ffi::LUA_TBOOLEAN && ffi::lua_toboolean(state, index) == boolean
            }
            Some(&Token::Float(bits)) => {
                let is_float = ffi::lua_type(state, index) == ffi::LUA_TNUMBER && ffi::lua_isinteger(state, index) == 0;
                is_float && ffi::lua_tonumber(state, index).to_bits() == bits
            }
            Some(&table) => {
                ffi::lua_type(state, index) == ffi::LUA_TTABLE && table_matches(state, index, top, table, tokens)
            }
            None => false,
        }
    }
}

/// # Safety
/// As for [`value_matches`], and the value must be a table.
unsafe fn table_matches(
    state: *mut lua_State,
    index: c_int,
    top: c_int,
    header: Token,
    tokens: &mut std::slice::Iter<Token>,
) -> bool {
    // SAFETY: `matches` made room on the stack, and the table does not change during the walk.
    unsafe {
        match header {
            Token::List(length) => {
                let is_same = ffi::lua_rawlen(state, index) == length as usize
                    && (1..length + 1).all(|position| {
                        ffi::lua_rawgeti(state, index, position.into());
                        value_matches(state, top + position, top + position, tokens)
                    });
                ffi::lua_settop(state, top);
                is_same
            }
            Token::Table { metatable, entries } => {
                let mut found = 0;
                if ffi::lua_getmetatable(state, index) != 0 {
                    found = ffi::lua_topointer(state, top + 1) as usize;
                    ffi::lua_settop(state, top);
                }
                ffi::lua_pushnil(state);
                let entry_matches = |_| {
                    let is_same = ffi::lua_next(state, index) != 0
                        && value_matches(state, top + 1, top + 2, tokens)
                        && value_matches(state, top + 2, top + 2, tokens);
                    ffi::lua_settop(state, top + 1);
                    is_same
                };
                found == metatable && (0..entries).all(entry_matches) && ffi::lua_next(state, index) == 0
            }
            _ => false,
        }
    }
}
