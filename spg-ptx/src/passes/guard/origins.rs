//! Which objects each register may point into.
//!
//! Order is ignored, and so is which call a function serves. So a set may be too large, which only weakens a check,
//! but it holds whatever a correct kernel can reach.

use std::collections::{BTreeSet, HashMap};

use spg_abi::{Class, Interface, Slot};

use crate::analysis::{Call, stack_grows};
use crate::{Base, Constant, Function, Instruction, Module, Operand, RegisterId, Space, Symbol, Type, Variable};

/// Something whose bounds a guarded kernel can know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Object {
    /// What is bound to a slot.
    Resource(usize),
    /// A parameter of the kernel.
    Parameter(usize),
    /// A variable of the module.
    Variable(usize),
    /// A function's own variable.
    Local { function: usize, index: usize },
}

/// One thing that a value may be. A sum is the later of its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Origin {
    /// No address.
    Number,
    /// An offset if it is added to an address, and otherwise an address of anything.
    Unknown,
    /// It may lead from any address to anywhere.
    Distance,
    Within(Object),
}

/// Where a value is kept.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    Register(usize, RegisterId),
    /// Some bytes of a function's argument or result.
    Passed(usize, Symbol, i64),
    /// All local memory, and the parameters that are indexed.
    Private,
    /// Nowhere: it is always this.
    Fixed(Origin),
}

#[derive(Clone, Copy)]
enum Operation {
    Copy,
    Add,
    Subtract,
    /// Through the first value. The second is private memory.
    Load,
}

/// The first of the three values gets what the operation makes of the others.
type Rule = (Operation, [usize; 3]);

pub(super) struct Origins<'a> {
    pub(super) module: &'a Module,
    pub(super) interface: &'a Interface,
    pub(super) slots: Vec<Slot>,
    pub(super) entry: usize,
    offsets: Vec<u64>,
    recurses: bool,
    variables: HashMap<&'a str, usize>,
    functions: HashMap<&'a str, usize>,
    holders: HashMap<Holder, usize>,
    sets: Vec<BTreeSet<Origin>>,
    rules: Vec<Rule>,
}

impl<'a> Origins<'a> {
    /// `functions` starts with the kernel.
    pub(super) fn of(module: &'a Module, functions: &[usize], interface: &'a Interface) -> Self {
        let kernel = &module.functions[functions[0]];
        let mut origins = Self {
            module,
            interface,
            slots: interface.slots(),
            entry: functions[0],
            offsets: kernel.param_offsets(),
            recurses: stack_grows(module, kernel),
            variables: module.variables.iter().map(|it| &*it.name).zip(0..).collect(),
            functions: functions.iter().map(|&index| (&*module.functions[index].name, index)).collect(),
            holders: HashMap::new(),
            sets: Vec::new(),
            rules: Vec::new(),
        };
        for &function in functions {
            module.functions[function].instructions.iter().for_each(|it| origins.read(function, it));
        }
        origins.solve();
        origins
    }

