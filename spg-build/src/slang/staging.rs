//! slangc refuses a file with a Latin-1 comment or an extension in capitals, so it is shown clean copies of those.

use std::path::{Component, Path, PathBuf};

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
        let mut staging =
            Self { files: vec![job.source.to_owned()], copies: Vec::new(), mirror: job.scratch.join("src") };
        let mut contents = Vec::new();
        while let Some(file) = staging.files.get(contents.len()).cloned() {
            let bytes = std::fs::read(&file).map_err(|cause| Error::io("read", &file, cause))?;
            let folders = [paths::folder_of(&file), paths::folder_of(job.source)];
            let folders: Vec<&Path> =
                folders.into_iter().chain(job.options.include_paths.iter().map(|it| &**it)).collect();
            let text = if is_text(&file) { text::decode(&bytes) } else { String::new() };
            for name in mentioned_files(&text) {
                let found = folders.iter().map(|folder| paths::absolute(&folder.join(&name))).find(|it| it.is_file());
                staging.files.extend(found.filter(|found| !staging.files.contains(found)));
            }
            contents.push(bytes);
        }
        let is_clean = |(file, bytes): (&PathBuf, &Vec<u8>)| !is_text(file) || str::from_utf8(bytes).is_ok();
        if job.source.extension() == Some(job.kind.extension().as_ref())
            && staging.files.iter().zip(&contents).all(is_clean)
        {
            return Ok(staging);
        }
        staging.copies = staging.files.iter().map(|file| staging.mirrored(file)).collect();
        staging.copies[0].set_extension(job.kind.extension());
        for (copy, bytes) in staging.copies.iter().zip(contents) {
            let bytes = if is_text(copy) { text::decode(&bytes).into_bytes() } else { bytes };
            paths::write_atomically(copy, &bytes).map_err(|cause| Error::io("write", copy, cause))?;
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
        copied.chain([paths::folder_of(job.source).to_owned()]).chain(folders).collect()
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

fn is_text(path: &Path) -> bool {
    SourceKind::of(path) != Some(SourceKind::SlangModule)
}

/// The relative paths that the `import`, `__include` and `#include` lines of `text` could mean.
fn mentioned_files(text: &str) -> Vec<String> {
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
        names.extend(
            stems.iter().flat_map(|stem| ["", ".slang", ".slang-module"].map(|ending| format!("{stem}{ending}"))),
        );
    }
    names
}
