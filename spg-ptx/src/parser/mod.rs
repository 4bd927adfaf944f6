//! A recursive-descent parser whose every recursion is bounded by `MAX_DEPTH`.

mod body;
mod constant;
mod declaration;
mod operand;
mod scope;
mod tokens;

use std::collections::{HashMap, HashSet};

pub use self::tokens::ParseError;
use self::tokens::{Parser, Result};
use crate::lexer::{Lexer, Token, unescape};
use crate::{Linkage, Module, Space};

/// Parses PTX text, in time and memory proportional to its length.
pub fn parse(text: &str) -> Result<Module> {
    let mut lexer = Lexer::new(text);
    let token = lexer.next();
    let module = Module { address_size: 32, ..Module::default() };
    Parser { lexer, token, module, names: HashSet::new(), function_indices: HashMap::new(), padding: 0 }.module()
}

impl Parser<'_> {
    fn module(mut self) -> Result<Module> {
        self.version()?;
        let mut linkage = Linkage::Private;
        while self.token != Token::End {
            if self.eat(';') {
                continue;
            }
            let Token::Dotted(directive) = self.token else { return self.expected("a directive") };
            self.advance();
            match (directive, Space::from_name(directive)) {
                _ if Linkage::from_name(directive).is_some() => {}
                ("target", _) => self.target()?,
                ("address_size", _) => self.module.address_size = self.small_number()?,
                ("file", _) => self.file()?,
                ("section", _) => self.section()?,
                ("pragma", _) => {
                    let pragma = self.rest_of_statement()?;
                    self.module.pragmas.push(pragma.into());
                }
                ("alias", _) => self.alias()?,
                ("entry" | "func", _) => self.function(directive == "entry", linkage)?,
                (_, Some(space)) => {
                    let variables = self.variables(space, linkage)?;
                    self.module.variables.extend(variables);
                }
                _ => return self.fail(format!("unknown directive `.{directive}`")),
            }
            linkage = Linkage::from_name(directive).unwrap_or_default();
        }
        Ok(self.module)
    }

    fn version(&mut self) -> Result<()> {
        if !self.eat_dotted("version") {
            return self.expected("`.version`, with which PTX begins");
        }
        let parts = if let Token::Number(number) = self.token { number.split_once('.') } else { None };
        let Some((Ok(major), Ok(minor))) = parts.map(|(major, minor)| (major.parse(), minor.parse())) else {
            return self.expected("a version such as 8.0");
        };
        self.module.version = (major, minor);
        self.advance();
        Ok(())
    }

    fn target(&mut self) -> Result<()> {
        self.module.target = self.name()?.to_owned();
        while self.eat(',') {
            match self.name()? {
                "debug" => self.module.debug = true,
                option => self.module.target_options.push(option.into()),
            }
        }
        Ok(())
    }

    fn file(&mut self) -> Result<()> {
        let number = self.small_number()?;
        let mut parts = Vec::new();
        while let Token::Text(part) = self.token {
            parts.push(unescape(part));
            self.advance();
        }
        // A timestamp and a size may follow.
        while self.eat(',') {
            self.advance();
        }
        self.module.files.insert(number, parts.join("/"));
        Ok(())
    }

    /// Keeps the names of inlined functions, and skips all other debugging data.
    fn section(&mut self) -> Result<()> {
        let (holds_names, mut label) = (self.eat_dotted("debug_str"), None);
        while holds_names && !matches!(self.token, Token::End | Token::Punct('}')) {
            match (self.advance(), &label) {
                (Token::Name(name), _) => label = Some(self.intern(name)),
                (Token::Number(byte), Some(label)) => {
                    let letter = byte.parse::<u8>().ok().filter(|&byte| byte != 0).map(char::from);
                    self.module.debug_strings.entry(label.clone()).or_default().extend(letter);
                }
                _ => {}
            }
        }
        self.skip_past('}')
    }

    fn alias(&mut self) -> Result<()> {
        let alias = self.interned_name()?;
        self.expect(',')?;
        let target = self.interned_name()?;
        self.module.aliases.push((alias, target));
        self.expect(';')
    }
}
