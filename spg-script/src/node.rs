//! A script as a node of a graph.

use std::ops::RangeInclusive;
use std::sync::Arc;

use spg_abi::rules::Severity;
use spg_runtime::Result;
use spg_runtime::by_name::Kernel;
use spg_runtime::raw::checking::{Loaded, Variable};
use spg_runtime::raw::{AnyComposite, AnyResource, NodeIo, Payload, Program, RawNode, Recorder};

use crate::camera;
use crate::input::Seen;
use crate::item::{InputPlace, Item, Kind, Role};
use crate::launch::{Contents, Context, Prepared, Source, prepare, unset_constants};
use crate::lua::{Machine, Setting};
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
    /// Whether one more port follows, with a composite of all that the script describes.
    pub gives_all: bool,
}

/// The entry point that a script launches.
pub(crate) struct Entry {
    pub(crate) kernel: Kernel,
    /// The script's function for it.
    pub(crate) function: String,
    pub(crate) is_bare_spirv: bool,
    /// The lines of the script's functions for other entry points.
    pub(crate) others: Vec<RangeInclusive<u32>>,
}

/// A script with its own Lua state and memory.
pub struct RawScriptNode {
    machine: Machine,
    setting: Setting,
    entry: Entry,
    /// The wired ones, and then those of its product's camera.
    inputs: Vec<Seen>,
    wiring: Wiring,
    loaded: Option<Arc<Loaded>>,
    checked: Option<Checked>,
    state: State,
    uploads: Uploads,
    /// The `__constant__` variables that it has set, as the device has them. No other node shares those.
    variables: Vec<Variable>,
    /// While a frame is recorded: the resource of each of the launch's targets, uploads and copies, in that order.
    resources: Vec<Option<AnyResource>>,
}

/// The last call that was checked.
struct Checked {
    call: Arc<Item>,
    launch: Prepared,
    program: Arc<Program>,
}

impl RawScriptNode {
    pub(crate) fn new(machine: Machine, setting: Setting, entry: Entry, wiring: Wiring) -> Self {
        let wired = || wiring.inputs.iter().map(String::as_str);
        let unasked = camera::inputs_in(&setting.source).filter(|name| wired().all(|wired| wired != *name));
        let names = wired().chain(unasked.filter(|_| wiring.stage.is_some()).map(|name| -> &str { name }));
        let inputs = names.map(|name| Seen::new(name.to_owned(), None)).collect();
        Self {
            machine,
            setting,
            entry,
            inputs,
            wiring,
            loaded: None,
            checked: None,
            state: State::default(),
            uploads: Uploads::default(),
            variables: Vec::new(),
            resources: Vec::new(),
        }
    }

    /// The name of its entry point.
    pub fn entry(&self) -> &str {
        self.entry.kernel.name()
    }

    /// Calls the script, and checks what it states unless that has been checked before.
    fn call(&mut self, recorder: &Recorder) -> Result<()> {
        // A launch also depends on inputs that the script does not mention, such as `blockDimX`.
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
        let Self { entry, setting, inputs, wiring, .. } = &*self;
        let context = Context {
            kernel: &entry.kernel,
            script: &setting.source,
            is_bare_spirv: entry.is_bare_spirv,
            limits: &setting.limits,
            inputs,
            outputs: &wiring.outputs,
            values_are_untyped: wiring.values_are_untyped,
        };
        let (launch, problems) = prepare(context, stated);
        let (errors, warnings): (Vec<_>, Vec<_>) = problems.into_iter().partition(|it| it.severity == Severity::Error);
        warnings.iter().for_each(|warning| warning.warn(&setting.source, &setting.log));
        let launch = launch.ok_or_else(|| failure(&setting.source, &errors))?;
        if self.loaded.is_none() {
            self.warn_of_misspelt_inputs();
        }
        let kernel = &self.entry.kernel;
        let loaded = self.loaded.take().map_or_else(|| kernel.load(recorder.device(kernel.api())?), Ok)?;
        let (loaded, Setting { source, log, .. }) = (self.loaded.insert(loaded), &self.setting);
        unset_constants(kernel, &launch, loaded, recorder).iter().for_each(|warning| warning.warn(source, log));
        let program = loaded.program(&launch.checked.interface);
        let program = program.map_err(|error| failure(source, &[Problem::refusal(launch.line, &error)]))?;
        self.checked = Some(Checked { call, launch, program });
        Ok(())
    }

