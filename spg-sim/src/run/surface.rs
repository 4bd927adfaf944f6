//! Surface reads and writes.

use spg_ptx::analysis::Contents;

use super::fault::{Fault, Outcome, bytes, fault};
use super::image::Image;
use super::machine::Machine;
use super::race::{Conflict, Scope};
use super::request::{Deed, Request};
use crate::program::{AddressSpace, Boundary, Geometry, Strength, SurfaceAccess};
use crate::registers::{Lanes, first_lane, lanes, mask_where, row};
use crate::{Channel, ErrorKind};

impl Machine<'_> {
    pub(super) fn surface(&mut self, access: &SurfaceAccess, writes: bool) -> Outcome {
        let (size, mut pending) = (access.payload.size(), self.registers.active);
        let deed = if writes { Deed::Write } else { Deed::Read };
        let request = Request { space: AddressSpace::Device, strength: access.strength, size, deed };
        if !writes && access.strength != Strength::Plain {
            self.note_poll(true);
        }
        if writes {
            self.worker.columns.pack(&access.payload, self.registers);
        } else if access.boundary != Boundary::Trap {
            self.worker.columns.clear(size);
        }
        while pending != 0 {
            let (image, mask) = self.next_image(&access.image, pending, false)?;
            pending &= !mask;
            let [x, y, z] = access.image.coordinates.map(|slot| self.registers.row(slot));
            let refusal = |kind, lanes: u32| refusal(image, access, writes, kind, first_lane(lanes), [x, y, z]);
            if writes && !image.is_writable {
                return Err(refusal(ErrorKind::ReadOnly, mask));
            }
            // The greatest coordinates that are inside; x is -1 if a row is shorter than one access.
            let row_size = (image.extent[0] as usize * image.format.size()).min(i32::MAX as usize);
            let last =
                [(row_size / size * size) as i32 - size as i32, image.extent[1] as i32 - 1, image.extent[2] as i32 - 1];
            let beyond = |value: u32, last: i32| value as i32 | last.wrapping_sub(value as i32);
            let mut outside = mask
                & mask_where(|lane| beyond(x[lane], last[0]) | beyond(y[lane], last[1]) | beyond(z[lane], last[2]) < 0);
            let misaligned = mask & mask_where(|lane| x[lane] & (size as u32 - 1) != 0);
            let trapped = if access.boundary == Boundary::Trap { outside } else { 0 };
            if misaligned | trapped != 0 {
                let is_misaligned = misaligned.trailing_zeros() <= trapped.trailing_zeros();
                return Err(refusal(
                    if is_misaligned { ErrorKind::Misaligned } else { ErrorKind::OutOfBounds },
                    misaligned | trapped,
                ));
            }
            let offsets = if access.boundary == Boundary::Clamp && outside != 0 && last[0] >= 0 {
                outside = 0;
                let clamp = |values: &Lanes<u32>, last: i32| row(|lane| (values[lane] as i32).clamp(0, last) as u32);
                // A layer has no sign.
                let z =
                    if image.geometry == Geometry::D3 { clamp(z, last[2]) } else { z.map(|z| z.min(last[2] as u32)) };
                image.offsets([&clamp(x, last[0]), &clamp(y, last[1]), &z], 0)
            } else {
                image.offsets([x, y, z], 0)
            };
            let mask = mask & !outside;
            self.leave_trail(request, image.writable, &offsets, mask);
            if self.context.launch.checks.strict {
                self.check_surface(request, image, access, &offsets, mask)?;
            }
            if writes {
                self.worker.columns.scatter(image.storage, &offsets, mask, size);
            } else {
                self.worker.columns.gather(image.storage, &offsets, mask, size);
            }
        }
        if !writes {
            self.worker.columns.unpack(&access.payload, self.registers);
        }
        Ok(())
    }

    /// Strict mode's check of an access.
    fn check_surface(
        &mut self,
        request: Request,
        image: &Image<'_>,
        access: &SurfaceAccess,
        offsets: &Lanes<usize>,
        mask: u32,
    ) -> Outcome {
        let conflict = self.find_conflict(request, (Scope::Global(image.writable), image.storage), offsets, mask);
        let at = access.image.coordinates.map(|slot| self.registers.row(slot));
        let holds_floats = match access.contents {
            Contents::Bits => false,
            Contents::Floats => true,
            Contents::TexelsAsFloats => self.context.resources.has_float_surface(),
        };
        if holds_floats && image.format.channel != Channel::F32 {
            // Zero has the same bits in every format.
            let is_zero = |lane| access.payload.regs.iter().all(|reg| self.registers.row(reg.low)[lane] == 0);
            if let Some(lane) = lanes(mask).find(|&lane| !is_zero(lane)) {
                return Err(refusal(image, access, true, ErrorKind::Unconverted, lane, at).with_help(
                    "a surface converts nothing: convert to the texel's type first, or use a texture of floats",
                ));
            }
        }
        let Some((lane, conflict)) = conflict else { return Ok(()) };
        Err(match conflict {
            Conflict::Unwritten => refusal(image, access, false, ErrorKind::UnwrittenRead, lane, at),
            Conflict::Race(earlier) => self.race(lane, &describe(image, access, request.writes(), lane, at), earlier),
        })
    }
}

fn describe(image: &Image<'_>, access: &SurfaceAccess, writes: bool, lane: usize, at: [&Lanes<u32>; 3]) -> String {
    let at = access.image.geometry.coordinates(at.map(|values| (values[lane] as i32).into()));
    let verb = if writes { "write" } else { "read" };
    format!("surface {verb} of {} at {at} of `{}`", bytes(access.payload.size()), image.name)
}

#[cold]
fn refusal(
    image: &Image<'_>,
    access: &SurfaceAccess,
    writes: bool,
    kind: ErrorKind,
    lane: usize,
    at: [&Lanes<u32>; 3],
) -> Fault {
    let (size, extent) = (access.payload.size(), image.describe_size());
    let access = describe(image, access, writes, lane, at);
    let message = match kind {
        ErrorKind::ReadOnly => format!("{access}, which has {extent} and is read-only"),
        ErrorKind::UnwrittenRead => format!("{access}, which nothing has written"),
        ErrorKind::Unconverted => {
            let channel = format!("{:?}", image.format.channel).to_lowercase();
            format!("{access} stores the bits of floats, but its channels are `{channel}`")
        }
        ErrorKind::Misaligned => {
            format!("misaligned {access}, which has {extent}: x counts bytes, and must be a multiple of {size}")
        }
        _ => {
            let row_size = image.extent[0] as usize * image.format.size();
            format!("out-of-bounds {access}, which has {extent} (x counts bytes, and a row has {row_size})")
        }
    };
    fault(lane, kind, message)
}
