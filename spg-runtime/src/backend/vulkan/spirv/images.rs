//! Accesses to textures and typed buffers, adapted to how each binding is held.
//!
//! | the shader's view | what is bound | what changes |
//! |---|---|---|
//! | a typed buffer | a 2D image, [`TYPED_ROW`] texels wide | the index is checked and split; the size is the true length |
//! | a layered 1D texture | a layered 2D one, one texel high | coordinates gain a y; the size loses one |
//! | integer texels | RGBA8 unorm | texels are scaled by 255 |
//! | a sampler that counts texels | a normalised one | coordinates are divided by the size |

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Dim, GlslStd450Op, ImageFormat, ImageOperands, Op, StorageClass, Word};
use spg_abi::{Class, Filter, Rank, Sampling};

use super::super::format::TYPED_ROW;
use super::bindings::{SAMPLER_SHIFT, is_atomic};
use super::emit::{Emitter, Value, ids};
use super::index::Operands;
use super::rewrite::Context;
use super::{Bound, Dimension, Kind, Result, Texels, malformed};

const LAYERED_1D: Dimension = Dimension::Texture(Rank::Layered1D);

/// One binding, as the shader declares it and as the device holds it.
#[derive(Clone, Copy)]
struct Image<'a> {
    name: &'a str,
    binding: usize,
    variable: Word,
    ty: Word,
    dimension: Dimension,
    storage: bool,
    read: Class,
    held: Texels,
}

