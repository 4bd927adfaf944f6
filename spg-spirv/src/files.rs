//! The names of the source files in a module's line information.

use rspirv::spirv::Op;

use crate::error::{Result, malformed};
use crate::parse;

/// The module with each string that `rename` knows as a path replaced.
pub fn rename_files(code: &[u8], rename: impl Fn(&str) -> Option<String>) -> Result<Vec<u8>> {
    let words = parse::words(code)?;
    let (header, instructions) = parse::split(&words)?;
    let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let mut renamed = bytes(header);
    for instruction in instructions {
        let (id, path) = match instruction {
            [first, id, text @ ..] if first & 0xffff == Op::String as u32 => (*id, rename(&parse::string(text))),
            _ => (0, None),
        };
        let Some(mut path) = path.map(String::into_bytes) else {
            renamed.extend(bytes(instruction));
            continue;
        };
        path.resize((path.len() + 1).next_multiple_of(4), 0);
        let length = u16::try_from(2 + path.len() / 4).map_err(malformed)?;
        renamed.extend(bytes(&[u32::from(length) << 16 | Op::String as u32, id]));
        renamed.extend(path);
    }
    Ok(renamed)
}
