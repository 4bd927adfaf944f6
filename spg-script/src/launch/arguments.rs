//! A script's items as arguments of a launch by name.

use std::sync::Arc;

use spg_abi::rules::Rule;
use spg_abi::{Form, Language, Value};
use spg_runtime::by_name::Argument;
use spg_runtime::raw::checking::{self, Given, Remarks, Role, Values};

use super::prepared::Source;
use super::targets::GONE;
use super::translator::{Param, Translator};
use crate::input::description_at;
use crate::item::{Binder, Item, Kind, Part};
use crate::report::Problem;

impl Translator<'_> {
    /// `args`, which match the parameters by position.
    pub(super) fn cuda_arguments(&mut self) -> Argument<'static> {
        let mut arguments = Vec::new();
        for (index, item) in self.launch.arguments.iter().enumerate() {
            let mut argument = self.argument(item);
            // Numbers that go to a resource are uploaded, and only a pointer takes those.
            argument.remarks.role.get_or_insert(Role::Pointer);
            if let Some(field) = self.interface.params.get(index) {
                let param = Param { path: field.name.clone(), field, line: argument.remarks.line };
                if let Kind::Value(constant) = &item.kind
                    && constant.layout.is_some()
                {
                    let expected = format!("the components of a `{}`", constant.numbers.dtype());
                    let fix = "only a value in a Slang block has an offset";
                    self.report(&param, Rule::ValueType.broken(expected, "one more argument after them", fix));
                }
                self.named.extend(item.input_name().map(|input| (input, param)));
            }
            arguments.push(argument);
        }
        self.at_launch(Given::List(arguments))
    }

    pub(super) fn argument(&mut self, item: &Arc<Item>) -> Argument<'static> {
        let mut remarks = Remarks { line: self.line_of(item), label: Some(item.clone()), ..Remarks::default() };
        let is_cuda = self.interface.language == Language::Cuda;
        let given = match &item.kind {
            Kind::Value(constant) => Given::Values(Values::of(&constant.numbers)),
            Kind::ValueInput { value: Value::Numbers(numbers), .. } => {
                Given::Values(self.values(Values::of(numbers), true))
            }
            Kind::ValueInput { value: Value::Token(text), .. } => Given::Name(text.clone()),
            Kind::Upload(_) => self.resource(item, remarks.line),
            Kind::Table(table) => self.part(table, remarks.line).given,
            Kind::Bound(bound) if is_cuda && bound.binder.role().is_none() => Given::Unusable,
            Kind::Bound(bound) => {
                remarks.sampling = bound.sampling;
                remarks.seen_as = bound.dtype;
                remarks.role = bound.binder.role().filter(|_| is_cuda);
                remarks.is_address = is_cuda && bound.binder == Binder::Address;
                self.resource(&bound.resource, remarks.line)
            }
            Kind::Sampler(sampling) => {
                remarks.sampling = *sampling;
                Given::Sampler
            }
            _ => Given::Unusable,
        };
        Argument { given, remarks }
    }

    /// In a table, numbers and value inputs take the kernel's types, if they fit.
    pub(super) fn part(&mut self, part: &Part, line: u32) -> Argument<'static> {
        let given = match part {
            Part::Item(item) => {
                let mut argument = self.argument(item);
                if let (Kind::ValueInput { .. }, Given::Values(values)) = (&item.kind, &mut argument.given) {
                    values.is_typed = false;
                }
                return argument;
            }
            Part::Number(number) => Given::Number(*number),
            Part::Name(name) => Given::Name(name.clone()),
            Part::List(parts) => Given::List(parts.iter().map(|part| self.part(part, line)).collect()),
            Part::Members(members) => {
                Given::Members(members.iter().map(|(name, part)| (name.clone(), self.part(part, line))).collect())
            }
        };
        Argument { given, remarks: Remarks { line, ..Remarks::default() } }
    }

    pub(super) fn at_launch(&self, given: Given<'static>) -> Argument<'static> {
        Argument { given, remarks: Remarks { line: self.line, ..Remarks::default() } }
    }

    /// Numbers take the kernel's scalar type if nobody gave them one, and so do a scene's matrices, which are doubles.
    fn values(&self, values: Values, is_dtype_implied: bool) -> Values {
        let is_matrix = matches!(values.dtype.form(), Form::Matrix(_));
        Values { is_typed: !(is_dtype_implied && (self.context.values_are_untyped || is_matrix)), ..values }
    }

    fn resource(&mut self, resource: &Arc<Item>, line: u32) -> Given<'static> {
        let found = match (&self.targets_of(resource)[..], &resource.kind) {
            ([index], _) => {
                self.targets[*index].bound_at.get_or_insert(line);
                Ok((Source::Target(*index), self.targets[*index].description))
            }
            ([], Kind::Upload(upload)) => {
                let mut values = self.values(upload.values.clone(), upload.is_dtype_implied);
                if let Some(row) = upload.row {
                    values.shape = [values.component_count() / row, row].into();
                }
                return Given::Values(values);
            }
            (_, Kind::Table(table)) => return self.part(table, line).given,
            (_, Kind::Input { place, .. }) => description_at(self.context.inputs, *place)
                .map(|description| (Source::Input(*place), description))
                .ok_or(GONE),
            ([], _) => Err("assign it to `outputs` or `self.memory` in this call, and bind that entry"),
            _ => Err("it describes several; give each entry of `outputs` and `self.memory` one of its own"),
        };
        match found {
            Ok((source, description)) => {
                self.numbered.push(source);
                let number = checking::Source::Numbered(self.numbered.len() - 1);
                Given::Resource(number, description, matches!(source, Source::Target(_)))
            }
            Err(fix) => {
                let violation = Rule::Binder.broken("an input, an output or memory", resource, fix);
                self.problems.push(Problem::violation(line, &format!("kernel `{}`", self.interface.name), violation));
                Given::Skipped
            }
        }
    }
}

impl Binder {
    /// The kind of CUDA parameter that it is for.
    fn role(self) -> Option<Role> {
        match self {
            Self::Array | Self::Address => Some(Role::Pointer),
            Self::TextureObject => Some(Role::Texture),
            Self::SurfaceObject => Some(Role::Surface),
            _ => None,
        }
    }
}
