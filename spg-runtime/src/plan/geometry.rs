//! The grid and block of a launch.

use crate::base::{Error, Extent, Limits, Result};
use crate::untyped::Program;

/// An extent that a device accepts.
pub(crate) struct Dispatch {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
}

impl Extent {
    /// The grid and block for `program`, or `None` if there is nothing to run.
    #[inline]
    pub(crate) fn resolve(&self, program: &Program, limits: &Limits) -> Result<Option<Dispatch>> {
        let block = match (self.block, program.interface.required_block) {
            (None, None) => default_block(self.is_flat, program.limits.threads),
            (Some(block), required) => checked_block(block, required, program, limits)?,
            (None, Some([x, y, z])) => checked_block([x as usize, y as usize, z as usize], None, program, limits)?,
        };
        if self.shared_bytes > program.limits.dynamic_shared_bytes {
            return Err(Error::limit(format!(
                "{} bytes of dynamic shared memory are over the {} that this device leaves the kernel",
                self.shared_bytes, program.limits.dynamic_shared_bytes
            ))
            .with_help("ask for less"));
        }
        let [x, y, z] = self.sides;
        if x == 0 || y == 0 || z == 0 {
            return Ok(None);
        }
        let blocks =
            |threads: usize, side: u32| if self.counts_blocks { threads } else { threads.div_ceil(side as usize) };
        let grid = [blocks(x, block[0]), blocks(y, block[1]), blocks(z, block[2])];
        let grid = within(grid, limits.grid).ok_or_else(|| {
            Error::limit(format!("a grid of {} blocks is over this device's limit of {}", by(grid), by(limits.grid)))
                .with_help("use larger blocks, or split the launch")
        })?;
        Ok(Some(Dispatch { grid, block, shared_bytes: self.shared_bytes as u32 }))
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

fn checked_block(
    wanted: [usize; 3],
    required: Option<[u32; 3]>,
    program: &Program,
    limits: &Limits,
) -> Result<[u32; 3]> {
    if let Some(required) = required.filter(|&required| within(wanted, required) != Some(required)) {
        let (required, wanted) = (by(required), by(wanted));
        return Err(Error::invalid(format!(
            "expected a block of {required}, which the kernel declares, but got {wanted}"
        ))
        .with_help("leave the block out"));
    }
    let Some(block @ [x, y, z]) = within(wanted, limits.block) else {
        let (wanted, limit) = (by(wanted), by(limits.block));
        return Err(Error::limit(format!("a block of {wanted} is over this device's limit of {limit}"))
            .with_help("make it smaller"));
    };
    let (threads, most) = (u64::from(x) * u64::from(y) * u64::from(z), program.limits.threads);
    if threads == 0 {
        return Err(
            Error::invalid(format!("a block of {} has no threads", by(block))).with_help("make each side 1 or more")
        );
    }
    if threads > most.into() {
        return Err(Error::limit(format!(
            "a block of {} has {threads} threads, over this kernel's limit of {most}",
            by(block)
        ))
        .with_help("make it smaller"));
    }
    Ok(block)
}

#[inline]
fn within([x, y, z]: [usize; 3], most: [u32; 3]) -> Option<[u32; 3]> {
    (x <= most[0] as usize && y <= most[1] as usize && z <= most[2] as usize).then_some([x as u32, y as u32, z as u32])
}

#[cold]
fn by(sides: [impl std::fmt::Display; 3]) -> String {
    let [x, y, z] = sides;
    format!("{x}×{y}×{z}")
}
