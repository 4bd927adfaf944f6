//! The files that a result depends on, those that were absent included.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::options::Options;
use crate::paths;

/// The folders that inputs are relative to: the source's own, then the include paths.
pub(crate) struct Roots<'a>(Vec<&'a Path>);

impl<'a> Roots<'a> {
    pub(crate) fn new(source: &'a Path, options: &'a Options) -> Self {
        Self([paths::folder_of(source)].into_iter().chain(options.include_paths.iter().map(PathBuf::as_path)).collect())
    }

    /// The root with the shortest way to `path`, and that way.
    fn anchor(&self, path: &Path) -> (usize, PathBuf) {
        let ways = self.0.iter().map(|root| paths::relative(path, root)).enumerate();
        ways.min_by_key(|(_, way)| (way.starts_with(".."), way.components().count())).unwrap_or_default()
    }
}

/// The state that one path was in.
#[derive(Serialize, Deserialize)]
pub(crate) struct Input {
    pub(crate) root: usize,
    pub(crate) path: PathBuf,
    /// `None` if there was no such file.
    pub(crate) digest: Option<String>,
    /// Where it was, if the compiler read it.
    read_at: Option<PathBuf>,
}

impl Input {
    fn locate(&self, roots: &Roots) -> Option<PathBuf> {
        Some(paths::absolute(&roots.0.get(self.root)?.join(&self.path)))
    }

    /// What has become of it, unless it is as it was.
    pub(crate) fn change(&self, roots: &Roots) -> Option<String> {
        let Some(path) = self.locate(roots) else { return Some("an include folder is gone".into()) };
        let what = match (&self.digest, digest_of(&path)) {
            (then, now) if *then == now => return None,
            (None, _) => "is new",
            (_, None) => "is gone",
            _ => "has changed",
        };
        Some(format!("{} {what}", path.display()))
    }

    /// Where a file that the compiler read was then, and is now.
    pub(super) fn moved(&self, roots: &Roots) -> Option<(PathBuf, PathBuf)> {
        self.read_at.clone().zip(self.locate(roots))
    }

    /// Gives it a name that is the same on every machine. If the compiler read it, also gives the old and the new.
    pub(super) fn move_away(&mut self) -> Option<(PathBuf, PathBuf)> {
        self.path = paths::with_slashes(&self.path).into();
        let new = PathBuf::from(format!("<{}>/{}", self.root, self.path.display()));
        Some((std::mem::replace(self.read_at.as_mut()?, new.clone()), new))
    }
}

/// A header in one of the C++ compiler's own folders. These are many, so they are known by size and time.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SystemHeader {
    pub(crate) path: PathBuf,
    size: u64,
    pub(crate) modified: SystemTime,
}

impl SystemHeader {
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        Some(Self { path: path.to_owned(), size: file.len(), modified: file.modified().ok()? })
    }

    pub(crate) fn holds(&self) -> bool {
        Self::at(&self.path).as_ref() == Some(self)
    }
}

fn digest_of(path: &Path) -> Option<String> {
    path.is_file().then(|| std::fs::read(path).ok()).flatten().map(|bytes| digest_of_source(&bytes))
}

/// A text's line ends do not count, since Git may change them.
fn digest_of_source(bytes: &[u8]) -> String {
    if bytes.contains(&0) || !bytes.contains(&b'\r') {
        return digest(bytes);
    }
    let lines = bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    digest(&lines.collect::<Vec<_>>().join(&b'\n'))
}

/// The state of the files that were read, and of each place where a new file would be read instead.
///
/// `None` if one changed after the compiler `started`, since it may have read either text.
pub(crate) fn record(source: &Path, read: &[PathBuf], roots: &Roots, started: SystemTime) -> Option<Vec<Input>> {
    debug_assert_eq!(read.first().map(PathBuf::as_path), Some(source));
    let mut inputs = Vec::new();
    let mut places = BTreeSet::new();
    for file in read {
        let bytes = std::fs::read(file).ok()?;
        let (root, path) = roots.anchor(file);
        for name in named_files(&String::from_utf8_lossy(&bytes)) {
            places.insert((root, path.with_file_name(&name)));
            places.extend((0..roots.0.len()).map(|root| (root, PathBuf::from(&name))));
        }
        // A macro may have named it, so its own name counts too.
        if file != source {
            places.extend((0..roots.0.len()).map(|root| (root, path.clone())));
        }
        inputs.push(Input { root, path, digest: Some(digest_of_source(&bytes)), read_at: Some(file.clone()) });
    }
    for input in &inputs {
        places.remove(&(input.root, input.path.clone()));
    }
    for (root, path) in places {
        let place = Input { root, path, digest: None, read_at: None };
        inputs.push(Input { digest: digest_of(&place.locate(roots)?), ..place });
    }
    let compiling = started..=SystemTime::now();
    let modified = |input: &Input| input.locate(roots)?.metadata().ok().filter(|file| file.is_file())?.modified().ok();
    (!inputs.iter().filter_map(modified).any(|time| compiling.contains(&time))).then_some(inputs)
}

/// The files that `text` may include or import. Naming too many does no harm.
fn named_files(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for keyword in ["include", "import"] {
        for (at, _) in text.match_indices(keyword) {
            let rest = text[at + keyword.len()..].trim_start_matches([' ', '\t', '(']);
            let quoted = rest.strip_prefix(['"', '<']);
            let is_end = |letter: char| match quoted {
                Some(_) => matches!(letter, '"' | '>' | '\n'),
                None => !letter.is_alphanumeric() && !matches!(letter, '_' | '.'),
            };
            let Some(end) = quoted.unwrap_or(rest).char_indices().take(1024).find(|(_, letter)| is_end(*letter)) else {
                continue;
            };
            let name = &quoted.unwrap_or(rest)[..end.0];
            let is_module = quoted.is_none() && end.1 == ';' || quoted.is_some() && keyword == "import";
            if is_module {
                let stem = if quoted.is_some() { name.to_owned() } else { name.replace('.', "/") };
                for stem in [stem.replace('_', "-"), stem] {
                    names.extend([format!("{stem}.slang"), format!("{stem}.slang-module")]);
                }
            }
            names.extend(quoted.map(|_| name.to_owned()));
        }
    }
    names.retain(|name| !name.is_empty() && Path::new(name).is_relative());
    names
}
