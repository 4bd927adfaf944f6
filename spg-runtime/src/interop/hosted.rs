//! For a host in another language, whose libraries share their memory by bare addresses.

use spg_abi::{ApiKind, Backing, Description, ElementType, Shape};

use super::cudarc_0_19::gpu;
use crate::backend::cuda::{Memory, Owner, Storage};
use crate::backend::simulator::SimulatorOptions;
use crate::base::Result;
use crate::base::backing::{self, describe};
use crate::untyped::{AnyResource, RawDevice};

/// The most that any use of a buffer asks of its address.
const ALIGNMENT: usize = 512;

/// Another library's memory as a buffer, whose launches are checked against its true alignment.
///
/// A launch does not notice that two such buffers overlap.
///
/// # Safety
///
/// `address` must lead to that much memory of the device's context, until the GPU has done all that uses the buffer.
pub unsafe fn borrow_address(
    device: &RawDevice,
    address: usize,
    element: ElementType,
    shape: Shape,
) -> Result<AnyResource> {
    let (wanted, offset) = (Description { element, backing: Backing::Storage, shape }, address % ALIGNMENT);
    let memory = Memory::new(&gpu(device)?.context, Storage::Linear((address - offset) as u64), Owner::Borrowed);
    if offset == 0 {
        return Ok(AnyResource::new(device, wanted, Box::new(memory), None));
    }
    let bytes = describe::<u8, backing::Storage>(ApiKind::Cuda, wanted.bytes().saturating_add(offset));
    AnyResource::new(device, bytes, Box::new(memory), None).view(offset, element, shape)
}

/// The settings that a simulator gets when none are given.
pub fn simulator_options() -> Result<SimulatorOptions> {
    SimulatorOptions::from_environment()
}
