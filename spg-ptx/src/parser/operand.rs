//! The operands of an instruction.

use super::body::Body;
use super::scope::Meaning;
use super::tokens::{Parser, Result};
use crate::lexer::Token;
use crate::{Base, Constant, Operand, RegisterId, Symbol};

impl<'a> Parser<'a> {
    /// All operands and the `;`. Syntax from a later ISA must not stop reflection, so it becomes `Unparsed`.
    pub(super) fn operands(&mut self, is_call: bool, body: &mut Body<'a>) -> Result<Vec<Operand>> {
        let operand = |parser: &mut Self| {
            if is_call && parser.eat('(') {
                return parser.list(')', |parser| parser.operand(body, 0)).map(Operand::List);
            }
            let first = parser.operand(body, 0)?;
            Ok(if parser.eat('|') { Operand::Pair(Box::new([first, parser.operand(body, 0)?])) } else { first })
        };
        self.list(';', operand).or_else(|error| self.skip_past(';').map(|()| vec![Operand::Unparsed]).or(Err(error)))
    }

    fn operand(&mut self, body: &mut Body<'a>, depth: usize) -> Result<Operand> {
        let depth = self.deeper(depth)?;
        if self.eat('{') {
            return self.list('}', |parser| parser.operand(body, depth)).map(Operand::Vector);
        }
        if self.eat('[') {
            return self.bracketed(body, depth);
        }
        match self.token {
            Token::Punct('!' | '-') if matches!(self.lexer.clone().next(), Token::Name(_)) => {
                self.advance();
                match self.named(body)? {
                    Operand::Register(register) => Ok(Operand::Negated(register)),
                    _ => self.fail("only a whole register can be negated".to_owned()),
                }
            }
            Token::Name(name) if name != "WARP_SZ" => self.named(body),
            _ => self.constant().map(Operand::Constant),
        }
    }

    fn bracketed(&mut self, body: &mut Body<'a>, depth: usize) -> Result<Operand> {
        let first = self.operand(body, depth)?;
        if self.eat(',') {
            let mut parts = self.list(']', |parser| parser.operand(body, depth))?;
            parts.insert(0, first);
            return Ok(Operand::Image(parts));
        }
        let address = match first {
            Operand::Register(register) => Operand::Address(Base::Register(register), self.offset()?),
            Operand::Symbol(symbol, offset) => Operand::Address(Base::Symbol(symbol), offset),
            Operand::Constant(Constant::Int(address)) => Operand::Address(Base::Absolute, address),
            _ => return self.fail("expected an address".to_owned()),
        };
        self.expect(']').map(|()| address)
    }

    fn named(&mut self, body: &mut Body<'a>) -> Result<Operand> {
        let name = self.name()?;
        let selector = if let Token::Dotted(selector) = self.token { Some(selector) } else { None };
        if selector.is_some() {
            self.advance();
        }
        Ok(match (body.scopes.resolve(name, &mut body.function.registers), selector) {
            (Some(Meaning::Registers(register, 1)), None) => Operand::Register(register),
            (Some(Meaning::Registers(register, 1)), Some(selector)) => Operand::Part(register, self.intern(selector)),
            (Some(Meaning::Registers(first, lanes)), selector) => {
                let component = |lane| Operand::Register(RegisterId(first.0 + lane));
                match selector {
                    None => Operand::Vector((0..lanes).map(component).collect()),
                    Some("x" | "r") => component(0),
                    Some("y" | "g") => component(1),
                    Some("z" | "b") if lanes == 4 => component(2),
                    Some("w" | "a") if lanes == 4 => component(3),
                    Some(other) => return self.fail(format!("`{name}` has no component `.{other}`")),
                }
            }
            (Some(Meaning::Symbol(symbol)), None) => Operand::Symbol(symbol, self.offset()?),
            (None, None) if name == "_" => Operand::Sink,
            (None, None) if name.starts_with('%') => Operand::Special(self.intern(name)),
            (None, None) => Operand::Symbol(Symbol::Module(self.intern(name)), self.offset()?),
            (None, Some(selector)) => Operand::Special(self.intern(&format!("{name}.{selector}"))),
            _ => return self.fail(format!("`{name}` is not a register")),
        })
    }
}
