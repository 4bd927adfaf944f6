//! A script as a node of a graph.

use std::ops::RangeInclusive;
use std::sync::Arc;

use spg_abi::rules::Severity;
use spg_abi::{ApiKind, Description};
use spg_runtime::Result;
use spg_runtime::raw::{Argument, NodeIo, Payload, Program, RawNode, RawResource, Recorder};

use crate::input::Seen;
use crate::item::{InputPlace, Item, Kind, Role};
use crate::kernel::{Kernel, Loaded};
use crate::lua::{Machine, Setting};
use crate::plan::{Context, Plan, Source, plan};
use crate::report::{Problem, are_alike, failure, list};
use crate::stage::Stage;
use crate::store::{State, Uploads};

/// A script node's ports and surroundings.
#[derive(Clone, Default)]
pub struct Wiring {
    /// The names of its inputs, in the order of the node's.
    pub inputs: Vec<String>,
    /// The names of its outputs, likewise. The script must describe each, and may describe more.
    pub outputs: Vec<String>,
    /// The scene behind `rtx`.
    pub stage: Option<Arc<dyn Stage>>,
    /// Whether the values come from a command line, so that `array(input)` should take the kernel's scalar type.
    pub values_are_untyped: bool,
}

/// A script with its own Lua state and memory.
pub struct RawScriptNode {
    machine: Machine,
    setting: Setting,
    kernel: Arc<Kernel>,
    /// The lines of the script's functions for other entry points.
    other_entries: Vec<RangeInclusive<u32>>,
    inputs: Vec<Seen>,
    outputs: Vec<String>,
    values_are_untyped: bool,
    loaded: Option<Arc<Loaded>>,
    checked: Option<Checked>,
    state: State,
    uploads: Uploads,
    /// While a frame is recorded: the resource of each of the plan's targets, then of each of its uploads.
    resources: Vec<Option<RawResource>>,
}

/// The last call that was checked.
struct Checked {
    call: Arc<Item>,
    plan: Plan,
    program: Arc<Program>,
}

impl RawScriptNode {
    pub(crate) fn new(
        machine: Machine,
        setting: Setting,
        kernel: Arc<Kernel>,
        other_entries: Vec<RangeInclusive<u32>>,
        wiring: Wiring,
    ) -> Self {
        Self {
            machine,
            setting,
            kernel,
            other_entries,
            inputs: wiring.inputs.into_iter().map(|name| Seen::new(name, None)).collect(),
            outputs: wiring.outputs,
            values_are_untyped: wiring.values_are_untyped,
            loaded: None,
            checked: None,
            state: State::default(),
            uploads: Uploads::default(),
            resources: Vec::new(),
        }
    }

    /// The name of its entry point.
    pub fn entry(&self) -> &str {
        &self.kernel.interface.name
    }

    /// The outputs that the script described in the last frame, in its order.
    pub fn described(&self) -> Vec<(String, Description)> {
        let targets = self.checked.iter().flat_map(|checked| &checked.plan.targets);
        targets.filter(|it| it.role == Role::Output).map(|it| (it.name.to_string(), it.description)).collect()
    }

    fn api(&self) -> ApiKind {
        self.kernel.interface.api
    }

    /// Calls the script, and checks what it states unless that has been checked before.
    fn call(&mut self, recorder: &Recorder) -> Result<()> {
        // A plan also depends on inputs that the script does not mention, such as `blockDimX`.
        if self.inputs.iter().any(|seen| seen.is_changed) {
            self.checked = None;
        }
        let result = self.machine.call(recorder.frame(), &self.inputs);
        self.inputs.iter_mut().for_each(|seen| seen.is_changed = false);
        let call = match result {
            Ok(call) if self.checked.as_ref().is_some_and(|checked| Arc::ptr_eq(&checked.call, call)) => return Ok(()),
            Ok(call) => call.clone(),
            Err(problem) => return Err(failure(&self.setting.source, &[self.with_missing_inputs(problem)])),
        };
        let Kind::Call(stated) = &call.kind else { unreachable!("`finish` makes a call") };
        let Self { kernel, setting, inputs, outputs, values_are_untyped, .. } = &*self;
        let context =
            Context { kernel, limits: &setting.limits, inputs, outputs, values_are_untyped: *values_are_untyped };
        let (plan, problems) = plan(context, stated);
        let (errors, warnings): (Vec<_>, Vec<_>) = problems.into_iter().partition(|it| it.severity == Severity::Error);
        warnings.iter().for_each(|warning| warning.warn(&setting.source, &setting.log));
        let plan = plan.ok_or_else(|| failure(&setting.source, &errors))?;
        if self.loaded.is_none() {
            self.warn_of_misspelt_inputs();
        }
        let loaded = self.loaded.take().map_or_else(|| self.kernel.load(recorder.device(self.api())?), Ok)?;
        let program = self.loaded.insert(loaded).program(&plan.interface)?;
        self.checked = Some(Checked { call, plan, program });
        Ok(())
    }

