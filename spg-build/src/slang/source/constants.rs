//! The names of a file's `static const` variables, and of the variants of its anonymous enums.

use spg_abi::Location;

use super::lexer::{Token, inside, outermost, tokenize};
use super::{MAX_NESTING, item_length};
use crate::numeric::Candidate;

pub(in crate::slang) fn constants(file: &str, text: &str) -> Vec<Candidate> {
    let mut found = Vec::new();
    scan(&tokenize(text), "", 0, &mut |prefix, name| {
        let location = Location { file: file.to_owned(), line: name.line };
        found.push(Candidate { name: format!("{prefix}{}", name.text), location });
    });
    found
}

fn scan(mut tokens: &[Token<'_>], prefix: &str, depth: usize, report: &mut dyn FnMut(&str, &Token<'_>)) {
    while !tokens.is_empty() && depth < MAX_NESTING {
        let item;
        (item, tokens) = tokens.split_at(item_length(tokens));
        let text = |index: usize| item.get(index).map_or("", |token| token.text);
        let find = |word: &str| outermost(item).find(|&index| text(index) == word);
        match (["namespace", "struct", "enum"].into_iter().find_map(find), find("{")) {
            // A generic's members have no one value.
            (Some(keyword), _) if text(keyword + 2) == "<" || text(0) == "__generic" => {}
            (Some(keyword), Some(open)) if text(keyword) != "enum" => {
                let head = item[keyword + 1..].iter().take_while(|token| !matches!(token.text, "{" | ":"));
                let names = head.filter(|token| token.is_word());
                let prefix = names.fold(prefix.to_owned(), |prefix, name| format!("{prefix}{}::", name.text));
                scan(inside(item, open), &prefix, depth + 1, report);
            }
            (Some(keyword), Some(open)) if matches!(text(keyword + 1), "{" | ":") => {
                let variants = inside(item, open).split(|token| token.text == ",");
                let names = variants.filter_map(|variant| variant.iter().find(|token| token.is_word()));
                names.for_each(|name| report(prefix, name));
            }
            _ if find("static").and(find("const").or(find("constexpr"))).is_some() => {
                let is_given =
                    |&index: &usize| item[index].is_word() && text(index + 1) == "=" && text(index + 2) != "=";
                outermost(item).filter(is_given).for_each(|index| report(prefix, &item[index]));
            }
            _ => {}
        }
    }
}
