//! How many threads a launch runs, and how they are grouped.

use spg_abi::Shape;

use crate::backend::Limits;
use crate::raw::Program;
use crate::{Error, Result, TextureSize};

/// How many threads a launch runs.
///
/// A `usize`, a [`Size2D`](crate::Size2D) or any other size converts to one thread for each of its points, rounded up
/// to whole blocks. A CUDA block is 16×16 threads, or 256 along one axis, halved until the kernel allows it. A Slang
/// block is the shader's `[numthreads]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    sides: [usize; 3],
    is_flat: bool,
    counts_blocks: bool,
    block: Option<[usize; 3]>,
    shared_bytes: usize,
}

/// An extent that a device accepts.
pub(crate) struct Dispatch {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
}

impl Extent {
    /// At least one thread for each point of `size`.
    pub fn threads(size: impl TextureSize) -> Self {
        Self::over(&size.into())
    }

    /// Exactly one block for each point of `grid`.
    pub fn blocks(grid: impl TextureSize) -> Self {
        Self { counts_blocks: true, ..Self::threads(grid) }
    }

    /// Sets the threads of each block.
    #[must_use]
    pub fn block(self, size: impl TextureSize) -> Self {
        Self { block: Some(Self::threads(size).sides), ..self }
    }

    /// Sets the bytes of dynamic shared memory that each CUDA block gets.
    #[must_use]
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// One thread for each element of a shape of up to three axes.
    #[inline]
    pub(crate) fn over(shape: &Shape) -> Self {
        let mut sides = [1; 3];
        sides.iter_mut().zip(shape.lengths().iter().rev()).for_each(|(side, length)| *side = *length);
        Self { sides, is_flat: shape.lengths().len() < 2, counts_blocks: false, block: None, shared_bytes: 0 }
    }

    /// The grid and block for `program`, or `None` if there is nothing to run.
    #[inline]
    pub(crate) fn resolve(&self, program: &Program, limits: &Limits) -> Result<Option<Dispatch>> {
        let block = self.choose_block(program, limits)?;
        if self.shared_bytes > program.limits.dynamic_shared_bytes {
            return Err(Error::limit(format!(
                "{} bytes of dynamic shared memory are over the {} that this device leaves the kernel; ask for less",
                self.shared_bytes, program.limits.dynamic_shared_bytes
            )));
        }
        let grid = match self.counts_blocks {
            true => self.sides,
            false => [0, 1, 2].map(|axis| self.sides[axis].div_ceil(block[axis] as usize)),
        };
        if grid.contains(&0) {
            return Ok(None);
        }
        let grid = within(grid, limits.grid).ok_or_else(|| {
            Error::limit(format!(
                "a grid of {} blocks is over this device's limit of {}; use larger blocks, or split the launch",
                by(grid),
                by(limits.grid)
            ))
        })?;
        Ok(Some(Dispatch { grid, block, shared_bytes: self.shared_bytes as u32 }))
    }

    #[inline]
    fn choose_block(&self, program: &Program, limits: &Limits) -> Result<[u32; 3]> {
        let most = program.limits.threads;
        let required = program.interface.required_block.map(|block| block.map(|side| side as usize));
        let wanted = match (self.block, required) {
            (Some(given), Some(required)) if given != required => {
                return Err(Error::invalid(format!(
                    "expected a block of {}, which the kernel declares, but got {}; leave the block out",
                    by(required),
                    by(given)
                )));
            }
            (Some(block), _) | (None, Some(block)) => block,
            (None, None) => return Ok(default_block(self.is_flat, most)),
        };
        if wanted.contains(&0) {
            return Err(Error::invalid(format!("a block of {} has no threads; make each side 1 or more", by(wanted))));
        }
        let Some(block) = within(wanted, limits.block) else {
            let (wanted, limit) = (by(wanted), by(limits.block));
            return Err(Error::limit(format!(
                "a block of {wanted} is over this device's limit of {limit}; make it smaller"
            )));
        };
        let threads: u64 = block.iter().map(|&side| u64::from(side)).product();
        if threads > most.into() {
            return Err(Error::limit(format!(
                "a block of {} has {threads} threads, over this kernel's limit of {most}; make it smaller",
                by(block)
            )));
        }
        Ok(block)
    }
}

impl<S: TextureSize> From<S> for Extent {
    fn from(size: S) -> Self {
        Self::threads(size)
    }
}

#[inline]
fn default_block(is_flat: bool, most: u32) -> [u32; 3] {
    let [mut x, mut y] = if is_flat { [256, 1] } else { [16, 16] };
    while x * y > most.max(1) {
        if y > 1 { y /= 2 } else { x /= 2 }
    }
    [x, y, 1]
}

#[inline]
fn within(sides: [usize; 3], limits: [u32; 3]) -> Option<[u32; 3]> {
    (0..3).all(|axis| sides[axis] <= limits[axis] as usize).then(|| sides.map(|side| side as u32))
}

fn by(sides: [impl std::fmt::Display; 3]) -> String {
    let [x, y, z] = sides;
    format!("{x}×{y}×{z}")
}
