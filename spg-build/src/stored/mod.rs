//! A compiled file as the cache and a prebuilt file both keep it: as JSON, with its code apart.
//!
//! Later releases must read a prebuilt file. So a field that is added here or in an interface needs a default.

mod inputs;
mod relocate;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spg_abi::{Code, Constant, Interface, Language};

pub(crate) use self::inputs::{Input, Roots, SystemHeader, record};
pub(crate) use self::relocate::{Relocation, without_folders};
use crate::compiled::{Compiled, Entry};
use crate::numeric::NumericConstant;

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    language: Language,
    /// Each with the index of its code.
    interfaces: Vec<(Interface, usize)>,
    constants: Vec<Constant>,
    numbers: Vec<NumericConstant>,
    warnings: Vec<String>,
    bindings: String,
    left_out: Vec<String>,
    codes: Vec<CodeLengths>,
}

#[derive(Serialize, Deserialize)]
enum CodeLengths {
    Cuda { binary: usize, architectures: Vec<u32>, ptx: usize, newer_ptx: Vec<usize> },
    Spirv(usize),
}

impl Stored {
    /// Appends its code to `code_bytes`.
    pub(crate) fn new(compiled: &Compiled, code_bytes: &mut Vec<u8>) -> Self {
        let (codes, indices) = compiled.codes();
        let mut append = |bytes: &[u8]| {
            code_bytes.extend_from_slice(bytes);
            bytes.len()
        };
        let codes = codes.into_iter().map(|code| match &**code {
            Code::Cuda { binary, architectures, ptx, newer_ptx } => CodeLengths::Cuda {
                binary: append(binary),
                architectures: architectures.to_vec(),
                ptx: append(ptx.as_bytes()),
                newer_ptx: newer_ptx.iter().map(|ptx| append(ptx.as_bytes())).collect(),
            },
            Code::Spirv(words) => CodeLengths::Spirv(append(words)),
        });
        Self {
            language: compiled.language,
            interfaces: compiled.entries.iter().map(|entry| entry.interface.clone()).zip(indices).collect(),
            constants: compiled.constants.clone(),
            numbers: compiled.numbers.clone(),
            warnings: compiled.warnings.clone(),
            bindings: compiled.bindings.clone(),
            left_out: compiled.left_out.clone(),
            codes: codes.collect(),
        }
    }

    /// Takes its code from the start of `code_bytes`. The result has no dependencies yet. `None` if it is damaged.
    pub(crate) fn into_compiled(self, code_bytes: &mut &[u8]) -> Option<Compiled> {
        let mut take = |length: usize| code_bytes.split_off(..length).map(<[u8]>::to_vec);
        let text = |bytes| Some(String::from_utf8(bytes).ok()?.into());
        let mut codes = Vec::new();
        for lengths in self.codes {
            codes.push(Arc::new(match lengths {
                CodeLengths::Cuda { binary, architectures, ptx, newer_ptx } => Code::Cuda {
                    binary: take(binary)?.into(),
                    architectures: architectures.into(),
                    ptx: text(take(ptx)?)?,
                    newer_ptx: newer_ptx.into_iter().map(|ptx| text(take(ptx)?)).collect::<Option<_>>()?,
                },
                CodeLengths::Spirv(words) => Code::Spirv(take(words)?.into()),
            }));
        }
        let entry = |(interface, code): (Interface, usize)| Some(Entry { interface, code: codes.get(code).cloned()? });
        Some(Compiled {
            entries: self.interfaces.into_iter().map(entry).collect::<Option<_>>()?,
            constants: self.constants,
            numbers: self.numbers,
            warnings: self.warnings,
            bindings: self.bindings,
            left_out: self.left_out,
            ..Compiled::new(self.language)
        })
    }
}

/// The first line, and all that follows it.
pub(crate) fn split_line(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = bytes.iter().position(|&byte| byte == b'\n')?;
    Some((&bytes[..end], &bytes[end + 1..]))
}
