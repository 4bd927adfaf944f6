//! A launch that could be a stage of a fused one.

use smallvec::SmallVec;
use spg_abi::footprint::{Access, Bounds, Effect, Place};
use spg_abi::{Backing, Filter, ResourceKind, Scalar, Slot};
use spg_proof::{Affine, Resource, Touch};
use spg_ptx::passes::fuse::Texel;

use super::outline::{Kind, Outline, Use};
use super::reason::Reason;
use crate::untyped::{Binding, Fusable, LaunchCommand, Record, Region, RunsPtx, reads_normalized};

/// Its items are independent: none touches what another writes.
pub(super) struct Member<'a> {
    pub(super) launch: &'a LaunchCommand,
    pub(super) fusable: &'a Fusable,
    pub(super) uses: &'a [Use],
    pub(super) bindings: &'a [Binding],
    pub(super) sides: [u32; 3],
    pub(super) is_flat: bool,
    pub(super) reaches: Vec<Reach<'a>>,
}

/// An access that may be made.
#[derive(Clone, Copy)]
pub(super) struct Reach<'a> {
    pub(super) life: usize,
    pub(super) slot: usize,
    pub(super) region: &'a Region,
    pub(super) instruction: usize,
    pub(super) writes: bool,
    pub(super) is_certain: bool,
    /// Its first byte in the allocation, if that is affine and within the region. An array counts as packed rows.
    pub(super) at: Option<Affine>,
    pub(super) bytes: usize,
    pub(super) texel: Option<Texel>,
}

impl<'a> Member<'a> {
    pub(super) fn new(
        backend: &dyn RunsPtx,
        record: &'a Record,
        outline: &'a Outline,
        entry: usize,
        launch: &'a LaunchCommand,
    ) -> Result<Self, Reason> {
        let refusal = |deed: &'static str| Reason::new(launch, deed);
        let fusable = launch.program.fusable(backend).as_ref().map_err(|deed| Reason::new(launch, deed.clone()))?;
        match outline.entries[entry].kind {
            _ if outline.is_aliased => return Err(refusal("is in a frame in which lent memory overlaps")),
            Kind::Launch { is_counted: true, .. } => return Err(refusal("runs over a count on the device")),
            Kind::Launch { is_guarded: true, .. } => return Err(refusal("runs under the guard")),
            Kind::Launch { .. } => {}
            _ => return Err(refusal("is given a bare address")),
        }
        let (data, bindings) = record.arguments_of(launch);
        let resources: SmallVec<[Resource; 8]> = launch.resources(data, bindings).collect();
        let scatters = || refusal("is not known to give each thread one place of its own to write");
        let items = fusable.itemizer.items(&launch.as_judged(data, &resources)).ok_or_else(scatters)?;

        let (uses, accesses) = (outline.uses_of(entry), &fusable.itemizer.footprint().accesses);
        let mut reaches = Vec::with_capacity(items.touches.len());
        for &Touch { access, slot, at, is_certain, .. } in &items.touches {
            let (access, binding) = (&accesses[access], &bindings[slot]);
            let used = uses.iter().find(|used| used.view.as_ref().is_some_and(|view| view.slot == slot));
            let writes = access.effect != Effect::Read;
            // An input that was left out has no bytes to share. Whether it is read after all is the kernel's affair.
            if binding.region.is_none() && !writes {
                continue;
            }
            let Some((used, region)) = used.filter(|used| used.writes || !writes).zip(binding.region.as_deref()) else {
                return Err(Reason::about(launch, slot, "may use {} in a way that its argument does not allow"));
            };
            let texel = texel(&launch.program.slots[slot], binding, region);
            let bytes = texel.map_or(access.bytes as usize, |texel| texel.channels * texel.scalar.size());
            let is_direct = texel.is_some() == matches!(access.place, Place::Texture(_));
            let at = at.filter(|_| is_direct).and_then(|at| first_byte(access, at, bytes, region, items.sides));
            let instruction = access.site.instruction;
            reaches.push(Reach { life: used.life, slot, region, instruction, writes, is_certain, at, bytes, texel });
        }
        let member = Self { launch, fusable, uses, bindings, sides: items.sides, is_flat: items.is_flat, reaches };
        if member.is_independent() { Ok(member) } else { Err(scatters()) }
    }

