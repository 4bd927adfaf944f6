//! Records the source that this command is built from, which the projects of `spg new` depend on.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    let is_packaged = package.join("Cargo.toml.orig").exists();
    let root = if is_packaged { &package } else { package.parent().expect("the package is in the workspace") };
    if let Some((url, revision)) = git_source(root) {
        println!("cargo::rustc-env=SPG_SOURCE_GIT={url}\ncargo::rustc-env=SPG_SOURCE_REV={revision}");
    } else if !is_packaged {
        println!("cargo::rustc-env=SPG_SOURCE_PATH={}", root.display());
    }

    let lock = root.join("Cargo.lock");
    println!("cargo::rerun-if-changed={}", lock.display());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("Cargo.lock"), fs::read(lock).unwrap_or_default()).expect("OUT_DIR is writable");
}

/// The URL and revision, if `root` is where cargo checked out a repository: `git/checkouts/NAME/REVISION`.
fn git_source(root: &Path) -> Option<(String, String)> {
    let name = root.parent()?.file_name()?;
    let checkouts = root.parent()?.parent().filter(|folder| folder.ends_with("checkouts"))?;
    let fetched = fs::read_to_string(checkouts.with_file_name("db").join(name).join("FETCH_HEAD")).ok()?;
    // Each line ends in the URL, alone or as in "branch 'main' of URL".
    let origin = fetched.lines().next()?.rsplit('\t').next()?;
    let url = origin.split_once("' of ").map_or(origin, |(_, url)| url);

    let read = |name: &str| fs::read_to_string(root.join(".git").join(name.trim())).ok();
    let head = read("HEAD")?;
    let revision = head.strip_prefix("ref: ").map_or(Some(head.clone()), read)?;
    Some((url.to_owned(), revision.trim().to_owned()))
}
