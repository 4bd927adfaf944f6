//! A kernel with its launch script.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use spg_abi::ApiKind;
use spg_build::internal::{Compiled, Compiler, Options, SourceKind, own_interfaces};
use spg_runtime::{Error, ErrorKind, Result};

use crate::kernel::Kernel;
use crate::limits::Limits;
use crate::log::{Level, Log, Message};
use crate::lua::{Machine, Setting};
use crate::node::{RawScriptNode, Wiring};
use crate::report::{Problem, failure, list};
use crate::source::Source;

/// A compiled kernel and its Lua launch script, from which any number of nodes can be made. Clones share both.
///
/// The script runs in a sandbox. The kernel does not: it is native code, to be trusted like any program.
#[derive(Clone)]
pub struct Script {
    files: Arc<Files>,
    entry: Option<String>,
    limits: Limits,
    pub(crate) log: Log,
    /// Where the script's own messages go, if not to `log`.
    pub(crate) script_log: Option<Log>,
}

struct Files {
    kernel_path: PathBuf,
    compiled: Compiled,
    source: Arc<Source>,
    /// By the name that they were asked for.
    kernels: Mutex<HashMap<String, Arc<Kernel>>>,
}

impl Script {
    /// Reads the script, whose path is the kernel's plus `.lua`, and compiles the kernel unless the cache has it.
    ///
    /// The kernel is a `.cu`, `.ptx`, `.cubin`, `.fatbin`, `.slang`, `.slang-module` or `.spv` file.
    pub fn open(kernel: impl AsRef<Path>) -> Result<Self> {
        let kernel = kernel.as_ref();
        let compiled = compile(kernel, Options::default())?;
        let source =
            Source::read(&script_path(kernel)).map_err(|error| error.context("the kernel needs its launch script"))?;
        Ok(Self::new(kernel, compiled, source))
    }

    /// As [`open`](Self::open), with the script's text given instead of read.
    pub fn with_source(kernel: impl AsRef<Path>, script: impl AsRef<[u8]>) -> Result<Self> {
        let kernel = kernel.as_ref();
        Ok(Self::new(kernel, compile(kernel, Options::default())?, Source::new(&script_path(kernel), script.as_ref())?))
    }

    fn new(kernel: &Path, compiled: Compiled, source: Source) -> Self {
        let files =
            Files { kernel_path: kernel.to_owned(), compiled, source: Arc::new(source), kernels: Mutex::default() };
        Self { files: Arc::new(files), entry: None, limits: Limits::default(), log: Log::default(), script_log: None }
    }

    /// Chooses the entry point, and so the script's function. Needed only if the script launches several.
    #[must_use]
    pub fn entry(self, name: impl Into<String>) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Sets the sandbox's limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sends warnings, each once, and what the script logs to `sink` instead of standard error.
    #[must_use]
    pub fn log(self, sink: impl Fn(&Message) + Send + Sync + 'static) -> Self {
        Self { log: Log::new(sink), ..self }
    }

    /// The files whose change calls for opening it again: the kernel, what it includes or imports, and the script.
    pub fn dependencies(&self) -> impl Iterator<Item = &Path> {
        self.files.compiled.dependencies.iter().chain([&self.files.source.path]).map(PathBuf::as_path)
    }

    /// The API that runs the kernel.
    #[doc(hidden)]
    pub fn api(&self) -> ApiKind {
        self.files.compiled.language.default_api()
    }

    /// The same kernel with another script, without a look at the compiler's cache.
    #[doc(hidden)]
    pub fn replace_source(&self, script: impl AsRef<[u8]>) -> Result<Self> {
        let Files { kernel_path, compiled, source, .. } = &*self.files;
        let files = Self::new(kernel_path, compiled.clone(), Source::new(&source.path, script.as_ref())?).files;
        Ok(Self { files, ..self.clone() })
    }

