//! Respells a text layer so that openusd reads all that USD allows, with every line where it was.
//!
//! Its parser knows no `//` comment, `.5`, escape, `uint[]` or `uint64[]`, reads scalar time samples without their
//! type, loses parts of a spline, leaves the rest of a short tuple undefined, and recurses without limit.

use std::borrow::Cow;
use std::collections::HashSet;

use spg_runtime::{Error, Result};

use super::inactive_ids::{self, INACTIVE_IDS, LIST_EDITS};
use super::letters;
use super::tokens::{Kind, tokens, unquote};
use super::value::{ARRAY_OF, dtype_named};
use crate::scene::limits::{MAX_NESTING, MAX_PATH_BYTES, MAX_PRIMS, too_many_prims};
use crate::scene::mistake::{mistake, wrong};

/// The metadata that marks an attribute's `None` as an `AnimationBlock`.
pub(super) const ANIMATION_BLOCK: &str = "spgAnimationBlock";

/// Names of types from before USD's first release, which it still reads.
#[rustfmt::skip]
const OLD_TYPES: [(&str, &str); 31] = [
    ("Vec2i", "int2"), ("Vec3i", "int3"), ("Vec4i", "int4"), ("Vec2h", "half2"), ("Vec3h", "half3"), ("Vec4h", "half4"),
    ("Vec2f", "float2"), ("Vec3f", "float3"), ("Vec4f", "float4"), ("Vec2d", "double2"), ("Vec3d", "double3"),
    ("Vec4d", "double4"), ("Matrix2d", "matrix2d"), ("Matrix3d", "matrix3d"), ("Matrix4d", "matrix4d"),
    ("Frame", "frame4d"), ("Transform", "matrix4d"), ("Quath", "quath"), ("Quatf", "quatf"), ("Quatd", "quatd"),
    ("PointFloat", "point3f"), ("NormalFloat", "normal3f"), ("VectorFloat", "vector3f"), ("ColorFloat", "color3f"),
    ("Point", "point3d"), ("Normal", "normal3d"), ("Vector", "vector3d"), ("Color", "color3d"),
    ("PointIndex", "int"), ("EdgeIndex", "int"), ("FaceIndex", "int"),
];

/// The respelled text, or the line and cause of a fault.
pub(super) fn respell(text: &str) -> Result<String, (usize, Error)> {
    if !text.trim_start().starts_with("#usda") {
        return Err((1, wrong("this is not a USD layer, whose text starts with `#usda 1.0`")));
    }
    let mut speller = Speller { output: "#usda 1.0".into(), ..Speller::default() };
    let mut at = 0;
    for (kind, token) in tokens(text) {
        let (before, rest) = (&text[..at], &text[at + token.len()..]);
        speller.push(kind, token, rest).map_err(|error| (before.split('\n').count(), error))?;
        at += token.len();
    }
    if speller.depth > 0 {
        return Err((text.lines().count(), mistake("the file ends early", "is a bracket or a quote left open?")));
    }
    Ok(speller.output)
}

#[derive(Default)]
struct Speller<'a> {
    output: String,
    depth: usize,
    prims: usize,
    /// The last token that is neither space nor comment.
    previous: &'a str,
    before_previous: &'a str,
    /// The typed value being read, if any.
    declaration: Option<Declaration<'a>>,
    /// The numbers so far in the innermost parentheses, if those are a value.
    tuple: Option<usize>,
    /// The relationships that were given targets, within each open brace.
    assigned: Vec<HashSet<&'a str>>,
    /// Whether the next word is the name of one that is given more.
    is_in_repeat: bool,
}

#[derive(Default)]
struct Declaration<'a> {
    type_name: &'a str,
    depth: usize,
    tuple_length: usize,
    is_disguised: bool,
    is_sampled: bool,
    has_name: bool,
    /// Whether its `=` has been passed.
    in_value: bool,
}

