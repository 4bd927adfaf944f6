//! The size of a ray-generation launch, which runs exactly once for each of its points.

use super::device_work::DeviceWork;
use crate::base::{Error, Extent, Result};

/// The threads of a group, as `spg-build/src/slang/rays/entry.rs` declares them.
const GROUP: usize = 64;

impl DeviceWork {
    /// Tells the shader its size, at `offset` in the record's data, and gives the groups that cover it.
    ///
    /// A group takes a tile, since neighbouring rays go the same way. That is square unless the launch is too flat.
    pub(super) fn ray_grid(&mut self, extent: Extent, offset: usize) -> Result<Extent> {
        if self.count.is_some() || extent.counts_blocks || extent.block.is_some() && extent != Extent::ONE_THREAD {
            return Err(Error::invalid("a ray-generation launch has no blocks, and no count on the device")
                .with_help("give it a size: it runs once for each point of that"));
        }
        let [width, height, depth] = extent.sides;
        let tile_height = height.clamp(1, GROUP.isqrt()).next_power_of_two();
        let tile_width = GROUP / tile_height;
        for (index, number) in [width, height, depth, tile_width].into_iter().enumerate() {
            let number = i32::try_from(number).map_err(|_| {
                Error::limit(format!("a side of {number} rays is over the limit of {}", i32::MAX))
                    .with_help("split the launch")
            })?;
            self.record.data[offset + 4 * index..][..4].copy_from_slice(&number.to_le_bytes());
        }
        let sides = [width.div_ceil(tile_width), height.div_ceil(tile_height), depth];
        Ok(Extent { sides, counts_blocks: true, block: None, ..extent })
    }
}