    /// A launch's checks have seen to it that no other slot has the bytes of one that is written.
    fn is_independent(&self) -> bool {
        self.reaches.iter().filter(|reach| reach.writes).all(|write| {
            self.reaches.iter().filter(|other| other.slot == write.slot).all(|other| {
                let places = write.at.zip(other.at);
                places.is_some_and(|(ours, theirs)| !ours.may_meet(write.bytes, theirs, other.bytes, self.sides))
            })
        })
    }

    /// Whether its items can be counted off into this box.
    pub(super) fn fits(&self, sides: [u32; 3]) -> bool {
        self.sides == sides || self.is_flat && self.sides == [sides.iter().product(), 1, 1]
    }

    /// A reach's place for the items of a box that it fits.
    pub(super) fn place(&self, reach: &Reach<'_>, sides: [u32; 3]) -> Option<Affine> {
        let at = reach.at?;
        if self.sides == sides { Some(at) } else { Affine::constant(at.start).plus(at.steps[0], Affine::rank(sides)) }
    }
}

/// How a texture object gives the texel at its coordinates, if it does just that.
fn texel(slot: &Slot, &Binding { sampling, .. }: &Binding, region: &Region) -> Option<Texel> {
    let ResourceKind::TextureObject { read, .. } = slot.ty.kind else { return None };
    let dtype = region.description.element.dtype()?;
    let (scalar, channels) = (dtype.scalar(), dtype.texel_channels()?);
    let is_plain = sampling.filter == Filter::Point && !sampling.normalized;
    let is_whole = channels * scalar.size() == region.description.stored_element_size();
    let is_normalized = reads_normalized(&region.description, read, sampling);
    (is_plain && is_whole).then_some(Texel { scalar, channels, is_normalized })
}

fn first_byte(
    access: &Access,
    [x, y, z]: [Affine; 3],
    bytes: usize,
    region: &Region,
    sides: [u32; 3],
) -> Option<Affine> {
    let [row, height, depth] = bytes_and_sides(region);
    let holds_floats = || region.description.element.dtype().is_some_and(|dtype| dtype.scalar() == Scalar::Float);
    let (x, row) = match access.place {
        Place::Offset(_) => (x, region.span().len()),
        // The simulator and the report must still see this mistake.
        Place::Surface { stores_floats: true, .. } if !holds_floats() => return None,
        Place::Surface { .. } => (x, row),
        Place::Texture(_) => (Affine::default().plus(bytes as i64, x)?, row),
    };
    let is_within =
        |at: Affine, size: usize, side: usize| at.bounds(sides).is_within(Bounds::new(0, side as i128 - size as i128));
    let pitch = if region.description.backing == Backing::Pitched { region.pitch } else { row };
    let at = x.plus(1, Affine::constant(region.offset as i64))?.plus(pitch as i64, y.plus(height as i64, z)?)?;
    let is_aligned = at.steps.iter().chain([&at.start]).all(|number| number % i64::from(access.alignment) == 0);
    (is_aligned && is_within(x, bytes, row) && is_within(y, 1, height) && is_within(z, 1, depth)).then_some(at)
}

/// The bytes of a region's row as a texture or a surface sees it, and its other two sides.
pub(super) fn bytes_and_sides(region: &Region) -> [usize; 3] {
    let (description, [width, height, depth]) = (&region.description, region.description.extent());
    match description.backing {
        Backing::Storage | Backing::Typed => [region.span().len(), 1, 1],
        _ => [width * description.stored_element_size(), height, depth],
    }
}
