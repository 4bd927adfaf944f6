//! Holds `spg-runtime` to its floors, and the root crate and the command to imports that are public and go one way.

use std::collections::{BTreeMap, BTreeSet};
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

/// The modules that the `use` items of a crate name, for each of its files. A module is its path from the crate's root.
fn imports(source: &str) -> BTreeMap<Vec<String>, BTreeSet<Vec<String>>> {
    let mut texts = BTreeMap::<Vec<String>, String>::new();
    for (file, line) in code(source) {
        let names = file.with_extension("");
        let names: Vec<String> = names.iter().map(|name| name.display().to_string()).collect();
        let mut module = names.rsplit(|name| name == "src").next().unwrap().to_vec();
        module.pop_if(|name| ["mod", "lib", "main"].contains(&name.as_str()));
        *texts.entry(module).or_default() += &format!("{line}\n");
    }
    let named = |module: &[String], path: &str| {
        let mut found = module.to_vec();
        for word in path.split("::").map(str::trim) {
            match word {
                "crate" => found.clear(),
                "super" => _ = found.pop(),
                "self" => {}
                name => found.push(name.into()),
            }
        }
        (0..=found.len()).rev().map(|length| found[..length].to_vec()).find(|it| texts.contains_key(it)).unwrap()
    };
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (module, text) in texts.iter().filter(|(module, _)| module.last().is_none_or(|name| name != "tests")) {
        let starts = ["\nuse ", "\npub use ", "\npub(crate) use ", "\npub(super) use "];
        for item in starts.iter().flat_map(|start| text.split(start).skip(1)) {
            let item = item.split(';').next().unwrap();
            let (stem, leaves) = item.split_once('{').unwrap_or(("", item));
            let targets = leaves.split(',').map(|leaf| named(module, &format!("{stem}{}", leaf.replace('}', ""))));
            imports.entry(module.clone()).or_default().extend(targets.filter(|target| target != module));
        }
    }
    imports
}

#[test]
fn imports_go_one_way() {
    for source in ["src", "spg-cli/src"] {
        let mut left = imports(source);
        assert!(left.len() > 20);
        // A file that imports none of those left is in no circle.
        while let Some(done) = left.keys().find(|module| !left[*module].iter().any(|it| left.contains_key(it))) {
            left.remove(&done.clone());
        }
        assert!(left.is_empty(), "in {source}, these are in a circle or import from one: {left:?}");
    }
}

#[test]
fn the_root_the_command_and_the_vision_nodes_import_nothing_hidden() {
    for (file, line) in ["src", "spg-cli/src", "spg-vision/src"].into_iter().flat_map(code) {
        // `Scene::register` takes what `#[spg::node]` generates, which only this trait can name.
        let line = line.replace("raw::Described;", "");
        let hidden = ["::internal", "::__private", "raw::", ".raw()", "Raw", ".to_payload(", "::from_payload("];
        let is_hidden = hidden.iter().any(|it| line.replace("draw::", "").contains(it));
        assert!(!is_hidden, "{} uses a hidden item: {line}", file.display());
    }
}
