//! Taking tokens, and saying which was expected.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::Module;
use crate::lexer::{Lexer, Token};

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

pub(super) type Result<T> = std::result::Result<T, ParseError>;

pub(super) struct Parser<'a> {
    pub(super) lexer: Lexer<'a>,
    /// The next token to be consumed.
    pub(super) token: Token<'a>,
    pub(super) module: Module,
    pub(super) names: HashSet<Arc<str>>,
    pub(super) function_indices: HashMap<Arc<str>, usize>,
    /// Zero bytes that initialisers have implied without spelling them out.
    pub(super) padding: u64,
}

impl<'a> Parser<'a> {
    pub(super) fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    pub(super) fn eat_token(&mut self, token: Token<'_>) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    pub(super) fn eat(&mut self, punct: char) -> bool {
        self.eat_token(Token::Punct(punct))
    }

    pub(super) fn eat_dotted(&mut self, word: &str) -> bool {
        self.eat_token(Token::Dotted(word))
    }

    pub(super) fn expect(&mut self, punct: char) -> Result<()> {
        if self.eat(punct) { Ok(()) } else { self.expected(&format!("`{punct}`")) }
    }

    pub(super) fn skip_past(&mut self, punct: char) -> Result<()> {
        while self.token != Token::End && self.token != Token::Punct(punct) {
            self.advance();
        }
        self.expect(punct)
    }

    /// The text up to and including the next `;`.
    pub(super) fn rest_of_statement(&mut self) -> Result<&'a str> {
        let start = self.lexer.start;
        self.skip_past(';').map(|()| self.lexer.since(start))
    }

    /// Comma-separated items up to and including `close`.
    pub(super) fn list<T>(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn name(&mut self) -> Result<&'a str> {
        let Token::Name(name) = self.token else { return self.expected("a name") };
        self.advance();
        Ok(name)
    }

    pub(super) fn interned_name(&mut self) -> Result<Arc<str>> {
        self.name().map(|name| self.intern(name))
    }

    pub(super) fn intern(&mut self, name: &str) -> Arc<str> {
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            self.names.insert(name.clone());
            name
        })
    }

    pub(super) fn deeper(&self, depth: usize) -> Result<usize> {
        if depth < MAX_DEPTH { Ok(depth + 1) } else { self.fail(format!("nested more than {MAX_DEPTH} deep")) }
    }

    pub(super) fn fail<T>(&self, message: String) -> Result<T> {
        Err(ParseError { line: self.lexer.line, message })
    }

    pub(super) fn expected<T>(&self, what: &str) -> Result<T> {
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
