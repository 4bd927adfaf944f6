//! A shader on CUDA, where it is an ordinary kernel for each choice of formats and samplers.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use spg_abi::{Code, Interface, Waiting};
use spg_spirv::ptx::{self, Bound, Overrun, Parameter, Variant};

use super::device::RawDevice;
use super::indexing::add_footprint;
use super::program::{Module, Program};
use super::source::Source;
use crate::base::{DeviceKind, Error, Result};

pub(crate) struct CudaShader {
    shader: Arc<ptx::Shader>,
    kernels: Mutex<Vec<Arc<ShaderKernel>>>,
}

/// One translation, loaded.
pub(crate) struct ShaderKernel {
    bound: Vec<Bound>,
    folds_grid: bool,
    pub(crate) program: Arc<Program>,
    /// What each of the program's parameters must be given.
    pub(crate) parameters: Vec<Parameter>,
}

impl CudaShader {
    pub(super) fn new(spirv: &[u8], interface: &Interface) -> Result<Self> {
        let shader = Arc::new(ptx::Shader::new(spirv, interface).map_err(Error::of_shader)?);
        Ok(Self { shader, kernels: Mutex::default() })
    }

    /// The kernel for what a launch binds. The first launch with each choice compiles it.
    #[inline]
    pub(crate) fn kernel(&self, device: &RawDevice, bound: &[Bound], folds_grid: bool) -> Result<Arc<ShaderKernel>> {
        let mut kernels = self.kernels.lock();
        if let Some(known) = kernels.iter().find(|it| it.bound == bound && it.folds_grid == folds_grid) {
            return Ok(known.clone());
        }
        let new = Arc::new(self.load(device, bound, folds_grid)?);
        kernels.push(new.clone());
        Ok(new)
    }

    #[cold]
    fn load(&self, device: &RawDevice, bound: &[Bound], folds_grid: bool) -> Result<ShaderKernel> {
        let translate =
            |overrun| self.shader.translate(Variant { bound, folds_grid, overrun }).map_err(Error::of_shader);
        let ptx::Kernel { mut ptx, mut interface, parameters } = translate(Overrun::Reported)?;
        // Only this translation shows where the shader itself would go.
        add_footprint(&mut interface, &ptx);
        if device.info().kind() != DeviceKind::Simulator {
            ptx = translate(Overrun::Skipped)?.ptx;
        }
        let what = format!("the CUDA driver to compile `{}`; long unrolled loops slow it", interface.name);
        let _waiting = Waiting::on(what, Duration::from_secs(5));
        let loaded = device.backend().load_module(&Code::from_ptx(ptx.clone()))?;
        let program =
            Program::load(device, &Module::new(device, loaded, self.source(ptx, bound, folds_grid)), interface)?;
        Ok(ShaderKernel { bound: bound.to_vec(), folds_grid, program, parameters })
    }

    fn source(&self, ptx: String, bound: &[Bound], folds_grid: bool) -> Source {
        let (shader, bound) = (self.shader.clone(), bound.to_vec());
        let guarded = Box::new(move || {
            let variant = Variant { bound: &bound, folds_grid, overrun: Overrun::SkippedAndReported };
            shader.translate(variant).map(|kernel| kernel.ptx).map_err(Error::of_shader)
        });
        Source::Shader { ptx, guarded }
    }
}

impl Error {
    pub(crate) fn of_shader(error: spg_spirv::Error) -> Self {
        let refusal = match error {
            spg_spirv::Error::OverLimit(_) => Self::limit(&error),
            _ => Self::invalid(&error),
        };
        error.location().cloned().into_iter().fold(refusal, Self::at).with_help(error.help()).with_source(error)
    }
}
