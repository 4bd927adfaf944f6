//! Describing resources, and binding them.

use mlua::Value;
use spg_abi::{Address, Backing, Description, Filter, Sampling, Shape};

use super::arguments::{self, Arguments, choice, expected, plain_table};
use crate::item::{self, Binder, Bound, Item, Kind, Upload};

/// The value of `cuda.stateful` and `slang.stateful`.
pub(super) const STATEFUL: &str = "stateful";
/// The value of `cuda.layered` and `slang.layered`.
pub(super) const LAYERED: &str = "layered";

/// `image(width, height, dtype, marks...)` or `image(shape, dtype, marks...)`
pub(super) fn image(call: &Arguments) -> mlua::Result<Kind> {
    let (shape, dtype_at) = match plain_table(call.get(0)) {
        Some(_) => (call.sizes("the shape", call.get(0))?, 1),
        None => {
            let width = call.size("the width", call.get(0))?;
            (vec![call.size("the height", call.get(1))?, width], 2)
        }
    };
    let description = item::texture(arguments::dtype(call.get(dtype_at))?.into(), &shape).ok_or_else(|| {
        let count = shape.len();
        mlua::Error::runtime(format!(
            "a texture has 1 to 3 dimensions, but the shape has {count}; use `empty` for a buffer"
        ))
    })?;
    described(call, description, dtype_at + 1)
}

/// `empty(shape, dtype [, stateful])`
pub(super) fn empty(call: &Arguments) -> mlua::Result<Kind> {
    let shape = buffer_shape(call, call.get(0))?;
    described(call, Description { element: arguments::dtype(call.get(1))?.into(), backing: Backing::Storage, shape }, 2)
}

fn described(call: &Arguments, mut description: Description, marks_at: usize) -> mlua::Result<Kind> {
    call.at_most(marks_at + 2)?;
    let mut stateful = false;
    for mark in call.values.iter().skip(marks_at) {
        let is = |word: &str| mark.as_string().is_some_and(|mark| mark == word);
        match description.backing {
            _ if mark.is_nil() || mark.is_boolean() || is(STATEFUL) => {
                stateful |= mark.as_boolean().unwrap_or(is(STATEFUL))
            }
            Backing::Tex2D if is(LAYERED) => description.backing = Backing::Layered1D,
            Backing::Tex3D if is(LAYERED) => description.backing = Backing::Layered2D,
            _ if is(LAYERED) => {
                return Err(mlua::Error::runtime(
                    "`layered` needs an image of {layers, width} or {height, width, layers}",
                ));
            }
            _ => return Err(expected("`stateful`, `layered` or nothing after the dtype", mark)),
        }
    }
    Ok(Kind::Described { description, stateful })
}

pub(super) fn buffer_shape(call: &Arguments, value: &Value) -> mlua::Result<Shape> {
    if value.is_integer() || value.is_number() {
        return call.size("the shape", value).map(Shape::from);
    }
    let lengths = call.sizes("the shape", value)?;
    Shape::new(&lengths).ok_or_else(|| {
        let (most, count) = (Shape::MAX_AXES, lengths.len());
        mlua::Error::runtime(format!("a buffer has up to {most} dimensions, but the shape has {count}"))
    })
}

/// Any binder. Whether the resource suits it is checked with the rest of the launch, beside the kernel's declaration.
pub(super) fn bind(call: &Arguments, binder: Binder) -> mlua::Result<Kind> {
    let takes_sampler = binder == Binder::TextureObject;
    call.at_most(1 + usize::from(takes_sampler))?;
    let item = call.item_or_table(call.get(0))?.ok_or_else(|| expected("a resource", call.get(0)))?;
    let (resource, dtype) = match &item.kind {
        Kind::Bound(Bound { binder: Binder::Array, resource, dtype, .. }) => (resource.clone(), *dtype),
        Kind::Input { .. } | Kind::Described { .. } | Kind::Assigned { .. } | Kind::Upload(_) => (item, None),
        Kind::Table(_) if matches!(binder, Binder::StructuredBuffer { .. }) => (item, None),
        Kind::ValueInput { value: spg_abi::Value::Numbers(numbers), .. } if numbers.is_array() => {
            (Item::given(Kind::Upload(Upload { is_dtype_implied: true, ..Upload::of(numbers) })), None)
        }
        Kind::Composite { name } => {
            return Err(expected(format_args!("one of the `tensors` of `{name}`"), call.get(0)));
        }
        _ => return Err(expected("a resource", call.get(0))),
    };
    Ok(Kind::Bound(Bound { binder, resource, dtype, sampling: sampling(call, call.get(1), false)? }))
}

/// `SamplerState([settings])`
pub(super) fn sampler(call: &Arguments) -> mlua::Result<Kind> {
    call.at_most(1)?;
    sampling(call, call.get(0), true).map(Kind::Sampler)
}

fn sampling(call: &Arguments, value: &Value, normalized: bool) -> mlua::Result<Sampling> {
    if value.is_nil() {
        return Ok(Sampling { normalized, ..Sampling::default() });
    }
    let table = plain_table(value).ok_or_else(|| expected("a table of sampler settings", value))?;
    call.known_fields(table, &["filter", "address", "normalizedCoords"])?;
    let filters = [("point", Filter::Point), ("linear", Filter::Linear)];
    let addresses =
        [("clamp", Address::Clamp), ("border", Address::Border), ("wrap", Address::Wrap), ("mirror", Address::Mirror)];
    Ok(Sampling {
        filter: choice("`filter`", &table.raw_get("filter")?, &filters)?.unwrap_or_default(),
        address: choice("`address`", &table.raw_get("address")?, &addresses)?.unwrap_or_default(),
        normalized: match table.raw_get("normalizedCoords")? {
            Value::Nil => normalized,
            Value::Boolean(normalized) => normalized,
            other => return Err(expected("true or false for `normalizedCoords`", &other)),
        },
        ..Sampling::default()
    })
}
