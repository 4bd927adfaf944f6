//! The values of a shader's numeric constants.
//!
//! slangc reflects none. So it is given an entry point that passes each to a function, and the SPIR-V shows what arrives.

use std::collections::HashSet;
use std::path::PathBuf;

use super::source;
use super::staging::Staging;
use crate::job::Job;
use crate::numeric::{self, Candidate, NumericConstant};
use crate::paths;
use crate::process::Finished;
use crate::source::SourceKind;
use crate::toolchain::Tool;

const PROBE: &str = "spg-probe.slang";
const OUTPUT: &str = "probe.spv";
const MARK: &str = "spg_macro";

/// The probe's second line. Each constant has a line of its own after it.
const HEAD: &str = "RWByteAddressBuffer spg_sink; \
    [noinline] void spg_note<spg_T : __BuiltinType>(uint spg_index, spg_T spg_value) { spg_sink.Store(0, spg_index); } \
    [noinline] void spg_note<spg_T : __EnumType>(uint spg_index, spg_T spg_value) { spg_sink.Store(0, spg_index); } \
    void spg_probe() {";
const FIRST_LINE: usize = 3;

/// The constants of the shader and of `dependencies`. What slangc gives no value is left out, so this cannot fail.
pub(crate) fn numeric_constants(job: &Job, dependencies: &[PathBuf]) -> Vec<NumericConstant> {
    let mut texts = dependencies.to_vec();
    texts.retain(|path| SourceKind::of(path) != Some(SourceKind::SlangModule));
    let files = numeric::read_all(&texts);
    let macros = numeric::macros(&files, job.options);
    let declared: Vec<_> = files.iter().flat_map(|(file, text)| source::constants(file, text)).collect();
    if macros.is_empty() && declared.is_empty() {
        return Vec::new();
    }
    let Ok(staging) = Staging::new(job) else { return Vec::new() };
    let probe = Probe { job, staging };

    let names: HashSet<&str> = declared.iter().map(|it| source::unqualified(&it.name)).collect();
    let mut asked = probe.expand(&macros);
    asked.retain(|(_, expansion)| may_be_number(expansion, &names));
    let mut seen: HashSet<String> = asked.iter().map(|(candidate, _)| candidate.name.clone()).collect();
    asked.extend(declared.iter().filter(|it| seen.insert(it.name.clone())).map(|it| (it.clone(), it.name.clone())));
    probe.evaluate(&asked)
}

/// Whether it stays within one argument, and has a number or a constant in it. slangc judges the rest.
fn may_be_number(expansion: &str, constants: &HashSet<&str>) -> bool {
    let depth = expansion.chars().try_fold(0_usize, |depth, letter| match letter {
        '(' | '[' => Some(depth + 1),
        ')' | ']' => depth.checked_sub(1),
        ';' | '{' | '}' | '"' => None,
        _ => Some(depth),
    });
    let is_value = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_digit())
            || matches!(word, "true" | "false" | "sizeof")
            || constants.contains(word)
    };
    depth == Some(0) && expansion.split(|letter: char| letter != '_' && !letter.is_alphanumeric()).any(is_value)
}

struct Probe<'a> {
    job: &'a Job<'a>,
    staging: Staging,
}