impl Context<'_> {
    pub(super) fn declare_image_type(&self, binding: usize, out: &mut Emitter) -> Result<Word> {
        let image = self.image(binding)?;
        let (dim, layered) = match image.dimension {
            Dimension::Texture(Rank::Tex1D) => (Dim::Dim1D, false),
            Dimension::Texture(Rank::Tex3D) => (Dim::Dim3D, false),
            Dimension::Texture(Rank::Layered1D | Rank::Layered2D) => (Dim::Dim2D, true),
            Dimension::Texture(Rank::Tex2D | Rank::Linear) | Dimension::TypedBuffer => (Dim::Dim2D, false),
        };
        let (usage, format) = if image.storage { (2, image.held.format) } else { (1, ImageFormat::Unknown) };
        let mut operands = vec![Operand::IdRef(out.numeric(image.held.class, 1)), dim.into()];
        operands.extend([0, u32::from(layered), 0, usage].map(Operand::from));
        operands.push(format.into());
        Ok(out.declare(Op::TypeImage, None, operands))
    }

    pub(super) fn uses_image(&self, instruction: &Instruction) -> Result<bool> {
        Ok(instruction.class.opname.starts_with("Image") || self.texel_pointer(instruction)?.is_some())
    }

    pub(super) fn rewrite_image_access(&self, access: &Instruction, out: &mut Emitter) -> Result<Instruction> {
        let pointer = self.texel_pointer(access)?;
        let values = self.handles.values(pointer.unwrap_or(access).id(0)?)?;
        out.begin(access);
        let uint = out.numeric(Class::Unsigned, 1);
        let handle = out.parameter(access.id(0)?, uint);
        // Where the handle may be several things, one that cannot be used so may never be meant.
        let mut faults = Vec::new();
        out.switch(handle, &values, |out, value| {
            let image = self.image((value & ((1 << SAMPLER_SHIFT) - 1)) as usize)?;
            let sampler = (value >> SAMPLER_SHIFT) as usize;
            if let Some(fault) = self.misuse(access, image, sampler) {
                faults.push(fault);
                return Ok(());
            }
            match (access.class.opcode, pointer) {
                (_, Some(pointer)) => {
                    self.at_texel(image, pointer.id(1)?, out, |out, at| self.atomic(access, image, at, out))
                }
                (Op::ImageRead | Op::ImageFetch | Op::ImageWrite, _) => {
                    self.at_texel(image, access.id(1)?, out, |out, at| self.transfer(access, image, at, out))
                }
                (Op::ImageSampleExplicitLod | Op::ImageGather, _) => self.sample(access, image, sampler, out),
                (Op::ImageQuerySize | Op::ImageQuerySizeLod, _) => {
                    let size = self.size(image, out);
                    out.give_value(size, self.index)
                }
                (Op::ImageQueryLevels, _) => {
                    let levels = out.uint(1);
                    out.give_value(levels, self.index)
                }
                _ => Err(format!(
                    "it uses Op{}, which is not supported; read with `Load` or `SampleLevel`",
                    access.class.opname
                )),
            }
        })?;
        if faults.len() == values.len()
            && let Some(fault) = faults.pop()
        {
            return Err(fault);
        }
        Ok(out.end(access))
    }

    fn image(&self, binding: usize) -> Result<Image<'_>> {
        let declared = &self.shader.bindings[binding];
        let (Kind::Image { dimension, storage, read }, Some(&Bound::Image(held))) =
            (declared.kind, self.bound.get(binding))
        else {
            return Err(malformed(format!("`{}` is used as a texture", declared.name)));
        };
        let (variable, ty) = self.resources.get(binding).copied().unwrap_or_default();
        Ok(Image { name: &declared.name, binding, variable, ty, dimension, storage, read, held })
    }

    /// The `OpImageTexelPointer` that an atomic works on, if it works on a texel.
    fn texel_pointer(&self, instruction: &Instruction) -> Result<Option<&Instruction>> {
        if !is_atomic(instruction) {
            return Ok(None);
        }
        let pointer = self.index.definition(instruction.id(0)?)?;
        Ok((pointer.class.opcode == Op::ImageTexelPointer).then_some(pointer))
    }

    /// Why a correct shader cannot do this with what is bound.
    fn misuse(&self, access: &Instruction, image: Image<'_>, sampler: usize) -> Option<String> {
        let name = image.name;
        let is_linear =
            matches!(self.bound.get(sampler), Some(Bound::Sampler(Sampling { filter: Filter::Linear, .. })));
        if access.class.opcode == Op::ImageSampleExplicitLod && is_linear {
            let obstacle = match (image.read, image.held.is_filterable) {
                (Class::Float, true) => return None,
                (Class::Float, false) => "holds `float`, which needs the feature FLOAT32_FILTERABLE; hold `half`",
                _ => "is read as integers; sample by point, or read floats",
            };
            return Some(format!("`{}` filters linearly, but `{name}` {obstacle}", self.shader.bindings[sampler].name));
        }
        let is_word = matches!(image.held.format, ImageFormat::R32ui | ImageFormat::R32i | ImageFormat::R32f);
        (is_atomic(access) && !is_word)
            .then(|| format!("it uses atomics on `{name}`, which need elements of `uint`, `int` or `float`"))
    }

    /// Writes `access` with the coordinates of a texel in the bound image.
    fn at_texel(
        &self,
        image: Image<'_>,
        coordinates: Word,
        out: &mut Emitter,
        access: impl FnOnce(&mut Emitter, Value) -> Result<()>,
    ) -> Result<()> {
        let given = out.import_value(coordinates, self.index)?;
        match image.dimension {
            Dimension::TypedBuffer => {
                let (index, length) = (out.bitcast(given, Class::Unsigned), self.length(image.binding, out));
                out.if_below(index, length, |out| {
                    let row = out.uint(TYPED_ROW);
                    let lanes = [Op::UMod, Op::UDiv].map(|op| out.apply(op, Class::Unsigned, &[index, row]));
                    let at = out.join(&lanes);
                    access(out, at)
                })
            }
            LAYERED_1D => {
                let mut lanes = out.split(given);
                lanes.insert(1, out.constant(given.class, 0));
                let at = out.join(&lanes);
                access(out, at)
            }
            Dimension::Texture(_) => access(out, given),
        }
    }

    /// Reads or writes one texel.
    fn transfer(&self, access: &Instruction, image: Image<'_>, at: Value, out: &mut Emitter) -> Result<()> {
        let loaded = out.expression(Op::Load, image.ty, ids([image.variable]));
        let mut operands = ids([loaded, at.id]);
        if access.class.opcode == Op::ImageWrite {
            let texel = out.import_value(access.id(2)?, self.index)?;
            let texel = out.with_lanes(texel, 4);
            operands.push(Operand::IdRef(to_held(texel, image, out).id));
            operands.extend(self.options(access, 3, image, out)?);
            out.statement(Op::ImageWrite, operands);
            return Ok(());
        }
        operands.extend(self.options(access, 2, image, out)?);
        let texel = out.value(access.class.opcode, image.held.class, 4, operands);
        let texel = from_held(texel, image, out);
        out.give_value(texel, self.index)
    }

    fn atomic(&self, access: &Instruction, image: Image<'_>, at: Value, out: &mut Emitter) -> Result<()> {
        let class = image.held.class;
        let (texel, sample) = (out.numeric(class, 1), out.uint(0));
        let pointer = out.pointer(StorageClass::Image, texel);
        let mut operands =
            ids([out.expression(Op::ImageTexelPointer, pointer, ids([image.variable, at.id, sample.id]))]);
        for operand in &access.operands[1..] {
            operands.push(match *operand {
                Operand::IdRef(value) => {
                    let value = out.import_value(value, self.index)?;
                    Operand::IdRef(out.bitcast(value, class).id)
                }
                ref scope => scope.clone(),
            });
        }
        if access.result_type.is_none() {
            out.statement(access.class.opcode, operands);
            return Ok(());
        }
        let before = out.value(access.class.opcode, class, 1, operands);
        out.give_value(before, self.index)
    }

    fn sample(&self, access: &Instruction, image: Image<'_>, sampler: usize, out: &mut Emitter) -> Result<()> {
        let Some(&Bound::Sampler(sampling)) = self.bound.get(sampler) else {
            return Err(malformed(format!("`{}` is sampled without a sampler", image.name)));
        };
        let is_gather = access.class.opcode == Op::ImageGather;
        let given = out.import_value(access.id(1)?, self.index)?;
        let mut lanes = out.split(given);
        if !sampling.normalized {
            let size = self.size(image, out);
            let size = out.apply(Op::ConvertUToF, Class::Float, &[size]);
            let mut sides = out.split(size);
            if matches!(image.dimension, Dimension::Texture(Rank::Layered1D | Rank::Layered2D)) {
                sides.pop();
            }
            for (lane, side) in lanes.iter_mut().zip(sides) {
                // Away from the edges between texels, where the division's rounding could pick the neighbour.
                let steady = match (is_gather, sampling.filter) {
                    (true, _) => snap(*lane, 0.5, out),
                    (false, Filter::Point) => snap(*lane, 0.0, out),
                    (false, Filter::Linear) => *lane,
                };
                *lane = out.apply(Op::FDiv, Class::Float, &[steady, side]);
            }
        }
        if image.dimension == LAYERED_1D {
            lanes.insert(1, out.float(0.5));
        }
        let at = out.join(&lanes);

        let (sampler, sampler_type) = self.resources[sampler];
        let parts = [(image.ty, image.variable), (sampler_type, sampler)]
            .map(|(ty, it)| out.expression(Op::Load, ty, ids([it])));
        let sampled_type = out.declare(Op::TypeSampledImage, None, ids([image.ty]));
        let mut operands = ids([out.expression(Op::SampledImage, sampled_type, ids(parts)), at.id]);
        if is_gather {
            operands.push(Operand::IdRef(out.import(access.id(2)?, self.index)?));
        }
        operands.extend(self.options(access, operands.len(), image, out)?);
        let texel = out.value(access.class.opcode, image.held.class, 4, operands);
        let texel = from_held(texel, image, out);
        out.give_value(texel, self.index)
    }

    /// The size that the shader expects.
    fn size(&self, image: Image<'_>, out: &mut Emitter) -> Value {
        let lanes = match image.dimension {
            Dimension::TypedBuffer => return self.length(image.binding, out),
            Dimension::Texture(Rank::Tex1D) => 1,
            Dimension::Texture(Rank::Tex2D | Rank::Linear) => 2,
            Dimension::Texture(Rank::Tex3D | Rank::Layered1D | Rank::Layered2D) => 3,
        };
        let loaded = out.expression(Op::Load, image.ty, ids([image.variable]));
        let level = out.uint(0);
        let size = match image.storage {
            true => out.value(Op::ImageQuerySize, Class::Unsigned, lanes, ids([loaded])),
            false => out.value(Op::ImageQuerySizeLod, Class::Unsigned, lanes, ids([loaded, level.id])),
        };
        if image.dimension != LAYERED_1D {
            return size;
        }
        let sides = out.split(size);
        out.join(&[sides[0], sides[2]])
    }

    /// An access's optional operands, which start at `first`.
    fn options(&self, access: &Instruction, first: usize, image: Image<'_>, out: &mut Emitter) -> Result<Vec<Operand>> {
        let Some(&Operand::ImageOperands(mask)) = access.operands.get(first) else { return Ok(Vec::new()) };
        // The format says how to extend a texel, and it may not be the one that the compiler assumed.
        let mask = mask - ImageOperands::SIGN_EXTEND - ImageOperands::ZERO_EXTEND;
        let mut operands = access.operands[first..].to_vec();
        operands[0] = mask.into();
        let offsets = ImageOperands::CONST_OFFSET | ImageOperands::OFFSET;
        let count = |of: ImageOperands| (mask & of).bits().count_ones() as usize;
        let first_vector = 1 + count(ImageOperands::BIAS | ImageOperands::LOD);
        let vectors = first_vector..first_vector + 2 * count(ImageOperands::GRAD) + count(offsets);
        for (position, operand) in operands.iter_mut().enumerate() {
            let Some(id) = operand.id_ref_any_mut() else { continue };
            if image.dimension != LAYERED_1D || !vectors.contains(&position) {
                *id = out.import(*id, self.index)?;
                continue;
            }
            let x = out.import_value(*id, self.index)?;
            *id = if x.id == *id {
                let (ty, y) = (out.numeric(x.class, 2), out.constant(x.class, 0));
                out.declare(Op::ConstantComposite, Some(ty), ids([x.id, y.id]))
            } else {
                out.with_lanes(x, 2).id
            };
        }
        Ok(operands)
    }
}

