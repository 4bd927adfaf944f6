//! One thread waits for a signal, and then replaces the process with a fresh `spg` that only cleans up.
//!
//! That ends every other thread at once, wherever it is, so none can make another file or start another compiler.
//! The children stay those of the same process, and the signals stay blocked, so a second Ctrl-C does no harm.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::{Duration, Instant};
use std::{env, fs};

use nix::sys::prctl::set_child_subreaper;
use nix::sys::signal::{SigSet, Signal, kill, raise};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::litter;
use crate::invocation;

/// For the process that cleans up: its own id, the signal, then the children to spare. Its arguments are the paths to
/// remove, and the id keeps any other process from taking them so.
const CLEAN_UP_VARIABLE: &str = "SPG_INTERRUPTED";
const OWN_PROGRAM: &str = "/proc/self/exe";
/// How long children get to end.
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(2);

/// Does not return in the process that cleans up.
pub(crate) fn resume() {
    if let Ok(order) = env::var(CLEAN_UP_VARIABLE)
        && let [id, signal, spared @ ..] = &numbers(&order)[..]
        && *id == Pid::this().as_raw()
        && let Ok(signal) = Signal::try_from(*signal)
    {
        clean_up(signal, spared, invocation::arguments().iter().map(PathBuf::from).collect());
    }
}

/// Call it before any thread starts. It gives the folder that now takes all temporary files.
pub(crate) fn prepare() -> Option<TempDir> {
    // `nohup` and a shell's `&` ask for these two to be ignored.
    let heeded = [Signal::SIGINT, Signal::SIGHUP].into_iter().filter(|signal| !is_ignored(*signal));
    let signals: SigSet = heeded.chain([Signal::SIGTERM]).collect();
    // Such as the `tee` of `spg 2> >(tee log)`.
    let spared = children();
    signals.thread_block().ok()?;
    let waiter = std::thread::Builder::new().spawn(move || signals.wait().map(|signal| restart(signal, &spared)));
    if waiter.is_err() {
        let _ = signals.thread_unblock();
    }
    let folder = litter::temporary(|| TempDir::with_prefix_in("spg-", plain_temp_dir()), TempDir::path).ok()?;
    tempfile::env::override_temp_dir(folder.path()).ok().map(|_| folder)
}

/// Interrupts another `spg`, and waits for it.
pub(crate) fn end(pass: &mut Child) {
    if let Ok(None) = pass.try_wait() {
        let _ = kill(Pid::from_raw(pass.id() as i32), Signal::SIGTERM);
        let _ = pass.wait();
    }
}

/// nvcc cannot work in a folder whose name means something to a shell, and would be given one elsewhere.
fn plain_temp_dir() -> PathBuf {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(byte);
    let folder = env::temp_dir().canonicalize().ok();
    folder.filter(|path| path.as_os_str().as_encoded_bytes().iter().all(is_plain)).unwrap_or("/tmp".into())
}

fn restart(signal: Signal, spared: &[i32]) -> ! {
    let paths = litter::lock();
    // A compiler's own children become ours when it ends.
    let _ = set_child_subreaper(true);
    let order: Vec<String> = [Pid::this().as_raw(), signal as i32].iter().chain(spared).map(i32::to_string).collect();
    let _ = invocation::again(Path::new(OWN_PROGRAM)).env(CLEAN_UP_VARIABLE, order.join(" ")).args(&*paths).exec();
    clean_up(signal, spared, paths.clone())
}

fn clean_up(signal: Signal, spared: &[i32], paths: Vec<PathBuf>) -> ! {
    end_children(spared);
    for path in paths {
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    }
    // A shell's loop stops only if the command died of the signal.
    let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
    std::process::exit(128 + signal as i32)
}

fn end_children(spared: &[i32]) {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let mut running = children();
        running.retain(|child| !spared.contains(child));
        if running.is_empty() || Instant::now() > deadline {
            return;
        }
        for child in running.into_iter().map(Pid::from_raw) {
            // A pass of `--watch` has its own things to clean up.
            let is_pass = fs::read_link(format!("/proc/{child}/exe")).ok() == fs::read_link(OWN_PROGRAM).ok();
            let _ = kill(child, if is_pass { Signal::SIGTERM } else { Signal::SIGKILL });
            let _ = waitpid(child, Some(WaitPidFlag::WNOHANG));
        }
        std::thread::sleep(POLL);
    }
}

fn children() -> Vec<i32> {
    let threads = Path::new("/proc/self/task").read_dir().into_iter().flatten().flatten();
    let lists = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.flat_map(|list| numbers(&list)).collect()
}

fn is_ignored(signal: Signal) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 << (signal as i32 - 1) != 0)
}

fn numbers(text: &str) -> Vec<i32> {
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}
