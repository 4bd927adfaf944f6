//! Records a frame's work for up to one device of each API, and submits it in order.

use std::sync::Arc;
use std::time::Duration;

use spg_abi::{Backing, Description, Language};

use super::lane::{Lane, Pace};
use super::pool::Usage;
use super::resource::Pending;
use super::{Arguments, Command, Program, RawDevice, RawResource, Region, Route};
use crate::embedded::{EmbeddedKernel, EmbeddedModule};
use crate::{Error, Extent, Result};

/// Records a frame's work. Nothing reaches a device before the frame is whole, unless a node reads back.
#[derive(Default)]
pub struct Recorder {
    lanes: [Option<Lane>; 2],
    hand_overs: Vec<HandOver>,
    pace: Pace,
    frame: u64,
    /// True from `begin_frame` to `end_frame`, and so also after a node has panicked.
    is_open: bool,
    has_submitted: bool,
    /// The node that is recording.
    node: usize,
    /// What its resources are for.
    usage: Usage,
}

struct HandOver {
    node: usize,
    route: Arc<Route>,
    from: Arc<Region>,
    to: Arc<Region>,
    /// How many ops each lane had recorded before it. Both lanes exist.
    after: [usize; 2],
}

impl Recorder {
    /// The device that runs `language`.
    pub fn device(&self, language: Language) -> Result<&RawDevice> {
        self.lanes[language as usize].as_ref().map(|lane| &lane.device).ok_or_else(|| no_device(language))
    }

    /// The number of frames that were submitted before this one.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// A resource from the pool, with unspecified contents. It goes back when its last handle is dropped.
    #[inline]
    pub fn create(&mut self, language: Language, description: &Description) -> Result<RawResource> {
        let (node, usage) = (self.node, self.usage);
        self.lane(language)?.create(node, description, usage)
    }

