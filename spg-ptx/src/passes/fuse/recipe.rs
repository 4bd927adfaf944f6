//! All that a fused kernel's code depends on, besides its kernels. Sizes and values are not among it.

use spg_abi::{Backing, Scalar};

/// How to fuse some launches. They have the same items, which are their threads that do anything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// In the order in which they run.
    pub stages: Vec<Stage>,
    /// What each item has in registers.
    pub cells: Vec<Cell>,
    /// How many axes the items have, from x on.
    pub axes: usize,
    /// How many items of a row a thread takes: a power of two.
    pub width: u32,
}

/// One of the launches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stage {
    /// The size of its parameters.
    pub data_size: usize,
    /// The block that its code sees.
    pub block: [u32; 3],
    /// Whether its threads lie along x alone, and count through the items row by row.
    pub is_flat: bool,
    /// Whether every item writes something.
    pub always_writes: bool,
    /// Its accesses that go to cells. The others are left as they are.
    pub routes: Vec<Route>,
}

/// Where an access goes instead of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    /// Its index in the kernel.
    pub instruction: usize,
    /// An index into [`Recipe::cells`].
    pub cell: usize,
    /// Its first byte in the cell.
    pub offset: usize,
    /// For a read through a texture object, what that does to the bytes.
    pub texel: Option<Texel>,
}

/// How a texture object reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texel {
    /// What a channel holds.
    pub scalar: Scalar,
    /// How many are stored.
    pub channels: usize,
    /// Whether integers are given as fractions.
    pub is_normalized: bool,
}

/// Consecutive bytes of a resource that belong to one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// How many.
    pub bytes: usize,
    /// Where it is loaded from before the first stage, if it is.
    pub loaded: Option<Home>,
    /// Where it is stored after the last, if it is. A cell has only one home.
    pub stored: Option<Home>,
}

/// The memory of a cell. In a widened kernel, the cells of a row's items must lie side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// A buffer, with the power of two that each thread's first address is a multiple of.
    Buffer(usize),
    /// A surface, in which the item's own coordinates count cells.
    Surface(Backing),
}

impl Cell {
    /// Where it is loaded from or stored to.
    pub fn home(&self) -> Option<Home> {
        self.loaded.or(self.stored)
    }
}
