//! The C and C++ headers that nvcc puts before every file, and keeping them out of a kernel's way.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::options::variable;
use crate::process::Finished;
use crate::{paths, toolchain};

/// Stands before glibc's header of this name. glibc 2.41 and 2.42 declare functions that older toolkits declare too,
/// with another exception specification.
pub(super) const MATHCALLS: (&str, &str) = ("bits/mathcalls.h", include_str!("mathcalls.h"));

/// How the front end words a second declaration of a name.
const CLASHES: [&str; 8] = [
    "redeclaration",
    "declaration is incompatible",
    "has already been",
    "has \"C\" linkage",
    "cannot overload",
    "cannot be overloaded",
    "incompatible with previous",
    "was previously declared",
];

/// Names that `<cstdlib>` undefines as macros, and then wants to find.
const NEEDED_BY_CSTDLIB: [&str; 8] = ["abort", "div", "exit", "getenv", "ldiv", "rand", "srand", "system"];

/// Where nvcc's C++ compiler looks for `<headers>`, in order.
pub(super) fn search_path() -> &'static [PathBuf] {
    static FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();
    FOLDERS.get_or_init(|| {
        let compiler = toolchain::host_compiler().ok().filter(|_| cfg!(unix));
        let asked = compiler.and_then(|it| Finished::ask(Command::new(it).args(["-xc++", "-E", "-v", "-"])).ok());
        let text = asked.map(|finished| finished.text).unwrap_or_default();
        let listed = text.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        listed.map_while(|line| line.strip_prefix(' ')).map(|folder| paths::absolute(folder.as_ref())).collect()
    })
}

/// Those folders that the compiler has by itself, not from the environment.
pub(super) fn system_folders() -> Vec<&'static Path> {
    let lists = ["CPATH", "CPLUS_INCLUDE_PATH"].map(variable);
    let added: Vec<_> = lists.iter().flatten().flat_map(std::env::split_paths).map(|it| paths::absolute(&it)).collect();
    search_path().iter().filter(|folder| !added.contains(folder)).map(PathBuf::as_path).collect()
}

/// Names such as `time` or `M_PI` that a kernel declares for itself, as it may with NVRTC, which has no host headers.
#[derive(Clone, Default)]
pub(super) struct OwnNames {
    /// The headers declare these under other names.
    declared: BTreeSet<String>,
    macros: BTreeSet<String>,
}

impl OwnNames {
    /// Adds the names that the front end's errors are about, and tells whether any is new.
    pub(super) fn learn(&mut self, printed: &str) -> bool {
        let known = self.declared.len() + self.macros.len();
        let lines: Vec<&str> = printed.lines().collect();
        for [heading, code, caret] in lines.array_windows() {
            let Some((place, message)) = heading.split_once("): error: ") else { continue };
            if message.starts_with("expected an identifier") {
                self.macros.extend(declared_macros(place));
            } else if CLASHES.iter().any(|words| message.contains(words)) {
                self.declared.extend(word_above(caret, code));
            }
        }
        self.declared.len() + self.macros.len() > known
    }

    /// What goes before the headers.
    pub(super) fn hide(&self) -> String {
        let hide = |name: &String| {
            // A function or variable may have the name of a struct.
            let stand_in = NEEDED_BY_CSTDLIB.contains(&name.as_str()).then(|| format!("struct {name};\n"));
            format!("{}#define {name} spg_host_{name}\n", stand_in.unwrap_or_default())
        };
        self.declared.iter().map(hide).collect()
    }

    /// What goes between the headers and the kernel.
    pub(super) fn release(&self) -> String {
        self.declared.union(&self.macros).map(|name| format!("#undef {name}\n")).collect()
    }
}

fn is_word(letter: char) -> bool {
    letter == '_' || letter.is_ascii_alphanumeric()
}

/// The name that a `^` points to, unless it is one of those that belong to the compiler.
fn word_above(caret: &str, code: &str) -> Option<String> {
    let word: String = code.chars().skip(caret.find('^')?).take_while(|&letter| is_word(letter)).collect();
    word.starts_with(|first: char| first.is_ascii_alphabetic()).then_some(word)
}

/// The names in capitals that are given a value at `place`, which is `file(line`. The message shows them expanded.
fn declared_macros(place: &str) -> Vec<String> {
    let read = |(file, line): (&str, &str)| {
        let bytes = std::fs::read(file).ok()?;
        String::from_utf8_lossy(&bytes).lines().nth(line.parse::<usize>().ok()?.checked_sub(1)?).map(str::to_owned)
    };
    let line = place.rsplit_once('(').and_then(read).unwrap_or_default();
    let before_values = line.match_indices(['=', '[', '{']).map(|(at, _)| line[..at].trim_end());
    let names = before_values.filter_map(|before| before.rsplit(|letter| !is_word(letter)).next());
    names.filter(|name| name.starts_with(|first: char| first.is_ascii_uppercase())).map(str::to_owned).collect()
}
