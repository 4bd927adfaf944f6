//! Random struct layouts, and values to fill them. Nothing here knows an offset: that is what the tests check.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    Cuda,
    Slang,
}

/// A scalar's name in CUDA, in Slang, and as the stem of its vectors. An empty name means that there is none.
#[derive(Clone, Copy)]
struct Scalar(&'static str, &'static str, &'static str);

const SCALARS: [Scalar; 12] = [
    Scalar("bool", "bool", "bool"),
    Scalar("signed char", "", "char"),
    Scalar("unsigned char", "", "uchar"),
    Scalar("short", "", "short"),
    Scalar("unsigned short", "", "ushort"),
    Scalar("int", "int", "int"),
    Scalar("unsigned", "uint", "uint"),
    Scalar("long long", "int64_t", ""),
    Scalar("unsigned long long", "uint64_t", ""),
    Scalar("__half", "half", "half"),
    Scalar("float", "float", "float"),
    Scalar("double", "double", "double"),
];

#[derive(Clone)]
enum Kind {
    Vector(Scalar, usize),
    Matrix { rows: usize, columns: usize },
    Enum,
    Struct(Struct),
}

#[derive(Clone)]
struct Member {
    kind: Kind,
    lengths: Vec<usize>,
}

#[derive(Clone)]
pub(crate) struct Struct {
    pub(crate) name: String,
    members: Vec<Member>,
}

/// Makes up structs, and collects their definitions.
pub(crate) struct Inventor {
    pub(crate) definitions: String,
    language: Language,
    random: Rng,
    count: usize,
}

/// One number in a struct: the kernel's way to it, and its value.
pub(crate) type Leaf = (String, i32);

impl Inventor {
    pub(crate) fn new(language: Language, seed: u64) -> Self {
        let definitions = "enum class Level { Low = -2, High = 9 };\n".to_owned();
        Self { definitions, language, random: Rng::with_seed(seed), count: 0 }
    }

    pub(crate) fn structure(&mut self, depth: usize) -> Struct {
        let is_cuda = self.language == Language::Cuda;
        let count = if depth == 0 { self.random.usize(4..9) } else { self.random.usize(usize::from(!is_cuda)..4) };
        let (members, lines): (Vec<_>, String) = (0..count).map(|index| self.member(index, depth)).unzip();
        self.count += 1;
        let name = format!("Layout{}", self.count);
        let definition = format!("struct {name} {{\n{lines}}};\n");
        let is_flat =
            members.iter().all(|member| matches!(member.kind, Kind::Vector(Scalar(_, _, stem), 1) if stem != "half"));
        self.definitions += &match self.random.u8(..3) {
            0 if is_cuda && is_flat && !lines.contains("alignas") => {
                format!("#pragma pack(push, 1)\n{definition}#pragma pack(pop)\n")
            }
            _ => definition,
        };
        Struct { name, members }
    }

    fn member(&mut self, index: usize, depth: usize) -> (Member, String) {
        let is_cuda = self.language == Language::Cuda;
        let (kind, ty) = match self.random.u8(..10) {
            0 | 1 if depth < 2 => {
                let inner = self.structure(depth + 1);
                (Kind::Struct(inner.clone()), inner.name)
            }
            2 => (Kind::Enum, "Level".to_owned()),
            3 | 4 if !is_cuda => {
                let (rows, columns) = (self.random.usize(2..=4), self.random.usize(2..=4));
                let order = ["", "row_major ", "column_major "][self.random.usize(..3)];
                (Kind::Matrix { rows, columns }, format!("{order}float{rows}x{columns}"))
            }
            _ => self.vector(),
        };
        let lengths: Vec<usize> =
            (0..[0, 0, 0, 0, 1, 1, 2][self.random.usize(..7)]).map(|_| self.random.usize(1..=2)).collect();
        let brackets: String = lengths.iter().map(|length| format!("[{length}]")).collect();
        let align = if is_cuda && self.random.u8(..10) == 0 { "alignas(16) " } else { "" };
        (Member { kind, lengths }, format!("    {align}{ty} m{index}{brackets};\n"))
    }

    fn vector(&mut self) -> (Kind, String) {
        let is_cuda = self.language == Language::Cuda;
        let usable: Vec<Scalar> = SCALARS.into_iter().filter(|scalar| is_cuda || !scalar.1.is_empty()).collect();
        let scalar @ Scalar(cuda, slang, stem) = usable[self.random.usize(..usable.len())];
        let most_lanes = match stem {
            "" => 1,
            "bool" | "half" if is_cuda => 1,
            "double" if is_cuda => 3,
            _ => 4,
        };
        match if self.random.bool() { self.random.usize(1..=most_lanes) } else { 1 } {
            1 => (Kind::Vector(scalar, 1), if is_cuda { cuda } else { slang }.to_owned()),
            lanes => (Kind::Vector(scalar, lanes), format!("{stem}{lanes}")),
        }
    }

    /// A Rust expression for a random value of the struct, whose numbers are added to `leaves`.
    pub(crate) fn fill(&mut self, structure: &Struct, path: &str, leaves: &mut Vec<Leaf>) -> String {
        let field = |(index, member): (usize, &Member)| {
            format!("m{index}: {}", self.array(&member.kind, &member.lengths, &format!("{path}.m{index}"), leaves))
        };
        let fields: Vec<String> = structure.members.iter().enumerate().map(field).collect();
        format!("{} {{ {} }}", structure.name, fields.join(", "))
    }

    fn array(&mut self, kind: &Kind, lengths: &[usize], path: &str, leaves: &mut Vec<Leaf>) -> String {
        let Some((&length, inner)) = lengths.split_first() else { return self.value(kind, path, leaves) };
        let items: Vec<_> =
            (0..length).map(|index| self.array(kind, inner, &format!("{path}[{index}]"), leaves)).collect();
        format!("[{}]", items.join(", "))
    }

    fn value(&mut self, kind: &Kind, path: &str, leaves: &mut Vec<Leaf>) -> String {
        match *kind {
            Kind::Struct(ref structure) => self.fill(structure, path, leaves),
            Kind::Enum => {
                let (name, number) = if self.random.bool() { ("Low", -2) } else { ("High", 9) };
                leaves.push((format!("(int){path}"), number));
                format!("Level::{name}")
            }
            Kind::Matrix { rows, columns } => {
                let entries =
                    self.array(&Kind::Vector(Scalar("float", "float", "float"), 1), &[rows, columns], path, leaves);
                if rows == columns { format!("float{rows}x{rows} {{ rows: {entries} }}") } else { entries }
            }
            Kind::Vector(scalar, 1) => self.number(scalar, path, leaves),
            Kind::Vector(scalar, lanes) => {
                let lane = |name: char| self.number(scalar, &format!("{path}.{name}"), leaves);
                format!("{}{lanes}({})", scalar.2, "xyzw".chars().take(lanes).map(lane).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// A whole number that its type and a `float` both hold exactly.
    fn number(&mut self, Scalar(cuda, ..): Scalar, path: &str, leaves: &mut Vec<Leaf>) -> String {
        let most = match cuda {
            "bool" => 1,
            "signed char" | "unsigned char" => 127,
            "short" | "unsigned short" | "__half" => 2000,
            _ => 1 << 23,
        };
        let number = self.random.i32(if cuda == "bool" || cuda.starts_with("unsigned") { 0 } else { -most }..=most);
        leaves.push((path.to_owned(), number));
        match cuda {
            "bool" => (number == 1).to_string(),
            "__half" => format!("f16::from_f32({number}.0)"),
            "float" | "double" => format!("{number}.0"),
            _ => number.to_string(),
        }
    }
}
