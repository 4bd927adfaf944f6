//! The code around each access.

use std::collections::BTreeSet;

use spg_abi::ResourceKind;
use spg_abi::footprint::{Effect, FAILED_CHECK};

use super::access::{Access, Place, accesses};
use super::endings::report_at_ends;
use super::origins::{Object, Origins};
use super::products::keep_fused;
use super::report::{Check, NEAR_NULL, Size, Span, Subject, Surface, write_report};
use super::words::{Extra, Word, Words, register};
use crate::analysis::Call;
use crate::printer::{Edits, Names, emit};
use crate::{Base, Function, Guard, Instruction, Operand, Space, Type, Variable};

/// Until a check fails, `%spg_fine` holds, and each check notes its number and what the report says of it.
const HEAD: &str = ".reg .pred %spg_fine, %spg_go, %spg_bad, %spg_is;
    .reg .b32 %spg_check, %spg_rounds, %spg_address32, %spg_offset32, %spg_limit32, %spg_noted<3>;
    .reg .b64 %spg_at, %spg_size, %spg_address64, %spg_offset64, %spg_limit64;
    mov.pred %spg_fine, 1;
    mov.u32 %spg_rounds, 0;
";

const FOR_REPORTS: [Extra; 3] = [Extra::Report, Extra::Claim, Extra::Tag];

/// Gathers the checks of a kernel, function by function.
pub(super) struct Rewriter<'a> {
    origins: &'a Origins<'a>,
    /// Whether any of its functions may trap.
    may_trap: bool,
    pub(super) words: Words,
    pub(super) checks: Vec<Check>,
    pub(super) unchecked: Vec<String>,
}

/// Writes the code of one function.
struct Body<'a, 'r> {
    rewriter: &'r mut Rewriter<'a>,
    index: usize,
    function: &'a Function,
    names: Names<'a>,
    /// The words that its checks use.
    words: BTreeSet<usize>,
    out: String,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(origins: &'a Origins<'a>, may_trap: bool) -> Self {
        let mut words = Words::default();
        for extra in FOR_REPORTS {
            words.need(Word::Given(extra), true);
        }
        Self { origins, may_trap, words, checks: Vec::new(), unchecked: Vec::new() }
    }

    /// Puts the checks into the function with this index.
    pub(super) fn check(&mut self, index: usize, is_wanted: &dyn Fn(usize, usize) -> bool) -> Edits {
        let function = &self.origins.module.functions[index];
        let (names, words, out) = (Names::of(function), BTreeSet::new(), String::new());
        let (mut body, mut edits) = (Body { rewriter: self, index, function, names, words, out }, Edits::default());
        for (at, instruction) in function.instructions.iter().enumerate() {
            match Call::of(instruction) {
                Some(Call { name: Some(FAILED_CHECK), arguments, .. }) => body.overrun(instruction, arguments),
                _ if is_wanted(index, at) => body.access(instruction, function.used_bytes(at)),
                _ => {}
            }
            if !body.out.is_empty() {
                edits.replaced.insert(at, std::mem::take(&mut body.out));
            }
        }
        if !edits.replaced.is_empty() {
            let given = FOR_REPORTS.map(|extra| body.word(Word::Given(extra)));
            edits.head += HEAD;
            keep_fused(&mut edits, function, &body.names);
            report_at_ends(&mut edits, function, &body.names, body.rewriter.may_trap);
            write_report(&mut edits.tail, given, &body.words);
        }
        edits
    }
}

