//! KITTI's `.bin` and nuScenes' `.pcd.bin`: the little-endian floats of each point, with no header.

use std::io::Write;

use spg_abi::Scalar;
use spg_runtime::Result;

use super::common::{USUAL_FIELDS, listed};
use super::fields::{check_single, coarse_rounding, left_out, pick};
use crate::io::error::refusal;
use crate::io::format::Format;
use crate::io::table::{Record, Table};

fn names(format: Format) -> Vec<&'static str> {
    USUAL_FIELDS.into_iter().chain((format == Format::NuScenes).then_some("ring")).collect()
}

pub(super) fn read(format: Format, bytes: Vec<u8>) -> Result<Table> {
    let mut record = Record::default();
    names(format).iter().for_each(|name| record.push(name, Scalar::Float, &[]));
    let (length, size) = (bytes.len(), record.size);
    if !length.is_multiple_of(size) {
        return Err(refusal(
            format!(
                "its {length} bytes are no whole number of {format} points, of {size} bytes: {}",
                listed(names(format))
            ),
            "copy it again if it is truncated. Five floats a point need a name that ends in .pcd.bin, as nuScenes' do, \
             and a raw frame needs its size and dtype.",
        ));
    }
    Ok(Table::new(record, vec![length / size], bytes))
}

/// Says what it could not keep.
pub(super) fn write(format: Format, table: &Table, file: &mut impl Write) -> Result<Option<String>> {
    let (points, sources) = pick(table, &names(format), |_| Scalar::Float)?;
    check_single(&points)?;
    file.write_all(&points.bytes)?;
    let rounded = sources.iter().flatten().filter_map(|column| coarse_rounding(table, column, Scalar::Float));
    let losses = left_out(table, &sources).into_iter().chain(rounded).reduce(|all, next| format!("{all}; {next}"));
    Ok(losses.map(|losses| format!("{losses}; .pcd and .ply keep all")))
}
