//! Ctrl-C and SIGTERM leave nothing behind.

#![cfg(target_os = "linux")]

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::project::{Project, scene, var};
use crate::scenes::package;

struct Running {
    child: Child,
    temporary: TempDir,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        let temporary = TempDir::new().unwrap();
        Self { child: command.env("TMPDIR", temporary.path()).spawn().unwrap(), temporary }
    }

    fn wait_until(&mut self, has_happened: impl Fn() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !has_happened() {
            assert!(Instant::now() < deadline && self.child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Sends the signal again and again, as an impatient user does.
    fn interrupt(&mut self, signal: Signal) {
        assert_ne!(names(self.temporary.path()), [""; 0]);
        let deadline = Instant::now() + Duration::from_secs(120);
        let status = loop {
            kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
            std::thread::sleep(Duration::from_millis(1));
            match self.child.try_wait().unwrap() {
                Some(status) => break status,
                None => assert!(Instant::now() < deadline),
            }
        };
        assert_eq!(status.signal(), Some(signal as i32));
        assert_eq!(names(self.temporary.path()), [""; 0]);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Tests may have been started in the background, where SIGINT is ignored.
fn spg(project: &Project, arguments: &str, signals: &str) -> Command {
    let mut command = Command::new("env");
    command.args([signals, env!("CARGO_BIN_EXE_spg")]).args(arguments.split(' ')).current_dir(project.path(""));
    command
}

fn names(folder: &Path) -> Vec<String> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().display().to_string()).collect()
}

fn endless_run(project: &Project) -> &'static str {
    project.write("s.usdz", package(&[("s.usda", scene("X", &[var("X", "X", "")]).as_bytes())]));
    project.write_floats("a.npy", "256, 256", &[1.0; 256 * 256]);
    std::fs::create_dir(project.path("out")).unwrap();
    "run s.usdz --device cpu --buffer X=a.npy --frames 1000000 --output X=out/%d.tiff --output X=out/%d.exr"
}

#[test]
fn only_whole_frames_stay() {
    for (signal, option) in [(Signal::SIGINT, ""), (Signal::SIGTERM, ""), (Signal::SIGTERM, " --watch")] {
        let project = Project::new();
        let arguments = endless_run(&project).to_owned() + option;
        let mut running = Running::start(&mut spg(&project, &arguments, "--default-signal"));
        running.wait_until(|| project.path("out/1.exr").exists());
        running.wait_until(|| names(&project.path("out")).iter().any(|name| name.starts_with('.')));
        running.interrupt(signal);

        let mut left = names(&project.path("out"));
        let frames = 0..left.len() / 2;
        let mut whole: Vec<_> = frames.flat_map(|it| [format!("{it}.exr"), format!("{it}.tiff")]).collect();
        left.sort();
        whole.sort();
        assert_eq!(left, whole);
    }
}

#[test]
fn a_compiler_ends_with_its_own_children() {
    let project = Project::new();
    let script =
        "#!/bin/sh\n[ $# -lt 2 ] && echo 2026.14.1 && exit\nsleep 600 &\necho $$ $! > ids~\nmv ids~ ids\nwait\n";
    project.write("slangc", script.replace("ids", &format!("'{}'", project.path("ids").display())));
    std::fs::set_permissions(project.path("slangc"), Permissions::from_mode(0o755)).unwrap();
    let mut command = spg(&project, "check gain.slang", "--default-signal");
    command.env("SPG_SLANGC", project.path("slangc")).env("SPG_CACHE_DIR", project.path("cache"));
    let mut running = Running::start(&mut command);
    running.wait_until(|| project.path("ids").exists());
    running.interrupt(Signal::SIGTERM);
    for id in project.text("ids").split_whitespace() {
        assert!(!Path::new("/proc").join(id).exists(), "process {id} is still there");
    }
}

#[test]
fn a_signal_that_was_ignored_stays_so() {
    let project = Project::new();
    let mut running = Running::start(&mut spg(&project, endless_run(&project), "--ignore-signal=HUP"));
    running.wait_until(|| project.path("out/0.exr").exists());
    kill(Pid::from_raw(running.child.id() as i32), Signal::SIGHUP).unwrap();
    let before = names(&project.path("out")).len();
    running.wait_until(|| names(&project.path("out")).len() > before + 6);
    running.interrupt(Signal::SIGTERM);
}

#[test]
fn ffmpeg_ends_and_leaves_no_video() {
    let project = Project::new();
    endless_run(&project);
    let mut command =
        spg(&project, "run s.usdz --buffer X=a.npy --frames 1000000 --output X=out/a.mkv", "--default-signal");
    let mut running = Running::start(command.args(["--device", "cpu"]));
    let list = format!("/proc/{0}/task/{0}/children", running.child.id());
    running.wait_until(|| !std::fs::read_to_string(&list).unwrap().is_empty());
    let children = std::fs::read_to_string(&list).unwrap();
    assert_eq!(names(&project.path("out")).len(), 1);
    running.interrupt(Signal::SIGINT);
    assert!(!Path::new("/proc").join(children.trim()).exists(), "process {children} is still there");
    assert_eq!(names(&project.path("out")), [""; 0]);
}
