//! A launch, and what it makes of a footprint's inputs and targets.

use spg_abi::footprint::{Access, Bounds, Footprint, Input, Place, Target, TermId};

/// What decides where a launch's accesses go.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// Blocks along each axis.
    pub grid: [u32; 3],
    /// Whether a count on the device may shorten the grid along x.
    pub is_counted: bool,
    /// Threads along each axis of a block.
    pub block: [u32; 3],
    /// The size of its dynamic shared memory.
    pub shared_bytes: u32,
    /// The values of its parameters.
    pub data: &'a [u8],
    /// One for each slot.
    pub resources: &'a [Resource],
}

/// What a slot got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's line covers its fields")]
pub enum Resource {
    /// A null pointer.
    None,
    /// A bare address or handle, of which nothing tells the size.
    Address,
    /// A buffer, or a view that starts `start` bytes into one.
    Buffer { start: usize, bytes: usize },
    /// A texture, with the bytes of a row and its other two sides.
    Image([usize; 3]),
}

impl Launch<'_> {
    #[inline]
    pub(crate) fn bounds(&self, footprint: &Footprint, input: Input) -> Bounds {
        let below = |end: u32| Bounds::new(0, i128::from(end) - 1);
        match input {
            Input::Parameter(offset, ty) => match self.data.get(offset..offset + ty.bits() as usize / 8) {
                Some(&[a, b, c, d @ ..0x80]) => Bounds::exactly(i32::from_le_bytes([a, b, c, d]).into()),
                Some(bytes) => {
                    Bounds::exactly(ty.wrap(bytes.iter().rfold(0, |all, &it| all << 8 | u64::from(it)).into()))
                }
                None => input.bounds(),
            },
            Input::Thread(axis) => below(self.block[axis]),
            Input::Block(axis) => below(self.grid[axis]),
            Input::BlockSide(axis) => Bounds::exactly(self.block[axis].into()),
            Input::GridSide(0) if self.is_counted => Bounds::new(1, self.grid[0].into()),
            Input::GridSide(axis) => Bounds::exactly(self.grid[axis].into()),
            Input::SharedBytes => Bounds::exactly(self.shared_bytes.into()),
            Input::Address(target, _) => match footprint.targets[target] {
                Target::Slot(slot) => match self.resources[slot] {
                    Resource::None => Bounds::exactly(0),
                    // An empty buffer is a null pointer on a GPU, and an empty view is not.
                    Resource::Buffer { bytes: 0, .. } => input.bounds(),
                    _ => Bounds { least: 1, ..input.bounds() },
                },
                _ => input.bounds(),
            },
            Input::Iteration(_) | Input::Data(..) | Input::Unsolved(..) => input.bounds(),
        }
    }
}

/// The ranges in which an access's terms must stay.
pub(crate) struct Limits {
    pub(crate) edges: [Option<(TermId, Bounds)>; 3],
    pub(crate) alignment: Option<(TermId, Bounds)>,
}

impl Limits {
    /// `None` if the access is safe only where it is never made.
    #[inline]
    pub(crate) fn of(footprint: &Footprint, launch: &Launch<'_>, access: &Access) -> Option<Self> {
        let buffer = |bytes: usize| Resource::Buffer { start: 0, bytes };
        let resource = match footprint.targets[access.target] {
            Target::FailedCheck(_) => return None,
            _ if matches!(access.place, Place::Texture(_)) => return Some(Self { edges: [None; 3], alignment: None }),
            Target::Slot(slot) => launch.resources[slot],
            Target::Variable { bytes, .. } => buffer(bytes.try_into().ok()?),
            Target::DynamicShared => buffer(launch.shared_bytes as usize),
            Target::Unknown => return None,
        };
        let up_to =
            |term: TermId, side: usize, size: u32| Some((term, Bounds::new(0, side as i128 - i128::from(size))));
        let edges = match (access.place, resource) {
            (Place::Offset(offset), Resource::None) => [up_to(offset, 0, access.bytes), None, None],
            (Place::Offset(offset), Resource::Buffer { start, bytes })
                if start & (access.alignment as usize - 1) == 0 =>
            {
                [up_to(offset, bytes, access.bytes), None, None]
            }
            (Place::Surface { traps: false, .. }, Resource::Image(_)) => [None; 3],
            (Place::Surface { at: [x, y, z], .. }, Resource::Image([row, height, depth])) => {
                [up_to(x, row, access.bytes), up_to(y, height, 1), up_to(z, depth, 1)]
            }
            _ => return None,
        };
        Some(Self { edges, alignment: access.misalignment.map(|term| (term, Bounds::exactly(0))) })
    }

    #[inline]
    pub(crate) fn all(&self) -> impl Iterator<Item = (TermId, Bounds)> {
        self.edges.iter().chain([&self.alignment]).flatten().copied()
    }
}
