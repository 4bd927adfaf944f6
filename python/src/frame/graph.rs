//! The frames of a decorated function.
//!
//! Its launches run only when it returns. So it gets its arrays as `spg.Array`s, which no other library can read early.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyTuple};

use super::current::{Spares, skips_launches};
use crate::array::{Array, import};
use crate::error::Result;

/// Of the lists, tuples and dicts that are searched for arrays.
const MAX_DEPTH: usize = 4;

type Object<'py> = Bound<'py, PyAny>;
type Replace<'a, 'py> = dyn FnMut(&Object<'py>) -> Result<Option<Object<'py>>> + 'a;

#[pyclass(frozen, module = "spg._native")]
pub(crate) struct Graph(Spares);

#[pymethods]
impl Graph {
    #[new]
    fn new() -> Self {
        Self(Spares::default())
    }

    fn run<'py>(&self, function: &Object<'py>, positional: Object<'py>, named: Object<'py>) -> Result<Object<'py>> {
        let (py, mut originals) = (function.py(), Vec::new());
        let mut wrap = |given: &Object<'py>| {
            let is_ours = given.is_exact_instance_of::<Array>();
            if is_ours || is_number(given) || !given.hasattr(intern!(py, "__dlpack__"))? || skips_launches() {
                return Ok(None);
            }
            let Some(operand) = import(given)?.filter(|operand| operand.is_bare) else { return Ok(None) };
            let array = Bound::new(py, Array::from(operand.data))?.into_any();
            originals.push((array.clone(), given.clone()));
            Ok(Some(array))
        };
        let mut wrapped = |given: Object<'py>| -> Result<_> {
            let replaced = replaced(&given, MAX_DEPTH, &mut wrap);
            Ok(replaced.map_err(|failure| failure.about(py, "an argument of the graph", None))?.unwrap_or(given))
        };
        let positional = wrapped(positional)?.cast_into::<PyTuple>().map_err(PyErr::from)?;
        let named = wrapped(named)?.cast_into::<PyDict>().map_err(PyErr::from)?;
        let result = self.0.record_graph(py, || Ok(function.call(positional, Some(&named))?))?;
        let mut unwrap = |given: &Object<'py>| Ok(originals.iter().find(|it| it.0.is(given)).map(|it| it.1.clone()));
        Ok(replaced(&result, MAX_DEPTH, &mut unwrap)?.unwrap_or(result))
    }

    /// For benchmarks: runs a function as one frame, and gives the seconds between the device's timestamps around it.
    fn measure(&self, function: &Object<'_>) -> Result<f64> {
        Ok(self.0.measure_graph(function.py(), || Ok(function.call0().map(drop)?))?.as_secs_f64())
    }
}

/// It is quicker to ask than whether it has an attribute.
fn is_number(given: &Object<'_>) -> bool {
    given.is_instance_of::<PyInt>() || given.is_instance_of::<PyFloat>()
}

/// A copy with what `replace` gives for its parts. `None` if it gives nothing.
fn replaced<'py>(given: &Object<'py>, depth: usize, replace: &mut Replace<'_, 'py>) -> Result<Option<Object<'py>>> {
    let py = given.py();
    let mut parts: Vec<_> =
        match (given.cast_exact::<PyTuple>(), given.cast_exact::<PyList>(), given.cast_exact::<PyDict>()) {
            (Ok(tuple), ..) => tuple.iter().collect(),
            (_, Ok(list), _) => list.iter().collect(),
            (.., Ok(dict)) => dict.iter().map(|(_, value)| value).collect(),
            _ => return replace(given),
        };
    let mut is_changed = false;
    for part in parts.iter_mut().filter(|_| depth > 0) {
        if let Some(new) = replaced(part, depth - 1, replace)? {
            (*part, is_changed) = (new, true);
        }
    }
    if !is_changed {
        return Ok(None);
    }
    Ok(Some(match given.cast_exact::<PyDict>() {
        Ok(dict) => pyo3::types::IntoPyDict::into_py_dict(dict.keys().iter().zip(parts), py)?.into_any(),
        Err(_) if given.is_instance_of::<PyList>() => PyList::new(py, parts)?.into_any(),
        Err(_) => PyTuple::new(py, parts)?.into_any(),
    }))
}
