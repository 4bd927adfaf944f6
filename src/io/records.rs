//! Reading elements that are no dtypes, such as a kernel's structs, from `.npy` files. A struct is a record of a structured dtype.

use std::io::Read;

use spg_abi::npy::{describe, type_code};
use spg_abi::{Backing, Column, Description, ElementType, Layout, Number, Scalar, Shape};
use spg_runtime::{Error, Result};

use super::array::HostArray;
use super::error::{invalid, refusal};
use super::format::Format;
use super::literal::{Literal, MAX_AXES};
use super::memory::zeroed;
use super::npy::{check_size, read_head, read_items};

/// One item of a file.
#[derive(Default)]
struct Record {
    /// Each with whether it is big-endian.
    columns: Vec<(Column, bool)>,
    size: usize,
}

/// Reads a storage buffer of `element`. Fields are found by name, and their numbers keep their values.
pub(super) fn decode(
    mut file: impl Read,
    length: Option<u64>,
    element: ElementType,
    layout: &Layout,
) -> Result<HostArray> {
    let (head, text) = read_head(&mut file)?;
    let (mut record, mut axes, is_fortran) = parse_header(&String::from_utf8_lossy(&head[text..]))
        .ok_or_else(|| Format::Npy.unsupported("its header does not describe numbers or records of them"))?;
    check_size(axes.iter().chain([&record.size]).map(|&factor| factor as u64))?;
    let left = length.map(|length| length.saturating_sub(head.len() as u64));
    let data = read_items(&mut file, left, &axes, record.size, is_fortran)?;

    let inner = describe(layout).1;
    let outer = axes.strip_suffix(&inner[..]).map(<[usize]>::len).ok_or_else(|| {
        refusal(format!("`{element}` needs last axes of {inner:?}, but the shape is {axes:?}"), "reshape the array")
    })?;
    axes.truncate(outer);
    record = record.repeated(&inner).ok_or_else(|| invalid(format!("`{element}` is too large for a record")))?;
    let shape = Shape::new(&axes).ok_or_else(|| {
        refusal(format!("it has {} axes, and a buffer at most {}", axes.len(), Shape::MAX_AXES), "reshape it")
    })?;
    let description = Description { element, backing: Backing::Storage, shape };
    let mut bytes = zeroed(description.bytes())?;
    for to in layout.columns() {
        let found = record.columns.iter().position(|(from, _)| from.path == to.path && from.shape == to.shape);
        let (from, is_big_endian) = record.columns.remove(found.ok_or_else(|| record.lacks(&to, element))?);
        copy(description.count(), (&from, &data, record.size), is_big_endian, (&to, &mut bytes, element.size()))?;
    }
    let warning = |(column, _): &(Column, bool)| format!("the field `{}` is left out", column.path);
    Ok(HostArray { description, bytes, warnings: record.columns.iter().map(warning).collect() })
}

fn parse_header(text: &str) -> Option<(Record, Vec<usize>, bool)> {
    let header = Literal::parse(text)?;
    let is_fortran = *header.get("fortran_order")? == Literal::Bool(true);
    Some((Record::of(header.get("descr")?)?, header.get("shape")?.lengths()?, is_fortran))
}

/// Copies one column of `count` items. Each side is the column, all items, and the size of one.
fn copy(
    count: usize,
    (from, source, source_size): (&Column, &[u8], usize),
    is_big_endian: bool,
    (to, target, target_size): (&Column, &mut [u8], usize),
) -> Result<()> {
    let size = from.scalar.size();
    let places: Vec<_> = from.offsets().into_iter().zip(to.offsets()).collect();
    for item in 0..if places.is_empty() { 0 } else { count } {
        for (source_offset, target_offset) in &places {
            let mut word = [0; 8];
            word[..size].copy_from_slice(&source[item * source_size + source_offset..][..size]);
            if is_big_endian {
                word[..size].reverse();
            }
            let target = &mut target[item * target_size + target_offset..];
            if from.scalar == to.scalar {
                target[..size].copy_from_slice(&word[..size]);
                continue;
            }
            let number = Number::read(from.scalar, &word);
            number.kept_as(to.scalar).and_then(|kept| kept.write(to.scalar, target).ok()).ok_or_else(|| {
                let cause = format!("it holds {number} for {}, which `{}` cannot hold", shown(to), to.scalar.name());
                refusal(cause, "convert the file, or change the declaration")
            })?;
        }
    }
    Ok(())
}

fn shown(Column { path, shape, .. }: &Column) -> String {
    let name = if path.is_empty() { "plain numbers".to_owned() } else { format!("`{path}`") };
    if shape.is_empty() { name } else { format!("{name} of the shape {shape:?}") }
}

impl Record {
    /// `None` unless `descr` is of numbers and padding alone.
    fn of(descr: &Literal) -> Option<Self> {
        let fields = match descr {
            Literal::Text(text) => return Self::plain(text),
            Literal::List(fields) => fields,
            _ => return None,
        };
        let mut record = Self::default();
        for field in fields {
            let Literal::List(parts) = field else { return None };
            let (name, descr, axes) = match &parts[..] {
                [Literal::Text(name), descr] => (name, descr, Vec::new()),
                [Literal::Text(name), descr, axes] => (name, descr, axes.lengths()?),
                _ => return None,
            };
            let Self { columns, size } = Self::of(descr)?.repeated(&axes)?;
            let offset = record.size;
            record.size = offset.checked_add(size)?;
            record.columns.extend(columns.into_iter().map(|(it, order)| (it.within(name, offset), order)));
        }
        Some(record)
    }

    fn plain(text: &str) -> Option<Self> {
        let code = text.trim_start_matches(['<', '>', '|', '=']);
        // Padding and text are passed over.
        if let Some(count) = code.strip_prefix(['V', 'S', 'U']) {
            let size = usize::from(count.parse::<u16>().ok()?) * if code.starts_with('U') { 4 } else { 1 };
            return Some(Self { columns: Vec::new(), size });
        }
        let scalar = Scalar::ALL.into_iter().find(|scalar| type_code(*scalar) == code)?;
        Some(Self { columns: vec![(Column::of(scalar, scalar.size()), text.starts_with('>'))], size: scalar.size() })
    }

    fn repeated(self, axes: &[usize]) -> Option<Self> {
        axes.iter().try_rfold(self, |Self { columns, size }, &length| {
            let repeated = |(column, order): (Column, bool)| {
                (column.shape.len() < MAX_AXES).then(|| (column.repeated(length, size), order))
            };
            Some(Self {
                columns: columns.into_iter().map(repeated).collect::<Option<_>>()?,
                size: length.checked_mul(size)?,
            })
        })
    }

    fn lacks(&self, wanted: &Column, element: ElementType) -> Error {
        let held: Vec<String> = self.columns.iter().map(|(column, _)| shown(column)).collect();
        refusal(
            format!("`{element}` needs {}, but what is left in the file is [{}]", shown(wanted), held.join(", ")),
            "save a structured array with a field for each member, named as in the kernel",
        )
    }
}
