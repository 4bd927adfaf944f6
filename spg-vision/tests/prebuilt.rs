//! Holds `kernels.prebuilt` to the sources, since the command and the Python package must build with no slangc.

use std::path::Path;
use std::process::Command;

#[path = "../build.rs"]
#[expect(dead_code, reason = "the test has its own `main`")]
mod build_script;

const NAME: &str = "the_prebuilt_kernels_are_up_to_date";
const FIX: &str = "run `SPG_UPDATE_PREBUILT=1 cargo check -p spg-vision`, and commit spg-vision/kernels.prebuilt";

/// Runs the build script in a process of its own, with `file` as its prebuilt one.
fn build(file: &Path, out_dir: &Path, variables: &[(&str, &Path)]) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", NAME, "--nocapture"]).env("SPG_TEST_PREBUILT", file).env("OUT_DIR", out_dir);
    let output = command.env_remove("SPG_UPDATE_PREBUILT").envs(variables.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{}{FIX}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_prebuilt_kernels_are_up_to_date() {
    if let Some(file) = std::env::var_os("SPG_TEST_PREBUILT") {
        return build_script::builder().prebuilt(file).compile();
    }
    let folder = tempfile::tempdir().unwrap();
    let (committed, fresh) = (Path::new("kernels.prebuilt"), folder.path().join("fresh"));
    build(committed, folder.path(), &[("SPG_SLANGC", &fresh), ("SPG_CACHE_DIR", folder.path())]);

    // The same slangc must still give the same file, which it would not after a change to spg's reflection.
    build(&fresh, folder.path(), &[("SPG_UPDATE_PREBUILT", Path::new("1"))]);
    let [committed, fresh] = [committed, &fresh].map(|file| std::fs::read(file).unwrap());
    let compiler = |file: &[u8]| file.split(|&byte| byte == b'\n').nth(2).map(<[u8]>::to_vec);
    assert!(committed == fresh || compiler(&committed) != compiler(&fresh), "{FIX}");
}
