//! What keeps a kernel in a launch of its own, whatever it is given.

use spg_abi::footprint::FAILED_CHECK;

use crate::analysis::{Call, each_leaf};
use crate::passes::excerpt;
use crate::{Function, Instruction, Module, Operand, Space, Symbol, Type, names};

/// The instructions whose results depend on nothing but their operands and the memory that they name.
const SOLITARY: [&str; 83] = [
    "abs",
    "add",
    "addc",
    "and",
    "bfe",
    "bfi",
    "bfind",
    "bmsk",
    "bra",
    "brev",
    "brx",
    "call",
    "clz",
    "cnot",
    "copysign",
    "cos",
    "cvt",
    "cvta",
    "div",
    "dp2a",
    "dp4a",
    "ex2",
    "fma",
    "fns",
    "ld",
    "ldu",
    "lg2",
    "lop3",
    "mad",
    "mad24",
    "madc",
    "max",
    "min",
    "mov",
    "mul",
    "mul24",
    "neg",
    "not",
    "or",
    "popc",
    "prmt",
    "rcp",
    "rem",
    "ret",
    "rsqrt",
    "sad",
    "selp",
    "set",
    "setp",
    "shf",
    "shl",
    "shr",
    "sin",
    "slct",
    "sqrt",
    "st",
    "sub",
    "subc",
    "suld",
    "sust",
    "szext",
    "tanh",
    "testp",
    "tex",
    "tld4",
    "vabsdiff",
    "vabsdiff2",
    "vabsdiff4",
    "vadd",
    "vadd2",
    "vadd4",
    "vavrg2",
    "vavrg4",
    "vmax",
    "vmax2",
    "vmax4",
    "vmin",
    "vmin2",
    "vmin4",
    "vsub",
    "vsub2",
    "vsub4",
    "xor",
];

/// The special registers that a stage gets its own values of.
pub(super) const GEOMETRY: [&str; 4] = ["%tid", "%ntid", "%ctaid", "%nctaid"];

/// What the kernel does that forbids fusing it, to follow its name.
pub(crate) fn obstacle(module: &Module, kernel: &Function) -> Option<String> {
    let Ok(functions) = excerpt::functions(module, &kernel.name) else {
        return Some("calls functions indirectly".to_owned());
    };
    if module.debug {
        return Some("is compiled for a debugger".to_owned());
    }
    if module.address_size != 64 || kernel.needs_clusters || kernel.params.iter().any(|param| param.align > 16) {
        return Some("needs a launch of a special kind".to_owned());
    }
    let functions = functions.into_iter().map(|index| &module.functions[index]);
    let mut instructions = functions.flat_map(|function| function.instructions.iter().map(move |it| (function, it)));
    instructions.find_map(|(function, instruction)| {
        of_operation(module, instruction).or_else(|| of_operands(module, function, instruction))
    })
}

fn of_operation(module: &Module, instruction: &Instruction) -> Option<String> {
    let is_ordered = ["volatile", "relaxed", "acquire", "release", "mmio"].iter().any(|it| instruction.has(it));
    let callee = Call::of(instruction).and_then(|call| module.function(call.name?));
    let outside = callee.filter(|it| !it.is_defined && &*it.name != FAILED_CHECK).map(|it| &*it.name);
    let doing = match (instruction.opcode(), outside) {
        (_, Some("vprintf")) => "prints",
        (_, Some("__assertfail")) | ("trap", _) => "has an assertion",
        (_, Some(name)) => return Some(format!("calls `{}`", names::plain(name))),
        ("bar" | "barrier", _) => "has a barrier",
        ("atom" | "red" | "sured", _) => "uses atomics",
        ("shfl" | "vote" | "match" | "redux" | "activemask", _) => "works with its warp",
        ("txq" | "suq", _) => "asks a texture about itself",
        _ if is_ordered => "has volatile or ordered accesses",
        (opcode, _) if SOLITARY.contains(&opcode) => return None,
        (opcode, _) => return Some(format!("uses `{opcode}`")),
    };
    Some(doing.to_owned())
}

fn of_operands(module: &Module, function: &Function, instruction: &Instruction) -> Option<String> {
    let is_shared = |symbol: &Symbol| match symbol {
        Symbol::Local(index) => function.locals[*index].space == Space::Shared,
        Symbol::Module(name) => module.variable(name).is_some_and(|variable| variable.space == Space::Shared),
        Symbol::Param(_) | Symbol::Return(_) => false,
    };
    let is_geometry = |name: &str| name.split_once('.').is_some_and(|(name, _)| GEOMETRY.contains(&name));
    let mut found = None;
    for operand in &instruction.operands {
        each_leaf(operand, &mut |leaf| match leaf {
            Operand::Special(name) if !is_geometry(name) => found = Some(format!("reads `{name}`")),
            Operand::Special(name) if !function.is_entry => {
                found = Some(format!("reads `{name}` in a function that is not inlined"));
            }
            _ if leaf.symbol().is_some_and(is_shared) => found = Some("uses shared memory".to_owned()),
            _ => {}
        });
    }
    found
}

/// Whether a cell can stand in for the memory of this instruction.
pub(crate) fn is_plain(function: &Function, instruction: &Instruction) -> bool {
    let is_number = |operand: &Operand| matches!(operand, Operand::Register(_) | Operand::Constant(_) | Operand::Sink);
    let are_numbers = |values: &Operand| !matches!(values, Operand::Pair(_)) && values.elements().iter().all(is_number);
    let has_form = match (instruction.opcode(), &instruction.operands[..]) {
        ("tex", [values, Operand::Image(image)]) => {
            let gives_words = matches!(instruction.types().next(), Some(Type::U32 | Type::S32 | Type::F32));
            gives_words && image.len() == 2 && are_numbers(values) && !instruction.has("cube")
        }
        ("ld" | "ldu" | "suld", [values, _]) | ("st" | "sust", [_, values]) => are_numbers(values),
        _ => false,
    };
    has_form && function.is_entry && instruction.types().all(|ty| ty.size() <= 8)
}
