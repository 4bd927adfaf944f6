//! Cells in registers, and on their way from and to memory.
//!
//! A cell is held in pieces as small as the narrowest access to it, so that a channel passes from one stage to the next
//! without being packed.

use spg_abi::Backing;

use super::layout::{DATA, Layout};
use super::stage::Body;
use super::text::Text;
use super::{Cell, Home, Recipe};
use crate::printer::emit;

/// The most that one instruction moves.
const WIDEST: usize = 16;

pub(super) struct Cells<'a> {
    recipe: &'a Recipe,
    layout: &'a Layout,
    bodies: &'a [Body<'a>],
    /// The size of each cell's pieces: 1, 2 or 4 bytes.
    grains: Vec<usize>,
}

/// Consecutive bytes, in registers of 32 bits whose other bits may be anything.
#[derive(Clone)]
pub(super) struct Pieces {
    grain: usize,
    registers: Vec<String>,
}

impl Pieces {
    /// Up to four bytes as the low ones of a word. A compiler may have widened a load past the end.
    pub(super) fn get(&self, text: &mut Text, offset: usize, bytes: usize) -> String {
        let mut pieces = self.registers.iter().skip(offset / self.grain).take(bytes / self.grain);
        let (first, bits) = (pieces.next().map_or_else(|| "0".to_owned(), String::clone), 8 * self.grain);
        let insert = |word, (piece, at)| text.word("bfi.b32", format!("{piece}, {word}, {}, {bits}", at * bits));
        pieces.zip(1..).fold(first, insert)
    }

    /// Sets up to four bytes to the low ones of a word, where the guard `when` holds.
    pub(super) fn set(&self, text: &mut Text, when: &str, offset: usize, bytes: usize, word: &str) {
        let (pieces, bits) = (&self.registers[offset / self.grain..][..bytes / self.grain], 8 * self.grain);
        for (at, piece) in pieces.iter().enumerate() {
            emit!(text, "{when}shr.b32 {piece}, {word}, {};", at * bits);
        }
    }
}

