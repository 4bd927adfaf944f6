//! Copies between arrays, pitched rows, packed device memory and the host, in the stream's order.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cudarc::driver::sys::{self, CUmemorytype as MemoryType};
use parking_lot::Mutex;
use spg_abi::{Backing, Description};

use super::context::Context;
use super::memory::{Memory, Storage};
use super::mover::Mover;
use crate::base::Result;
use crate::untyped::Region;

/// The most zeros that are kept for clearing arrays, which have no memset. It holds the longest row.
const ZEROS_BYTES: usize = 8 << 20;

/// One end of a copy.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Host(*mut c_void),
    Device(sys::CUdeviceptr),
    /// Device memory whose rows are this many bytes apart.
    Rows(sys::CUdeviceptr, usize),
    /// An array, from this row and plane on.
    Array(sys::CUarray, [usize; 2]),
}

pub(crate) struct Copier {
    context: Arc<Context>,
    /// Packed elements on their way between two layouts.
    packed: Mutex<Scratch>,
    /// Three-component texels with their fourth.
    padded: Mutex<Scratch>,
    zeros: Mutex<Scratch>,
    pub(super) mover: Mover,
}

/// Zeroed device memory that grows to the largest size asked for. Holding its lock keeps two uses apart in the stream.
#[derive(Default)]
struct Scratch(Option<(Memory, usize)>);

impl Scratch {
    fn at_least(&mut self, context: &Arc<Context>, bytes: usize) -> Result<sys::CUdeviceptr> {
        if let Some((memory, _)) = self.0.as_ref().filter(|(_, size)| *size >= bytes) {
            return Ok(memory.base());
        }
        self.0 = None;
        let memory = Memory::linear(context, bytes)?;
        context.counters.allocations.fetch_add(1, Ordering::Relaxed);
        zero_linear(context, memory.base(), bytes)?;
        Ok(self.0.insert((memory, bytes)).0.base())
    }
}

impl Copier {
    pub(super) fn new(context: &Arc<Context>) -> Self {
        let (packed, padded, zeros, mover) = Default::default();
        Self { context: context.clone(), packed, padded, zeros, mover }
    }

    pub(super) fn write(&self, to: &Region, bytes: &[u8]) -> Result<()> {
        assert_eq!(bytes.len(), to.description.bytes());
        // SAFETY: the length fits. The driver has taken pageable bytes when it returns, and pinned ones are waited for.
        unsafe { self.unpack(Place::Host(bytes.as_ptr().cast_mut().cast()), to) }?;
        if is_pinned(bytes) { self.context.synchronize() } else { Ok(()) }
    }

    pub(super) fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<()> {
        assert_eq!(bytes.len(), from.description.bytes());
        // SAFETY: the length fits, and the copy is waited for even if a part of it could not be started.
        let started = unsafe { self.pack(from, Place::Host(bytes.as_mut_ptr().cast())) };
        self.context.synchronize().and(started)
    }

    pub(super) fn copy(&self, from: &Region, to: &Region) -> Result<()> {
        let (source, target) = (&from.description, &to.description);
        // SAFETY: the recorder checked that both have as many elements of one size, and the scratch is made that large.
        unsafe {
            if is_packed(target) {
                self.pack(from, Place::Device(Memory::address(to)))
            } else if is_packed(source) {
                self.unpack(Place::Device(Memory::address(from)), to)
            } else if stored_box(source) == stored_box(target) && source.backing == target.backing {
                self.copy_box(place(from), place(to), stored_box(source))
            } else {
                let mut packed = self.packed.lock();
                let between = Place::Device(packed.at_least(&self.context, source.bytes())?);
                self.pack(from, between).and_then(|()| self.unpack(between, to))
            }
        }
    }

