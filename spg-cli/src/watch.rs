//! `spg run --watch`.
//!
//! Each pass is a process of its own, so that a device fault or an endless kernel ends nothing but that pass. The pass
//! lists the files that it reads, and they are polled, which works on every file system and with every editor.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

use spg::named::Module;

use crate::failure::{Failure, Result};
use crate::{interrupt, invocation, report};

/// Set for a pass, whose standard input is then the writing end of a pipe to its watcher.
const PASS_VARIABLE: &str = "SPG_WATCHED";
const POLL: Duration = Duration::from_millis(100);
const HEADER_EXTENSIONS: [&str; 9] = ["h", "hh", "hpp", "cuh", "inl", "inc", "cu", "slang", "slangh"];

/// Where a pass writes the paths of its files, each with a closing zero.
pub(crate) struct FileList(File);

impl FileList {
    /// The list of the watcher that started this process, if one did.
    pub(crate) fn of_watcher() -> Option<Self> {
        std::env::var_os(PASS_VARIABLE)?;
        #[cfg(unix)]
        let pipe = std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned();
        #[cfg(windows)]
        let pipe = std::os::windows::io::AsHandle::as_handle(&std::io::stdin()).try_clone_to_owned();
        pipe.ok().map(File::from).map(Self)
    }

    pub(crate) fn add(&self, paths: impl Iterator<Item = PathBuf>) {
        let text: String = paths.map(|path| format!("{}\0", path.display())).collect();
        // At worst a change goes unnoticed, which is no reason to fail the pass.
        let _ = (&self.0).write_all(text.as_bytes());
    }
}

/// When a file was last changed and its size, or `None` while it is absent.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

/// The files of all passes so far, since one that fails early has not listed them all.
struct Watched {
    files: HashMap<PathBuf, Stamp>,
    includes: Vec<PathBuf>,
}

impl Watched {
    /// A file that changed after the pass `started` counts as changed, since either text may have been read.
    fn add(&mut self, path: PathBuf, started: SystemTime) {
        let is_settled = |(modified, _): &(SystemTime, u64)| !(started..=SystemTime::now()).contains(modified);
        self.files.entry(path).or_insert_with_key(|path| stamp(path).filter(is_settled));
    }

    /// A kernel that does not compile has not said which headers it includes.
    fn add_likely_headers(&mut self, started: SystemTime) {
        let kernels = self.files.keys().filter(|path| Module::is_kernel(path));
        let folders = kernels.filter_map(|it| Some(std::path::absolute(it).ok()?.parent()?.into()));
        let folders: Vec<PathBuf> = folders.chain(self.includes.clone()).collect();
        let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        for path in folders.iter().flat_map(|it| entries(it)).flat_map(|path| entries(&path).chain([path])) {
            if HEADER_EXTENSIONS.iter().any(|known| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(known))) {
                self.add(path, started);
            }
        }
    }

    /// One of the files that changed since the last call.
    fn take_change(&mut self) -> Option<PathBuf> {
        let changed = self
            .files
            .iter_mut()
            .filter_map(|(path, old)| (std::mem::replace(old, stamp(path)) != *old).then_some(path));
        changed.last().cloned()
    }
}

pub(crate) fn run(includes: Vec<PathBuf>) -> Result {
    let program = std::env::current_exe()?;
    let mut watched = Watched { files: HashMap::new(), includes };
    loop {
        let (reader, writer) = std::io::pipe()?;
        let started = SystemTime::now();
        let pass =
            invocation::again(&program).args(invocation::arguments()).env(PASS_VARIABLE, "1").stdin(writer).spawn();
        let mut pass = pass.map_err(Failure::io("start", &program))?;
        let (sender, listed) = mpsc::channel();
        std::thread::spawn(move || {
            let mut paths = BufReader::new(reader).split(0).map_while(std::result::Result::ok);
            paths.try_for_each(|path| sender.send(PathBuf::from(&*String::from_utf8_lossy(&path))))
        });
        let changed = await_change(&mut pass, &listed, started, &mut watched);
        interrupt::end(&mut pass);
        report::note(format_args!("{} changed; running again", changed?.display()));
        // An editor may still be writing.
        loop {
            std::thread::sleep(POLL);
            if watched.take_change().is_none() {
                break;
            }
        }
    }
}

fn await_change(
    pass: &mut Child,
    listed: &Receiver<PathBuf>,
    started: SystemTime,
    watched: &mut Watched,
) -> Result<PathBuf> {
    let mut status = None;
    loop {
        std::thread::sleep(POLL);
        let was_running = status.is_none();
        status = pass.try_wait()?;
        listed.try_iter().for_each(|path| watched.add(path, started));
        if let Some(status) = status {
            if !status.success() {
                watched.add_likely_headers(started);
            }
            if was_running {
                let outcome = if status.success() { "done" } else { "failed" };
                report::note(format_args!("{outcome}; watching for changes (Ctrl-C ends it)"));
            }
        }
        if let Some(path) = watched.take_change() {
            return Ok(path);
        }
    }
}
