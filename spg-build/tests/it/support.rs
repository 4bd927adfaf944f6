//! A folder of sources with a cache of its own.

use std::path::{Path, PathBuf};

use spg_abi::{Interface, ResourceKind, ResourceType, Type};
use spg_build::internal::{Compiled, Compiler, Options};
use spg_build::tools::Tool;

pub(crate) struct Project {
    root: tempfile::TempDir,
    pub(crate) options: Options,
}

impl Project {
    pub(crate) fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let options = Options { cache_dir: Some(root.path().join("cache")), ..Options::default() };
        Self { root, options }
    }

    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(relative)
    }

    pub(crate) fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub(crate) fn compile(&self, relative: impl AsRef<Path>) -> spg_build::Result<Compiled> {
        Compiler::new(self.options.clone()).compile(self.path(relative))
    }

    /// The error, with paths relative to the project.
    pub(crate) fn error(&self, relative: impl AsRef<Path>) -> String {
        let error = self.compile(relative).map(|compiled| compiled.warnings).unwrap_err();
        error.to_string().replace(&self.path("").display().to_string(), "")
    }

    #[cfg(unix)]
    pub(crate) fn script(&self, relative: &str, body: &str) -> PathBuf {
        // Written by another process: a file that this one has open may be busy in a child of another test.
        let (text, path) = (self.write("script.txt", format!("#!/bin/sh\n{body}\n")), self.path(relative));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        assert!(std::process::Command::new("install").args([&text, &path]).status().unwrap().success());
        path
    }

    /// A program that notes each start before it becomes `tool`.
    #[cfg(unix)]
    pub(crate) fn watched(&self, tool: Tool) -> PathBuf {
        let (log, real) = (self.path("starts"), installed(tool));
        self.script(&format!("watched/{}", tool.name()), &format!("echo \"$*\" >> {log:?}\nexec {real:?} \"$@\""))
    }

    /// The arguments of each start of a watched compiler since the last call.
    pub(crate) fn starts(&self) -> Vec<String> {
        let log = std::fs::read_to_string(self.path("starts")).unwrap_or_default();
        self.write("starts", "");
        log.lines().map(str::to_owned).collect()
    }

    /// How often nvcc's front end has run since the last call.
    pub(crate) fn front_ends(&self) -> usize {
        self.starts().iter().filter(|arguments| arguments.contains(" -ptx ")).count()
    }
}

pub(crate) fn installed(tool: Tool) -> PathBuf {
    tool.find().unwrap()
}

pub(crate) fn compile(source: &str) -> Compiled {
    let project = Project::new();
    project.write("k.cu", source);
    project.compile("k.cu").unwrap()
}

pub(crate) fn kernel<'a>(compiled: &'a Compiled, name: &str) -> &'a Interface {
    &compiled.entry(name).unwrap_or_else(|| panic!("no `{name}` among {:?}", names(compiled))).interface
}

pub(crate) fn names(compiled: &Compiled) -> Vec<&str> {
    compiled.entries.iter().map(|entry| entry.interface.name.as_str()).collect()
}

/// Each leaf as `path@offset: type`.
pub(crate) fn layout(kernel: &Interface) -> Vec<String> {
    kernel.leaves().iter().map(|leaf| format!("{}@{}: {}", leaf.path, leaf.offset, leaf.ty)).collect()
}

/// Each resource's path, with what the body does with it.
pub(crate) fn uses(kernel: &Interface) -> Vec<String> {
    let word = |known: Option<String>| known.unwrap_or_else(|| "?".into());
    let describe = |ResourceType { kind, writes, .. }: &ResourceType| {
        let access = if *writes { "written" } else { "read" };
        match kind {
            ResourceKind::TextureObject { rank, read } => {
                format!("{} {}", word(rank.map(|it| format!("{it:?}"))), word(read.map(|it| format!("{it:?}"))))
            }
            ResourceKind::SurfaceObject { rank } => format!("{} {access}", word(rank.map(|it| format!("{it:?}")))),
            _ => access.to_owned(),
        }
    };
    kernel.slots().iter().map(|slot| format!("{}: {}", slot.path, describe(&slot.ty))).collect()
}

pub(crate) fn pointee(kernel: &Interface, param: usize) -> Option<&Type> {
    match &kernel.params[param].ty {
        Type::Resource(ResourceType { kind: ResourceKind::Pointer { pointee }, .. }) => pointee.as_deref(),
        other => panic!("`{other}` is no pointer"),
    }
}

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}
