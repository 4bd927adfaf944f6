//! The statements of a function body.

use std::collections::HashMap;

use super::scope::{Meaning, Scopes};
use super::tokens::{Parser, Result};
use crate::lexer::Token;
use crate::{Function, Guard, Instruction, Label, Linkage, Location, LocationId, Operand, Space, Symbol};

/// A function whose body is being read.
pub(super) struct Body<'a> {
    pub(super) function: Function,
    pub(super) scopes: Scopes<'a>,
    /// The scope of each instruction, in which its labels are looked up once all are known.
    instruction_scopes: Vec<usize>,
    /// Each `.branchtargets`: its scope, name and labels.
    branch_tables: Vec<(usize, &'a str, Vec<&'a str>)>,
    location: Option<LocationId>,
    /// The latest `.loc` for each file, line and column, which is the one that an `inlined_at` means.
    latest_locations: HashMap<[u32; 3], LocationId>,
    mnemonic: String,
}

impl Body<'_> {
    fn add_location(&mut self, place: [u32; 3], inlined_at: Option<LocationId>) -> LocationId {
        let id = LocationId(self.function.locations.len() as u32);
        let [file, line, column] = place;
        self.function.locations.push(Location { file, line, column, inlined_at });
        self.latest_locations.insert(place, id);
        id
    }
}

impl<'a> Parser<'a> {
    /// What follows the opening brace.
    pub(super) fn body(&mut self, mut function: Function) -> Result<Function> {
        function.is_defined = true;
        let mut body = Body {
            scopes: Scopes::new(&mut function),
            function,
            instruction_scopes: Vec::new(),
            branch_tables: Vec::new(),
            location: None,
            latest_locations: HashMap::new(),
            mnemonic: String::new(),
        };
        loop {
            if self.eat('{') {
                self.deeper(body.scopes.depth())?;
                body.scopes.open();
            } else if self.eat('}') {
                if !body.scopes.close() {
                    return self.resolve_labels(body);
                }
            } else if let Token::Dotted(directive) = self.token {
                self.advance();
                self.body_directive(directive, &mut body)?;
            } else if !self.eat(';') {
                self.statement(&mut body)?;
            }
        }
    }

    fn body_directive(&mut self, directive: &str, body: &mut Body<'a>) -> Result<()> {
        match (directive, Space::from_name(directive)) {
            ("loc", _) => self.location(body),
            ("file", _) => self.file(),
            ("pragma", _) => {
                let pragma = (body.function.instructions.len(), self.rest_of_statement()?.into());
                body.function.pragmas.push(pragma);
                Ok(())
            }
            ("extern", _) if self.eat_dotted("shared") => self.locals(Space::Shared, Linkage::Extern, body),
            (_, Some(Space::Reg)) => self.registers(body),
            (_, Some(space)) => self.locals(space, Linkage::Private, body),
            _ => self.fail(format!("unknown directive `.{directive}`")),
        }
    }

    fn registers(&mut self, body: &mut Body<'a>) -> Result<()> {
        let element = self.element()?;
        let declare = |parser: &mut Self| {
            let name = parser.name()?;
            if !parser.eat('<') {
                body.scopes.declare(name, Meaning::Unused(element));
                return Ok(());
            }
            body.scopes.declare_family(name, parser.small_number()?, element);
            parser.expect('>')
        };
        self.list(';', declare).map(drop)
    }

    fn locals(&mut self, space: Space, linkage: Linkage, body: &mut Body<'a>) -> Result<()> {
        let element = self.element()?;
        let declare = |parser: &mut Self| {
            if let Token::Name(name) = parser.token {
                body.scopes.declare(name, Meaning::Symbol(Symbol::Local(body.function.locals.len())));
            }
            parser.variable(space, element, linkage).map(|variable| body.function.locals.push(variable))
        };
        self.list(';', declare).map(drop)
    }

    fn place(&mut self) -> Result<[u32; 3]> {
        Ok([self.small_number()?, self.small_number()?, self.small_number()?])
    }

