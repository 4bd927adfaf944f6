//! Grids with more groups along an axis than one dispatch takes.

use crate::base::{Error, Result};
use crate::untyped::LaunchCommand;

/// What every device takes along each axis, and wgpu allows on most.
pub(super) const MOST_GROUPS: u32 = 65_535;

/// For a grid that is too long, one of x and y that has at least as many groups. The shader unfolds it.
#[inline]
pub(super) fn folded(launch: &LaunchCommand) -> Result<Option<[u32; 3]>> {
    if launch.grid.iter().all(|&side| side <= MOST_GROUPS) {
        Ok(None)
    } else {
        fold(launch.grid, launch.block).map(Some)
    }
}

fn fold(grid: [u32; 3], block: [u32; 3]) -> Result<[u32; 3]> {
    let refuse = |over: &str| {
        let [x, y, z] = grid;
        Error::limit(format!("a grid of {x}×{y}×{z} blocks is over the limit of {over}")).with_help("split the launch")
    };
    if grid.iter().zip(block).any(|(&groups, threads)| u64::from(groups) * u64::from(threads) > 1 << 32) {
        return Err(refuse("2³² threads along an axis"));
    }
    let groups = grid.into_iter().try_fold(1, u32::checked_mul).filter(|&groups| groups <= MOST_GROUPS.pow(2));
    let groups = groups.ok_or_else(|| refuse("65535² blocks in all"))?;
    let rows = groups.div_ceil(MOST_GROUPS);
    Ok([groups.div_ceil(rows), rows, 1])
}
