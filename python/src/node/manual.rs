//! A node's parameters and results, with Python's types.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use spg::raw::{Manual, PortKind, Signature, Takes, ValueKind};
use spg_abi::{Class, ElementType, Scalar};

use crate::literal;

/// Its doc comment; each input's name, comment, type, and default if it has one; and each output's name and fields.
pub(super) fn to_python<'py>(py: Python<'py>, signature: &Signature, manual: &Manual) -> PyResult<Bound<'py, PyTuple>> {
    let mut inputs = Vec::new();
    for (name, (doc, takes)) in signature.inputs.iter().zip(&manual.inputs) {
        let default = match takes {
            Takes::Value { kind: Some(kind), default: Some(default) } => vec![literal::to_python(py, default, kind)?],
            Takes::Value { default: Some(_), .. } | Takes::Optional(_) => vec![py.None().into_bound(py)],
            _ => Vec::new(),
        };
        inputs.push((name, doc, annotation(takes), default));
    }
    let outputs: Vec<_> = signature.outputs.iter().zip(manual.outputs.iter().map(fields)).collect();
    (manual.doc, inputs, outputs).into_pyobject(py)
}

/// The name, channels and parameters of a composite that does not become an array.
fn fields(kind: &PortKind) -> Option<(&str, &[&str], &[&str])> {
    match *kind {
        PortKind::Composite { name, channels, params } if !kind.is_counted() => Some((name, channels, params)),
        _ => None,
    }
}

fn annotation(takes: &Takes) -> String {
    let port = |kind: &PortKind| match kind {
        PortKind::Resource { element: ElementType::GEOMETRY_ROW, .. } => "Geometry",
        _ if fields(kind).is_some() => "Composite",
        _ => "Input",
    };
    match takes {
        Takes::One(kind) => port(kind).into(),
        Takes::Optional(kind) => format!("{} | None", port(kind)),
        Takes::List(kind) => format!("Sequence[{0}] | {0}", port(kind)),
        Takes::Value { kind, .. } => kind.as_ref().map_or("None".into(), value),
    }
}

fn value(kind: &ValueKind) -> String {
    match kind {
        ValueKind::Number(Scalar::Bool) => "Bool".into(),
        ValueKind::Number(scalar) if scalar.class() == Class::Float => "Float".into(),
        ValueKind::Number(_) | ValueKind::Count => "Int".into(),
        ValueKind::Text => "str".into(),
        ValueKind::Choice(names) => format!("Literal{names:?}"),
        ValueKind::List(item, _) if matches!(**item, ValueKind::List(..)) => format!("Several[{}]", value(item)),
        ValueKind::List(item, _) => format!("Several[{0}] | {0}", value(item)),
        ValueKind::Optional(kind) => format!("{} | None", value(kind)),
    }
}
