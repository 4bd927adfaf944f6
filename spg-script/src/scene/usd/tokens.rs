//! Splits the text of a layer into tokens, losing nothing.

/// The kinds of token that [`super::text`] tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Space,
    Comment,
    Word,
    Number,
    String,
    Asset,
    Path,
    Punctuation,
}

pub(super) fn tokens(mut rest: &str) -> impl Iterator<Item = (Kind, &str)> {
    std::iter::from_fn(move || {
        let (kind, length) = first_token(rest)?;
        let token;
        (token, rest) = rest.split_at(length);
        Some((kind, token))
    })
}

fn first_token(text: &str) -> Option<(Kind, usize)> {
    let run = |belongs: fn(char) -> bool| text.find(|letter| !belongs(letter)).unwrap_or(text.len());
    let through = |start: usize, end: &str| text[start..].find(end).map_or(text.len(), |at| start + at + end.len());
    let first = text.chars().next()?;
    Some(match text.as_bytes() {
        [b'#', ..] | [b'/', b'/', ..] => (Kind::Comment, run(|letter| letter != '\n')),
        [b'/', b'*', ..] => (Kind::Comment, through(2, "*/")),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => (Kind::String, string_length(text, &text[..3])),
        [b'"' | b'\'', ..] => (Kind::String, string_length(text, &text[..1])),
        [b'@', b'@', b'@', ..] => (Kind::Asset, through(3, "@@@")),
        [b'@', ..] => (Kind::Asset, through(1, "@")),
        [b'<', ..] => (Kind::Path, through(1, ">")),
        [b'-', b'i', b'n', b'f', ..] => (Kind::Number, 4),
        [b'0'..=b'9', ..] | [b'-' | b'+' | b'.', b'0'..=b'9', ..] | [b'-' | b'+', b'.', b'0'..=b'9', ..] => {
            (Kind::Number, run(|letter| matches!(letter, '0'..='9' | '.' | 'e' | 'E' | '+' | '-')))
        }
        _ if first.is_whitespace() => (Kind::Space, run(char::is_whitespace)),
        _ if first.is_alphabetic() || first == '_' => {
            let length = run(|letter| letter.is_alphanumeric() || matches!(letter, '_' | ':'));
            (if matches!(&text[..length], "inf" | "nan") { Kind::Number } else { Kind::Word }, length)
        }
        _ => (Kind::Punctuation, first.len_utf8()),
    })
}

fn string_length(text: &str, quote: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), quote.len());
    while at < bytes.len() {
        if bytes[at..].starts_with(quote.as_bytes()) {
            return at + quote.len();
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.len()
}

/// What a string token stands for, unless it is not closed.
pub(super) fn unquote(token: &str) -> Option<String> {
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| token.starts_with(quote))?;
    let mut letters = token[quote.len()..].strip_suffix(quote)?.chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        text.push(match letter {
            '\\' => match letters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                escaped => escaped,
            },
            plain => plain,
        });
    }
    Some(text)
}
