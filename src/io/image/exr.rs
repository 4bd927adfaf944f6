//! OpenEXR, with half, float and integer samples kept as they are.

use std::io::{Cursor, Seek, Write};

use exr::meta::MetaData;
use exr::prelude::traits::{ReadChannels, ReadLayers, WritableImage, read};
use exr::prelude::{AnyChannel, AnyChannels, Encoding, FlatSamples, Image, Layer, LayerAttributes, Sample, f16};
use spg_abi::{Number, Scalar};
use spg_runtime::{Error, Result};

use super::pixels::{Pixels, check_size};
use crate::io::error::{invalid, refusal};
use crate::io::format::Format;
use crate::io::memory::zeroed;

/// The channels of grey, grey and alpha, RGB and RGBA.
const LAYOUTS: [&[&str]; 4] = [&["Y"], &["Y", "A"], &["R", "G", "B"], &["R", "G", "B", "A"]];

pub(super) fn decode(bytes: &[u8]) -> Result<Pixels> {
    for header in MetaData::read_from_buffered(bytes, false).map_err(explain)?.headers {
        check_size(header.layer_size.width(), header.layer_size.height())?;
        // The decoder aborts where memory runs out.
        zeroed::<u8>(header.layer_size.area() * header.channels.bytes_per_pixel)?;
    }
    let reader = read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer().all_attributes();
    let layer = reader.pedantic().from_buffered(Cursor::new(bytes)).map_err(explain)?.layer_data;
    let planes = choose_planes(&layer.channel_data.list)?;
    let mut scalars = planes.iter().flatten().map(|plane| scalar_of(plane));
    let scalar = scalars.next().filter(|first| scalars.all(|other| other == *first)).unwrap_or(Scalar::Float);

    let mut pixels = Pixels::black(layer.size.width(), layer.size.height(), planes.len(), scalar)?;
    for (channel, plane) in planes.iter().enumerate() {
        let targets = pixels.bytes.chunks_exact_mut(scalar.size()).skip(channel).step_by(planes.len());
        for (target, sample) in targets.zip(plane.iter().flat_map(|plane| plane.values())) {
            match sample {
                Sample::F16(half) if scalar == Scalar::Half => target.copy_from_slice(&half.to_le_bytes()),
                Sample::U32(integer) => Number::Integer(integer.into()).write(scalar, target).map_err(invalid)?,
                float => target.copy_from_slice(&float.to_f32().to_le_bytes()),
            }
        }
    }
    Ok(pixels)
}

/// The samples of each channel of a [`Pixels`]; `None` for a colour that the file lacks.
fn choose_planes(channels: &[AnyChannel<FlatSamples>]) -> Result<Vec<Option<&FlatSamples>>> {
    let names: Vec<String> = channels.iter().map(|channel| channel.name.to_string()).collect();
    // Renderers put a layer's name in front, as in `beauty.R`.
    let find = |wanted: &str| {
        let exact = names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        let mut nested = (0..names.len()).filter(|&index| names[index].ends_with(&format!(".{wanted}")));
        let index = exact.or_else(|| nested.next().filter(|_| nested.next().is_none()))?;
        Some(&channels[index].sample_data)
    };
    let (colors, alpha) = (["R", "G", "B"].map(find), find("A"));
    let mut planes = match channels {
        [only] => return Ok(vec![Some(&only.sample_data)]),
        _ if colors.iter().any(Option::is_some) => colors.to_vec(),
        [_, _] if alpha.is_some() && find("Y").is_some() => vec![find("Y")],
        _ if channels.len() == 3 && ["X", "Y", "Z"].map(find).iter().all(Option::is_some) => {
            ["X", "Y", "Z"].map(find).to_vec()
        }
        _ => {
            let names = names.join(", ");
            return Err(refusal(
                format!("its channels ({names}) are not one picture"),
                "save one channel, or R, G, B and A",
            ));
        }
    };
    planes.extend(alpha.map(Some));
    Ok(planes)
}

fn scalar_of(plane: &FlatSamples) -> Scalar {
    match plane {
        FlatSamples::F16(_) => Scalar::Half,
        FlatSamples::F32(_) => Scalar::Float,
        FlatSamples::U32(_) => Scalar::Uint,
    }
}

fn explain(cause: exr::error::Error) -> Error {
    match cause {
        exr::error::Error::NotSupported(kind) => refusal(
            format!("spg cannot read this kind of EXR file ({kind})"),
            "save it as flat RGB or RGBA with ZIP compression",
        ),
        _ => Format::Exr.damaged(cause),
    }
}

pub(super) fn encode(pixels: &Pixels, file: impl Write + Seek) -> Result<()> {
    let channel = |(index, name): (usize, &&str)| {
        let samples = match pixels.scalar {
            Scalar::Half => FlatSamples::F16(plane(pixels, index, f16::from_le_bytes)),
            Scalar::Uint => FlatSamples::U32(plane(pixels, index, u32::from_le_bytes)),
            _ => FlatSamples::F32(plane(pixels, index, f32::from_le_bytes)),
        };
        AnyChannel::new(*name, samples)
    };
    let channels = AnyChannels::sort(LAYOUTS[pixels.channels - 1].iter().enumerate().map(channel).collect());
    let layer =
        Layer::new((pixels.width, pixels.height), LayerAttributes::default(), Encoding::SMALL_LOSSLESS, channels);
    Image::from_layer(layer).write().to_buffered(file).map_err(invalid)
}

fn plane<T, const SIZE: usize>(pixels: &Pixels, channel: usize, decode: fn([u8; SIZE]) -> T) -> Vec<T> {
    pixels.bytes.as_chunks().0.iter().skip(channel).step_by(pixels.channels).copied().map(decode).collect()
}
