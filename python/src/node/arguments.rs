//! Python's objects as what a node's inputs hold.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use spg::named::{AnyComposite, AnyResource, ApiKind, Backing, Payload};
use spg::raw::{Literal, PortKind, Takes};

use crate::array::{Array, Data, Operand, Use, View, dtype_name, for_node, import};
use crate::device::Open;
use crate::error::{Result, expected, refusal};
use crate::frame::{Frame, Need};
use crate::{helpers, literal, steps};

pub(super) enum Argument {
    Value(Literal),
    Array(Box<Used>),
    /// All but its channels, and those.
    Composite(AnyComposite, Vec<(Arc<str>, Used)>),
}

type Used = (Operand, Use);

impl Argument {
    /// None, one, or those of a list.
    pub(super) fn all(given: &Bound<'_, PyAny>, takes: &Takes) -> Result<Vec<Self>> {
        match takes {
            Takes::Value { kind: Some(kind), .. } => Ok(vec![Self::Value(literal::from_python(given, kind)?)]),
            Takes::Optional(_) | Takes::Value { .. } if given.is_none() => Ok(Vec::new()),
            Takes::Value { .. } => Err(refusal("only Rust can set it", "leave it out")),
            Takes::List(kind) if is_list(given) => given.try_iter()?.map(|item| Self::port(&item?, kind)).collect(),
            Takes::One(kind) | Takes::Optional(kind) | Takes::List(kind) => Ok(vec![Self::port(given, kind)?]),
        }
    }

    fn port(given: &Bound<'_, PyAny>, kind: &PortKind) -> Result<Self> {
        if !matches!(kind, PortKind::Any | PortKind::Composite { .. }) {
            return Ok(Self::Array(Box::new(used(given, kind)?)));
        }
        if let Some((rest, channels)) = given.cast::<Array>().ok().and_then(|array| array.get().as_composite()) {
            let plain = |(name, data): (_, Arc<Data>)| {
                let used = data.as_placed().unwrap_or_else(|| data.as_buffer()).into();
                (name, (Operand { data, is_bare: false }, used))
            };
            return Ok(Self::Composite(rest, channels.map(plain).into()));
        }
        if let Ok(parts) = given.cast::<PyDict>() {
            return Self::composite(&parts.copy()?);
        }
        match given.cast::<PyTuple>().ok().and_then(|it| it.call_method0(intern!(given.py(), "_composite")).ok()) {
            Some(parts) => Self::composite(parts.cast().map_err(PyErr::from)?),
            None => Ok(Self::Array(Box::new(used(given, kind)?))),
        }
    }

    fn composite(parts: &Bound<'_, PyDict>) -> Result<Self> {
        let (mut rest, mut channels) = (AnyComposite::default(), Vec::new());
        for (name, part) in parts {
            let name = name.str()?.to_str()?.into();
            if part.is_instance_of::<View>() || import(&part)?.is_some() {
                channels.push((name, used(&part, &PortKind::AnyResource)?));
            } else {
                rest.params.push((name, steps::value(&part)?));
            }
        }
        Ok(Self::Composite(rest, channels))
    }

    fn arrays(&self) -> impl Iterator<Item = &Used> {
        let (own, channels) = match self {
            Self::Value(_) => (None, &[][..]),
            Self::Array(array) => (Some(&**array), &[][..]),
            Self::Composite(_, channels) => (None, &channels[..]),
        };
        own.into_iter().chain(channels.iter().map(|(_, channel)| channel))
    }

    /// That of the device which has it already.
    pub(super) fn api(&self) -> Option<ApiKind> {
        self.arrays().find_map(|(operand, _)| operand.data.api())
    }

    pub(super) fn needs<'a>(&'a self, open: &'a Arc<Open>) -> impl Iterator<Item = Need<'a>> {
        self.arrays().map(move |(operand, used)| Need { operand, used, is_written: false, open })
    }

    /// Its needs must have been prepared.
    pub(super) fn payload(&self, py: Python<'_>, frame: &mut Frame, open: &Arc<Open>) -> Result<Payload> {
        let mut resources = self.needs(open).map(|need| bind(py, frame, need)).collect::<Result<Vec<_>>>()?;
        Ok(match self {
            Self::Value(literal) => Payload::Host(Arc::new(literal.clone())),
            Self::Array(_) => Payload::Resource(resources.remove(0)),
            Self::Composite(rest, channels) => {
                let channels = channels.iter().map(|(name, _)| name.clone()).zip(resources).collect();
                let mut composite = AnyComposite { channels, ..rest.clone() };
                spg_cli::add_lidar_capacity(&mut composite);
                Payload::Composite(Arc::new(composite))
            }
        })
    }
}

/// A node may load whole words, so a slice that starts anywhere is copied.
fn bind(py: Python<'_>, frame: &mut Frame, need: Need<'_>) -> Result<AnyResource> {
    let (resource, array) = (frame.bind(py, need)?.resource, &need.operand.data);
    let is_copy = array.pitch().is_some() || resource.description().backing != Backing::Storage;
    if array.is_misaligned() && !is_copy { frame.copy_of(&resource, resource.description()) } else { Ok(resource) }
}

/// A named tuple is a composite.
fn is_list(given: &Bound<'_, PyAny>) -> bool {
    given.is_instance_of::<PyList>() || given.is_exact_instance_of::<PyTuple>()
}

/// Lists serve for an array, of the numbers that the node states, or else of those that they hold.
fn used(given: &Bound<'_, PyAny>, kind: &PortKind) -> Result<Used> {
    let (py, view) = (given.py(), given.cast::<View>().ok().map(Bound::get));
    let mut array = view.map_or(given, |view| view.array.bind(py)).clone();
    if is_list(&array) {
        let dtype = if let PortKind::Resource { element, .. } = kind { element.dtype() } else { None };
        let dtype = dtype.map(|dtype| dtype_name(dtype.scalar()));
        array = helpers::arrays(py)?.call_method1(intern!(py, "from_lists"), (array, dtype))?;
    }
    let operand = import(&array)?.ok_or_else(|| expected("an array", given))?;
    let used = for_node(&operand.data, view, kind)?;
    Ok((operand, used))
}
