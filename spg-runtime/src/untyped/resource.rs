//! The handles that users hold, which keep a pool from reusing the memory.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use parking_lot::MutexGuard;
use spg_abi::{Backing, Description, ElementType, Layout, Shape};

use super::backend::{Download, StagingMemory};
use super::device::RawDevice;
use super::foreign::refuse_in_foreign_work;
use super::guard::Checked;
use super::pending::{Access, would_overtake};
use super::region::{Object, Region};
use crate::base::backing::{Storage, describe};
use crate::base::{Error, Result, layout_of, refuse_addresses, zeroed};

/// A handle to a resource or a view. Clones share the contents.
#[derive(Clone)]
pub struct AnyResource(Arc<Lease>);

/// A handle that does not keep a pool from reusing the resource.
pub(crate) struct WeakResource {
    lease: Weak<Lease>,
    /// What a pool finds it by, even after giving it another length. `None` for a view.
    pub(crate) memory_id: Option<u64>,
    pub(crate) description: Description,
}

/// A pool reuses memory once only it holds the lease. Recorded work holds just the region: it runs in order, so the
/// memory must stay, but may be given out again.
struct Lease {
    region: Arc<Region>,
    pool: Option<u64>,
    /// What a view is a part of.
    parent: Option<AnyResource>,
    /// Last, so that it closes after the memory has gone.
    device: RawDevice,
}

impl RawDevice {
    /// Makes a zeroed resource that belongs to no pool.
    pub fn allocate(&self, description: &Description) -> Result<AnyResource> {
        let resource = self.promise(description, None)?;
        self.make(resource.region()).map(|()| resource)
    }

    /// A resource that has no memory yet.
    pub(crate) fn promise(&self, description: &Description, pool: Option<u64>) -> Result<AnyResource> {
        self.check(description)?;
        Ok(AnyResource::of(self, Region::unmade(self.identity().clone(), *description), pool))
    }

    /// Gives a region of this device its memory, unless it has some.
    #[inline]
    pub(crate) fn make(&self, region: &Region) -> Result<()> {
        region.make(|description| self.zeroed_memory(description))
    }

    #[cold]
    fn zeroed_memory(&self, description: &Description) -> Result<Object> {
        let memory = self.with_room(|| self.backend().allocate(description));
        let memory = memory.map_err(|error| error.context(format!("cannot make a {description}")))?;
        self.counters().allocations.fetch_add(1, Ordering::Relaxed);
        Ok(memory)
    }
}

impl AnyResource {
    pub(crate) fn new(device: &RawDevice, description: Description, memory: Object, pool: Option<u64>) -> Self {
        Self::of(device, Region::whole(device.identity().clone(), description, memory), pool)
    }

    fn of(device: &RawDevice, region: Region, pool: Option<u64>) -> Self {
        Self(Arc::new(Lease { region: region.into(), pool, parent: None, device: device.clone() }))
    }

    /// Its element type, backing and shape.
    #[inline]
    pub fn description(&self) -> &Description {
        &self.0.region.description
    }

    /// For a pitched view, the bytes from the start of one row to the start of the next.
    pub fn pitch_bytes(&self) -> Option<usize> {
        (self.description().backing == Backing::Pitched).then(|| self.region().pitch)
    }

    /// A storage buffer or a pitched view as a buffer of `uchar` that shares its bytes, gaps between rows included.
    pub fn as_bytes(&self) -> Result<Self> {
        let whole = self.description();
        if whole.backing.has_format() {
            return Err(has_no_views(whole));
        }
        refuse_addresses(whole.element)?;
        let bytes = describe::<u8, Storage>(self.device().api(), self.region().span().len());
        Ok(self.lend(self.region().part(bytes, 0, 0)))
    }

    /// The device that owns it.
    #[inline]
    #[doc(hidden)]
    pub fn device(&self) -> &RawDevice {
        &self.0.device
    }

