//! A kernel's comments as rustdoc that stays text: no doctest, link or HTML can come of it.

use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::quote;
use spg_abi::{Field, Location};

use crate::paths;

/// Doc attributes for paragraphs of Markdown. Empty ones are passed over.
pub(super) fn attributes(paragraphs: &[String]) -> TokenStream {
    let kept: Vec<&str> = paragraphs.iter().map(|it| it.trim()).filter(|it| !it.is_empty()).collect();
    let text = kept.join("\n\n");
    let lines = text.lines().map(|line| if line.is_empty() { String::new() } else { format!(" {line}") });
    quote!(#(#[doc = #lines])*)
}

/// One line, with single spaces and none of the characters that change how the text around them is shown.
fn tidy(line: &str) -> String {
    let is_hidden = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let words = line.split(|letter: char| letter.is_whitespace() || is_hidden(letter));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Text as inline code.
pub(super) fn code(text: &str) -> String {
    match tidy(&text.replace('`', "'")) {
        text if text.is_empty() => text,
        text => format!("`{text}`"),
    }
}

/// A comment as Markdown. Its paragraphs, lists and inline code are kept, and all other markup is escaped.
pub(super) fn prose(comment: &str) -> String {
    let is_ruler = |line: &str| !line.chars().any(char::is_alphanumeric) && line.len() > 3;
    let lines = comment.lines().map(tidy).map(|line| if is_ruler(&line) { String::new() } else { escape(&line) });
    lines.collect::<Vec<_>>().join("\n")
}

fn escape(line: &str) -> String {
    let parts: Vec<&str> = line.split('`').collect();
    let has_code = parts.len() % 2 == 1 && !line.contains("``");
    let mut escaped = String::new();
    for (index, part) in parts.into_iter().enumerate() {
        if index > 0 {
            escaped.push_str(if has_code { "`" } else { "\\`" });
        }
        for (at, letter) in part.char_indices() {
            let is_markup = "\\[]<>*~#|&".contains(letter) || part[at..].starts_with("://");
            if is_markup && !(has_code && index % 2 == 1) {
                escaped.push('\\');
            }
            escaped.push(letter);
        }
    }
    escaped
}

/// The folder from which the generated code names source files, so that it is the same on every machine.
pub(super) struct Root(pub(super) PathBuf);

impl Root {
    pub(super) fn shorten(&self, location: &Location) -> Location {
        let path = Path::new(&location.file);
        let path = if path.is_absolute() { paths::relative(&paths::absolute(path), &self.0) } else { path.to_owned() };
        Location { file: path.display().to_string().replace('\\', "/"), line: location.line }
    }

    /// " (`file:line`)", or nothing if the place is not known.
    pub(super) fn cite(&self, location: &Location) -> String {
        if location.file.is_empty() {
            String::new()
        } else {
            format!(" ({})", code(&self.shorten(location).to_string()))
        }
    }

    /// The docs of a field or constant: its comment, its declaration, and `remark`.
    pub(super) fn field(&self, field: &Field, remark: String) -> TokenStream {
        let declaration = if field.declaration.is_empty() { field.ty.to_string() } else { field.declaration.clone() };
        attributes(&[prose(&field.docs), format!("{}{}", code(&declaration), self.cite(&field.location)), remark])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_inline_code_is_kept() {
        assert_eq!(prose("See [a] <b> at http://c, `d[0]`."), r"See \[a\] \<b\> at http\://c, `d[0]`.");
        assert_eq!(
            prose("```rust\n    panic!();\n~~~\n- `odd\r\u{202e}"),
            "\\`\\`\\`rust\npanic!();\n\\~\\~\\~\n- \\`odd"
        );
    }

    #[test]
    fn no_comment_escapes_its_attribute() {
        let pieces =
            ["*/", "/*", "\"", "\\", "\n", "\r", "]", "#[", "`", "```", "    ", "\t", "fn x(){}", "\0", "/", "!"];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..1000 {
            let text: String = (0..random.usize(..10)).map(|_| *random.choice(&pieces).unwrap()).collect();
            let docs = attributes(&[prose(&text), code(&text)]);
            let printed = prettyplease::unparse(&syn::parse_quote!(#docs struct Only;));
            let (comments, item) = printed.rsplit_once("struct Only;").unwrap();
            assert_eq!(item, "\n", "{text:?}");
            for line in comments.lines() {
                assert!(line.starts_with("///") && !line.starts_with("///  ") && !line.contains("```"), "{text:?}");
            }
        }
    }
}
