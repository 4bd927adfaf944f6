//! The ELF files that hold machine code. They give each parameter's place and size, and no more.

use std::collections::BTreeMap;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};
use spg_abi::{Interface, Location};

use super::fatbin::number;
use crate::cuda::ptx;

const CUDA_MACHINE: usize = 190;
/// The bit in a symbol's `st_other` that marks a kernel.
const ENTRY: u8 = 0x10;

/// The format of an attribute whose second half counts the bytes that follow.
const SIZED: u8 = 4;
const MAX_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const PARAMETER: u8 = 0x17;
/// Used when the parameters take more than 4 KiB.
const LARGE_PARAMETER: u8 = 0x45;

pub(super) struct Cubin {
    pub(super) architecture: u32,
    pub(super) kernels: Vec<Interface>,
}

impl Cubin {
    pub(super) fn parse(bytes: &[u8], location: &Location) -> Option<Self> {
        let elf =
            ElfFile64::<LittleEndian>::parse(bytes).ok().filter(|_| number(bytes, 18, 2) == Some(CUDA_MACHINE))?;
        // From version 8 of the ABI the architecture is the second byte of the header's flags, not the first.
        let architecture = bytes[48 + usize::from(bytes[8] >= 8)].into();
        let mut kernels = Vec::new();
        for symbol in elf.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
            if symbol.elf_symbol().st_other & ENTRY != 0 {
                let name = symbol.name().ok()?;
                kernels.push(kernel(name, elf.section_by_name(&format!(".nv.info.{name}"))?.data().ok()?, location)?);
            }
        }
        Some(Self { architecture, kernels })
    }
}

fn kernel(symbol: &str, mut attributes: &[u8], location: &Location) -> Option<Interface> {
    let (mut params, mut max_threads, mut required_block) = (BTreeMap::new(), None, None);
    while let [format, attribute, _, _, rest @ ..] = attributes {
        let (value, rest) = rest.split_at_checked(if *format == SIZED { number(attributes, 2, 2)? } else { 0 })?;
        let block = || Some([number(value, 0, 4)?, number(value, 4, 4)?, number(value, 8, 4)?].map(|n| n as u32));
        match *attribute {
            MAX_THREADS => max_threads = Some(block()?.into_iter().fold(1, u32::saturating_mul)),
            REQUIRED_THREADS => required_block = Some(block()?),
            PARAMETER | LARGE_PARAMETER => {
                let size = if *attribute == PARAMETER { number(value, 8, 4)? >> 18 } else { number(value, 8, 2)? };
                let ty = ptx::bytes(size);
                let field = ptx::unnamed_field(format!(".param of {ty}"), location, number(value, 6, 2)?, ty);
                params.insert(number(value, 4, 2)?, field);
            }
            _ => {}
        }
        attributes = rest;
    }
    Some(Interface { max_threads, required_block, ..ptx::interface(symbol, location, params.into_values().collect()) })
}
