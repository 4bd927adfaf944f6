//! A script's own numbers may wrap, but not those that somebody typed, as on the command line.
//!
//! A number in Lua does not tell where it came from, so a typed one is known by its value.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use spg_abi::{Class, Number, Numbers, Scalar, Value};

use super::meter::Meter;
use super::setting::Setting;
use crate::input::{Input, Seen};
use crate::stage::Stage;

pub(super) struct TypedNumbers {
    /// The value inputs and composites' parameters by name, or `None` if they were not typed.
    inputs: Option<Mutex<Vec<(String, Numbers)>>>,
    stage: Option<Arc<dyn Stage>>,
}

impl TypedNumbers {
    pub(super) fn new(setting: &Setting) -> Self {
        Self { inputs: setting.values_are_untyped.then(Mutex::default), stage: setting.stage.clone() }
    }

    pub(super) fn update(&self, inputs: &[Seen]) {
        let Some(typed) = &self.inputs else { return };
        let values = inputs.iter().flat_map(|seen| match &seen.input {
            Some(Input::Value(value)) => vec![(&*seen.name, value)],
            Some(Input::Composite { params, .. }) => params.iter().map(|(name, value)| (&**name, value)).collect(),
            _ => Vec::new(),
        });
        let numbers = values.filter_map(|(name, value)| match value {
            Value::Numbers(numbers) => Some((name.to_owned(), numbers.clone())),
            _ => None,
        });
        *typed.lock().unwrap_or_else(PoisonError::into_inner) = numbers.collect();
    }

    /// Refuses one of `numbers` that was typed and is out of the range of `scalar`.
    pub(super) fn check(
        &self,
        meter: &Meter,
        scalar: Scalar,
        numbers: impl Iterator<Item = Number>,
    ) -> mlua::Result<()> {
        let mut typed = self.stage.as_ref().map(|stage| stage.typed_numbers()).unwrap_or_default();
        typed.extend(self.inputs.iter().flat_map(|it| it.lock().unwrap_or_else(PoisonError::into_inner).clone()));
        if typed.is_empty() {
            return Ok(());
        }
        let misfits: HashSet<u64> = numbers.filter(|it| !fits(*it, scalar)).map(in_lua).collect();
        for (name, given) in typed.iter().filter(|_| !misfits.is_empty()) {
            meter.work(given.components().len())?;
            if let Some(number) = given.components().find(|it| misfits.contains(&in_lua(*it)) && !fits(*it, scalar)) {
                return Err(mlua::Error::runtime(format!("`{name}`: {number} does not fit in `{}`", scalar.name())));
            }
        }
        Ok(())
    }
}

/// A fraction may be dropped, and every number is true or false.
fn fits(number: Number, scalar: Scalar) -> bool {
    let whole = match number {
        Number::Float(float) if scalar.class() != Class::Float => Number::Float(float.trunc()),
        _ => number,
    };
    scalar == Scalar::Bool || whole.kept_as(scalar).is_some()
}

/// The same for numbers that are equal in Lua, where a `uint64` keeps its bits.
fn in_lua(number: Number) -> u64 {
    match number {
        Number::Integer(integer) => (integer as i64 as f64).to_bits(),
        Number::Float(float) => float.to_bits(),
    }
}
