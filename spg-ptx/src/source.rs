//! From instructions back to the source they were compiled from.

use std::fmt;

use crate::{Function, Instruction, Module};

/// An index into [`Function::locations`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocationId(pub(crate) u32);

impl LocationId {
    /// The index.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A `.loc` directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// A key of [`Module::files`].
    pub file: u32,
    /// The line from 1, or 0 for code of the compiler's own.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// The call that this code was inlined into. It always has a lower index.
    pub inlined_at: Option<LocationId>,
}

/// A place in a source file. It displays as `path:line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position<'a> {
    /// The path as the compiler saw it.
    pub path: &'a str,
    /// The line, from 1.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl<'a> Position<'a> {
    /// The last part of the path.
    pub fn file_name(&self) -> &'a str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Whether the path looks like a header of the CUDA toolkit or of the system.
    pub fn is_in_toolkit(&self) -> bool {
        let path = self.path.replace('\\', "/").replace("//", "/");
        let marks =
            ["/bin/../include/", "/bin/../targets/", "/include/cccl/", "/include/c++/", "/NVIDIA GPU Computing"];
        let roots = ["/usr/include/", "/usr/local/cuda", "/usr/lib/", "/opt/cuda/"];
        marks.iter().any(|mark| path.contains(mark)) || roots.iter().any(|root| path.starts_with(root))
    }
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

impl Module {
    /// Where an instruction of `function` came from, then each call that it was inlined into, innermost first.
    pub fn positions<'a>(
        &'a self,
        function: &'a Function,
        instruction: &Instruction,
    ) -> impl Iterator<Item = Position<'a>> + use<'a> {
        let location = |id: Option<LocationId>| function.locations.get(id?.index());
        std::iter::successors(location(instruction.location), move |inner| location(inner.inlined_at)).filter_map(
            |at| {
                let path = self.files.get(&at.file).filter(|_| at.line != 0)?;
                Some(Position { path, line: at.line, column: at.column })
            },
        )
    }

    /// The innermost position outside the toolkit's headers, or failing that the outermost.
    pub fn user_position<'a>(&'a self, function: &'a Function, instruction: &Instruction) -> Option<Position<'a>> {
        let positions = || self.positions(function, instruction);
        positions().find(|position| !position.is_in_toolkit()).or_else(|| positions().last())
    }
}