    /// The members of its elements, if they are no dtype and their name tells.
    #[doc(hidden)]
    pub fn layout(&self) -> Option<&'static Layout> {
        layout_of(self.description().element)
    }

    /// Whether the two have any bytes in common.
    #[doc(hidden)]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.region().overlaps(other.region())
    }

    /// Replaces its contents with packed bytes, after all submitted work.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        refuse_addresses(self.description().element)?;
        self.write_encoded(bytes)
    }

    /// As [`write`](Self::write), for the bytes of true elements.
    pub(crate) fn write_encoded(&self, bytes: &[u8]) -> Result<()> {
        self.check_length(bytes.len())?;
        let _in_order = self.begin_transfer(Access::Write)?;
        self.device().backend().write(self.region(), bytes)
    }

    pub(crate) fn write_staged(&self, staging: &mut dyn StagingMemory) -> Result<()> {
        let _in_order = self.begin_transfer(Access::Write)?;
        staging.upload(self.device().backend(), self.region())
    }

    /// Waits for all submitted work, and gives its contents as packed bytes.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = zeroed(self.description().bytes())?;
        self.read_into(&mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn read_into(&self, bytes: &mut [u8]) -> Result<()> {
        // The long wait comes first, so that other threads can submit meanwhile.
        self.device().synchronize()?;
        let _in_order = self.begin_transfer(Access::Read)?;
        self.device().backend().check_written(self.region())?;
        self.device().backend().read(self.region(), bytes)
    }

    pub(crate) fn read_later(&self) -> Result<Checked<dyn Download>> {
        self.device().with_room(|| {
            let _in_order = self.begin_transfer(Access::Read)?;
            self.device().backend().check_written(self.region())?;
            Ok(Checked(self.device().clone(), self.device().backend().read_later(self.region())?))
        })
    }

    /// Locks the device's order for a direct access, unless that would overtake recorded work.
    pub(crate) fn begin_transfer(&self, access: Access) -> Result<MutexGuard<'_, ()>> {
        refuse_in_foreign_work()?;
        if self.is_in_open_frame(access) {
            let call = if access == Access::Write { "write" } else { "read" };
            return Err(Error::invalid(format!(
                "a frame that is still being recorded uses this {}",
                self.description()
            ))
            .with_help(format!("inside a node, call `cx.{call}(..)`, which keeps the order")));
        }
        if access == Access::Write {
            self.region().check_writable()?;
        }
        self.device().make(self.region())?;
        self.device().backend().free_retired();
        Ok(self.device().lock_order())
    }

    /// Whether such an access now would come before recorded work that it should follow.
    pub(crate) fn is_in_open_frame(&self, access: Access) -> bool {
        self.region().is_taken() || would_overtake(self.region().memory_id(), access)
    }

    /// A view of this storage buffer as `shape` elements of `element`, starting `offset` bytes in.
    #[doc(hidden)]
    pub fn view(&self, offset: usize, element: ElementType, shape: Shape) -> Result<Self> {
        let description = Description { element, backing: Backing::Storage, shape };
        self.part(description, offset, 0, shape.count().and_then(|count| count.checked_mul(element.size())))
    }

    /// A view of this storage buffer as `height` rows of `width` elements, `pitch` bytes apart.
    #[doc(hidden)]
    pub fn pitched(&self, width: usize, height: usize, pitch: usize) -> Result<Self> {
        let element = self.description().element;
        let description = Description { element, backing: Backing::Pitched, shape: [height, width].into() };
        spg_abi::rules::check_description(&description)?;
        let row = width * element.size();
        if pitch < row {
            return Err(Error::invalid(format!("a pitch of {pitch} bytes is less than a row of {row}"))
                .with_help("a pitch counts bytes"));
        }
        self.part(description, 0, pitch, (height - 1).checked_mul(pitch).and_then(|rows| rows.checked_add(row)))
    }

    fn part(&self, description: Description, offset: usize, pitch: usize, bytes: Option<usize>) -> Result<Self> {
        let whole = self.description();
        if whole.backing != Backing::Storage {
            return Err(has_no_views(whole));
        }
        if bytes.and_then(|bytes| bytes.checked_add(offset)).is_none_or(|end| end > whole.bytes()) {
            return Err(Error::invalid(format!(
                "a {description} at byte {offset} does not fit in a {whole}, which has {} bytes",
                whole.bytes()
            )));
        }
        Ok(self.lend(self.region().part(description, offset, pitch)))
    }

    fn lend(&self, part: Region) -> Self {
        let parent = Some(self.clone());
        Self(Arc::new(Lease { region: part.into(), pool: self.pool(), parent, device: self.device().clone() }))
    }

    /// A pooled buffer's memory as a resource of another shape, which must fit, and which replaces it.
    pub(crate) fn resized(&self, description: Description) -> Self {
        Self::of(self.device(), self.region().part(description, 0, 0), self.pool())
    }

    pub(crate) fn check_length(&self, bytes: usize) -> Result<()> {
        check_length(self.description(), bytes)
    }

    pub(crate) fn downgrade(&self) -> WeakResource {
        let memory_id = self.0.parent.is_none().then(|| self.region().memory_id());
        WeakResource { lease: Arc::downgrade(&self.0), memory_id, description: *self.description() }
    }

    #[inline]
    pub(crate) fn region(&self) -> &Arc<Region> {
        &self.0.region
    }

    #[inline]
    pub(crate) fn pool(&self) -> Option<u64> {
        self.0.pool
    }

    /// Whether it is no view, and has just this many handles.
    #[inline]
    pub(crate) fn has_handles(&self, count: usize) -> bool {
        Arc::strong_count(&self.0) == count && self.0.parent.is_none()
    }
}

impl std::fmt::Debug for AnyResource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} on {}", self.description(), self.device().info())
    }
}

impl WeakResource {
    pub(crate) fn upgrade(&self) -> Option<AnyResource> {
        self.lease.upgrade().map(AnyResource)
    }
}

fn has_no_views(whole: &Description) -> Error {
    Error::invalid(format!("a {whole} has no views")).with_help("copy it into a storage buffer")
}

/// Checks that `bytes` of host data fill such a resource exactly.
pub(crate) fn check_length(description: &Description, bytes: usize) -> Result<()> {
    if bytes == description.bytes() {
        return Ok(());
    }
    let given = match description.element.size() {
        size if size != 0 && bytes.is_multiple_of(size) => (bytes / size).to_string(),
        _ => format!("{bytes} bytes"),
    };
    Err(Error::invalid(format!("a {description} holds {} elements, but the data has {given}", description.count()))
        .with_help("give one for each, row by row"))
}
