//! slangc refuses a file with a Latin-1 comment or an extension in capitals, so it is shown clean copies of those.
//! A shader that traces rays is always copied, since each of its modules must import spg's own.

use std::path::{Component, Path, PathBuf};

use super::{rays, source};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::source::SourceKind;
use crate::{paths, text};

/// Where slangc reads a shader and what it imports.
pub(super) struct Staging {
    /// The shader, then every file that its text seems to import or include.
    pub(super) files: Vec<PathBuf>,
    /// The copy of each, if any had to be copied.
    copies: Vec<PathBuf>,
    mirror: PathBuf,
}

impl Staging {
    pub(super) fn new(job: &Job) -> Result<Self> {
        Self::stage(job, None)
    }

    /// With spg's ray tracing in place of the built-in one, and with `addition` after the shader.
    pub(super) fn for_rays(job: &Job, addition: &str) -> Result<Self> {
        let mut staging = Self::stage(job, Some(addition))?;
        for (name, text) in rays::MODULE {
            let copy = staging.mirror.join(name);
            write(&copy, text.as_bytes())?;
            staging.files.push(name.into());
            staging.copies.push(copy);
        }
        Ok(staging)
    }

    fn stage(job: &Job, for_rays: Option<&str>) -> Result<Self> {
        let mirror = job.scratch.join(if for_rays.is_some() { "rays" } else { "src" });
        let mut staging = Self { files: vec![job.source.to_owned()], copies: Vec::new(), mirror };
        let (mut contents, mut pasted) = (Vec::new(), Vec::new());
        let mut has_queries = false;
        while let Some(file) = staging.files.get(contents.len()).cloned() {
            let bytes = std::fs::read(&file).map_err(|cause| Error::io("read", &file, cause))?;
            let folders = [paths::folder_of(&file), paths::folder_of(job.source)];
            let folders: Vec<&Path> =
                folders.into_iter().chain(job.options.include_paths.iter().map(|it| &**it)).collect();
            let text = if is_text(&file) { text::decode(&bytes) } else { String::new() };
            has_queries |= text.contains("RayQuery");
            for (name, is_pasted) in mentioned_files(&text) {
                let found = folders.iter().map(|folder| paths::absolute(&folder.join(&name))).find(|it| it.is_file());
                pasted.extend(found.clone().filter(|_| is_pasted));
                staging.files.extend(found.filter(|found| !staging.files.contains(found)));
            }
            contents.push(bytes);
        }
        let is_clean = |(file, bytes): (&PathBuf, &Vec<u8>)| !is_text(file) || str::from_utf8(bytes).is_ok();
        if for_rays.is_none()
            && job.source.extension() == Some(job.kind.extension().as_ref())
            && staging.files.iter().zip(&contents).all(is_clean)
        {
            return Ok(staging);
        }
        staging.copies = staging.files.iter().map(|file| staging.mirrored(file)).collect();
        staging.copies[0].set_extension(job.kind.extension());
        for ((file, copy), bytes) in staging.files.iter().zip(&staging.copies).zip(contents) {
            let decoded = || text::decode(&bytes);
            let contents = match for_rays {
                _ if !is_text(copy) => bytes,
                None => decoded().into_bytes(),
                Some(addition) => {
                    // These come last, so that lines keep their numbers.
                    let import = if pasted.contains(file) && file != job.source { "" } else { "import spg_rays;" };
                    let addition = if file == job.source { addition } else { "" };
                    let text = if has_queries { source::inline_mutators(&decoded()) } else { decoded() };
                    format!("{text}\n\n{import}\n{addition}").into_bytes()
                }
            };
            write(copy, &contents)?;
        }
        Ok(staging)
    }

    fn mirrored(&self, path: &Path) -> PathBuf {
        self.mirror.join(path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }

    pub(super) fn source(&self) -> &Path {
        self.copies.first().unwrap_or(&self.files[0])
    }

    /// The copies come first. The originals follow, for files that only a macro names.
    pub(super) fn search_path(&self, job: &Job) -> Vec<PathBuf> {
        let folders = job.options.include_paths.iter().cloned();
        if self.copies.is_empty() {
            return folders.collect();
        }
        let copied = folders.clone().map(|folder| self.mirrored(&folder));
        copied.chain([self.mirror.clone(), paths::folder_of(job.source).to_owned()]).chain(folders).collect()
    }

    /// The user's file of which `path` may be a copy.
    pub(super) fn restore(&self, path: &Path) -> PathBuf {
        self.copies.iter().position(|copy| copy == path).map_or(path, |index| &self.files[index]).to_owned()
    }

    /// A message with the user's files in place of their copies.
    pub(super) fn restore_text(&self, text: &str) -> String {
        let restore = |text: String, (copy, file): (&PathBuf, &PathBuf)| {
            text.replace(&copy.display().to_string(), &file.display().to_string())
        };
        self.copies.iter().zip(&self.files).fold(text.to_owned(), restore)
    }
}

fn write(copy: &Path, bytes: &[u8]) -> Result<()> {
    paths::write_atomically(copy, bytes).map_err(|cause| Error::io("write", copy, cause))
}

fn is_text(path: &Path) -> bool {
    SourceKind::of(path) != Some(SourceKind::SlangModule)
}

/// The relative paths that the `import`, `__include` and `#include` lines of `text` could mean, each with whether
/// it is the last kind.
fn mentioned_files(text: &str) -> Vec<(String, bool)> {
    let mut names = Vec::new();
    for statement in text.split(['\n', ';']) {
        let statement = statement.trim_start().trim_start_matches("__exported").trim_start_matches(['#', ' ', '\t']);
        let Some(rest) = ["import", "__include", "include"].iter().find_map(|word| statement.strip_prefix(word)) else {
            continue;
        };
        let stems = match rest.split(['"', '<', '>']).nth(1) {
            Some(quoted) => vec![quoted.to_owned()],
            None => vec![rest.trim().replace('.', "/"), rest.trim().replace('.', "/").replace('_', "-")],
        };
        let paths = stems.iter().flat_map(|stem| ["", ".slang", ".slang-module"].map(|end| format!("{stem}{end}")));
        names.extend(paths.map(|path| (path, statement.starts_with("include"))));
    }
    names
}
