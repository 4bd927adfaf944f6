//! What a thread writes when a check has failed, and the words for it. They are the simulator's.

use std::collections::{BTreeSet, HashMap};

use spg_abi::footprint::Effect;
use spg_abi::{Location, Rank};

use super::origins::{Object, Origins};
use super::words::{Word, register};
use crate::printer::emit;
use crate::{Function, Instruction, Module, Space, Unsupported, names};

/// The most words, of 64 bits each, that a report has.
pub const REPORT_WORDS: usize = 4096;

/// An address this close to zero is a null pointer with an offset.
pub(super) const NEAR_NULL: i64 = 1 << 20;

/// A loop may be waiting for what was not read. So a thread that has had a bad access ends after this many more rounds.
pub(super) const MAX_ROUNDS: u32 = 1 << 16;

/// A thread that comes to one of these labels reports, and then returns or exits.
pub(super) const RETURN: &str = "$spg_return";
pub(super) const EXIT: &str = "$spg_exit";

// The places in a report. The first word is written last.
const IS_WRITTEN: usize = 0;
const TAG: usize = 1;
/// The address, or the surface's handle.
const AT: usize = 2;
const CHECK: usize = 3;
/// Three numbers: a surface's coordinates, or else an address of 32 bits.
const NOTED: usize = 4;
const BLOCK: usize = 7;
const THREAD: usize = 10;
/// The kernel's [`Word`]s.
const WORDS: usize = 13;

/// One comparison in a guarded kernel.
#[derive(Debug)]
pub(super) struct Check {
    pub(super) place: (String, Option<Location>),
    pub(super) effect: Effect,
    pub(super) size: u32,
    pub(super) subject: Subject,
}

#[derive(Debug)]
pub(super) enum Subject {
    Memory {
        spans: Vec<Span>,
        is_narrow: bool,
    },
    Surface {
        rank: Rank,
        surfaces: Vec<Surface>,
    },
    /// A shader's own words, with a `{}` for the offset and one for the size.
    Text(String),
}

/// An object, with the index of the word that holds its start.
#[derive(Debug)]
pub(super) struct Span {
    pub(super) object: Object,
    pub(super) start: usize,
    pub(super) size: Size,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Size {
    Fixed(u64),
    Word(usize),
}

/// A slot, with the indices of the words that describe it.
#[derive(Debug)]
pub(super) struct Surface {
    pub(super) slot: usize,
    pub(super) handle: usize,
    pub(super) texel: usize,
    pub(super) sides: [usize; 3],
}

impl Check {
    fn describe(&self) -> String {
        format!("{} of {}", self.effect, bytes(self.size.into()))
    }

    /// What messages call an instruction's place, and its line in the source.
    pub(super) fn place(module: &Module, function: &Function, it: &Instruction) -> (String, Option<Location>) {
        match module.user_position(function, it) {
            Some(position) => (position.to_string(), Some(position.into())),
            None => (format!("PTX line {}", it.ptx_line), None),
        }
    }
}

/// The end of a function.
pub(super) fn write_report(out: &mut String, given: [usize; 3], words: &BTreeSet<usize>) {
    let [report, claim, tag] = given.map(register);
    emit!(out, "@%spg_fine ret;\n{RETURN}:\nmov.pred %spg_go, 1;\nbra $spg_report;");
    emit!(out, "{EXIT}:\nmov.pred %spg_go, 0;\n$spg_report:");
    emit!(out, "atom.global.add.u64 %spg_size, [{claim}], 1;");
    // The loop may be a caller's.
    emit!(out, "setp.le.and.u64 %spg_go, %spg_size, {MAX_ROUNDS}, %spg_go;");
    emit!(out, "setp.ne.u64 %spg_is, %spg_size, 0;\n@%spg_is bra $spg_reported;");
    let wide = [(TAG, tag), (AT, "%spg_at".to_owned())].into_iter();
    for (at, value) in wide.chain(words.iter().map(|&word| (WORDS + word, register(word)))) {
        emit!(out, "st.global.u64 [{report}+{}], {value};", 8 * at);
    }
    let narrow = ["%spg_check", "%spg_noted0", "%spg_noted1", "%spg_noted2"].into_iter();
    for (value, at) in narrow.chain(["%ctaid.x", "%ctaid.y", "%ctaid.z", "%tid.x", "%tid.y", "%tid.z"]).zip(CHECK..) {
        emit!(out, "mov.u32 %spg_rounds, {value};\nst.global.u32 [{report}+{}], %spg_rounds;", 8 * at);
    }
    emit!(out, "membar.sys;\nst.volatile.global.u64 [{report}+{}], 1;", 8 * IS_WRITTEN);
    emit!(out, "$spg_reported:\n@%spg_go ret;\nexit;");
}

/// The launch's [`Tag`](super::Extra::Tag) if a report is complete. The first two words of the report tell.
pub fn report_tag(report: &[u64]) -> Option<u64> {
    (report[IS_WRITTEN] != 0).then(|| report[TAG])
}

/// A failed check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The kernel, line, block and thread, and what went wrong.
    pub message: String,
    /// The line of the kernel's source.
    pub location: Option<Location>,
}

/// What the reports of one guarded kernel mean.
#[derive(Debug)]
pub struct Explainer {
    kernel: String,
    checks: Vec<Check>,
    names: HashMap<Object, String>,
}