impl<'a> Speller<'a> {
    fn push(&mut self, kind: Kind, token: &'a str, rest: &'a str) -> Result<()> {
        let is_sample = self.previous == ":" && self.declaration.as_ref().is_some_and(|it| it.is_sampled);
        let holds_asset = |it: &Declaration| it.type_name == "asset" && it.in_value && it.depth == self.depth;
        let is_asset = self.previous == "=" && self.declaration.as_ref().is_some_and(holds_asset);
        let spelled: Cow<str> = match kind {
            Kind::Space | Kind::Comment => {
                // A space after the first line would make a comment of it.
                self.output.extend((!self.previous.is_empty()).then_some(' '));
                self.output.extend(token.matches('\n'));
                return Ok(());
            }
            Kind::Asset | Kind::Path if token.len() > MAX_PATH_BYTES => {
                return Err(mistake(
                    format!("a path is over the limit of {MAX_PATH_BYTES} bytes"),
                    "is its closing mark missing?",
                ));
            }
            Kind::Word if matches!(token, "def" | "over" | "class") => {
                (self.prims, self.declaration) = (self.prims + 1, None);
                if self.prims > MAX_PRIMS { Err(too_many_prims()) } else { Ok(token.into()) }?
            }
            Kind::Word if token == "rel" && self.assigns_again(rest) => {
                self.is_in_repeat = true;
                "token".into()
            }
            Kind::Word if std::mem::take(&mut self.is_in_repeat) => format!("{}.connect", in_ascii(token)).into(),
            Kind::Word if LIST_EDITS.contains(&token) && rest.trim_start().starts_with(INACTIVE_IDS) => "".into(),
            Kind::Word if token == INACTIVE_IDS && LIST_EDITS.contains(&self.previous) => {
                inactive_ids::key_of(self.previous).into()
            }
            Kind::Word if token == "varying" && rest.trim_start().starts_with("rel") => "".into(),
            Kind::Word
                if token == "config" && !self.expects_name() && rest.trim_start().starts_with(char::is_alphabetic) =>
            {
                "uniform".into()
            }
            Kind::Word if self.previous == "=" && token == "edit" && rest.trim_start().starts_with('[') => {
                return Err(mistake("array edits are unsupported", "write the whole array"));
            }
            Kind::Word if self.previous == "=" && token == "AnimationBlock" => "None".into(),
            Kind::Punctuation if token == "=" && rest.trim_start().starts_with("AnimationBlock") => {
                format!("({ANIMATION_BLOCK} = 1) {}", self.punctuation(token)?).into()
            }
            Kind::Spline => {
                self.declaration = None;
                let (_, knots) = token.split_once('{').unwrap_or_default();
                let knots = knots.strip_suffix('}').ok_or_else(|| wrong("syntax error: a spline is left open"))?;
                format!("(spline = {})", quoted(knots)).into()
            }
            Kind::Number if is_sample => quoted(token).into(),
            Kind::Word | Kind::Number if self.is_value_of("active") => match token {
                "0" | "False" => "false".into(),
                "1" | "True" => "true".into(),
                _ => token.into(),
            },
            Kind::Asset if is_sample || self.is_value_of("colorConfiguration") => {
                quoted(token.trim_matches('@')).into()
            }
            Kind::Number => {
                self.tuple = self.tuple.map(|count| count + 1);
                let is_whole =
                    self.declaration.as_ref().is_some_and(|it| it.type_name.trim_start_matches('u').starts_with("int"));
                with_both_digits(token.strip_suffix(".0").filter(|_| is_whole).unwrap_or(token))
            }
            Kind::String if rest.is_empty() => return Err(wrong("syntax error: a quote is left open")),
            Kind::String if is_asset => {
                self.declaration = None;
                unquote(token).map_or(token.into(), |name| format!("@@@{name}@@@").into())
            }
            Kind::String if token.contains('\\') => unquote(token).map_or(token.into(), |text| quoted(&text).into()),
            Kind::Path => {
                let name_at = token.rfind(['.', '/']).filter(|&at| token[at..].starts_with('.')).unwrap_or(token.len());
                let (prim, name) = token.split_at(name_at);
                format!("{}{}", prim.replacen("<./", "<", 1), in_ascii(name)).into()
            }
            Kind::Word => in_ascii(self.word(token, rest)).into(),
            Kind::Punctuation => self.punctuation(token)?,
            _ => token.into(),
        };
        self.output.push_str(&spelled);
        if !spelled.contains('\n') {
            self.output.extend(token.matches('\n'));
        }
        self.before_previous = std::mem::replace(&mut self.previous, token);
        Ok(())
    }

    /// Whether the next word is the name of a property, which may be anything.
    fn expects_name(&self) -> bool {
        let is_typed = self.declaration.as_ref().is_some_and(|it| !it.has_name && !it.in_value);
        is_typed || matches!(self.previous, "rel" | "opaque" | "group" | "pathExpression")
    }

    /// Whether the next token is the value of the metadata `key`.
    fn is_value_of(&self, key: &str) -> bool {
        self.previous == "=" && self.before_previous == key && self.declaration.as_ref().is_none_or(|it| !it.in_value)
    }

    /// Whether `rest` gives targets to a relationship that has some, as `append` after `prepend` does.
    ///
    /// The parser keeps only the last such statement, but all those of connections, so these are spelled as connections.
    fn assigns_again(&mut self, rest: &'a str) -> bool {
        let mut next = tokens(rest).filter(|(kind, _)| !matches!(kind, Kind::Space | Kind::Comment));
        let (Some((Kind::Word, name)), Some((_, "="))) = (next.next(), next.next()) else { return false };
        self.assigned.last_mut().is_some_and(|names| !names.insert(name))
    }

