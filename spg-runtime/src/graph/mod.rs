//! Graphs of nodes.

pub(crate) mod composite;
pub(crate) mod custom;
pub(crate) mod described;
mod draw;
mod dump;
mod entries;
pub(crate) mod function;
mod hand_over;
mod history;
pub(crate) mod literal;
pub(crate) mod named;
pub(crate) mod node;
pub(crate) mod outputs;
pub(crate) mod payload;
pub(crate) mod port;
mod rates;
mod run;
mod schedule;
pub(crate) mod times;
mod value;
mod wiring;

use std::any::Any;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use dump::Dump;
use entries::{NodeEntry, Origin, PortEntry};
use history::Start;
use payload::{Payload, WeakPayload};
use port::{Feedback, HandOver, Output, Port, PortType, Variable};
use schedule::Schedule;
use times::Times;

use crate::base::backing::{Holds, describe};
use crate::base::{Element, Error, Result, encode_all};
use crate::plan::{FrameReport, Owner, Recorder, Span, Track};
use crate::typed::{Api, Device, Resource, Staging};
use crate::untyped::{AnyResource, check_length};

/// Nodes wired into a pipeline that runs once a frame.
///
/// Only nodes that lead to an [`output`](Self::output), or to a node that returns nothing, run. Their resources come
/// from a pool and are reused once dead. A CUDA frame that repeats its launches is replayed as a CUDA graph, and a
/// Vulkan frame is one submission.
///
/// Wiring cannot fail on the spot. The few mistakes that types do not catch, such as a port of another graph, are
/// reported by [`run`](Self::run). The graph prints as a list of its devices and nodes.
pub struct Graph {
    id: u64,
    nodes: Vec<NodeEntry>,
    ports: Vec<PortEntry>,
    /// What each port holds now.
    payloads: Vec<Option<Payload>>,
    /// How many nodes have each name.
    names: HashMap<String, usize>,
    /// What goes in front of the names that are added now.
    scope: String,
    miswired: Option<Error>,
    schedule: Option<Schedule>,
    follows_new_inputs: bool,
    /// Numbers the frames in traces and dumps, so a reset leaves it alone.
    frames_run: u64,
    times: Times,
    dump: Option<Dump>,
    /// While a frame is recorded: the outputs of the one before, to be put back if it fails.
    last_outputs: Vec<(usize, WeakPayload)>,
    /// While a frame is recorded: what each history gets if it succeeds.
    snapshots: Vec<(usize, Payload)>,
    recorder: Recorder,
}

/// A node with its inputs wired, ready for [`Graph::add`]. `#[spg::node] fn fade` makes one called `FadeNode`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node",
    note = "`#[spg::node] fn fade(..)` defines `FadeNode`; add it as `graph.add(FadeNode {{ color }})`"
)]
pub trait Node {
    /// Its output's port, or a struct of its outputs' ports.
    type Ports;

    #[doc(hidden)]
    fn add_to(self, graph: &mut Graph) -> Self::Ports;
}

/// What a graph's pools hold, whether in use or free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolUsage {
    /// The number of textures and buffers.
    pub resources: usize,
    /// The size of their elements.
    pub bytes: usize,
}

impl Graph {
    /// An empty graph on a device.
    pub fn new<A: Api>(device: &Device<A>) -> Self {
        let mut graph = Self::without_devices();
        graph.add_device(device);
        graph
    }

    /// Adds the device of the other API, for nodes that run there. [`hand_over`](Self::hand_over) does this too.
    pub fn add_device<A: Api>(&mut self, device: &Device<A>) {
        self.add_raw_device(device.raw());
    }

    /// Adds an input, which [`feed`](Self::feed) or [`upload`](Self::upload) fills. It keeps its contents until the
    /// next such call.
    pub fn input<T: PortType>(&mut self, name: &str) -> Port<T> {
        Port::from_raw(self.add_input(name))
    }

    /// Adds a value that nodes can take and [`set`](Self::set) can change.
    pub fn variable<T: Any + Send + Sync>(&mut self, value: T) -> Variable<T> {
        Variable::from_raw(self.add_value(Payload::Host(Arc::new(value))))
    }

