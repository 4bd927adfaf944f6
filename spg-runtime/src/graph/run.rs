//! Running one frame.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::entries::Work;
use super::node::NodeIo;
use super::payload::WeakPayload;
use super::schedule::{Remembered, Schedule, Step};
use super::{Graph, history};
use crate::base::{Error, Result, nvtx};
use crate::plan::Owner;
use crate::typed::Fence;

impl Graph {
    /// Records one frame and submits it, without waiting for the device.
    ///
    /// An error names its node and leaves the graph usable. Unless a node had read back, or the device or foreign work
    /// failed part way, nothing was launched, and states, histories and outputs are as they were. After a fault on the
    /// device, every call gives [`ErrorKind::DeviceLost`](crate::ErrorKind::DeviceLost).
    pub fn run(&mut self) -> Result<()> {
        if let Some(error) = &self.miswired {
            return Err(error.clone());
        }
        let _range = nvtx::Range::start(|| Some("spg frame"));
        let schedule = self.schedule.take();
        let mut schedule =
            schedule.map_or_else(|| Schedule::new(&self.nodes, &self.ports, self.follows_new_inputs), Ok)?;
        let result = self.choose_nodes(&mut schedule).and_then(|()| self.run_schedule(&schedule));
        self.schedule = Some(schedule);
        result.and_then(|()| self.recorder.devices().try_for_each(|device| device.check_guard()))
    }

    /// Waits for all submitted frames, and reports their faults.
    pub fn synchronize(&self) -> Result<()> {
        self.recorder.devices().try_for_each(|device| device.synchronize())
    }

    /// A handle that says when the frames submitted so far are done.
    pub fn fence(&self) -> Result<Fence> {
        Fence::after(self.recorder.devices())
    }

    /// Makes the next frame a first one: states, memory, scripts, histories, outputs and the frame's index start anew.
    ///
    /// Variables, a kernel file's own variables and what a closure keeps stay as they are. Inputs stay, and count as new.
    pub fn reset(&mut self) -> Result<()> {
        self.recorder.reset();
        self.renew_inputs();
        for node in &mut self.nodes {
            self.payloads[node.outputs.clone()].fill(None);
            match &mut node.work {
                Work::Node(work) => work.reset().map_err(|error| error.context(format!("node `{}`", node.name)))?,
                Work::History(history) => history.forget(),
                Work::HandOver(_) => {}
            }
        }
        Ok(())
    }

    /// Makes every input that holds something count as new.
    pub(super) fn renew_inputs(&mut self) {
        for (port, payload) in self.ports.iter_mut().zip(&self.payloads) {
            port.has_arrived = payload.is_some();
            port.is_new = false;
        }
    }

    fn choose_nodes(&mut self, schedule: &mut Schedule) -> Result<()> {
        let Some(rates) = &mut schedule.rates else { return self.check_inputs(schedule) };
        rates.choose(&self.nodes, &self.ports, &self.payloads, &schedule.inputs);
        self.recorder.spare(|owner| match owner {
            Owner::Input(port) => !self.ports[port].has_arrived,
            Owner::Node(node) => !rates.runs(node),
        });
        Ok(())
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
        for &(port, _) in schedule.lasting.iter().filter(|(_, node)| schedule.runs(*node)) {
            self.last_outputs.extend(self.payloads[port].take().map(|last| (port, WeakPayload::from(last))));
        }
        self.recorder.begin_frame(true, self.times.is_on);
        let mut started = 0;
        let result = catch_unwind(AssertUnwindSafe(|| {
            let recorded = schedule.steps.iter().try_for_each(|step| {
                started += 1;
                if schedule.runs(step.node) {
                    self.record_step(step).map_err(|error| error.in_node(step.node))?;
                }
                step.last_use_of.iter().for_each(|&port| self.payloads[port] = None);
                Ok(())
            });
            let recorded = recorded.and_then(|()| self.record_snapshots(schedule));
            self.recorder.end_frame(recorded)
        }));
        let result = result.inspect_err(|_| self.recorder.drop_frame());
        match result {
            Ok(Ok(())) => self.commit(schedule),
            _ => self.roll_back(schedule, started),
        }
        let result = result.unwrap_or_else(|panic| resume_unwind(panic));
        result.map_err(|error| match error.node().and_then(|node| self.nodes.get(node)) {
            Some(node) => error.context(format!("node `{}`", node.name)),
            None => error,
        })
    }

