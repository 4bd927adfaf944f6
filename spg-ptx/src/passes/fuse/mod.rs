//! Pastes kernels together, so that one thread does the work of its counterparts in them all.
//!
//! The caller has proved which accesses stay with one thread's own element. Those become moves to and from *cells*,
//! which are registers that stand in for that element. A cell is loaded before the first kernel only if some kernel
//! needs what memory held, and stored after the last only if something else wants it. With several elements to a
//! thread, those loads and stores are wide.

mod cells;
mod files;
mod layout;
mod moves;
mod obstacles;
mod recipe;
mod rounding;
mod stage;
mod text;

use std::fmt::Write;

pub use self::layout::{Layout, Place};
pub(crate) use self::obstacles::{is_plain, obstacle};
pub use self::recipe::{Cell, Home, Recipe, Route, Stage, Texel};
pub use self::stage::stage_at;
use self::{cells::Cells, files::Files, layout::DATA, stage::Body, text::Text};
use super::Addresses;
use crate::printer::{Edits, emit, print_edited};
use crate::{Function, Linkage, Module, Unsupported, names};

/// A file that some of the kernels come from.
#[derive(Clone, Copy)]
pub struct File<'a> {
    /// Its PTX.
    pub module: &'a Module,
    /// The loaded module whose variables the fused kernel shares.
    pub original: Addresses<'a>,
}

/// One kernel that does the work of several.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fused {
    /// A module with that kernel alone. Its one parameter has the recipe's [`Layout`].
    pub ptx: String,
    /// The kernel's symbol.
    pub symbol: String,
    /// For each file, the `__constant__` variables that must be kept like its own: their symbols there and here.
    pub constants: Vec<Vec<[String; 2]>>,
}

/// Makes the kernel of a recipe. `kernels` gives each stage's index among the files, and its symbol.
pub fn fuse(recipe: &Recipe, files: &[File<'_>], kernels: &[(usize, &str)]) -> Result<Fused, Unsupported> {
    let (files, layout) = (Files::gather(files, kernels)?, Layout::of(recipe));
    let stages = recipe.stages.iter().zip(kernels).enumerate();
    let bodies = stages.map(|(number, (stage, &kernel))| Body::new(number, stage, &files, kernel, &layout));
    let bodies: Vec<Body<'_>> = bodies.collect();
    let mut text = Text::default();
    let cells = Cells::new(recipe, &layout, &bodies);

    enter(&mut text, recipe);
    for items in [recipe.width, 1].into_iter().take(if recipe.width > 1 { 2 } else { 1 }) {
        choose_items(&mut text, recipe.width, items);
        let held = cells.load(&mut text, items);
        for (item, held) in (0..).zip(&held) {
            bodies.iter().for_each(|body| body.paste(&mut text, item, held));
        }
        cells.store(&mut text, &held);
        rounding::keep_results(&mut text);
        emit!(text, "ret;");
    }

    let symbol = symbol(kernels);
    let entry = Function {
        name: symbol.as_str().into(),
        is_entry: true,
        is_defined: true,
        linkage: Linkage::Visible,
        locations: bodies.iter().flat_map(|body| body.function.locations.iter().copied()).collect(),
        ..Function::default()
    };
    let params = vec![format!(".param .align 16 .b8 {DATA}[{}]", layout.size)];
    let mut functions = files.called();
    functions.push((&entry, Edits { params, head: text.finish(), ..Edits::default() }));
    let ptx = print_edited(&files.module, &files.module.variables, &functions)?;
    Ok(Fused { ptx, symbol, constants: files.constants.clone() })
}

/// Finds the thread's place, and ends it if that is outside.
fn enter(text: &mut Text, recipe: &Recipe) {
    emit!(text, ".reg .b32 %spg_x, %spg_y, %spg_z, %spg_width, %spg_height, %spg_depth, %spg_zero, %spg_results;");
    emit!(text, ".reg .pred %spg_is;");
    emit!(text, "ld.param.v4.b32 {{%spg_width, %spg_height, %spg_depth, %spg_zero}}, [{DATA}];");
    emit!(text, "mov.b32 %spg_results, 0;");
    for (axis, (name, side)) in [("x", "width"), ("y", "height"), ("z", "depth")].into_iter().enumerate() {
        if axis >= recipe.axes {
            emit!(text, "mov.b32 %spg_{name}, 0;");
            continue;
        }
        let [block, size, thread] = ["ctaid", "ntid", "tid"].map(|it| text.word("mov.u32", format!("%{it}.{name}")));
        emit!(text, "mad.lo.u32 %spg_{name}, {block}, {size}, {thread};");
        if axis > 0 || recipe.width == 1 {
            emit!(text, "setp.ge.u32 %spg_is, %spg_{name}, %spg_{side};\n@%spg_is ret;");
        }
    }
}

/// Makes x that of the thread's first item. In a widened row, the last threads take what is left over, one each.
fn choose_items(text: &mut Text, width: u32, items: u32) {
    if width == 1 {
        return;
    }
    if items == 1 {
        emit!(text, "$spg_left_over:");
    }
    let wide_threads = text.word("shr.u32", format!("%spg_width, {}", width.ilog2()));
    if items > 1 {
        emit!(text, "setp.ge.u32 %spg_is, %spg_x, {wide_threads};\n@%spg_is bra $spg_left_over;");
        emit!(text, "mul.lo.u32 %spg_x, %spg_x, {width};");
    } else {
        emit!(text, "mad.lo.u32 %spg_x, {wide_threads}, {}, %spg_x;", width - 1);
        emit!(text, "setp.ge.u32 %spg_is, %spg_x, %spg_width;\n@%spg_is ret;");
    }
}

/// What a profiler shows.
fn symbol(kernels: &[(usize, &str)]) -> String {
    kernels.iter().fold("fused".to_owned(), |mut symbol, (_, kernel)| {
        _ = write!(symbol, "_{}", names::plain(kernel).replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
        symbol
    })
}
