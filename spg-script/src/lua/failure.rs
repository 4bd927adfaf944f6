//! From whatever Lua threw to a problem with a line.

use mlua::{Function, Value};

use super::Machine;
use super::arguments::describe;
use crate::limits::Limit;
use crate::report::Problem;
use crate::source::decode;

/// The characters of a script's own error that are shown.
const MAX_TEXT: usize = 2000;

/// Globals and string functions of standard Lua that scripts do not get.
const REMOVED: [&str; 16] = [
    "pcall",
    "xpcall",
    "load",
    "loadfile",
    "dofile",
    "require",
    "package",
    "io",
    "os",
    "debug",
    "coroutine",
    "utf8",
    "find",
    "match",
    "gmatch",
    "gsub",
];

pub(super) enum Thrown {
    Value(Value),
    Error(mlua::Error),
}

impl From<mlua::Error> for Thrown {
    fn from(error: mlua::Error) -> Self {
        Self::Error(error)
    }
}

impl Machine {
    pub(super) fn explain(&self, thrown: Thrown) -> Problem {
        let text = self.text(thrown);
        let (exceeded, line) = {
            let usage = self.meter.usage();
            (usage.exceeded, if usage.failed_line == 0 { self.first_line } else { usage.failed_line })
        };
        if let Some(limit) = exceeded.or((text == "not enough memory").then_some(Limit::Memory)) {
            return Problem::limit(line, &self.meter.limits, limit);
        }
        let (line, text) = match (position(&text, "script:"), position(&text, "spg:")) {
            (Some(stated), _) => stated,
            (_, Some((_, text))) => (line, text),
            _ => (line, &*text),
        };
        if text.contains("stack overflow") {
            let title = "the script went over Lua's limit on the depth of calls (stack overflow)";
            return Problem::error(line, title).help("look for recursion that does not end");
        }
        let problem = Problem::error(line, format!("{text:.MAX_TEXT$}"));
        let is_named =
            |name: &&&str| ["global", "field", "method"].iter().any(|it| text.ends_with(&format!("({it} '{name}')")));
        match REMOVED.iter().find(is_named) {
            Some(name) if text.contains("a nil value") => problem.note(format!("the sandbox has no `{name}`")),
            _ if text.starts_with("attempt to") && text.contains("value input") => {
                problem.help("a value input is a wrapper; compute with its `.value`")
            }
            _ => problem,
        }
    }

    fn text(&self, thrown: Thrown) -> String {
        match thrown {
            Thrown::Value(Value::String(text)) => decode(&text.as_bytes()),
            Thrown::Value(Value::Error(error)) => self.text(Thrown::Error(*error)),
            Thrown::Value(value) => {
                // An error object's own words count against what is left of the call's limits.
                let to_string = value.as_table().and_then(|it| it.metatable()?.raw_get::<Function>("__tostring").ok());
                let words = to_string
                    .map(|function| self.xpcall.call::<(bool, Value)>((function, &self.error_handler, &value)));
                match words {
                    Some(Ok((true, Value::String(text)))) => decode(&text.as_bytes()),
                    _ => format!("the script failed with {}", describe(&value)),
                }
            }
            Thrown::Error(mlua::Error::CallbackError { cause, .. }) => self.text(Thrown::Error((*cause).clone())),
            Thrown::Error(mlua::Error::RuntimeError(text) | mlua::Error::SyntaxError { message: text, .. }) => text,
            Thrown::Error(mlua::Error::MemoryError(_)) => "not enough memory".to_owned(),
            Thrown::Error(other) => other.to_string(),
        }
    }
}

/// Splits "CHUNK:LINE: text".
fn position<'a>(text: &'a str, chunk: &str) -> Option<(u32, &'a str)> {
    let (line, rest) = text.strip_prefix(chunk)?.split_once(": ")?;
    Some((line.parse().ok()?, rest))
}
