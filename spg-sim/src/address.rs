//! The map of the generic address space.
//!
//! Every object sits in the middle of a window far larger than itself. An index that runs off either end therefore
//! lands on nothing, and the window still tells which object was meant.

/// A window for a buffer, a parameter or half a stack frame spans 2^40 bytes.
pub(crate) const WINDOW_BITS: u32 = 40;

/// The largest object that a window may hold.
pub(crate) const MAX_OBJECT_BYTES: u64 = 1 << (WINDOW_BITS - 2);

/// Shared addresses have 32 bits, so the window of a shared variable is smaller.
pub(crate) const SHARED_WINDOW_BITS: u32 = 22;

pub(crate) const SHARED: u64 = middle(1);
pub(crate) const FUNCTIONS: u64 = middle(2);
pub(crate) const HANDLES: u64 = middle(3);

pub(crate) const PARAM_WINDOWS: std::ops::Range<u64> = 0x1000..0x9000;
pub(crate) const STACK_WINDOWS: std::ops::Range<u64> = 0x9000..0x1_0000;
pub(crate) const MEMORY_WINDOWS: std::ops::Range<u64> = 0x1_0000..0x80_0000;

/// The address of the object in a window.
pub(crate) const fn middle(window: u64) -> u64 {
    window << WINDOW_BITS | 1 << (WINDOW_BITS - 1)
}

pub(crate) const fn window(address: u64) -> u64 {
    address >> WINDOW_BITS
}

/// The address, within the shared space, of a kernel's shared variable. The first window is left for null.
pub(crate) const fn shared_variable(index: usize) -> u64 {
    (index as u64 + 1) << SHARED_WINDOW_BITS | 1 << (SHARED_WINDOW_BITS - 1)
}