impl<'a> Body<'a, '_> {
    fn word(&mut self, word: Word) -> usize {
        let index = self.rewriter.words.need(word, self.function.is_entry);
        self.words.insert(index);
        index
    }

    /// A load that the compiler has widened needs only its `used` bytes to be inside.
    fn access(&mut self, instruction: &'a Instruction, used: Option<u32>) {
        let Some(mut accesses) = accesses(instruction) else {
            return self.leave_unchecked(instruction, &format!("`{}` has no check", instruction.mnemonic));
        };
        accesses.retain(|access| !self.is_plainly_inside(access));
        let Some(&last) = accesses.last() else { return };
        begin(&mut self.out, &self.names, instruction.guard);
        for access in accesses {
            let subject = match access.place {
                Place::Memory { space, base, offset, part } => {
                    let space = space.or_else(|| self.object(base).map(|it| self.rewriter.origins.space(it)));
                    let bits = self.address(space, base, offset);
                    let sizes = [access.size, used.unwrap_or(access.size).min(access.size)];
                    self.memory(instruction, sizes, self.spans(space, base), (space, bits), part)
                }
                Place::Surface { handle, rank, at, traps } => {
                    let surfaces = self.surface(access.size, handle, at, traps);
                    if surfaces.is_empty() && traps {
                        self.leave_unchecked(instruction, "its surface comes from memory or from a number");
                    }
                    Subject::Surface { rank, surfaces }
                }
            };
            emit!(self.out, "and.pred %spg_bad, %spg_bad, %spg_go;");
            self.note(instruction, access.effect, access.size, subject);
            emit!(self.out, "xor.pred %spg_go, %spg_go, %spg_bad;");
        }
        self.give_zeros(instruction, last);
        if let Some(used) = used {
            emit!(self.out, ".pragma \"used_bytes_mask {}\";", u64::MAX >> (64 - used));
        }
        emit!(self.out, "@%spg_go {};", self.names.operation(instruction));
    }

    fn leave_unchecked(&mut self, instruction: &Instruction, why: &str) {
        let place = Check::place(self.rewriter.origins.module, self.function, instruction).0;
        self.rewriter.unchecked.push(format!("{place}: {why}"));
    }

    fn object(&self, base: &Base) -> Option<Object> {
        if let Base::Symbol(symbol) = base { self.rewriter.origins.object(self.index, symbol) } else { None }
    }

    /// Whether it has a fixed place in a variable, or in an argument of a call.
    fn is_plainly_inside(&self, &Access { size, place, .. }: &Access<'_>) -> bool {
        let Place::Memory { base: base @ Base::Symbol(_), offset, .. } = place else { return false };
        let Some(variable) = self.object(base).and_then(|it| self.rewriter.origins.variable(it)) else { return true };
        let fits = |offset: u64| offset.is_multiple_of(size.into()) && offset + u64::from(size) <= variable.size();
        u64::try_from(offset).is_ok_and(fits) && (variable.align >= size || variable.space == Space::Param)
    }

    /// Sets `%spg_address32`, and `%spg_address64` if the address has that many bits. It gives the bits.
    fn address(&mut self, space: Option<Space>, base: &Base, offset: i64) -> u32 {
        let (out, names) = (&mut self.out, &self.names);
        match base {
            Base::Register(id) if self.function.registers[id.index()].ty.size() < 8 => {
                emit!(out, "add.s32 %spg_address32, {}, {};", names.register(*id), offset as i32);
                return 32;
            }
            Base::Register(id) => emit!(out, "add.s64 %spg_address64, {}, {offset};", names.register(*id)),
            Base::Absolute => emit!(out, "mov.u64 %spg_address64, {offset};"),
            Base::Symbol(symbol) => {
                emit!(out, "mov.u64 %spg_address64, {};", names.symbol(symbol));
                emit!(out, "add.s64 %spg_address64, %spg_address64, {offset};");
            }
        }
        emit!(out, "cvt.u32.u64 %spg_address32, %spg_address64;");
        if space == Some(Space::Shared) { 32 } else { 64 }
    }

    /// The objects that an address may be in, or none if that is not known.
    fn spans(&self, space: Option<Space>, base: &Base) -> Vec<Object> {
        let origins = self.rewriter.origins;
        let mut objects = match base {
            Base::Register(id) => origins.objects(self.index, *id).unwrap_or_default(),
            _ => self.object(base).into_iter().collect(),
        };
        objects.retain(|&object| match object {
            Object::Resource(slot) if !matches!(origins.slots[slot].ty.kind, ResourceKind::Pointer { .. }) => false,
            _ => space.is_none_or(|space| space == origins.space(object)),
        });
        objects
    }

    fn span(&mut self, object: Object, is_generic: bool) -> Span {
        let origins = self.rewriter.origins;
        let converts = is_generic && origins.space(object) != Space::Global;
        let start = self.word(if converts { Word::GenericStart(object) } else { Word::Start(object) });
        let size = match (object, origins.variable(object)) {
            (Object::Resource(slot), _) => Size::Word(self.word(Word::Given(Extra::Bytes(slot)))),
            (_, Some(variable)) if variable.count > 0 => Size::Fixed(variable.size()),
            _ => Size::Word(self.word(Word::DynamicSharedBytes)),
        };
        Span { object, start, size }
    }

    /// Sets `%spg_bad` where the address is misaligned, or in none of the objects.
    fn memory(
        &mut self,
        instruction: &Instruction,
        [size, used]: [u32; 2],
        objects: Vec<Object>,
        (space, bits): (Option<Space>, u32),
        part: Option<&Operand>,
    ) -> Subject {
        let is_flag = |it: &Operand| it.register().is_some_and(|id| self.type_of(id) == Type::Pred);
        let (flag, count) = (part.filter(|it| is_flag(it)), part.filter(|it| !is_flag(it)));
        let spans: Vec<Span> = objects.into_iter().map(|object| self.span(object, space.is_none())).collect();
        let (address, offset, limit) = ["address", "offset", "limit"].map(|it| format!("%spg_{it}{bits}")).into();
        let out = &mut self.out;
        let bytes = count.map_or_else(
            || used.to_string(),
            |count| {
                emit!(out, "cvt.u64.u32 %spg_size, {};", self.names.operand(count));
                "%spg_size".to_owned()
            },
        );
        let may_be_null = bits == 64 && matches!(space, None | Some(Space::Global));
        if spans.is_empty() && may_be_null {
            emit!(out, "add.s64 {offset}, {address}, {NEAR_NULL};");
            emit!(out, "setp.lt.u64 %spg_bad, {offset}, {};", 2 * NEAR_NULL);
        } else {
            emit!(out, "mov.pred %spg_bad, {};", u8::from(!spans.is_empty()));
        }
        for Span { start, size, .. } in &spans {
            let mut set = |target: &str, word: usize| match bits {
                32 => emit!(out, "cvt.u32.u64 {target}, {};", register(word)),
                _ => emit!(out, "mov.u64 {target}, {};", register(word)),
            };
            set(&offset, *start);
            match *size {
                Size::Word(word) => set(&limit, word),
                Size::Fixed(size) => emit!(out, "mov.u{bits} {limit}, {size};"),
            }
            emit!(out, "sub.s{bits} {offset}, {address}, {offset};");
            first_outside(out, bits, &bytes);
            emit!(out, "setp.ge.and.u{bits} %spg_bad, {offset}, {limit}, %spg_bad;");
        }
        misaligned(out, "%spg_address32", size);
        if let Some(flag) = flag {
            emit!(out, "@{} mov.pred %spg_bad, 0;", self.names.operand(flag));
        } else if count.is_some() {
            emit!(out, "setp.ne.and.u64 %spg_bad, %spg_size, 0, %spg_bad;");
        }
        match bits {
            32 => emit!(out, "@%spg_fine mov.u32 %spg_noted0, {address};"),
            _ => emit!(out, "@%spg_fine mov.u64 %spg_at, {address};"),
        }
        if spans.is_empty() {
            self.leave_unchecked(instruction, "its address comes from memory or from a number");
        }
        Subject::Memory { spans, is_narrow: bits == 32 }
    }

    /// Sets `%spg_bad` where x is misaligned, or the coordinates are outside a surface that traps.
    fn surface(&mut self, size: u32, handle: &Operand, at: [Option<&Operand>; 3], traps: bool) -> Vec<Surface> {
        let origins = self.rewriter.origins;
        let is_surface = |&slot: &usize| matches!(origins.slots[slot].ty.kind, ResourceKind::SurfaceObject { .. });
        let traced = handle.register().and_then(|id| origins.objects(self.index, id)).filter(|it| !it.is_empty());
        let is_meant = |&slot: &usize| traced.as_ref().is_none_or(|it| it.contains(&Object::Resource(slot)));
        let slots = (0..origins.slots.len()).filter(is_surface).filter(is_meant);
        let surfaces: Vec<Surface> = slots
            .map(|slot| Surface {
                slot,
                handle: self.word(Word::Start(Object::Resource(slot))),
                texel: self.word(Word::Given(Extra::TexelBytes(slot))),
                sides: [0, 1, 2].map(|axis| self.word(Word::Given(Extra::Side(slot, axis)))),
            })
            .collect();

        let (out, handle) = (&mut self.out, self.names.operand(handle));
        let at: Vec<String> = at.into_iter().flatten().map(|it| self.names.operand(it)).collect();
        emit!(out, "mov.pred %spg_bad, 0;\nmov.b32 %spg_address32, {};", at[0]);
        for surface in surfaces.iter().filter(|_| traps) {
            emit!(out, "mul.lo.u64 %spg_limit64, {}, {};", register(surface.sides[0]), register(surface.texel));
            emit!(out, "cvt.u32.u64 %spg_limit32, %spg_limit64;");
            first_outside(out, 32, &size.to_string());
            emit!(out, "setp.ge.u32 %spg_is, %spg_address32, %spg_limit32;");
            for (coordinate, &side) in at.iter().zip(&surface.sides).skip(1) {
                emit!(out, "cvt.u32.u64 %spg_limit32, {};", register(side));
                emit!(out, "setp.le.or.u32 %spg_is, %spg_limit32, {coordinate}, %spg_is;");
            }
            if traced.is_none() || surfaces.len() > 1 {
                emit!(out, "setp.eq.and.u64 %spg_is, {handle}, {}, %spg_is;", register(surface.handle));
            }
            emit!(out, "or.pred %spg_bad, %spg_bad, %spg_is;");
        }
        misaligned(out, "%spg_address32", size);
        emit!(out, "@%spg_fine mov.b64 %spg_at, {handle};");
        at.iter().zip(0..).for_each(|(value, axis)| emit!(out, "@%spg_fine mov.b32 %spg_noted{axis}, {value};"));
        surfaces
    }

    /// A shader has made the check itself, and skips the access.
    fn overrun(&mut self, call: &Instruction, arguments: &[Operand]) {
        let [Operand::Register(text), offset, size] = arguments else { return };
        let origins = self.rewriter.origins;
        let table = origins.objects(self.index, *text).and_then(|objects| origins.variable(*objects.first()?));
        let text = table.and_then(Variable::text).unwrap_or_default();
        begin(&mut self.out, &self.names, call.guard);
        emit!(self.out, "mov.pred %spg_bad, %spg_go;");
        emit!(self.out, "@%spg_fine mov.b64 %spg_at, {};", self.names.operand(offset));
        emit!(self.out, "@%spg_fine mov.b64 {{%spg_noted0, %spg_noted1}}, {};", self.names.operand(size));
        self.note(call, Effect::Read, 0, Subject::Text(text));
    }

    fn note(&mut self, instruction: &Instruction, effect: Effect, size: u32, subject: Subject) {
        emit!(self.out, "@%spg_fine mov.u32 %spg_check, {};", self.rewriter.checks.len());
        emit!(self.out, "@%spg_bad mov.pred %spg_fine, 0;");
        let place = Check::place(self.rewriter.origins.module, self.function, instruction);
        self.rewriter.checks.push(Check { place, effect, size, subject });
    }

    fn type_of(&self, register: crate::RegisterId) -> Type {
        self.function.registers[register.index()].ty
    }

    /// It goes before the instruction, since after it the thread would wait for the load.
    fn give_zeros(&mut self, instruction: &Instruction, access: Access<'_>) {
        let Some((first, rest)) = instruction.operands.split_first() else { return };
        if instruction.opcode() == "cp" && access.effect == Effect::Read {
            let Operand::Address(base, offset) = first else { return };
            for skipped in (0..access.size.into()).step_by(4) {
                let to = Operand::Address(base.clone(), offset.wrapping_add(skipped));
                emit!(self.out, "@%spg_bad st.shared.b32 {}, 0;", self.names.operand(&to));
            }
        }
        if matches!(first, Operand::Address(..) | Operand::Image(_)) {
            return;
        }
        for id in first.elements().iter().filter_map(Operand::register) {
            // Without a predicate the old value is dead, and so holds no register.
            let keeps_old = instruction.guard.is_some() || rest.iter().any(|source| names_register(source, id));
            let (when, name) = (if keeps_old { "@%spg_bad " } else { "" }, self.names.register(id));
            match self.type_of(id).size() {
                1 => emit!(self.out, "{when}cvt.u8.u32 {name}, 0;"),
                16 => emit!(self.out, "mov.u64 %spg_size, 0;\n{when}mov.b128 {name}, {{%spg_size, %spg_size}};"),
                bytes => emit!(self.out, "{when}mov.b{} {name}, 0;", 8 * bytes),
            }
        }
    }
}