    #[inline]
    fn record_step(&mut self, step: &Step) -> Result<()> {
        let node = &mut self.nodes[step.node];
        let _range = nvtx::Range::start(|| Some(&node.name));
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
        for port in node.outputs.clone() {
            let Some(payload) = &self.payloads[port] else {
                return Err(Error::invalid(format!("it did not set its output `{}`", self.ports[port].name)));
            };
            if let Some(dump) = &self.dump {
                dump.record(&mut self.recorder, self.frames_run, &node.name, &self.ports[port].name, payload)?;
            }
        }
        Ok(())
    }

    fn record_snapshots(&mut self, schedule: &Schedule) -> Result<()> {
        for Remembered { port, histories, .. } in &schedule.remembered {
            let now = self.payloads[*port].as_ref().filter(|_| schedule.renews(&self.ports[*port]));
            let Some((now, &first)) = now.zip(histories.iter().find(|&&node| schedule.runs(node))) else { continue };
            self.recorder.begin_node(first, true);
            let now = history::snapshot(&mut self.recorder, now, self.ports[*port].wanted);
            let now = now.map_err(|error| error.in_node(first))?;
            for &node in histories.iter().filter(|&&node| schedule.runs(node)) {
                self.snapshots.push((node, now.clone()));
                if histories.len() > 1 {
                    self.copy_outputs_kept_by(node, schedule)?;
                }
            }
        }
        Ok(())
    }

    /// Histories of one port share its past, so what a short one gives as an output a longer one may still need.
    fn copy_outputs_kept_by(&mut self, node: usize, schedule: &Schedule) -> Result<()> {
        let Work::History(history) = &self.nodes[node].work else { return Ok(()) };
        for &(port, _) in schedule.lasting.iter().filter(|(port, _)| self.ports[*port].wanted) {
            if let Some(output) = &mut self.payloads[port]
                && output.resources().any(|resource| history.keeps(resource))
            {
                *output = history::copy(&mut self.recorder, output).map_err(|error| error.in_node(node))?;
            }
        }
        Ok(())
    }

    fn commit(&mut self, schedule: &Schedule) {
        for (node, now) in self.snapshots.drain(..) {
            if let Work::History(history) = &mut self.nodes[node].work {
                history.remember(now);
            }
        }
        schedule.remembered.iter().filter(|it| it.is_passing).for_each(|it| self.payloads[it.port] = None);
        for port in schedule.lasting.iter().map(|(port, _)| port).chain(&schedule.inputs) {
            let port = &mut self.ports[*port];
            port.is_new = schedule.renews(port);
            port.has_arrived = false;
        }
        self.times.note(self.frames_run, self.recorder.take_spans());
        self.frames_run += 1;
    }

    fn roll_back(&mut self, schedule: &Schedule, started: usize) {
        self.ports.iter_mut().for_each(|port| port.is_new = false);
        for step in schedule.steps[..started].iter().filter(|step| schedule.runs(step.node)) {
            let node = &mut self.nodes[step.node];
            self.payloads[node.outputs.clone()].fill(None);
            if let Work::Node(work) = &mut node.work {
                work.roll_back();
            }
        }
        if !self.recorder.has_submitted() {
            for (port, last) in &self.last_outputs {
                self.payloads[*port] = last.upgrade(&mut self.recorder);
            }
        }
        self.snapshots.clear();
        self.recorder.zero_abandoned();
    }
}
