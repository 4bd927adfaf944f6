//! Python's objects as arguments. The declared type only says how an object is read; the checker then judges it.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use spg::named::Argument;
use spg::raw::checking::{Given, Source, Values};
use spg_abi::{Class, Dtype, Interface, Number, Numbers, Sampling, Scalar, Type};

use crate::array::{Operand, Sampler, Use, View, dtype_name, for_parameter, import};
use crate::error::{Result, expected, refusal};
use crate::helpers;

/// No type is deeper, so this only ends a list that holds itself.
const MAX_DEPTH: usize = 64;

/// The arrays among a launch's arguments, which know them by their indices.
#[derive(Default)]
pub(super) struct Converter {
    pub(super) arrays: Vec<Operand>,
    /// For each: its use, and the index of its parameter.
    pub(super) uses: Vec<(Use, usize)>,
    parameter: usize,
    /// Whether the declaration comes from compiled code, which shows no more of a type than its size.
    is_bare: bool,
    depth: usize,
}

impl Converter {
    pub(super) fn parameter(
        &mut self,
        kernel: &Interface,
        index: Option<usize>,
        value: &Bound<'_, PyAny>,
    ) -> Result<Argument<'static>> {
        let Some(index) = index else { return Ok(Given::Unusable.into()) };
        let field = &kernel.params[index];
        (self.parameter, self.is_bare) = (index, field.declaration.starts_with(".param"));
        self.convert(value, &field.ty).map_err(|failure| super::fixes::blame(value.py(), failure, kernel, index))
    }

    pub(super) fn convert(&mut self, value: &Bound<'_, PyAny>, ty: &Type) -> Result<Argument<'static>> {
        if let Type::Resource(_) = ty
            && let Some(operand) = import(value)?
        {
            return self.array(operand, ty, None);
        }
        // An `IntEnum` is a number too, but Python counts from 1 and C from 0.
        if matches!(ty, Type::Enum(_)) && value.is_instance(&value.py().import("enum")?.getattr("Enum")?)? {
            return self.other_value(value, ty);
        }
        match number(value)? {
            Some(number) if is_float_for_integer(number, ty) => {
                return Ok(labelled(Given::Unusable, format!("the float {:?}", number.to_f64())));
            }
            Some(number) => return Ok(Given::Number(number).into()),
            None if self.depth == MAX_DEPTH => return Err(refusal("the value holds itself", "give plain numbers")),
            None => {}
        }
        self.depth += 1;
        let converted = self.convert_object(value, ty);
        self.depth -= 1;
        converted
    }

    fn convert_object(&mut self, value: &Bound<'_, PyAny>, ty: &Type) -> Result<Argument<'static>> {
        if value.is_none() {
            return Ok(labelled(Given::Address(0), "None".into()));
        }
        if let Ok(name) = value.cast::<PyString>() {
            return Ok(name.to_str()?.into());
        }
        if matches!(ty, Type::Struct(_))
            && value.is_instance_of::<PyTuple>()
            && let Some(as_dict) = value.getattr_opt(intern!(value.py(), "_asdict"))?
        {
            return self.convert(&as_dict.call0()?, ty);
        }
        if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            let parts = value.try_iter()?.enumerate().map(|(index, part)| self.convert(&part?, part_of(ty, index)));
            return Ok(parts.collect::<Result<Vec<_>>>()?.into());
        }
        if let Ok(members) = value.cast::<PyDict>() {
            return self.members(members, ty);
        }
        if let Ok(sampler) = value.cast::<Sampler>() {
            return Ok(sampled(Given::Sampler.into(), sampler.get().0));
        }
        if let Ok(view) = value.cast::<View>() {
            let (view, array) = (view.get(), view.get().array.bind(value.py()));
            let operand = import(array)?.ok_or_else(|| expected("an array", array))?;
            return Ok(sampled(self.array(operand, ty, Some(view))?, view.sampling.unwrap_or_default()));
        }
        if may_be_resource(ty)
            && let Some(operand) = import(value)?.filter(|it| !it.data.shape.lengths().is_empty())
        {
            return self.array(operand, ty, None);
        }
        self.other_value(value, ty)
    }

    fn members(&mut self, given: &Bound<'_, PyDict>, ty: &Type) -> Result<Argument<'static>> {
        let whole = if let Type::Resource(_) = ty { part_of(ty, 0) } else { ty };
        let fields = if let Type::Struct(structure) = whole { &structure.fields[..] } else { &[] };
        let mut members = Vec::new();
        for (name, value) in given.copy()?.iter() {
            let name = name.str()?.to_string();
            let member = fields.iter().find(|field| field.name == name).map(|field| self.convert(&value, &field.ty));
            members.push((name, member.unwrap_or(Ok(Given::Unusable.into()))?));
        }
        Ok(Argument::members(members))
    }

    /// NumPy's scalars and small arrays, records, enums and dataclasses.
    fn other_value(&mut self, value: &Bound<'_, PyAny>, ty: &Type) -> Result<Argument<'static>> {
        let (py, helpers) = (value.py(), helpers::arrays(value.py())?);
        if self.is_bare || matches!(ty, Type::Opaque { .. }) {
            let typed = helpers.call_method1(intern!(py, "typed_value"), (value,))?;
            if let Some((name, is_array, bytes)) = typed.extract::<Option<(String, bool, Bound<PyBytes>)>>()? {
                let dtype = Scalar::ALL.into_iter().find(|&it| dtype_name(it) == name).map(Dtype::of);
                let numbers = dtype.and_then(|dtype| Numbers::from_bytes(dtype, is_array, bytes.as_bytes()));
                return Ok(numbers.map_or(Given::Unusable, |numbers| Given::Values(Values::of(&numbers))).into());
            }
        }
        let plain = helpers.call_method1(intern!(py, "plain_value"), (value,))?;
        match plain.extract::<(Bound<PyAny>,)>() {
            Ok((plain,)) => self.convert(&plain, ty),
            Err(_) => Ok(labelled(Given::Unusable, plain.extract()?)),
        }
    }

    fn array(&mut self, operand: Operand, ty: &Type, view: Option<&View>) -> Result<Argument<'static>> {
        let declared = match ty {
            Type::Struct(sampled) => sampled.fields.first().map(|texture| &texture.ty),
            other => Some(other),
        };
        let kind = if let Some(Type::Resource(resource)) = declared { Some(&resource.kind) } else { None };
        let used = for_parameter(&operand.data, kind, view)?;
        // Where the declaration does not tell, a texture that may be written is taken for a surface.
        let is_writable =
            operand.data.is_writable() && !(kind.is_none() && view.is_some_and(|it| it.sampling.is_some()));
        let given = Given::Resource(Source::Numbered(self.arrays.len()), used.description, is_writable);
        self.arrays.push(operand);
        self.uses.push((used, self.parameter));
        Ok(given.into())
    }
}

/// `None` unless it is an `int`, a `bool` or a `float`.
#[inline]
pub(crate) fn number(value: &Bound<'_, PyAny>) -> Result<Option<Number>> {
    if value.is_instance_of::<PyInt>() {
        let whole = value.extract::<i64>().map(i128::from).or_else(|_| value.extract()).map(Number::Integer);
        let number = whole.or_else(|_| value.extract().map(Number::Float));
        return number.map(Some).map_err(|_| expected("a number that fits in a `double`", value));
    }
    Ok(value.cast::<PyFloat>().ok().map(|float| Number::Float(float.value())))
}

/// The checker takes 3.0 for an `int`, as Lua needs. In Python that would make `n / 2` fail only for an odd `n`.
#[inline]
pub(super) fn is_float_for_integer(number: Number, ty: &Type) -> bool {
    matches!(number, Number::Float(_)) && ty.uniform_scalars().is_some_and(|(scalar, _)| scalar.class() != Class::Float)
}

/// The type of a list's part. It does not matter where the type has none, since the checker refuses the list.
fn part_of(ty: &Type, index: usize) -> &Type {
    match ty {
        Type::Struct(structure) => structure.fields.get(index).map_or(ty, |field| &field.ty),
        Type::Array { element, .. } => element,
        Type::Resource(resource) => resource.kind.elements().map_or(ty, |(element, _)| element),
        _ => ty,
    }
}

/// A texture with its sampler, or a handle or an address that is declared as a number.
fn may_be_resource(ty: &Type) -> bool {
    match ty {
        Type::Struct(_) => ty.holds_resources(),
        Type::Opaque { size: 8, .. } | Type::Vector { scalar: Scalar::Uint64 | Scalar::Int64, lanes: 1, .. } => true,
        _ => false,
    }
}

fn sampled(mut argument: Argument<'static>, sampling: Sampling) -> Argument<'static> {
    argument.remarks.sampling = sampling;
    argument
}

fn labelled(given: Given<'static>, label: String) -> Argument<'static> {
    let mut argument = Argument::from(given);
    argument.remarks.label = Some(Arc::new(label));
    argument
}
