//! Between a cloud's named fields and the columns of a plain array.

use std::collections::HashSet;

use spg_abi::{Backing, Class, Column, Dtype, Form, Number, Scalar};
use spg_runtime::{Error, Result};

use super::common::{USUAL_FIELDS, check_point_size, listed};
use crate::io::array::{HostArray, Request};
use crate::io::error::refusal;
use crate::io::samples::Samples;
use crate::io::table::{Record, Table, count_of, offsets_of, shown};

/// Rounding to the wanted type draws a warning if it moves a number by more than this share of its field's range.
const MAX_ROUNDING: f64 = 1e-5;

/// A plain array as it is, and otherwise the wanted fields of each point, side by side.
pub(in crate::io) fn to_array(table: Table, request: &Request) -> Result<HostArray> {
    if let Some(&Column { scalar, ref shape, .. }) = table.record.plain()
        && shape.is_empty()
        && table.record.size == scalar.size()
        && request.fields.is_empty()
    {
        let array = Samples { scalar, axes: table.axes, bytes: table.bytes }.into_array(request)?;
        return Ok(HostArray { warnings: table.warnings, ..array });
    }
    let lanes = request.dtype.map_or(1, Dtype::components);
    let names: Vec<&str> = match &request.fields[..] {
        [] => USUAL_FIELDS[..if lanes == 3 { 3 } else { 4 }].to_vec(),
        asked => asked.iter().map(String::as_str).collect(),
    };
    let scalar = request.dtype.map_or(Scalar::Float, Dtype::scalar);
    let (mut picked, sources) = pick(&table, &names, |_| scalar)?;
    let width = picked.record.size / scalar.size();
    if request.fields.is_empty() {
        check_single(&picked)?;
        let help = "ask for them by name, with `--fields`, `fields=` or `load_fields`";
        picked.warnings.extend(left_out(&table, &sources).map(|text| format!("{text}; {help}")));
    }
    picked.warnings.extend(sources.iter().flatten().filter_map(|column| coarse_rounding(&table, column, scalar)));

    let is_buffer = request.backing.is_some_and(|backing: Backing| backing.axes().is_none());
    let mut axes = if is_buffer { vec![table.count()] } else { table.axes };
    let dtype = match request.dtype {
        Some(dtype) if lanes == width && (lanes > 1 || !is_buffer) => dtype,
        Some(dtype) if lanes > 1 || !is_buffer => {
            let cause = format!("`{dtype}` does not hold the {width} numbers of {}", listed(names));
            return Err(refusal(cause, "ask for as many fields as it has components, or for a buffer of scalars"));
        }
        None if !is_buffer => Dtype::new(scalar, Form::Vector(width.min(5) as u8)).ok_or_else(|| {
            refusal(format!("a texel does not hold the {width} numbers of {}", listed(names)), "load it as a buffer")
        })?,
        _ => {
            axes.push(width);
            Dtype::of(scalar)
        }
    };
    Ok(HostArray { description: request.describe(dtype, &axes)?, bytes: picked.bytes, warnings: picked.warnings })
}

/// The fields `names`, or else all, each of its own type.
pub(in crate::io) fn keep(table: Table, names: &[String]) -> Result<Table> {
    if table.record.plain().is_some() {
        return Err(refusal("it holds plain numbers, and no fields", "read it as a plain array"));
    }
    packed(&named(table, names)?, |own| own)
}

/// The fields `names` without padding, and where each was. Only the intensity may be absent.
pub(super) fn pick(
    table: &Table,
    names: &[&str],
    stored_as: impl Fn(Scalar) -> Scalar,
) -> Result<(Table, Vec<Option<Column>>)> {
    let (mut record, mut sources) = (Record::default(), Vec::new());
    for name in names {
        let source = find(&table.record, name);
        match &source {
            Some(column) => record.push(name, stored_as(column.scalar), &column.shape),
            None if *name == "intensity" && table.record.plain().is_none() => {
                record.push(name, stored_as(Scalar::Float), &[]);
            }
            None => return Err(lack(&table.record, name)),
        }
        sources.push(source);
    }
    check_point_size(&record)?;
    Ok((table.rearranged(record, &sources)?, sources))
}

/// The field of this name, or of one that a tool writes for it.
pub(super) fn find(record: &Record, name: &str) -> Option<Column> {
    let columns = || record.columns.iter().filter(|column| count_of(column) > 0);
    // CloudCompare writes `scalar_Intensity`.
    let is_like = |column: &&Column| column.path.trim_start_matches("scalar_").eq_ignore_ascii_case(name);
    if let Some(column) = columns().find(|column| column.path == name).or_else(|| columns().find(is_like)) {
        return Some(column.clone());
    }
    let byte = ["blue", "green", "red"].iter().position(|colour| *colour == name)?;
    let packed = columns().find(|column| is_packed_colour(column))?;
    Some(Column::of(Scalar::Uchar, 1).within(&packed.path, packed.offsets()[0] + byte))
}

/// PCL packs a colour into the bytes of one number, which it often calls a float.
pub(super) fn is_packed_colour(column: &Column) -> bool {
    matches!(&*column.path, "rgb" | "rgba") && column.width == 4 && column.shape.is_empty()
}

