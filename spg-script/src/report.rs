//! Problems, shown with the script's line and the kernel's.

use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use spg_abi::Location;
use spg_abi::rules::{Caller, Severity, Violation};
pub(crate) use spg_runtime::raw::checking::list;
use spg_runtime::{Error, ErrorKind};

use crate::limits::{Limit, Limits};
use crate::log::{Level, Log};
use crate::source::Source;

/// More errors than this in one launch are counted, not shown.
const MAX_SHOWN: usize = 20;
/// The characters of a source line that are shown.
const MAX_LINE: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub(crate) severity: Severity,
    kind: ErrorKind,
    title: String,
    /// What tells it from other warnings of its line, where the title holds sizes that may change.
    key: Option<String>,
    /// The script's line, or 0.
    pub(crate) line: u32,
    /// The kernel's side of it: where it is declared, and as what.
    declaration: Option<Box<(Location, String)>>,
    notes: Vec<String>,
    help: Option<String>,
}

impl Problem {
    pub(crate) fn error(line: u32, title: impl Into<String>) -> Self {
        let (severity, kind) = (Severity::Error, ErrorKind::Script);
        Self { severity, kind, title: title.into(), key: None, line, declaration: None, notes: Vec::new(), help: None }
    }

    pub(crate) fn warning(line: u32, title: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(line, title) }
    }

    /// A breach of the rule book by `subject`, which matters as much as the book says.
    pub(crate) fn violation(line: u32, subject: &str, violation: Violation) -> Self {
        let Violation { rule, expected, found, fix } = violation;
        let problem = Self::error(line, format!("{subject}: expected {expected}, but got {found}")).help(fix);
        Self { severity: rule.severity(Caller::Script), key: Some(format!("{subject} {rule:?}")), ..problem }
    }

    pub(crate) fn limit(line: u32, limits: &Limits, limit: Limit) -> Self {
        let (title, help) = limits.explain(limit);
        Self { kind: ErrorKind::Limit, ..Self::error(line, title).help(help) }
    }

    /// What a device refused.
    pub(crate) fn refusal(line: u32, error: &Error) -> Self {
        Self { kind: error.kind(), help: error.help().map(str::to_owned), ..Self::error(line, error.message()) }
    }

    pub(crate) fn declared(self, location: &Location, declaration: &str) -> Self {
        Self { declaration: Some(Box::new((location.clone(), declaration.to_owned()))), ..self }
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Tells it to the log, the first time that it comes up.
    pub(crate) fn warn(&self, script: &Source, log: &Log) {
        let key = format!("{} {}", self.line, self.key.as_ref().unwrap_or(&self.title));
        log.say_once(Level::Warning, key, || self.render(script));
    }

    /// Its text without the leading level, which whoever prints it adds.
    fn render(&self, script: &Source) -> String {
        use annotate_snippets::Level;
        let mut group = Group::with_title(Level::ERROR.no_name().primary_title(&self.title));
        let mut notes = self.notes.clone();
        match excerpt(script, self.line, "", AnnotationKind::Primary, None) {
            Some(snippet) => group = group.element(snippet),
            None => group = group.element(annotate_snippets::Origin::path(script.path.display().to_string())),
        }
        if let Some((location, declaration)) = self.declaration.as_deref() {
            let kernel = Source::read(Path::new(&location.file)).ok();
            let label = Some("declared here");
            match kernel.and_then(|it| excerpt(&it, location.line, declaration, AnnotationKind::Context, label)) {
                Some(snippet) => group = group.element(snippet),
                None if location.file.is_empty() => notes.insert(0, format!("the kernel declares `{declaration}`")),
                None => notes.insert(0, format!("{location} declares `{declaration}`")),
            }
        }
        let notes = notes.into_iter().map(|note| Level::NOTE.message(note));
        let group = group.elements(notes).elements(self.help.iter().map(|help| Level::HELP.message(help)));
        Renderer::plain().term_width(MAX_LINE + 20).render(&[group])
    }
}

/// One error that tells all of `problems`.
pub(crate) fn failure(script: &Source, problems: &[Problem]) -> Error {
    let mut shown = problems[..problems.len().min(MAX_SHOWN)].to_vec();
    // The help that ends the text is the error's own.
    let help = shown.last_mut().filter(|_| problems.len() <= MAX_SHOWN).and_then(|last| last.help.take());
    let mut text = shown.iter().map(|problem| problem.render(script)).collect::<Vec<_>>().join("\n\nerror: ");
    if problems.len() > MAX_SHOWN {
        text += &format!("\n\nand {} more errors", problems.len() - MAX_SHOWN);
    }
    let (kind, line) = problems.first().map_or((ErrorKind::Script, 0), |problem| (problem.kind, problem.line));
    let error = Error::new(kind, text).at(Location { file: script.path.display().to_string(), line });
    help.into_iter().fold(error, Error::with_help)
}

/// One line, with `wanted` marked if it is there, and otherwise all of its code.
fn excerpt(
    source: &Source,
    number: u32,
    wanted: &str,
    kind: AnnotationKind,
    label: Option<&'static str>,
) -> Option<Snippet<'static, annotate_snippets::Annotation<'static>>> {
    let line: String = source.line(number)?.chars().take(MAX_LINE).collect();
    let span = match line.find(wanted).filter(|_| !wanted.is_empty()) {
        Some(start) => start..start + wanted.len(),
        None => code_span(&line),
    };
    let snippet = Snippet::source(line).line_start(number as usize).path(source.path.display().to_string());
    Some(snippet.annotation(kind.span(span).label(label)))
}

fn code_span(line: &str) -> Range<usize> {
    let end = line.split(" --").next().unwrap_or(line).trim_end().len();
    (line.len() - line.trim_start().len()).min(end)..end
}

/// The known name that is most like `name`.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(100).flat_map(char::to_lowercase).collect();
    known.into_iter().min_by_key(|known| strsim::osa_distance(&name, &known.to_lowercase()))
}

/// Whether one name looks like a slip of the hand for the other.
pub(crate) fn are_alike(a: &str, b: &str) -> bool {
    strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= a.len().min(b.len()) / 4
}
