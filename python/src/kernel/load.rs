//! Compiling a file.

use std::path::PathBuf;

use pyo3::prelude::*;
use spg::named;

use super::class::Kernel;
use super::entry::Entry;
use crate::device::{Device, api_named};
use crate::error::Result;
use crate::helpers::warn;
use crate::wait::interruptibly;

/// The options that kernels, scripts and scenes share.
#[pyclass(frozen, module = "spg._native")]
pub(crate) struct Loader {
    pub(crate) loader: named::Loader,
    pub(crate) device: Option<Py<Device>>,
}

/// What stands behind an `spg.Module`.
#[pyclass(frozen, module = "spg._native")]
pub(crate) struct Compiled {
    module: named::Module,
    device: Option<Py<Device>>,
}

#[pymethods]
impl Loader {
    #[new]
    fn new(
        include: Vec<PathBuf>,
        define: Vec<(String, String)>,
        device: Option<&Bound<'_, PyAny>>,
        slang_on: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let api = api_named(slang_on)?;
        let loader = include.into_iter().fold(named::Loader::new().slang_on(api), named::Loader::include);
        let loader = define.into_iter().fold(loader, |loader, (name, value)| loader.define(name, value));
        Ok(Self { loader, device: Device::given(device)? })
    }

    fn load(&self, py: Python<'_>, path: PathBuf) -> Result<Compiled> {
        let loader = self.loader.clone();
        let module = interruptibly(py, move || Ok(loader.load(path)?))?;
        let bodies = module.kernels().iter().flat_map(|kernel| &kernel.interface().warnings);
        let bodies = bodies.map(|warning| format!("{}: {}", warning.location, warning.message));
        module.warnings().iter().cloned().chain(bodies).try_for_each(|text| warn(py, &text))?;
        Ok(Compiled { module, device: self.device(py) })
    }
}

impl Loader {
    pub(crate) fn device(&self, py: Python<'_>) -> Option<Py<Device>> {
        self.device.as_ref().map(|device| device.clone_ref(py))
    }
}

#[pymethods]
impl Compiled {
    /// The name of each kernel in the source, and as an attribute if it can be one.
    fn names(&self) -> Vec<(&str, Option<String>)> {
        self.module.kernels().iter().map(|it| (it.name(), spg_cli::stubs::attribute(&self.module, it))).collect()
    }

    /// A generic shader is compiled now.
    fn kernel(&self, py: Python<'_>, name: String) -> Result<Kernel> {
        let module = self.module.clone();
        let kernel = interruptibly(py, move || Ok(module.kernel(&name)?))?;
        Ok(Entry::new(py, kernel, self.device.as_ref().map(|device| device.clone_ref(py))).into())
    }
}