    /// A script fails at its first missing input, so the others are looked up in its text.
    fn with_missing_inputs(&self, problem: Problem) -> Problem {
        let mut missing = self.machine.missing_inputs();
        if missing.is_empty() {
            return problem;
        }
        let mut read = self.setting.source.input_names(&self.other_entries);
        let given: Vec<&str> = self.inputs.iter().filter(|seen| seen.input.is_some()).map(|seen| &*seen.name).collect();
        missing.retain(|name| !given.contains(&&**name));
        read.extend(missing.iter().filter(|name| !read.contains(name)).cloned().collect::<Vec<_>>());
        let absent = read.iter().filter(|name| !given.contains(&&***name));
        let problem = problem.note(format!("missing inputs: {}", list(absent)));
        problem.note(format!("the script reads {}, and was given {}", list(&read), list(given)))
    }

    /// A script that has a default for an input would otherwise ignore a misspelling of it in silence.
    fn warn_of_misspelt_inputs(&self) {
        let (missing, Setting { source, log, .. }) = (self.machine.missing_inputs(), &self.setting);
        let read = if missing.is_empty() { return } else { source.input_names(&[]) };
        for Seen { name, .. } in self.inputs.iter().filter(|seen| !read.contains(&seen.name)) {
            let is_alike = |other: &&String| read.contains(other) && are_alike(name, other);
            if let Some(meant) = missing.iter().find(is_alike) {
                let problem =
                    Problem::warning(0, format!("the script names no input `{name}`, and found no `{meant}`"));
                problem.help(format!("did you mean `{meant}`?")).warn(source, log);
            }
        }
    }

    /// Records the checked launch. An error comes with the script's line.
    fn record(&mut self, recorder: &mut Recorder, io: &mut NodeIo) -> Result<(), Problem> {
        let (Some(Checked { plan, program, .. }), Some(loaded)) = (&self.checked, &self.loaded) else { return Ok(()) };
        let api = plan.interface.api;
        for target in &plan.targets {
            let mut make = || {
                if target.is_kept {
                    return self.state.get(&loaded.device, target, &self.setting.limits);
                }
                let resource = recorder.create(api, &target.description)?;
                target.contents.iter().try_for_each(|contents| self.uploads.fill(recorder, contents, &resource))?;
                Ok(resource)
            };
            let is_needed = target.role == Role::Output || target.bound_at.is_some();
            let blame = |error: spg_runtime::Error| {
                Problem::refusal(target.line, &error.context(format!("{} `{}`", target.role, target.name)))
            };
            self.resources.push(is_needed.then(&mut make).transpose().map_err(blame)?);
        }
        let at_launch = |error| Problem::refusal(plan.line, &error);
        for (index, upload) in plan.uploads.iter().enumerate() {
            let resource = match plan.bindings.iter().find(|binding| binding.source == Some(Source::Upload(index))) {
                Some(binding) if binding.writable => recorder
                    .create(api, &upload.description())
                    .and_then(|copy| self.uploads.fill(recorder, upload, &copy).map(|()| Some(copy))),
                Some(_) => self.uploads.get(&loaded.device, upload).map(Some),
                None => Ok(None),
            };
            self.resources.push(resource.map_err(at_launch)?);
        }

        let launched = recorder.launch(program, Some(plan.extent), |arguments| {
            arguments.data().copy_from_slice(&plan.data);
            for binding in &plan.bindings {
                let resource = binding.source.and_then(|source| match source {
                    Source::Input(place) => input_at(io, place),
                    Source::Target(index) => self.resources[index].as_ref(),
                    Source::Upload(index) => self.resources[plan.targets.len() + index].as_ref(),
                });
                arguments.bind(Argument { resource, sampling: binding.sampling, writable: binding.writable });
            }
        });
        launched.map_err(|error| at_launch(error).declared(&plan.interface.location, &plan.interface.name))?;
        for (port, &target) in plan.outputs.iter().enumerate() {
            self.resources[target].iter().for_each(|resource| io.set_output(port, Payload::Resource(resource.clone())));
        }
        Ok(())
    }
}

impl RawNode for RawScriptNode {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        self.state.begin_frame();
        self.inputs.iter_mut().enumerate().try_for_each(|(index, seen)| seen.update(io.input(index)))?;
        self.call(recorder)?;
        self.uploads.begin_frame();
        let recorded = self.record(recorder, io);
        self.resources.clear();
        recorded.map_err(|problem| failure(&self.setting.source, &[problem]))
    }

    fn roll_back(&mut self) {
        self.state.roll_back();
    }
}

fn input_at<'a>(io: &'a NodeIo, place: InputPlace) -> Option<&'a RawResource> {
    io.input(place.input)?.resources().nth(place.channel.unwrap_or(0))
}
