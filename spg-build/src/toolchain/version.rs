//! A compiler's version.

use std::fmt;

/// Major, minor and patch number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub(crate) [u32; 3]);

impl Version {
    /// The version at the start of `text`. Missing numbers are zero.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let dotted = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next()?;
        let mut numbers = dotted.split('.').map_while(|number| number.parse().ok());
        Some(Self([numbers.next()?, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)]))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
