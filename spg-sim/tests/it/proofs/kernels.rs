//! Makes up kernels that index in the ways that real ones do, and in some that they do not.

use fastrand::Rng;

/// What every kernel starts with. `data` holds `DATA` numbers.
pub(super) const PRELUDE: &str = "
#include <cassert>
struct Sizes { short margin; unsigned char step; int pitch; };
__device__ __noinline__ void put(int* to, int at, int end) { if (at < end) to[at] = 1; }
#define KERNEL(name) extern \"C\" __global__ void name(int* out, const int* data, cudaSurfaceObject_t image, \\
    long long big, int n, int m, unsigned u, float scale, Sizes sizes)
";
pub(super) const DATA: usize = 64;

struct Writer<'a> {
    random: &'a mut Rng,
    /// The integers that are in scope, and those of them that may be changed.
    names: Vec<String>,
    variables: Vec<String>,
    count: usize,
    loops: usize,
}

pub(super) fn kernel(name: &str, random: &mut Rng) -> String {
    let names = ["x", "x", "x", "y", "(int)threadIdx.x", "blockIdx.x"].map(String::from).to_vec();
    let mut writer = Writer { random, names, variables: Vec::new(), count: 0, loops: 0 };
    let width = writer.pick(&["blockDim.x", "blockDim.x", "4"]);
    format!(
        "KERNEL({name}) {{\n__shared__ volatile int tile[48];\nint x = blockIdx.x * {width} + threadIdx.x;\n\
         int y = blockIdx.y * blockDim.y + threadIdx.y;\n{}}}\n",
        writer.block(3)
    )
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn new_name(&mut self) -> String {
        self.count += 1;
        format!("v{}", self.count)
    }

    fn size(&mut self) -> &'static str {
        let sizes = ["n", "n", "m", "m", "u", "big", "sizes.pitch", "sizes.margin", "sizes.step", "(int)blockDim.x"];
        if self.random.bool() { self.pick(&sizes) } else { self.pick(&["1", "2", "3", "4", "7", "8", "12", "(n - 1)"]) }
    }

    fn number(&mut self, depth: usize) -> String {
        if depth == 0 || self.random.u8(..5) == 0 {
            // The latest names are those of the loops.
            let from = if self.random.bool() { self.names.len() - 1 } else { 0 };
            return self.names[self.random.usize(from..self.names.len())].clone();
        }
        let (first, second, size) = (self.number(depth - 1), self.number(depth - 1), self.size());
        match self.random.u8(..28) {
            0..3 => format!("({first} * {size} + {second})"),
            3..5 => format!("({first} + {size})"),
            5 => format!("({first} - {size})"),
            6 => format!("({size} - 1 - {first})"),
            7..9 => format!("({first} {} {size})", self.pick(&["/", "%"])),
            9 => format!("({first} {} {second})", self.pick(&["+", "-", "*", "/", "%", "^", "|", "&"])),
            10 => format!("({first} {} {size})", self.pick(&["&", "|", "^", "& ~"])),
            11 => {
                format!("({first} {} {})", self.pick(&["<<", ">>"]), self.pick(&["1", "2", "(m & 3)", "(x & 3)", "29"]))
            }
            12..14 => format!("min(max((int){first}, 0), (int){size} - 1)"),
            14 => format!("{}((int){first}, (int){second})", self.pick(&["min", "max", "__mul24"])),
            15 => format!("({} ? {first} : {second})", self.condition(depth - 1)),
            16 => format!("({}){first}", self.pick(&["unsigned", "short", "unsigned char", "long long", "size_t"])),
            17 => format!("abs((int){first})"),
            18 => format!("(int){}({first} * scale)", self.pick(&["", "floorf", "ceilf", "rintf"])),
            19 => format!("(int)(({first} + 0.5{}) / scale - 0.5f)", self.pick(&["f", ""])),
            20 => format!("(int)fminf(fmaxf({first} * scale, 0), {size})"),
            21 => format!("(int)({first} * scale > {size} ? {size} : {first} * scale)"),
            22 => format!("data[{first} & {}]", DATA - 1),
            23 => format!("(({})data[{first} & {}] % {size})", self.pick(&["int", "unsigned"]), DATA - 1),
            24 => format!("{}({first}, {size})", self.pick(&["__umulhi", "__mulhi", "__umul24", "__umul64hi"])),
            25 => format!("({}({first}))", self.pick(&["__popc", "__clz", "__ffs", "~", "-", "!", "(signed char)"])),
            26 => format!("__float2{}({first} * scale)", self.pick(&["uint_rn", "int_ru", "ll_rd", "ull_rz"])),
            _ => first,
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let (number, size) = (self.number(depth), self.size());
        match self.random.u8(..12) {
            0..3 => format!("{number} < {size}"),
            3 => format!("{number} >= 0 && {number} < {size}"),
            4..6 => format!("({}){number} < {size}", self.pick(&["unsigned", "unsigned", "size_t", "unsigned short"])),
            6 => format!("{number} {} {size}", self.pick(&["<=", ">", ">=", "==", "!="])),
            7 => format!("{number} {} {}", self.pick(&["<", "==", "!="]), self.number(depth)),
            8 => format!("{number} * scale {} {size}", self.pick(&["<", ">="])),
            9 => format!("({} {} {})", self.condition(depth / 2), self.pick(&["&&", "||"]), self.condition(depth / 2)),
            10 => format!("{number} % {size} == 0"),
            _ => "x < n && y < m".into(),
        }
    }

    /// Some statements, and an access after them.
    fn block(&mut self, depth: usize) -> String {
        let scope = (self.names.len(), self.variables.len());
        let mut text: String = (0..self.random.usize(..=depth.min(2))).map(|_| self.statement(depth)).collect();
        text += &if depth > 0 && self.random.u8(..3) > 0 { self.nested(depth - 1) } else { self.access() };
        self.names.truncate(scope.0);
        self.variables.truncate(scope.1);
        text
    }

    fn statement(&mut self, depth: usize) -> String {
        match (self.random.u8(..8), self.random.choice(&self.variables).cloned()) {
            (0..2, _) => {
                let leave = if self.loops > 0 { self.pick(&["break", "continue", "return"]) } else { "return" };
                format!("if (!({})) {leave};\n", self.condition(1))
            }
            (2, _) if self.random.u8(..4) == 0 => {
                let (number, first, second) = (self.number(1), self.access(), self.access());
                format!(
                    "switch ({number}) {{\ncase 0: case 5:\n{first}case 2: break;\ncase 1: return;\ndefault:\n{second}}}\n"
                )
            }
            (2, _) => self.nested(depth.saturating_sub(2)),
            (3..6, Some(variable)) => {
                let change = if self.random.bool() { self.size().into() } else { self.number(1) };
                let when =
                    if self.random.u8(..3) == 0 { format!("if ({}) ", self.condition(1)) } else { String::new() };
                format!("{when}{variable} {} {change};\n", self.pick(&["+=", "+=", "-=", "=", "^=", "*="]))
            }
            _ => {
                let (name, value) = (self.new_name(), self.number(2));
                self.names.push(name.clone());
                self.variables.push(name.clone());
                format!("{} {name} = {value};\n", self.pick(&["int", "int", "unsigned", "long long"]))
            }
        }
    }

    fn nested(&mut self, depth: usize) -> String {
        if self.random.bool() || self.loops == 2 {
            let otherwise =
                if self.random.u8(..4) == 0 { format!("else {{\n{}}}\n", self.block(0)) } else { "".into() };
            return format!("if ({}) {{\n{}}}\n{otherwise}", self.condition(1), self.block(depth));
        }
        let (i, size, start) = (self.new_name(), self.size(), self.number(1));
        let ty = self.pick(&["int", "int", "unsigned", "size_t", "short"]);
        let (head, index) = match self.random.u8(..11) {
            0..2 => (format!("{ty} {i} = 0; {i} < {size}; ++{i}"), i),
            2 => (format!("{ty} {i} = x; {i} < {size}; {i} += blockDim.x * gridDim.x"), i),
            3 => (format!("{ty} {i} = {start}; {i} {} {size}; {i} += {}", self.pick(&["<", "<="]), self.size()), i),
            4 => (format!("{ty} {i} = {size}; {i} > {start}; --{i}"), i),
            5 => (format!("{ty} {i} = {size}; {i} > 0; {i} {}", self.pick(&["/= 2", ">>= 1"])), i),
            6 => (format!("{ty} {i} = 1; {i} < {size}; {i} *= 2"), i),
            7 => (format!("{ty} {i} = 0; {i} != {size} && {}; {i} += 2", self.condition(0)), i),
            8..10 => (format!("int {i} = -sizes.margin; {i} <= sizes.margin; ++{i}"), i),
            _ => (format!("int* {i} = out + x; {i} < out + {size}; {i} += 3"), format!("(int)({i} - out)")),
        };
        self.names.push(index);
        self.loops += 1;
        let body = self.block(depth);
        self.loops -= 1;
        self.names.pop();
        format!("for ({head}) {{\n{body}}}\n")
    }

    fn access(&mut self) -> String {
        let index = self.number(2);
        match self.random.u8(..16) {
            0 => format!("tile[{index}] = 1;\n"),
            1 => format!("((int2*)out)[{index}] = make_int2(1, 1);\n"),
            2 => format!("atomicOr(out + {index}, 1);\n"),
            3 => format!("put(out, {index}, {});\n", self.size()),
            4 => format!("surf2Dwrite(1, image, {index} * 4, {});\n", self.number(1)),
            5 => format!("*(volatile int*)((char*)out + {index} * sizes.pitch) = 1;\n"),
            6 => format!("({} ? out : (int*)tile)[{index}] = 1;\n", self.condition(1)),
            7 => format!("{{ auto at = {index}; if (at >= 0 && at < n) out[at] = 1; }}\n"),
            _ => format!("((volatile int*)out)[{index}] = 1;\n"),
        }
    }
}

/// Changes one comparison, sign or constant, to reach what a compiler would not write.
pub(super) fn mutated(ptx: &str, random: &mut Rng) -> String {
    const SWAPS: [(&str, &str); 12] = [
        (".s32", ".u32"),
        (".u32", ".s32"),
        (".s64", ".u64"),
        (".lt.", ".le."),
        (".ge.", ".gt."),
        (".ne.", ".eq."),
        ("min.", "max."),
        ("add.s", "sub.s"),
        ("and.", "or."),
        (".rzi.", ".rpi."),
        (", 1;", ", 2147483647;"),
        (", -1;", ", -3;"),
    ];
    let (old, new) = SWAPS[random.usize(..SWAPS.len())];
    let Some(at) = random.choice(ptx.match_indices(old).map(|(at, _)| at).collect::<Vec<_>>()) else {
        return ptx.into();
    };
    format!("{}{new}{}", &ptx[..at], &ptx[at + old.len()..])
}
