//! The state of one translation, and its problems.

use std::sync::Arc;

use spg_abi::rules::{Rule, Severity, Violation};
use spg_abi::{Description, Field, Interface, Language, ResourceKind, Type};
use spg_runtime::by_name::Kernel;
use spg_runtime::raw::checking::{Finding, Values};

use super::prepared::{Source, Target};
use crate::input::Seen;
use crate::item::{Item, Launch};
use crate::limits::Limits;
use crate::report::Problem;

/// What a launch is checked against.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) script: &'a crate::source::Source,
    /// Whether the kernel is bare SPIR-V, which has lost the resources that it does not use.
    pub(crate) is_bare_spirv: bool,
    pub(crate) limits: &'a Limits,
    pub(crate) inputs: &'a [Seen],
    pub(crate) outputs: &'a [String],
    pub(crate) values_are_untyped: bool,
}

pub(super) struct Translator<'a> {
    pub(super) context: Context<'a>,
    pub(super) interface: &'a Interface,
    pub(super) launch: &'a Launch,
    /// The line that made the launch.
    pub(super) line: u32,
    pub(super) targets: Vec<Target>,
    pub(super) uploads: Vec<(Values, bool)>,
    pub(super) copies: Vec<(Source, Description)>,
    /// The resources that the checker knows by their numbers.
    pub(super) numbered: Vec<Source>,
    pub(super) problems: Vec<Problem>,
    /// Each value input that went to a parameter as it is.
    pub(super) named: Vec<(Arc<str>, Param<'a>)>,
}

/// A parameter or field, and the script's line that supplies it.
#[derive(Clone)]
pub(super) struct Param<'a> {
    /// The way to it from the parameter list.
    pub(super) path: String,
    pub(super) field: &'a Field,
    pub(super) line: u32,
}

impl<'a> Translator<'a> {
    pub(super) fn new(context: Context<'a>, interface: &'a Interface, launch: &'a Launch, line: u32) -> Self {
        let (targets, uploads, copies, numbered, problems, named) = Default::default();
        Self { context, interface, launch, line, targets, uploads, copies, numbered, problems, named }
    }

    /// Reports what the checker found, with a fix that is spelt in Lua.
    pub(super) fn pass_on(&mut self, mut finding: Finding) {
        let fix = &mut finding.violation.fix;
        match (finding.violation.rule, &finding.parameter) {
            (Rule::Binder, Some((.., ty))) if self.interface.language == Language::Cuda => {
                *fix = format!("pass {} here, and check the order of the arguments", cuda_binder(ty));
            }
            (Rule::WritesInput, _) => {
                *fix = "bind an output or `self.memory` here; `outputs.NAME = inputs.NAME` starts one as a copy"
                    .to_owned();
            }
            _ => {}
        }
        self.add(finding);
    }

    /// Reports a breach at a parameter.
    pub(super) fn report(&mut self, param: &Param, violation: Violation) {
        let parameter = Some((param.path.clone(), param.field.clone(), param.field.ty.clone()));
        self.add(Finding { violation, parameter, line: param.line });
    }

    pub(super) fn add(&mut self, finding: Finding) {
        self.problems.push(problem(finding, self.interface));
    }

    /// Reports that the launch as a whole makes no sense.
    pub(super) fn refuse<T>(&mut self, line: u32, title: &str, help: &str) -> Option<T> {
        let Interface { name, location, .. } = self.interface;
        let problem = Problem::error(line, format!("kernel `{name}`: {title}"));
        self.problems.push(problem.declared(location, name).help(help));
        None
    }

    pub(super) fn has_errors(&self) -> bool {
        self.problems.iter().any(|problem| problem.severity == Severity::Error)
    }

    /// The line that made an item. An input has none, and goes by the launch's.
    pub(super) fn line_of(&self, item: &Item) -> u32 {
        if item.line == 0 { self.line } else { item.line }
    }

    /// Arguments go by position, so two value inputs can be given to each other's parameters.
    pub(super) fn check_names(&mut self) {
        let plain = |name: &str| name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase();
        let named = std::mem::take(&mut self.named);
        let misplaced: Vec<_> = named
            .iter()
            .map(|(input, param)| (plain(input), plain(&param.field.name), input, param))
            .filter(|(input, param, ..)| input != param)
            .collect();
        for (index, (first, first_param, input, param)) in misplaced.iter().enumerate() {
            let partner = misplaced[index + 1..].iter().find(|other| other.0 == *first_param && other.1 == *first);
            if let Some((.., other_input, other)) = partner {
                let found = format!("input `{input}`, while `{other_input}` goes to parameter `{}`", other.path);
                self.report(param, Rule::SwappedNames.broken(format!("input `{other_input}`"), found, "swap the two"));
            }
        }
    }
}

pub(super) fn problem(finding: Finding, kernel: &Interface) -> Problem {
    let problem = Problem::violation(finding.line, &finding.subject(kernel), finding.violation);
    match &finding.parameter {
        Some((_, field, _)) => problem.declared(&field.location, &field.declaration),
        None => problem.declared(&kernel.location, &kernel.name),
    }
}

fn cuda_binder(ty: &Type) -> String {
    let name = match ty {
        Type::Resource(resource) => match resource.kind {
            ResourceKind::TextureObject { .. } => "TextureObject".to_owned(),
            ResourceKind::SurfaceObject { .. } => "SurfaceObject".to_owned(),
            _ => "array".to_owned(),
        },
        Type::Struct(_) => return "a table of its members".to_owned(),
        Type::Array { .. } => return "a list".to_owned(),
        Type::Opaque { size, .. } => return format!("a value of {size} bytes or `cuda.array(bytes, cuda.uchar)`"),
        _ => match ty.dtype() {
            Some(dtype) => dtype.to_string(),
            None => return "a value".to_owned(),
        },
    };
    format!("`cuda.{name}(..)`")
}
