//! NumPy's `.npy` files: reading any, and writing records whose fields are known only at run time.

mod header;
mod literal;

use std::io::Write;

use spg_abi::Column;
use spg_abi::npy::type_code;
use spg_runtime::Result;

use self::header::Header;
use super::format::Format;
use super::memory::{check_array_size, zeroed};
use super::source::Source;
use super::table::Table;

const SIGNATURE: &[u8] = b"\x93NUMPY";

pub(super) fn read(mut source: Source<'_>) -> Result<Table> {
    let Header { record, big_endian, other_fields, axes, is_fortran } = Header::read(&mut source)?;
    check_array_size(axes.iter().chain([&record.size]))?;
    let needed = axes.iter().product::<usize>() * record.size;
    let too_short = || Format::Npy.damaged(format_args!("its shape {axes:?} needs {needed} bytes of data"));
    let mut bytes = source.exactly(needed)?.ok_or_else(too_short)?;
    if is_fortran && needed > 0 {
        bytes = from_fortran_order(&bytes, &axes, record.size)?;
    }
    let mut table = Table { other_fields, ..Table::new(record, axes, bytes) };
    table.swap_bytes(big_endian);
    if source.up_to(SIGNATURE.len() as u64)? == SIGNATURE {
        table.warnings.push("only the first of its arrays is read; save each in a file of its own".into());
    }
    Ok(table)
}

/// Writes a table that has no padding, and whose names need no escape.
pub(super) fn write_records(table: &Table, file: &mut impl Write) -> Result<()> {
    let tuple = |axes: &[usize]| format!("({})", axes.iter().map(|length| format!("{length}, ")).collect::<String>());
    let field = |Column { path, scalar, shape, .. }: &Column| match &shape[..] {
        [] => format!("('{path}', '<{}'), ", type_code(*scalar)),
        _ => format!("('{path}', '<{}', {}), ", type_code(*scalar), tuple(shape)),
    };
    let fields: String = table.record.columns.iter().map(field).collect();
    let text = format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': {}, }}", tuple(&table.axes));
    // The header follows twelve bytes, and ends in a line feed at a multiple of 64.
    let length = (text.len() + 13).next_multiple_of(64) - 12;
    let text = format!("{text}{}\n", " ".repeat(length - 1 - text.len()));
    let parts = [SIGNATURE, &[2, 0], &(length as u32).to_le_bytes(), text.as_bytes(), &table.bytes];
    Ok(parts.iter().try_for_each(|part| file.write_all(part))?)
}

/// Reorders items whose first axis varies fastest so that the last does.
fn from_fortran_order(bytes: &[u8], axes: &[usize], item: usize) -> Result<Vec<u8>> {
    let strides: Vec<usize> = (0..axes.len()).map(|axis| axes[..axis].iter().product::<usize>() * item).collect();
    let (mut index, mut source) = (vec![0; axes.len()], 0);
    let mut reordered = zeroed(bytes.len())?;
    for target in reordered.chunks_exact_mut(item) {
        target.copy_from_slice(&bytes[source..source + item]);
        for axis in (0..axes.len()).rev() {
            index[axis] += 1;
            source += strides[axis];
            if index[axis] < axes[axis] {
                break;
            }
            index[axis] = 0;
            source -= axes[axis] * strides[axis];
        }
    }
    Ok(reordered)
}
