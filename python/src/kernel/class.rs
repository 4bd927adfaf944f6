//! `spg.Kernel`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use spg::named::Argument;
use spg::raw::checking::Given;
use spg::{Extent, Size2D, Size3D};
use spg_cli::stubs::{annotation, docstring, keywords};

use super::arguments::Converter;
use super::entry::{Entry, source_names};
use crate::array::parse_shape;
use crate::error::{Failure, Result, expected, refusal, without_panic};
use crate::frame::skips_launches;

// It has no comment of its own, which would take the place of each kernel's `__doc__`.
#[pyclass(frozen, module = "spg")]
pub(crate) struct Kernel {
    entry: Arc<Entry>,
    extent: Option<Extent>,
    constants: Option<Arc<[(String, Argument<'static>)]>>,
}

#[pymethods]
impl Kernel {
    #[pyo3(signature = (*positional, **arguments))]
    fn __call__(&self, positional: &Bound<'_, PyTuple>, arguments: Option<&Bound<'_, PyDict>>) -> Result<()> {
        if !positional.is_empty() {
            return Err(self.takes_keywords(positional.py()));
        }
        if skips_launches() {
            return Ok(());
        }
        let arguments = arguments.cloned().unwrap_or_else(|| PyDict::new(positional.py()));
        without_panic(|| self.entry.launch(&arguments, self.extent, self.constants.as_deref().unwrap_or_default()))
    }

    /// The kernel with a thread for each element of a count or an array's shape, rounded up to whole blocks.
    ///
    /// The last axis of the shape runs along x. `block` starts with x, as in CUDA.
    #[pyo3(signature = (threads, /, *, block = None, shared_bytes = None))]
    fn over(
        &self,
        threads: &Bound<'_, PyAny>,
        block: Option<&Bound<'_, PyAny>>,
        shared_bytes: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        self.with_extent(|| Ok(parse_shape(threads)?.into()), block, shared_bytes)
    }

    /// The kernel as CUDA's `<<<blocks, block, shared_bytes>>>` would launch it. Both sizes start with x.
    #[pyo3(signature = (blocks, /, block = None, shared_bytes = None))]
    fn grid(
        &self,
        blocks: &Bound<'_, PyAny>,
        block: Option<&Bound<'_, PyAny>>,
        shared_bytes: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        let extent = || {
            Ok(match sides(blocks)? {
                (1, Size3D { width, .. }) => Extent::blocks(width),
                (2, Size3D { width, height, .. }) => Extent::blocks(Size2D { width, height }),
                (_, size) => Extent::blocks(size),
            })
        };
        self.with_extent(extent, block, shared_bytes)
    }

    /// The kernel with values for `__constant__` variables, or for a shader's specialization constants.
    #[pyo3(signature = (**values))]
    fn constant(&self, values: Option<&Bound<'_, PyDict>>) -> Result<Self> {
        let mut constants = self.constants.as_deref().unwrap_or_default().to_vec();
        let (values, all) = (values.filter(|_| !skips_launches()), Vec::from_iter(self.entry.kernel.constants()));
        let names = values.map(|values| source_names(values, &all)).transpose()?;
        for (name, (_, value)) in names.into_iter().flatten().zip(values.into_iter().flatten()) {
            let (declared, mut converter) = (all.iter().find(|constant| constant.name() == name), Converter::default());
            let subject = format!("kernel `{}`, constant `{name}`", self.entry.kernel.name());
            let converted = declared.map_or(Ok(Given::Unusable.into()), |it| converter.convert(&value, it.ty()));
            let converted = match converter.arrays.is_empty() {
                true => converted,
                false => Err(refusal("a constant cannot hold an array's memory", "make it a parameter")),
            };
            let location = declared.map(|constant| constant.location());
            constants.retain(|(earlier, _)| *earlier != name);
            constants.push((name, converted.map_err(|failure| failure.about(value.py(), subject, location))?));
        }
        Ok(Self { entry: self.entry.clone(), extent: self.extent, constants: Some(constants.into()) })
    }

    #[getter]
    fn __name__(&self) -> &str {
        self.entry.kernel.name()
    }

    #[getter]
    fn __doc__(&self) -> String {
        docstring(&self.entry.kernel)
    }

    #[getter]
    fn __signature__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let types = self.entry.kernel.parameters().map(|it| annotation(it.ty()));
        let parameters = keywords(self.entry.kernel.parameters()).into_iter().zip(types);
        py.import("spg._module")?.call_method1("signature", (parameters.collect::<Vec<_>>(),))
    }

    fn __repr__(&self) -> String {
        format!("<spg.Kernel {:?}>", self.entry.kernel)
    }
}

impl Kernel {
    #[inline]
    fn with_extent(
        &self,
        extent: impl FnOnce() -> Result<Extent>,
        block: Option<&Bound<'_, PyAny>>,
        shared_bytes: Option<&Bound<'_, PyAny>>,
    ) -> Result<Self> {
        let mut kernel = Self { entry: self.entry.clone(), extent: None, constants: self.constants.clone() };
        // The sizes may then be torch's symbols, which asking for their values would fix.
        if skips_launches() {
            return Ok(kernel);
        }
        let mut extent = extent()?;
        if let Some(block) = block {
            extent = extent.block(sides(block)?.1);
        }
        if let Some(bytes) = shared_bytes {
            extent = extent.shared_bytes(bytes.extract().map_err(|_| expected("a count of bytes", bytes))?);
        }
        kernel.extent = Some(extent);
        Ok(kernel)
    }

    #[cold]
    fn takes_keywords(&self, py: Python<'_>) -> Failure {
        let kernel = self.entry.kernel.interface();
        let names: Vec<String> = keywords(self.entry.kernel.parameters()).into_iter().map(|it| it + "=").collect();
        let subject = format!("kernel `{}` ({})", kernel.name, kernel.location);
        let failure = refusal("it takes its arguments by keyword", format!("name them: {}", names.join(", ")));
        failure.about(py, subject, Some(&kernel.location))
    }
}

impl From<Entry> for Kernel {
    fn from(entry: Entry) -> Self {
        Self { entry: Arc::new(entry), extent: None, constants: None }
    }
}

/// How many sides are given, from x on, and the size that they make.
fn sides(given: &Bound<'_, PyAny>) -> Result<(usize, Size3D)> {
    let shape = parse_shape(given)?;
    let side = |axis: usize| shape.lengths().get(axis).copied().unwrap_or(1);
    match shape.lengths().len() {
        count @ 1..=3 => Ok((count, Size3D { width: side(0), height: side(1), depth: side(2) })),
        _ => Err(expected("one to three sides", given)),
    }
}
