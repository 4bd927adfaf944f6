//! One entry point, out of what slangc made.

use std::sync::Arc;

use spg_abi::Code;
use spg_spirv::reflect as spirv;

use super::slangc::{Output, Slangc};
use super::source::{Scope, Sources, unqualified};
use super::{body, reflect};
use crate::compiled::Entry;
use crate::error::Result;

#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    /// The name by which slangc is asked for it, unless the file is compiled whole.
    pub(super) chosen: Option<&'a str>,
    /// The name that slangc gives it.
    pub(super) name: &'a str,
    pub(super) written: Option<&'a Scope>,
}

impl<'a> Wanted<'a> {
    pub(super) fn named(chosen: &'a str, written: Option<&'a Scope>) -> Self {
        Self { chosen: Some(chosen), name: unqualified(chosen), written }
    }

    pub(super) fn read(self, slangc: &Slangc<'_>, sources: &Sources, output: &Output) -> Result<Entry> {
        let (job, Self { chosen, name, written }) = (slangc.job, self);
        let unreadable = |error: spg_spirv::Error| job.failure(&error.to_string()).because(error);
        let code = match sources.mentions_register {
            true => spg_spirv::separate_bindings(&output.spirv).map_err(unreadable)?,
            false => output.spirv.clone(),
        };
        let mut compiled = spirv::entry_points(&code).map_err(unreadable)?;
        let mut reflected: Vec<_> = output.reflection.entry_points.iter().collect();
        if reflected.len() > 1 {
            compiled.retain(|entry| entry.name == name);
            reflected.retain(|entry| entry.name == name);
        }
        let ([reflected], [compiled]) = (&reflected[..], &compiled[..]) else {
            return Err(job
                .failure(&format!("slangc did not give exactly one compute entry point called `{name}`"))
                .help("give each entry point a name of its own, and name at most one with `-entry`"));
        };
        let file = &job.source.display().to_string();
        let globals = &output.reflection.parameters;
        let mut interface =
            reflect::interface(&reflect::Accounts { file, globals, reflected, compiled, written, sources })?;
        if let Some(instance) = slangc.named_entry().filter(|name| name.contains('<')) {
            instance.clone_into(&mut interface.name);
        }
        if sources.mentions_wave_size {
            interface.wave_size = slangc.wave_size(chosen, name)?;
        }
        Ok(Entry { interface: body::add(interface, compiled), code: Arc::new(Code::Spirv(code.into())) })
    }
}
