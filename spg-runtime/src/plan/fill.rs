//! Filling a resource with one element, by uploads and copies.

use spg_abi::{Backing, Description};

use super::recorder::Recorder;
use crate::base::Result;
use crate::untyped::AnyResource;

/// The most that crosses the bus. The device doubles it until it is enough.
const SEED_BYTES: usize = 64 << 10;

impl Recorder {
    /// Records the filling of a resource with the bytes of one element.
    pub(crate) fn fill(&mut self, to: &AnyResource, element: &[u8]) -> Result<()> {
        let description = to.description();
        if element.iter().all(|&byte| byte == 0) {
            return self.zero(to);
        }
        // A multiple of four keeps every copy at whole words.
        let (count, mut filled) = (description.count(), (SEED_BYTES / element.len()).max(1).next_multiple_of(4));
        if count <= filled {
            return self.upload(to, &element.repeat(count));
        }
        if description.backing != Backing::Storage {
            let buffer = self.create(to.device().api(), &Description { backing: Backing::Storage, ..*description })?;
            self.fill(&buffer, element)?;
            return self.copy(&buffer, to);
        }
        let part = |start: usize, length: usize| to.view(start * element.len(), description.element, length.into());
        self.upload(&part(0, filled)?, &element.repeat(filled))?;
        while filled < count {
            let length = filled.min(count - filled);
            self.copy(&part(0, length)?, &part(filled, length)?)?;
            filled += length;
        }
        Ok(())
    }
}
