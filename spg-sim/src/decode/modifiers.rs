//! The modifiers of an instruction. Each is taken by the code that honours it, and any left over is refused.

use spg_ptx::{Instruction, Type};

use crate::float::Rounding;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Modifiers<'a>(Vec<&'a str>);

impl<'a> Modifiers<'a> {
    pub(super) fn of(instruction: &'a Instruction) -> Self {
        Self(instruction.modifiers().collect())
    }

    /// Takes the first modifier that `meaning` knows.
    pub(super) fn take_with<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) = self.0.iter().enumerate().find_map(|(index, word)| Some((index, meaning(word)?)))?;
        self.0.remove(index);
        Some(value)
    }

    pub(super) fn one_of(&mut self, words: &[&str]) -> Option<&'a str> {
        self.take_with(|word| words.contains(&word).then_some(word))
    }

    pub(super) fn take(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    pub(super) fn require(&mut self, words: &[&str]) -> Result<&'a str> {
        self.one_of(words).ok_or_else(unsupported)
    }

    /// Takes modifiers that cannot change a result here.
    pub(super) fn ignore(&mut self, is_harmless: fn(&str) -> bool) {
        self.0.retain(|word| !is_harmless(word));
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        self.take_with(Type::from_name).filter(|ty| ty.size() <= 8).ok_or_else(unsupported)
    }

    /// `.rn` and its kin; with the suffix `i`, `.rni` and its kin.
    pub(super) fn rounding(&mut self, suffix: &str) -> Option<Rounding> {
        self.take_with(|word| match word.strip_suffix(suffix)? {
            "rn" => Some(Rounding::Nearest),
            "rz" => Some(Rounding::Zero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    /// The number of elements: `.v4` gives 4.
    pub(super) fn vector(&mut self) -> usize {
        self.one_of(&["v2", "v4", "v8"]).and_then(|word| word[1..].parse().ok()).unwrap_or(1)
    }

    pub(super) fn finish(&self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(unsupported()) }
    }
}

/// The current instruction is not simulated. `Decoder::instruction` adds its name.
pub(super) fn unsupported() -> Error {
    Error::not_simulated("this instruction")
}
