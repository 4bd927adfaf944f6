//! What a function's registers and variables are called once its scopes are gone, and instructions in those names.

use std::collections::HashSet;

use crate::{Base, Constant, Function, Guard, Instruction, Operand, RegisterId, Symbol, Type};

/// The names within one function. Each is the one that was written, with a number if that is taken.
pub(crate) struct Names<'a> {
    function: &'a Function,
    registers: Vec<String>,
    locals: Vec<String>,
}

impl<'a> Names<'a> {
    pub(crate) fn of(function: &'a Function) -> Self {
        let formals = || function.params.iter().chain(&function.returns);
        let operands = function.instructions.iter().flat_map(|it| &it.operands).flat_map(Operand::elements);
        let outer = operands.filter_map(|operand| match (operand, operand.symbol()) {
            (Operand::Special(name), _) | (_, Some(Symbol::Module(name))) => Some(name),
            _ => None,
        });
        let mut taken: HashSet<String> = outer.chain(formals().map(|it| &it.name)).map(|it| it.to_string()).collect();
        let mut repeats = 0;
        let mut free = |written: &str| {
            let mut name = written.to_owned();
            while !taken.insert(name.clone()) {
                repeats += 1;
                name = format!("{written}_{repeats}");
            }
            name
        };
        // Parameters in registers come first, and keep their names.
        let (params, own) = function.registers.split_at(formals().filter(|it| it.register.is_some()).count());
        let registers = params.iter().map(|it| it.name.to_string()).chain(own.iter().map(|it| free(&it.name)));
        Self {
            function,
            registers: registers.collect(),
            locals: function.locals.iter().map(|it| free(&it.name)).collect(),
        }
    }

    pub(crate) fn register(&self, id: RegisterId) -> &str {
        &self.registers[id.index()]
    }

    pub(crate) fn symbol<'s>(&'s self, symbol: &'s Symbol) -> &'s str {
        match *symbol {
            Symbol::Param(index) => &self.function.params[index].name,
            Symbol::Return(index) => &self.function.returns[index].name,
            Symbol::Local(index) => &self.locals[index],
            Symbol::Module(ref name) => name,
        }
    }

    /// What goes before an instruction: `@%p1 `, or nothing.
    pub(crate) fn when(&self, guard: Option<Guard>) -> String {
        let Some(Guard { register, negated }) = guard else { return String::new() };
        format!("@{}{} ", if negated { "!" } else { "" }, self.register(register))
    }

    /// A whole instruction.
    pub(crate) fn statement(&self, instruction: &Instruction) -> String {
        let text = format!("{}{};", self.when(instruction.guard), self.operation(instruction));
        let Some(Operand::Labels(targets)) = instruction.operands.last() else { return text };
        let labels: Vec<_> = targets.iter().copied().map(label).collect();
        format!("{{ {TARGETS}: .branchtargets {}; {text} }}", labels.join(", "))
    }

    /// An instruction without its predicate and its `;`.
    pub(crate) fn operation(&self, instruction: &Instruction) -> String {
        format!("{} {}", instruction.mnemonic, self.list(&instruction.operands)).trim_end().to_owned()
    }

    pub(crate) fn operand(&self, operand: &Operand) -> String {
        let plus = |offset: i64| if offset == 0 { String::new() } else { format!("+{offset}") };
        match operand {
            Operand::Register(id) => self.register(*id).to_owned(),
            Operand::Negated(id) => {
                let sign = if self.function.registers[id.index()].ty == Type::Pred { '!' } else { '-' };
                format!("{sign}{}", self.register(*id))
            }
            Operand::Part(id, selector) => format!("{}.{selector}", self.register(*id)),
            Operand::Special(name) => name.to_string(),
            Operand::Constant(Constant::Int(value)) => value.to_string(),
            Operand::Constant(Constant::F32(bits)) => format!("0f{bits:08X}"),
            Operand::Constant(Constant::F64(bits)) => format!("0d{bits:016X}"),
            Operand::Symbol(symbol, offset) => format!("{}{}", self.symbol(symbol), plus(*offset)),
            Operand::Label(instruction) => label(*instruction),
            Operand::Labels(_) => TARGETS.to_owned(),
            Operand::Address(Base::Register(id), offset) => format!("[{}{}]", self.register(*id), plus(*offset)),
            Operand::Address(Base::Symbol(symbol), offset) => format!("[{}{}]", self.symbol(symbol), plus(*offset)),
            Operand::Address(Base::Absolute, address) => format!("[{address}]"),
            Operand::Image(parts) => format!("[{}]", self.list(parts)),
            Operand::Vector(elements) => format!("{{{}}}", self.list(elements)),
            Operand::List(elements) => format!("({})", self.list(elements)),
            Operand::Pair(pair) => format!("{}|{}", self.operand(&pair[0]), self.operand(&pair[1])),
            Operand::Sink | Operand::Unparsed => "_".to_owned(),
        }
    }

    pub(crate) fn list(&self, operands: &[Operand]) -> String {
        operands.iter().map(|operand| self.operand(operand)).collect::<Vec<_>>().join(", ")
    }
}

/// The list of labels that an instruction branches by. It is declared in a scope around that instruction.
const TARGETS: &str = "$targets";

/// The label before an instruction.
pub(super) fn label(instruction: usize) -> String {
    format!("$L_{instruction}")
}
