//! Video in and out. Y4M needs nothing else, and other formats go through the ffmpeg program.
//!
//! Each video has a thread of its own, so decoding and encoding go on while the device works.

mod ffmpeg;
mod names;
mod pace;
mod reader;
mod writer;
mod y4m;

pub(crate) use self::names::{STANDARD_STREAM, is_input, is_output};
pub(crate) use self::pace::Rate;
pub(crate) use self::reader::Reader;
pub(crate) use self::writer::{Settings, Writer};
pub(crate) use self::y4m::Matrix;
