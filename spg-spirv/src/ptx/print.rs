//! `printf`, from Vulkan's formats to C's.

use rspirv::dr::{Instruction, Operand};
use spg_abi::Class;
use spg_abi::Scalar::{Double, Int, Int64, Uint, Uint64};

use super::translator::{Translator, Values, wrong_types};
use super::value::Value;
use super::writer::emit;
use crate::error::{Error, Result};
use crate::index::Operands;

const VPRINTF: &str = ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values)";

/// What one call takes on a GPU.
const MAX_VALUES: usize = 32;

impl<'a> Translator<'a> {
    pub(super) fn print(&mut self, it: &Instruction) -> Result<()> {
        let Some(Operand::LiteralString(format)) = it.operands.first() else { return Err(wrong_types(it)) };
        let given = it.ids().map(|id| Ok(self.values(id)?.to_vec())).collect::<Result<Vec<_>>>()?;
        let (format, values) = convert(format, given)?;
        let (out, symbol) = (self.out, format!("printed{}", self.out.unique()));
        let mut end = 0_usize;
        out.head(&format!(".local .align 8 .b8 {symbol}[{}]", 8 * values.len().max(1)));
        for value in values {
            let offset = end.next_multiple_of(value.ty.size());
            emit!(out, "st.local.{} [{symbol}+{offset}], {value}", value.width());
            end = offset + value.ty.size();
        }
        let format = out.named(Uint64, &out.table(format!("{format}\0").into_bytes()));
        let format = out.compute(Uint64, "cvta.global.u64", &[format]);
        let values = out.compute(Uint64, "cvta.local.u64", &[out.named(Uint64, &symbol)]);
        out.declare(VPRINTF);
        emit!(out, "call ({}), vprintf, ({format}, {values})", out.variable(Uint));
        Ok(())
    }
}

/// Gives each lane of a vector a field of its own, and each field the size of its value.
fn convert<'a>(format: &str, given: Vec<Values<'a>>) -> Result<(String, Values<'a>)> {
    let refusal = |cause: &str, help| Error::Unsupported(format!("`printf` of {format:?} {cause}"), help);
    let (mut text, mut values, mut given) = (String::new(), Vec::new(), given.into_iter());
    let mut rest = format;
    while let Some((before, field)) = rest.split_once('%') {
        text += before;
        let flags = field.len() - field.trim_start_matches(|it| "-+ #.0123456789".contains(it)).len();
        let (flags, field) = field.split_at(flags);
        // The value's own type tells its lanes and size. Vulkan also writes `%lu` as `%ul`.
        let mut letters = field.trim_start_matches(|it| "v234hlz".contains(it)).chars();
        let conversion = letters.next().filter(|&it| "diuoxXcfFeEgGaA%".contains(it));
        let conversion = conversion.ok_or_else(|| refusal("has a field that is no number", "use %d, %u, %x or %f"))?;
        rest = letters.as_str();
        if conversion == '%' {
            text += "%%";
            continue;
        }
        let lanes = given.next().ok_or_else(|| refusal("has too few values", "give one for each field"))?;
        let is_wide = lanes.iter().any(|lane| lane.ty.size() == 8) && !"cfFeEgGaA".contains(conversion);
        rest = rest.strip_prefix('l').filter(|_| is_wide && field.starts_with('u')).unwrap_or(rest);
        text += &vec![format!("%{flags}{}{conversion}", if is_wide { "ll" } else { "" }); lanes.len()].join(", ");
        values.extend(lanes.into_iter().map(|lane| promote(lane, conversion, is_wide)));
    }
    if values.len() > MAX_VALUES {
        return Err(refusal(&format!("has more than {MAX_VALUES} numbers"), "split it"));
    }
    Ok((text + rest, values))
}

fn promote(value: Value<'_>, conversion: char, is_wide: bool) -> Value<'_> {
    let integer = if value.is_float() { value.unsigned() } else { value };
    match (is_wide, integer.ty.class()) {
        _ if "fFeEgGaA".contains(conversion) => value.convert(Double),
        (true, _) => integer.convert(Int64),
        (false, Class::Signed) => integer.convert(Int),
        (false, _) => integer.convert(Uint),
    }
}