impl<'a> Cells<'a> {
    pub(super) fn new(recipe: &'a Recipe, layout: &'a Layout, bodies: &'a [Body<'a>]) -> Self {
        let mut edges: Vec<usize> = recipe.cells.iter().map(|cell| 4 | cell.bytes | alignment(cell)).collect();
        for (route, lane_bytes) in bodies.iter().flat_map(Body::lanes) {
            edges[route.cell] |= route.offset | lane_bytes;
        }
        Self { recipe, layout, bodies, grains: edges.into_iter().map(lowest_bit).collect() }
    }

    /// The cells of each of a thread's items, with those loaded that need it.
    pub(super) fn load(&self, text: &mut Text, items: u32) -> Vec<Vec<Pieces>> {
        let mut new = |(cell, &grain): (&Cell, &usize)| {
            let registers = (0..cell.bytes / grain).map(|_| text.register(32)).collect();
            Pieces { grain, registers }
        };
        let cells = || self.recipe.cells.iter().zip(&self.grains);
        let held: Vec<Vec<Pieces>> = (0..items).map(|_| cells().map(&mut new).collect()).collect();
        for (index, home) in self.recipe.cells.iter().enumerate().filter_map(|(at, it)| Some((at, it.loaded?))) {
            text.statements.extend(self.bodies.iter().find_map(|body| body.mark_of_use(index)));
            self.each_chunk(text, index, home, &held, |text, Chunk { run, offset, bytes, form, place }| {
                let (operation, bits) = (if form.is_empty() { "ld.global" } else { "suld.b" }, bits(bytes));
                let parts: Vec<String> = (0..bytes.div_ceil(4)).map(|_| text.register(bits)).collect();
                emit!(text, "{operation}{} {}, {place};", suffix(form, bytes), list(form, &parts));
                for (part, offset) in parts.into_iter().zip((offset..).step_by(4)) {
                    let word = if bits == 16 { text.word("cvt.u32.u16", part) } else { part };
                    run.set(text, "", offset, bytes.min(4), &word);
                }
            });
        }
        held
    }

    pub(super) fn store(&self, text: &mut Text, held: &[Vec<Pieces>]) {
        for (index, home) in self.recipe.cells.iter().enumerate().filter_map(|(at, it)| Some((at, it.stored?))) {
            self.each_chunk(text, index, home, held, |text, Chunk { run, offset, bytes, form, place }| {
                let part = |offset| {
                    let word = run.get(text, offset, bytes.min(4));
                    if bits(bytes) == 16 { text.value(16, "cvt.u16.u32", word) } else { word }
                };
                let parts: Vec<String> = (offset..offset + bytes).step_by(4).map(part).collect();
                let operation = if form.is_empty() { "st.global" } else { "sust.b" };
                emit!(text, "{operation}{} {place}, {};", suffix(form, bytes), list(form, &parts));
            });
        }
    }

    /// Cuts one cell of all the items into the widest accesses that are aligned.
    fn each_chunk(
        &self,
        text: &mut Text,
        index: usize,
        home: Home,
        held: &[Vec<Pieces>],
        mut transfer: impl FnMut(&mut Text, Chunk<'_>),
    ) {
        let (cell, data) = (&self.recipe.cells[index], self.layout.homes[index]);
        let registers = held.iter().flat_map(|cells| cells[index].registers.iter().cloned()).collect();
        let (run, length) = (&Pieces { grain: self.grains[index], registers }, cell.bytes * held.len());
        let bytes = lowest_bit(length | alignment(cell));
        let mut start = text.value(64, "ld.param.b64", format!("[{DATA}+{data}]"));
        if let Home::Buffer(_) = home {
            start = text.value(64, "cvta.to.global.u64", start);
            let first = text.value(64, "ld.param.b64", format!("[{DATA}+{}]", data + 8));
            start = text.value(64, "add.s64", format!("{start}, {first}"));
            for (axis, name) in ["x", "y", "z"].into_iter().enumerate().take(self.recipe.axes) {
                let step = text.word("ld.param.b32", format!("[{DATA}+{}]", data + 16 + 4 * axis));
                start = text.value(64, "mad.wide.s32", format!("%spg_{name}, {step}, {start}"));
            }
        }
        for offset in (0..length).step_by(bytes) {
            let (form, place) = match home {
                Home::Buffer(_) => ("", format!("[{start}+{offset}]")),
                Home::Surface(backing) => {
                    let x = text.word("mad.lo.u32", format!("%spg_x, {}, {offset}", cell.bytes));
                    let (form, coordinates) = coordinates(backing, &x);
                    (form, format!("[{start}, {{{coordinates}}}]"))
                }
            };
            transfer(text, Chunk { run, offset, bytes, form, place });
        }
    }
}

/// One load or store of a part of `run`.
struct Chunk<'a> {
    run: &'a Pieces,
    offset: usize,
    bytes: usize,
    /// How PTX names a surface's rank. A buffer has none.
    form: &'static str,
    place: String,
}

fn coordinates(backing: Backing, x: &str) -> (&'static str, String) {
    match backing {
        Backing::Tex1D => (".1d", x.to_owned()),
        Backing::Tex3D => (".3d", format!("{x}, %spg_y, %spg_z, %spg_z")),
        Backing::Layered1D => (".a1d", format!("%spg_y, {x}")),
        Backing::Layered2D => (".a2d", format!("%spg_z, {x}, %spg_y, %spg_y")),
        _ => (".2d", format!("{x}, %spg_y")),
    }
}

fn suffix(form: &str, bytes: usize) -> String {
    let ty = ["b8", "b16", "b32", "v2.b32", "v4.b32"][bytes.ilog2() as usize];
    format!("{form}.{ty}{}", if form.is_empty() { "" } else { ".trap" })
}

fn list(form: &str, parts: &[String]) -> String {
    if let ("", [only]) = (form, parts) { only.clone() } else { format!("{{{}}}", parts.join(", ")) }
}

/// The size of the registers that an access of this many bytes takes.
fn bits(bytes: usize) -> u32 {
    if bytes < 4 { 16 } else { 32 }
}

fn alignment(cell: &Cell) -> usize {
    if let Some(Home::Buffer(alignment)) = cell.home() { alignment | WIDEST } else { WIDEST }
}

/// The greatest power of two that divides every number that was or-ed into this one.
fn lowest_bit(numbers: usize) -> usize {
    1 << numbers.trailing_zeros()
}
