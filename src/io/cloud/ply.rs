//! PLY files, whose vertices are the points.
//!
//! The crates `ply-rs` and `ply-rs-bw` cannot read `nan` as text, which PCL writes for a missing point, nor 64-bit integers.

use std::io::Write;

use spg_abi::{Number, Scalar};
use spg_runtime::{Error, Result};

use super::common::{Encoding, check_point_size, listed};
use super::text::{self, Lines, append, words};
use crate::io::format::Format;
use crate::io::table::{Record, Table, count_of};

/// Each has two names. The last two are not in the standard, and are only read.
const TYPES: [(&str, &str, Scalar); 10] = [
    ("char", "int8", Scalar::Char),
    ("uchar", "uint8", Scalar::Uchar),
    ("short", "int16", Scalar::Short),
    ("ushort", "uint16", Scalar::Ushort),
    ("int", "int32", Scalar::Int),
    ("uint", "uint32", Scalar::Uint),
    ("float", "float32", Scalar::Float),
    ("double", "float64", Scalar::Double),
    ("int64", "int64", Scalar::Int64),
    ("uint64", "uint64", Scalar::Uint64),
];

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Text,
    LittleEndian,
    BigEndian,
}

/// The vertices, the faces, or whatever else the file has.
struct Element {
    name: String,
    count: usize,
    properties: Vec<Property>,
}

struct Property {
    name: String,
    scalar: Scalar,
    /// The type of a list's length.
    length: Option<Scalar>,
}

pub(super) fn read(file: &[u8]) -> Result<Table> {
    let mut lines = Lines::new(Format::Ply, file);
    let (storage, elements) = read_header(&mut lines)?;
    let place = elements.iter().position(|element| element.name.eq_ignore_ascii_case("vertex"));
    let place = place.ok_or_else(|| Format::Ply.unsupported("no element is called `vertex`"))?;
    let vertices = &elements[place];
    let (lists, numbers): (Vec<_>, Vec<_>) = vertices.properties.iter().partition(|it| it.length.is_some());
    let mut record = Record::default();
    numbers.iter().for_each(|property| record.push(&property.name, property.scalar, &[]));
    check_point_size(&record)?;
    if record.columns.is_empty() {
        return Err(Format::Ply.unsupported("its vertices have no numbers"));
    }

    let mut bytes = Vec::new();
    for element in elements[..=place].iter().filter(|element| !element.properties.is_empty()) {
        bytes = if storage == Storage::Text {
            element.read_text(&mut lines)
        } else {
            element.read_binary(&mut lines.rest, storage)
        }?;
    }
    let mut table = Table::new(record, vec![vertices.count], bytes);
    if storage == Storage::BigEndian {
        table.swap_bytes(table.record.columns.clone());
    }

    // PCL writes a viewpoint as `camera`, and padding as lists called `_`.
    let others = elements.iter().filter(|it| it.count > 0 && it.name != vertices.name && it.name != "camera");
    let spare = others.map(|it| &*it.name).chain(lists.iter().map(|it| &*it.name).filter(|name| *name != "_"));
    let spare: Vec<&str> = spare.collect();
    if !spare.is_empty() {
        table.warnings.push(format!("these elements and lists are left out: {}", listed(spare)));
    }
    if elements[place + 1..].iter().all(|element| element.count == 0) && lines.has_more() {
        table
            .warnings
            .push(format!("its header counts {} vertices, and what follows them is left out", vertices.count));
    }
    Ok(table)
}

