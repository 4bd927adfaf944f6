//! Textures and typed buffers. Past the edge of either, a read gives zero and a write does nothing.

use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op, Word};
use spg_abi::Scalar::{Half, Uchar, Uint, Uint64, Ushort};
use spg_abi::{Backing, Sampling};

use super::Bound;
use super::memory::{Guard, both, when};
use super::parameters::Parameter;
use super::pointers::{Memory, Space, as_index};
use super::texels::Format;
use super::translator::{Item, Translator, Values, assign, wrong_types};
use super::value::{Like, Value};
use super::writer::{braces, emit};
use crate::error::{Error, Result, malformed};
use crate::index::Operands;
use crate::layout::{Kind, SAMPLER_SHIFT};

/// The bits of a handle that hold the image's binding.
const IMAGE_BITS: u32 = (1 << SAMPLER_SHIFT) - 1;

/// One binding, and the sampler that it is used with.
pub(super) struct Image<'a> {
    pub(super) name: &'a str,
    pub(super) slot: usize,
    pub(super) backing: Backing,
    pub(super) format: Format,
    pub(super) sampler: Option<(&'a str, Sampling)>,
    is_writable: bool,
    is_coherent: bool,
}

impl Image<'_> {
    /// The number of its coordinates, a layer included.
    pub(super) fn axes(&self) -> usize {
        self.backing.axes().unwrap_or(1)
    }

    pub(super) fn is_layered(&self) -> bool {
        matches!(self.backing, Backing::Layered1D | Backing::Layered2D)
    }

    /// PTX's name for its rank, and the operand for a handle with these coordinates.
    pub(super) fn operand(&self, handle: Value<'_>, at: &[Value<'_>]) -> (&'static str, String) {
        let mut at: Values = at.iter().map(|it| it.in_register()).collect();
        at.rotate_right(self.is_layered().into());
        at.extend(at.get(2).copied());
        let geometry = match self.backing {
            Backing::Tex1D => "1d",
            Backing::Tex3D => "3d",
            Backing::Layered1D => "a1d",
            Backing::Layered2D => "a2d",
            _ => "2d",
        };
        (geometry, format!("[{handle}, {}]", braces(&at)))
    }
}

