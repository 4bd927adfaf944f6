//! From instructions to the flow graph.

use super::flow::{FOREIGN, Flow, Node, Step};
use super::memory::{Access, Memory};
use super::program::{Call, Program, each_leaf};
use super::usage::Usage;
use crate::{Base, Constant, Function, Instruction, Operand, Space, Symbol, Type};

/// Functions of the driver that only read what they are given.
const READ_ONLY_CALLS: [&str; 2] = ["vprintf", "__assertfail"];

/// Opcodes that only read the memory that they address.
const READ_ONLY_OPCODES: [&str; 5] = ["ld", "ldu", "ldmatrix", "prefetch", "prefetchu"];

/// Where a function's registers and variables are in the graph.
struct Places {
    first_register: Node,
    params: Vec<usize>,
    returns: Vec<usize>,
    /// `None` for those in foreign memory.
    locals: Vec<Option<usize>>,
    callers: usize,
}

struct Reader<'a> {
    program: &'a Program<'a>,
    places: Vec<Places>,
    /// The index of the function being read.
    current: usize,
    flow: Flow,
    memory: Memory,
}

pub(super) fn read(program: &Program) -> (Flow, Memory) {
    let mut reader = Reader { program, places: Vec::new(), current: 0, flow: Flow::new(), memory: Memory::default() };
    program.functions.iter().for_each(|function| reader.place(function));
    let instructions = || {
        let functions = program.functions.iter().enumerate();
        functions
            .flat_map(|(index, function)| function.instructions.iter().map(move |instruction| (index, instruction)))
    };
    for (caller, call) in instructions().filter_map(|(index, instruction)| Some((index, Call::of(instruction)?))) {
        reader.current = caller;
        reader.call(&call);
    }
    for (index, instruction) in instructions() {
        reader.current = index;
        reader.instruction(instruction);
    }
    (reader.flow, reader.memory)
}

