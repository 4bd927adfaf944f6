//! A YAML document as a flat list of keys and their values.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser};
use spg_runtime::Result;

use crate::io::error::refusal;

/// Deeper values are no part of a calibration.
const MAX_DEPTH: usize = 4;

/// The scalars under each path, such as `cameramatrix.data`. Keys are in lower case, and have no underscores.
pub(super) struct Document(HashMap<String, Vec<String>>);

enum Level {
    List,
    /// With the key whose value is being read.
    Map(Option<String>),
}

impl Document {
    /// Reads the first document that has anything in it. A tree is never built, so depth and aliases cost nothing.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let text = standard(text);
        let (mut values, mut levels) = (HashMap::<String, Vec<String>>::new(), Vec::new());
        for event in Parser::new_from_str(&text) {
            let help = "use the .yaml file that ROS's camera_calibration or OpenCV's FileStorage wrote";
            let (event, span) = event.map_err(|cause| refusal(format!("it is not valid YAML: {cause}"), help))?;
            match (event, levels.last_mut()) {
                (Event::DocumentEnd, _) if !values.is_empty() => break,
                (Event::Scalar(key, ..), Some(Level::Map(place @ None))) => {
                    *place = Some(key.chars().take(64).collect::<String>().replace('_', "").to_ascii_lowercase());
                    if path(&levels).is_some_and(|path| values.insert(path, Vec::new()).is_some()) && levels.len() == 1
                    {
                        let cause = format!("line {} gives `{key:.40}` a second time", span.start.line());
                        return Err(refusal(cause, "keep one camera in a file"));
                    }
                    continue;
                }
                (Event::Scalar(value, ..), _) => path(&levels).into_iter().for_each(|path| {
                    values.entry(path).or_default().push(value.to_string());
                }),
                (Event::Alias(_), _) => path(&levels).into_iter().for_each(|path| {
                    values.entry(path).or_default().push("*alias".into());
                }),
                (Event::SequenceStart(..), _) => {
                    levels.push(Level::List);
                    continue;
                }
                (Event::MappingStart(..), _) => {
                    levels.push(Level::Map(None));
                    continue;
                }
                (Event::SequenceEnd | Event::MappingEnd, _) => drop(levels.pop()),
                _ => continue,
            }
            // A value has ended, so a key comes next.
            if let Some(Level::Map(key)) = levels.last_mut() {
                *key = None;
            }
        }
        Ok(Self(values))
    }

    /// The values of the first of `names` that it has, with that name. A matrix has them under `data`.
    pub(super) fn get<'a>(&self, names: &[&'a str]) -> Option<(&'a str, &[String])> {
        names.iter().find_map(|&name| {
            let path = name.replace('_', "").to_ascii_lowercase();
            let values = self.0.get(&format!("{path}.data")).or(self.0.get(&path))?;
            Some((name, &values[..]))
        })
    }

    /// Whether `name` is a map that has no `data`, and so has no values of its own.
    pub(super) fn is_other_map(&self, name: &str) -> bool {
        let prefix = format!("{}.", name.replace('_', "").to_ascii_lowercase());
        !self.0.contains_key(&format!("{prefix}data")) && self.0.keys().any(|path| path.starts_with(&prefix))
    }
}

/// The text without what ROS and OpenCV allow, and YAML does not.
fn standard(text: &str) -> String {
    let line = |line: &str| {
        let is_numbers = line.bytes().all(|byte| b"0123456789+-.eE,] \t".contains(&byte));
        // The rest of a list in brackets must be indented.
        let indent = if is_numbers && line.contains([',', ']']) || line.trim().parse::<f64>().is_ok() { 8 } else { 0 };
        format!("{:indent$}{}\n", "", line.replacen("%YAML:", "#YAML:", 1))
    };
    text.lines().map(line).collect()
}

/// `None` if it is too deep to matter.
fn path(levels: &[Level]) -> Option<String> {
    let keys = Some(levels).filter(|levels| levels.len() <= MAX_DEPTH)?.iter().filter_map(|level| match level {
        Level::Map(key) => Some(key.as_deref().unwrap_or("?")),
        Level::List => None,
    });
    Some(keys.collect::<Vec<_>>().join(".")).filter(|path| !path.is_empty())
}