    /// Zeroes the part of `memory` that a region with this description, offset and pitch covers.
    pub(super) fn zero(&self, memory: &Memory, description: &Description, offset: usize, pitch: usize) -> Result<()> {
        let [row, rows, planes] = stored_box(description);
        let array = match memory.storage {
            Storage::Array(array) => array,
            Storage::Linear(base) if description.backing == Backing::Pitched => {
                // SAFETY: the recorder checked that the rows lie within the memory.
                let cleared = unsafe {
                    sys::cuMemsetD2D8Async(base + offset as u64, pitch, 0, row, rows, self.context.raw_stream())
                };
                return self.context.call(cleared, "zero rows");
            }
            Storage::Linear(base) => {
                return zero_linear(&self.context, base + offset as u64, description.stored_bytes());
            }
        };
        let rows_at_once = (ZEROS_BYTES / row).clamp(1, rows);
        let planes_at_once = (ZEROS_BYTES / (row * rows)).clamp(1, planes);
        let mut zeros = self.zeros.lock();
        let zeros = Place::Device(zeros.at_least(&self.context, ZEROS_BYTES.max(row))?);
        for z in (0..planes).step_by(planes_at_once) {
            for y in (0..rows).step_by(rows_at_once) {
                let size = [row, rows_at_once.min(rows - y), planes_at_once.min(planes - z)];
                // SAFETY: the box lies within the array, and is no larger than the zeros.
                unsafe { self.copy_box(zeros, Place::Array(array, [y, z]), size) }?;
            }
        }
        Ok(())
    }

    /// Copies a region's elements to `to` with no padding.
    ///
    /// # Safety
    ///
    /// `to` must have room for them until the stream has done so.
    pub(crate) unsafe fn pack(&self, from: &Region, to: Place) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.repack(from, to, |region_side, packed_side| (region_side, packed_side)) }
    }

    /// The reverse of [`Self::pack`], with the same obligation.
    pub(crate) unsafe fn unpack(&self, from: Place, to: &Region) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.repack(to, from, |region_side, packed_side| (packed_side, region_side)) }
    }

    /// `order` turns a pair of places, the one nearer to the region first, into source and target.
    unsafe fn repack(&self, region: &Region, packed: Place, order: fn(Place, Place) -> (Place, Place)) -> Result<()> {
        let description = &region.description;
        let (size, stored_size) = (description.element.size(), description.stored_element_size());
        // SAFETY: the caller vouches for `packed`, and the scratch is made as large as the stored texels.
        let hop = |(from, to): (Place, Place), size: [usize; 3]| unsafe { self.copy_box(from, to, size) };
        if size == stored_size || description.count() == 0 {
            return hop(order(place(region), packed), stored_box(description));
        }
        // An array cannot be copied with gaps between texels, so they pass through linear memory as short rows.
        let mut scratch = self.padded.lock();
        let count = description.count();
        let padded = scratch.at_least(&self.context, count * (stored_size + size))?;
        let tight = padded + (count * stored_size) as u64;
        let mut hops = [
            (order(place(region), Place::Device(padded)), stored_box(description)),
            (order(Place::Rows(padded, stored_size), Place::Device(tight)), [size, count, 1]),
            (order(Place::Device(tight), packed), [count * size, 1, 1]),
        ];
        let fills_region = matches!(hops[1].0, (_, Place::Rows(..)));
        if fills_region {
            zero_linear(&self.context, padded, count * stored_size)?;
            hops.reverse();
        }
        hops.into_iter().try_for_each(|(ends, size)| hop(ends, size))
    }

    /// Copies `planes` of `rows` of `row` bytes.
    ///
    /// # Safety
    ///
    /// Both places must hold that much until the stream has done so.
    unsafe fn copy_box(&self, from: Place, to: Place, [row, rows, planes]: [usize; 3]) -> Result<()> {
        let stream = self.context.raw_stream();
        let unified = |place| match place {
            Place::Host(pointer) => Some(pointer as sys::CUdeviceptr),
            Place::Device(address) => Some(address),
            Place::Rows(..) | Place::Array(..) => None,
        };
        if row == 0 {
            return Ok(());
        }
        if let Some((from, to)) = unified(from).zip(unified(to)) {
            // SAFETY: the caller's promise. With unified addressing the driver tells host from device by the address.
            return self
                .context
                .call(unsafe { sys::cuMemcpyAsync(to, from, row * rows * planes, stream) }, "copy memory");
        }
        let (null, no_array) = (std::ptr::null_mut(), std::ptr::null_mut());
        let [source, target] = [from, to].map(|place| match place {
            Place::Host(pointer) => (MemoryType::CU_MEMORYTYPE_HOST, pointer, 0, no_array, row, [0, 0]),
            Place::Device(address) => (MemoryType::CU_MEMORYTYPE_DEVICE, null, address, no_array, row, [0, 0]),
            Place::Rows(address, pitch) => (MemoryType::CU_MEMORYTYPE_DEVICE, null, address, no_array, pitch, [0, 0]),
            Place::Array(array, start) => (MemoryType::CU_MEMORYTYPE_ARRAY, null, 0, array, 0, start),
        });
        let copy = sys::CUDA_MEMCPY3D {
            srcMemoryType: source.0,
            srcHost: source.1,
            srcDevice: source.2,
            srcArray: source.3,
            srcPitch: source.4,
            srcXInBytes: 0,
            srcY: source.5[0],
            srcZ: source.5[1],
            srcHeight: rows,
            srcLOD: 0,
            dstMemoryType: target.0,
            dstHost: target.1,
            dstDevice: target.2,
            dstArray: target.3,
            dstPitch: target.4,
            dstXInBytes: 0,
            dstY: target.5[0],
            dstZ: target.5[1],
            dstHeight: rows,
            dstLOD: 0,
            WidthInBytes: row,
            Height: rows,
            Depth: planes,
            reserved0: null,
            reserved1: null,
        };
        // SAFETY: the caller's promise.
        self.context.call(unsafe { sys::cuMemcpy3DAsync_v2(&copy, stream) }, "copy texels")
    }
}

