//! PTX, cubins and fatbins, as far as they describe themselves.

mod cubin;
mod fatbin;

use std::sync::Arc;

use spg_abi::{Code, Interface, Language, Location};

use self::cubin::Cubin;
use self::fatbin::Fatbin;
use super::{body, ptx};
use crate::compiled::{Compiled, Entry};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::source::SourceKind;
use crate::text;

pub(super) fn load(job: &Job) -> Result<Compiled> {
    let bytes = std::fs::read(job.source).map_err(|cause| Error::io("read", job.source, cause))?;
    let location = Location { file: job.source.display().to_string(), line: 0 };
    let damaged = || {
        let kind = job.kind.extension();
        Error::new(format!("{location} is not a {kind}, or is damaged")).help(format!("make it with `nvcc -{kind}`"))
    };
    let (binary, cubins, text) = match job.kind {
        SourceKind::Ptx => (Vec::new(), Vec::new(), bytes),
        _ if Fatbin::starts(&bytes) => {
            let Fatbin { cubins, ptx } = Fatbin::parse(&bytes).ok_or_else(damaged)?;
            (bytes, cubins, ptx)
        }
        _ => (bytes.clone(), vec![bytes], Vec::new()),
    };
    let cubins: Option<Vec<Cubin>> = cubins.iter().map(|cubin| Cubin::parse(cubin, &location)).collect();
    let cubins = cubins.ok_or_else(damaged)?;
    // The driver takes only ASCII, even in comments, and stops at a zero.
    let text = text::decode(&text).trim_end_matches('\0').replace(|letter: char| !letter.is_ascii(), "?");

    let architectures: Vec<u32> = cubins.iter().map(|cubin| cubin.architecture).collect();
    let mut kernels = match cubins.into_iter().next() {
        Some(cubin) if text.is_empty() => cubin.kernels,
        _ => kernels_of_ptx(job, &text)?,
    };
    kernels.retain(|kernel| !ptx::Name::of(&kernel.symbol).is_from_library());
    ptx::name_overloads(&mut kernels);
    let code = Arc::new(Code::Cuda {
        binary: binary.into(),
        architectures: architectures.into(),
        ptx: text.into(),
        newer_ptx: Vec::new().into(),
    });
    let entries = kernels.into_iter().map(|interface| Entry { interface, code: Arc::clone(&code) }).collect();
    Ok(Compiled { entries, ..Compiled::new(Language::Cuda) })
}

fn kernels_of_ptx(job: &Job, text: &str) -> Result<Vec<Interface>> {
    let module = ptx::parse(job, text)?;
    let describe = |kernel| {
        let mut interface = ptx::bare_interface(job, &module, kernel);
        body::apply(&mut interface, &[&module]);
        interface
    };
    Ok(module.entries().map(describe).collect())
}
