//! One result as a file: a line with the digest of the rest, a line of JSON, then the code.

use serde::{Deserialize, Serialize};

use crate::compiled::Compiled;
use crate::digest::digest;
use crate::stored::{Input, Relocation, Roots, Stored, SystemHeader, split_line};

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
    stored: Stored,
    #[serde(skip)]
    code_bytes: &'a [u8],
}

impl<'a> Entry<'a> {
    /// `None` if a path is not Unicode.
    pub(super) fn write(stamp: Stamp, compiled: &Compiled) -> Option<Vec<u8>> {
        let mut code_bytes = Vec::new();
        let entry = Entry { stamp, stored: Stored::new(compiled, &mut code_bytes), code_bytes: &[] };
        let body = [serde_json::to_vec(&entry).ok()?, code_bytes].join(&b'\n');
        Some([digest(&body).into_bytes(), body].join(&b'\n'))
    }

    /// `None` if the file is damaged in any way.
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (_, body) = split_line(bytes).filter(|(expected, body)| *expected == digest(body).as_bytes())?;
        let (json, code_bytes) = split_line(body)?;
        Some(Self { code_bytes, ..serde_json::from_slice(json).ok()? })
    }

    /// It names the sources where they are now.
    pub(super) fn into_compiled(mut self, roots: &Roots) -> Option<Compiled> {
        let compiled = self.stored.into_compiled(&mut self.code_bytes)?;
        let system_headers = self.stamp.system_headers.into_iter().map(|header| header.path).collect();
        Relocation::to(roots, &self.stamp.inputs).apply(Compiled { system_headers, ..compiled })
    }
}
