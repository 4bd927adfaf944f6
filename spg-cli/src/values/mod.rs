//! The values that options take.

mod file_name;
mod numbers;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use spg::io::Draft;
use spg_abi::{Dtype, Value};

pub(crate) use self::file_name::FileName;
pub use self::numbers::untyped_numbers;
use crate::video;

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

/// `[NODE=]FILE`
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CameraFile {
    pub(crate) node: Option<String>,
    pub(crate) path: PathBuf,
}

fn split_name<'a>(text: &'a str, example: &str) -> Result<(String, &'a str), String> {
    match text.split_once('=').map(|(name, rest)| (name.trim(), rest)) {
        Some((name, rest)) if !name.is_empty() && !name.starts_with('.') && !name.ends_with('.') => {
            Ok((name.into(), rest))
        }
        _ => Err(format!("put a name and `=` first, as in `{example}`")),
    }
}

fn sides(size: &str) -> impl Iterator<Item = &str> {
    size.split(['x', 'X', '×'])
}

impl Assignment {
    pub(crate) fn new(name: String, text: &str) -> Self {
        let value = numbers::parse(text).map_or_else(|| Value::Token(text.into()), Value::Numbers);
        Self { name, value, text: text.into() }
    }

    /// The value as a list of names.
    pub(crate) fn words(&self) -> Vec<String> {
        self.text.split([',', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
    }

    /// The value as a width and a height.
    pub(crate) fn size(&self) -> Option<[usize; 2]> {
        sides(&self.text).map(|side| side.trim().parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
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
        let is_size = sides(file).all(|side| !side.is_empty() && side.bytes().all(|byte| byte.is_ascii_digit()));
        let contents = match file {
            "" => return Err("name a file after `=`".into()),
            _ if is_size && !Path::new(file).is_file() => Contents::Size(
                sides(file).map(str::parse).collect::<Result<_, _>>().map_err(|_| "the size is too large")?,
            ),
            _ => Contents::File(FileName::of_input(file)?),
        };
        Ok(Self { name, contents, dtype })
    }
}

impl FromStr for Destination {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, file) = split_name(text, "Gray=gray.png")?;
        if !video::is_output(file.as_ref()) {
            let videos = "for a video, .mp4, .mkv, .mov, .webm, .avi, .y4m, or `-` for standard output";
            Draft::check_name(file).map_err(|cause| format!("{cause}; {videos}"))?;
        }
        Ok(Self { name, file: FileName::of_output(file)? })
    }
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, text) = split_name(text, "gain=0.5")?;
        Ok(Self::new(name, text))
    }
}

impl FromStr for CameraFile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('=') || Path::new(text).exists() {
            return Ok(Self { node: None, path: text.into() });
        }
        let (node, file) = split_name(text, "Left=left.yaml")?;
        Ok(Self { node: Some(node), path: file_name::with_home(file).into() })
    }
}

#[cfg(test)]
mod tests;
