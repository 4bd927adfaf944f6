//! PTX, cubins and fatbins, as far as they describe themselves.

use std::sync::Arc;

use spg_abi::{Code, Language};

use super::{body, ptx};
use crate::compiled::{Compiled, Entry};
use crate::job::Job;
use crate::{Error, Result, paths};

pub(super) fn load(job: &Job) -> Result<Compiled> {
    let bytes = std::fs::read(job.source).map_err(|cause| Error::io("read", job.source, cause))?;
    let text = paths::decode(&bytes);
    let module = ptx::parse(job, &text)?;
    let mut kernels: Vec<_> = module.entries().map(|kernel| ptx::bare_interface(job, &module, kernel)).collect();
    kernels.iter_mut().for_each(|kernel| body::apply(kernel, &[&module]));
    let code = Arc::new(Code::Cuda { binary: Vec::new().into(), architectures: Vec::new().into(), ptx: text.into() });
    let entries = kernels.into_iter().map(|interface| Entry { interface, code: Arc::clone(&code) }).collect();
    Ok(Compiled { entries, ..Compiled::new(Language::Cuda) })
}