pub(super) fn zero_linear(context: &Context, address: sys::CUdeviceptr, bytes: usize) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    // SAFETY: every caller passes a range within an allocation that outlives the stream's use of it.
    context.call(unsafe { sys::cuMemsetD8Async(address, 0, bytes, context.raw_stream()) }, "zero memory")
}

/// Whether it is linear memory that holds its elements as the host does.
fn is_packed(description: &Description) -> bool {
    description.backing.is_flat() && description.stored_bytes() == description.bytes()
}

fn place(region: &Region) -> Place {
    match (region.memory::<Memory>().storage, region.description.backing) {
        (Storage::Array(array), _) => Place::Array(array, [0, 0]),
        (_, Backing::Pitched) => Place::Rows(Memory::address(region), region.pitch),
        _ => Place::Device(Memory::address(region)),
    }
}

/// The bytes of a row as the device stores it, the rows of a plane, and the planes.
pub(super) fn stored_box(description: &Description) -> [usize; 3] {
    let [width, y, z] = description.extent();
    match description.backing {
        Backing::Storage | Backing::Typed => [description.stored_bytes(), 1, 1],
        Backing::Layered1D => [width * description.stored_element_size(), 1, y],
        _ => [width * description.stored_element_size(), y, z],
    }
}

fn is_pinned(bytes: &[u8]) -> bool {
    let mut memory_type = 0_u32;
    let attribute = sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    // SAFETY: this attribute is an unsigned integer. The plural call gives 0, and no error, for ordinary memory.
    let _ = unsafe {
        let mut answer = (&raw mut memory_type).cast();
        sys::cuPointerGetAttributes(1, &mut { attribute }, &mut answer, bytes.as_ptr() as sys::CUdeviceptr)
    };
    memory_type != 0
}
