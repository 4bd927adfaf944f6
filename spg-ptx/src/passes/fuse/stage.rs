//! One kernel's body as a stage: a scope with its own registers, parameters and geometry.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::cells::Pieces;
use super::files::{Files, each_operand, each_symbol};
use super::layout::{DATA, GRID_BYTES, Layout};
use super::moves::Mover;
use super::rounding::{self, Care, Zero};
use super::text::Text;
use super::{Route, Stage};
use crate::printer::{Edits, Names, body, emit, locate};
use crate::{Function, Instruction, Operand, Space, Symbol, Type};

/// How the label at the start of each stage begins. Its number and its kernel's symbol follow.
const START: &str = "$spg_stage_";
/// What stands in front of a special register's name, as in `%spg_tid_x`, to make the stage's own.
const OWN: &str = "%spg_";

pub(super) struct Body<'a> {
    number: usize,
    stage: &'a Stage,
    /// The kernel, changed for all that is the same in each item.
    pub(super) function: Function,
    head: &'a str,
    /// The offset of its grid in the data.
    grid: usize,
    /// The special registers that it reads, such as `tid_x`.
    specials: BTreeSet<String>,
    care: Care,
}

/// If an instruction of a fused kernel is a part of a stage: that stage's number, and its kernel's symbol.
pub fn stage_at(function: &Function, instruction: usize) -> Option<(usize, &str)> {
    let earlier = function.labels.iter().filter(|label| label.instruction <= instruction);
    let starts = earlier.filter_map(|label| Some((label.instruction, label.name.strip_prefix(START)?)));
    let (number, symbol) = starts.max_by_key(|&(start, _)| start)?.1.split_once('_')?;
    Some((number.parse().ok()?, symbol))
}

impl<'a> Body<'a> {
    pub(super) fn new(
        number: usize,
        stage: &'a Stage,
        files: &'a Files,
        kernel: (usize, &str),
        layout: &Layout,
    ) -> Self {
        let (kernel, head) = files.kernel(kernel);
        let (mut function, offsets, data) = (kernel.clone(), kernel.param_offsets(), layout.stages[number]);
        each_symbol(&mut function, &mut |symbol, offset| {
            if let Symbol::Param(index) = *symbol {
                *offset += data as i64 + offsets[index] as i64;
                *symbol = Symbol::Module(DATA.into());
            }
        });
        let mut specials = BTreeSet::new();
        each_operand(&mut function, &mut |operand| {
            if let Operand::Special(name) = operand {
                let own = name[1..].replace('.', "_");
                *name = format!("{OWN}{own}").into();
                specials.insert(own);
            }
        });
        let end = function.instructions.len();
        for instruction in function.instructions.iter_mut().filter(|it| it.opcode() == "ret") {
            (instruction.mnemonic, instruction.operands) = (Arc::from("bra"), vec![Operand::Label(end)]);
        }
        Self { number, stage, function, head, grid: data - GRID_BYTES, specials, care: Care::of(kernel) }
    }

    /// Each route, with the size of the values that take it.
    pub(super) fn lanes(&self) -> impl Iterator<Item = (&Route, usize)> {
        self.stage.routes.iter().map(|route| {
            let ty = self.function.instructions[route.instruction].types().last().unwrap_or(Type::B8);
            (route, route.texel.map_or(ty.size() as usize, |texel| texel.scalar.size()))
        })
    }

    /// If it uses the cell: what makes a fault in the statements that follow name this stage, and that line.
    pub(super) fn mark_of_use(&self, cell: usize) -> Option<String> {
        let route = self.stage.routes.iter().find(|route| route.cell == cell)?;
        let mut mark = format!("{{\n{START}{}_{}:\n}}\n", self.number, self.function.name);
        locate(&mut mark, &self.function, self.function.instructions[route.instruction].location);
        Some(mark)
    }

