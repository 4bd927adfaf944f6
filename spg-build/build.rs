//! Fingerprints this crate's code, so that the cache never serves what another revision of spg reflected.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

fn main() {
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    // The neighbours are there in a checkout. A published crate is pinned to them by its version.
    for folder in ["src", "../spg-abi/src", "../spg-ptx/src", "../spg-spirv/src"].map(Path::new) {
        if folder.is_dir() {
            println!("cargo::rerun-if-changed={}", folder.display());
            hash_contents(folder, &mut hasher);
        }
    }
    println!("cargo::rustc-env=SPG_BUILD_FINGERPRINT={:016x}", hasher.finish());
}

fn hash_contents(path: &Path, hasher: &mut DefaultHasher) {
    match path.read_dir() {
        Ok(entries) => {
            let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
            paths.sort();
            paths.iter().for_each(|path| hash_contents(path, hasher));
        }
        Err(_) => std::fs::read(path).unwrap_or_default().hash(hasher),
    }
}