    /// Adds a node, and gives the ports of its outputs.
    pub fn add<N: Node>(&mut self, node: N) -> N::Ports {
        node.add_to(self)
    }

    /// Puts `name/` in front of the names of the nodes and inputs that `wire` adds, as in `rear/demosaic`.
    pub fn scope<R>(&mut self, name: &str, wire: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scope.len();
        self.scope.extend([name, "/"]);
        let wired = wire(self);
        self.scope.truncate(outer);
        wired
    }

    /// A port as it was 1 to 8 frames ago. It is zeros before then, and again after the port changes size.
    pub fn previous<T: PortType>(&mut self, port: Port<T>, frames: usize) -> Port<T> {
        let (past, feedback) = self.feedback(port, frames);
        self.close(feedback, port);
        past
    }

    /// As [`previous`](Self::previous), but a change of size loses nothing: the past has the size that it had then.
    pub fn previous_any_size<T: PortType>(&mut self, port: Port<T>, frames: usize) -> Port<T> {
        let past = self.add_history_with(Start::Zeros, port.raw(), frames);
        self.close_history(past, port.raw());
        Port::from_raw(past)
    }

    /// As [`previous`](Self::previous), for a port that depends on its own past and so does not exist yet.
    ///
    /// Name that port later with [`close`](Self::close). The zeros that stand in have the size of `like`.
    pub fn feedback<T: PortType>(&mut self, like: Port<T>, frames: usize) -> (Port<T>, Feedback<T>) {
        let past = self.add_history(like.raw(), frames);
        (Port::from_raw(past), Feedback::from_raw(past))
    }

    /// As [`feedback`](Self::feedback), for a loop that starts from `first`. Its size may then change freely.
    pub fn feedback_from<T: PortType>(&mut self, first: T, frames: usize) -> (Port<T>, Feedback<T>) {
        let first = self.or_miswired(first.to_payload());
        let first = self.add_port(String::new(), Origin::Value, first);
        let past = self.add_history_with(Start::Given, first, frames);
        (Port::from_raw(past), Feedback::from_raw(past))
    }

    /// Closes a [`feedback`](Self::feedback) loop with the port whose past it gives.
    pub fn close<T: PortType>(&mut self, feedback: Feedback<T>, port: Port<T>) {
        self.close_history(feedback.raw(), port.raw());
    }

    /// A port's contents on the other API's device.
    ///
    /// They stay on the GPU if both devices are the same NVIDIA GPU, and otherwise go through the host. The printed
    /// graph says which.
    pub fn hand_over<T: HandOver<To>, To: Api>(&mut self, port: Port<T>, to: &Device<To>) -> Port<T::Moved> {
        Port::from_raw(self.add_hand_over_with(port.raw(), to.raw(), false, true))
    }

    /// Makes the graph compute a port, and keep it after each frame for [`get`](Self::get).
    pub fn output<T: PortType>(&mut self, port: Port<T>) -> Output<T> {
        self.want(port.raw());
        Output::from_raw(port.raw())
    }

    /// Shares a resource or composite with an input, without a copy. What you write to it later, the graph sees.
    pub fn feed<T: PortType>(&mut self, input: Port<T>, contents: &T) -> Result<()> {
        self.set_raw(input.raw(), contents.to_payload()?)
    }

    /// Fills an input from the host, row by row. Its size may differ from the last frame's.
    pub fn upload<T: Element, B: Holds<T>, A: Api>(
        &mut self,
        input: Port<Resource<T, B, A>>,
        size: impl Into<B::Size>,
        elements: &[T],
    ) -> Result<()> {
        let bytes = encode_all(elements, T::type_on(A::KIND));
        self.refill(input, size.into(), bytes.len(), |resource| resource.write_encoded(&bytes))
    }

    /// As [`upload`](Self::upload), from staging memory, without waiting: the copy overlaps the frame before.
    pub fn upload_staged<T: Element, B: Holds<T>, A: Api>(
        &mut self,
        input: Port<Resource<T, B, A>>,
        size: impl Into<B::Size>,
        staging: &mut Staging<T, A>,
    ) -> Result<()> {
        self.refill(input, size.into(), staging.bytes(), |resource| staging.upload(resource))
    }