impl Probe<'_> {
    /// Each macro with its text at the end of the file. An error in a macro would not name the line that uses it.
    fn expand(&self, macros: &[Candidate]) -> Vec<(Candidate, String)> {
        if macros.is_empty() {
            return Vec::new();
        }
        let ask =
            |(index, Candidate { name, .. }): (usize, &_)| format!("{MARK} {index}\n#ifdef {name}\n{name}\n#endif\n");
        let asked: String = macros.iter().enumerate().map(ask).collect();
        let text = format!("{}{asked}{MARK} {}", numeric::WITHOUT_PLACES, macros.len());
        let printed = self.run(&text, &["-E"]).filter(|it| it.succeeded).map(|it| it.text);
        if let Some(expansions) = printed.as_deref().and_then(|text| expansions(text, macros.len())) {
            return macros.iter().cloned().zip(expansions).collect();
        }
        // One that opens another's arguments spoils the whole run.
        self.in_halves(macros, || self.run("", &["-E"]), Self::expand)
    }

    /// The values of the expressions that slangc takes.
    fn evaluate(&self, asked: &[(Candidate, String)]) -> Vec<NumericConstant> {
        let Some(finished) = Some(asked).filter(|it| !it.is_empty()).and_then(|it| self.compile(it)) else {
            return Vec::new();
        };
        if finished.succeeded {
            let code = std::fs::read(self.job.scratch.join(OUTPUT)).unwrap_or_default();
            let constant = |(index, scalar, value): (usize, _, _)| {
                NumericConstant::new(asked.get(index)?.0.clone(), scalar, value)
            };
            return spg_spirv::noted_values(&code, "spg_note").into_iter().flatten().filter_map(constant).collect();
        }
        let refused = refused_lines(&finished.text);
        let kept = asked.iter().zip(FIRST_LINE..).filter(|(_, line)| !refused.contains(line));
        let kept: Vec<_> = kept.map(|(it, _)| it.clone()).collect();
        if kept.len() < asked.len() {
            return self.evaluate(&kept);
        }
        // An internal error or a crash may name no line.
        self.in_halves(asked, || self.compile(&[]), Self::evaluate)
    }

    fn compile(&self, asked: &[(Candidate, String)]) -> Option<Finished> {
        let output = self.job.scratch.join(OUTPUT);
        let flags = ["-target", "spirv", "-O0", "-entry", "spg_probe", "-stage", "compute", "-o", output.to_str()?];
        let calls = asked.iter().enumerate().map(|(index, (_, value))| format!("spg_note({index}u, {value});\n"));
        self.run(&format!("{HEAD}\n{}}}\n", calls.collect::<String>()), &flags)
    }

    /// Asks again for each half of what spoilt a run, unless a run with none of it fails too.
    fn in_halves<T, U>(
        &self,
        asked: &[T],
        with_none: impl FnOnce() -> Option<Finished>,
        ask: fn(&Self, &[T]) -> Vec<U>,
    ) -> Vec<U> {
        if asked.len() < 2 || !with_none().is_some_and(|finished| finished.succeeded) {
            return Vec::new();
        }
        asked.chunks(asked.len().div_ceil(2)).flat_map(|half| ask(self, half)).collect()
    }

    /// Runs slangc on the shader followed by `text`.
    fn run(&self, text: &str, flags: &[&str]) -> Option<Finished> {
        let Self { job, staging } = self;
        let path = job.scratch.join(PROBE);
        std::fs::write(&path, format!("#include \"{}\"\n{text}", staging.source().file_name()?.to_str()?)).ok()?;
        let mut command = job.tool(Tool::Slangc).ok()?.command();
        command.arg(path).arg("-I").arg(paths::folder_of(staging.source()));
        command.args(staging.search_path(job).into_iter().flat_map(|folder| ["-I".into(), folder]));
        command.args(job.options.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        let mut given = job.options.slangc_flags.iter();
        while let Some(flag) = given.next() {
            match flag.as_str() {
                "-entry" | "-stage" | "-warnings-as-errors" => _ = given.next(),
                _ => _ = command.arg(flag),
            }
        }
        job.finish(command.args(flags)).ok()
    }
}

/// What follows each of `count` numbered marks, if all came out once and in order. The text is one line, among warnings.
fn expansions(printed: &str, count: usize) -> Option<Vec<String>> {
    let line = printed.lines().max_by_key(|line| line.matches(MARK).count())?;
    let mut pieces = line.split(MARK).skip(1).map(str::trim_start);
    let expansion = |index: usize| Some(pieces.next()?.strip_prefix(&format!("{index} "))?.trim().to_owned());
    let expansions = (0..count).map(expansion).collect::<Option<_>>()?;
    pieces.map(str::trim_end).eq([count.to_string()]).then_some(expansions)
}

/// The lines of the probe that have errors: `probe(3): error` or, on the line below the error, `--> probe:3:1`.
fn refused_lines(printed: &str) -> HashSet<usize> {
    let lines: Vec<&str> = printed.lines().collect();
    let place = |line: &str| {
        let (_, rest) = line.split_once(PROBE)?;
        rest.get(1..)?.split([':', ')']).next()?.parse().ok()
    };
    let errors = (0..lines.len()).filter(|&at| lines[at].contains("error"));
    errors.filter_map(|at| lines[at..].iter().take(2).find_map(|line| place(line))).collect()
}
