//! The data of a fused launch.
//!
//! | bytes | what |
//! |---|---|
//! | 16 | the items along each axis, and a zero |
//! | for each stage, 16 and its own | its grid, then its data |
//! | for each cell with a home, 32 | the address or handle, then its [`Place`] |

use super::Recipe;

/// The one parameter's name.
pub(super) const DATA: &str = "spg_data";

pub(super) const GRID_BYTES: usize = 16;
const HEADER_BYTES: usize = 16;
const HOME_BYTES: usize = 32;

/// Offsets in the data of a recipe's kernel.
#[derive(Debug)]
#[non_exhaustive]
pub struct Layout {
    /// Of each stage's own data.
    pub stages: Vec<usize>,
    /// Of the address or handle of each cell's home, if it has one.
    pub homes: Vec<usize>,
    /// The size of it all.
    pub size: usize,
}

/// Where in a buffer each item's cell lies, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    /// That of the first item.
    pub start: i64,
    /// From one item to the next along each axis.
    pub steps: [i32; 3],
}

impl Layout {
    /// That of this recipe's kernel.
    pub fn of(recipe: &Recipe) -> Self {
        let mut size = HEADER_BYTES;
        let mut add = |bytes: usize| {
            let start = size;
            size += bytes.next_multiple_of(16);
            start
        };
        let stages = recipe.stages.iter().map(|stage| add(GRID_BYTES + stage.data_size) + GRID_BYTES).collect();
        let homes = recipe.cells.iter().map(|cell| add(cell.home().map_or(0, |_| HOME_BYTES))).collect();
        Self { stages, homes, size }
    }

    /// The data, with zeros for the stages' own, and for addresses and handles. `places` are by the index of the cell.
    pub fn data(
        &self,
        items: [u32; 3],
        grids: impl Iterator<Item = [u32; 3]>,
        places: impl Iterator<Item = (usize, Place)>,
    ) -> Vec<u8> {
        let mut data = vec![0; self.size];
        let mut put = |offset: usize, bytes: &[u8]| data[offset..][..bytes.len()].copy_from_slice(bytes);
        put(0, items.map(u32::to_le_bytes).as_flattened());
        for (grid, offset) in grids.zip(&self.stages) {
            put(offset - GRID_BYTES, grid.map(u32::to_le_bytes).as_flattened());
        }
        for (cell, Place { start, steps }) in places {
            put(self.homes[cell] + 8, &start.to_le_bytes());
            put(self.homes[cell] + 16, steps.map(i32::to_le_bytes).as_flattened());
        }
        data
    }
}
