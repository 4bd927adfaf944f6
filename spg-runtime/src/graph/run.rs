//! Running one frame.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::entries::{Origin, Work};
use super::node::NodeIo;
use super::payload::Payload;
use super::schedule::{Schedule, Step};
use super::{Graph, history};
use crate::base::{Error, Result};

/// The device time of one node in the last frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeTime {
    /// The node's name.
    pub name: String,
    /// From the start of its first command to the end of its last.
    pub time: Duration,
}

impl Graph {
    /// Records one frame and submits it, without waiting for the device.
    ///
    /// An error names its node and leaves the graph usable. Unless a node had read back, or the device refused the
    /// work part way, nothing was launched, and states, histories and outputs are as they were. After a fault on the
    /// device, every call gives [`ErrorKind::DeviceLost`](crate::ErrorKind::DeviceLost).
    pub fn run(&mut self) -> Result<()> {
        if let Some(error) = &self.miswired {
            return Err(error.clone());
        }
        let schedule = self.schedule.take().map_or_else(|| Schedule::new(&self.nodes, &self.ports), Ok)?;
        let result = self.check_inputs(&schedule).and_then(|()| self.run_schedule(&schedule));
        self.schedule = Some(schedule);
        result
    }

    /// Turns the measuring of each node's device time on or off. A measured CUDA frame is not replayed.
    pub fn measure_nodes(&mut self, on: bool) {
        self.timed = on;
    }

    /// Waits for the last frame, and gives the device time of each node that had work in it, if it was measured.
    pub fn node_times(&mut self) -> Result<Vec<NodeTime>> {
        let mut times = vec![None; self.nodes.len()];
        self.recorder.timings(&mut |node, time| *times[node].get_or_insert(Duration::ZERO) += time)?;
        let named = self
            .nodes
            .iter()
            .zip(times)
            .filter_map(|(node, time)| Some(NodeTime { name: node.name.clone(), time: time? }));
        Ok(named.collect())
    }

    /// Waits for all submitted frames, and reports their faults.
    pub fn synchronize(&self) -> Result<()> {
        self.recorder.devices().try_for_each(|device| device.synchronize())
    }

    fn check_inputs(&self, schedule: &Schedule) -> Result<()> {
        let missing = schedule.inputs.iter().filter(|&&port| self.payloads[port].is_none());
        let names: Vec<String> = missing.map(|&port| format!("`{}`", self.ports[port].name)).collect();
        if names.is_empty() {
            return Ok(());
        }
        Err(Error::invalid(format!("the graph needs {}", names.join(", ")))
            .with_help("call `feed` or `upload` before `run`"))
    }

    fn run_schedule(&mut self, schedule: &Schedule) -> Result<()> {
        self.last_outputs.clear();
        // Letting go of the last outputs lets this frame reuse them, and so repeat its launches exactly.
        for &port in &schedule.outputs {
            if let Some(Payload::Resource(resource)) = &self.payloads[port] {
                self.last_outputs.push((port, resource.downgrade()));
            }
            self.payloads[port] = None;
        }
        self.recorder.begin_frame(true, self.timed);
        let mut started = 0;
        let result = catch_unwind(AssertUnwindSafe(|| {
            let recorded = schedule.steps.iter().try_for_each(|step| {
                started += 1;
                self.record_step(step).map_err(|error| error.in_node(step.node))
            });
            let recorded = recorded.and_then(|()| self.record_snapshots(schedule));
            self.recorder.end_frame(recorded)
        }));
        match result {
            Ok(Ok(())) => self.commit(schedule),
            _ => self.roll_back(&schedule.steps[..started]),
        }
        self.snapshots.clear();
        let result = result.inspect_err(|_| self.recorder.drop_frame()).unwrap_or_else(|panic| resume_unwind(panic));
        result.map_err(|error| match error.node().and_then(|node| self.nodes.get(node)) {
            Some(node) => error.context(format!("node `{}`", node.name)),
            None => error,
        })
    }

    #[inline]
    fn record_step(&mut self, step: &Step) -> Result<()> {
        let node = &mut self.nodes[step.node];
        self.recorder.begin_node(step.node, step.outlives_frame);
        let mut io = NodeIo { payloads: &mut self.payloads, inputs: &node.inputs, outputs: node.outputs.clone() };
        match &mut node.work {
            Work::Node(work) => work.run(&mut self.recorder, &mut io)?,
            Work::History(history) => {
                let past = history.recall(&mut self.recorder, io.input(0).ok_or_else(|| io.missing(0))?)?;
                io.set_output(0, past);
            }
            Work::HandOver(hand_over) => {
                let moved = hand_over.record(&mut self.recorder, io.input(0).ok_or_else(|| io.missing(0))?)?;
                io.set_output(0, moved);
            }
        }
        if let Some(unset) = node.outputs.clone().find(|&port| self.payloads[port].is_none()) {
            return Err(Error::invalid(format!("it did not set its output `{}`", self.ports[unset].name)));
        }
        step.last_use_of.iter().for_each(|&port| self.payloads[port] = None);
        Ok(())
    }

    fn record_snapshots(&mut self, schedule: &Schedule) -> Result<()> {
        for (port, histories) in &schedule.remembered {
            self.recorder.begin_node(histories[0], true);
            let now = self.payloads[*port].as_ref().expect("the schedule keeps a remembered port");
            let now = history::snapshot(&mut self.recorder, now, self.ports[*port].wanted);
            self.snapshots.push(now.map_err(|error| error.in_node(histories[0]))?);
            if histories.len() > 1 {
                histories.iter().try_for_each(|&node| self.copy_outputs_kept_by(node, schedule))?;
            }
        }
        Ok(())
    }

    /// Histories of one port share its past, so what a short one gives as an output a longer one may still need.
    fn copy_outputs_kept_by(&mut self, node: usize, schedule: &Schedule) -> Result<()> {
        let Work::History(history) = &self.nodes[node].work else { return Ok(()) };
        for &port in &schedule.outputs {
            if let Some(output) = &mut self.payloads[port]
                && output.resources().any(|resource| history.keeps(resource))
            {
                *output = history::copy(&mut self.recorder, output).map_err(|error| error.in_node(node))?;
            }
        }
        Ok(())
    }

    fn commit(&mut self, schedule: &Schedule) {
        for ((port, histories), now) in schedule.remembered.iter().zip(&self.snapshots) {
            for &node in histories {
                if let Work::History(history) = &mut self.nodes[node].work {
                    history.remember(now.clone());
                }
            }
            if !self.ports[*port].wanted && matches!(self.ports[*port].origin, Origin::Node(_)) {
                self.payloads[*port] = None;
            }
        }
    }

    fn roll_back(&mut self, started: &[Step]) {
        for step in started {
            let node = &mut self.nodes[step.node];
            self.payloads[node.outputs.clone()].fill(None);
            if let Work::Node(work) = &mut node.work {
                work.roll_back();
            }
        }
        if !self.recorder.has_submitted() {
            for (port, resource) in &self.last_outputs {
                self.payloads[*port] = resource.upgrade().map(Payload::Resource);
            }
        }
    }
}
