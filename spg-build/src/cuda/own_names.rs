//! Names such as `time` or `M_PI` that a kernel declares for itself, as it may with NVRTC, which has no host headers.
//!
//! They are learnt from what nvcc says, and hidden from the headers in another run. A wrong guess costs only that
//! run, since its result is kept only if nvcc complains less.

use std::collections::BTreeSet;

use crate::text;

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

#[derive(Clone, Default)]
pub(super) struct OwnNames {
    /// The headers declare these under other names.
    declared: BTreeSet<String>,
    macros: BTreeSet<String>,
}

impl OwnNames {
    /// Adds the names that nvcc's messages may be about. Tells whether any is new.
    pub(super) fn learn(&mut self, printed: &str) -> bool {
        let known = self.declared.len() + self.macros.len();
        let lines: Vec<&str> = printed.lines().collect();
        for [heading, code, caret] in lines.array_windows() {
            if let Some((place, message)) = heading.split_once("): error") {
                self.learn_from_error(place, message, code);
            }
            if CLASHES.iter().any(|words| heading.contains(words)) {
                self.declared.extend(caret.find('^').and_then(|column| name_at(code.chars().skip(column))));
            }
            self.declared.extend(name_after(heading, "a __host__ function(\""));
            if heading.ends_with(" redefined") {
                self.macros.extend(name_after(heading, "warning: \"").or(name_after(heading, "warning: '")));
            }
        }
        self.declared.len() + self.macros.len() > known
    }

    /// `place` is `file(line`, and `code` is that line with its macros expanded.
    fn learn_from_error(&mut self, place: &str, message: &str, code: &str) {
        let Some((file, line)) = place.rsplit_once('(') else { return };
        let source = text::decode(&std::fs::read(file).unwrap_or_default());
        if message.starts_with(": expected ") {
            let line = line.parse::<usize>().ok().and_then(|line| source.lines().nth(line.checked_sub(1)?));
            self.macros.extend(declared_names(line.unwrap_or_default()));
        }
        // A function of the host's hides a type of the same name, which is an error only where that is used.
        let source: Vec<&str> = words(&source).collect();
        let types =
            source.array_windows().filter(|[keyword, _]| ["struct", "class", "union", "enum"].contains(keyword));
        let used = types.map(|[_, name]| *name).filter(|name| *name != "class" && words(code).any(|it| it == *name));
        self.declared.extend(used.filter_map(|name| name_at(name.chars())));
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

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_word(letter)).filter(|word| !word.is_empty())
}

/// The name that `text` starts with, unless it is one of those that belong to the compiler.
fn name_at(text: impl Iterator<Item = char>) -> Option<String> {
    let word: String = text.take_while(|&letter| is_word(letter)).collect();
    word.starts_with(|first: char| first.is_ascii_alphabetic()).then_some(word)
}

fn name_after(message: &str, mark: &str) -> Option<String> {
    name_at(message.split_once(mark)?.1.chars())
}

/// The names in a line that stand where a variable or an enumerator is declared.
fn declared_names(line: &str) -> impl Iterator<Item = String> {
    // Each part starts a declaration, or the next name in a list of them.
    let starts = line.split([',', ';', '{']).filter_map(|part| part.split(['=', '[', '}', ')', '/']).next());
    starts.filter_map(|start| name_at(start.trim_end().rsplit([' ', '\t', '*', '&']).next()?.chars()))
}
