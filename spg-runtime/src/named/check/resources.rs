//! Textures, buffers, samplers and addresses.

use spg_abi::rules::{self, Rule};
use spg_abi::{Description, Dtype, Form, ResourceKind, ResourceType, Sampling, Scalar, Type};
use spg_ptx::analysis::{Role, Usage, Writes};

use super::checker::Checker;
use super::place::{Place, Root};
use crate::named::argument::{Argument, Given, Source};
use crate::named::checked::Filled;
use crate::named::values::Values;

/// The size of the largest buffer that is made from a list.
const MAX_LISTED_BYTES: usize = 256 << 20;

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
                self.mismatch(place, argument, Rule::Binder, "only a parameter keeps a resource alive; make it one");
            }
            Given::Sampler if declared.kind == ResourceKind::Sampler => {
                self.allows(place, argument, rules::check_sampling(slot.sampling));
            }
            Given::Resource(source, description, is_writable) => {
                self.check_elements(place, declared, argument, description);
                slot.source = Some((source.clone(), *description));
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
        let Some(parameter) = place.parameter() else { return self.wrong_kind(place, argument) };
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
            ty => *ty == Type::packed(Dtype::of(Scalar::Uint64)) && usage.and_then(Usage::role) == Some(role),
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
        self.resource(place, &declared, argument, data);
        self.retype(parameter, Type::Resource(declared));
    }

    fn check_elements(&mut self, place: &Place, declared: &ResourceType, argument: &Argument, given: &Description) {
        // What cannot exist is refused where it is described.
        if rules::check_description(given).is_err() {
            return;
        }
        let restated = argument.remarks.seen_as.map(|dtype| Description { element: dtype.into(), ..*given });
        let suits_as_restated = restated.is_some_and(|restated| rules::check_resource(declared, &restated).is_ok());
        if !suits_as_restated && !self.allows(place, argument, rules::check_resource(declared, given)) {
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
        if declared.writes && !is_writable {
            let is_certain = || self.usage(place).is_some_and(|usage| usage.writes() == Writes::Certainly);
            let rule = match (&declared.kind, &argument.given) {
                (ResourceKind::Pointer { .. }, Given::Values(_) | Given::List(_)) => Rule::WritesUpload,
                (ResourceKind::Pointer { .. }, _) if !is_certain() => Rule::MayWriteInput,
                _ => Rule::WritesInput,
            };
            let expected = "a resource to write, since the kernel writes through it";
            let fix = "lend a resource with `&mut`, or declare the parameter as one that is only read";
            self.allows(place, argument, Err(rule.broken(expected, format!("{argument}, which is read-only"), fix)));
        }
        declared.writes
    }

    /// Numbers or a list, as the buffer that the parameter reads.
    fn upload(&mut self, place: &Place, declared: &ResourceType, argument: &Argument<'a>) -> Option<Values> {
        match (&argument.given, declared.kind.elements()) {
            (Given::List(parts), Some((element, stride))) if parts.len().saturating_mul(stride) <= MAX_LISTED_BYTES => {
                let mut bytes = vec![0; parts.len() * stride];
                let mut buffer = *place;
                buffer.root = Root::Buffer;
                buffer.offset = 0;
                for (index, part) in parts.iter().enumerate() {
                    self.fill(&buffer.element(index, element, stride), part, &mut bytes);
                }
                Some(Values::from_bytes(parts.len(), stride, bytes))
            }
            (Given::Values(values), elements) if values.is_array || values.dtype.components() > 1 => {
                let scalar = elements.and_then(|(element, _)| element.uniform_scalars()).map(|(scalar, _)| scalar);
                // A pointer to bytes gets a matrix as it is stored.
                let is_raw = |scalar: &Scalar| scalar.size() == 1 && matches!(values.dtype.form(), Form::Matrix(_));
                let values = self.typed(place, argument, values, scalar.filter(|scalar| !is_raw(scalar)))?;
                // Matrices are given row by row, and Slang stores them column by column unless told otherwise.
                let is_matrix = |element: &Type| {
                    matches!(values.dtype.form(), Form::Matrix(_)) && element.dtype() == Some(values.dtype)
                };
                let elements = elements.filter(|(element, _)| is_matrix(element));
                elements.and_then(|(element, stride)| values.laid_out(element, stride)).or_else(|| {
                    self.check_elements(place, declared, argument, &values.description());
                    Some(values.clone())
                })
            }
            _ => {
                self.wrong_kind(place, argument);
                None
            }
        }
    }

    /// What the kernel's PTX does with a parameter, if it has PTX.
    fn usage(&self, place: &Place) -> Option<Usage> {
        let Root::Parameter(parameter) = place.root else { return None };
        let offset = place.offset - self.interface.params[parameter].offset;
        Some(self.kernel.body()?.usage(parameter, offset as u64))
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
