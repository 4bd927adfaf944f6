//! The state of one check, and what it finds.

use std::fmt::Display;

use spg_abi::rules::{Caller, Rule, Severity, Verdict, Violation};
use spg_abi::{Description, Field, Interface, Type};

use super::place::Place;
use crate::base::Error;
use crate::named::argument::Argument;
use crate::named::checked::CheckedLaunch;
use crate::named::kernel::Kernel;
use crate::named::parameter::name_of;

/// A breach of a rule that its caller must hear of.
#[derive(Clone)]
pub struct Finding {
    /// What is wrong, and how to mend it.
    pub violation: Violation,
    /// The way to the parameter, its declaration and its type. `None` if the launch as a whole is at fault.
    pub parameter: Option<(String, Field, Type)>,
    /// The line of the argument, or 0.
    pub line: u32,
}

impl Finding {
    /// The kernel and the parameter, as a message starts.
    pub fn subject(&self, kernel: &Interface) -> String {
        let is_parameter = |path: &str| {
            let root = path.split(['.', '[']).next();
            kernel.params.iter().enumerate().any(|(index, param)| Some(&*name_of(index, param)) == root)
        };
        match &self.parameter {
            Some((path, field, _)) if field.name.is_empty() => {
                format!("kernel `{}`, parameter {}", kernel.name, path.trim_start_matches('_'))
            }
            Some((path, ..)) if !is_parameter(path) => format!("kernel `{}`, constant `{path}`", kernel.name),
            Some((path, ..)) => format!("kernel `{}`, parameter `{path}`", kernel.name),
            None => format!("kernel `{}`", kernel.name),
        }
    }

    /// The error that names the kernel, the parameter and its line.
    pub fn into_error(self, kernel: &Interface) -> Error {
        let location = self.parameter.as_ref().map_or(&kernel.location, |(_, field, _)| &field.location);
        let subject = format!("{} ({location})", self.subject(kernel));
        Error::from(self.violation).context(subject).at(location.clone())
    }
}

pub(super) struct Checker<'k, 'a> {
    pub(super) kernel: &'k Kernel,
    pub(super) interface: &'k Interface,
    pub(super) caller: Caller,
    pub(super) output: Option<&'k Description>,
    pub(super) launch: CheckedLaunch<'a>,
    pub(super) findings: Vec<Finding>,
}

impl Checker<'_, '_> {
    /// Notes a breach at a parameter, and tells whether the launch can go ahead regardless.
    pub(super) fn allows(&mut self, place: &Place, argument: &Argument, verdict: Verdict) -> bool {
        self.allows_at(Some(place), argument.remarks.line, verdict)
    }

    pub(super) fn allows_at(&mut self, place: Option<&Place>, line: u32, verdict: Verdict) -> bool {
        let Err(violation) = verdict else { return true };
        // PTX calls every integer unsigned.
        let is_ptx = place.is_some_and(|place| place.field.declaration.starts_with(".param"));
        let severity = violation.rule.severity(self.caller);
        if severity == Severity::Allowed || (is_ptx && violation.rule == Rule::Signedness) {
            return true;
        }
        let parameter = place.map(|place| (place.to_string(), place.field.clone(), place.ty.clone()));
        self.findings.push(Finding { violation, parameter, line });
        severity != Severity::Error
    }

    /// Notes that the parameter's type does not take the argument, and tells whether that may pass.
    pub(super) fn mismatch(&mut self, place: &Place, argument: &Argument, rule: Rule, fix: impl Display) -> bool {
        self.allows(place, argument, Err(rule.broken(format_args!("`{}`", place.ty), argument, fix)))
    }

    pub(super) fn wrong_kind(&mut self, place: &Place, argument: &Argument) {
        let fix = match place.ty {
            Type::Resource(_) => "give it a resource of that kind",
            Type::Struct(_) => "give each of its members by name",
            _ => "give it a value of that type",
        };
        self.mismatch(place, argument, Rule::Binder, fix);
    }
}

/// "`a`, `b`", or "none".
pub fn list<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<String> = names.into_iter().take(200).map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
