//! PCL's PCD files.
//!
//! The crate `pcd-rs` allocates what a file claims, and a `Vec` for each field of each point. It also refuses what
//! real writers do, such as listing padding that their data lacks. Making up for that takes as much code as this.

use std::collections::HashMap;
use std::io::Write;

use spg_abi::{Class, Column, Scalar};
use spg_runtime::Result;

use super::common::{Encoding, check_point_size};
use super::text::{self, Lines, append, words};
use crate::io::error::{invalid, refusal};
use crate::io::format::Format;
use crate::io::memory::{check_array_size, zeroed};
use crate::io::table::{Record, Table, count_of};

/// The name of every field that only takes up room.
const PADDING: &str = "_";
/// Three bytes of LZF stand for at most 264.
const MAX_EXPANSION: usize = 88;

pub(super) fn read(file: &[u8]) -> Result<Table> {
    let mut lines = Lines::new(Format::Pcd, file);
    let header = Header::read(&mut lines)?;
    let (record, axes) = (header.record()?, header.axes()?);
    check_array_size(axes.iter().chain([&record.size]))?;
    let mut table = Table::new(record, axes, Vec::new());
    match &*header.0["DATA"].concat().to_ascii_lowercase() {
        "ascii" => read_text(&mut lines, &mut table)?,
        "binary" => read_binary(&mut lines.rest, &mut table)?,
        // pypcd4 has the second spelling too.
        "binary_compressed" | "binaryscompressed" => read_compressed(std::mem::take(&mut lines.rest), &mut table)?,
        other => return Err(Format::Pcd.unsupported(format_args!("DATA {other:.40}"))),
    }
    if lines.has_more() {
        table.warnings.push(format!("its header counts {} points, and what follows them is left out", table.count()));
    }
    table.record.columns.retain(|column| column.path != PADDING);
    Ok(table)
}

/// The words that follow each key.
struct Header(HashMap<String, Vec<String>>);

impl Header {
    fn read(lines: &mut Lines<'_>) -> Result<Self> {
        let mut entries = HashMap::new();
        while !entries.contains_key("DATA") {
            let mut words = lines.header_words()?.into_iter().take_while(|word| !word.starts_with('#'));
            entries.insert(words.next().unwrap_or_default().to_ascii_uppercase(), words.collect());
        }
        Ok(Self(entries))
    }

    fn record(&self) -> Result<Record> {
        let names = self.0.get("FIELDS").or(self.0.get("COLUMNS")).filter(|names| !names.is_empty());
        let names = names.ok_or_else(|| Format::Pcd.damaged("its header names no FIELDS"))?;
        // The oldest files have only floats, and do not say so.
        let each = |key: &str, default: &str| match self.0.get(key) {
            Some(words) if words.len() == names.len() => Ok(words.clone()),
            Some(words) => {
                Err(Format::Pcd.damaged(format_args!("{key} has {} entries for {} FIELDS", words.len(), names.len())))
            }
            None => Ok(vec![default.to_owned(); names.len()]),
        };
        if self.0.contains_key("SIZE") != self.0.contains_key("TYPE") {
            return Err(Format::Pcd.damaged("its header has only one of SIZE and TYPE"));
        }
        let (types, sizes, counts) = (each("TYPE", "F")?, each("SIZE", "4")?, each("COUNT", "1")?);
        let mut record = Record::default();
        for (index, name) in names.iter().enumerate() {
            let (letter, size) = (&types[index], whole("SIZE", &sizes[index])?);
            let is_meant = |scalar: &Scalar| letter.eq_ignore_ascii_case(type_letter(*scalar)) && scalar.size() == size;
            let scalar = Scalar::ALL.into_iter().filter(|scalar| *scalar != Scalar::Bool).find(is_meant);
            let unknown = || Format::Pcd.unsupported(format_args!("a field of TYPE {letter:.40} and SIZE {size}"));
            match whole("COUNT", &counts[index])? {
                // PCL takes a count of 0 for 1.
                0 | 1 => record.push(name, scalar.ok_or_else(unknown)?, &[]),
                count => record.push(name, scalar.ok_or_else(unknown)?, &[count]),
            }
        }
        check_point_size(&record).map(|()| record)
    }

    /// The height and width of an organised cloud, or else the number of points.
    fn axes(&self) -> Result<Vec<usize>> {
        let number = |key: &str| self.0.get(key).map(|words| whole(key, &words.join(" "))).transpose();
        match (number("WIDTH")?, number("HEIGHT")?.unwrap_or(1), number("POINTS")?) {
            (None, _, None) => Err(Format::Pcd.damaged("its header has neither WIDTH nor POINTS")),
            (None, _, Some(points)) => Ok(vec![points]),
            (Some(width), height, Some(points)) if width.checked_mul(height) != Some(points) => {
                Err(Format::Pcd.damaged(format_args!("WIDTH {width} times HEIGHT {height} is not POINTS {points}")))
            }
            (Some(width), 1, _) => Ok(vec![width]),
            (Some(width), height, _) => Ok(vec![height, width]),
        }
    }
}

fn whole(key: &str, word: &str) -> Result<usize> {
    word.parse().map_err(|_| Format::Pcd.damaged(format_args!("its {key} is `{word:.40}`, and no count")))
}

fn type_letter(scalar: Scalar) -> &'static str {
    match scalar.class() {
        Class::Float => "F",
        Class::Signed => "I",
        Class::Unsigned => "U",
    }
}

