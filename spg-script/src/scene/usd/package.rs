//! A `.usdz` package, unpacked so that compilers find its kernels and their headers.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Outcome;
use crate::scene::limits::{MAX_PACKAGE_BYTES, MAX_PACKAGE_FILES};

pub(super) struct Package {
    pub(super) file: PathBuf,
    /// Where its files are, without symbolic links.
    pub(super) root: PathBuf,
    /// Its first layer, which stands for the whole.
    pub(super) first_layer: PathBuf,
    _folder: TempDir,
}

impl Package {
    /// Whether the file is a ZIP archive, whatever its name.
    pub(super) fn is_at(path: &Path) -> bool {
        let mut signature = [0; 4];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut signature)).is_ok()
            && signature == *b"PK\x03\x04"
    }

    pub(super) fn unpack(file: &Path) -> Outcome<Self> {
        let damaged = |cause: zip::result::ZipError| format!("the package is damaged ({cause}); save or copy it again");
        let reader = BufReader::new(File::open(file).map_err(|cause| cause.to_string())?);
        let mut archive = zip::ZipArchive::new(reader).map_err(damaged)?;
        if archive.len() > MAX_PACKAGE_FILES {
            return Err(format!("the package is over the limit of {MAX_PACKAGE_FILES} files; split it"));
        }
        if archive.decompressed_size().is_none_or(|size| size > MAX_PACKAGE_BYTES.into()) {
            return Err(format!("the package is over the limit of {} GiB unpacked; split it", MAX_PACKAGE_BYTES >> 30));
        }
        let no_room = |cause: io::Error| format!("cannot unpack it into {}: {cause}", std::env::temp_dir().display());
        let folder = TempDir::with_prefix("spg-usdz-").map_err(no_room)?;
        let root = super::real_path(folder.path());

        let mut first_layer = None;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(damaged)?;
            let name = entry.enclosed_name().ok_or_else(|| format!("`{}` lies outside the package", entry.name()))?;
            if entry.is_dir() || name.starts_with("__MACOSX") {
                continue;
            }
            let (path, size) = (root.join(&name), entry.size());
            let mut output =
                path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(&path)).map_err(no_room)?;
            // One byte more reaches the end, where the checksum is compared.
            match io::copy(&mut entry.take(size + 1), &mut output) {
                Ok(written) if written == size => {}
                Ok(_) => return Err(damaged(io::Error::other("a file has the wrong size").into())),
                Err(cause) => return Err(format!("cannot unpack {}: {cause}", name.display())),
            }
            let extension = name.extension().unwrap_or_default();
            if ["usd", "usda", "usdc"].iter().any(|layer| extension.eq_ignore_ascii_case(layer)) {
                first_layer.get_or_insert(path);
            }
        }
        let first_layer = first_layer.ok_or("the package holds no .usd, .usda or .usdc layer")?;
        Ok(Self { file: file.to_owned(), root, first_layer, _folder: folder })
    }
}
