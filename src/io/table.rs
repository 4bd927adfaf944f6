//! Items with named fields, as point clouds and `.npy` files hold them.

use spg_abi::{Column, Layout, Number, Scalar};
use spg_runtime::Result;

use super::array::HostArray;
use super::error::refusal;
use super::memory::{check_array_size, zeroed};

/// NumPy's own limit.
pub(super) const MAX_AXES: usize = 64;

/// Where the numbers of one item are. A plain array's item is one column that has no name.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub(super) columns: Vec<Column>,
    pub(super) size: usize,
}

/// Little-endian records, with the last axis varying fastest.
pub(super) struct Table {
    pub(super) record: Record,
    pub(super) axes: Vec<usize>,
    pub(super) bytes: Vec<u8>,
    /// The names of the fields that hold no numbers, but text or times.
    pub(super) other_fields: Vec<String>,
    /// What of the file was left out.
    pub(super) warnings: Vec<String>,
}

/// How many numbers a column has in each item.
pub(super) fn count_of(column: &Column) -> usize {
    column.shape.iter().fold(1, |count, &length| length.saturating_mul(count))
}

/// Where they are. An empty column takes no time, however long its other axes are.
pub(super) fn offsets_of(column: &Column) -> Vec<usize> {
    if column.shape.contains(&0) { Vec::new() } else { column.offsets() }
}

/// A column in a message.
pub(super) fn shown(Column { path, shape, .. }: &Column) -> String {
    let name = if path.is_empty() { "plain numbers".to_owned() } else { format!("`{path:.80}`") };
    if shape.is_empty() { name } else { format!("{name} of the shape {shape:?}") }
}

impl Record {
    /// Adds a field after the others, with no padding.
    pub(super) fn push(&mut self, name: &str, scalar: Scalar, shape: &[usize]) {
        let (mut column, mut size) = (Column::of(scalar, scalar.size()), scalar.size());
        for &length in shape.iter().rev() {
            column = column.repeated(length, size);
            size = size.saturating_mul(length);
        }
        self.columns.push(column.within(name, self.size));
        self.size = self.size.saturating_add(size);
    }

    /// An array of itself, unless that is too large to count.
    pub(super) fn repeated(self, axes: &[usize]) -> Option<Self> {
        axes.iter().try_rfold(self, |Self { columns, size }, &length| {
            let repeated = |column: Column| (column.shape.len() < MAX_AXES).then(|| column.repeated(length, size));
            let columns = columns.into_iter().map(repeated).collect::<Option<_>>()?;
            Some(Self { columns, size: length.checked_mul(size)? })
        })
    }

    /// The type and the place of each number, field by field.
    pub(super) fn numbers(&self) -> Vec<(Scalar, usize)> {
        self.columns.iter().flat_map(|column| offsets_of(column).into_iter().map(|at| (column.scalar, at))).collect()
    }

    /// Its one column, if it is that of a plain array.
    pub(super) fn plain(&self) -> Option<&Column> {
        self.columns.first().filter(|only| self.columns.len() == 1 && only.path.is_empty())
    }
}

impl Table {
    pub(super) fn new(record: Record, axes: Vec<usize>, bytes: Vec<u8>) -> Self {
        Self { record, axes, bytes, other_fields: Vec::new(), warnings: Vec::new() }
    }

    /// A resource's elements.
    pub(super) fn of(HostArray { description, bytes, .. }: HostArray, layout: &Layout) -> Self {
        let record = Record { columns: layout.columns(), size: description.element.size() };
        Self::new(record, description.shape.lengths().to_vec(), bytes)
    }

    pub(super) fn count(&self) -> usize {
        self.axes.iter().product()
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.record.size.max(1))
    }

    /// Makes these columns little-endian, from the big-endian numbers that they hold.
    pub(super) fn swap_bytes(&mut self, columns: Vec<Column>) {
        if self.bytes.is_empty() || columns.is_empty() {
            return;
        }
        let numbers = Record { columns, size: self.record.size }.numbers();
        for item in self.bytes.chunks_exact_mut(self.record.size) {
            numbers.iter().for_each(|&(scalar, at)| item[at..][..scalar.size()].reverse());
        }
    }

    /// The same items as `record`. Each of its columns takes its source's values, or is zero if it has none.
    pub(super) fn rearranged(&self, record: Record, sources: &[Option<Column>]) -> Result<Self> {
        check_array_size(self.axes.iter().chain([&record.size]))?;
        let mut bytes = zeroed(self.count() * record.size)?;
        for (from, to) in sources.iter().zip(&record.columns) {
            if let Some(from) = from.as_ref().filter(|_| !bytes.is_empty()) {
                let places: Vec<_> = offsets_of(from).into_iter().zip(offsets_of(to)).collect();
                for (old, new) in self.items().zip(bytes.chunks_exact_mut(record.size)) {
                    places
                        .iter()
                        .try_for_each(|&(source, target)| copy(from, &old[source..], to, &mut new[target..]))?;
                }
            }
        }
        Ok(Self { warnings: self.warnings.clone(), ..Self::new(record, self.axes.clone(), bytes) })
    }
}

/// Copies the number at the start of `source`, by its value.
fn copy(from: &Column, source: &[u8], to: &Column, target: &mut [u8]) -> Result<()> {
    if from.scalar == to.scalar {
        let size = from.scalar.size();
        target[..size].copy_from_slice(&source[..size]);
        return Ok(());
    }
    let number = Number::read(from.scalar, source);
    number.kept_as(to.scalar).and_then(|kept| kept.write(to.scalar, target).ok()).ok_or_else(|| {
        let cause = format!("it holds {number} for {}, which `{}` cannot hold", shown(to), to.scalar.name());
        refusal(cause, "convert the file, or ask for a type that can")
    })
}
