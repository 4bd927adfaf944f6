//! Compiled kernels.

use std::borrow::Cow;

/// Compiled code: borrowed when a build embedded it, owned when it was compiled at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    /// All kernels of one CUDA file.
    Cuda {
        /// A fatbin or cubin, tried first on a GPU. Empty if there is only PTX.
        binary: Cow<'static, [u8]>,
        /// The architectures that `binary` has machine code for, such as 90.
        architectures: Cow<'static, [u32]>,
        /// What the simulator runs, and what the driver compiles if `binary` does not fit. Empty if there is none.
        ptx: Cow<'static, str>,
        /// PTX for later architectures, oldest first, where their machine code was made from other PTX. It goes before `ptx`.
        newer_ptx: Cow<'static, [Cow<'static, str>]>,
    },
    /// A SPIR-V module as the compiler wrote it; the back end adapts it to each device and set of formats.
    Spirv(Cow<'static, [u8]>),
}

impl Code {
    /// CUDA code that is PTX alone.
    pub fn from_ptx(ptx: impl Into<Cow<'static, str>>) -> Self {
        let (binary, architectures, newer_ptx) = Default::default();
        Self::Cuda { binary, architectures, ptx: ptx.into(), newer_ptx }
    }
}
