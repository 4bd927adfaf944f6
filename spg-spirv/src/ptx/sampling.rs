//! Reads of a texture through a texture object.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::ImageOperands;
use spg_abi::Scalar::{Float, Int, Uint};
use spg_abi::{Address, Backing, Filter, Sampling};

use super::images::Image;
use super::memory::{Guard, both, when};
use super::parameters::Parameter;
use super::pointers::as_index;
use super::translator::{Translator, Values, wrong_types};
use super::value::{Value, suffix};
use super::writer::{braces, emit};
use crate::error::{Error, Result, malformed};

/// The texels of a gather in its order, from the first of its square.
const CORNERS: [[i64; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];

/// GPUs round a position between texels to a 256th, so that the centre of a texel is never before itself.
const HALF_STEP: f64 = 1.0 / 512.0;

/// An access's optional operands, as far as they matter to a texture of one level.
#[derive(Default)]
struct Options<'a> {
    level: Option<Value<'a>>,
    /// In texels: one for each axis, or for each axis of each texel of a gather.
    offsets: Values<'a>,
}

impl<'a> Translator<'a> {
    /// `Load`. The border gives the zeros past the edges.
    pub(super) fn fetch(&mut self, it: &Instruction, image: &Image<'_>) -> Result<Values<'a>> {
        let Options { level, offsets } = self.options(it, 2)?;
        let (at, layer) = self.coordinates(it, image)?;
        let mut at: Values = at.into_iter().map(|given| as_index(given).cast(Int)).collect();
        at.iter_mut().zip(offsets).for_each(|(at, offset)| *at = *at + offset);
        // Integers are fetched a quarter faster than floats, but in one dimension they are for linear memory.
        if image.backing == Backing::Tex1D {
            at[0] = at[0].convert(Float);
        }
        let mut guard = level.filter(|level| level.bits() != Some(0)).map(|level| level.compare("eq", 0));
        if let Some(layer) = layer.map(|layer| as_index(layer).cast(Uint)) {
            guard = both(guard, layer.compare("lt", self.side(image, at.len())));
            at.push(layer);
        }
        Ok(self.read(image, Sampling { address: Address::Border, ..Sampling::default() }, &at, guard))
    }

    /// `SampleLevel` and `SampleGrad`.
    pub(super) fn sample(&mut self, it: &Instruction, image: &Image<'_>) -> Result<Values<'a>> {
        let (sampler, sampling) = sampler(image)?;
        if sampling.filter == Filter::Linear && image.format.read() != Float {
            let cause = format!("`{sampler}` filters linearly, but `{}` is read as integers", image.name);
            return Err(Error::Unsupported(cause, "sample by point, or read floats"));
        }
        let (at, layer) = self.coordinates(it, image)?;
        let mut at: Values = at.into_iter().map(|at| at.convert(Float)).collect();
        for (axis, offset) in self.options(it, 2)?.offsets.into_iter().enumerate().take(at.len()) {
            at[axis] = at[axis] + self.in_units(image, sampling, axis, offset.convert(Float));
        }
        at.extend(layer.map(|layer| self.nearest_layer(image, layer)));
        let texel = self.read(image, sampling, &at, None);
        // CUDA samples a 1D texture at its upper edge, and so takes half of each value from the border.
        if (image.backing, sampling.filter, sampling.address) == (Backing::Tex1D, Filter::Linear, Address::Border) {
            return Ok(image.format.complete(&texel.into_iter().map(|channel| channel * 2).collect::<Values>()));
        }
        Ok(texel)
    }

    /// Four reads by point, since CUDA's own gather takes neither every texture nor offsets.
    pub(super) fn gather(&mut self, it: &Instruction, image: &Image<'_>) -> Result<Values<'a>> {
        let sampling = Sampling { filter: Filter::Point, ..sampler(image)?.1 };
        let (channel, offsets) = (self.constant(it, 2)? as usize % 4, self.options(it, 3)?.offsets);
        let (at, layer) = self.coordinates(it, image)?;
        let at: [_; 2] = at.try_into().map_err(|_| wrong_types(it))?;
        let layer = layer.map(|layer| self.nearest_layer(image, layer));
        let first_centre = [0, 1].map(|axis| {
            let (at, side) = (at[axis].convert(Float), self.side(image, axis).convert(Float));
            let shifted = if sampling.normalized { at.mul_add(side, HALF_STEP - 0.5) } else { at - 0.5 };
            shifted.round("rmi") + 0.5
        });
        let mut gathered = Vec::new();
        for (texel, corner) in CORNERS.into_iter().enumerate() {
            // With an offset for each texel, each is the first of its own square.
            let (corner, offset) = match offsets.get(2 * texel..).filter(|_| offsets.len() > 2) {
                Some(own) => ([0, 0], own),
                None => (corner, &offsets[..]),
            };
            let centre = [0, 1].map(|axis| {
                let centre = first_centre[axis] + corner[axis];
                let centre = offset.get(axis).map_or(centre, |offset| centre + offset.convert(Float));
                self.in_units(image, sampling, axis, centre)
            });
            let at: Values = centre.into_iter().chain(layer).collect();
            gathered.push(self.read(image, sampling, &at, None)[channel]);
        }
        Ok(gathered)
    }

    /// A distance in texels, as the sampler counts it.
    fn in_units(&mut self, image: &Image<'_>, sampling: Sampling, axis: usize, texels: Value<'a>) -> Value<'a> {
        if sampling.normalized { texels / self.side(image, axis).convert(Float) } else { texels }
    }

    fn nearest_layer(&mut self, image: &Image<'_>, layer: Value<'a>) -> Value<'a> {
        layer.convert(Float).round("rni").convert(Uint).min(self.side(image, image.axes() - 1) - 1)
    }

    /// The coordinates within the image, and the layer.
    fn coordinates(&self, it: &Instruction, image: &Image<'_>) -> Result<(Values<'a>, Option<Value<'a>>)> {
        let mut at = self.operand(it, 1)?.get(..image.axes()).ok_or_else(|| wrong_types(it))?.to_vec();
        let layer = at.pop_if(|_| image.is_layered());
        Ok((at, layer))
    }

    fn options(&self, it: &Instruction, position: usize) -> Result<Options<'a>> {
        let Some(&Operand::ImageOperands(mask)) = it.operands.get(position) else { return Ok(Options::default()) };
        let count = |of: ImageOperands| (mask & of).bits().count_ones() as usize;
        let level = position + 1 + count(ImageOperands::BIAS);
        let offsets = level + count(ImageOperands::LOD) + 2 * count(ImageOperands::GRAD);
        let has_offsets =
            mask.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS);
        let offsets = if has_offsets { self.operand(it, offsets)? } else { Vec::new() };
        Ok(Options {
            level: mask.contains(ImageOperands::LOD).then(|| self.scalar(it, level)).transpose()?,
            offsets: offsets.into_iter().map(|offset| offset.signed().convert(Int)).collect(),
        })
    }

    fn read(&mut self, image: &Image<'_>, sampling: Sampling, at: &[Value<'a>], guard: Guard<'a>) -> Values<'a> {
        let ty = image.format.read();
        let handle = self.parameters.get(Parameter::Texture { slot: image.slot, sampling, read: ty.class() });
        let (geometry, operand) = image.operand(handle, at);
        let texel = [(); 4].map(|()| self.out.variable(ty));
        texel.iter().filter(|_| guard.is_some()).for_each(|channel| channel.set(0));
        let types = format!("{}.{}", suffix(ty), suffix(at[0].ty));
        emit!(self.out, "{}tex.{geometry}.v4.{types} {}, {operand}", when(guard), braces(&texel));
        image.format.complete(&texel)
    }
}

fn sampler<'a>(image: &Image<'a>) -> Result<(&'a str, Sampling)> {
    let sampler = image.sampler.filter(|_| image.backing != Backing::Typed);
    sampler.ok_or_else(|| malformed(format!("`{}` is sampled without a sampler", image.name)))
}