fn lack(record: &Record, name: &str) -> Error {
    if record.plain().is_some() {
        return refusal(format!("it holds plain numbers, and no field `{name}`"), "ask for no fields");
    }
    let held = listed(record.columns.iter().map(|column| &*column.path));
    refusal(
        format!("it holds structured items that have no field `{name}`"),
        format!("ask for one field or more by name, with `--fields`, `fields=` or `load_fields`; it has {held}"),
    )
}

/// Refuses a field of several numbers.
pub(super) fn check_single(table: &Table) -> Result<()> {
    match table.record.columns.iter().find(|column| count_of(column) != 1) {
        Some(column) => Err(refusal(format!("{} is not one number", shown(column)), "name the fields that you want")),
        None => Ok(()),
    }
}

/// A warning of the fields that are none of `sources`.
pub(super) fn left_out(table: &Table, sources: &[Option<Column>]) -> Option<String> {
    let is_taken = |name: &&str| sources.iter().flatten().any(|source| source.path == *name);
    let names = table.record.columns.iter().map(|column| &column.path).chain(&table.other_fields);
    let mut spare = names.map(String::as_str).filter(|name| !is_taken(name)).peekable();
    spare.peek()?;
    Some(format!("these fields are left out: {}", listed(spare)))
}

/// A warning of a field that floats cannot tell apart, such as seconds since 1970 or a map's coordinates.
pub(super) fn coarse_rounding(table: &Table, column: &Column, scalar: Scalar) -> Option<String> {
    if scalar != Scalar::Float || column.scalar == scalar || column.scalar.size() < scalar.size() {
        return None;
    }
    let (mut low, mut high, mut error) = (f64::INFINITY, f64::NEG_INFINITY, 0.0_f64);
    let offsets = offsets_of(column);
    for item in table.items() {
        let numbers = offsets.iter().map(|&at| Number::read(column.scalar, &item[at..]).to_f64());
        for number in numbers.filter(|number| number.is_finite()) {
            (low, high) = (low.min(number), high.max(number));
            error = error.max((f64::from(number as f32) - number).abs());
        }
    }
    // An integer may be a label or a colour, whose every bit counts.
    let allowed = if column.scalar.class() == Class::Float { ((high - low) * MAX_ROUNDING).max(1e-5) } else { 0.0 };
    (error > allowed).then(|| format!("as `float`, {} is off by up to {error:.2e}; `double` holds more", shown(column)))
}

/// Gives the columns of a plain array their names. Of a table that has names, it keeps those asked for, or all.
pub(super) fn named(mut table: Table, names: &[String]) -> Result<Table> {
    let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
    let Some(plain) = table.record.plain().cloned() else {
        if !names.is_empty() {
            return Ok(pick(&table, &names, |own| own)?.0);
        }
        let others = std::mem::take(&mut table.other_fields);
        if !others.is_empty() {
            let others = listed(others.iter().map(String::as_str));
            table.warnings.push(format!("these fields hold no plain numbers, and are left out: {others}"));
        }
        return Ok(table);
    };
    let shape = [&table.axes[..], &plain.shape].concat();
    let (width, axes) = match shape.split_last() {
        Some((&width, axes @ ([_] | [_, _]))) if plain.shape.len() <= 1 => (width, axes),
        _ => {
            return Err(refusal(
                format!("the shape {shape:?} is not points × fields"),
                "reshape it, or save it as .npy",
            ));
        }
    };
    if names.is_empty() && (width == 3 || width == 4) {
        names = USUAL_FIELDS[..width].to_vec();
    }
    if names.len() != width || width == 0 {
        return Err(refusal(
            format!("the shape {shape:?} has {width} numbers for each point, and {} are named", names.len()),
            "name each, with `--fields`, `fields=` or `Draft::with_fields`",
        ));
    }
    // A point is a row of scalars, or one vector, which may be padded.
    let row = if plain.shape.is_empty() { table.record.repeated(&[width]) } else { Some(table.record) };
    let row = row.expect("each column has a name");
    let column =
        |(name, (scalar, offset)): (&&str, (Scalar, usize))| Column::of(scalar, plain.width).within(name, offset);
    table.record = Record { columns: names.iter().zip(row.numbers()).map(column).collect(), size: row.size };
    table.axes = axes.to_vec();
    Ok(table)
}

/// All fields as a file holds them: with no padding, in types that it has, and with names that its header can take.
pub(super) fn packed(table: &Table, stored_as: impl Fn(Scalar) -> Scalar) -> Result<Table> {
    let (mut record, mut sources, mut names) = (Record::default(), Vec::new(), HashSet::new());
    for column in table.record.columns.iter().filter(|column| count_of(column) > 0) {
        let name = &column.path;
        let is_plain = |letter: char| letter.is_ascii_graphic() && !"'\"\\#".contains(letter);
        if name.is_empty() || name == "_" || !name.chars().all(is_plain) || !names.insert(name) {
            let help = "give each a name of its own, of ASCII letters, digits and underscores";
            return Err(refusal(format!("{name:?} cannot be the name of a field here"), help));
        }
        record.push(name, stored_as(column.scalar), &column.shape);
        sources.push(Some(column.clone()));
    }
    if record.columns.is_empty() {
        return Err(refusal("it has no field of numbers", "give it some, such as x, y and z"));
    }
    check_point_size(&record)?;
    table.rearranged(record, &sources)
}
