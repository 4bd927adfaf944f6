//! OpenEXR, with half, float and integer samples kept as they are. It goes block by block, to spare memory.

mod layers;
mod read;
mod write;

pub(super) use self::read::decode;
pub(super) use self::write::encode;
