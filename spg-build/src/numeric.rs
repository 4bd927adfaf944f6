//! A file's numeric constants. Their names are found in the text, and their values are asked of the compiler.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use spg_abi::{Location, Number, Scalar};

use crate::options::Options;
use crate::text;

/// Directives after which a macro has no value if that depends on where it is used.
pub(crate) const WITHOUT_PLACES: &str = "#undef __LINE__\n#undef __COUNTER__\n";

/// A `constexpr`, a `static const`, a macro or a variant of an anonymous enum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumericConstant {
    /// Its name, with its namespaces and classes.
    pub name: String,
    /// Where it is defined. A macro from the options has no file.
    pub location: Location,
    /// Its type.
    pub scalar: Scalar,
    bytes: [u8; 8],
}

impl NumericConstant {
    /// `None` if `scalar` cannot hold the value.
    pub(crate) fn new(Candidate { name, location }: Candidate, scalar: Scalar, value: Number) -> Option<Self> {
        let mut bytes = [0; 8];
        value.write(scalar, &mut bytes).ok()?;
        Some(Self { name, location, scalar, bytes })
    }

    /// Its value.
    pub fn value(&self) -> Number {
        Number::read(self.scalar, &self.bytes)
    }

    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        (self.scalar, self.bytes) == (other.scalar, other.bytes)
    }
}

/// A name that may stand for a number.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub(crate) name: String,
    pub(crate) location: Location,
}

/// The path and text of each file that can be read.
pub(crate) fn read_all(files: &[PathBuf]) -> Vec<(String, String)> {
    let read = |path: &PathBuf| Some((path.display().to_string(), text::decode(&std::fs::read(path).ok()?)));
    files.iter().filter_map(read).collect()
}

/// The macros without parameters that `files` may define, and those of the options that they mention.
pub(crate) fn macros(files: &[(String, String)], options: &Options) -> Vec<Candidate> {
    let is_mentioned = |name: &str| files.iter().any(|(_, text)| text.split(is_gap).any(|word| word == name));
    let given = options.defines.iter().filter(|(name, _)| is_mentioned(name));
    let mut all: Vec<_> =
        given.map(|(name, _)| Candidate { name: name.clone(), location: Location::default() }).collect();
    for (file, text) in files {
        for (line, text) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
            let location = || Location { file: file.clone(), line };
            all.extend(defined_name(text).map(|name| Candidate { name: name.to_owned(), location: location() }));
        }
    }
    let mut seen = HashSet::new();
    all.retain(|candidate| seen.insert(candidate.name.clone()));
    all
}

fn is_gap(letter: char) -> bool {
    letter != '_' && !letter.is_alphanumeric()
}

fn defined_name(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")?;
    let rest = rest.strip_prefix([' ', '\t'])?.trim_start();
    // One that ends its line, such as an include guard, has no value.
    let (name, after) = rest.split_at(rest.find(is_gap)?);
    let is_name = name.starts_with(|first: char| !first.is_numeric());
    (is_name && !after.starts_with('(') && !after.trim().is_empty()).then_some(name)
}
