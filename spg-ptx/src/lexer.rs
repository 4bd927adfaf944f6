//! PTX text to tokens.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Name(&'a str),
    /// A directive or modifier, without its dot.
    Dotted(&'a str),
    Number(&'a str),
    /// The text between quotes, with its escapes.
    Text(&'a str),
    Punct(char),
    End,
}

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// Where the latest token starts.
    pub(crate) start: usize,
    /// Where the token before that ends.
    previous_end: usize,
    pub(crate) line: u32,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        // PTX that was kept as a C string still ends in a NUL.
        Self { text: text.trim_end_matches('\0'), at: 0, start: 0, previous_end: 0, line: 1 }
    }

    /// The text from `start` up to the latest token.
    pub(crate) fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.previous_end).unwrap_or_default()
    }

    fn byte(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn skip_while(&mut self, keep: impl Fn(u8) -> bool) {
        while self.byte(0).is_some_and(&keep) {
            self.at += 1;
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.byte(0) {
                Some(b'\n') => (self.at, self.line) = (self.at + 1, self.line.saturating_add(1)),
                Some(b' ' | b'\t' | b'\r' | b'\x0c') => self.at += 1,
                Some(b'#') => self.skip_while(|byte| byte != b'\n'),
                Some(b'/') if self.byte(1) == Some(b'/') => self.skip_while(|byte| byte != b'\n'),
                Some(b'/') if self.byte(1) == Some(b'*') => {
                    let rest = &self.text[self.at + 2..];
                    let comment = rest.find("*/").map_or(rest, |end| &rest[..end + 2]);
                    self.line = self.line.saturating_add(comment.matches('\n').count() as u32);
                    self.at += 2 + comment.len();
                }
                _ => return,
            }
        }
    }

    pub(crate) fn next(&mut self) -> Token<'a> {
        self.previous_end = self.at;
        self.skip_blanks();
        let start = self.at;
        self.start = start;
        let Some(first) = self.text[start..].chars().next() else { return Token::End };
        self.at += first.len_utf8();
        match first {
            '0'..='9' => self.number(start),
            '"' => self.quoted(),
            '.' if self.byte(0).is_some_and(is_word) => {
                self.skip_while(is_word);
                while self.text[self.at..].starts_with("::") {
                    self.at += 2;
                    self.skip_while(is_word);
                }
                Token::Dotted(&self.text[start + 1..self.at])
            }
            'a'..='z' | 'A'..='Z' | '_' | '$' | '%' if first != '%' || self.byte(0).is_some_and(is_word) => {
                self.skip_while(is_word);
                Token::Name(&self.text[start..self.at])
            }
            other => Token::Punct(other),
        }
    }

    fn number(&mut self, start: usize) -> Token<'a> {
        self.skip_while(|byte| byte.is_ascii_digit());
        if self.byte(0) == Some(b'.') {
            self.at += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        if matches!((self.byte(0), self.byte(1)), (Some(b'e' | b'E'), Some(b'+' | b'-'))) {
            self.at += 2;
        }
        self.skip_while(is_word);
        Token::Number(&self.text[start..self.at])
    }

    fn quoted(&mut self) -> Token<'a> {
        let start = self.at;
        let mut escaped = false;
        for (length, byte) in self.text[start..].bytes().enumerate().take_while(|&(_, byte)| byte != b'\n') {
            if byte == b'"' && !escaped {
                self.at += length + 1;
                return Token::Text(&self.text[start..start + length]);
            }
            escaped = byte == b'\\' && !escaped;
        }
        self.skip_while(|byte| byte != b'\n');
        Token::Punct('"')
    }
}

/// Undoes the escapes that nvcc writes in paths: `\\`, `\"` and three octal digits for each byte outside ASCII.
pub(crate) fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 3) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', byte @ (b'\\' | b'"'), ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
