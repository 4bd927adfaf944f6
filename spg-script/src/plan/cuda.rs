//! A CUDA launch's arguments, matched to the parameters by position.

use std::sync::Arc;

use spg_abi::rules::{self, Rule};
use spg_abi::{Dtype, Field, Numbers, ResourceKind, ResourceType, Sampling, Scalar, Type, Value};
use spg_ptx::analysis::{Role, Usage, Writes};

use super::{Param, Planner, Source, broken};
use crate::item::{Binder, Bound, Item, Kind, Upload};

impl<'a> Planner<'a> {
    pub(super) fn cuda_arguments(&mut self) {
        let (params, arguments) = (&self.interface.params, &self.launch.arguments);
        if params.len() != arguments.len() {
            // Matching the rest by position would only repeat this mistake in other words.
            let declarations: Vec<&str> = params.iter().map(|param| param.declaration.as_str()).collect();
            let expected = format!("{} argument{}", params.len(), if params.len() == 1 { "" } else { "s" });
            let fix = format!("give one for each of ({})", declarations.join(", "));
            return self.check_launch(self.plan.line, broken(Rule::ArgumentCount, expected, arguments.len(), fix));
        }
        for (index, (field, argument)) in params.iter().zip(arguments).enumerate() {
            let param = Param { path: &field.name, field, line: self.line_of(argument) };
            let by_array =
                |resource| Bound { binder: Binder::Array, resource, dtype: None, sampling: Sampling::default() };
            match &argument.kind {
                Kind::Value(constant) if constant.layout.is_some() => {
                    let (dtype, fix) = (constant.numbers.dtype(), "only a value in a Slang block has an offset");
                    let expected = format!("the components of a `{dtype}`");
                    self.check(param, broken(Rule::ValueType, expected, "one more argument after them", fix));
                }
                Kind::Value(constant) => self.cuda_value(index, param, &constant.numbers, constant.input.as_ref()),
                Kind::ValueInput { name, value: Value::Numbers(numbers) } if !numbers.is_array() => {
                    self.cuda_value(index, param, numbers, Some(name));
                }
                Kind::Bound(bound) => self.cuda_resource(index, param, argument, bound),
                Kind::Upload(_) => self.cuda_resource(index, param, argument, &by_array(argument.clone())),
                _ => self.wrong_binder(param, argument),
            }
        }
    }

    fn cuda_value(&mut self, index: usize, param: Param<'a>, numbers: &Numbers, input: Option<&Arc<str>>) {
        let (Field { ty, offset, .. }, dtype) = (param.field, numbers.dtype());
        let is_pointer = matches!(ty, Type::Resource(ResourceType { kind: ResourceKind::Pointer { .. }, .. }));
        if is_pointer && dtype.components() > 1 {
            let resource = Item::given(Kind::Upload(Upload::of(numbers)));
            let bound = Bound { binder: Binder::Array, resource, dtype: None, sampling: Sampling::default() };
            return self.cuda_resource(index, param, &bound.resource, &bound);
        }
        if is_pointer && dtype == Dtype::of(Scalar::Uint64) {
            self.retype(index, Type::packed(dtype));
            return self.write_value(*offset, &Type::packed(dtype), numbers);
        }
        if ty.holds_resources() {
            return self.wrong_binder(param, &format_args!("a `{dtype}` value"));
        }
        if self.check(param, rules::check_value(ty, dtype)) {
            self.write_value(*offset, ty, numbers);
        }
        self.named.extend(input.map(|input| (input.clone(), param)));
    }

