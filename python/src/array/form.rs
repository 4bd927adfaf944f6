//! Telling whether two arrays are alike to a kernel.

use spg_abi::{Scalar, Shape};

use super::data::{Data, Owner};
use super::item::Item;

/// All of an array that its use and the check of a launch depend on.
pub(crate) struct Form {
    shape: Shape,
    rest: (Scalar, bool, Option<u32>),
}

impl Form {
    /// `None` for a structured or a pitched array.
    pub(crate) fn of(array: &Data) -> Option<Self> {
        Some(Self { shape: array.shape, rest: Self::rest(array)? })
    }

    #[inline]
    pub(crate) fn is_of(&self, array: &Data) -> bool {
        Self::rest(array) == Some(self.rest) && self.shape.lengths() == array.shape.lengths()
    }

    /// Its dtype, whether it can be written, and how well it is aligned, unless it is on the host.
    #[inline]
    fn rest(array: &Data) -> Option<(Scalar, bool, Option<u32>)> {
        const ALLOCATED: u32 = 8;
        let Item::Number(scalar) = array.item else { return None };
        let alignment = match &array.owner {
            Owner::Spg(_) => Some(ALLOCATED),
            Owner::Host { .. } => None,
            Owner::Guest(guest) if guest.pitch.is_some() => return None,
            Owner::Guest(guest) => Some(guest.address.trailing_zeros().min(ALLOCATED)),
        };
        Some((scalar, array.is_writable(), alignment))
    }
}
