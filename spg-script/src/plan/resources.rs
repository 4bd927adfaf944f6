//! Outputs, memory, uploads and inputs, and the checks on binding them that both languages share.

use std::sync::Arc;

use spg_abi::rules::{self, Rule};
use spg_abi::{Description, Dtype, Form, Numbers, ResourceKind, ResourceType, Scalar, Type};

use super::{Binding, Param, Planner, Source, Target, broken, has_errors};
use crate::input::description_at;
use crate::item::{Binder, Bound, Call, Item, Kind, Role, Upload};
use crate::limits::Limit;
use crate::report::{Problem, list};

impl Target {
    /// What it counts as against the limit. Small ones count as more, which bounds their number too.
    pub(crate) fn charge(description: &Description) -> usize {
        description.count().saturating_mul(description.stored_element_size()).max(1 << 20)
    }
}

/// A script gives matrices row by row, and Slang stores them column by column unless told otherwise.
fn in_order_of(element: &Type, upload: Upload) -> Upload {
    let &Type::Matrix { scalar, rows, row_stride, column_stride, .. } = element else { return upload };
    if element.dtype() != Some(upload.dtype) || row_stride > column_stride {
        return upload;
    }
    let mut bytes = Vec::with_capacity(upload.bytes.len());
    for matrix in upload.bytes.chunks_exact(upload.dtype.size()) {
        for column in 0..rows {
            bytes.extend(matrix.chunks_exact(scalar.size()).skip(column).step_by(rows).flatten());
        }
    }
    Upload { bytes: bytes.into(), ..upload }
}

