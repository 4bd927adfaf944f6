//! Records a frame's work for up to one device of each API, and submits it in order.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;
use spg_abi::{ApiKind, Backing, Description};

use super::device_work::{DeviceWork, Submission};
use super::fusion::{Crossing, Plan};
use super::pool::Usage;
use super::repeats::Likeness;
use super::report::FrameReport;
use super::route::Route;
use super::timeline::{Owner, Span, Track};
use crate::base::{Error, Extent, Result, element_on, refuse_addresses, repack_for};
use crate::untyped::{
    Access, AnyResource, Arguments, Command, EmbeddedKernel, Module, Op, Pending, Program, RawDevice, ReadBack, Region,
    WeakResource, has_like_rows, refuse_in_foreign_work,
};

/// Records a frame's work. Nothing reaches a device before the frame is whole, unless a node reads back.
#[derive(Default)]
pub struct Recorder {
    by_api: [Option<DeviceWork>; 2],
    hand_overs: Vec<HandOver>,
    submission: Submission,
    frame: u64,
    pending: Arc<Pending>,
    has_submitted: bool,
    /// The node that is recording.
    node: usize,
    /// What its resources are for.
    usage: Usage,
    /// The present or last frame, if frames are reported.
    pub(crate) report: Option<FrameReport>,
}

struct HandOver {
    node: usize,
    route: Arc<Route>,
    from: Arc<Region>,
    to: Arc<Region>,
    /// How many ops each device had recorded before it. Both devices exist.
    after: [usize; 2],
}

impl Recorder {
    /// The device that runs kernels of `api`.
    pub fn device(&self, api: ApiKind) -> Result<&RawDevice> {
        self.by_api[api as usize].as_ref().map(|work| &work.device).ok_or_else(|| no_device(api))
    }

    /// The number of frames that were submitted before this one.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// A resource from the pool, which reads as zeros until it is written. It goes back when its last handle is dropped.
    #[inline]
    pub fn create(&mut self, api: ApiKind, description: &Description) -> Result<AnyResource> {
        let (node, usage) = (self.node, self.usage);
        self.work(api)?.create(node, description, usage)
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
        self.work(program.interface.api)?.launch(node, program.clone(), extent, fill)
    }