    /// Changes a variable for the frames to come.
    pub fn set<T: Any + Send + Sync>(&mut self, variable: Variable<T>, value: T) -> Result<()> {
        let port = self.settable(variable.raw())?;
        if let Some(Payload::Host(host)) = &mut self.payloads[port]
            && let Some(in_place) = Arc::get_mut(host).and_then(|host| host.downcast_mut())
        {
            *in_place = value;
            return Ok(());
        }
        self.set_raw(variable.raw(), Payload::Host(Arc::new(value)))
    }

    /// An output of the last frame, without a copy. Later frames leave it alone while you hold it, unless it is a
    /// node's state. What you write to it changes no history.
    pub fn get<T: PortType>(&self, output: Output<T>) -> Result<T> {
        T::from_payload(self.get_raw(output.raw())?)
    }

    /// Makes each frame run only what follows from the inputs that were fed or uploaded since the last one.
    ///
    /// The other nodes keep their state, history and outputs. A node waits until each of its inputs has arrived once,
    /// but for those that it takes as an `Option`. A variable is read when its node next runs. A node that follows no
    /// input runs whenever its output is needed. The first frame after this call takes every input as new.
    pub fn follow_new_inputs(&mut self, on: bool) {
        if std::mem::replace(&mut self.follows_new_inputs, on) != on {
            self.schedule = None;
            self.renew_inputs();
        }
    }

    /// Whether the last frame gave this output. One that [follows new inputs](Self::follow_new_inputs) may not.
    pub fn is_new<T>(&self, output: Output<T>) -> bool {
        self.index(output.raw()).is_ok_and(|port| self.ports[port].is_new && self.payloads[port].is_some())
    }

    /// Saves every node's outputs in the frames to come, as `FOLDER/NODE/PORT.FRAME.npy`, or stops. `SPG_DUMP` sets it too.
    pub fn dump_to(&mut self, folder: Option<&Path>) {
        self.dump = folder.map(|folder| Dump::to(folder.to_owned()));
    }

    /// Has each later frame make a [`report`](Self::report), which takes far longer than the frame's recording.
    pub fn make_reports(&mut self, on: bool) {
        self.recorder.report = on.then(FrameReport::default);
    }

    /// The last frame's launches, with the verdict on each one's indexing, if it [makes reports](Self::make_reports).
    pub fn report(&self) -> Option<&FrameReport> {
        self.recorder.report.as_ref()
    }

    /// What its pools hold: intermediates, outputs, histories and uploaded inputs.
    pub fn pool_usage(&self) -> PoolUsage {
        self.recorder.pooled().fold(PoolUsage::default(), |sum, description| PoolUsage {
            resources: sum.resources + 1,
            bytes: sum.bytes + description.count() * description.stored_element_size(),
        })
    }

    fn refill<T: Element, B: Holds<T>, A: Api>(
        &mut self,
        input: Port<Resource<T, B, A>>,
        size: B::Size,
        bytes: usize,
        fill: impl FnOnce(&AnyResource) -> Result<()>,
    ) -> Result<()> {
        let (port, description) = (self.settable(input.raw())?, describe::<T, B>(A::KIND, size));
        let blame = |error: Error| error.context(format!("input `{}`", self.ports[port].name));
        self.recorder
            .device(A::KIND)?
            .check(&description)
            .and_then(|()| check_length(&description, bytes))
            .map_err(blame)?;
        // The old contents go first, so that the same resource comes back and the launches repeat exactly.
        self.payloads[port] = None;
        self.ports[port].has_arrived = false;
        let resource = self.recorder.create_input(port, A::KIND, &description)?;
        if self.times.is_on {
            let span = Span::around(Owner::Input(port), Track::Transfers, resource.device(), || fill(&resource))?;
            self.times.note(self.frames_run, [span]);
        } else {
            fill(&resource)?;
        }
        self.set_raw(input.raw(), Payload::Resource(resource))
    }
}
