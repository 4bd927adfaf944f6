//! Hands the small blocks that one frame's tables leave to the next frame's, which `malloc` is slow at.

use std::ffi::c_void;
use std::ptr::null_mut;

use mlua::{Lua, ffi};

const WORD: usize = size_of::<*mut c_void>();
const LARGEST_BLOCK: usize = 256;
/// What may lie idle. It still counts against the script's memory.
const MAX_IDLE_BYTES: usize = 48 << 10;

/// Sits between a state and mlua's allocator, which goes on enforcing the limit, until it is dropped.
pub(in crate::lua) struct Recycler {
    lua: Lua,
    lists: *mut FreeLists,
}

// SAFETY: the lists are reached only by the state, which one thread runs at a time, and by `drop`.
unsafe impl Send for Recycler {}

struct FreeLists {
    inner: (ffi::lua_Alloc, *mut c_void),
    /// By size in words. Each idle block starts with the address of the next.
    heads: [*mut c_void; LARGEST_BLOCK / WORD + 1],
    idle_bytes: usize,
}

impl Recycler {
    /// mlua cannot change the memory limit from now on.
    pub(in crate::lua) fn install(lua: &Lua) -> Self {
        // SAFETY: every block still comes from the inner allocator and goes back to it, with its exact size.
        let lists = lua.exec_raw_lua(|raw| unsafe {
            let mut data = null_mut();
            let inner = (ffi::lua_getallocf(raw.state(), &mut data), data);
            let lists = Box::into_raw(Box::new(FreeLists { inner, heads: [null_mut(); _], idle_bytes: 0 }));
            ffi::lua_setallocf(raw.state(), allocate, lists.cast());
            lists
        });
        Self { lua: lua.clone(), lists }
    }
}

impl Drop for Recycler {
    fn drop(&mut self) {
        // SAFETY: the state stops using the lists before they are freed, and each idle block has its list's size.
        self.lua.exec_raw_lua(|raw| unsafe {
            let FreeLists { inner: (inner, data), heads, .. } = *Box::from_raw(self.lists);
            ffi::lua_setallocf(raw.state(), inner, data);
            for (words, mut block) in heads.into_iter().enumerate() {
                while !block.is_null() {
                    let next = block.cast::<*mut c_void>().read();
                    inner(data, block, words * WORD, 0);
                    block = next;
                }
            }
        });
    }
}

unsafe extern "C" fn allocate(lists: *mut c_void, block: *mut c_void, old_size: usize, size: usize) -> *mut c_void {
    let has_list = |size: usize| (WORD..=LARGEST_BLOCK).contains(&size) && size.is_multiple_of(WORD);
    // SAFETY: `install` gave the lists. A block with a list has room for an address, and is aligned for one.
    unsafe {
        let FreeLists { inner: (inner, data), heads, idle_bytes } = &mut *lists.cast();
        if block.is_null() && has_list(size) && !heads[size / WORD].is_null() {
            let idle = heads[size / WORD];
            heads[size / WORD] = idle.cast::<*mut c_void>().read();
            *idle_bytes -= size;
            return idle;
        }
        if !block.is_null() && size == 0 && has_list(old_size) && *idle_bytes < MAX_IDLE_BYTES {
            block.cast::<*mut c_void>().write(std::mem::replace(&mut heads[old_size / WORD], block));
            *idle_bytes += old_size;
            return null_mut();
        }
        inner(*data, block, old_size, size)
    }
}