    fn location(&mut self, body: &mut Body<'a>) -> Result<()> {
        let place = self.place()?;
        let (mut inlined_at, mut name) = (None, None);
        while self.eat(',') {
            if self.name()? == "inlined_at" {
                let caller = self.place()?;
                let known = body.latest_locations.get(&caller).copied();
                inlined_at = Some(known.unwrap_or_else(|| body.add_location(caller, None)));
            } else {
                let label = self.advance();
                name = (self.offset()? == 0).then_some(label);
            }
        }
        // Line 0 marks code that the compiler moved; the line before it is the best guess left.
        if place[1] != 0 || inlined_at.is_some() {
            let id = body.add_location(place, inlined_at);
            body.location = Some(id);
            if let Some(Token::Name(label)) = name {
                body.function.inlined_names.insert(id.index(), self.intern(label));
            }
        }
        Ok(())
    }

    fn statement(&mut self, body: &mut Body<'a>) -> Result<()> {
        let ptx_line = self.lexer.line;
        let guard = if self.eat('@') { Some(self.guard(body)?) } else { None };
        let Token::Name(opcode) = self.token else { return self.expected("an instruction") };
        self.advance();
        if guard.is_none() && self.eat(':') {
            return self.label(opcode, body);
        }
        opcode.clone_into(&mut body.mnemonic);
        while let Token::Dotted(modifier) = self.token {
            body.mnemonic.extend([".", modifier]);
            self.advance();
        }
        let mnemonic = self.intern(&body.mnemonic);
        let operands = self.operands(opcode == "call", body)?;
        body.function.instructions.push(Instruction { mnemonic, guard, operands, location: body.location, ptx_line });
        body.instruction_scopes.push(body.scopes.current);
        Ok(())
    }

    fn guard(&mut self, body: &mut Body<'a>) -> Result<Guard> {
        let negated = self.eat('!');
        let name = self.name()?;
        match body.scopes.resolve(name, &mut body.function.registers) {
            Some(Meaning::Registers(register, 1)) => Ok(Guard { register, negated }),
            _ => self.fail(format!("the predicate `{name}` is not declared")),
        }
    }

    fn label(&mut self, name: &'a str, body: &mut Body<'a>) -> Result<()> {
        if matches!(self.token, Token::Dotted("callprototype" | "calltargets")) {
            let own_name = self.intern(&format!("$prototype{}", body.function.prototypes.len()));
            body.function.prototypes.push((own_name.clone(), self.rest_of_statement()?.into()));
            body.scopes.declare_label(body.scopes.current, name, Operand::Symbol(Symbol::Module(own_name), 0));
            return Ok(());
        }
        if self.eat_dotted("branchtargets") {
            body.branch_tables.push((body.scopes.current, name, self.list(';', Self::name)?));
            return Ok(());
        }
        let instruction = body.function.instructions.len();
        if !body.scopes.declare_label(body.scopes.current, name, Operand::Label(instruction)) {
            return self.fail(format!("the label `{name}` is defined twice"));
        }
        body.function.labels.push(Label { name: name.into(), instruction });
        Ok(())
    }

    fn resolve_labels(&self, body: Body<'a>) -> Result<Function> {
        let Body { mut function, mut scopes, instruction_scopes, branch_tables, .. } = body;
        for (scope, name, labels) in branch_tables {
            let target = |label| match scopes.label(scope, label) {
                Some(Operand::Label(instruction)) => Ok(instruction),
                _ => self.fail(format!("`{name}` lists the label `{label}`, which is not defined")),
            };
            let targets = labels.into_iter().map(target).collect::<Result<_>>()?;
            scopes.declare_label(scope, name, Operand::Labels(targets));
        }
        for (instruction, scope) in function.instructions.iter_mut().zip(instruction_scopes) {
            for operand in &mut instruction.operands {
                if let Operand::Symbol(Symbol::Module(name), 0) | Operand::Special(name) = operand
                    && let Some(label) = scopes.label(scope, name)
                {
                    *operand = label;
                }
            }
        }
        Ok(function)
    }
}
