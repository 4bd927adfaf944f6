//! Where the files that a layer names are, by the rules of USD's default resolver.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

/// Whether `name` is the address of something that is no local file.
pub(in crate::scene) fn is_remote(name: &str) -> bool {
    name.contains("://") && file_uri(name).is_none()
}

/// Where the file that `layer` calls `name` is or, if there is none, where it was first looked for.
///
/// A name that starts with no dot is also looked for in the working folder, then in each of `search`.
pub(super) fn anchor(name: &str, layer: &Path, search: &[PathBuf]) -> PathBuf {
    if let Some(path) = file_uri(name) {
        return normal(&path);
    }
    let folder = layer.parent().unwrap_or(layer);
    let portable = name.replace('\\', "/");
    let first = normal(&folder.join(&portable));
    if first.exists() {
        return first;
    }
    // USD would stop short of these two, which are behind a symbolic link or have a backslash in their name.
    let beside_target = layer.canonicalize().and_then(|real| real.with_file_name(&portable).canonicalize());
    let nearby = beside_target.into_iter().chain([normal(&folder.join(name))]);
    let is_anchored = portable.starts_with("./") || portable.starts_with("../");
    let folders = [Path::new("")].into_iter().chain(search.iter().map(PathBuf::as_path));
    let searched = folders.filter(|_| !is_anchored).map(|folder| normal(&folder.join(&portable)));
    nearby.chain(searched).find(|path| path.exists()).unwrap_or(first)
}

/// The absolute path without `.` and `..`. Symbolic links stay, as in USD.
pub(super) fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// `a.usdz[b.usda]` as its two names.
pub(super) fn split_package(name: &str) -> (&str, Option<&str>) {
    let start = name.to_ascii_lowercase().find(".usdz[").map(|at| at + ".usdz".len());
    match start.zip(name.strip_suffix(']')) {
        Some((start, name)) => (&name[..start], Some(&name[start + 1..])),
        None => (name, None),
    }
}

/// The path in `file:///PATH`, `file://localhost/PATH` or `file:/PATH`.
fn file_uri(name: &str) -> Option<PathBuf> {
    let rest = name.strip_prefix("file:")?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let below_root = path.strip_prefix('/')?;
    // On Windows the drive comes first.
    let path = if cfg!(windows) { below_root } else { path };
    Some(percent_decode_str(path).decode_utf8_lossy().into_owned().into())
}
