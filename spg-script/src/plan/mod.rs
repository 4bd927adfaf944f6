//! From what a script stated to a launch that is checked against its kernel.

mod block;
mod cuda;
mod geometry;
mod resources;
mod slang;

use std::sync::Arc;

use spg_abi::rules::{Rule, Severity, Verdict, Violation};
use spg_abi::{Description, Field, Interface, Language, Leaf, Sampling};
use spg_runtime::Extent;

use crate::input::Seen;
use crate::item::{Call, InputPlace, Item, Kind, Launch, Role, Upload};
use crate::kernel::Kernel;
use crate::limits::Limits;
use crate::report::Problem;

/// A checked launch. It stays good while the script states the same and the inputs keep their descriptions.
pub(crate) struct Plan {
    pub(crate) interface: Arc<Interface>,
    pub(crate) data: Vec<u8>,
    /// One for each of the interface's slots.
    pub(crate) bindings: Vec<Binding>,
    pub(crate) targets: Vec<Target>,
    pub(crate) uploads: Vec<Upload>,
    /// The target behind each of the node's outputs.
    pub(crate) outputs: Vec<usize>,
    pub(crate) extent: Extent,
    /// The script's line that made the launch.
    pub(crate) line: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Binding {
    pub(crate) source: Option<Source>,
    pub(crate) sampling: Sampling,
    pub(crate) writable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Input(InputPlace),
    Target(usize),
    Upload(usize),
}

/// An output or an entry of `self.memory`.
pub(crate) struct Target {
    pub(crate) role: Role,
    pub(crate) name: Arc<str>,
    pub(crate) description: Description,
    /// Whether it keeps its contents between frames.
    pub(crate) is_kept: bool,
    /// What it starts as, if the script said so: in every frame or, if it is kept, once.
    pub(crate) contents: Option<Upload>,
    pub(crate) line: u32,
    /// The line of its first binder.
    pub(crate) bound_at: Option<u32>,
    is_written: bool,
    made_by: Arc<Item>,
}

/// What a launch is checked against.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) limits: &'a Limits,
    pub(crate) inputs: &'a [Seen],
    pub(crate) outputs: &'a [String],
    pub(crate) values_are_untyped: bool,
}

/// Checks a call. There is a plan unless one of the problems is an error.
pub(crate) fn plan(context: Context, call: &Call) -> (Option<Plan>, Vec<Problem>) {
    let Kind::Launch(launch) = &call.launch.kind else { unreachable!("a call ends in a launch") };
    let attempt = |interface: &Arc<Interface>| {
        let leaves = if interface.language == Language::Slang { interface.leaves() } else { Vec::new() };
        Planner::new(context, interface, launch, call.launch.line).run(call, &leaves)
    };
    let whole = attempt(&context.kernel.interface);
    match &context.kernel.own_interface {
        Some(own) if whole.0.is_none() => {
            let own = attempt(own);
            if own.0.is_some() || own.1.len() < whole.1.len() { own } else { whole }
        }
        _ => whole,
    }
}

struct Planner<'a> {
    context: Context<'a>,
    interface: &'a Interface,
    launch: &'a Launch,
    plan: Plan,
    problems: Vec<Problem>,
    /// Each use of an output or memory: its index, whether the kernel may write it there, and the parameter.
    uses: Vec<(usize, bool, Param<'a>)>,
    /// Each value input that went to a parameter as it is.
    named: Vec<(Arc<str>, Param<'a>)>,
}

/// A parameter or field, and the script's line that supplies it.
#[derive(Clone, Copy)]
struct Param<'a> {
    /// The way to it from the parameter list.
    path: &'a str,
    field: &'a Field,
    line: u32,
}

impl<'a> Planner<'a> {
    fn new(context: Context<'a>, interface: &'a Arc<Interface>, launch: &'a Launch, line: u32) -> Self {
        let plan = Plan {
            interface: interface.clone(),
            data: vec![0; interface.data_size],
            bindings: Vec::new(),
            targets: Vec::new(),
            uploads: Vec::new(),
            outputs: Vec::new(),
            extent: Extent::threads(0),
            line,
        };
        Self { context, interface, launch, plan, problems: Vec::new(), uses: Vec::new(), named: Vec::new() }
    }