/// The middle of the unit interval that holds `x`, where the intervals start at whole numbers plus `start`.
fn snap(x: Value, start: f32, out: &mut Emitter) -> Value {
    let (start, middle) = (out.float(start), out.float(start + 0.5));
    let moved = out.apply(Op::FSub, Class::Float, &[x, start]);
    let whole = out.maths(GlslStd450Op::Floor, moved);
    out.apply(Op::FAdd, Class::Float, &[whole, middle])
}

fn scale(texel: Value, factor: f32, out: &mut Emitter) -> Value {
    let factor = out.float(factor);
    out.apply(Op::VectorTimesScalar, Class::Float, &[texel, factor])
}

fn from_held(texel: Value, image: Image<'_>, out: &mut Emitter) -> Value {
    if image.held.format != ImageFormat::Rgba8 || image.read == Class::Float {
        return texel;
    }
    let scaled = scale(texel, 255.0, out);
    let whole = out.maths(GlslStd450Op::RoundEven, scaled);
    out.apply(Op::ConvertFToU, Class::Unsigned, &[whole])
}

fn to_held(texel: Value, image: Image<'_>, out: &mut Emitter) -> Value {
    match (image.held.format, texel.class) {
        (ImageFormat::Rgba8, Class::Signed | Class::Unsigned) => {
            let convert = if texel.class == Class::Signed { Op::ConvertSToF } else { Op::ConvertUToF };
            let whole = out.apply(convert, Class::Float, &[texel]);
            scale(whole, 1.0 / 255.0, out)
        }
        _ => out.bitcast(texel, image.held.class),
    }
}