    pub(super) fn kernel(&self) -> &'a Function {
        &self.module.functions[self.entry]
    }

    /// The objects that a register of a function may point into, if that is known.
    pub(super) fn objects(&self, function: usize, register: RegisterId) -> Option<Vec<Object>> {
        let set = &self.sets[*self.holders.get(&Holder::Register(function, register))?];
        let known = |origin: &Origin| match *origin {
            Origin::Within(object) if self.can_find(function, object) => Some(object),
            _ => None,
        };
        set.iter().filter(|origin| **origin != Origin::Number).map(known).collect()
    }

    /// A function learns where another's variable is only from its callers.
    fn can_find(&self, function: usize, object: Object) -> bool {
        match object {
            Object::Local { function: owner, .. } if owner != self.entry => match self.space(object) {
                Space::Local => !self.recurses,
                _ => owner == function,
            },
            _ => true,
        }
    }

    /// What a name in a function stands for, unless it is an argument or a result of a call.
    pub(super) fn object(&self, function: usize, symbol: &Symbol) -> Option<Object> {
        match *symbol {
            Symbol::Param(index) if function == self.entry => Some(Object::Parameter(index)),
            Symbol::Local(index) => {
                Some(Object::Local { function, index }).filter(|&it| self.space(it) != Space::Param)
            }
            Symbol::Module(ref name) => self.variables.get(&**name).copied().map(Object::Variable),
            _ => None,
        }
    }

    /// The declaration of anything but a resource.
    pub(super) fn variable(&self, object: Object) -> Option<&'a Variable> {
        match object {
            Object::Resource(_) => None,
            Object::Parameter(index) => Some(&self.kernel().params[index]),
            Object::Variable(index) => Some(&self.module.variables[index]),
            Object::Local { function, index } => Some(&self.module.functions[function].locals[index]),
        }
    }

    pub(super) fn space(&self, object: Object) -> Space {
        self.variable(object).map_or(Space::Global, |variable| variable.space)
    }

    /// The parameter that holds a slot's address or handle, and its offset in that.
    pub(super) fn place_of(&self, slot: usize) -> (&'a Variable, u64) {
        let offset = self.slots[slot].offset as u64;
        let index = self.offsets.partition_point(|&start| start <= offset) - 1;
        (&self.kernel().params[index], offset - self.offsets[index])
    }

    fn holder(&mut self, holder: Holder) -> usize {
        *self.holders.entry(holder).or_insert_with_key(|holder| {
            self.sets.push(match *holder {
                Holder::Fixed(origin) => [origin].into(),
                Holder::Private => [Origin::Number].into(),
                _ => BTreeSet::new(),
            });
            self.sets.len() - 1
        })
    }

    fn value(&mut self, function: usize, operand: &Operand) -> Holder {
        match (operand, operand.symbol()) {
            (Operand::Register(id) | Operand::Address(Base::Register(id), _), _) => Holder::Register(function, *id),
            (_, Some(symbol)) => {
                let object = self.object(function, symbol);
                if let Some(Object::Parameter(index)) = object {
                    self.note_indexed(index);
                }
                address_of(object)
            }
            _ => NUMBER,
        }
    }

    /// A parameter whose address is taken counts as private memory.
    fn note_indexed(&mut self, param: usize) {
        if self.holders.contains_key(&address_of(Some(Object::Parameter(param)))) {
            return;
        }
        let bytes = self.offsets[param]..self.offsets[param] + self.kernel().params[param].size();
        for leaf in self.interface.leaves().into_iter().filter(|leaf| bytes.contains(&(leaf.offset as u64))) {
            if may_be_address(leaf.ty) {
                self.copy(Holder::Private, self.argument(leaf.offset as u64));
            }
        }
    }

    /// The eight bytes at an offset of the launch's data.
    fn argument(&self, offset: u64) -> Holder {
        address_of(self.slots.iter().position(|slot| slot.offset as u64 == offset).map(Object::Resource))
    }

    fn rule(&mut self, operation: Operation, holders: [Holder; 3]) {
        let holders = holders.map(|holder| self.holder(holder));
        self.rules.push((operation, holders));
    }

    fn copy(&mut self, to: Holder, from: Holder) {
        self.rule(Operation::Copy, [to, from, NUMBER]);
    }

    fn read(&mut self, function: usize, instruction: &Instruction) {
        if let Some(call) = Call::of(instruction) {
            return self.call(function, &call);
        }
        let width = instruction.types().last().map_or(0, Type::size);
        match (instruction.opcode(), &instruction.operands[..]) {
            ("ld" | "ldu", [results, address, ..]) => {
                for (result, skipped) in results.elements().iter().zip((0..).step_by(width.max(1) as usize)) {
                    let Some(id) = result.register() else { continue };
                    self.load(function, Holder::Register(function, id), address, skipped, width);
                }
            }
            ("st", [address, values, ..]) => self.store(function, instruction, address, values.elements(), width),
            (opcode, [Operand::Register(id), sources @ ..]) => {
                self.compute(function, opcode, Holder::Register(function, *id), sources, width);
            }
            (_, [results @ (Operand::Vector(_) | Operand::Pair(_)), ..]) => {
                let registers = results.elements().iter().filter_map(Operand::register);
                registers.for_each(|id| self.copy(Holder::Register(function, id), UNKNOWN));
            }
            _ => {}
        }
    }

    fn compute(&mut self, function: usize, opcode: &str, result: Holder, sources: &[Operand], width: u32) {
        let (operation, first, second) = match (opcode, sources) {
            ("setp", _) => return,
            ("mov", [Operand::Vector(_)]) => return self.copy(result, UNKNOWN),
            ("mov" | "cvt" | "cvta", [source]) | ("mad" | "mad24", [_, _, source]) => (Operation::Copy, source, &ZERO),
            ("add" | "or" | "xor", [first, second]) => (Operation::Add, first, second),
            ("sub", [first, second]) => (Operation::Subtract, first, second),
            ("neg" | "not", [source]) => (Operation::Subtract, &ZERO, source),
            ("selp" | "min" | "max", [first, second, ..]) => {
                self.compute(function, "mov", result.clone(), std::slice::from_ref(first), width);
                (Operation::Copy, second, &ZERO)
            }
            // A mask that keeps the top bit rounds down.
            ("and", [source, Operand::Constant(Constant::Int(mask))]) if matches!(width, 4 | 8) => {
                (Operation::Copy, if mask >> (8 * width - 1) == 0 { &ZERO } else { source }, &ZERO)
            }
            ("mul" | "mul24" | "shl", _) => (Operation::Copy, &ZERO, &ZERO),
            _ => return self.copy(result, UNKNOWN),
        };
        let holders = [result, self.value(function, first), self.value(function, second)];
        self.rule(operation, holders);
    }

    fn load(&mut self, function: usize, result: Holder, address: &Operand, skipped: i64, width: u32) {
        match address {
            Operand::Address(Base::Symbol(Symbol::Param(index)), offset) if function == self.entry && width == 8 => {
                let offset = self.offsets[*index].wrapping_add_signed(offset.wrapping_add(skipped));
                self.copy(result, self.argument(offset));
            }
            Operand::Address(Base::Symbol(symbol), offset) if width >= 4 && self.is_passed(function, symbol) => {
                self.copy(result, Holder::Passed(function, symbol.clone(), offset.wrapping_add(skipped)));
            }
            _ if width == 8 => {
                let address = self.value(function, address);
                self.rule(Operation::Load, [result, address, Holder::Private]);
            }
            _ => self.copy(result, UNKNOWN),
        }
    }

    fn store(&mut self, function: usize, store: &Instruction, address: &Operand, values: &[Operand], width: u32) {
        if let Operand::Address(Base::Symbol(symbol), offset) = address
            && self.is_passed(function, symbol)
        {
            for (value, skipped) in values.iter().zip((0..).step_by(width.max(1) as usize)) {
                let at = |byte: i64| Holder::Passed(function, symbol.clone(), offset.wrapping_add(skipped + byte));
                let value = self.value(function, value);
                self.copy(at(0), value);
                // It may be read in halves.
                if width == 8 {
                    self.copy(at(4), UNKNOWN);
                }
            }
        } else if store.modifiers().find_map(Space::from_name).is_none_or(|space| space == Space::Local)
            && !store.types().any(Type::is_float)
            && width as usize * values.len() >= 8
        {
            for value in values {
                // A struct with addresses may be copied in smaller pieces.
                let value = if width == 8 { self.value(function, value) } else { UNKNOWN };
                self.copy(Holder::Private, value);
            }
        }
    }

    fn is_passed(&self, function: usize, symbol: &Symbol) -> bool {
        !matches!(symbol, Symbol::Module(_)) && self.object(function, symbol).is_none()
    }

    fn call(&mut self, caller: usize, call: &Call<'_>) {
        let Some(&callee) = call.name.and_then(|name| self.functions.get(name)) else { return };
        let Function { params, returns, is_defined, .. } = &self.module.functions[callee];
        let arguments = call.arguments.iter().zip(params).zip((0..).map(Symbol::Param));
        let results = call.results.iter().zip(returns).zip((0..).map(Symbol::Return));
        for ((actual, variable), symbol) in arguments.chain(results) {
            for offset in (0..variable.size().min(MAX_PASSED_BYTES) as i64).step_by(4) {
                let formal = match variable.register {
                    _ if !is_defined => UNKNOWN,
                    Some(id) => Holder::Register(callee, id),
                    None => Holder::Passed(callee, symbol.clone(), offset),
                };
                let actual = match actual {
                    Operand::Symbol(own, _) if self.is_passed(caller, own) => {
                        Holder::Passed(caller, own.clone(), offset)
                    }
                    _ => self.value(caller, actual),
                };
                match (&symbol, &actual) {
                    (Symbol::Param(_), _) if *is_defined => self.copy(formal, actual),
                    (Symbol::Return(_), Holder::Register(..) | Holder::Passed(..)) => self.copy(actual, formal),
                    _ => {}
                }
            }
        }
    }

    fn solve(&mut self) {
        let mut readers = vec![Vec::new(); self.sets.len()];
        for (index, (_, [_, sources @ ..])) in self.rules.iter().enumerate() {
            sources.iter().for_each(|&source| readers[source].push(index));
        }
        let mut waiting: BTreeSet<usize> = (0..self.rules.len()).collect();
        while let Some(index) = waiting.pop_first() {
            let (operation, [result, first, second]) = self.rules[index];
            let pairs = self.sets[first].iter().flat_map(|&a| self.sets[second].iter().map(move |&b| (a, b)));
            let made: Vec<Origin> = pairs.flat_map(|(a, b)| self.apply(operation, a, b)).collect();
            let before = self.sets[result].len();
            self.sets[result].extend(made);
            if self.sets[result].len() > before {
                waiting.extend(&readers[result]);
            }
        }
    }

    fn apply(&self, operation: Operation, first: Origin, second: Origin) -> [Origin; 2] {
        use Origin::{Distance, Unknown, Within};
        let is_private = |object| matches!(self.space(object), Space::Local | Space::Param);
        match (operation, first, second) {
            (Operation::Copy, ..) => [first; 2],
            (Operation::Load, Within(object), _) if is_private(object) => [second; 2],
            (Operation::Load, ..) => [Unknown; 2],
            (_, Distance, _) | (_, _, Distance) => [Distance; 2],
            (Operation::Add, Within(_), Within(_)) => [first, second],
            // Compilers step from one array to another by their distance. An address may have been added to the first.
            (Operation::Subtract, Within(_), Within(_)) => [first, Unknown],
            (Operation::Subtract, _, Within(_)) => [Distance; 2],
            _ => [first.max(second); 2],
        }
    }
}

const NUMBER: Holder = Holder::Fixed(Origin::Number);
const UNKNOWN: Holder = Holder::Fixed(Origin::Unknown);
static ZERO: Operand = Operand::Constant(Constant::Int(0));

/// Nothing is known of the rest of a larger argument.
const MAX_PASSED_BYTES: u64 = 1 << 15;

fn address_of(object: Option<Object>) -> Holder {
    object.map_or(UNKNOWN, |object| Holder::Fixed(Origin::Within(object)))
}

fn may_be_address(ty: &spg_abi::Type) -> bool {
    match ty {
        spg_abi::Type::Array { element, .. } => may_be_address(element),
        spg_abi::Type::Vector { scalar, .. } => scalar.size() == 8 && scalar.class() != Class::Float,
        other => other.size() >= 8,
    }
}
