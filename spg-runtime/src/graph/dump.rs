//! Saving every node's outputs, frame by frame.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use spg_abi::{Description, Dtype, ElementType, Layout, Scalar};

use super::payload::Payload;
use crate::base::{Error, Result, layout_of, zeroed};
use crate::plan::Recorder;
use crate::untyped::{Access, AnyResource, ForeignWork};

/// An element whose members are unknown is saved as these.
const BYTE: &Layout = &Layout::Packed(Dtype::of(Scalar::Uchar));

/// It is settled when the first file is saved, so that a check or a rehearsal takes no graph's number.
type Folder = LazyLock<PathBuf, Box<dyn FnOnce() -> PathBuf + Send>>;

pub(super) struct Dump(Arc<Folder>);

impl Dump {
    pub(super) fn to(folder: PathBuf) -> Self {
        Self(Arc::new(Folder::new(Box::new(|| folder))))
    }

    pub(super) fn from_environment() -> Option<Self> {
        let folder = std::env::var_os("SPG_DUMP").filter(|folder| !folder.is_empty())?;
        Some(Self(Arc::new(Folder::new(Box::new(|| own_part(folder.into()))))))
    }

    /// Records the saving of what a port holds now.
    pub(super) fn record(
        &self,
        recorder: &mut Recorder,
        frame: u64,
        node: &str,
        port: &str,
        payload: &Payload,
    ) -> Result<()> {
        let channels = match payload {
            Payload::Composite(composite) => &composite.channels[..],
            _ => &[],
        };
        for (index, resource) in payload.resources().enumerate() {
            let channel = channels.get(index).map_or(String::new(), |(name, _)| format!(".{}", file_name(name)));
            let mut path = PathBuf::from_iter(node.strip_prefix('/').unwrap_or(node).split('/').map(file_name));
            path.push(format!("{}{channel}.{frame:06}.npy", file_name(port)));
            record_saving(recorder, resource, self.0.clone(), path)?;
        }
        Ok(())
    }
}

/// One graph's part of the folder that every graph of the process was given.
fn own_part(shared: PathBuf) -> PathBuf {
    static GRAPHS: AtomicUsize = AtomicUsize::new(1);
    match GRAPHS.fetch_add(1, Ordering::Relaxed) {
        1 => shared,
        number => shared.join(format!("graph.{number}")),
    }
}

fn record_saving(recorder: &mut Recorder, resource: &AnyResource, folder: Arc<Folder>, path: PathBuf) -> Result<()> {
    let (region, device) = (resource.region().clone(), resource.device().clone());
    let save = move || {
        let mut bytes = zeroed(region.description.bytes())?;
        device.backend().read(&region, &mut bytes)?;
        let path = folder.join(&path);
        write(&path, &region.description, &bytes).map_err(|error| {
            let error = Error::from(error).context(format!("cannot dump to {}", path.display()));
            error.with_help("name a folder that can be written")
        })
    };
    recorder.foreign(resource.device().api(), &[(resource.clone(), Access::Read)], ForeignWork::Host(Box::new(save)))
}

/// The file appears whole or not at all.
fn write(path: &Path, description: &Description, bytes: &[u8]) -> std::io::Result<()> {
    let layout = match description.element {
        ElementType::Dtype(dtype) => Layout::Packed(dtype),
        other => layout_of(other).copied().unwrap_or(Layout::Array { element: BYTE, length: other.size(), stride: 1 }),
    };
    let draft = path.with_extension("part");
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let written =
        fs::File::create(&draft).and_then(|mut file| spg_abi::npy::write(description, &layout, bytes, &mut file));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}

/// A name as one part of a path, on any system. No two names give the same, and none leads out of the folder.
fn file_name(name: &str) -> String {
    let escape = |letter: char| match letter.is_alphanumeric() || " _-#(),".contains(letter) {
        true => letter.to_string(),
        false => letter.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
    };
    if name.is_empty() { "%".to_owned() } else { name.chars().map(escape).collect() }
}
