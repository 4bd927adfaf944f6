//! Holds `spg-runtime` to its floors.

use std::fs;
use std::path::{Path, PathBuf};

/// From the ground up.
const FLOORS: [&[&str]; 7] =
    [&["base"], &["untyped"], &["backend"], &["plan"], &["typed", "named"], &["graph"], &["interop"]];

/// The file and text of each line of code under a folder of the repository.
fn code(folder: &str) -> Vec<(PathBuf, String)> {
    let mut waiting = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder)];
    let mut lines = Vec::new();
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            lines.extend(code.map(|line| (path.clone(), line.to_owned())));
        }
    }
    assert!(!lines.is_empty(), "{folder} has no code");
    lines
}

#[test]
fn a_file_imports_only_from_its_own_floor_or_lower() {
    for (height, floor) in FLOORS.iter().enumerate() {
        let allowed = FLOORS[..=height].concat();
        for (file, line) in floor.iter().flat_map(|folder| code(&format!("spg-runtime/src/{folder}"))) {
            let depth = file.iter().rev().take_while(|part| *part != "src").count();
            let to_the_root = "super::".repeat(depth - usize::from(file.ends_with("mod.rs")));
            assert!(!line.contains(&to_the_root), "{} leaves its floor by `super`: {line}", file.display());
            for path in line.split("crate::").skip(1) {
                let is_allowed = allowed.iter().any(|folder| path.starts_with(&format!("{folder}::")));
                assert!(is_allowed, "{} reaches up, or through lib.rs: {line}", file.display());
            }
        }
    }
}
