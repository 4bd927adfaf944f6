//! A graph that is fed and run for each call.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use spg::named::{AnyPort, AnyResource, ApiKind, Payload};
use spg::{Graph, Output};

use super::inputs::Input;
use crate::array::{Array, Data};
use crate::device::{Device, Open};
use crate::error::{Result, without_panic};
use crate::frame::{self, Frame};
use crate::literal::value_to_python;
use crate::wait::interruptibly;

/// A script's or a scene's graph.
pub(super) struct Wired {
    pub(super) graph: Graph,
    pub(super) feeds: Vec<Feed>,
    /// One with no name is a composite of the outputs.
    pub(super) outputs: Vec<(String, Output<Payload>)>,
}

#[derive(Clone)]
pub(super) struct Feed {
    pub(super) name: String,
    pub(super) port: AnyPort,
    pub(super) api: ApiKind,
    /// What a composite calls itself, and its first channels.
    pub(super) title: String,
    pub(super) channels: Vec<String>,
}

pub(super) struct Runner {
    device: Option<Py<Device>>,
    dump: Option<PathBuf>,
    /// Made by the first call, and again for another device.
    running: Mutex<Option<Arc<Running>>>,
}

pub(super) struct Running {
    devices: Vec<Arc<Open>>,
    pub(super) feeds: Vec<Feed>,
    wired: Mutex<Wired>,
}

impl Runner {
    pub(super) fn new(device: Option<Py<Device>>, dump: Option<PathBuf>) -> Self {
        Self { device, dump, running: Mutex::default() }
    }

    /// Its graph on the device of the moment, which `wire` makes if there is none.
    pub(super) fn start(
        &self,
        py: Python<'_>,
        wire: impl FnOnce(&Device) -> Result<Wired> + Send + 'static,
    ) -> Result<Arc<Running>> {
        frame::refuse_in_graph("a script or a scene cannot run")?;
        let device = Device::or_default(py, self.device.as_ref())?;
        let is_current =
            |open: &Arc<Open>| device.get().open(py, open.device.api()).is_ok_and(|now| Arc::ptr_eq(open, &now));
        let former = self.running.lock().clone();
        if let Some(running) = former.as_ref().filter(|running| running.devices.iter().all(is_current)) {
            return Ok(running.clone());
        }
        let dump = self.dump.clone();
        let new = interruptibly(py, move || {
            let mut wired = wire(device.get())?;
            dump.iter().for_each(|folder| wired.graph.dump_to(Some(folder)));
            let apis = [ApiKind::Cuda, ApiKind::Vulkan].into_iter().filter(|&api| wired.graph.device(api).is_some());
            let devices = apis.map(|api| device.get().open_detached(api)).collect::<spg::Result<_>>()?;
            Ok(Arc::new(Running { devices, feeds: wired.feeds.clone(), wired: Mutex::new(wired) }))
        })?;
        let mut running = self.running.lock();
        // Another thread may have been quicker.
        running.take_if(|it| former.is_some_and(|former| Arc::ptr_eq(it, &former)));
        Ok(running.get_or_insert(new).clone())
    }

    /// Makes the next frame a first one.
    pub(super) fn reset(&self) {
        let former = self.running.lock().take();
        drop(former);
    }
}

impl Running {
    /// Runs one frame with an input, or none, for each feed. `before` is done with the graph locked.
    pub(super) fn step<'py>(
        self: Arc<Self>,
        py: Python<'py>,
        inputs: &[Option<Input>],
        before: impl FnOnce() -> spg::Result<()> + Send + 'static,
    ) -> Result<Bound<'py, PyDict>> {
        let record = |frame: &mut Frame| {
            self.devices.iter().try_for_each(|open| frame.enter(py, open))?;
            let mut payloads = Vec::new();
            for (feed, input) in self.feeds.iter().zip(inputs) {
                let (open, title) = (self.device(feed.api), (&*feed.title, &feed.channels[..]));
                let payload = input.as_ref().map(|input| input.payload(py, frame, open, title)).transpose();
                payloads.push(payload.map_err(|it| it.about(py, format!("input `{}`", feed.name), None))?);
            }
            frame.flush(py)?;
            let running = self.clone();
            let run = move || running.run(payloads, before);
            let is_quick = self.devices.iter().all(|open| open.gpu.is_some());
            let outputs = if is_quick { py.detach(run) } else { interruptibly(py, run) }?;
            let all = PyDict::new(py);
            outputs.iter().try_for_each(|(name, payload)| self.publish(&all, name, payload))?;
            Ok(all)
        };
        without_panic(|| frame::with(py, record))
    }

    fn run(
        &self,
        payloads: Vec<Option<Payload>>,
        before: impl FnOnce() -> spg::Result<()>,
    ) -> Result<Vec<(String, Payload)>> {
        let Wired { graph, feeds, outputs } = &mut *self.wired.lock();
        let absent = Payload::Host(Arc::new(()));
        before()?;
        feeds.iter().zip(payloads).try_for_each(|(feed, it)| graph.feed(feed.port, it.as_ref().unwrap_or(&absent)))?;
        let copies = graph.run().and_then(|()| {
            outputs.iter().map(|(name, output)| Ok((name.clone(), self.copied(graph.get(*output)?)?))).collect()
        });
        // The inputs are the caller's again.
        feeds.iter().try_for_each(|feed| graph.feed(feed.port, &absent))?;
        Ok(copies?)
    }

    fn device(&self, api: ApiKind) -> &Arc<Open> {
        self.devices.iter().find(|open| open.device.api() == api).expect("the graph has the devices of its ports")
    }

    fn publish(&self, outputs: &Bound<'_, PyDict>, name: &str, payload: &Payload) -> Result<()> {
        let array =
            |it: &AnyResource| Data::of_resource(self.device(it.device().api()).clone(), it.clone()).map(Array::from);
        match payload {
            Payload::Resource(resource) => outputs.set_item(name, array(resource)?)?,
            Payload::Composite(composite) => {
                if let Some([(_, rows), _]) = composite.counted().filter(|_| !name.is_empty()) {
                    return Ok(outputs.set_item(name, Array::of_counted(self.device(rows.device().api()), composite)?)?);
                }
                let channels = if name.is_empty() { outputs.clone() } else { PyDict::new(outputs.py()) };
                for (name, channel) in &composite.channels {
                    channels.set_item(&**name, array(channel)?)?;
                }
                if !name.is_empty() {
                    for (name, value) in &composite.params {
                        channels.set_item(&**name, value_to_python(outputs.py(), value)?)?;
                    }
                    outputs.set_item(name, channels)?;
                }
            }
            Payload::Value(_) | Payload::Host(_) => {}
        }
        Ok(())
    }

    /// An output may be a node's state, which the next frame changes, or an input.
    fn copied(&self, mut payload: Payload) -> spg::Result<Payload> {
        let copy = |resource: &mut AnyResource| {
            *resource = self.device(resource.device().api()).device.run(|cx| {
                let mut copy = cx.create(resource.description())?;
                cx.copy(resource, &mut copy).map(|()| copy)
            })?;
            Ok::<_, spg::Error>(())
        };
        match &mut payload {
            Payload::Resource(resource) => copy(resource)?,
            Payload::Composite(composite) => {
                Arc::make_mut(composite).channels.iter_mut().try_for_each(|it| copy(&mut it.1))?
            }
            Payload::Value(_) | Payload::Host(_) => {}
        }
        Ok(payload)
    }
}
