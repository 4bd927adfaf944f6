//! Calls into a script, and turns whatever it throws into a problem with a line.

use std::sync::Arc;

use mlua::{Function, IntoLuaMulti, Value};

use super::arguments::describe;
use super::meter::Meter;
use crate::limits::Limit;
use crate::report::Problem;
use crate::source::decode;

/// The characters of a script's own error that are shown.
const MAX_TEXT: usize = 2000;

/// Globals and string functions of standard Lua that scripts do not get.
const REMOVED: &str =
    "pcall xpcall load loadfile dofile require package io os debug coroutine utf8 find match gmatch gsub";

pub(super) struct Guard {
    pub(super) meter: Arc<Meter>,
    pub(super) xpcall: Function,
    /// Unlike mlua's, it runs none of the script's metamethods.
    pub(super) error_handler: Function,
    /// Where the launch function starts.
    pub(super) first_line: u32,
}

impl Guard {
    pub(super) fn call(&self, function: &Function, arguments: impl IntoLuaMulti) -> Result<(Value, bool), Problem> {
        match self.xpcall.call((function, &self.error_handler, arguments)) {
            Ok((true, first, second)) => Ok((first, second)),
            Ok((false, thrown, _)) => Err(self.problem(&self.thrown_text(thrown))),
            Err(error) => Err(self.explain(error)),
        }
    }

    pub(super) fn explain(&self, error: mlua::Error) -> Problem {
        self.problem(&error_text(error))
    }

    /// Lua gives its errors only as text.
    fn problem(&self, text: &str) -> Problem {
        let (exceeded, line) = {
            let usage = self.meter.usage();
            (usage.exceeded, if usage.failed_line == 0 { self.first_line } else { usage.failed_line })
        };
        if let Some(limit) = exceeded.or((text == "not enough memory").then_some(Limit::Memory)) {
            return Problem::limit(line, &self.meter.limits, limit);
        }
        let (line, text) = match (position(text, "script:"), position(text, "spg:")) {
            (Some(stated), _) => stated,
            (_, Some((_, text))) => (line, text),
            _ => (line, text),
        };
        if text.contains("stack overflow") {
            let title = "the script went over Lua's limit on the depth of calls (stack overflow)";
            return Problem::error(line, title).help("look for recursion that does not end");
        }
        let problem = Problem::error(line, format!("{text:.MAX_TEXT$}"));
        let is_named =
            |name: &&str| ["global", "field", "method"].iter().any(|it| text.ends_with(&format!("({it} '{name}')")));
        match REMOVED.split(' ').find(is_named) {
            Some(name) if text.contains("a nil value") => problem.note(format!("the sandbox has no `{name}`")),
            _ if text.starts_with("attempt to") && text.contains("value input") => {
                problem.help("a value input is a wrapper; compute with its `.value`")
            }
            _ => problem,
        }
    }

    fn thrown_text(&self, thrown: Value) -> String {
        // An error object's own words count against what is left of the call's limits.
        let to_string = thrown.as_table().and_then(|it| it.metatable()?.raw_get::<Function>("__tostring").ok());
        let words = to_string.map(|function| self.xpcall.call((function, &self.error_handler, &thrown)));
        match (thrown, words) {
            (Value::String(text), _) | (_, Some(Ok((true, Value::String(text))))) => decode(&text.as_bytes()),
            (Value::Error(error), _) => error_text(*error),
            (other, _) => format!("the script failed with {}", describe(&other)),
        }
    }
}

fn error_text(error: mlua::Error) -> String {
    match error {
        mlua::Error::CallbackError { cause, .. } => error_text((*cause).clone()),
        mlua::Error::RuntimeError(text) | mlua::Error::SyntaxError { message: text, .. } => text,
        mlua::Error::MemoryError(_) => "not enough memory".to_owned(),
        other => other.to_string(),
    }
}

/// Splits "CHUNK:LINE: text".
fn position<'a>(text: &'a str, chunk: &str) -> Option<(u32, &'a str)> {
    let (line, rest) = text.strip_prefix(chunk)?.split_once(": ")?;
    Some((line.parse().ok()?, rest))
}
