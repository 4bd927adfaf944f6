//! Y4M streams: a line of parameters, and then frames of planar YUV. The fuzz target `files` includes this folder.
//!
//! The crate `y4m` lacks 16 bits, 4:1:1 and alpha, and takes a frame that is cut short for the end of the stream.

mod matrix;
mod read;
mod write;

pub(crate) use self::matrix::Matrix;
pub(crate) use self::read::Y4mReader;
pub(crate) use self::write::Y4mWriter;