fn read_header(lines: &mut Lines<'_>) -> Result<(Storage, Vec<Element>)> {
    let (mut storage, mut elements) = (None, Vec::<Element>::new());
    loop {
        let words = lines.header_words()?;
        let scalar = |word: &str| {
            let known = TYPES.iter().find(|(old, new, _)| [*old, *new].contains(&word));
            known.map(|it| it.2).ok_or_else(|| Format::Ply.unsupported(format_args!("a property of type `{word:.40}`")))
        };
        let key = words[0].to_ascii_lowercase();
        let rest: Vec<&str> = words[1..].iter().map(String::as_str).collect();
        match (&*key, &rest[..], elements.last_mut()) {
            ("format", ["ascii", ..], _) => storage = Some(Storage::Text),
            ("format", ["binary_little_endian", ..], _) => storage = Some(Storage::LittleEndian),
            ("format", ["binary_big_endian", ..], _) => storage = Some(Storage::BigEndian),
            ("element", [name, count], _) => {
                let count = count.parse().map_err(|_| lines.fault(format_args!("has `{count:.40}` for a count")))?;
                elements.push(Element { name: (*name).into(), count, properties: Vec::new() });
            }
            ("property", ["list", length, item, name @ ..], Some(element)) => {
                let length = Some(scalar(length)?);
                element.properties.push(Property { name: name.join("_"), scalar: scalar(item)?, length });
            }
            ("property", [item, name @ ..], Some(element)) if !name.is_empty() => {
                element.properties.push(Property { name: name.join("_"), scalar: scalar(item)?, length: None });
            }
            ("end_header", ..) => break,
            ("comment" | "obj_info", ..) => {}
            // Some tools write their name first, without `comment`. Later such a line may be a damaged property.
            (_, _, None) if !["format", "element", "property"].contains(&&*key) => {}
            _ => return Err(lines.fault("is no valid line of a header")),
        }
    }
    Ok((storage.ok_or_else(|| Format::Ply.damaged("its header has no `format`"))?, elements))
}

impl Element {
    /// The numbers of all items, without their lists.
    fn read_text(&self, lines: &mut Lines<'_>) -> Result<Vec<u8>> {
        let (mut bytes, what) = (Vec::new(), self.plural());
        for item in 0..self.count {
            let mut words = words(lines.item(item, self.count, &what)?);
            let wrong_count = |how: &str| lines.fault(format_args!("has too {how} numbers for a `{:.40}`", self.name));
            for property in &self.properties {
                let word = words.next().ok_or_else(|| wrong_count("few"))?;
                if property.length.is_none() {
                    lines.parse(word, property.scalar, &mut bytes)?;
                    continue;
                }
                let length = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
                let length = length.ok_or_else(|| lines.fault("has a list without a length"))?;
                if words.by_ref().take(length).count() < length {
                    return Err(wrong_count("few"));
                }
            }
            if words.next().is_some() {
                return Err(wrong_count("many"));
            }
        }
        Ok(bytes)
    }

    /// The same, in the file's byte order.
    fn read_binary(&self, data: &mut &[u8], storage: Storage) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.properties.iter().all(|property| property.length.is_none()) {
            let size: usize = self.properties.iter().map(|property| property.scalar.size()).sum();
            let held = data.len() / size;
            append(&mut bytes, data.split_off(..size.saturating_mul(self.count)).ok_or_else(|| self.cut_short(held))?)?;
            return Ok(bytes);
        }
        for item in 0..self.count {
            let mut take = |count: usize| data.split_off(..count).ok_or_else(|| self.cut_short(item));
            for Property { scalar, length, .. } in &self.properties {
                let Some(length) = *length else {
                    append(&mut bytes, take(scalar.size())?)?;
                    continue;
                };
                let mut word = take(length.size())?.to_vec();
                if storage == Storage::BigEndian {
                    word.reverse();
                }
                let length = Number::read(length, &word).kept_as(Scalar::Uint);
                let length = length.ok_or_else(|| Format::Ply.damaged("a list has no valid length"))?;
                take((length.to_f64() as usize).saturating_mul(scalar.size()))?;
            }
        }
        Ok(bytes)
    }

    fn plural(&self) -> String {
        format!("`{:.40}` items", self.name)
    }

    fn cut_short(&self, held: usize) -> Error {
        Format::Ply.damaged(format_args!("it has only {held} of its {} {}", self.count, self.plural()))
    }
}

pub(super) fn stored_as(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Int64 | Scalar::Uint64 => Scalar::Double,
        _ => super::pcd::stored_as(scalar),
    }
}

pub(super) fn write(table: &Table, encoding: Encoding, file: &mut impl Write) -> Result<()> {
    let storage = if encoding == Encoding::Ascii { "ascii" } else { "binary_little_endian" };
    writeln!(file, "ply\nformat {storage} 1.0\nelement vertex {}", table.count())?;
    for column in &table.record.columns {
        // PLY's first names are C's, as spg's are.
        let (scalar, name) = (column.scalar.name(), &column.path);
        match count_of(column) {
            1 => writeln!(file, "property {scalar} {name}")?,
            count => (0..count).try_for_each(|index| writeln!(file, "property {scalar} {name}_{index}"))?,
        }
    }
    writeln!(file, "end_header")?;
    if encoding == Encoding::Ascii { text::write(table, file) } else { Ok(file.write_all(&table.bytes)?) }
}
