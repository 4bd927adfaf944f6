//! A loaded PTX module and its variables.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use spg_ptx::{Space, Variable};

use crate::error::Place;
use crate::{Error, ErrorKind, Memory, Result, address, names};

/// The architecture that is simulated.
const H100: u32 = 90;

/// Parsed PTX with its own copy of the `__device__` and `__constant__` variables. Clones share them.
#[derive(Clone)]
pub struct Module(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    pub(crate) ptx: spg_ptx::Module,
    pub(crate) globals: Vec<Global>,
    symbols: HashMap<Arc<str>, Item>,
    /// The same source compiled for another GPU, for the kernels that this one lacks or cannot run.
    pub(crate) fallback: Option<Module>,
}

/// A variable in global or constant memory.
#[derive(Clone)]
pub(crate) struct Global {
    pub(crate) name: String,
    pub(crate) memory: Memory,
    pub(crate) is_constant: bool,
}

/// What a module-level name stands for.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    /// An index into [`Loaded::globals`].
    Global(usize),
    /// An index into the PTX's variables.
    Shared(usize),
    /// An index into the PTX's functions.
    Function(usize),
}

impl Module {
    /// Parses PTX and initialises its variables. Instructions are looked at only by [`kernel`](Self::kernel).
    pub fn load(ptx: &str) -> Result<Self> {
        Self::load_versions([ptx])
    }

    /// Loads one source's PTX for several GPUs. Each kernel comes from the nearest to an H100's that can run it.
    pub fn load_versions<'a>(versions: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let parsed: std::result::Result<Vec<_>, _> = versions.into_iter().map(spg_ptx::parse).collect();
        let mut parsed = parsed.map_err(|error| Error::new(ErrorKind::InvalidPtx, error.to_string()))?;
        parsed.sort_by_key(|ptx| (ptx.architecture() > H100, ptx.architecture().abs_diff(H100)));
        let mut module = None;
        for ptx in parsed.into_iter().rev() {
            module = Some(Self::new(ptx, module)?);
        }
        module.ok_or_else(|| Error::argument("there is no PTX"))
    }

    /// Loads PTX that may use the addresses of the variables of some modules. Each comes with the constants that are to
    /// be its own, by their symbols there and in the PTX.
    pub fn load_beside<'a>(
        ptx: &str,
        originals: impl IntoIterator<Item = (&'a Self, &'a [[String; 2]])>,
    ) -> Result<Self> {
        let mut module = Self::load(ptx)?;
        let loaded = Arc::get_mut(&mut module.0).expect("it has just been made");
        for (original, constants) in originals {
            for [theirs, ours] in constants {
                if let Some(Item::Global(index)) = loaded.item(ours) {
                    loaded.globals[index].memory = original.global(theirs)?.clone();
                }
            }
            loaded.globals.extend(original.0.globals.iter().cloned());
        }
        Ok(module)
    }

    /// Itself, then each fallback.
    pub(crate) fn versions(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |module| module.0.fallback.as_ref())
    }

    /// The memory of a variable that is declared just as `variable` is.
    fn same_variable(&self, variable: &Variable) -> Option<Memory> {
        let start = |it: &Variable| it.initializer.as_ref().map(|it| (it.bytes.clone(), it.relocations.len()));
        // Addresses of functions differ between versions.
        let holds_addresses = start(variable).is_some_and(|(_, relocations)| relocations > 0);
        let other = self.0.ptx.variable(&variable.name)?;
        let is_same = other.size() == variable.size() && start(other) == start(variable) && !holds_addresses;
        self.global(&variable.name).ok().filter(|_| is_same).cloned()
    }

    fn new(ptx: spg_ptx::Module, fallback: Option<Self>) -> Result<Self> {
        if ptx.address_size != 64 {
            return Err(Error::new(ErrorKind::Unsupported, "the simulator runs only PTX with `.address_size 64`"));
        }
        let functions = ptx.functions.iter().enumerate();
        let mut symbols: HashMap<_, _> = functions.map(|(index, f)| (f.name.clone(), Item::Function(index))).collect();
        for (alias, target) in &ptx.aliases {
            symbols.extend(symbols.get(target).map(|&item| (alias.clone(), item)));
        }
        let mut globals = Vec::new();
        for (index, variable) in ptx.variables.iter().enumerate() {
            if variable.space == Space::Shared {
                symbols.insert(variable.name.clone(), Item::Shared(index));
            } else if matches!(variable.space, Space::Global | Space::Const) && !variable.is_extern {
                let name = names::plain(&variable.name);
                let shared = fallback.iter().flat_map(Self::versions).find_map(|it| it.same_variable(variable));
                let memory = shared.map_or_else(|| Memory::new(variable.size().try_into().unwrap_or(usize::MAX)), Ok);
                let memory = memory.map_err(|error| error.at(format_args!("variable `{name}`")))?;
                symbols.insert(variable.name.clone(), Item::Global(globals.len()));
                globals.push(Global { name, memory, is_constant: variable.space == Space::Const });
            }
        }
        let loaded = Loaded { ptx, globals, symbols, fallback };
        loaded.ptx.variables.iter().try_for_each(|variable| loaded.initialize(variable))?;
        Ok(Self(Arc::new(loaded)))
    }

    /// The memory of the `__device__` or `__constant__` variable with this (mangled) name.
    pub fn global(&self, symbol: &str) -> Result<&Memory> {
        match self.0.item(symbol) {
            Some(Item::Global(index)) => Ok(&self.0.globals[index].memory),
            _ => Err(Error::argument(format!("the module has no `__device__` or `__constant__` variable `{symbol}`"))),
        }
    }

    /// Writes into the variable that [`global`](Self::global) finds, in every version of the PTX.
    pub fn write_global(&self, symbol: &str, offset: usize, bytes: &[u8]) -> Result<()> {
        let copies: Vec<_> = self.versions().filter_map(|module| module.global(symbol).ok()).collect();
        if copies.is_empty() {
            return self.global(symbol).map(drop);
        }
        let written = copies.iter().try_for_each(|memory| memory.write(offset, bytes));
        written.map_err(|error| error.at(format_args!("variable `{symbol}`")))
    }
}

