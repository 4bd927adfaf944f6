//! Verifying a wheel and taking a compiler's files out of it.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::pins::Wheel;
use crate::failure::{Failure, Result};

/// The file of `wheel` in `downloads`, if it is the one that was pinned.
pub(super) fn verified(wheel: &Wheel, downloads: &Path) -> Result<PathBuf> {
    let is_wanted = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(&wheel.file_prefix());
    let file = downloads.read_dir().into_iter().flatten().flatten().find(is_wanted);
    let file = file.ok_or_else(|| Failure::new(format!("pip gave no wheel of {} {}", wheel.project, wheel.version)))?;
    let bytes = fs::read(file.path()).map_err(Failure::io("read", &file.path()))?;
    let found: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    match wheel.sha256() {
        Some(pinned) if pinned == found => Ok(file.path()),
        pinned => Err(Failure::new(format!(
            "{} has the SHA-256 sum {found} instead of {}, so it was not installed",
            file.file_name().display(),
            pinned.unwrap_or_default()
        ))
        .help("the download or pip's mirror is damaged; run `pip cache purge`, then `spg setup` again")),
    }
}

/// Copies what is under `root` in the wheel into `folder`.
pub(super) fn unpack(wheel: &Path, root: &str, folder: &Path) -> Result {
    let mut archive = zip::ZipArchive::new(BufReader::new(File::open(wheel).map_err(Failure::io("read", wheel))?))?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let Some(name) = entry.enclosed_name().filter(|_| entry.is_file()) else { continue };
        let Some(inside) = name.strip_prefix(root).ok().filter(|inside| belongs_to_compiler(inside)) else { continue };
        let path = folder.join(inside);
        let is_program = inside.parent().is_some_and(|parent| parent.ends_with("bin"));
        create(&path, is_program)
            .and_then(|mut file| io::copy(&mut entry, &mut file))
            .map_err(Failure::io("write", &path))?;
    }
    Ok(())
}

fn belongs_to_compiler(path: &Path) -> bool {
    ["bin", "include", "lib", "native", "nvvm"].iter().any(|folder| path.starts_with(folder))
}

fn create(path: &Path, is_program: bool) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut options = File::options();
    // A wheel's own modes cannot be relied on.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_program { 0o777 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = is_program;
    options.write(true).create(true).truncate(true).open(path)
}