    /// Runs the script's top level in a new Lua state, and gives the node for an untyped graph.
    #[doc(hidden)]
    pub fn raw_node(&self, wiring: Wiring) -> Result<RawScriptNode> {
        let Self { files, limits, log, script_log, .. } = self;
        let script_log = script_log.as_ref().unwrap_or(log).clone();
        let setting = Setting {
            source: files.source.clone(),
            limits: *limits,
            stage: wiring.stage.clone(),
            log: log.clone(),
            script_log,
        };
        let fail = |problem| failure(&files.source, &[problem]);
        let mut machine = Machine::load(&setting).map_err(fail)?;
        let functions = machine.functions();
        let defined: Vec<&str> = functions.iter().map(|(name, _)| name.as_str()).collect();
        let name = self.entry.as_deref().map_or_else(|| self.only_entry(&defined), Ok)?;
        let kernel = self.kernel(name)?;

        let interface = &kernel.interface;
        let spellings = [name, function_name(name), function_name(&interface.name)];
        let Some((function, lines)) =
            spellings.iter().find_map(|name| functions.iter().find(|(defined, _)| defined == name))
        else {
            let name = function_name(name);
            let problem = Problem::error(0, format!("the script has no global function `{name}` for that entry point"));
            let problem = problem.declared(&interface.location, name).note(format!("it defines {}", list(defined)));
            return Err(fail(problem.help(format!("write `function {name}(inputs, outputs)`, without `local`"))));
        };
        machine.start(function).map_err(fail)?;

        let body = interface.warnings.iter().map(|warning| format!("{}: {}", warning.location, warning.message));
        for warning in files.compiled.warnings.iter().cloned().chain(body) {
            log.say_once(Level::Warning, warning.clone(), || warning);
        }
        let is_entry = |name: &str| self.entry_names().any(|entry| function_name(entry) == name);
        let others = functions.iter().filter(|(name, other)| other != lines && is_entry(name));
        let other_entries = others.map(|(_, lines)| lines.clone()).collect();
        Ok(RawScriptNode::new(machine, setting, kernel, other_entries, wiring))
    }

    /// The entry point that is meant when none is named.
    fn only_entry<'a>(&'a self, defined: &[&'a str]) -> Result<&'a str> {
        let entries: Vec<&str> = self.entry_names().collect();
        let launched: Vec<&str> =
            entries.iter().copied().filter(|name| defined.contains(&function_name(name))).collect();
        match (&launched[..], &entries[..], defined) {
            ([only], ..) => Ok(only),
            // SPIR-V often calls its entry point `main`, and a Slang function need not be marked as one.
            ([], [_], [function]) if self.is(SourceKind::Spirv) => Ok(function),
            ([], [], [function]) => Ok(function),
            (_, [only], _) => Ok(only),
            _ => {
                Err(self.no_entry("has not exactly one entry point, so one must be named (`--entry`, `Script::entry`)"))
            }
        }
    }

    fn kernel(&self, name: &str) -> Result<Arc<Kernel>> {
        let mut kernels = self.files.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kernel) = kernels.get(name) {
            return Ok(kernel.clone());
        }
        let mut compiled = &self.files.compiled;
        let unmarked;
        if compiled.entry(name).is_none()
            && self.is(SourceKind::Slang)
            && name.chars().all(|it| it.is_alphanumeric() || it == '_')
        {
            // A function with neither `[numthreads]` nor `[shader]` is an entry point only when it is named.
            let slangc_flags = ["-entry", name, "-stage", "compute"].map(str::to_owned).into();
            unmarked = compile(&self.files.kernel_path, Options { slangc_flags, ..Options::default() });
            compiled = unmarked.as_ref().unwrap_or(compiled);
        }
        let is_bare_spirv = self.is(SourceKind::Spirv);
        let only = compiled.entries.first().filter(|_| is_bare_spirv && compiled.entries.len() == 1);
        let entry =
            compiled.entry(name).or(only).ok_or_else(|| self.no_entry(&format!("has no entry point `{name}`")))?;
        let position = compiled.entries.iter().position(|other| std::ptr::eq(other, entry));
        let own = position.and_then(|position| own_interfaces(&compiled.entries).into_iter().nth(position));
        let kernel = Arc::new(Kernel::new(entry.interface.clone(), own, entry.code.clone(), is_bare_spirv));
        kernels.insert(name.to_owned(), kernel.clone());
        Ok(kernel)
    }

    fn is(&self, kind: SourceKind) -> bool {
        SourceKind::of(&self.files.kernel_path) == Some(kind)
    }

    fn entry_names(&self) -> impl Iterator<Item = &str> {
        self.files.compiled.entries.iter().map(|entry| entry.interface.name.as_str())
    }

    fn no_entry(&self, what: &str) -> Error {
        let (path, names) = (self.files.kernel_path.display(), list(self.entry_names()));
        Error::new(ErrorKind::Script, format!("{path} {what}; it has {names}"))
    }
}

impl std::fmt::Debug for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Script")
            .field("kernel", &self.files.kernel_path)
            .field("entry", &self.entry)
            .finish_non_exhaustive()
    }
}

fn compile(kernel: &Path, options: Options) -> Result<Compiled> {
    Compiler::new(options).compile(kernel).map_err(|error| Error::new(ErrorKind::Compile, error))
}

fn script_path(kernel: &Path) -> PathBuf {
    kernel.with_added_extension("lua")
}

/// A kernel's name without its namespaces, template arguments and parameters.
fn function_name(kernel: &str) -> &str {
    let plain = kernel.split(['<', '(']).next().unwrap_or(kernel);
    plain.rsplit("::").next().unwrap_or(plain)
}
