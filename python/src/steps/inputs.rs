//! Python's objects as what a graph is fed.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString, PyTuple};
use spg::named::{AnyComposite, AnyResource, Number, Payload, Value};

use crate::array::{Operand, Use, View, for_script, import};
use crate::device::Open;
use crate::error::{Result, expected};
use crate::frame::{Frame, Need};
use crate::helpers;
use crate::kernel::number;

/// A matrix in an array is the deepest value.
const MAX_DEPTH: usize = 4;

pub(super) enum Input {
    Value(Value),
    Array(Box<(Operand, Use)>),
    /// A sensor's buffers and values, from a dict.
    Composite(Vec<(Arc<str>, Self)>),
}

impl Input {
    pub(super) fn new(given: &Bound<'_, PyAny>, has_textures: bool) -> Result<Self> {
        let Ok(parts) = given.cast::<PyDict>() else { return Self::part(given, has_textures) };
        let parts =
            parts.copy()?.into_iter().map(|(name, part)| Ok((name.str()?.to_str()?.into(), Self::part(&part, false)?)));
        parts.collect::<Result<_>>().map(Self::Composite)
    }

    fn part(given: &Bound<'_, PyAny>, has_textures: bool) -> Result<Self> {
        let view = given.cast::<View>().ok().map(Bound::get);
        match import(view.map_or(given, |view| view.array.bind(given.py())))? {
            Some(operand) => {
                let used = for_script(&operand.data, view, has_textures)?;
                Ok(Self::Array(Box::new((operand, used))))
            }
            None => value(given).map(Self::Value),
        }
    }

    /// Puts its arrays on the device. A composite's channels start with those in `order`.
    pub(super) fn payload(
        &self,
        py: Python<'_>,
        frame: &mut Frame,
        open: &Arc<Open>,
        (name, order): (&str, &[String]),
    ) -> Result<Payload> {
        let mut composite = AnyComposite { name: name.into(), ..AnyComposite::default() };
        match self {
            Self::Value(value) => return Ok(Payload::Value(value.clone())),
            Self::Array(array) => return resource(py, frame, open, array).map(Payload::Resource),
            Self::Composite(parts) => {
                for (name, part) in parts {
                    match part {
                        Self::Array(array) => {
                            composite.channels.push((name.clone(), resource(py, frame, open, array)?))
                        }
                        Self::Value(value) => composite.params.push((name.clone(), value.clone())),
                        Self::Composite(_) => unreachable!("a part is no dict"),
                    }
                }
            }
        }
        composite.channels.sort_by_key(|(name, _)| order.iter().position(|it| **it == **name).unwrap_or(order.len()));
        spg_cli::add_lidar_capacity(&mut composite);
        Ok(Payload::Composite(Arc::new(composite)))
    }
}

fn resource(py: Python<'_>, frame: &mut Frame, open: &Arc<Open>, array: &(Operand, Use)) -> Result<AnyResource> {
    let need = Need { operand: &array.0, used: &array.1, is_written: false, open };
    frame.enter(py, open)?;
    frame.prepare(py, need)?;
    Ok(frame.bind(py, need)?.resource)
}

/// Text or numbers, typed as the command line's are: two to four make a vector, and a list of one is an array.
pub(crate) fn value(given: &Bound<'_, PyAny>) -> Result<Value> {
    let wrong = || expected("an array, text, a number, or a list of numbers", given);
    let plain = match given.is_instance_of::<PyList>() || given.is_instance_of::<PyTuple>() {
        true => given.clone(),
        false => plain(given)?.ok_or_else(wrong)?,
    };
    if let Ok(text) = plain.cast::<PyString>() {
        return Ok(Value::Token(text.to_str()?.into()));
    }
    let mut numbers = Vec::new();
    flatten(&plain, MAX_DEPTH, &mut numbers)?.ok_or_else(wrong)?;
    let are_bools = !numbers.is_empty() && numbers.iter().all(|(_, is_bool)| *is_bool);
    let is_array = numbers.len() <= 1 && number(&plain)?.is_none();
    let numbers = numbers.into_iter().map(|(number, _)| number).collect();
    spg_cli::untyped_numbers(numbers, are_bools, is_array).map(Value::Numbers).ok_or_else(wrong)
}

/// Adds each number, and whether it is a `bool`. `None` if there is anything else.
fn flatten(given: &Bound<'_, PyAny>, depth: usize, numbers: &mut Vec<(Number, bool)>) -> Result<Option<()>> {
    if let Some(number) = number(given)? {
        numbers.push((number, given.is_instance_of::<PyBool>()));
        return Ok(Some(()));
    }
    let Some(depth) = depth.checked_sub(1) else { return Ok(None) };
    if !given.is_instance_of::<PyList>() && !given.is_instance_of::<PyTuple>() {
        return plain(given)?.map_or(Ok(None), |plain| flatten(&plain, depth, numbers));
    }
    given.try_iter()?.map(|part| flatten(&part?, depth, numbers)).collect()
}

fn plain<'py>(given: &Bound<'py, PyAny>) -> Result<Option<Bound<'py, PyAny>>> {
    if number(given)?.is_some() || given.is_instance_of::<PyString>() {
        return Ok(Some(given.clone()));
    }
    Ok(helpers::plain_value(given)?)
}