    #[inline]
    pub(crate) fn launch_embedded(
        &mut self,
        api: ApiKind,
        kernel: &'static EmbeddedKernel,
        extent: Option<Extent>,
        fill: impl FnOnce(&mut Arguments<'_>),
    ) -> Result<()> {
        let node = self.node;
        let work = self.work(api)?;
        let program = work.program(kernel)?;
        work.launch(node, program, extent, fill)
    }

    /// Has `launch` record a launch, which then runs only as far as the number in `count`.
    pub(crate) fn launch_counted(
        &mut self,
        count: &AnyResource,
        largest: u32,
        launch: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if count.description().count() != 1 {
            return Err(Error::invalid(format!("a count is one number, but got a {}", count.description()))
                .with_help("view the one that is meant, as in `&counts.view(..1)?`"));
        }
        let (api, region) = (count.device().api(), self.hold(count, Access::Read)?);
        self.work(api)?.count = Some((region, largest));
        let launched = launch(self);
        self.work(api)?.count = None;
        launched
    }

    /// Notes that this frame reads a resource, which must be of its devices, and perhaps writes it too.
    pub(crate) fn hold(&mut self, resource: &AnyResource, access: Access) -> Result<Arc<Region>> {
        let work = self.work(resource.device().api())?;
        work.hold(resource, access).inspect(|region| work.note_read(region))
    }

    /// Records the zeroing of a resource.
    pub fn zero(&mut self, resource: &AnyResource) -> Result<()> {
        self.record(resource.device().api(), |work| Ok(Command::Zero(work.hold(resource, Access::Write)?)))
    }

    /// Records a copy between resources of any backings that have as many elements, of the same size.
    pub fn copy(&mut self, from: &AnyResource, to: &AnyResource) -> Result<()> {
        let (source, target) = (from.description(), to.description());
        if source.count() != target.count() || source.element.size() != target.element.size() {
            return Err(Error::invalid(format!("cannot copy a {source} into a {target}"))
                .with_help("they must have as many elements"));
        }
        if source.element != target.element {
            refuse_addresses(target.element)?;
        }
        if from.overlaps(to) {
            return Err(Error::invalid(format!("cannot copy a {source} onto itself"))
                .with_help("copy into a resource of its own"));
        }
        let api = to.device().api();
        // A CUDA graph can hold only a copy that moves whole rows.
        if api == ApiKind::Cuda && self.submission.repeats && !has_like_rows(source, target) {
            let (node, flat) = (self.node, Description { backing: Backing::Storage, ..*source });
            let between = self.work(api)?.create(node, &flat, Usage::Intermediate)?;
            return self.copy(from, &between).and_then(|()| self.copy(&between, to));
        }
        self.record(api, |work| {
            Ok(Command::Copy { from: work.hold(from, Access::Read)?, to: work.hold(to, Access::Write)? })
        })
    }

    /// Records the filling of a resource from packed bytes.
    pub fn upload(&mut self, to: &AnyResource, bytes: &[u8]) -> Result<()> {
        to.check_length(bytes.len())?;
        self.record(to.device().api(), |work| {
            Ok(Command::Upload { to: work.hold(to, Access::Write)?, data: work.record.add_data(bytes)? })
        })
    }

    /// Records the setting of a CUDA module's variable to the `size` bytes that `fill` writes.
    pub(crate) fn set_constant(
        &mut self,
        module: Arc<Module>,
        symbol: Cow<'static, str>,
        size: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        self.record(ApiKind::Cuda, |work| {
            let data = work.record.reserve_data(size);
            fill(&mut work.record.data[data.clone()]);
            work.record.pending.note([(module.id, Access::Write)]);
            Ok(Command::SetConstant { module, symbol, data })
        })
    }

    /// Whether a variable has a value for what is recorded next.
    pub(crate) fn has_set(&self, module: &Module, variable: &str) -> bool {
        let sets_it = |op: &Op| match &op.command {
            Command::SetConstant { module: its, symbol, .. } => its.id == module.id && symbol == variable,
            _ => false,
        };
        module.is_set(variable) || self.by_api.iter().flatten().any(|work| work.record.ops.iter().any(sets_it))
    }

    /// Records a copy of a CUDA buffer in the layout that its elements have on `api`, unless they have that already.
    pub fn repack(&mut self, from: &AnyResource, api: ApiKind) -> Result<AnyResource> {
        let Some(repack) = repack_for(from.description().element, api) else { return Ok(from.clone()) };
        let (node, usage, work) = (self.node, self.usage, self.work(ApiKind::Cuda)?);
        let from = work.hold(from, Access::Read)?;
        work.repacked(node, from, repack, usage)
    }

    /// Records a copy of `from` on the other API's device.
    ///
    /// A route through the host repacks the elements on the way. Any other moves their bytes as they are.
    pub(crate) fn hand_over(
        &mut self,
        route: &Arc<Route>,
        from: &AnyResource,
        backing: Backing,
    ) -> Result<AnyResource> {
        let (api, element) = (route.to.api(), from.description().element);
        let element = if route.stays_on_device() { element } else { element_on(element, api) };
        let to = self.create(api, &Description { element, backing, ..*from.description() })?;
        let from = self.hold(from, Access::Read)?;
        self.work(api)?.note_write(to.region());
        self.hand_overs.push(HandOver {
            node: self.node,
            route: route.clone(),
            from,
            to: to.region().clone(),
            after: self.recorded(),
        });
        Ok(to)
    }

    /// Submits what has been recorded, so that a resource can be read. The rest of the frame will not be replayed.
    pub fn flush(&mut self, to_read: &AnyResource) -> Result<()> {
        self.submission.repeats = false;
        self.report_warnings(false);
        self.submission.read_back = Some(ReadBack { node: self.node, memory_id: to_read.region().memory_id() });
        let submitted = self.submit();
        self.submission.read_back = None;
        if let Err(error) = submitted {
            self.abandon();
            // The node may carry on with what it has taken.
            self.by_api.iter_mut().flatten().for_each(|work| work.take_abandoned(self.node));
            return Err(error);
        }
        self.pending.clear();
        self.hand_overs.clear();
        // Another thread's frame may now come between the two parts of this one.
        self.by_api.iter_mut().flatten().try_for_each(DeviceWork::clear_but_constants)
    }

    #[cold]
    pub(crate) fn on(device: &RawDevice) -> Self {
        let mut recorder = Self::default();
        recorder.by_api[device.api() as usize] = Some(DeviceWork::new(device, &recorder.pending));
        recorder
    }

    pub(crate) fn add_device(&mut self, device: &RawDevice) -> Result<()> {
        let work = self.by_api[device.api() as usize].get_or_insert_with(|| DeviceWork::new(device, &self.pending));
        if work.device == *device {
            return Ok(());
        }
        let api = device.api();
        Err(Error::invalid(format!("a graph runs on one {api} device, and this one has {}", work.device.info()))
            .with_help("make a graph for each"))
    }

    pub(crate) fn devices(&self) -> impl Iterator<Item = &RawDevice> {
        self.by_api.iter().flatten().map(|work| &work.device)
    }

    #[inline]
    pub(crate) fn begin_frame(&mut self, repeats: bool, timed: bool) {
        self.submission.repeats = repeats;
        self.submission.spans = timed.then(Vec::new);
        self.has_submitted = false;
        self.report.iter_mut().for_each(|last| *last = FrameReport::default());
        self.pending.join();
        self.by_api.iter_mut().flatten().for_each(DeviceWork::begin_frame);
    }

    #[inline]
    pub(crate) fn begin_node(&mut self, node: usize, outlives_frame: bool) {
        (self.node, self.usage) = (node, if outlives_frame { Usage::Kept(node) } else { Usage::Intermediate });
    }

    /// Submits the frame if it was recorded without error, and drops it otherwise.
    #[inline]
    pub(crate) fn end_frame<T>(&mut self, recorded: Result<T>) -> Result<T> {
        self.report_warnings(true);
        if recorded.is_err() {
            self.report_launches(None);
        }
        let result = recorded.and_then(|value| self.submit().map(|()| value));
        match result {
            Ok(_) => {
                self.frame += 1;
                self.close_frame();
            }
            Err(_) => self.drop_frame(),
        }
        result
    }

    /// Ends a frame that failed, or in which something panicked. [`Self::zero_abandoned`] must follow.
    #[cold]
    pub(crate) fn drop_frame(&mut self) {
        self.abandon();
        self.close_frame();
    }

    /// Zeroes what a failed frame took from the pools, if a caller has kept it and it was not taken back.
    #[cold]
    pub(crate) fn zero_abandoned(&mut self) {
        self.by_api.iter_mut().flatten().for_each(|work| work.take_abandoned(self.node));
        if self.recorded() != [0; 2] {
            (self.submission.repeats, self.submission.spans) = (false, None);
            // The caller gets the frame's own error.
            let _ = self.submit();
            self.clear();
        }
    }

    /// Whether any of the last frame may have reached a device.
    pub(crate) fn has_submitted(&self) -> bool {
        self.has_submitted
    }

    /// A resource from the pool, to be filled between frames for one input of a graph.
    pub(crate) fn create_input(
        &mut self,
        input: usize,
        api: ApiKind,
        description: &Description,
    ) -> Result<AnyResource> {
        let DeviceWork { pool, device, .. } = self.work(api)?;
        pool.take(device, description, Usage::Input(input), Owner::Input(input))
    }

    /// Whether a resource is from this recorder's pools and has no other holder, so that nothing else can write it.
    pub(crate) fn is_private(&self, resource: &AnyResource) -> bool {
        let is_pooled = self.by_api.iter().flatten().any(|work| resource.pool() == Some(work.pool.id));
        is_pooled && resource.has_handles(2)
    }

    /// What a frame let go of before it failed, with nothing submitted.
    pub(crate) fn take_back(&mut self, weak: &WeakResource) -> Option<AnyResource> {
        self.by_api.iter_mut().flatten().find_map(|work| work.take_back(weak)).or_else(|| weak.upgrade())
    }

    pub(crate) fn pooled(&self) -> impl Iterator<Item = &Description> {
        self.by_api.iter().flatten().flat_map(|work| work.pool.descriptions())
    }

    /// Keeps the pooled resources of those who sit this frame out from growing older.
    pub(crate) fn spare(&mut self, sits_out: impl Fn(Owner) -> bool) {
        self.by_api.iter_mut().flatten().for_each(|work| work.pool.spare(&sits_out));
    }

    /// What was measured of the last frame.
    pub(crate) fn take_spans(&mut self) -> Vec<Span> {
        self.submission.spans.take().unwrap_or_default()
    }

    /// Gives the next node its name, for profilers and warnings.
    pub(crate) fn name_node(&mut self, name: &str) {
        self.submission.node_names.push(name.to_owned());
    }

    /// Makes the next frame a first one. That is never replayed, so libraries can set themselves up again.
    pub(crate) fn reset(&mut self) {
        self.frame = 0;
        self.by_api.iter_mut().flatten().for_each(DeviceWork::forget_replays);
    }

    #[inline]
    fn report_warnings(&mut self, is_last: bool) {
        let Some(report) = &mut self.report else { return };
        let names = &self.submission.node_names;
        self.by_api.iter().flatten().for_each(|work| report.add_warnings(&work.record, names, is_last));
    }

    /// `plan` is what fusion has made of CUDA's.
    #[inline]
    fn report_launches(&mut self, mut plan: Option<&Plan>) {
        let Some(report) = &mut self.report else { return };
        let names = &self.submission.node_names;
        self.by_api.iter().flatten().for_each(|work| report.add_launches(&work.record, names, plan.take()));
    }

    /// What fusion made of the last frame's launches, in words.
    pub(crate) fn fusion_notes(&self) -> impl Iterator<Item = String> {
        let notes = self.by_api.iter().flatten().flat_map(|work| &work.planner.used).flat_map(|plan| &plan.notes);
        notes.flat_map(|note| note.lines(&self.submission.node_names))
    }

    /// A measured frame is left as it is, so that each node has a time of its own.
    #[inline]
    fn fuse(&mut self, is_steady: bool) -> Result<Option<Arc<Plan>>> {
        let (api, Submission { repeats, spans, .. }) = (ApiKind::Cuda, &self.submission);
        let Some(work) = self.by_api[api as usize].as_mut().filter(|_| spans.is_none()) else { return Ok(None) };
        let crossings = self.hand_overs.iter_mut().map(|HandOver { route, from, to, after, .. }| Crossing {
            after: &mut after[api as usize],
            region: if route.to.api() == api { to } else { from },
        });
        work.fuse(&mut SmallVec::<[_; 4]>::from_iter(crossings), *repeats, is_steady || self.report.is_some())
    }

    /// Only a frame that is all CUDA's, and that nobody watches, can be the last one again.
    #[inline]
    fn try_repeat(&mut self) -> Result<Likeness> {
        let is_watched = self.submission.spans.is_some() || self.report.is_some();
        let is_alone = self.hand_overs.is_empty() && self.recorded()[ApiKind::Vulkan as usize] == 0;
        let may_repeat = self.submission.repeats && is_alone && !is_watched;
        self.by_api[ApiKind::Cuda as usize].as_mut().map_or(Ok(Likeness::Other), |work| work.try_repeat(may_repeat))
    }

    #[inline]
    fn submit(&mut self) -> Result<()> {
        refuse_in_foreign_work()?;
        if self.pending.would_overtake() || self.by_api.iter().flatten().any(|work| work.record.uses_taken()) {
            return Err(overtakes());
        }
        self.by_api.iter_mut().flatten().for_each(DeviceWork::zero_unwritten);
        self.devices().for_each(|device| device.backend().free_retired());
        let likeness = self.try_repeat()?;
        if likeness == Likeness::Repeated {
            self.has_submitted = true;
            return Ok(());
        }
        let plan = self.fuse(likeness == Likeness::Same)?;
        self.report_launches(plan.as_deref());
        self.submit_fused()?;
        if likeness == Likeness::Same {
            self.work(ApiKind::Cuda)?.allow_repeats(plan);
        }
        Ok(())
    }

    #[inline]
    fn submit_fused(&mut self) -> Result<()> {
        for work in self.by_api.iter_mut().flatten().filter(|work| work.device.guard().is_on()) {
            work.guard_launches(&self.submission.node_names)?;
        }
        self.by_api.iter_mut().flatten().try_for_each(DeviceWork::make_memory)?;
        self.has_submitted = true;
        let mut devices = self.by_api.each_mut().map(|work| work.as_mut().map(DeviceWork::lock));
        for HandOver { node, route, from, to, after } in &self.hand_overs {
            for (device, &end) in devices.iter_mut().flatten().zip(after) {
                device.submit(end, &mut self.submission)?;
            }
            self.submission.run(*node, Track::Transfers, &route.to, || route.carry(from, to))?;
        }
        devices.iter_mut().flatten().try_for_each(|device| device.submit(device.record.ops.len(), &mut self.submission))
    }

    #[inline]
    fn close_frame(&mut self) {
        self.clear();
        self.pending.end_frame();
        self.by_api.iter_mut().flatten().for_each(|work| work.pool.end_frame());
    }

    fn abandon(&mut self) {
        self.by_api.iter_mut().flatten().for_each(DeviceWork::abandon);
        self.clear();
    }

    #[inline]
    fn clear(&mut self) {
        self.pending.clear();
        self.hand_overs.clear();
        self.by_api.iter_mut().flatten().for_each(|work| work.record.clear());
    }

    fn recorded(&self) -> [usize; 2] {
        self.by_api.each_ref().map(|work| work.as_ref().map_or(0, |work| work.record.ops.len()))
    }

    pub(super) fn record(
        &mut self,
        api: ApiKind,
        command: impl FnOnce(&mut DeviceWork) -> Result<Command>,
    ) -> Result<()> {
        let node = self.node;
        let work = self.work(api)?;
        let command = command(work)?;
        work.push(node, command);
        Ok(())
    }

    #[inline]
    fn work(&mut self, api: ApiKind) -> Result<&mut DeviceWork> {
        self.by_api[api as usize].as_mut().ok_or_else(|| no_device(api))
    }
}

#[cold]
fn no_device(api: ApiKind) -> Error {
    Error::invalid(format!("the graph has no {api} device")).with_help("give it one with `add_device`")
}

#[cold]
fn overtakes() -> Error {
    Error::invalid(
        "this frame runs inside another, and would overtake what that has recorded for the same resource or constants",
    )
    .with_help("record it with the outer frame's `cx`, or run it before that frame")
}
