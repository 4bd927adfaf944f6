//! A recursive-descent parser whose every recursion is bounded by [`MAX_DEPTH`].

mod body;
mod constant;
mod declaration;
mod operand;
mod scope;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::lexer::{Lexer, Token, unescape};
use crate::{Module, Space};

/// How deep scopes, expressions and initialisers may nest.
const MAX_DEPTH: usize = 64;

/// Why a text is not PTX.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("PTX line {line}: {message}")]
#[non_exhaustive]
pub struct ParseError {
    /// The line, from 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

type Result<T> = std::result::Result<T, ParseError>;

/// Parses PTX text, in time and memory proportional to its length.
pub fn parse(text: &str) -> Result<Module> {
    let mut lexer = Lexer::new(text);
    let token = lexer.next();
    let module = Module { address_size: 32, ..Module::default() };
    Parser { lexer, token, module, names: HashSet::new(), function_indices: HashMap::new(), padding: 0 }.module()
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The next token to be consumed.
    token: Token<'a>,
    module: Module,
    names: HashSet<Arc<str>>,
    function_indices: HashMap<Arc<str>, usize>,
    /// Zero bytes that initialisers have implied without spelling them out.
    padding: u64,
}

impl<'a> Parser<'a> {
    fn module(mut self) -> Result<Module> {
        self.version()?;
        let mut is_extern = false;
        while self.token != Token::End {
            if self.eat(';') {
                continue;
            }
            let Token::Dotted(directive) = self.token else { return self.expected("a directive") };
            self.advance();
            match (directive, Space::from_name(directive)) {
                ("visible" | "weak" | "common" | "extern", _) => {}
                ("target", _) => self.target()?,
                ("address_size", _) => self.module.address_size = self.small_number()?,
                ("file", _) => self.file()?,
                ("section", _) => self.skip_past('}')?,
                ("pragma", _) => self.skip_past(';')?,
                ("alias", _) => self.alias()?,
                ("entry" | "func", _) => self.function(directive == "entry")?,
                (_, Some(space)) => {
                    let variables = self.variables(space, is_extern)?;
                    self.module.variables.extend(variables);
                }
                _ => return self.fail(format!("unknown directive `.{directive}`")),
            }
            is_extern = directive == "extern";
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
            self.module.debug |= self.name()? == "debug";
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

    fn alias(&mut self) -> Result<()> {
        let alias = self.interned_name()?;
        self.expect(',')?;
        let target = self.interned_name()?;
        self.module.aliases.push((alias, target));
        self.expect(';')
    }

    fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    fn eat_token(&mut self, token: Token<'_>) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    fn eat(&mut self, punct: char) -> bool {
        self.eat_token(Token::Punct(punct))
    }

    fn eat_dotted(&mut self, word: &str) -> bool {
        self.eat_token(Token::Dotted(word))
    }

    fn expect(&mut self, punct: char) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("`{punct}`")) }
    }

    fn skip_past(&mut self, punct: char) -> Result<()> {
        while self.token != Token::End && self.token != Token::Punct(punct) {
            self.advance();
        }
        self.expect(punct)
    }

    /// Comma-separated items up to and including `close`.
    fn list<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<&'a str> {
        let Token::Name(name) = self.token else { return self.expected("a name") };
        self.advance();
        Ok(name)
    }

    fn interned_name(&mut self) -> Result<Arc<str>> {
        self.name().map(|name| self.intern(name))
    }

    fn intern(&mut self, name: &str) -> Arc<str> {
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            self.names.insert(name.clone());
            name
        })
    }

    fn deeper(&self, depth: usize) -> Result<usize> {
        if depth < MAX_DEPTH { Ok(depth + 1) } else { self.fail(format!("nested more than {MAX_DEPTH} deep")) }
    }

    fn fail<T>(&self, message: String) -> Result<T> {
        Err(ParseError { line: self.lexer.line, message })
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        let found = match self.token {
            Token::Name(text) | Token::Number(text) => format!("`{text:.60}`"),
            Token::Dotted(text) => format!("`.{text:.60}`"),
            Token::Text(_) => "a string".to_owned(),
            Token::Punct(punct) => format!("`{}`", punct.escape_debug()),
            Token::End => "the end of the file".to_owned(),
        };
        self.fail(format!("expected {what}, found {found}"))
    }
}
