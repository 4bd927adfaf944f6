//! How large a scene may be. docs/limits.md lists the same figures.

use std::path::Path;

use spg_runtime::{Error, ErrorKind, Result};

use super::mistake::mistake;

pub(super) const MAX_LAYER_BYTES: u64 = 1 << 30;
pub(super) const MAX_ASSET_BYTES: u64 = 1 << 30;
pub(super) const MAX_PACKAGE_BYTES: u64 = 4 << 30;
pub(super) const MAX_PACKAGE_FILES: usize = 50_000;
pub(super) const MAX_LAYERS: usize = 50_000;
/// Of layers that each refer to the next.
pub(super) const MAX_LAYER_NESTING: usize = 64;
/// Of references, payloads, inherits and specializes that each lead to the next.
pub(super) const MAX_ARC_NESTING: usize = 64;
/// Of the prims that those bring into one.
pub(super) const MAX_ARCS: usize = 4096;
/// Of an asset's or a prim's path.
pub(super) const MAX_PATH_BYTES: usize = 8192;
/// Of brackets in a layer, of prims, and of connections that pass a port on.
pub(super) const MAX_NESTING: usize = 256;
pub(super) const MAX_PRIMS: usize = 250_000;
/// Of the meshes and shapes that are traced, counting each instance.
pub(super) const MAX_TRACED_IDS: usize = 1 << 22;
/// Of all different meshes together.
pub(super) const MAX_TRIANGLES: usize = 1 << 25;
/// Of a face that is not convex.
pub(super) const MAX_CONCAVE_CORNERS: usize = 1 << 14;
pub(super) const MAX_NODES: usize = 10_000;
pub(super) const MAX_FRAMES_BACK: usize = 8;

pub(super) fn too_many_prims() -> Error {
    mistake(format!("it is over the limit of {MAX_PRIMS} prims"), "keep the graph in a scene of its own")
}

/// `prim` is where they are too many, or empty for the whole stage.
pub(super) fn too_many_ids(prim: &str) -> Error {
    let holder = if prim.is_empty() { "the stage" } else { prim };
    let cause = format!("{holder} is over the limit of {MAX_TRACED_IDS} meshes and shapes, counting each instance");
    Error::new(ErrorKind::Limit, cause).with_help("use fewer points, or join each prototype into one Mesh")
}

/// Checks the levels above a prim that is traced, among which each prototype counts as under what uses it.
pub(super) fn check_depth(levels: usize) -> Result<()> {
    let cause = || format!("prims and their prototypes nest over the limit of {} levels", 2 * MAX_NESTING);
    if levels < 2 * MAX_NESTING { Ok(()) } else { Err(mistake(cause(), "flatten the scene")) }
}

/// Checks that `path` is a regular file of at most `limit` bytes.
pub(super) fn check_file(path: &Path, limit: u64) -> Result<()> {
    let refusal = |cause: String| Error::new(ErrorKind::File, cause);
    let error = match path.metadata() {
        Err(cause) => cause.into(),
        Ok(file) if !file.is_file() => refusal("it is not a file".into()),
        Ok(file) if file.len() <= limit => return Ok(()),
        Ok(_) => refusal(format!("it is over the limit of {} GiB", limit >> 30)).with_help("split it"),
    };
    Err(error.context(format!("cannot read {}", path.display())))
}

pub(super) fn read_limited(path: &Path, limit: u64) -> Result<Vec<u8>> {
    check_file(path, limit)?;
    std::fs::read(path).map_err(|cause| Error::from(cause).context(format!("cannot read {}", path.display())))
}