    /// Records a launch whose arguments `fill` writes. With no extent it covers the one texture that it writes.
    #[inline]
    pub fn launch(
        &mut self,
        program: &Arc<Program>,
        extent: Option<Extent>,
        fill: impl FnOnce(&mut Arguments<'_>),
    ) -> Result<()> {
        let node = self.node;
        self.lane(program.interface.language)?.launch(node, program.clone(), extent, fill)
    }

    #[inline]
    pub(crate) fn launch_embedded(
        &mut self,
        language: Language,
        kernel: &'static EmbeddedKernel,
        extent: Option<Extent>,
        fill: impl FnOnce(&mut Arguments<'_>),
    ) -> Result<()> {
        let node = self.node;
        let lane = self.lane(language)?;
        let program = lane.program(kernel)?;
        lane.launch(node, program, extent, fill)
    }

    /// Records the zeroing of a resource.
    pub fn zero(&mut self, resource: &RawResource) -> Result<()> {
        self.record(resource.device().language(), |lane| Ok(Command::Zero(lane.hold(resource, Pending::Write)?)))
    }

    /// Records a copy between resources of any backings that have as many elements, of the same size.
    pub fn copy(&mut self, from: &RawResource, to: &RawResource) -> Result<()> {
        let (source, target) = (from.description(), to.description());
        if source.count() != target.count() || source.element.size() != target.element.size() {
            return Err(Error::invalid(format!(
                "cannot copy a {source} into a {target}; they must have as many elements"
            )));
        }
        if from.overlaps(to) {
            return Err(Error::invalid(format!("cannot copy a {source} onto itself; copy into a resource of its own")));
        }
        self.record(to.device().language(), |lane| {
            check_both(lane, from, to)?;
            Ok(Command::Copy { from: lane.hold(from, Pending::Read)?, to: lane.hold(to, Pending::Write)? })
        })
    }

    /// Records the filling of a resource from packed bytes.
    pub fn upload(&mut self, to: &RawResource, bytes: &[u8]) -> Result<()> {
        to.check_length(bytes.len())?;
        self.record(to.device().language(), |lane| {
            let (to, data) = (lane.hold(to, Pending::Write)?, lane.record.reserve_data(bytes.len()));
            lane.record.data[data.clone()].copy_from_slice(bytes);
            Ok(Command::Upload { to, data })
        })
    }

    pub(crate) fn set_constant(
        &mut self,
        module: &'static EmbeddedModule,
        symbol: &'static str,
        size: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        self.record(Language::Cuda, |lane| {
            let (module, data) = (lane.device.load_embedded(module)?, lane.record.reserve_data(size));
            fill(&mut lane.record.data[data.clone()]);
            Ok(Command::SetConstant { module, symbol, data })
        })
    }

    /// Records a copy of `from` on the other API's device. CUDA gets a typed buffer as a storage buffer.
    pub(crate) fn hand_over(
        &mut self,
        route: &Arc<Route>,
        from: &RawResource,
        language: Language,
    ) -> Result<RawResource> {
        let backing = match (from.description().backing, language) {
            (Backing::Typed, Language::Cuda) | (Backing::Pitched, _) => Backing::Storage,
            (backing, _) => backing,
        };
        let to = self.create(language, &Description { backing, ..*from.description() })?;
        let from = self.lane(from.device().language())?.hold(from, Pending::Nothing)?;
        self.hand_overs.push(HandOver {
            node: self.node,
            route: route.clone(),
            from,
            to: to.region().clone(),
            after: self.recorded(),
        });
        Ok(to)
    }

    /// Submits what has been recorded, so that it can be read back. The rest of the frame will not be replayed.
    pub fn flush(&mut self) -> Result<()> {
        self.pace.repeats = false;
        let result = self.submit();
        self.clear();
        result
    }

    #[cold]
    pub(crate) fn on(device: &RawDevice) -> Self {
        let mut recorder = Self::default();
        recorder.lanes[device.language() as usize] = Some(Lane::new(device));
        recorder
    }

    pub(crate) fn add_device(&mut self, device: &RawDevice) -> Result<()> {
        let lane = self.lanes[device.language() as usize].get_or_insert_with(|| Lane::new(device));
        if lane.device == *device {
            return Ok(());
        }
        let api = device.language().api_name();
        Err(Error::invalid(format!(
            "a graph runs on one {api} device, and this one has {}; make a graph for each",
            lane.device.info()
        )))
    }

    pub(crate) fn devices(&self) -> impl Iterator<Item = &RawDevice> {
        self.lanes.iter().flatten().map(|lane| &lane.device)
    }

    #[inline]
    pub(crate) fn begin_frame(&mut self, repeats: bool, timed: bool) {
        (self.pace, self.has_submitted) = (Pace { repeats, timed }, false);
        if std::mem::replace(&mut self.is_open, true) {
            self.clear();
        }
        self.lanes.iter_mut().flatten().for_each(Lane::begin_frame);
    }

    #[inline]
    pub(crate) fn begin_node(&mut self, node: usize, outlives_frame: bool) {
        (self.node, self.usage) = (node, if outlives_frame { Usage::Kept(node) } else { Usage::Intermediate });
    }

    /// Submits the frame if it was recorded without error, and drops it otherwise.
    #[inline]
    pub(crate) fn end_frame<T>(&mut self, recorded: Result<T>) -> Result<T> {
        let result = recorded.and_then(|value| self.submit().map(|()| value));
        self.frame += u64::from(result.is_ok());
        self.is_open = false;
        self.clear();
        self.lanes.iter_mut().flatten().for_each(|lane| lane.pool.end_frame());
        result
    }

    /// Whether any of the last frame may have reached a device.
    pub(crate) fn has_submitted(&self) -> bool {
        self.has_submitted
    }

    /// A resource from the pool, to be filled between frames for one input of a graph.
    pub(crate) fn create_input(
        &mut self,
        input: usize,
        language: Language,
        description: &Description,
    ) -> Result<RawResource> {
        let Lane { pool, device, .. } = self.lane(language)?;
        pool.take(device, description, Usage::Input(input))
    }

    /// Whether a resource comes from this recorder's pools, and so is not written again while it is held.
    pub(crate) fn is_pooled(&self, resource: &RawResource) -> bool {
        self.lanes.iter().flatten().any(|lane| resource.pool() == Some(lane.pool.id))
    }

    pub(crate) fn pooled(&self) -> impl Iterator<Item = &Description> {
        self.lanes.iter().flatten().flat_map(|lane| lane.pool.descriptions())
    }

    pub(crate) fn timings(&mut self, report: &mut dyn FnMut(usize, Duration)) -> Result<()> {
        self.lanes.iter_mut().flatten().try_for_each(|lane| lane.timings(report))
    }

    #[inline]
    fn submit(&mut self) -> Result<()> {
        self.has_submitted = true;
        for HandOver { node, route, from, to, after } in &self.hand_overs {
            for (lane, &end) in self.lanes.iter_mut().flatten().zip(after) {
                lane.submit(end, self.pace)?;
            }
            route.carry(from, to).map_err(|error| error.in_node(*node))?;
        }
        for lane in self.lanes.iter_mut().flatten() {
            lane.submit(lane.record.ops.len(), self.pace)?;
        }
        Ok(())
    }

    #[inline]
    fn clear(&mut self) {
        self.hand_overs.clear();
        self.lanes.iter_mut().flatten().for_each(Lane::clear);
    }

    fn recorded(&self) -> [usize; 2] {
        self.lanes.each_ref().map(|lane| lane.as_ref().map_or(0, |lane| lane.record.ops.len()))
    }

    fn record(&mut self, language: Language, command: impl FnOnce(&mut Lane) -> Result<Command>) -> Result<()> {
        let node = self.node;
        let lane = self.lane(language)?;
        let command = command(lane)?;
        lane.push(node, command);
        Ok(())
    }

    #[inline]
    fn lane(&mut self, language: Language) -> Result<&mut Lane> {
        self.lanes[language as usize].as_mut().ok_or_else(|| no_device(language))
    }
}

/// Checks both ends before either is held, so that a refused copy leaves no mark on the other.
fn check_both(lane: &Lane, from: &RawResource, to: &RawResource) -> Result<()> {
    [from, to].into_iter().try_for_each(|resource| super::checks::check_owner(&lane.device, resource.region()))
}

#[cold]
fn no_device(language: Language) -> Error {
    Error::invalid(format!("the graph has no {} device; give it one with `add_device`", language.api_name()))
}
