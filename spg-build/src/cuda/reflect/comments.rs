//! Comments and declarations as they were written.
//!
//! libclang attaches no comments to parameters, so all of them are read from the text.

use std::path::Path;

use spg_abi::{Field, Location, Type};

use crate::cuda::clang::{self, Cursor};
use crate::cuda::ptx::without_hidden_namespaces;
use crate::paths;

/// How far from a declaration its comment is looked for, in bytes.
const REACH: usize = 8192;

pub(super) fn location(declaration: Cursor) -> Location {
    let place = declaration.place();
    Location { file: paths::absolute(Path::new(&place.file)).display().to_string(), line: place.line }
}

/// A parameter, member or variable.
pub(super) fn field(declaration: Cursor, offset: usize, ty: Type) -> Field {
    let name = declaration.name();
    let (start, end) = declaration.extent();
    let text = start.text.get(start.offset..end.offset).filter(|_| start.file == end.file).unwrap_or_default();
    let written =
        String::from_utf8_lossy(&text[..text.len().min(REACH)]).split_whitespace().collect::<Vec<_>>().join(" ");
    // Not so for the second of `float a, b`, an initializer, or what a macro made.
    let is_whole = written.contains(' ') && written.contains(&name) && !written.contains([',', '=', '(', '{', '/']);
    let after = String::from_utf8_lossy(&end.text[end.offset..end.text.len().min(end.offset + REACH)]);
    Field {
        declaration: if is_whole { written } else { spelt(declaration.ty(), &name) },
        docs: trailing(&after).unwrap_or_else(|| leading(&text_before(declaration), false)),
        location: location(declaration),
        name,
        offset,
        ty,
    }
}

/// Whether a value follows a variable's name.
pub(super) fn has_initializer(variable: Cursor) -> bool {
    let (name, (_, end)) = (variable.place(), variable.extent());
    let rest = name.text.get(name.offset..end.offset).filter(|_| name.file == end.file).unwrap_or_default();
    rest.iter().any(|byte| b"={".contains(byte))
}

/// A declaration of `name`, made from its type.
pub(super) fn spelt(ty: clang::Type, name: &str) -> String {
    let spelling =
        without_hidden_namespaces(&ty.spelling()).replace(" *", "*").replace("*__restrict", "* __restrict__");
    if spelling.contains("(unnamed") || spelling.contains("(anonymous") {
        return format!("{{ … }} {name}").trim_end().to_owned();
    }
    let (before, after) =
        spelling.split_at(spelling.find('[').filter(|_| !spelling.contains('(')).unwrap_or(spelling.len()));
    format!("{} {name}{after}", before.trim_end()).trim_end().to_owned()
}

/// The comment above a kernel or a type.
pub(super) fn above(declaration: Cursor) -> String {
    leading(&text_before(declaration), true)
}

fn text_before(declaration: Cursor) -> String {
    let (start, _) = declaration.extent();
    String::from_utf8_lossy(&start.text[start.offset.saturating_sub(REACH)..start.offset]).into_owned()
}

/// The comment that has the lines before the end of `before` to itself.
///
/// With `past_specifiers`, words such as `extern "C"` may stand between it and the end.
fn leading(before: &str, past_specifiers: bool) -> String {
    let mut lines: Vec<&str> = before.split('\n').map(str::trim).collect();
    let own_line = lines.pop().unwrap_or_default();
    let is_specifiers = |line: &str| past_specifiers && !line.contains([';', '{', '}', '/', '#', '*']);
    if own_line.starts_with("/*") && own_line.ends_with("*/") && own_line.matches("/*").count() == 1 {
        return clean(&[own_line]);
    }
    if !own_line.is_empty() && !is_specifiers(own_line) && own_line != "__constant__" {
        return String::new();
    }
    let starts_declaration = |line: &str| ["extern", "template", "static", "__"].iter().any(|it| line.starts_with(it));
    while lines.pop_if(|line| is_specifiers(line) && starts_declaration(line)).is_some() {}

    let start = match lines.last() {
        Some(last) if last.ends_with("*/") && !last.starts_with("//") => {
            lines.iter().rposition(|line| line.contains("/*")).filter(|&first| lines[first].starts_with("/*"))
        }
        _ => Some(
            lines.iter().rposition(|line| !line.starts_with("//") || line.starts_with("///<")).map_or(0, |at| at + 1),
        ),
    };
    clean(&lines[start.unwrap_or(lines.len())..])
}

/// The comment that follows at the start of `after`, on the same line, with no other declaration between.
fn trailing(after: &str) -> Option<String> {
    let rest = after.trim_start_matches([' ', '\t']);
    let past_separator = rest.trim_start_matches([' ', '\t', ',', ';', ')', '{']);
    if past_separator.starts_with("//") {
        return Some(clean(&[past_separator.lines().next()?]));
    }
    let (comment, following) = past_separator.strip_prefix("/*").and(past_separator.split_once("*/"))?;
    // After a comma and before more text, it is about the next one.
    let is_ours =
        rest.len() == past_separator.len() || following.lines().next().is_none_or(|line| line.trim().is_empty());
    is_ours.then(|| clean(&comment.lines().collect::<Vec<_>>()))
}

/// Comment lines without their markers and rules.
fn clean(lines: &[&str]) -> String {
    let bare = |line: &&str| {
        let line = line.trim();
        let line = line.strip_suffix("*/").map_or(line, |line| line.trim_end_matches('*'));
        let line = match line.strip_prefix("//") {
            Some(line) => line.trim_start_matches('/'),
            None => line.strip_prefix("/*").unwrap_or(line).trim_start_matches('*'),
        };
        let line = line.trim_start_matches(['!', '<']);
        let is_rule = line.len() > 3 && line.trim().chars().all(|letter| "-=*/#~_".contains(letter));
        if is_rule { String::new() } else { line.strip_prefix(' ').unwrap_or(line).trim_end().to_owned() }
    };
    lines.iter().map(bare).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// The lines of `docs`, each with the parameter whose Doxygen `@param` it belongs to.
fn by_parameter(docs: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    docs.lines().scan(None, |current, line| {
        let command = line.trim_start().strip_prefix(['@', '\\']);
        if let Some(rest) = command.and_then(|command| command.strip_prefix("param")) {
            let rest =
                rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).map_or(rest, |(_, rest)| rest).trim();
            let (name, text) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            *current = Some(name);
            return Some((*current, text));
        }
        if command.is_some() || line.is_empty() {
            *current = None;
        }
        Some((*current, command.and_then(|command| command.strip_prefix("brief ")).unwrap_or(line)))
    })
}

pub(super) fn about_parameter(docs: &str, name: &str) -> String {
    let lines = by_parameter(docs).filter(|(about, _)| *about == Some(name));
    lines.map(|(_, line)| line.trim()).collect::<Vec<_>>().join(" ")
}

pub(super) fn without_parameters(docs: &str) -> String {
    let lines = by_parameter(docs).filter(|(about, _)| about.is_none());
    lines.map(|(_, line)| line).collect::<Vec<_>>().join("\n").trim().to_owned()
}