impl Loaded {
    pub(crate) fn item(&self, symbol: &str) -> Option<Item> {
        self.symbols.get(symbol).copied()
    }

    /// The address of anything but a shared variable, whose place depends on the kernel.
    pub(crate) fn address(&self, symbol: &str) -> Result<u64> {
        match self.item(symbol) {
            Some(Item::Global(index)) => Ok(self.globals[index].memory.address()),
            Some(Item::Function(index)) => Ok(address::FUNCTIONS + index as u64),
            _ => Err(Error::new(ErrorKind::InvalidPtx, format!("`{symbol}` is not defined in this module"))),
        }
    }

    /// The line to show for an instruction, given with the calls that led to it, each by function and instruction.
    pub(crate) fn position(&self, origins: impl IntoIterator<Item = (usize, usize)>) -> Place {
        let mut fallback = None;
        for (function, index) in origins {
            let function = &self.ptx.functions[function];
            let Some(instruction) = function.instructions.get(index) else { continue };
            match self.ptx.user_position(function, instruction) {
                Some(position) if !position.is_in_toolkit() => return Place::Source(position.into()),
                Some(position) => fallback = Some(Place::Source(position.into())),
                None => fallback = fallback.or(Some(Place::Ptx(instruction.ptx_line))),
            }
        }
        fallback.unwrap_or(Place::Start)
    }

    fn initialize(&self, variable: &Variable) -> Result<()> {
        let (Some(initializer), Some(Item::Global(index))) = (&variable.initializer, self.item(&variable.name)) else {
            return Ok(());
        };
        let memory = &self.globals[index].memory;
        memory.write(0, &initializer.bytes)?;
        initializer.relocations.iter().try_for_each(|relocation| {
            let address = self.address(&relocation.symbol)?.wrapping_add_signed(relocation.addend) >> relocation.shift;
            memory.write(relocation.at, &u128::from(address).to_le_bytes()[..variable.ty.size() as usize])
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<_> = self.0.ptx.entries().map(|entry| &entry.name).collect();
        f.debug_struct("Module").field("kernels", &kernels).finish_non_exhaustive()
    }
}
