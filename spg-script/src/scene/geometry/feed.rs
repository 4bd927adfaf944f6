//! The node that keeps the stage's geometry on one device.

use std::sync::Arc;

use spg_abi::ApiKind;
use spg_rays::{Instance, Uploader};
use spg_runtime::Result;
use spg_runtime::raw::{AnyResource, NodeIo, Payload, RawNode, Recorder};

use super::StageGeometry;
use crate::scene::attributes::Attributes;

pub(in crate::scene) struct GeometryFeed {
    geometry: Arc<StageGeometry>,
    attributes: Attributes,
    api: ApiKind,
    first_frame: u64,
    uploader: Uploader,
    /// The buffer, and what it holds.
    uploaded: Option<(AnyResource, Arc<Vec<Instance>>)>,
}

impl GeometryFeed {
    pub(in crate::scene) fn new(
        geometry: &Arc<StageGeometry>,
        attributes: &Attributes,
        api: ApiKind,
        first_frame: u64,
    ) -> Self {
        let (geometry, attributes) = (geometry.clone(), attributes.clone());
        Self { geometry, attributes, api, first_frame, uploader: Uploader::default(), uploaded: None }
    }
}

impl RawNode for GeometryFeed {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        let time = self.attributes.document.clock.time_of(self.first_frame + recorder.frame());
        let instances = self.geometry.at(&self.attributes, time)?;
        let buffer = match self.uploaded.take() {
            Some((buffer, held)) if Arc::ptr_eq(&held, &instances) => buffer,
            _ => self.uploader.upload(recorder.device(self.api)?, &instances)?,
        };
        io.set_output(0, Payload::Resource(buffer.clone()));
        self.uploaded = Some((buffer, instances));
        Ok(())
    }
}
