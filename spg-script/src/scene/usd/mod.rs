//! A composed USD stage. Nothing outside this module meets openusd.

mod arcs;
mod binary;
mod document;
mod doubts;
mod files;
mod inactive_ids;
mod instances;
mod letters;
mod nodes;
mod offsets;
mod opinions;
mod outline;
mod package;
mod paths;
mod prim;
mod schemas;
mod spline;
mod spline_formats;
mod text;
mod timeline;
mod tokens;
mod traversal;
mod value;
mod variants;

pub(super) use self::document::Document;
pub(super) use self::files::SceneFiles;
pub(super) use self::outline::{Entry, Outline};
pub(super) use self::paths::is_remote;
pub(super) use self::prim::Prim;
pub(super) use self::timeline::Timeline;
pub(super) use self::value::{Asset, Datum, dtype_named};

/// Gives `bytes` to each of spg's own parsers, as a layer, a package and a spline. For fuzzing: none may panic or hang.
pub fn parse_as_usd(bytes: &[u8]) {
    let _ = files::prepare("layer.usd".as_ref(), bytes.to_vec());
    if bytes.starts_with(b"PK") {
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        let file = folder.path().join("package.usdz");
        std::fs::write(&file, bytes).expect("a temporary file can be written");
        let _ = package::Package::unpack(&file, folder.path().join("files"));
    }
    let splines = [spline_formats::from_binary(bytes), str::from_utf8(bytes).ok().and_then(spline_formats::from_text)];
    for spline in splines.iter().flatten() {
        std::hint::black_box([-7.5, 0.0, 1.5, 1e9].map(|time| spline.at(time)));
    }
}
