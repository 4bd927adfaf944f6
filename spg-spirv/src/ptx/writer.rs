//! The text of a kernel while it is being written.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display, Write};

use spg_abi::Location;

use super::copies;

/// Each kind of register: how its names start, and its type.
const REGISTERS: [(&str, &str); 4] = [("%p", "pred"), ("%rs", "b16"), ("%r", "b32"), ("%rd", "b64")];

/// Writes an instruction.
macro_rules! emit {
    ($out:expr, $($text:tt)+) => {
        $out.line(&format!($($text)+))
    };
}
pub(super) use emit;

/// Shared by all values, which write the instructions that make new ones.
#[derive(Default)]
pub(super) struct Writer(RefCell<Text>);

#[derive(Default)]
struct Text {
    /// What goes before the kernel.
    declarations: String,
    /// Its variables, and the values that hold throughout it.
    head: String,
    body: String,
    registers: [u32; REGISTERS.len()],
    names: u32,
    /// The symbol of each table, by its bytes.
    tables: HashMap<Vec<u8>, String>,
    /// For registers that are written once.
    ceilings: HashMap<Register, u64>,
    files: Vec<String>,
    location: Location,
    is_location_written: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Register {
    kind: usize,
    number: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Label(u32);

impl Writer {
    /// A register of 2, 4 or 8 bytes, or else a predicate.
    pub(super) fn register(&self, bytes: usize) -> Register {
        let kind = bytes.max(1).ilog2() as usize;
        let count = &mut self.0.borrow_mut().registers[kind];
        *count += 1;
        Register { kind, number: *count }
    }

    pub(super) fn ceiling(&self, register: Register) -> Option<u64> {
        self.0.borrow().ceilings.get(&register).copied()
    }

    pub(super) fn set_ceiling(&self, register: Register, ceiling: u64) {
        self.0.borrow_mut().ceilings.insert(register, ceiling);
    }

    /// A number that no other label or symbol has.
    pub(super) fn unique(&self) -> u32 {
        let names = &mut self.0.borrow_mut().names;
        *names += 1;
        *names
    }

    pub(super) fn label(&self) -> Label {
        Label(self.unique())
    }

    pub(super) fn line(&self, instruction: &str) {
        let text = &mut *self.0.borrow_mut();
        if !std::mem::replace(&mut text.is_location_written, true) {
            let Location { file, line } = &text.location;
            if !text.files.contains(file) {
                text.files.push(file.clone());
            }
            let number = text.files.iter().take_while(|it| *it != file).count() + 1;
            _ = writeln!(text.body, "\t.loc {number} {line} 0");
        }
        _ = writeln!(text.body, "\t{instruction};");
    }

    /// Puts a label here.
    pub(super) fn place(&self, label: Label) {
        let body = &mut self.0.borrow_mut().body;
        if let Some(without_jump) = body.strip_suffix(&format!("\tbra {label};\n")) {
            body.truncate(without_jump.len());
        }
        _ = writeln!(body, "{label}:");
    }

    /// Writes a line at the start of the kernel.
    pub(super) fn head(&self, line: &str) {
        _ = writeln!(self.0.borrow_mut().head, "\t{line};");
    }

    /// Writes a line before the kernel, unless it is there.
    pub(super) fn declare(&self, line: &str) {
        let declarations = &mut self.0.borrow_mut().declarations;
        if !declarations.contains(line) {
            _ = writeln!(declarations, "{line};");
        }
    }

    /// The symbol of these bytes in global memory.
    pub(super) fn table(&self, bytes: Vec<u8>) -> String {
        let Text { tables, declarations, .. } = &mut *self.0.borrow_mut();
        let symbol = format!("table{}", tables.len());
        let declare = |bytes: &Vec<u8>| {
            _ = writeln!(declarations, ".global .align 16 .b8 {symbol}[{}] = {};", bytes.len(), braces(bytes));
            symbol
        };
        tables.entry(bytes).or_insert_with_key(declare).clone()
    }

    /// The line of the source that is being translated.
    pub(super) fn location(&self) -> Location {
        self.0.borrow().location.clone()
    }

    pub(super) fn set_location(&self, location: Location) {
        let text = &mut *self.0.borrow_mut();
        text.is_location_written &= text.location == location;
        text.location = location;
    }

    pub(super) fn bytes_written(&self) -> usize {
        self.0.borrow().body.len()
    }

    /// The whole module, around a kernel with this signature.
    pub(super) fn finish(&self, version: &str, signature: &str) -> String {
        let Text { declarations, head, body, registers, files, .. } = &*self.0.borrow();
        let mut ptx =
            format!(".version {version}\n.target sm_70\n.address_size 64\n\n{declarations}\n{signature}\n{{\n");
        for ((name, ty), count) in REGISTERS.iter().zip(registers) {
            _ = writeln!(ptx, "\t.reg .{ty} {name}<{}>;", count + 1);
        }
        let body = copies::without_unread(&format!("{head}\n{body}"));
        // Most blocks just follow the one before, and a label would split them for whatever reads the code.
        let used: HashSet<_> = body.lines().filter_map(|it| it.rsplit_once("bra ")?.1.strip_suffix(';')).collect();
        for line in body.lines().filter(|it| it.strip_suffix(':').is_none_or(|label| used.contains(label))) {
            _ = writeln!(ptx, "{line}");
        }
        ptx += "}\n";
        for (number, file) in (1..).zip(files) {
            _ = writeln!(ptx, ".file {number} \"{}\"", escape(file));
        }
        ptx
    }
}

/// `{a, b, c}`
pub(super) fn braces(items: &[impl Display]) -> String {
    format!("{{{}}}", items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

/// A name as C++ mangles its parts, so that none is a word of PTX, and tools still show it as it was.
pub(super) fn mangled(name: &str) -> String {
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let start = if name.starts_with(|first: char| !first.is_ascii_digit()) { "" } else { "_" };
    format!("{}{start}{name}", start.len() + name.len())
}

fn escape(path: &str) -> String {
    let escaped = |byte: u8| match byte {
        // ptxas cannot read an escaped quote.
        b'"' => "'".to_owned(),
        b' '..=b'~' if byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    path.bytes().map(escaped).collect()
}

impl Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", REGISTERS[self.kind].0, self.number)
    }
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "$L{}", self.0)
    }
}