impl Reader<'_> {
    fn place(&mut self, function: &Function) {
        let mut add = || self.memory.add_variable(&mut self.flow);
        let params = function.params.iter().map(|_| add()).collect();
        let returns = function.returns.iter().map(|_| add()).collect();
        let locals =
            function.locals.iter().map(|local| matches!(local.space, Space::Local | Space::Param).then(&mut add));
        let locals = locals.collect();
        let first_register = self.flow.add(function.registers.len());
        self.places.push(Places { first_register, params, returns, locals, callers: 0 });
    }

    fn variable(&self, symbol: &Symbol) -> Option<usize> {
        let places = &self.places[self.current];
        match *symbol {
            Symbol::Param(index) => places.params.get(index).copied(),
            Symbol::Return(index) => places.returns.get(index).copied(),
            Symbol::Local(index) => *places.locals.get(index)?,
            Symbol::Module(_) => None,
        }
    }

    /// The node of an operand that is no group; of an address, that of its base.
    fn node(&mut self, operand: &Operand) -> Node {
        match operand {
            Operand::Register(register)
            | Operand::Negated(register)
            | Operand::Part(register, _)
            | Operand::Address(Base::Register(register), _) => {
                self.places[self.current].first_register + register.index()
            }
            Operand::Symbol(symbol, offset) | Operand::Address(Base::Symbol(symbol), offset) => self
                .variable(symbol)
                .map_or(FOREIGN, |variable| self.memory.address_of(&mut self.flow, variable, *offset)),
            _ => FOREIGN,
        }
    }

    fn nodes<'o>(&mut self, operands: impl IntoIterator<Item = &'o Operand>) -> Vec<Node> {
        let mut nodes = Vec::new();
        operands.into_iter().for_each(|operand| each_leaf(operand, &mut |leaf| nodes.push(self.node(leaf))));
        nodes
    }

    fn lose<'o>(&mut self, operands: impl IntoIterator<Item = &'o Operand>) {
        self.nodes(operands).into_iter().for_each(|node| self.memory.lose(node));
    }

    fn define_as_foreign<'o>(&mut self, operands: impl IntoIterator<Item = &'o Operand>) {
        self.nodes(operands).into_iter().for_each(|node| self.flow.connect(FOREIGN, node, Step::COPY));
    }

    /// The caller's variables for the arguments and results become the callee's own, so calls are read first.
    fn call(&mut self, call: &Call) {
        let callee = call.name.and_then(|name| self.program.indices.get(name)).copied();
        if callee.is_none() && call.name.is_some_and(|name| READ_ONLY_CALLS.contains(&name)) {
            self.memory.is_printed |= call.name == Some("vprintf");
            return self.define_as_foreign(call.results.iter().filter(|result| result.register().is_some()));
        }
        let (params, returns) = callee.map_or_else(Default::default, |callee| {
            self.places[callee].callers += 1;
            (self.places[callee].params.clone(), self.places[callee].returns.clone())
        });
        let declared = callee.map(|callee| self.program.functions[callee]);
        let arguments = (call.arguments, params, declared.map(|function| &function.params));
        let results = (call.results, returns, declared.map(|function| &function.returns));
        for (operands, theirs, declarations) in [arguments, results] {
            for (index, operand) in operands.iter().enumerate() {
                let register = declarations.and_then(|declared| declared.get(index)?.register);
                let theirs = theirs.get(index).copied();
                if register.is_none() && theirs.is_some_and(|theirs| self.share(operand, theirs)) {
                    continue;
                }
                self.lose([operand]);
                self.define_as_foreign([operand].into_iter().filter(|operand| operand.register().is_some()));
                theirs.into_iter().for_each(|theirs| self.memory.expose(theirs));
                if let Some((callee, register)) = callee.zip(register) {
                    let node = self.places[callee].first_register + register.index();
                    self.memory.lose(node);
                    self.flow.connect(FOREIGN, node, Step::COPY);
                }
            }
        }
    }

    /// Makes a call's `.param` variable a second name for `theirs`, unless another call has used it.
    fn share(&mut self, operand: &Operand, theirs: usize) -> bool {
        let Operand::Symbol(Symbol::Local(index), 0) = *operand else { return false };
        let ours = self.variable(&Symbol::Local(index)).map(|ours| &self.memory.variables[ours]);
        if ours.is_none_or(|ours| ours.is_passed || ours.is_address_taken) {
            return false;
        }
        self.memory.variables[theirs].is_passed = true;
        self.places[self.current].locals[index] = Some(theirs);
        true
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let operands = instruction.operands.as_slice();
        let is_memory = |operand: &Operand| matches!(operand, Operand::Address(..) | Operand::Image(_));
        match (instruction.opcode(), operands) {
            // It could name any register, so nothing that a parameter holds is safe.
            _ if operands.contains(&Operand::Unparsed) => {
                self.places[0].params.iter().for_each(|&param| self.memory.expose(param));
            }
            ("call", _) => {}
            ("ld" | "ldu", [values, Operand::Address(base, offset), ..]) => {
                self.transfer(instruction, values, base, *offset);
            }
            ("st", [Operand::Address(base, offset), values, rest @ ..]) => {
                self.transfer(instruction, values, base, *offset);
                self.lose(rest);
            }
            ("txq" | "suq", [result, ..]) => self.define_as_foreign([result]),
            _ if operands.iter().any(is_memory) => self.other_access(instruction),
            ("setp" | "set" | "isspacep" | "istypep", [result, ..]) => self.define_as_foreign([result]),
            (_, [result, sources @ ..]) => self.compute(instruction, result, sources),
            (_, []) => {}
        }
    }

    fn compute(&mut self, instruction: &Instruction, result: &Operand, sources: &[Operand]) {
        let is_word = instruction.types().all(|ty| matches!(ty, Type::B64 | Type::U64 | Type::S64));
        let is_plain = is_word && [result].into_iter().chain(sources).all(|operand| operand.elements().len() == 1);
        let steps: &[Step] = match (instruction.opcode(), sources) {
            ("mad", _) if is_word && instruction.has("lo") || instruction.has("wide") => {
                &[Step::Blur, Step::Blur, Step::Index]
            }
            _ if !is_plain => &[],
            ("mov" | "cvta" | "cvt" | "selp" | "slct", [_]) => &[Step::COPY],
            ("selp" | "slct", _) => &[Step::COPY, Step::COPY],
            ("add", [_, Operand::Constant(Constant::Int(offset))]) => &[Step::Offset(*offset), Step::Index],
            ("add", _) => &[Step::Index, Step::Index],
            ("sub", _) => &[Step::Index],
            ("and" | "or", [_, Operand::Constant(_)]) => &[Step::Align, Step::Align],
            _ => &[],
        };
        // A node of its own keeps this value apart from others that the same register is given.
        let value = self.flow.add(1);
        let inputs = self.nodes(sources);
        let is_select = steps == [Step::COPY, Step::COPY];
        for (index, &input) in inputs.iter().enumerate().take(if is_select { 2 } else { usize::MAX }) {
            let step = steps.get(index).copied().unwrap_or(Step::Blur);
            if step == Step::Blur {
                self.flow.mark(input, Usage::NUMBER);
            }
            // A factor or subtrahend must not make a sum look like no address at all.
            let source = if step == Step::Blur && steps.contains(&Step::Index) { self.blurred(input) } else { input };
            self.flow.connect(source, value, if source == input { step } else { Step::Index });
        }
        if instruction.opcode() == "cvta" && instruction.has("global") {
            inputs.iter().for_each(|&input| self.flow.mark(input, Usage::ADDRESS));
        }
        self.nodes([result]).into_iter().for_each(|node| self.flow.connect(value, node, Step::COPY));
    }

    fn blurred(&mut self, input: Node) -> Node {
        let node = self.flow.add(1);
        self.flow.connect(input, node, Step::Blur);
        node
    }

    /// A load or a store.
    fn transfer(&mut self, instruction: &Instruction, values: &Operand, base: &Base, offset: i64) {
        let is_store = instruction.opcode() == "st";
        let size = instruction.types().next().map_or(1, Type::size);
        let (named, pointer) = match base {
            Base::Symbol(symbol) => (self.variable(symbol), FOREIGN),
            other => (None, self.node(&Operand::Address(other.clone(), 0))),
        };
        self.mark_address(instruction, pointer, if is_store { Usage::STORE } else { Usage::LOAD });
        // What one caller passes in seems to come back to all of them, and a stack slot may be used again.
        let step = match base {
            Base::Symbol(Symbol::Return(_)) if self.places[self.current].callers > 1 => Step::Blur,
            _ if instruction.has("local") => Step::Blur,
            _ => Step::COPY,
        };
        for (index, element) in values.elements().iter().enumerate() {
            let offset = offset.wrapping_add(index as i64 * i64::from(size));
            let access = Access { value: self.node(element), offset, size, is_store };
            match named {
                Some(variable) => self.memory.access(&mut self.flow, variable, access, step),
                None => self.memory.access_through(&mut self.flow, pointer, access),
            }
        }
    }

    fn mark_address(&mut self, instruction: &Instruction, pointer: Node, effect: Usage) {
        if instruction.modifiers().filter_map(Space::from_name).all(|space| space == Space::Global) {
            self.flow.mark(pointer, Usage::ADDRESS.with(effect));
        }
    }

    /// Any other instruction that reaches memory, a texture or a surface.
    fn other_access(&mut self, instruction: &Instruction) {
        let opcode = instruction.opcode();
        let has_result = matches!(opcode, "tex" | "tld4" | "suld" | "atom" | "ldmatrix") || instruction.has("load");
        let only_reads = READ_ONLY_OPCODES.contains(&opcode) || opcode == "wmma" && instruction.has("load");
        for (index, operand) in instruction.operands.iter().enumerate() {
            match operand {
                Operand::Image(parts) => {
                    let handle = self.nodes(parts.first());
                    handle.into_iter().for_each(|handle| self.flow.mark(handle, Usage::of_handle(instruction)));
                }
                Operand::Address(..) => {
                    let pointer = self.node(operand);
                    // If it points into a variable, what that holds is not followed through this instruction.
                    self.blurred(pointer);
                    match opcode {
                        "atom" | "red" => self.mark_address(instruction, pointer, Usage::UPDATE),
                        "cp" if index == 1 => self.flow.mark(pointer, Usage::LOAD.blurred()),
                        _ if only_reads => self.mark_address(instruction, pointer, Usage::LOAD),
                        "wmma" => self.flow.mark(pointer, Usage::STORE.blurred()),
                        _ => self.flow.mark(pointer, Usage::UPDATE.blurred()),
                    }
                }
                _ if index == 0 && has_result => self.define_as_foreign([operand]),
                // A level of detail or a gradient.
                _ if matches!(opcode, "tex" | "tld4") => {}
                _ => {
                    self.lose([operand]);
                    self.define_as_foreign([operand]);
                }
            }
        }
    }
}