/// Sets `%spg_go` where an instruction would run.
pub(super) fn begin(out: &mut String, names: &Names<'_>, guard: Option<Guard>) {
    match guard {
        None => emit!(out, "mov.pred %spg_go, 1;"),
        Some(Guard { register, negated }) => {
            emit!(out, "{}.pred %spg_go, {};", if negated { "not" } else { "mov" }, names.register(register));
        }
    }
}

/// Turns the size in `%spg_limit` into the first offset at which so many bytes no longer fit.
fn first_outside(out: &mut String, bits: u32, bytes: &str) {
    let limit = format!("%spg_limit{bits}");
    emit!(out, "sub.s{bits} {limit}, {limit}, {bytes};");
    emit!(out, "add.s{bits} {limit}, {limit}, 1;");
    emit!(out, "max.s{bits} {limit}, {limit}, 0;");
}

fn misaligned(out: &mut String, address: &str, size: u32) {
    if size > 1 {
        emit!(out, "and.b32 %spg_offset32, {address}, {};", size - 1);
        emit!(out, "setp.ne.or.u32 %spg_bad, %spg_offset32, 0, %spg_bad;");
    }
}

fn names_register(operand: &Operand, register: crate::RegisterId) -> bool {
    match operand {
        Operand::Register(id) | Operand::Address(Base::Register(id), _) => *id == register,
        Operand::Vector(parts) | Operand::Image(parts) => parts.iter().any(|part| names_register(part, register)),
        _ => false,
    }
}