impl<'a> Planner<'a> {
    pub(super) fn gather_targets(&mut self, call: &Call) {
        for item in &call.assigned {
            let Kind::Assigned { role, name, resource, .. } = &item.kind else { continue };
            let (description, stateful, contents) = match &resource.kind {
                Kind::Described { description, stateful } => (*description, *stateful, None),
                Kind::Upload(upload) => (upload.description(), false, Some(upload.clone())),
                _ => continue,
            };
            self.plan.targets.push(Target {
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
        (0..self.plan.targets.len()).filter(|&index| is_it(&self.plan.targets[index])).collect()
    }

    /// Binds a resource to a parameter whose kind suits the binder.
    pub(super) fn bind(&mut self, param: Param<'a>, declared: &ResourceType, bound: &Bound) -> Binding {
        let Some((source, description)) = self.find(param, declared, &bound.resource) else {
            return Binding::default();
        };
        let is_target = matches!(source, Source::Target(_));
        if bound.binder.writes() && !is_target {
            let found = format!("{}, which is read-only", bound.resource);
            let fix = "bind an output or `self.memory` here, or only read it, in the kernel and in the script";
            self.check(
                param,
                broken(Rule::WritesInput, format!("an output or memory for `{}`", bound.binder), found, fix),
            );
        }
        // `array(buffer, dtype)` says how the kernel may see the buffer; it may still see it as it is.
        let restated = bound.dtype.map(|dtype| Description { element: dtype.into(), ..description });
        let mut verdict = rules::check_resource(declared, &description);
        if restated.is_some_and(|restated| rules::check_resource(declared, &restated).is_ok()) {
            verdict = Ok(());
        }
        // A target's own faults are reported where it is described.
        let is_sound = !is_target || rules::check_description(&description).is_ok();
        if is_sound
            && self.check(param, verdict)
            && let ResourceKind::TextureObject { read, .. } = declared.kind
        {
            self.check(param, rules::check_texture_sampling(read, &description, bound.sampling));
        }

        let is_pointer = bound.binder == Binder::Array;
        let writable = bound.binder.writes() || (is_pointer && !matches!(source, Source::Input(_)));
        if let Source::Target(index) = source {
            let is_const = param.field.declaration.split_once('*').is_some_and(|(pointee, _)| {
                pointee.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == "const")
            });
            let target = &mut self.plan.targets[index];
            target.bound_at.get_or_insert(param.line);
            target.is_written |= writable && (declared.writes || !is_const);
            self.uses.push((index, writable && declared.writes, param));
        }
        let is_null = is_pointer && description.count() == 0;
        Binding {
            source: Some(source).filter(|_| !is_null),
            sampling: bound.sampling,
            writable: writable && declared.writes,
        }
    }

    fn find(&mut self, param: Param, declared: &ResourceType, resource: &Arc<Item>) -> Option<(Source, Description)> {
        let fix = match (&self.targets_of(resource)[..], &resource.kind) {
            ([index], _) => return Some((Source::Target(*index), self.plan.targets[*index].description)),
            ([], Kind::Upload(upload)) => {
                let upload = match &declared.kind {
                    ResourceKind::Pointer { pointee: Some(element) }
                    | ResourceKind::StructuredBuffer { element, .. } => {
                        in_order_of(element, self.adapt(upload, element.uniform_scalars().map(|(scalar, _)| scalar)))
                    }
                    _ => upload.clone(),
                };
                let description = upload.description();
                self.plan.uploads.push(upload);
                return Some((Source::Upload(self.plan.uploads.len() - 1), description));
            }
            ([], Kind::Input { place, .. }) => match description_at(self.context.inputs, *place) {
                Some(description) => return Some((Source::Input(*place), description)),
                None => "it is from an earlier frame, and gone; take it from `inputs` again",
            },
            ([], _) => "assign it to `outputs` or `self.memory` in this call, and bind that entry",
            _ => "it describes several; bind the entry of `outputs` or `self.memory` that is meant",
        };
        self.check(param, broken(Rule::Binder, "an input, an output or memory", resource, fix));
        None
    }

    /// Gives the kernel's scalar type to a value that nobody gave one: neither the script nor the command line.
    pub(super) fn adapt(&self, upload: &Upload, scalar: Option<Scalar>) -> Upload {
        let is_narrowed_matrix = matches!(upload.dtype.form(), Form::Matrix(_)) && scalar == Some(Scalar::Float);
        let convert = || {
            let given = Numbers::from_bytes(upload.dtype, true, upload.bytes.clone())?;
            Numbers::collect(Dtype::of(scalar?), true, given.components()).ok()
        };
        let may_convert = upload.is_dtype_implied && (self.context.values_are_untyped || is_narrowed_matrix);
        match may_convert.then(convert).flatten() {
            Some(numbers) => {
                Upload { input: upload.input.clone(), layout: upload.layout.clone(), ..Upload::of(&numbers) }
            }
            None => upload.clone(),
        }
    }

    pub(super) fn check_aliasing(&mut self) {
        let uses = std::mem::take(&mut self.uses);
        for (position, &(index, writes, param)) in uses.iter().enumerate() {
            let clashes = |other: &&(usize, bool, Param)| other.0 == index && (writes || other.1);
            if let Some((.., first)) = uses[..position].iter().find(clashes) {
                let Target { role, name, .. } = &self.plan.targets[index];
                let found =
                    format!("{role} `{name}`, which parameter `{}` has too while one of them writes it", first.path);
                let fix = "read and write it through one parameter, or use two resources";
                self.check(param, broken(Rule::Aliasing, "a resource of its own", found, fix));
            }
        }
    }

    pub(super) fn check_targets(&mut self) {
        let Self { plan, context, problems, .. } = self;
        // After a wrong binding it is no news that an output is not bound.
        let are_bindings_sound = !has_errors(problems);
        let is_output = |target: &&Target| target.role == Role::Output;
        let described = || list(plan.targets.iter().filter(is_output).map(|target| &target.name));
        for name in context.outputs {
            match plan.targets.iter().position(|target| is_output(&target) && *target.name == **name) {
                Some(index) => plan.outputs.push(index),
                None => problems.push(
                    Problem::error(plan.line, format!("output `{name}` is not described"))
                        .note(format!("the script describes {}", described()))
                        .help(format!("assign `outputs[\"{name}\"]` the result of `image` or `empty`")),
                ),
            }
        }
        if context.outputs.is_empty() && !plan.targets.iter().any(|target| is_output(&target)) {
            let help = "assign an entry of `outputs` the result of `image` or `empty`";
            problems.push(Problem::error(plan.line, "the script describes no output").help(help));
        }

        let mut total = 0_usize;
        for target @ Target { role, name, description, line, .. } in &plan.targets {
            let subject = format!("{role} `{name}`");
            total = total.saturating_add(Target::charge(description));
            if total > context.limits.resource_bytes {
                let problem = Problem::limit(*line, context.limits, Limit::Resources);
                problems.push(problem.note(format!("{subject} is a {description}")));
                break;
            } else if let Err(violation) = rules::check_description(description) {
                problems.push(Problem::violation(*line, &subject, violation));
            } else if is_output(&target) && description.count() == 0 {
                problems.push(
                    Problem::error(*line, format!("{subject} is empty: a {description}"))
                        .help("make each side 1 or more"),
                );
            } else if is_output(&target) && !target.is_written && are_bindings_sound {
                let why = if target.bound_at.is_some() { "it is bound only for reading" } else { "it is never bound" };
                let help = "bind it to a parameter through which the kernel writes";
                problems.push(
                    Problem::error(target.bound_at.unwrap_or(*line), format!("nothing writes {subject}: {why}"))
                        .help(help),
                );
            }
        }

        let contents = plan.targets.iter().filter_map(|target| target.contents.as_ref()).filter(|it| !it.is_zero());
        let uploaded = plan.uploads.iter().chain(contents).map(|upload| upload.description().bytes());
        if uploaded.fold(0, usize::saturating_add) > context.limits.upload_bytes {
            problems.push(Problem::limit(plan.line, context.limits, Limit::Uploads));
        }
    }
}
