//! Modules and their functions.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::{Instruction, Linkage, Location, Operand, Symbol, Type, Variable};

/// One PTX file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Module {
    /// The ISA version, major and minor.
    pub version: (u32, u32),
    /// The target architecture, such as `sm_75`.
    pub target: String,
    /// Whether the target has the `debug` option, as under `nvcc -G`.
    pub debug: bool,
    /// The width of an address in bits.
    pub address_size: u32,
    /// Variables declared outside any function.
    pub variables: Vec<Variable>,
    /// Kernels and device functions, each once: a definition replaces its forward declaration.
    pub functions: Vec<Function>,
    /// Second names of functions, from `.alias`, each with the name it stands for.
    pub aliases: Vec<(Arc<str>, Arc<str>)>,
    /// Source paths by their `.file` number.
    pub files: BTreeMap<u32, String>,
    /// The texts of the `.debug_str` section, by their labels.
    pub(crate) debug_strings: BTreeMap<Arc<str>, String>,
    /// The options of `.target` other than `debug`.
    pub(crate) target_options: Vec<Box<str>>,
    /// What follows each `.pragma` outside any function.
    pub(crate) pragmas: Vec<Box<str>>,
}

impl Module {
    /// The kernels, in the order of the file.
    pub fn entries(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.is_entry)
    }

    /// The kernel or device function with this (mangled) name or alias.
    pub fn function(&self, name: &str) -> Option<&Function> {
        let name = self.aliases.iter().find(|(alias, _)| &**alias == name).map_or(name, |(_, target)| target);
        self.functions.iter().find(|function| &*function.name == name)
    }

    /// The number of its target: 90 for `sm_90a`.
    pub fn architecture(&self) -> u32 {
        self.target.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().unwrap_or(0)
    }

    /// The names whose address is taken anywhere, among them every function that a pointer can call.
    pub fn addressed_functions(&self) -> impl Iterator<Item = &str> {
        let instructions = self.functions.iter().flat_map(|function| &function.instructions);
        let operands = instructions.filter(|it| it.opcode() != "call").flat_map(|it| &it.operands);
        let named = operands.filter_map(|operand| match operand {
            Operand::Symbol(Symbol::Module(name), _) => Some(&**name),
            _ => None,
        });
        let relocations = self.variables.iter().flat_map(|it| &it.initializer).flat_map(|it| &it.relocations);
        named.chain(relocations.map(|relocation| &*relocation.symbol))
    }

    /// The module-level variable with this (mangled) name.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| &*variable.name == name)
    }
}

/// A kernel (`.entry`) or device function (`.func`).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Function {
    /// The mangled name.
    pub name: Arc<str>,
    /// Whether this is a kernel.
    pub is_entry: bool,
    /// Whether the module has a body for it. `vprintf`, for one, is only declared.
    pub is_defined: bool,
    /// The parameters, in order.
    pub params: Vec<Variable>,
    /// The return values of a device function.
    pub returns: Vec<Variable>,
    /// `.maxntid`: the product of the three is the most threads a block may have.
    pub max_block: Option<[u32; 3]>,
    /// `.reqntid`: the only block allowed.
    pub required_block: Option<[u32; 3]>,
    /// Whether a directive says that the kernel must be launched in clusters.
    pub needs_clusters: bool,
    /// The registers that are used, indexed by [`RegisterId`](crate::RegisterId).
    pub registers: Vec<Register>,
    /// Variables declared in the body at any depth, including the `.param` variables of calls.
    pub locals: Vec<Variable>,
    /// The labels of the body.
    pub labels: Vec<Label>,
    /// The body, with nested scopes flattened.
    pub instructions: Vec<Instruction>,
    /// Source locations, indexed by [`LocationId`](crate::LocationId).
    pub locations: Vec<Location>,
    /// By the index of a location, the label of the name of the inlined function that it lies in.
    pub(crate) inlined_names: BTreeMap<usize, Arc<str>>,
    pub(crate) linkage: Linkage,
    /// Its `.attribute`, as written.
    pub(crate) attribute: Box<str>,
    /// The directives before its body, as written, but for `.maxntid` and `.reqntid`.
    pub(crate) directives: Vec<Box<str>>,
    /// What follows each `.pragma` of the body, with the index of the next instruction.
    pub(crate) pragmas: Vec<(usize, Box<str>)>,
    /// Each `.callprototype` and `.calltargets` as written, under a name that no other has.
    pub(crate) prototypes: Vec<(Arc<str>, Box<str>)>,
}

impl Function {
    /// The indices of the instructions that a branch may go to.
    pub(crate) fn branch_targets(&self) -> HashSet<usize> {
        self.instructions.iter().flat_map(|it| &it.operands).flat_map(Operand::labels).copied().collect()
    }

    /// The most threads a block may have by the kernel's own directives.
    pub fn max_threads(&self) -> Option<u32> {
        let threads = |block: [u32; 3]| block.into_iter().fold(1, u32::saturating_mul);
        [self.max_block, self.required_block].into_iter().flatten().map(threads).min()
    }

    /// If the compiler has widened the load at this index: how many of its first bytes the program asked for.
    pub fn used_bytes(&self, instruction: usize) -> Option<u32> {
        let own = self.pragmas[self.pragmas.partition_point(|pragma| pragma.0 < instruction)..].iter();
        let mask =
            own.take_while(|pragma| pragma.0 == instruction).find_map(|it| it.1.split_once("used_bytes_mask"))?;
        let digits = mask.1.trim_matches([' ', '"', ';']);
        let mask = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
        Some(mask.ok()?.checked_ilog2()? + 1)
    }

    /// The offset of each parameter in the block that a launch passes.
    pub fn param_offsets(&self) -> Vec<u64> {
        let mut end = 0;
        let place = |param: &Variable| {
            let offset = u64::next_multiple_of(end, param.align.into());
            end = offset.saturating_add(param.size()).min(u64::MAX / 2);
            offset
        };
        self.params.iter().map(place).collect()
    }
}

/// A scalar register. A vector register appears as one of these for each component.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Register {
    /// The name, which nested scopes may repeat.
    pub name: Box<str>,
    /// The declared type.
    pub ty: Type,
}

/// A place that a branch can go to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Label {
    /// The name, which nested scopes may repeat.
    pub name: Box<str>,
    /// The index of the next instruction; the number of instructions for a label at the end.
    pub instruction: usize,
}
