//! The Python literals in the header of a `.npy` file.

use crate::io::table::MAX_AXES;

/// Deeper than the records of any struct that a kernel can have.
const MAX_DEPTH: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) enum Literal {
    Text(String),
    Length(usize),
    Bool(bool),
    /// Such as `None` or `1.5`, under a key that a writer has added.
    Other,
    /// A list, a tuple, or a dictionary's keys and values in turn.
    List(Vec<Literal>),
}

impl Literal {
    pub(super) fn parse(mut text: &str) -> Option<Self> {
        Self::take(&mut text, 0)
    }

    fn take(rest: &mut &str, depth: usize) -> Option<Self> {
        let text = rest.trim_start();
        match text.chars().next()? {
            quote @ ('\'' | '"') => {
                let inside;
                (inside, *rest) = text[1..].split_once(quote)?;
                Some(Self::Text(inside.to_owned()))
            }
            '(' | '[' | '{' if depth < MAX_DEPTH => {
                let mut items = Vec::new();
                *rest = &text[1..];
                loop {
                    *rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
                    if let Some(after) = rest.strip_prefix([')', ']', '}']) {
                        *rest = after;
                        return Some(Self::List(items));
                    }
                    items.push(Self::take(rest, depth + 1)?);
                }
            }
            _ => {
                let word;
                (word, *rest) =
                    text.split_at(text.find(|letter: char| !letter.is_alphanumeric() && !"+-.".contains(letter))?);
                match word {
                    "" => None,
                    "True" | "False" => Some(Self::Bool(word == "True")),
                    // Python 2 wrote lengths as `3L`.
                    _ => Some(word.trim_end_matches('L').parse().map_or(Self::Other, Self::Length)),
                }
            }
        }
    }

    /// A dictionary's value.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let Self::List(items) = self else { return None };
        let is_wanted = |[name, _]: &&[Self; 2]| matches!(name, Self::Text(name) if name == key);
        items.as_chunks().0.iter().find(is_wanted).map(|[_, value]| value)
    }

    /// The numbers of a shape.
    pub(super) fn lengths(&self) -> Option<Vec<usize>> {
        let Self::List(items) = self else { return None };
        let length = |item: &Self| if let Self::Length(length) = item { Some(*length) } else { None };
        (items.len() <= MAX_AXES).then(|| items.iter().map(length).collect())?
    }
}
