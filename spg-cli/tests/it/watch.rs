//! `spg run --watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::project::{Project, gain, scene, var};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn every_saved_change_runs_again_and_no_failure_ends_it() {
    let project = Project::new();
    let (kernel, script) = (project.text("gain.cu").replace("plus[i]", "plus[i * STEP]"), project.text("gain.cu.lua"));
    let layer =
        |factor: f32| scene("Out", &[var("In", "In", ""), var("Out", "Out", "z"), gain("z", "cu", factor, &["In"])]);
    project.write("gain.cu", format!("#include \"step.h\"\n{kernel}"));
    project.write("far/away/step.h", "broken from the start");
    project.write("s.usda", layer(2.0));

    let mut command =
        project.command("run s.usda -I far/away --buffer In=in.npy --output Out=o.npy --device cpu --watch");
    let mut running = Running(command.env("TMPDIR", project.path("")).stderr(Stdio::piped()).spawn().unwrap());
    let (sender, lines) = mpsc::channel();
    let stderr = BufReader::new(running.0.stderr.take().unwrap());
    std::thread::spawn(move || stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let next_pass = || loop {
        let line = lines.recv_timeout(Duration::from_secs(120)).expect("the watcher lives, and has noticed");
        if line.contains("watching for changes") {
            return line.starts_with("done").then(|| project.numbers("o.npy")[0]);
        }
    };

    assert_eq!(next_pass(), None);
    let floats = crate::project::npy("<f4", "2,", &[5_f32; 2].map(f32::to_le_bytes).concat());
    for (name, contents, expected) in [
        ("far/away/step.h", b"#define STEP 1\n".to_vec(), Some(2.0)),
        ("s.usda", layer(3.0).into(), Some(3.0)),
        ("gain.cu.lua", b"function gain(".to_vec(), None),
        ("gain.cu.lua", script.replace("cuda.zeros", "cuda.ones").into(), Some(4.0)),
        ("far/away/step.h", b"#define STEP 100000\n".to_vec(), None),
        ("gain.cu", kernel.replace("STEP", "0").into(), Some(4.0)),
        ("in.npy", floats, Some(16.0)),
    ] {
        project.write("saving", contents);
        std::fs::rename(project.path("saving"), project.path(name)).unwrap();
        assert_eq!(next_pass(), expected, "after a change of {name}");
    }
}
