//! One result as a file: a line with the digest of the rest, a line of JSON, then the code.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use spg_abi::{Code, Constant, Interface, Language};

use super::inputs::{Input, SystemHeader};
use super::relocate;
use crate::compiled::{self, Compiled};
use crate::digest::digest;
use crate::numeric::NumericConstant;

/// What must be the same for a result to be used again.
#[derive(Serialize, Deserialize)]
pub(super) struct Stamp {
    pub(super) compiler: String,
    pub(super) inputs: Vec<Input>,
    /// They belong to the machine as its compilers do, so they count only where there is a compiler.
    pub(super) system_headers: Vec<SystemHeader>,
}

impl Stamp {
    /// The name of its entry, which is the same wherever the sources are.
    pub(super) fn name(&self) -> String {
        let state: Vec<_> = self.inputs.iter().map(|input| (input.root, &input.path, &input.digest)).collect();
        digest(format!("{:?} {state:?} {:?}", self.compiler, self.system_headers).as_bytes())
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry<'a> {
    pub(super) stamp: Stamp,
    language: Language,
    /// Each with the index of its code.
    interfaces: Vec<(Interface, usize)>,
    constants: Vec<Constant>,
    numbers: Vec<NumericConstant>,
    warnings: Vec<String>,
    bindings: String,
    left_out: Vec<String>,
    codes: Vec<CodeLengths>,
    #[serde(skip)]
    code_bytes: &'a [u8],
}

#[derive(Serialize, Deserialize)]
enum CodeLengths {
    Cuda { binary: usize, architectures: Vec<u32>, ptx: usize, newer_ptx: Vec<usize> },
    Spirv(usize),
}

impl<'a> Entry<'a> {
    /// `None` if a path is not Unicode.
    pub(super) fn write(stamp: Stamp, compiled: &Compiled) -> Option<Vec<u8>> {
        let (codes, indices) = compiled.codes();
        let mut code_bytes = Vec::new();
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
        let entry = Entry {
            stamp,
            language: compiled.language,
            interfaces: compiled.entries.iter().map(|entry| entry.interface.clone()).zip(indices).collect(),
            constants: compiled.constants.clone(),
            numbers: compiled.numbers.clone(),
            warnings: compiled.warnings.clone(),
            bindings: compiled.bindings.clone(),
            left_out: compiled.left_out.clone(),
            codes: codes.collect(),
            code_bytes: &[],
        };
        let body = [serde_json::to_vec(&entry).ok()?, code_bytes].join(&b'\n');
        Some([digest(&body).into_bytes(), body].join(&b'\n'))
    }

    /// `None` if the file is damaged in any way.
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (_, body) = split_line(bytes).filter(|(expected, body)| *expected == digest(body).as_bytes())?;
        let (json, code_bytes) = split_line(body)?;
        Some(Self { code_bytes, ..serde_json::from_slice(json).ok()? })
    }

    /// `moves` has the old and the new path of each file that was read.
    pub(super) fn into_compiled(mut self, moves: &[(PathBuf, PathBuf)]) -> Option<Compiled> {
        let relocation = relocate::Relocation::new(moves);
        let mut take = |length: usize| self.code_bytes.split_off(..length).map(<[u8]>::to_vec);
        let text = |bytes| Some(relocation.ptx(String::from_utf8(bytes).ok()?).into());
        let mut codes = Vec::new();
        for lengths in self.codes {
            codes.push(Arc::new(match lengths {
                CodeLengths::Cuda { binary, architectures, ptx, newer_ptx } => Code::Cuda {
                    binary: take(binary)?.into(),
                    architectures: architectures.into(),
                    ptx: text(take(ptx)?)?,
                    newer_ptx: newer_ptx.into_iter().map(|ptx| text(take(ptx)?)).collect::<Option<_>>()?,
                },
                CodeLengths::Spirv(words) => Code::Spirv(relocation.spirv(take(words)?)?.into()),
            }));
        }
        let entry = |(interface, code): (Interface, usize)| {
            Some(compiled::Entry { interface: relocation.locations(interface)?, code: codes.get(code).cloned()? })
        };
        Some(Compiled {
            language: self.language,
            entries: self.interfaces.into_iter().map(entry).collect::<Option<_>>()?,
            constants: relocation.locations(self.constants)?,
            numbers: relocation.locations(self.numbers)?,
            dependencies: moves.iter().map(|(_, new)| new.clone()).collect(),
            system_headers: self.stamp.system_headers.into_iter().map(|header| header.path).collect(),
            warnings: self.warnings.iter().map(|warning| relocation.text(warning)).collect(),
            bindings: self.bindings,
            left_out: self.left_out,
        })
    }
}

fn split_line(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let end = bytes.iter().position(|&byte| byte == b'\n')?;
    Some((&bytes[..end], &bytes[end + 1..]))
}