    /// A script fails at its first missing input, so the others are looked up in its text.
    fn with_missing_inputs(&self, problem: Problem) -> Problem {
        let mut missing = self.machine.missing_inputs();
        if missing.is_empty() {
            return problem;
        }
        let mut read = self.setting.source.input_names(&self.entry.others);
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
        let (Some(Checked { launch, program, .. }), Some(loaded)) = (&self.checked, &self.loaded) else {
            return Ok(());
        };
        let interface = &launch.checked.interface;
        let api = interface.api;
        for target in &launch.targets {
            let mut make = || {
                if target.is_kept {
                    return self.state.get(&loaded.device, target, &self.setting.limits, |new| {
                        match &target.contents {
                            Some(Contents::Values(values)) if !values.is_zero() => new.write(&values.contents()),
                            Some(Contents::Input(place)) => copy(recorder, input_at(io, *place), new),
                            _ => Ok(()),
                        }
                    });
                }
                let resource = recorder.create(api, &target.description)?;
                match &target.contents {
                    Some(Contents::Values(values)) => self.uploads.fill(recorder, values, &resource)?,
                    Some(Contents::Input(place)) => copy(recorder, input_at(io, *place), &resource)?,
                    None => {}
                }
                Ok(resource)
            };
            let is_needed = target.role == Role::Output || target.bound_at.is_some();
            let blame = |error: spg_runtime::Error| {
                Problem::refusal(target.line, &error.context(format!("{} `{}`", target.role, target.name)))
            };
            self.resources.push(is_needed.then(&mut make).transpose().map_err(blame)?);
        }
        let at_launch = |error| Problem::refusal(launch.line, &error);
        for (values, is_written) in &launch.uploads {
            let resource = match is_written {
                true => recorder
                    .create(api, &values.description())
                    .and_then(|copy| self.uploads.fill(recorder, values, &copy).map(|()| copy)),
                false => self.uploads.get(&loaded.device, values),
            };
            self.resources.push(Some(resource.map_err(at_launch)?));
        }
        for (source, description) in &launch.copies {
            let resource = recorder.create(api, description).map_err(at_launch)?;
            copy(recorder, find(*source, launch, &self.resources, io), &resource).map_err(at_launch)?;
            self.resources.push(Some(resource));
        }
        // Setting a variable would keep a frame from being replayed as a whole.
        if self.variables != launch.checked.variables {
            launch.checked.set_variables(recorder, loaded).map_err(at_launch)?;
            self.variables.clone_from(&launch.checked.variables);
        }

        let find = |slot: usize| find(launch.sources[slot]?, launch, &self.resources, io);
        let recorded = launch.checked.record(recorder, program, Some(launch.extent), find);
        recorded.map_err(|error| at_launch(error).declared(&interface.location, &interface.name))?;
        for (port, &target) in launch.outputs.iter().enumerate() {
            self.resources[target].iter().for_each(|resource| io.set_output(port, Payload::Resource(resource.clone())));
        }
        if self.wiring.gives_all {
            let outputs = launch.targets.iter().zip(&self.resources).filter(|(target, _)| target.role == Role::Output);
            let channels = outputs.filter_map(|(target, made)| Some((target.name.clone(), made.clone()?))).collect();
            let all = AnyComposite { channels, ..AnyComposite::default() };
            io.set_output(launch.outputs.len(), Payload::Composite(Arc::new(all)));
        }
        Ok(())
    }
}

impl RawNode for RawScriptNode {
    fn run(&mut self, recorder: &mut Recorder, io: &mut NodeIo<'_>) -> Result<()> {
        self.state.begin_frame();
        let (wired, unasked) = self.inputs.split_at_mut(self.wiring.inputs.len());
        wired.iter_mut().enumerate().try_for_each(|(index, seen)| seen.update(io.input(index)))?;
        if let Some(stage) = &self.wiring.stage {
            for seen in unasked {
                let value = camera::input(&**stage, &seen.name, recorder.frame())?;
                seen.update(value.map(Payload::Value).as_ref())?;
            }
        }
        self.call(recorder)?;
        self.uploads.begin_frame();
        let recorded = self.record(recorder, io);
        self.resources.clear();
        recorded.map_err(|problem| failure(&self.setting.source, &[problem]))
    }

    fn roll_back(&mut self) {
        self.state.roll_back();
        self.variables.clear();
    }

    fn reset(&mut self) -> Result<()> {
        let fail = |problem| failure(&self.setting.source, &[problem]);
        self.machine = Machine::load(&self.setting).map_err(fail)?;
        self.machine.start(&self.entry.function).map_err(fail)?;
        self.inputs.iter_mut().for_each(|seen| *seen = Seen::new(seen.name.to_string(), None));
        self.checked = None;
        self.state = State::default();
        Ok(())
    }
}

#[inline]
fn find<'a>(
    source: Source,
    launch: &Prepared,
    made: &'a [Option<AnyResource>],
    io: &'a NodeIo,
) -> Option<&'a AnyResource> {
    let index = match source {
        Source::Input(place) => return input_at(io, place),
        Source::Target(index) => index,
        Source::Upload(index) => launch.targets.len() + index,
        Source::Copy(index) => launch.targets.len() + launch.uploads.len() + index,
    };
    made[index].as_ref()
}

fn copy(recorder: &mut Recorder, from: Option<&AnyResource>, to: &AnyResource) -> Result<()> {
    recorder.copy(from.expect("the launch was checked against these resources"), to)
}

fn input_at<'a>(io: &'a NodeIo, place: InputPlace) -> Option<&'a AnyResource> {
    io.input(place.input)?.resources().nth(place.channel.unwrap_or(0))
}