    fn run(mut self, call: &Call, leaves: &'a [Leaf<'a>]) -> (Option<Plan>, Vec<Problem>) {
        self.gather_targets(call);
        match (self.interface.language, self.launch.language) {
            (Language::Cuda, Language::Cuda) => self.cuda_arguments(),
            (Language::Slang, Language::Slang) => self.slang_bindings(leaves),
            (Language::Cuda, _) => self.refuse_launch("it is CUDA, but got `slang.compute`", "return `cuda.kernel`"),
            (Language::Slang, _) => self.refuse_launch("it is Slang, but got `cuda.kernel`", "return `slang.compute`"),
        }
        self.check_aliasing();
        self.check_names();
        self.check_targets();
        self.choose_extent();
        for (name, guess) in &self.launch.unknown_fields {
            let problem = Problem::warning(self.plan.line, format!("a launch has no field `{name}`, so it is ignored"));
            self.problems.push(problem.help(format!("did you mean `{guess}`?")));
        }
        self.problems.retain(|problem| problem.severity != Severity::Allowed);
        self.problems.sort_by_key(|problem| problem.line);
        (Some(self.plan).filter(|_| !has_errors(&self.problems)), self.problems)
    }

    /// Reports a breach at a parameter, and tells whether the launch can go ahead regardless.
    fn check(&mut self, param: Param, verdict: Verdict) -> bool {
        let Err(violation) = verdict else { return true };
        let Field { location, declaration, name, .. } = param.field;
        // PTX calls every integer unsigned.
        if violation.rule == Rule::Signedness && declaration.starts_with(".param") {
            return true;
        }
        let parameter = match self.interface.params.iter().position(|field| std::ptr::eq(field, param.field)) {
            Some(index) if name.is_empty() => format!("parameter {}", index + 1),
            _ => format!("parameter `{}`", param.path),
        };
        let subject = format!("kernel `{}`, {parameter}", self.interface.name);
        let problem = Problem::violation(param.line, &subject, violation).declared(location, declaration);
        let goes_ahead = problem.severity != Severity::Error;
        self.problems.push(problem);
        goes_ahead
    }

    /// Reports a breach by the launch as a whole.
    fn check_launch(&mut self, line: u32, verdict: Verdict) {
        let Interface { name, location, .. } = self.interface;
        let problem =
            |violation| Problem::violation(line, &format!("kernel `{name}`"), violation).declared(location, name);
        self.problems.extend(verdict.err().map(problem));
    }

    fn refuse_launch(&mut self, title: &str, help: &str) {
        let Interface { name, location, .. } = self.interface;
        let problem = Problem::error(self.plan.line, format!("kernel `{name}`: {title}"));
        self.problems.push(problem.declared(location, name).help(help));
    }

    /// The line that made an item. An input has none, and goes by the launch's.
    fn line_of(&self, item: &Item) -> u32 {
        if item.line == 0 { self.plan.line } else { item.line }
    }

    fn check_names(&mut self) {
        let plain = |name: &str| name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase();
        let named = std::mem::take(&mut self.named);
        let misplaced: Vec<_> = named
            .iter()
            .filter(|(input, param)| **input != *param.field.name)
            .map(|(input, param)| (plain(input), plain(&param.field.name), input, *param))
            .filter(|(input, param, ..)| input != param)
            .collect();
        for (index, (first, first_param, input, param)) in misplaced.iter().enumerate() {
            let partner = misplaced[index + 1..].iter().find(|other| other.0 == *first_param && other.1 == *first);
            if let Some((.., other_input, other)) = partner {
                let found = format!("input `{input}`, while `{other_input}` goes to parameter `{}`", other.path);
                self.check(*param, broken(Rule::SwappedNames, format!("input `{other_input}`"), found, "swap the two"));
            }
        }
    }
}

fn has_errors(problems: &[Problem]) -> bool {
    problems.iter().any(|problem| problem.severity == Severity::Error)
}

fn broken(rule: Rule, expected: impl ToString, found: impl ToString, fix: impl ToString) -> Verdict {
    Err(Violation { rule, expected: expected.to_string(), found: found.to_string(), fix: fix.to_string() })
}
