//! The checker's findings in Python's words.

use pyo3::Python;
use spg::raw::checking::Finding;
use spg_abi::rules::Rule;
use spg_abi::{Interface, Type};

use crate::array::dtype_name;
use crate::error::Failure;

/// Names the kernel, the parameter and its line, as a finding does.
#[cold]
pub(super) fn blame(py: Python<'_>, failure: Failure, kernel: &Interface, parameter: usize) -> Failure {
    let field = &kernel.params[parameter];
    let name = if field.name.is_empty() { (parameter + 1).to_string() } else { format!("`{}`", field.name) };
    failure.about(py, format!("kernel `{}`, parameter {name} ({})", kernel.name, field.location), Some(&field.location))
}

/// The same finding, with a fix that Python can follow where the checker's is for Rust.
#[cold]
pub(super) fn explain(mut finding: Finding, kernel: &Interface) -> Failure {
    let ty = finding.parameter.as_ref().map(|(_, _, ty)| ty);
    let elements = if let Some(Type::Resource(resource)) = ty { resource.kind.elements() } else { None };
    let fix = match (finding.violation.rule, elements) {
        (Rule::WritesInput | Rule::MayWriteInput | Rule::WritesUpload, _) => {
            Some("give an array that can be written, or declare the parameter as one that is only read".into())
        }
        (
            Rule::BufferScalar | Rule::BufferGrouping | Rule::Signedness | Rule::Stride | Rule::LikelyStride,
            Some(it),
        ) => Some(format!("give {}, or change the declaration", array_for(it))),
        _ => None,
    };
    finding.violation.fix = fix.unwrap_or(finding.violation.fix);
    finding.into_error(kernel).into()
}

fn array_for((element, stride): (&Type, usize)) -> String {
    match element.uniform_scalars() {
        Some((scalar, 1)) => format!("an array of {}", dtype_name(scalar)),
        Some((scalar, count)) => format!("an array of {} with a last axis of {count}", dtype_name(scalar)),
        None => format!("a structured array, or one of uint8 with a last axis of {stride}"),
    }
}
