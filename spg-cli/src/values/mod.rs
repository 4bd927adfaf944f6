//! The values that options take.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use spg::io::raw::Format;
use spg_abi::{Dtype, Form, Number, Numbers, Scalar, Value};

/// `NAME=FILE[:DTYPE]`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Binding {
    pub(crate) name: String,
    pub(crate) contents: Contents,
    pub(crate) dtype: Option<Dtype>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Contents {
    File(FileName),
    /// `1920x1080`, in the order written.
    Size(Vec<usize>),
}

/// `NAME=VALUE`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Assignment {
    pub(crate) name: String,
    pub(crate) value: Value,
    /// The value as it was written.
    pub(crate) text: String,
}

/// `NAME=FILE`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Destination {
    pub(crate) name: String,
    pub(crate) file: FileName,
}

/// A path in which `{frame}` or `{frame:04}` stands for the frame's number.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FileName(String);

impl FileName {
    pub(crate) fn at(&self, frame: u64) -> PathBuf {
        let mut parts = self.0.split("{frame");
        let mut path = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let placeholder = part.split_once('}').and_then(|(options, rest)| match options.as_bytes() {
                [] => Some((0, rest)),
                [b':', b'0', digit @ b'1'..=b'9'] => Some((usize::from(digit - b'0'), rest)),
                _ => None,
            });
            path +=
                &placeholder.map_or_else(|| format!("{{frame{part}"), |(width, rest)| format!("{frame:0width$}{rest}"));
        }
        path.into()
    }

    /// Whether each frame has a file of its own.
    pub(crate) fn is_sequence(&self) -> bool {
        self.at(0) != self.at(1)
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn split_name<'a>(text: &'a str, example: &str) -> Result<(String, &'a str), String> {
    match text.split_once('=') {
        Some((name, rest)) if !name.is_empty() && !name.starts_with('.') && !name.ends_with('.') => {
            Ok((name.into(), rest))
        }
        _ => Err(format!("put a name and `=` first, as in `{example}`")),
    }
}

impl FromStr for Binding {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, rest) = split_name(text, "Color=photo.png")?;
        // A colon can also be a part of a path, as in `C:\photo.png`.
        let is_dtype = |word: &str| word.chars().all(char::is_alphanumeric) && !Path::new(rest).exists();
        let (file, dtype) = match rest.rsplit_once(':') {
            Some((file, word)) if is_dtype(word) => (file, Some(word.parse::<Dtype>().map_err(|it| it.to_string())?)),
            _ => (rest, None),
        };
        let sides = || file.split(['x', 'X', '×']);
        let is_size = sides().all(|side| !side.is_empty() && side.bytes().all(|byte| byte.is_ascii_digit()));
        let contents = match file {
            "" => return Err("name a file after `=`".into()),
            _ if is_size && !Path::new(file).is_file() => {
                Contents::Size(sides().map(str::parse).collect::<Result<_, _>>().map_err(|_| "the size is too large")?)
            }
            _ => Contents::File(FileName(file.into())),
        };
        Ok(Self { name, contents, dtype })
    }
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, file) = split_name(text, "Gray=gray.png")?;
        Format::of_name(Path::new(file))?;
        Ok(Self { name, file: FileName(file.into()) })
    }
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, text) = split_name(text, "gain=0.5")?;
        let value = numbers(text).map_or_else(|| Value::Token(text.into()), Value::Numbers);
        Ok(Self { name, value, text: text.into() })
    }
}

/// One number, a vector of two to four, or an array: more than four, or any that end in a comma.
fn numbers(text: &str) -> Option<Numbers> {
    let items: Vec<&str> = text.strip_suffix(',').unwrap_or(text).split(',').map(str::trim).collect();
    let parsed = items.iter().map(|item| match *item {
        "true" | "false" => Some(Number::Integer((*item == "true").into())),
        _ if !item.contains(|letter: char| letter.is_ascii_digit()) => None,
        _ => item.parse().map(Number::Integer).or_else(|_| item.parse().map(Number::Float)).ok(),
    });
    let parsed: Vec<Number> = parsed.collect::<Option<_>>()?;
    let all_fit = |fits: fn(i128) -> bool| parsed.iter().all(|it| matches!(*it, Number::Integer(whole) if fits(whole)));
    let scalar = match () {
        () if items.iter().all(|item| matches!(*item, "true" | "false")) => Scalar::Bool,
        () if all_fit(|whole| i32::try_from(whole).is_ok()) => Scalar::Int,
        () if all_fit(|whole| i64::try_from(whole).is_ok()) => Scalar::Int64,
        () if all_fit(|whole| u64::try_from(whole).is_ok()) => Scalar::Uint64,
        () => Scalar::Double,
    };
    let lanes = u8::try_from(parsed.len()).ok().filter(|_| !text.ends_with(','));
    let vector = lanes.and_then(|lanes| Dtype::new(scalar, Form::Vector(lanes)));
    Numbers::collect(vector.unwrap_or(Dtype::of(scalar)), vector.is_none(), parsed).ok()
}

#[cfg(test)]
mod tests;
