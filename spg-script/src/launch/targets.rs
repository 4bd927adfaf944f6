//! Outputs and memory, and where each of a launch's resources comes from.

use std::sync::Arc;

use spg_abi::{ResourceKind, Slot, rules};
use spg_runtime::raw::checking::{self, CheckedLaunch, list};

use super::prepared::{Source, Target};
use super::translator::Translator;
use crate::item::{Call, Item, Kind, Role};
use crate::limits::Limit;
use crate::report::Problem;

impl Translator<'_> {
    pub(super) fn gather_targets(&mut self, call: &Call) {
        for item in &call.assigned {
            let Kind::Assigned { role, name, resource, .. } = &item.kind else { continue };
            let (description, stateful, contents) = match &resource.kind {
                Kind::Described { description, stateful } => (*description, *stateful, None),
                Kind::Upload(upload) => (upload.values.description(), false, Some(upload.values.clone())),
                _ => continue,
            };
            self.targets.push(Target {
                role: *role,
                name: name.clone(),
                description,
                is_kept: stateful || call.all_stateful || *role == Role::Memory,
                is_written: contents.is_some(),
                contents,
                line: resource.line,
                bound_at: None,
                made_by: resource.clone(),
            });
        }
    }

    /// The outputs and memory that `resource` may stand for.
    pub(super) fn targets_of(&self, resource: &Arc<Item>) -> Vec<usize> {
        let is_it = |target: &Target| match &resource.kind {
            Kind::Assigned { role, name, .. } => (*role, name) == (target.role, &target.name),
            _ => Arc::ptr_eq(resource, &target.made_by),
        };
        (0..self.targets.len()).filter(|&index| is_it(&self.targets[index])).collect()
    }

    /// Gives the source of each slot, and notes which targets are written.
    pub(super) fn bind(&mut self, checked: &CheckedLaunch) -> Vec<Option<Source>> {
        let mut sources = Vec::new();
        for (filled, slot) in checked.slots.iter().zip(checked.interface.slots()) {
            let source = match &filled.source {
                Some((checking::Source::Numbered(number), _)) => Some(self.numbered[*number]),
                Some((checking::Source::Upload(values), _)) => {
                    self.uploads.push((values.clone(), filled.is_written));
                    Some(Source::Upload(self.uploads.len() - 1))
                }
                _ => None,
            };
            if let Some(Source::Target(index)) = source {
                self.targets[index].is_written |= is_declared_writable(&slot);
            }
            sources.push(source);
        }
        sources
    }

    /// Gives the target behind each of the node's outputs.
    pub(super) fn check_targets(&mut self) -> Vec<usize> {
        // After a wrong binding it is no news that an output is not bound.
        let are_bindings_sound = !self.has_errors();
        let Self { targets, context, problems, line: launch_line, .. } = self;
        let is_output = |target: &&Target| target.role == Role::Output;
        let described = || list(targets.iter().filter(is_output).map(|target| &target.name));
        let mut outputs = Vec::new();
        for name in context.outputs {
            match targets.iter().position(|target| is_output(&target) && *target.name == **name) {
                Some(index) => outputs.push(index),
                None => problems.push(
                    Problem::error(*launch_line, format!("output `{name}` is not described"))
                        .note(format!("the script describes {}", described()))
                        .help(format!("assign `outputs[\"{name}\"]` the result of `image` or `empty`")),
                ),
            }
        }
        if context.outputs.is_empty() && !targets.iter().any(|target| is_output(&target)) {
            let help = "assign an entry of `outputs` the result of `image` or `empty`";
            problems.push(Problem::error(*launch_line, "the script describes no output").help(help));
        }

        let mut total = 0_usize;
        for target @ Target { role, name, description, line, .. } in &*targets {
            let subject = format!("{role} `{name}`");
            total = total.saturating_add(Target::charge(description));
            if total > context.limits.resource_bytes {
                let problem = Problem::limit(*line, context.limits, Limit::Resources);
                problems.push(problem.note(format!("{subject} is a {description}")));
                break;
            } else if let Err(violation) = rules::check_description(description) {
                problems.push(Problem::violation(*line, &subject, violation));
            } else if is_output(&target) && description.count() == 0 {
                let problem = Problem::error(*line, format!("{subject} is empty: a {description}"));
                problems.push(problem.help("make each side 1 or more"));
            } else if is_output(&target) && !target.is_written && are_bindings_sound {
                let why = if target.bound_at.is_some() { "it is bound only for reading" } else { "it is never bound" };
                let problem =
                    Problem::error(target.bound_at.unwrap_or(*line), format!("nothing writes {subject}: {why}"));
                problems.push(problem.help("bind it to a parameter through which the kernel writes"));
            }
        }

        let contents = targets.iter().filter_map(|target| target.contents.as_ref()).filter(|it| !it.is_zero());
        let uploads = self.uploads.iter().map(|(values, _)| values).chain(contents);
        if uploads.map(|values| values.description().bytes()).fold(0, usize::saturating_add)
            > context.limits.upload_bytes
        {
            problems.push(Problem::limit(*launch_line, context.limits, Limit::Uploads));
        }
        outputs
    }
}

/// Whether the source lets the kernel write there, whatever its body does with these values.
fn is_declared_writable(slot: &Slot) -> bool {
    let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let pointee = slot.declaration.split_once('*').map_or("", |(pointee, _)| pointee);
    let is_const = pointee.split(is_separator).any(|word| word == "const");
    slot.ty.writes
        || !is_const && matches!(slot.ty.kind, ResourceKind::Pointer { .. } | ResourceKind::SurfaceObject { .. })
}
