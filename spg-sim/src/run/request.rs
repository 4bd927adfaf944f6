//! What an access asks for, and the words for each way in which it can be wrong.

use super::fault::{Fault, bytes, fault};
use crate::program::{AddressSpace, Location, Strength, UpdateKind};
use crate::{ErrorKind, address};

/// What an instruction does at each of its addresses.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) space: AddressSpace,
    pub(super) strength: Strength,
    pub(super) size: usize,
    pub(super) deed: Deed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Deed {
    Read,
    Write,
    /// The write of a `cp.async`.
    Copy,
    Update(UpdateKind),
}

impl Request {
    pub(super) fn new(location: &Location, size: usize, deed: Deed) -> Self {
        Self { space: location.space, strength: location.strength, size, deed }
    }

    pub(super) fn reads(self) -> bool {
        matches!(self.deed, Deed::Read | Deed::Update(_))
    }

    pub(super) fn writes(self) -> bool {
        self.deed != Deed::Read
    }

    pub(super) fn describe(self) -> String {
        let verb = match self.deed {
            Deed::Read => "read",
            Deed::Write | Deed::Copy => "write",
            Deed::Update(_) => "atomic update",
        };
        format!("{verb} of {}", bytes(self.size))
    }

    /// Why an access to the object at `base` is wrong, given that it is.
    #[cold]
    pub(super) fn refusal(self, lane: usize, address: u64, base: u64, size: usize, object: String) -> Fault {
        let offset = address.wrapping_sub(base) as i64;
        let access = format!("{} at offset {offset} of {object}", self.describe());
        if offset < 0 || offset as u64 + self.size as u64 > size as u64 {
            return fault(lane, ErrorKind::OutOfBounds, format!("out-of-bounds {access}, which has {}", bytes(size)));
        }
        if !address.is_multiple_of(self.size as u64) {
            let advice = format!("the address must be a multiple of {}", self.size);
            return fault(
                lane,
                ErrorKind::Misaligned,
                format!("misaligned {access}, which has {}: {advice}", bytes(size)),
            );
        }
        fault(lane, ErrorKind::ReadOnly, format!("{access}, which has {} and is read-only", bytes(size)))
    }

    #[cold]
    pub(super) fn stray(self, lane: usize, address: u64) -> Fault {
        let place = match address::window(address.wrapping_add(address::middle(0))) {
            0 => format!("at offset {} from a null pointer", address as i64),
            window if address::STACK_WINDOWS.contains(&window) && self.space != AddressSpace::Device => {
                "in the locals of a function that has returned".to_owned()
            }
            _ => format!("at {address:#x}, which is in nothing that the launch binds"),
        };
        fault(lane, ErrorKind::OutOfBounds, format!("out-of-bounds {} {place}", self.describe()))
    }

    #[cold]
    pub(super) fn unwritten(self, lane: usize, offset: usize, object: String) -> Fault {
        fault(
            lane,
            ErrorKind::UnwrittenRead,
            format!("{} at offset {offset} of {object}, which nothing has written", self.describe()),
        )
    }
}