    fn cuda_resource(&mut self, index: usize, param: Param<'a>, argument: &Item, bound: &Bound) {
        let (kind, writes, role) = match bound.binder {
            Binder::Array => (ResourceKind::Pointer { pointee: None }, true, Role::Pointer),
            Binder::TextureObject => (ResourceKind::TextureObject { rank: None, read: None }, false, Role::Texture),
            Binder::SurfaceObject => (ResourceKind::SurfaceObject { rank: None }, true, Role::Surface),
            _ => return self.wrong_binder(param, argument),
        };
        let implied = ResourceType { kind, writes, descriptor: None };
        let kernel = self.context.kernel;
        let usage = || kernel.usage(index);
        let is_undeclared = |ty: &Type| match ty {
            // Compiled code may tell no more of a parameter than its size.
            Type::Opaque { size: 8, .. } => param.field.name.is_empty(),
            // A source may spell a handle or an address as the integer that it is.
            _ => *ty == Type::packed(Dtype::of(Scalar::Uint64)) && usage().and_then(Usage::role) == Some(role),
        };
        let declared = match &param.field.ty {
            Type::Resource(declared) if is_same_kind(declared, &implied) => declared,
            ty if is_undeclared(ty) => {
                self.retype(index, Type::Resource(implied.clone()));
                &implied
            }
            _ => return self.wrong_binder(param, argument),
        };
        let binding = self.bind(param, declared, bound);
        if bound.binder == Binder::Array && declared.writes && matches!(binding.source, Some(Source::Input(_))) {
            let is_certain = usage().is_some_and(|usage| usage.writes() == Writes::Certainly);
            let rule = if is_certain { Rule::WritesInput } else { Rule::MayWriteInput };
            let (found, fix) =
                (format!("{}, which is read-only", bound.resource), "write to an output or `self.memory`");
            self.check(param, broken(rule, "an output or memory, since the kernel writes through it", found, fix));
        }
        self.plan.bindings.push(binding);
    }

    fn wrong_binder(&mut self, param: Param, found: &dyn std::fmt::Display) {
        let ty = &param.field.ty;
        let fix = match ty {
            Type::Resource(ResourceType { kind: ResourceKind::TextureObject { .. }, .. }) => {
                "`cuda.TextureObject(..)`".to_owned()
            }
            Type::Resource(ResourceType { kind: ResourceKind::SurfaceObject { .. }, .. }) => {
                "`cuda.SurfaceObject(..)`".to_owned()
            }
            Type::Resource(_) => "`cuda.array(..)`".to_owned(),
            _ if ty.holds_resources() => {
                let fix = "a script cannot fill a struct that holds pointers or handles; make them parameters";
                self.check(param, broken(Rule::Binder, format!("`{ty}`"), found, fix));
                return;
            }
            _ => ty.dtype().map_or("a value".to_owned(), |dtype| format!("`cuda.{dtype}(..)`")),
        };
        let fix = format!("pass {fix} here, and check the order of the arguments");
        self.check(param, broken(Rule::Binder, format!("`{ty}`"), found, fix));
    }

    /// Launches the kernel as if this parameter had been declared so.
    fn retype(&mut self, index: usize, ty: Type) {
        Arc::make_mut(&mut self.plan.interface).params[index].ty = ty;
    }

    /// Writes numbers that are as wide as the type's.
    fn write_value(&mut self, offset: usize, ty: &Type, numbers: &Numbers) {
        if ty.uniform_scalars().is_none() {
            return self.plan.data[offset..][..numbers.bytes().len()].copy_from_slice(numbers.bytes());
        }
        self.scatter(offset, ty, &mut numbers.bytes().chunks(numbers.dtype().scalar().size()));
    }

    /// Puts the next of `components` where the type has each of its numbers.
    pub(super) fn scatter(&mut self, offset: usize, ty: &Type, components: &mut std::slice::Chunks<u8>) {
        ty.for_each_number(offset, &mut |at, _| {
            if let Some(bytes) = components.next() {
                self.plan.data[at..][..bytes.len()].copy_from_slice(bytes);
            }
        });
    }
}

fn is_same_kind(a: &ResourceType, b: &ResourceType) -> bool {
    std::mem::discriminant(&a.kind) == std::mem::discriminant(&b.kind)
}
