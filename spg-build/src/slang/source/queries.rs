//! spg's `RayQuery` holds its geometry's buffer, and slangc forgets a buffer that a function sets for its caller.

use std::collections::BTreeSet;

use super::lexer::{DIRECTIVE, Token, tokenize};

/// The text with `[ForceInline]` on each function that can change a variable of its caller's, since any type may hold
/// a query. Lines keep their numbers.
pub(in crate::slang) fn inline_mutators(text: &str) -> String {
    let tokens = tokenize(text);
    let start = |(at, three): (usize, &[Token<'_>])| {
        let first = match [three[0].text, three[1].text] {
            ["[", "mutating"] if three[2].text == "]" => &three[0],
            [_, "out" | "inout"] if three[2].is_word() => function_start(&tokens[..=at])?,
            _ => return None,
        };
        Some(first.text.as_ptr().addr() - text.as_ptr().addr())
    };
    let starts: BTreeSet<usize> = tokens.windows(3).enumerate().filter_map(start).collect();
    let mut text = text.to_owned();
    starts.iter().rev().for_each(|&start| text.insert_str(start, "[ForceInline] "));
    text
}

/// The first token of the function among whose parameters `tokens` end, unless that is a lambda or a type.
fn function_start<'a, 'b>(tokens: &'a [Token<'b>]) -> Option<&'a Token<'b>> {
    let mut depth = 0;
    let open = tokens.iter().rposition(|token| {
        depth += i32::from(token.text == ")") - i32::from(token.text == "(");
        depth < 0
    })?;
    let head = tokens[..open].rsplit(|token| matches!(token.text, ";" | "{" | "}" | DIRECTIVE)).next()?;
    head.first().filter(|_| !matches!(tokens[open - 1].text, "=" | "(" | "," | "return" | "functype"))
}
