//! A `.usdz` package, unpacked so that compilers find its kernels and their headers.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use spg_runtime::{Error, Result};

use crate::scene::limits::{MAX_PACKAGE_BYTES, MAX_PACKAGE_FILES};
use crate::scene::mistake::{mistake, wrong};

#[derive(Clone)]
pub(super) struct Package {
    /// Where its files are.
    pub(super) root: PathBuf,
    /// Its first layer, which stands for the whole.
    pub(super) first_layer: PathBuf,
}

impl Package {
    /// Whether the file is a ZIP archive, whatever its name.
    pub(super) fn is_at(path: &Path) -> bool {
        let mut signature = [0; 4];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut signature)).is_ok()
            && signature == *b"PK\x03\x04"
    }

    pub(super) fn unpack(file: &Path, root: PathBuf) -> Result<Self> {
        let damaged = |cause| mistake(format!("the package is damaged ({cause})"), "save or copy it again");
        let over = |limit: String| Err(mistake(format!("the package is over the limit of {limit}"), "split it"));
        let mut archive = zip::ZipArchive::new(BufReader::new(File::open(file)?)).map_err(damaged)?;
        if archive.len() > MAX_PACKAGE_FILES {
            return over(format!("{MAX_PACKAGE_FILES} files"));
        }
        if archive.decompressed_size().is_none_or(|size| size > MAX_PACKAGE_BYTES.into()) {
            return over(format!("{} GiB unpacked", MAX_PACKAGE_BYTES >> 30));
        }

        let mut first_layer = None;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(damaged)?;
            let outside = || wrong(format!("`{}` lies outside the package", entry.name()));
            let name = entry.enclosed_name().ok_or_else(outside)?;
            if entry.is_dir() || name.starts_with("__MACOSX") {
                continue;
            }
            let path = root.join(&name);
            let size = entry.size();
            let failed = |cause| Error::from(cause).context(format!("cannot unpack {}", path.display()));
            fs::create_dir_all(path.parent().unwrap_or(&root)).map_err(failed)?;
            let mut output = File::create(&path).map_err(failed)?;
            // One byte more reaches the end, where the checksum is compared.
            if io::copy(&mut entry.take(size + 1), &mut output).map_err(failed)? != size {
                return Err(damaged(io::Error::other("a file has the wrong size").into()));
            }
            let extension = name.extension().unwrap_or_default();
            if ["usd", "usda", "usdc", "usdz"].iter().any(|layer| extension.eq_ignore_ascii_case(layer)) {
                first_layer.get_or_insert(path);
            }
        }
        let first_layer = first_layer.ok_or_else(|| wrong("the package holds no .usd, .usda or .usdc layer"))?;
        Ok(Self { root, first_layer })
    }
}