/// Some writers list padding in the header, but leave it out of text and of compressed data.
fn without_padding(record: &Record) -> Record {
    let mut kept = Record::default();
    let fields = record.columns.iter().filter(|column| column.path != PADDING);
    fields.for_each(|column| kept.push(&column.path, column.scalar, &column.shape));
    kept
}

fn read_text(lines: &mut Lines<'_>, table: &mut Table) -> Result<()> {
    let (count, mut numbers) = (table.count(), table.record.numbers());
    for point in 0..count {
        let line = lines.item(point, count, "points")?;
        let found = words(line).count();
        if point == 0 && found == without_padding(&table.record).numbers().len() {
            table.record = without_padding(&table.record);
            numbers = table.record.numbers();
        }
        if found != numbers.len() {
            return Err(lines.fault(format_args!("has {found} numbers, but a point has {}", numbers.len())));
        }
        words(line).zip(&numbers).try_for_each(|(word, (scalar, _))| lines.parse(word, *scalar, &mut table.bytes))?;
    }
    Ok(())
}

fn read_binary(data: &mut &[u8], table: &mut Table) -> Result<()> {
    let (count, size) = (table.count(), table.record.size);
    let held = data.len() / size;
    let too_short = || Format::Pcd.damaged(format_args!("it has only {held} of its {count} points"));
    append(&mut table.bytes, data.split_off(..count * size).ok_or_else(too_short)?)
}

fn read_compressed(data: &[u8], table: &mut Table) -> Result<()> {
    let count = table.count();
    if count == 0 {
        return Ok(());
    }
    let too_short = || Format::Pcd.damaged("it ends within its compressed points");
    let length = |at: usize| Some(u32::from_le_bytes(*data.get(at..)?.first_chunk()?) as usize);
    let (packed, unpacked) = length(0).zip(length(4)).ok_or_else(too_short)?;
    let packed = data[8..].get(..packed).ok_or_else(too_short)?;
    if unpacked < count * table.record.size {
        table.record = without_padding(&table.record);
    }
    let needed = count * table.record.size;
    if unpacked != needed || needed == 0 || needed / MAX_EXPANSION > packed.len() {
        let cause = format_args!("{} bytes are to give {unpacked}, and its {count} points take {needed}", packed.len());
        return Err(Format::Pcd.damaged(cause));
    }
    let mut planes = zeroed(needed)?;
    if lzf_rust::decompress(packed, &mut planes) != Ok(needed) {
        return Err(Format::Pcd.damaged("its points do not decompress"));
    }
    table.bytes = zeroed(needed)?;
    for_each_place(&table.record, count, |in_points, in_planes, size| {
        table.bytes[in_points..][..size].copy_from_slice(&planes[in_planes..][..size]);
    });
    Ok(())
}

/// Compressed data holds one field of all points, then the next. `visit` gets each field's two places, and its size.
fn for_each_place(record: &Record, count: usize, mut visit: impl FnMut(usize, usize, usize)) {
    let mut offset = 0;
    for column in &record.columns {
        let size = count_of(column) * column.width;
        (0..count).for_each(|point| visit(point * record.size + offset, count * offset + point * size, size));
        offset += size;
    }
}

pub(super) fn stored_as(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Bool => Scalar::Uchar,
        Scalar::Half | Scalar::Bfloat16 => Scalar::Float,
        _ => scalar,
    }
}

pub(super) fn write(table: &Table, encoding: Encoding, file: &mut impl Write) -> Result<()> {
    let each = |word: fn(&Column) -> String| table.record.columns.iter().map(word).collect::<Vec<_>>().join(" ");
    let points = table.count();
    let (height, width) = match table.axes[..] {
        [height, width] if points > 0 => (height, width),
        _ => (1, points),
    };
    writeln!(file, "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7")?;
    writeln!(file, "FIELDS {}", each(|column| column.path.clone()))?;
    writeln!(file, "SIZE {}", each(|column| column.width.to_string()))?;
    writeln!(file, "TYPE {}", each(|column| type_letter(column.scalar).into()))?;
    writeln!(file, "COUNT {}", each(|column| count_of(column).to_string()))?;
    writeln!(file, "WIDTH {width}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {points}")?;
    match encoding {
        Encoding::Ascii => {
            writeln!(file, "DATA ascii")?;
            text::write(table, file)
        }
        Encoding::Binary => {
            writeln!(file, "DATA binary")?;
            Ok(file.write_all(&table.bytes)?)
        }
        Encoding::Compressed => {
            writeln!(file, "DATA binary_compressed")?;
            write_compressed(table, file)
        }
    }
}

fn write_compressed(table: &Table, file: &mut impl Write) -> Result<()> {
    let room = lzf_rust::max_compressed_size(table.bytes.len());
    if u32::try_from(room).is_err() {
        return Err(refusal("compressed PCD holds less than 4 GiB", "split it, or save it as binary"));
    }
    let (mut planes, mut packed) = (zeroed(table.bytes.len())?, zeroed(room)?);
    for_each_place(&table.record, table.count(), |in_points, in_planes, size| {
        planes[in_planes..][..size].copy_from_slice(&table.bytes[in_points..][..size]);
    });
    let length = lzf_rust::compress(&planes, &mut packed).map_err(invalid)?;
    file.write_all([length, planes.len()].map(|it| (it as u32).to_le_bytes()).as_flattened())?;
    Ok(file.write_all(&packed[..length])?)
}