impl<'a> Translator<'a> {
    pub(super) fn image_operation(&mut self, it: &Instruction) -> Result<Values<'a>> {
        let handle = self.scalar(it, 0)?;
        match it.op() {
            Op::SampledImage => return Ok(vec![handle | self.scalar(it, 1)?]),
            Op::Image => return Ok(vec![handle & i64::from(IMAGE_BITS)]),
            _ => {}
        }
        self.each_image(it, it.id(0)?, handle, |this, image| match it.op() {
            Op::ImageQuerySize | Op::ImageQuerySizeLod => Ok(this.sides(image)),
            Op::ImageQueryLevels => Ok(vec![this.out.uint(1)]),
            Op::ImageSampleExplicitLod => this.sample(it, image),
            Op::ImageGather => this.gather(it, image),
            Op::ImageFetch | Op::ImageRead if !image.is_writable && image.backing != Backing::Typed => {
                this.fetch(it, image)
            }
            Op::ImageFetch | Op::ImageRead => this.read_texel(it, image),
            Op::ImageWrite if image.is_writable => this.write_texel(it, image).map(|()| Vec::new()),
            _ => {
                let cause = format!("it uses Op{}, which is not supported", it.class.opname);
                Err(Error::Unsupported(cause, "read with `Load` or `SampleLevel`"))
            }
        })
    }

    pub(super) fn texel_pointer(&mut self, it: &Instruction) -> Result<()> {
        let handle = *self.load(&self.pointer(it.id(0)?)?)?.first().ok_or_else(|| wrong_types(it))?;
        self.define_item(it, Item::Texel(it.id(0)?, handle, self.operand(it, 1)?));
        Ok(())
    }

    pub(super) fn texel_atomic(
        &mut self,
        it: &Instruction,
        id: Word,
        handle: Value<'a>,
        at: &[Value<'a>],
    ) -> Result<Values<'a>> {
        let (scalar, _) = self.index.numeric(self.index.pointee(it.id(0)?)?.1)?;
        self.each_image(it, id, handle, |this, image| {
            if !image.format.is_word() || !image.is_writable {
                let cause =
                    format!("it uses atomics on `{}`, which need elements of `uint`, `int` or `float`", image.name);
                return Err(Error::Unsupported(cause, "bind one of those"));
            }
            if image.backing != Backing::Typed {
                this.found.atomic_textures.insert(image.slot);
            }
            let (at, guard) = this.within(it, image, at)?;
            let memory = this.texel_in_memory(image, &at);
            Ok(vec![this.update(it, 0, &memory, this.out.variable(scalar), guard, None)?])
        })
    }

    /// Does something to the image that a handle stands for, which may be one of several.
    fn each_image(
        &mut self,
        it: &Instruction,
        id: Word,
        handle: Value<'a>,
        action: impl Fn(&mut Self, &Image<'a>) -> Result<Values<'a>>,
    ) -> Result<Values<'a>> {
        let types = self.result(it)?;
        let has_sampler = matches!(it.op(), Op::ImageSampleExplicitLod | Op::ImageGather);
        let act = |this: &mut Self, number: u32| -> Result<Values<'a>> {
            let values = action(this, &this.image(number, has_sampler)?)?;
            Ok(values.into_iter().zip(&types).map(|(value, &ty)| value.like(this.out.constant(ty, 0))).collect())
        };
        if let Some(known) = handle.bits() {
            return act(self, known as u32);
        }
        let (numbers, done) = (self.handles.values(id)?, self.out.label());
        let result: Values = types.iter().map(|&ty| self.out.constant(ty, 0).copy()).collect();
        // One that cannot be used so may never be meant.
        let mut misuses = Vec::new();
        for &number in &numbers {
            self.count_instruction()?;
            let next = self.out.label();
            emit!(self.out, "@{} bra {next}", handle.compare("ne", i64::from(number)));
            act(self, number).map_or_else(|misuse| misuses.push(misuse), |values| assign(&result, &values));
            emit!(self.out, "bra {done}");
            self.out.place(next);
        }
        self.out.place(done);
        misuses.pop().filter(|_| misuses.len() + 1 == numbers.len()).map_or(Ok(result), Err)
    }

    fn image(&self, number: u32, has_sampler: bool) -> Result<Image<'a>> {
        let (layout, binding) = (&self.shader.layout, (number & IMAGE_BITS) as usize);
        let slot = self.slot(binding)?;
        let name = self.shader.slots[slot].path.as_str();
        let Kind::Image { backing, storage, read } = layout.bindings[binding].kind else {
            return Err(malformed(format!("`{name}` is used as a texture")));
        };
        let format = match self.variant.bound[slot] {
            Bound::Texels(given, dtype) if given == backing => Format::new(dtype, read).ok_or_else(|| {
                let cause = format!("`{name}` holds `{dtype}`, which the shader cannot read as it declares");
                Error::Unsupported(cause, "bind floats for floats, and integers for integers")
            })?,
            _ => return Err(Error::Unsupported(format!("`{name}` needs a {backing}"), "bind one")),
        };
        let sampler = has_sampler.then(|| self.slot((number >> SAMPLER_SHIFT) as usize)).transpose()?;
        let sampler = sampler.and_then(|slot| match self.variant.bound[slot] {
            Bound::Sampler(sampling) => Some((self.shader.slots[slot].path.as_str(), sampling)),
            _ => None,
        });
        let mut variables = layout.placed.iter().filter(|(_, placed)| placed.bindings.contains(&binding));
        let is_coherent = variables.any(|(&id, _)| self.index.has((id, None), Decoration::Coherent));
        Ok(Image { name, slot, backing, format, sampler, is_writable: storage, is_coherent })
    }

    pub(super) fn sides(&mut self, image: &Image<'_>) -> Values<'a> {
        (0..image.axes()).map(|axis| self.side(image, axis)).collect()
    }

    pub(super) fn side(&mut self, &Image { slot, backing, .. }: &Image<'_>, axis: usize) -> Value<'a> {
        self.parameters.get(if backing == Backing::Typed {
            Parameter::Count { slot }
        } else {
            Parameter::Side { slot, axis }
        })
    }

    /// The coordinates of a texel, and whether the image has it.
    fn within(&mut self, it: &Instruction, image: &Image<'_>, at: &[Value<'a>]) -> Result<(Values<'a>, Guard<'a>)> {
        let at = at.get(..image.axes()).ok_or_else(|| wrong_types(it))?;
        let at: Values = at.iter().map(|&given| as_index(given).unsigned()).collect();
        let guard =
            at.iter().zip(self.sides(image)).fold(None, |guard, (at, side)| both(guard, at.compare("lt", side)));
        Ok((at, guard))
    }

    fn is_in_memory(&self, image: &Image<'_>) -> bool {
        image.backing == Backing::Typed || self.known.atomic_textures.contains(&image.slot)
    }

    fn texel_in_memory(&mut self, image: &Image<'_>, at: &[Value<'a>]) -> Memory<'a> {
        let slot = image.slot;
        let space = match self.parameters.writes(slot) {
            true if image.is_coherent => Space::Coherent,
            true => Space::Buffer,
            false => Space::Table,
        };
        if image.backing == Backing::Typed {
            let mut memory = Memory::new(space, Some(self.parameters.buffer(slot)));
            memory.advance(at[0], image.format.bytes() as u64);
            return memory;
        }
        let sides = self.sides(image);
        let steps = at.iter().zip(sides).rev().map(|(at, side)| (at.convert(Uint64), side));
        let index = steps.fold(self.out.constant(Uint64, 0), |outer, (at, side)| outer.mul_add(side, at));
        let start = self.parameters.get(Parameter::StandIn { slot });
        Memory::new(space, Some(index.mul_add(image.format.bytes() as i64, start)))
    }

    fn read_texel(&mut self, it: &Instruction, image: &Image<'_>) -> Result<Values<'a>> {
        let (at, guard) = self.within(it, image, &self.operand(it, 1)?)?;
        let parts: Values = self.parts(image).into_iter().map(|ty| self.out.constant(ty, 0).copy()).collect();
        self.move_texel(image, &at, &parts, false, guard);
        let words: Values = parts.into_iter().map(|part| part.unsigned().widen()).collect();
        let mut texel = image.format.decode(&words);
        // Past the end of a typed buffer, an alpha that the format lacks is zero too.
        if let (Backing::Typed, Some(is_within), Some(_)) = (image.backing, guard, texel[3].bits()) {
            texel[3] = is_within.select(texel[3], 0);
        }
        Ok(texel)
    }

    fn write_texel(&mut self, it: &Instruction, image: &Image<'_>) -> Result<()> {
        let (at, guard) = self.within(it, image, &self.operand(it, 1)?)?;
        let given = Some(self.operand(it, 2)?).filter(|given| !given.is_empty()).ok_or_else(|| wrong_types(it))?;
        let narrow =
            |(word, ty): (Value<'a>, _)| if ty == Half { word.convert(Ushort).cast(ty) } else { word.in_register() };
        let parts: Values = image.format.encode(&given).into_iter().zip(self.parts(image)).map(narrow).collect();
        self.move_texel(image, &at, &parts, true, guard);
        Ok(())
    }

    /// The types of the registers that a texel moves in. A surface takes fewer than 32 bits in a half's register.
    fn parts(&self, image: &Image<'_>) -> Vec<spg_abi::Scalar> {
        match (image.format.bytes(), self.is_in_memory(image)) {
            (1 | 2, false) => vec![Half],
            (1, true) => vec![Uchar],
            (2, true) => vec![Ushort],
            (bytes, _) => vec![Uint; bytes / 4],
        }
    }

    fn move_texel(&mut self, image: &Image<'_>, at: &[Value<'a>], parts: &[Value<'a>], writes: bool, guard: Guard<'a>) {
        if self.is_in_memory(image) {
            let scalars: Vec<_> = self.parts(image).into_iter().zip((0..).step_by(4)).collect();
            let memory = self.texel_in_memory(image, at);
            return self.transfer(&memory, &scalars, parts, writes, guard);
        }
        let bytes = image.format.bytes();
        let at = [&[at[0] * bytes as i64], &at[1..]].concat();
        let (geometry, operand) = image.operand(self.parameters.get(Parameter::Surface { slot: image.slot }), &at);
        let ty = ["b8", "b16", "b32", "v2.b32", "v4.b32"][bytes.ilog2() as usize];
        let (when, cache, data) = (when(guard), if image.is_coherent { ".cg" } else { "" }, braces(parts));
        match writes {
            true => emit!(self.out, "{when}sust.b.{geometry}{cache}.{ty}.zero {operand}, {data}"),
            false => emit!(self.out, "{when}suld.b.{geometry}{cache}.{ty}.zero {data}, {operand}"),
        }
    }
}
