//! One layer of scan lines, with ZIP compression.

use std::io::{Seek, Write};

use exr::block::UncompressedBlock;
use exr::block::lines::LineRefMut;
use exr::block::writer::ChunksWriter;
use exr::meta::BlockDescription;
use exr::meta::header::Header;
use exr::prelude::{ChannelDescription, Compression, LineOrder, SampleType};
use spg_abi::Scalar;
use spg_runtime::Result;

use super::read::BLOCK_COPIES;
use crate::io::error::invalid;
use crate::io::image::pixels::Pixels;
use crate::io::memory::check_room;

/// The channels of grey, grey and alpha, RGB and RGBA. The file has them in alphabetical order, so backwards.
const LAYOUTS: [&[&str]; 4] = [&["Y"], &["A", "Y"], &["B", "G", "R"], &["A", "B", "G", "R"]];

pub(in crate::io::image) fn encode(pixels: &Pixels, file: impl Write + Seek) -> Result<()> {
    let sample_type = match pixels.scalar {
        Scalar::Half => SampleType::F16,
        Scalar::Uint => SampleType::U32,
        _ => SampleType::F32,
    };
    let channels = LAYOUTS[pixels.channels - 1].iter().map(|name| ChannelDescription::named(*name, sample_type));
    let header = Header::new("".into(), (pixels.width, pixels.height), channels.collect());
    let mut header = header.with_encoding(Compression::ZIP16, BlockDescription::ScanLines, LineOrder::Increasing);
    header.own_attributes.layer_name = None;
    check_room(BLOCK_COPIES * header.max_block_byte_size())?;

    let written = exr::block::write(file, vec![header].into(), true, |meta, writer| {
        let channels = &meta.headers[0].channels;
        let mut blocks = meta
            .collect_ordered_blocks(|block| UncompressedBlock::from_lines(channels, block, |line| fill(line, pixels)));
        let mut compressor = writer.sequential_blocks_compressor(&meta);
        blocks.try_for_each(|(index, block)| compressor.compress_block(index, block))
    });
    written.map_err(invalid)
}

fn fill(line: LineRefMut<'_>, pixels: &Pixels) {
    let size = pixels.scalar.size();
    let component = pixels.channels - 1 - line.location.channel;
    let row = pixels.row(line.location.position.y());
    for (sample, pixel) in line.value.chunks_exact_mut(size).zip(row.chunks_exact(pixels.pixel_size())) {
        sample.copy_from_slice(&pixel[component * size..][..size]);
    }
}