    fn word(&mut self, word: &'a str, rest: &str) -> &'a str {
        let rest = rest.trim_start();
        let is_array = rest.starts_with('[');
        let is_type = is_array || rest.starts_with(|next: char| next.is_alphabetic() || matches!(next, '_' | '"'));
        let is_prim_type = matches!(self.previous, "def" | "over" | "class");
        let renamed =
            OLD_TYPES.iter().find(|(old, _)| *old == word && is_type && !is_prim_type && !self.expects_name());
        let word = renamed.map_or(word, |(_, new)| new);
        let dtype = dtype_named(word);
        if is_type && (dtype.is_some() || matches!(word, "asset" | "string" | "token" | "dictionary")) {
            let is_disguised = is_array && matches!(word, "uint" | "uint64");
            let tuple_length = dtype.map_or(1, |dtype| match dtype.form() {
                spg_abi::Form::Matrix(rows) => rows.into(),
                _ => dtype.components(),
            });
            self.declaration = Some(Declaration {
                type_name: word,
                depth: self.depth,
                tuple_length,
                is_disguised,
                ..Default::default()
            });
            return if is_disguised { "string" } else { word };
        }
        match self.declaration.as_mut().filter(|declaration| declaration.depth == self.depth) {
            Some(declaration) if self.previous == "." && word == "timeSamples" => declaration.is_sampled = true,
            Some(declaration) if declaration.has_name || declaration.in_value => self.declaration = None,
            Some(declaration) => declaration.has_name = true,
            None => {}
        }
        if is_type && word == "pathExpression" { "string" } else { word }
    }

    fn punctuation(&mut self, mark: &'a str) -> Result<Cow<'a, str>> {
        match mark {
            "(" | "[" | "{" => self.depth += 1,
            ")" | "]" | "}" => self.depth = self.depth.saturating_sub(1),
            "=" | "," | ":" | ";" | "&" | "." | "+" | "-" => {}
            _ => return Err(wrong(format!("syntax error: unexpected character `{}`", mark.escape_debug()))),
        }
        match mark {
            "{" => self.assigned.push(HashSet::new()),
            "}" => drop(self.assigned.pop()),
            _ => {}
        }
        if self.depth > MAX_NESTING {
            return Err(mistake(format!("the nesting is over the limit of {MAX_NESTING} levels"), "flatten the scene"));
        }
        let Some(declaration) = &mut self.declaration else { return Ok(mark.into()) };
        let opens_value = declaration.in_value && matches!(self.previous, "=" | "," | "[" | "(" | ":");
        match mark {
            "=" if declaration.depth == self.depth => declaration.in_value = true,
            "[" if opens_value && declaration.is_disguised => {
                return Ok(format!("[\"{ARRAY_OF}{}\", ", declaration.type_name).into());
            }
            "(" => {
                self.tuple = (opens_value || self.previous == ")" && self.depth > declaration.depth + 1).then_some(0)
            }
            ")" => {
                if let Some(count) = self.tuple.take().filter(|&count| count != declaration.tuple_length) {
                    let Declaration { type_name, tuple_length, .. } = declaration;
                    return Err(wrong(format!(
                        "`{type_name}` needs {tuple_length} numbers in parentheses, but got {count}"
                    )));
                }
            }
            _ => {}
        }
        let closes = matches!(mark, ")" | "]" | "}");
        if self.depth < declaration.depth || closes && declaration.in_value && self.depth == declaration.depth {
            self.declaration = None;
        }
        Ok(mark.into())
    }
}

/// Between triple quotes, the parser takes every other letter as it is.
fn quoted(text: &str) -> String {
    format!("'''{}'''", letters::hide(text, |letter| matches!(letter, '\'' | '\n')))
}

/// The parser knows only ASCII names.
fn in_ascii(word: &str) -> String {
    letters::hide(word, |letter| !letter.is_ascii())
}

/// `.5` as `0.5`, and `5.` as `5.0`.
fn with_both_digits(number: &str) -> Cow<'_, str> {
    let Some((whole, fraction)) = number.split_once('.') else { return number.into() };
    let is_digit = |letter: char| letter.is_ascii_digit();
    match (whole.ends_with(is_digit), fraction.starts_with(is_digit)) {
        (true, true) => number.into(),
        (true, false) => format!("{whole}.0{fraction}").into(),
        (false, _) => format!("{whole}0.{fraction}").into(),
    }
}
