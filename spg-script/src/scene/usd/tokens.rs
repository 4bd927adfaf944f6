//! Splits the text of a layer into tokens, losing nothing.

/// The kinds of token that respelling tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Space,
    Comment,
    Word,
    Number,
    String,
    Asset,
    Path,
    /// From `.spline` to the brace that closes it.
    Spline,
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
        [b'.', ..] if let Some(length) = spline_length(text) => (Kind::Spline, length),
        _ if first.is_whitespace() => (Kind::Space, run(char::is_whitespace)),
        _ if first.is_alphabetic() || first == '_' => {
            let length = run(|letter| letter.is_alphanumeric() || matches!(letter, '_' | ':'));
            (if matches!(&text[..length], "inf" | "nan") { Kind::Number } else { Kind::Word }, length)
        }
        _ => (Kind::Punctuation, first.len_utf8()),
    })
}

fn spline_length(text: &str) -> Option<usize> {
    let rest = text[1..].trim_start().strip_prefix("spline")?.trim_start().strip_prefix('=')?.trim_start();
    let mut rest = rest.strip_prefix('{')?;
    let mut depth = 1;
    while depth > 0 && !rest.is_empty() {
        depth += i32::from(rest.starts_with('{')) - i32::from(rest.starts_with('}'));
        // Passing over dots keeps this from calling itself.
        let length = if rest.starts_with('.') { 1 } else { first_token(rest)?.1 };
        rest = &rest[length..];
    }
    Some(text.len() - rest.len())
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
    let mut rest = token[quote.len()..].strip_suffix(quote)?.as_bytes();
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        bytes.push(if byte == b'\\' { unescape(&mut rest)? } else { byte });
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Takes what follows a backslash, which is as in C.
fn unescape(rest: &mut &[u8]) -> Option<u8> {
    let number = |rest: &mut &[u8], radix: u32, most: usize| {
        let digits = rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        let (count, number) = digits.fold((0, 0), |(count, number), digit| (count + 1, number * radix + digit));
        *rest = &rest[count..];
        number as u8
    };
    if matches!(rest.first()?, b'0'..=b'7') {
        return Some(number(rest, 8, 3));
    }
    let letter = *rest.split_off_first()?;
    let control = b"abtnvfr".iter().position(|&known| known == letter).map(|index| 7 + index as u8);
    Some(if letter == b'x' { number(rest, 16, 2) } else { control.unwrap_or(letter) })
}