    /// Writes the stage for one of a thread's items, which has these cells.
    pub(super) fn paste(&self, text: &mut Text, item: u32, cells: &[Pieces]) {
        let (function, names) = (&self.function, Names::of(&self.function));
        emit!(text, "{{\n{START}{}_{}:", self.number, function.name);
        let zero = Zero::new(text);
        self.set_geometry(text, item, &zero);
        let before = text.take();

        let mut edits = Edits { head: self.head.to_owned(), ..Edits::default() };
        edits.replaced.extend(self.needless_exits().map(|at| (at, String::new())));
        let mover = Mover { function, names: &names, zero: &zero, care: self.care };
        for route in &self.stage.routes {
            mover.route(text, route, &cells[route.cell]);
            edits.replaced.insert(route.instruction, text.take());
        }
        for (at, instruction) in function.instructions.iter().enumerate() {
            if self.care == Care::Contractions && !edits.replaced.contains_key(&at) && is_read(instruction) {
                emit!(text, "{}", names.statement(instruction));
                mover.hide_results(text, instruction);
                edits.replaced.insert(at, text.take());
            }
        }
        text.statements = before;
        body(&mut text.statements, function, &edits);
        emit!(text, "}}");
    }

    /// Gives the stage the indices that its thread had in its own launch.
    fn set_geometry(&self, text: &mut Text, item: u32, zero: &Zero) {
        let mut index = [text.word("add.u32", format!("%spg_x, {item}")), "%spg_y".to_owned(), "%spg_z".to_owned()];
        if self.stage.is_flat {
            let row = text.word("mad.lo.u32", "%spg_z, %spg_height, %spg_y");
            index = [text.word("mad.lo.u32", format!("{row}, %spg_width, {}", index[0])), "0".into(), "0".into()];
        }
        for special in &self.specials {
            let axis = ["_x", "_y", "_z"].iter().position(|axis| special.ends_with(axis)).unwrap_or(0);
            let (side, index) = (self.stage.block[axis], &index[axis]);
            let value = match &special[..special.len() - 2] {
                "tid" => {
                    let block = quotient(text, index, side);
                    text.word("mad.lo.s32", format!("{block}, -{side}, {index}"))
                }
                "ctaid" => quotient(text, index, side),
                "ntid" => side.to_string(),
                _ => text.word("ld.param.b32", format!("[{DATA}+{}]", self.grid + 4 * axis)),
            };
            let value = if self.care == Care::Contractions { zero.hide(text, &value) } else { value };
            emit!(text, ".reg .b32 {OWN}{special};\nmov.b32 {OWN}{special}, {value};");
        }
    }

    /// The branches to the end that no item takes, since each has yet to write. They are the checks of bounds.
    fn needless_exits(&self) -> impl Iterator<Item = usize> {
        let instructions = &self.function.instructions;
        let jumps = || (0..).zip(instructions).flat_map(|(at, it)| targets(it).map(move |target| (at, target)));
        let first_loop = jumps().filter(|(at, target)| target <= at).map(|(_, target)| target).min();
        // A product and its sum are not contracted across a branch.
        let is_limit = |it: &Instruction| may_write(it) || self.care == Care::Contractions && rounding::is_product(it);
        let limit = instructions.iter().position(is_limit).into_iter().chain(first_loop).min();
        let is_end = |target: usize| {
            instructions.get(target).is_none_or(|it| it.guard.is_none() && targets(it).eq([instructions.len()]))
        };
        let early = instructions.iter().enumerate().take(limit.filter(|_| self.stage.always_writes).unwrap_or(0));
        early.filter(move |(_, it)| it.opcode() == "bra" && targets(it).all(is_end)).map(|(at, _)| at)
    }
}

/// Of a number below 2³¹. The GPU's compiler would make a true division of `div`, even by a constant.
fn quotient(text: &mut Text, number: &str, divisor: u32) -> String {
    if divisor.is_power_of_two() {
        return text.word("shr.u32", format!("{number}, {}", divisor.ilog2()));
    }
    let high =
        text.word("mul.hi.u32", format!("{number}, {}", (1_u64 << (32 + divisor.ilog2())) / u64::from(divisor) + 1));
    text.word("shr.u32", format!("{high}, {}", divisor.ilog2()))
}

fn targets(instruction: &Instruction) -> impl Iterator<Item = usize> {
    instruction.operands.iter().flat_map(Operand::labels).copied()
}

fn may_write(instruction: &Instruction) -> bool {
    let is_private = matches!(instruction.modifiers().find_map(Space::from_name), Some(Space::Local | Space::Param));
    matches!(instruction.opcode(), "st" | "sust" | "call") && !is_private
}

fn is_read(instruction: &Instruction) -> bool {
    // Nothing may come between a call and the loads of its results.
    let is_result = matches!(instruction.operands.get(1).and_then(Operand::symbol), Some(Symbol::Local(_)));
    matches!(instruction.opcode(), "ld" | "ldu" | "tex" | "tld4" | "suld") && !is_result
}
