//! The device memory that a script node keeps between frames.

use std::sync::Arc;

use spg_runtime::raw::checking::Values;
use spg_runtime::raw::{AnyResource, RawDevice, Recorder};
use spg_runtime::{Error, ErrorKind, Result};

use crate::input::is_same_data;
use crate::item::Role;
use crate::launch::Target;
use crate::limits::{Limit, Limits};

/// `self.memory` and the stateful outputs.
#[derive(Default)]
pub(crate) struct State {
    kept: Vec<Kept>,
    /// What was kept before this frame, if the frame changed it.
    before: Option<Vec<Kept>>,
}

#[derive(Clone)]
struct Kept {
    role: Role,
    name: Arc<str>,
    resource: AnyResource,
}

impl State {
    pub(crate) fn begin_frame(&mut self) {
        self.before = None;
    }

    pub(crate) fn roll_back(&mut self) {
        if let Some(before) = self.before.take() {
            self.kept = before;
        }
    }

    /// The resource as the last frame left it or, if there was none of this description, a new one that `fill` gets.
    pub(crate) fn get(
        &mut self,
        device: &RawDevice,
        target: &Target,
        limits: &Limits,
        fill: impl FnOnce(&AnyResource) -> Result<()>,
    ) -> Result<AnyResource> {
        let is_it = |kept: &Kept| kept.role == target.role && kept.name == target.name;
        if let Some(kept) =
            self.kept.iter().find(|kept| is_it(kept) && *kept.resource.description() == target.description)
        {
            return Ok(kept.resource.clone());
        }
        self.before.get_or_insert_with(|| self.kept.clone());
        self.kept.retain(|kept| !is_it(kept));
        // Memory that later launches do not mention stays, so it adds up.
        let descriptions = self.kept.iter().map(|kept| kept.resource.description()).chain([&target.description]);
        if descriptions.map(Target::charge).fold(0, usize::saturating_add) > limits.resource_bytes {
            let (what, help) = limits.explain(Limit::Resources);
            return Err(Error::new(ErrorKind::Limit, format!("{what}, with what earlier frames left")).with_help(help));
        }
        let resource = device.allocate(&target.description)?;
        fill(&resource)?;
        self.kept.push(Kept { role: target.role, name: target.name.clone(), resource: resource.clone() });
        Ok(resource)
    }
}

/// The uploads of the last frame, in the order of their use. No kernel writes to these copies.
#[derive(Default)]
pub(crate) struct Uploads {
    resident: Vec<(Arc<[u8]>, AnyResource)>,
    used: usize,
}

impl Uploads {
    pub(crate) fn begin_frame(&mut self) {
        self.resident.truncate(std::mem::take(&mut self.used));
    }

    /// The next upload on the device. It is copied only if its bytes are not there yet.
    pub(crate) fn get(&mut self, device: &RawDevice, upload: &Values) -> Result<AnyResource> {
        let (index, description) = (self.used, upload.description());
        let reusable = self.resident.get(index).filter(|(_, resource)| *resource.description() == description);
        let resource = match reusable {
            Some((bytes, resource)) if is_same_data(bytes, &upload.bytes) => resource.clone(),
            _ => {
                let resource = reusable.map_or_else(|| device.allocate(&description), |(_, it)| Ok(it.clone()))?;
                // This write is not part of the frame, so what is noted here stays true if the frame fails.
                resource.write(&upload.contents()).inspect_err(|_| self.resident.truncate(index))?;
                resource
            }
        };
        match self.resident.get_mut(index) {
            Some(entry) => *entry = (upload.bytes.clone(), resource.clone()),
            None => self.resident.push((upload.bytes.clone(), resource.clone())),
        }
        self.used += 1;
        Ok(resource)
    }

    /// Records the filling of a resource that the kernel may then write.
    pub(crate) fn fill(&mut self, recorder: &mut Recorder, upload: &Values, to: &AnyResource) -> Result<()> {
        if upload.is_zero() {
            return recorder.zero(to);
        }
        recorder.copy(&self.get(to.device(), upload)?, to)
    }
}
