//! Textures, buffers, samplers and addresses.

use std::sync::Arc;

use spg_abi::rules::{self, Rule, Verdict};
use spg_abi::{Description, Dtype, ElementType, ResourceKind, ResourceType, Sampling, Scalar, Type};
use spg_ptx::analysis::{Role, Usage, Writes};

use super::checker::Checker;
use super::place::{Place, Root};
use crate::base::{element_on, layout_of};
use crate::named::argument::{Argument, Given, Source};
use crate::named::checked::Filled;
use crate::named::parameter::may_write;
use crate::named::values::Values;

impl<'a> Checker<'_, 'a> {
    pub(super) fn resource(
        &mut self,
        place: &Place,
        declared: &ResourceType,
        argument: &Argument<'a>,
        data: &mut [u8],
    ) {
        let role = role_of(&declared.kind);
        let is_slot = matches!(place.root, Root::Parameter(_));
        let mut slot = Filled { sampling: argument.remarks.sampling, ..Filled::default() };
        match &argument.given {
            _ if argument.remarks.role.is_some_and(|meant| Some(meant) != role) => self.wrong_kind(place, argument),
            Given::Address(address) if role.is_some() => {
                data[place.offset..][..size_of::<u64>()].copy_from_slice(&address.to_le_bytes());
            }
            Given::Values(Values { dtype, is_array: false, bytes, .. })
                if role.is_some() && *dtype == Dtype::of(Scalar::Uint64) =>
            {
                self.mismatch(place, argument, Rule::Address, "give a buffer, or make it a `DeviceAddress`");
                data[place.offset..][..bytes.len()].copy_from_slice(bytes);
            }
            _ if !is_slot => {
                let fix = "only a parameter keeps a resource alive; make it one";
                self.mismatch(place, argument, Rule::ValueType, fix);
            }
            Given::Sampler if declared.kind == ResourceKind::Sampler => {
                self.allows(place, argument, rules::check_sampling(slot.sampling));
            }
            Given::Resource(source, description, is_writable) => {
                let layered = rules::as_layered(declared, description);
                if let Some(Description { backing, .. }) = layered {
                    let fix = "copy it into such a texture, or change how the kernel addresses it";
                    self.allows(place, argument, Err(Rule::Layers.broken(format!("a {backing}"), argument, fix)));
                }
                let description = layered.unwrap_or(*description);
                self.check_elements(place, declared, argument, &description);
                slot.source = Some((source.clone(), description));
                slot.is_written = self.check_writes(place, declared, argument, *is_writable) && *is_writable;
            }
            _ => {
                let upload = self.upload(place, declared, argument);
                slot.is_written = upload.is_some() && self.check_writes(place, declared, argument, false);
                slot.source = upload.map(|upload| (Source::Upload(upload.clone()), upload.description()));
            }
        }
        // An empty buffer is a null pointer.
        slot.source.take_if(|(_, description)| role == Some(Role::Pointer) && description.count() == 0);
        self.launch.slots.extend(is_slot.then_some(slot));
    }

    /// Takes a resource for a parameter that is one in all but its declaration.
    pub(super) fn undeclared_resource(&mut self, place: &Place, argument: &Argument<'a>, data: &mut [u8]) {
        let (is_texture, is_writable) = match &argument.given {
            Given::Resource(_, description, is_writable) => (description.backing.is_texture(), *is_writable),
            _ => (false, true),
        };
        let role = argument.remarks.role.unwrap_or(match (is_texture, is_writable) {
            (false, _) => Role::Pointer,
            (true, false) => Role::Texture,
            (true, true) => Role::Surface,
        });
        let usage = self.usage(place);
        let is_resource = match place.ty {
            // Compiled code may tell no more of a parameter than its size.
            Type::Opaque { size: 8, .. } => place.field.name.is_empty(),
            // A source may spell a handle or an address as the integer that it is.
            Type::Vector { scalar: Scalar::Uint64 | Scalar::Int64, lanes: 1, .. } => {
                usage.and_then(Usage::role).map_or(argument.remarks.is_address, |used| used == role)
            }
            _ => false,
        };
        if !is_resource {
            return self.wrong_kind(place, argument);
        }
        let kind = match role {
            Role::Pointer => ResourceKind::Pointer { pointee: None },
            Role::Texture => ResourceKind::TextureObject { rank: None, read: None },
            Role::Surface => ResourceKind::SurfaceObject { rank: None },
        };
        // Where the body cannot be read, the caller's word stands.
        let is_lent = is_writable || role == Role::Surface;
        let writes = role != Role::Texture && usage.map_or(is_lent, |usage| usage.writes() != Writes::Never);
        let declared = ResourceType { kind, writes, descriptor: None };
        let interface = Arc::make_mut(&mut self.launch.interface);
        // They count the slots, so they are made anew when the kernel is loaded.
        interface.footprints.clear();
        match place.type_in(&mut interface.params) {
            Some(ty) => *ty = Type::Resource(declared.clone()),
            None => return self.wrong_kind(place, argument),
        }
        self.resource(place, &declared, argument, data);
    }

    pub(super) fn check_elements(
        &mut self,
        place: &Place,
        declared: &ResourceType,
        argument: &Argument,
        given: &Description,
    ) {
        // What cannot exist is refused where it is described.
        if rules::check_description(given).is_err() {
            return;
        }
        // A shader on CUDA gets a repacked copy.
        let layouts = self.interface.language.default_api();
        let element = if layouts == self.interface.api { given.element } else { element_on(given.element, layouts) };
        let given = &Description { element, ..*given };
        let restated = argument.remarks.seen_as.map(|dtype| Description { element: dtype.into(), ..*given });
        let is_flat = given.element.dtype().is_some_and(|dtype| dtype.components() == 1);
        let elements = declared.kind.elements();
        let stride = elements.map(|(_, stride)| stride);
        let suits_as_restated = restated.is_some_and(|restated| match rules::check_resource(declared, &restated) {
            // Single numbers may be stated to hold the kernel's padding.
            Err(breach) => breach.rule == Rule::BufferGrouping && is_flat && stride == Some(restated.element.size()),
            Ok(()) => true,
        });
        let verdict = rules::check_resource(declared, given).map_err(|mut breach| {
            let is_upload = !matches!(argument.given, Given::Resource(..));
            if let (Rule::LikelyStride, Some((element, stride)), Some(output)) = (breach.rule, elements, self.output)
                && rules::are_triples(element, stride, given, is_upload, output)
            {
                breach.rule = Rule::Stride;
            }
            breach
        });
        let verdict = verdict.and_then(|()| check_places(declared, element));
        if !suits_as_restated && !self.allows(place, argument, verdict) {
            return;
        }
        let sampling = argument.remarks.sampling;
        if let ResourceKind::TextureObject { read, .. } = declared.kind {
            self.allows(place, argument, rules::check_texture_sampling(read, given, sampling));
        } else if sampling != Sampling::default() {
            let fix = "leave the sampler out, or give it to a `SamplerState`";
            self.allows(place, argument, Err(Rule::Binder.broken(format!("no sampler for `{declared}`"), "one", fix)));
        }
    }

    /// Tells whether the kernel may write there.
    fn check_writes(&mut self, place: &Place, declared: &ResourceType, argument: &Argument, is_writable: bool) -> bool {
        let writes = may_write(declared, &self.interface.unwritten);
        if writes && !is_writable {
            let is_certain = || self.usage(place).is_some_and(|usage| usage.writes() == Writes::Certainly);
            let rule = match (&declared.kind, &argument.given) {
                (ResourceKind::Pointer { .. }, Given::Values(_) | Given::List(_) | Given::Members(_)) => {
                    Rule::WritesUpload
                }
                (ResourceKind::Pointer { .. }, _) if !is_certain() => Rule::MayWriteInput,
                _ => Rule::WritesInput,
            };
            let expected = "a resource to write, since the kernel writes through it";
            let fix = "lend a resource with `&mut`, or declare the parameter as one that is only read";
            self.allows(place, argument, Err(rule.broken(expected, format!("{argument}, which is read-only"), fix)));
        }
        writes
    }

    /// What the kernel's PTX does with a parameter, if it has PTX.
    fn usage(&self, place: &Place) -> Option<Usage> {
        let Root::Parameter(parameter) = place.root else { return None };
        let offset = place.offset - self.interface.params[parameter].offset;
        Some(self.kernel.body()?.analysis.usage(parameter, offset as u64))
    }
}

fn role_of(kind: &ResourceKind) -> Option<Role> {
    match kind {
        ResourceKind::Pointer { .. } => Some(Role::Pointer),
        ResourceKind::TextureObject { .. } => Some(Role::Texture),
        ResourceKind::SurfaceObject { .. } => Some(Role::Surface),
        _ => None,
    }
}

/// The rule book sees only the size of a struct, which two layouts may share.
fn check_places(declared: &ResourceType, given: ElementType) -> Verdict {
    let has_members = given.dtype().is_none() && !declared.kind.is_geometry();
    let Some((wanted, stride)) = declared.kind.elements().filter(|_| has_members) else { return Ok(()) };
    let Some(what) = layout_of(given).and_then(|layout| layout.misplaced_for(wanted, stride)) else { return Ok(()) };
    let fix = "make the buffer of a struct that is generated from the kernel's own declaration";
    Err(Rule::Stride.broken(format!("elements of `{wanted}`"), format!("`{given}`, which keeps {what} elsewhere"), fix))
}