impl Explainer {
    pub(super) fn new(origins: &Origins<'_>, checks: Vec<Check>, words: &[Word]) -> Result<Self, Unsupported> {
        if WORDS + words.len() > REPORT_WORDS {
            return Err(Unsupported("it has too many pointers and arrays".to_owned()));
        }
        let named = |word: &Word| match *word {
            Word::Start(object) | Word::GenericStart(object) => Some((object, name(origins, object))),
            _ => None,
        };
        Ok(Self {
            kernel: names::plain(&origins.kernel().name),
            checks,
            names: words.iter().filter_map(named).collect(),
        })
    }

    /// Whether the kernel has no check.
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty()
    }

    /// Reads a report of [`REPORT_WORDS`] words. `None` if this kernel cannot have written it.
    pub fn explain(&self, report: &[u64]) -> Option<Fault> {
        let check = self.checks.get(report[CHECK] as u32 as usize)?;
        let triple =
            |at: usize| format!("({}, {}, {})", report[at] as u32, report[at + 1] as u32, report[at + 2] as u32);
        let wrong = match &check.subject {
            Subject::Memory { spans, is_narrow } => self.memory(check, spans, *is_narrow, report),
            Subject::Surface { rank, surfaces } => self.surface(check, *rank, surfaces, report),
            Subject::Text(text) => {
                let size = report[NOTED + 1] << 32 | u64::from(report[NOTED] as u32);
                let text = text.replacen("{}", &(report[AT] as i64).to_string(), 1);
                format!("out-of-bounds {}", text.replacen("{}", &size.to_string(), 1))
            }
        };
        let (kernel, (place, location)) = (&self.kernel, &check.place);
        let message =
            format!("kernel `{kernel}`: {place}: block {}, thread {}: {wrong}", triple(BLOCK), triple(THREAD));
        Some(Fault { message, location: location.clone() })
    }

    fn memory(&self, check: &Check, spans: &[Span], is_narrow: bool, report: &[u64]) -> String {
        let (access, width) = (check.describe(), i64::from(check.size));
        let address = if is_narrow { u64::from(report[NOTED] as u32) } else { report[AT] };
        let placed = spans.iter().map(|span| {
            let (start, offset) = (report[WORDS + span.start], address.wrapping_sub(report[WORDS + span.start]));
            let size = match span.size {
                Size::Fixed(size) => size,
                Size::Word(word) => report[WORDS + word],
            };
            (if is_narrow { i64::from(offset as i32) } else { offset as i64 }, size as i64, start, span.object)
        });
        let beyond = |offset: i64, size: i64| offset.saturating_neg().max(offset.saturating_add(width) - size).max(0);
        let misaligned = format!("the address must be a multiple of {width}");
        match placed.min_by_key(|&(offset, size, ..)| beyond(offset, size)) {
            None if is_narrow || (address as i64).unsigned_abs() > NEAR_NULL as u64 => {
                format!("misaligned {access} at {address:#x}: {misaligned}")
            }
            None | Some((_, _, 0, Object::Resource(_))) => {
                format!("out-of-bounds {access} at offset {} from a null pointer", address as i64)
            }
            Some((offset, size, _, object)) => {
                let text = format!("{access} at offset {offset} of {}, which has {}", self.names[&object], bytes(size));
                match beyond(offset, size) {
                    0 => format!("misaligned {text}: {misaligned}"),
                    _ => format!("out-of-bounds {text}"),
                }
            }
        }
    }

    fn surface(&self, check: &Check, rank: Rank, surfaces: &[Surface], report: &[u64]) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| report[NOTED + axis] as i32);
        let access = match rank {
            Rank::Tex2D => format!("x = {x}, y = {y}"),
            Rank::Tex3D => format!("x = {x}, y = {y}, z = {z}"),
            Rank::Layered1D => format!("x = {x}, layer {y}"),
            Rank::Layered2D => format!("x = {x}, y = {y}, layer {z}"),
            _ => format!("x = {x}"),
        };
        let access = format!("surface {} at {access}", check.describe());
        let misaligned = format!("x counts bytes, and must be a multiple of {}", check.size);
        let Some(surface) = surfaces.iter().find(|it| report[WORDS + it.handle] == report[AT]) else {
            return format!("misaligned {access}: {misaligned}");
        };
        let [width, height, depth] = surface.sides.map(|word| report[WORDS + word]);
        let texel = report[WORDS + surface.texel];
        let extent = match rank {
            Rank::Tex2D => format!("{width}x{height}"),
            Rank::Tex3D => format!("{width}x{height}x{depth}"),
            Rank::Layered1D => format!("{height} layers of {width}"),
            Rank::Layered2D => format!("{depth} layers of {width}x{height}"),
            _ => width.to_string(),
        };
        let name = &self.names[&Object::Resource(surface.slot)];
        let text = format!("{access} of {name}, which has {extent} texels of {}", bytes(texel as i64));
        match (x as u32).is_multiple_of(check.size) {
            true => format!("out-of-bounds {text} (x counts bytes, and a row has {})", width * texel),
            false => format!("misaligned {text}: {misaligned}"),
        }
    }
}

fn bytes(count: i64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

fn name(origins: &Origins<'_>, object: Object) -> String {
    let variable = origins.variable(object);
    let own = variable.map(|it| names::plain(&it.name)).unwrap_or_default();
    match (object, origins.space(object)) {
        (Object::Resource(slot), _) => format!("`{}`", origins.slots[slot].path),
        (Object::Parameter(index), _) => format!("parameter {}", index + 1),
        (Object::Local { function, .. }, Space::Local) => {
            format!("the local memory of `{}`", names::plain(&origins.module.functions[function].name))
        }
        (_, Space::Shared) if variable.is_some_and(|it| it.is_extern) => format!("dynamic shared `{own}`"),
        (_, Space::Shared) => format!("shared `{own}`"),
        _ => format!("`{own}`"),
    }
}
