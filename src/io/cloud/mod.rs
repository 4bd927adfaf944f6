//! Point clouds. Each format is read into a [`Table`] and written from one.

mod common;
mod fields;
mod kitti;
mod pcd;
mod ply;
mod text;

use std::io::Write;

use spg_abi::Scalar;
use spg_runtime::Result;

pub use self::common::Encoding;
pub(super) use self::fields::{keep, to_array};
use super::error::refusal;
use super::format::Format;
use super::losses::Losses;
use super::npy;
use super::source::Source;
use super::table::Table;

/// How a cloud is to be written.
#[derive(Debug, Default)]
pub(super) struct Options {
    pub(super) fields: Vec<String>,
    pub(super) encoding: Encoding,
}

impl Options {
    pub(super) fn check(&self, format: Format) -> Result<()> {
        if !self.fields.is_empty() && !format.has_fields() {
            return Err(format.lacks_fields());
        }
        let help = match (self.encoding, format) {
            (Encoding::Binary, _) | (_, Format::Pcd) | (Encoding::Ascii, Format::Ply) => return Ok(()),
            (Encoding::Ascii, _) => "only .pcd and .ply can be text",
            (Encoding::Compressed, _) => "only .pcd can be compressed",
        };
        Err(refusal(format!("a {format} file does not have that encoding"), help))
    }
}

pub(super) fn read(format: Format, source: Source<'_>) -> Result<Table> {
    const WHAT: &str = "a point cloud";
    match format {
        Format::Npy => npy::read(source),
        Format::Pcd => pcd::read(&source.whole(WHAT)?),
        Format::Ply => ply::read(&source.whole(WHAT)?),
        Format::Kitti | Format::NuScenes => kitti::read(format, source.whole(WHAT)?),
        _ => Err(format.lacks_fields()),
    }
}

pub(super) fn write(format: Format, table: Table, options: &Options, file: &mut impl Write) -> Result<Losses> {
    let mut table = fields::named(table, &options.fields)?;
    if options.encoding == Encoding::Ascii {
        // As floats, half of all opaque colours are NaNs, whose bits text does not keep. PCL does the same.
        let colours = table.record.columns.iter_mut().filter(|column| fields::is_packed_colour(column));
        colours.filter(|column| column.scalar == Scalar::Float).for_each(|column| column.scalar = Scalar::Uint);
    }
    let mut losses = std::mem::take(&mut table.warnings);
    match format {
        Format::Npy => npy::write_records(&fields::packed(&table, no_bfloat16)?, file)?,
        Format::Pcd => pcd::write(&fields::packed(&table, pcd::stored_as)?, options.encoding, file)?,
        Format::Ply => {
            ply::write(&fields::packed(&table, ply::stored_as)?, options.encoding, file)?;
            if table.record.columns.iter().any(|column| matches!(column.scalar, Scalar::Int64 | Scalar::Uint64)) {
                losses.push("PLY keeps 64-bit integers as doubles; .pcd and .npy keep them exactly".into());
            }
        }
        Format::Kitti | Format::NuScenes => losses.extend(kitti::write(format, &table, file)?),
        _ => return Err(format.lacks_fields()),
    }
    Ok(Losses { contents: (!losses.is_empty()).then(|| losses.join("; ")), precision: None })
}

fn no_bfloat16(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bfloat16 { Scalar::Float } else { scalar }
}
