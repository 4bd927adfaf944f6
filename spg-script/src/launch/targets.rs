//! Outputs and memory, and where each of a launch's resources comes from.

use std::sync::Arc;

use spg_abi::rules::{self, Rule};
use spg_abi::{Backing, Description, ResourceKind, Slot};
use spg_runtime::raw::checking::{self, CheckedLaunch, Filled, list};

use super::prepared::{Contents, Source, Target};
use super::translator::Translator;
use crate::input::description_at;
use crate::item::{Call, Item, Kind, Role};
use crate::limits::Limit;
use crate::report::Problem;

pub(super) const GONE: &str = "it is from an earlier frame, and gone; take it from `inputs` again";

impl Translator<'_> {
    pub(super) fn gather_targets(&mut self, call: &Call) {
        for item in &call.assigned {
            let Kind::Assigned { role, name, resource, .. } = &item.kind else { continue };
            let origin = resource.origin();
            let (description, stateful, contents) = match &origin.kind {
                Kind::Described { description, stateful } => (*description, *stateful, None),
                Kind::Upload(upload) => {
                    (upload.values.description(), false, Some(Contents::Values(upload.values.clone())))
                }
                Kind::Input { place, .. } => {
                    let Some(mut description) = description_at(self.context.inputs, *place) else {
                        self.problems
                            .push(Problem::error(item.line, format!("{item} cannot copy {origin}")).help(GONE));
                        continue;
                    };
                    if description.backing == Backing::Pitched {
                        description.backing = Backing::Storage;
                    }
                    (description, false, Some(Contents::Input(*place)))
                }
                _ => continue,
            };
            self.targets.push(Target {
                role: *role,
                name: name.clone(),
                description,
                is_kept: stateful || call.all_stateful || *role == Role::Memory,
                is_written: contents.is_some(),
                contents,
                line: if origin.line == 0 { item.line } else { origin.line },
                is_bound_by_name: self.launch.binds(*role, name),
                bound_at: None,
                made_by: resource.clone(),
            });
        }
    }

    /// The outputs and memory that `resource` may stand for.
    pub(super) fn targets_of(&self, resource: &Arc<Item>) -> Vec<usize> {
        // An entry that is assigned twice holds the bare upload or input, which otherwise stands for itself.
        let is_it = |target: &Target| match &resource.kind {
            _ if resource.is_entry(target.role, &target.name) => true,
            Kind::Upload(_) if target.is_bound_by_name => false,
            Kind::Input { .. } if target.is_bound_by_name || target.is_kept => false,
            _ => Arc::ptr_eq(resource, &target.made_by),
        };
        (0..self.targets.len()).filter(|&index| is_it(&self.targets[index])).collect()
    }

    /// Gives the source of each slot, and notes which targets are written.
    pub(super) fn bind(&mut self, checked: &CheckedLaunch) -> Vec<Option<Source>> {
        // A texture has layers if the kernel addresses them. Where two slots disagree, the one that writes wins.
        let (written, read): (Vec<_>, Vec<_>) = checked.slots.iter().partition(|filled| filled.is_written);
        for filled in read.iter().chain(&written) {
            if let Some((Source::Target(index), description)) = self.numbered(filled) {
                self.targets[index].description = description;
            }
        }
        let written: Vec<Source> = written.iter().filter_map(|filled| Some(self.numbered(filled)?.0)).collect();
        let slots = checked.slots.iter().zip(checked.interface.slots());
        slots.map(|(filled, slot)| self.source(filled, &slot, &written)).collect()
    }

    fn numbered(&self, filled: &Filled) -> Option<(Source, Description)> {
        let (checking::Source::Numbered(number), description) = filled.source.as_ref()? else { return None };
        Some((self.numbered[*number], *description))
    }

    fn source(&mut self, filled: &Filled, slot: &Slot, written: &[Source]) -> Option<Source> {
        if let Some((checking::Source::Upload(values), _)) = &filled.source {
            self.uploads.push((values.clone(), filled.is_written));
            return Some(Source::Upload(self.uploads.len() - 1));
        }
        let (source, description) = self.numbered(filled)?;
        let is_copied = match source {
            Source::Target(index) => {
                let target = &mut self.targets[index];
                target.is_written |= is_declared_writable(slot);
                // A texture need not show what its own launch writes, so it may as well show none of it.
                let is_texture =
                    matches!(slot.ty.kind, ResourceKind::TextureObject { .. } | ResourceKind::Texture { .. });
                let reads_own = is_texture && !filled.is_written && written.contains(&source);
                if reads_own && !target.is_kept && target.contents.is_none() {
                    let found = format!("output `{}`, which holds nothing until this launch writes it", target.name);
                    let fix = "make it `stateful` to read the last frame's, or start it as a copy of an input";
                    let violation = Rule::Aliasing.broken("a texture to read", found, fix);
                    let subject = format!("kernel `{}`, parameter `{}`", self.interface.name, slot.path);
                    let problem = Problem::violation(self.line, &subject, violation);
                    self.problems.push(problem.declared(&slot.location, &slot.declaration));
                }
                reads_own || target.description != description
            }
            Source::Input(place) => description_at(self.context.inputs, place) != Some(description),
            _ => false,
        };
        if !is_copied || filled.is_written {
            return Some(source);
        }
        self.copies.push((source, description));
        Some(Source::Copy(self.copies.len() - 1))
    }

    /// An output that stays as it was filled, beside something like it that is written, is probably a mix-up.
    pub(super) fn check_for_lost_writes(&mut self) {
        let writes_upload = self.uploads.iter().any(|(_, is_written)| *is_written);
        let is_idle = |target: &&Target| target.role == Role::Output && target.bound_at.is_none() && target.is_written;
        for idle in self.targets.iter().filter(is_idle) {
            let is_twin = |other: &&Target| other.bound_at.is_some() && Arc::ptr_eq(&other.made_by, &idle.made_by);
            let twin = self.targets.iter().find(is_twin).filter(|_| matches!(idle.contents, Some(Contents::Values(_))));
            let written = match twin {
                Some(twin) => format!("{} `{}`, which is a buffer of its own", twin.role, twin.name),
                None if writes_upload => "an upload, which does not keep them".to_owned(),
                None => continue,
            };
            let title = format!("output `{}` is never bound, and the kernel's writes go to {written}", idle.name);
            let help = format!("bind `outputs[\"{}\"]` if they are meant for it", idle.name);
            self.problems.push(Problem::warning(idle.line, title).help(help));
        }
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

        let contents = targets.iter().filter_map(|target| match &target.contents {
            Some(Contents::Values(values)) if !values.is_zero() => Some(values),
            _ => None,
        });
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
