//! Elements that are no dtypes, such as a kernel's structs, from the records of a file.

use spg_abi::npy::describe;
use spg_abi::{Backing, Column, Description, ElementType, Layout};
use spg_runtime::{Error, Result};

use super::array::{HostArray, shape_of};
use super::error::{invalid, refusal};
use super::table::{Record, Table, shown};

/// A storage buffer of `element`. Fields are found by name, and their numbers keep their values.
pub(super) fn to_structs(mut table: Table, element: ElementType, layout: &Layout) -> Result<HostArray> {
    let inner = describe(layout).1;
    let outer = table.axes.strip_suffix(&inner[..]).map(<[usize]>::len).ok_or_else(|| {
        let cause = format!("`{element}` needs last axes of {inner:?}, but the shape is {:?}", table.axes);
        refusal(cause, "reshape the array")
    })?;
    table.axes.truncate(outer);
    let repeated = table.record.clone().repeated(&inner);
    table.record = repeated.ok_or_else(|| invalid(format!("`{element}` is too large for a record")))?;
    let description = Description { element, backing: Backing::Storage, shape: shape_of(&table.axes)? };

    let wanted = Record { columns: layout.columns(), size: element.size() };
    let (mut spare, mut sources) = (table.record.columns.clone(), Vec::new());
    for to in &wanted.columns {
        let found = spare.iter().position(|from| from.path == to.path && from.shape == to.shape);
        let found = found.ok_or_else(|| lack(to, &spare, element))?;
        sources.push(Some(spare.remove(found)));
    }
    let Table { bytes, mut warnings, .. } = table.rearranged(wanted, &sources)?;
    warnings.extend(spare.iter().map(|column| format!("the field `{}` is left out", column.path)));
    Ok(HostArray { description, bytes, warnings })
}

fn lack(wanted: &Column, spare: &[Column], element: ElementType) -> Error {
    let held: Vec<String> = spare.iter().map(shown).collect();
    refusal(
        format!("`{element}` needs {}, but what is left in the file is [{}]", shown(wanted), held.join(", ")),
        "save it with a field for each member, named as in the kernel",
    )
}
