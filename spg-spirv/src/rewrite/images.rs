//! Accesses to textures and typed buffers, adapted to how each binding is held.
//!
//! | the shader's view | what is bound | what changes |
//! |---|---|---|
//! | a typed buffer | a 2D image, [`TYPED_ROW`] texels wide | the index is checked and split; the size is the true length |
//! | a layered 1D texture | a layered 2D one, one texel high | coordinates gain a y; the size loses one |
//! | a writable image that it only reads | perhaps a sampled one | reads become fetches |
//! | integer texels | RGBA8 unorm | texels are scaled by 255 |
//! | a sampler that counts texels | a normalised one | coordinates are divided by the size |

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Dim, GlslStd450Op, ImageFormat, ImageOperands, Op, StorageClass, Word};
use spg_abi::{Backing, Class, Filter, Sampling};

use super::context::{Bound, Context, Texels};
use super::emit::{Emitter, Value, ids};
use crate::error::{Error, Result, malformed};
use crate::index::Operands;
use crate::layout::{Binding, Kind, SAMPLER_SHIFT};

/// wgpu has no typed buffers, so one is a 2D texture with rows of this many elements. Every device allows the width.
pub const TYPED_ROW: u32 = 8192;

/// The bits of a handle that hold the image's binding.
const IMAGE_BITS: u32 = (1 << SAMPLER_SHIFT) - 1;

pub(super) fn declare_type(binding: usize, context: &Context<'_>, out: &mut Emitter) -> Result<Word> {
    let image = Image::at(binding, context)?;
    let dim = match image.backing {
        Backing::Tex1D => Dim::Dim1D,
        Backing::Tex3D => Dim::Dim3D,
        _ => Dim::Dim2D,
    };
    let (usage, format) = if image.storage { (2, image.held.format) } else { (1, ImageFormat::Unknown) };
    let mut operands = vec![Operand::IdRef(out.numeric(image.held.class, 1)), dim.into()];
    operands.extend([0, u32::from(image.is_layered()), 0, usage].map(Operand::from));
    operands.push(format.into());
    Ok(out.declare(Op::TypeImage, None, operands))
}

/// What stands for an instruction in the new module, if it is about images.
pub(super) fn rewrite(old: &Instruction, context: &Context<'_>, out: &mut Emitter) -> Result<Option<Instruction>> {
    let uint = out.numeric(Class::Unsigned, 1);
    let with = |op, operands| Ok(Some(Instruction::new(op, Some(uint), old.result_id, operands)));
    let target = if old.is_atomic() { context.index.definition(old.id(0)?)? } else { old };
    match old.op() {
        Op::SampledImage => return with(Op::BitwiseOr, old.operands.clone()),
        Op::Image => return with(Op::BitwiseAnd, ids([old.id(0)?, out.uint(IMAGE_BITS).id])),
        // It now holds the image. The atomic that uses it addresses the texel.
        Op::ImageTexelPointer => return with(Op::Load, ids([old.id(0)?])),
        _ if old.is_atomic() && target.op() != Op::ImageTexelPointer => return Ok(None),
        _ if !target.class.opname.starts_with("Image") => return Ok(None),
        _ => {}
    }
    let values = context.handles.values(target.id(0)?)?;
    out.begin(old.result_type);
    let handle = out.parameter(old.id(0)?, uint);
    // Where the handle may be several things, one that cannot be used so may never be meant.
    let mut misuses = Vec::new();
    out.switch(handle, &values, |out, value| {
        let image = Image::at((value & IMAGE_BITS) as usize, context)?;
        let sampler = (value >> SAMPLER_SHIFT) as usize;
        if let Some(misuse) = image.misuse(old, sampler) {
            misuses.push(misuse);
            return Ok(());
        }
        let value = match old.op() {
            _ if old.is_atomic() => return image.at_texel(old, target.id(1)?, out),
            Op::ImageRead | Op::ImageFetch | Op::ImageWrite => return image.at_texel(old, old.id(1)?, out),
            Op::ImageSampleExplicitLod | Op::ImageGather => image.sample(old, sampler, out)?,
            Op::ImageQuerySize | Op::ImageQuerySizeLod => image.size(out),
            Op::ImageQueryLevels => out.uint(1),
            _ => {
                let cause = format!("it uses Op{}, which is not supported", old.class.opname);
                return Err(Error::Unsupported(cause, "read with `Load` or `SampleLevel`"));
            }
        };
        out.give_value(value)
    })?;
    match misuses.pop() {
        Some(misuse) if misuses.len() + 1 == values.len() => Err(misuse),
        _ => Ok(Some(out.end(old.result_id))),
    }
}

/// One binding, as the shader declares it and as the device holds it.
struct Image<'a> {
    context: &'a Context<'a>,
    name: &'a str,
    binding: usize,
    backing: Backing,
    storage: bool,
    read: Class,
    held: Texels,
}

impl<'a> Image<'a> {
    fn at(binding: usize, context: &'a Context<'a>) -> Result<Self> {
        let Binding { name, kind, .. } = &context.layout.bindings[binding];
        match (*kind, context.bound.get(binding)) {
            (Kind::Image { backing, read, .. }, Some(&Bound::Image { texels: held, storage })) => {
                Ok(Self { context, name, binding, backing, storage, read, held })
            }
            _ => Err(malformed(format!("`{name}` is used as a texture"))),
        }
    }

    fn is_layered(&self) -> bool {
        matches!(self.backing, Backing::Layered1D | Backing::Layered2D)
    }

    fn load(&self, binding: usize, out: &mut Emitter) -> Word {
        let (variable, ty) = self.context.resources[binding];
        out.expression(Op::Load, ty, ids([variable]))
    }

    /// Why a correct shader cannot do this with what is bound.
    fn misuse(&self, access: &Instruction, sampler: usize) -> Option<Error> {
        let name = self.name;
        let bound = self.context.bound.get(sampler);
        let is_linear = matches!(bound, Some(Bound::Sampler(Sampling { filter: Filter::Linear, .. })));
        if access.op() == Op::ImageSampleExplicitLod && is_linear {
            let (obstacle, help) = match (self.read, self.held.is_filterable) {
                (Class::Float, true) => return None,
                (Class::Float, false) => ("holds `float`, which needs the feature FLOAT32_FILTERABLE", "hold `half`"),
                _ => ("is read as integers", "sample by point, or read floats"),
            };
            let sampler = &self.context.layout.bindings[sampler].name;
            return Some(Error::Unsupported(format!("`{sampler}` filters linearly, but `{name}` {obstacle}"), help));
        }
        let is_word = matches!(self.held.format, ImageFormat::R32ui | ImageFormat::R32i | ImageFormat::R32f);
        let cause = || format!("it uses atomics on `{name}`, which need elements of `uint`, `int` or `float`");
        (access.is_atomic() && !is_word).then(|| Error::Unsupported(cause(), "bind one of those"))
    }

    /// Writes an access to the texel that the shader's coordinates mean.
    fn at_texel(&self, access: &Instruction, coordinates: Word, out: &mut Emitter) -> Result<()> {
        let write = |lanes: &[Value], out: &mut Emitter| {
            let at = out.join(lanes);
            if access.is_atomic() { self.atomic(access, at, out) } else { self.transfer(access, at, out) }
        };
        let given = out.import_value(coordinates)?;
        if self.backing == Backing::Typed {
            let index = out.bitcast(given, Class::Unsigned);
            let length = self.context.length(self.binding, out);
            return out.when(Op::ULessThan, [index, length], |out| {
                let row = out.uint(TYPED_ROW);
                write(&[Op::UMod, Op::UDiv].map(|op| out.apply(op, Class::Unsigned, &[index, row])), out)
            });
        }
        let mut lanes = out.split(given);
        if self.backing == Backing::Layered1D {
            lanes.insert(1, out.constant(given.class, 0));
        }
        // Mesa ignores the layer of a texture that has only one, so a layer past the last moves x past the edge too.
        if let (true, &[x, _, layer, ..]) = (self.is_layered(), &lanes[..]) {
            let (layer, size) = (out.bitcast(layer, Class::Unsigned), self.size(out));
            let sides = out.split(size);
            let exists = out.compare(Op::ULessThan, [layer, sides[sides.len() - 1]]);
            let edge = out.bitcast(sides[0], x.class);
            lanes[0] = out.value(Op::Select, x.class, 1, ids([exists, x.id, edge.id]));
        }
        write(&lanes, out)
    }

    /// Reads or writes one texel.
    fn transfer(&self, access: &Instruction, at: Value, out: &mut Emitter) -> Result<()> {
        let mut operands = ids([self.load(self.binding, out), at.id]);
        if access.op() != Op::ImageWrite {
            let texel = self.fetch(access, operands, out)?;
            return out.give_value(texel);
        }
        let texel = out.import_value(access.id(2)?)?;
        let mut texel = out.with_lanes(texel, 4);
        if self.held.format == ImageFormat::Rgba8 && texel.class != Class::Float {
            let convert = if texel.class == Class::Signed { Op::ConvertSToF } else { Op::ConvertUToF };
            texel = scale(out.apply(convert, Class::Float, &[texel]), 1.0 / 255.0, out);
        }
        operands.push(Operand::IdRef(out.bitcast(texel, self.held.class).id));
        operands.extend(self.options(access, 3, out)?);
        out.statement(Op::ImageWrite, operands);
        Ok(())
    }

    /// Reads or samples with these leading operands, and gives what the shader expects.
    fn fetch(&self, access: &Instruction, mut operands: Vec<Operand>, out: &mut Emitter) -> Result<Value> {
        let op = if access.op() == Op::ImageRead && !self.storage {
            operands.extend([ImageOperands::LOD.into(), Operand::IdRef(out.uint(0).id)]);
            Op::ImageFetch
        } else {
            operands.extend(self.options(access, operands.len(), out)?);
            access.op()
        };
        let texel = out.value(op, self.held.class, 4, operands);
        if self.held.format != ImageFormat::Rgba8 || self.read == Class::Float {
            return Ok(texel);
        }
        let scaled = scale(texel, 255.0, out);
        let whole = out.maths(GlslStd450Op::RoundEven, scaled);
        Ok(out.apply(Op::ConvertFToU, Class::Unsigned, &[whole]))
    }

    fn atomic(&self, access: &Instruction, at: Value, out: &mut Emitter) -> Result<()> {
        let class = self.held.class;
        let texel = out.numeric(class, 1);
        let pointer = out.pointer(StorageClass::Image, texel);
        let address = ids([self.context.resources[self.binding].0, at.id, out.uint(0).id]);
        let mut operands = access.operands.clone();
        operands[0] = Operand::IdRef(out.expression(Op::ImageTexelPointer, pointer, address));
        for operand in &mut operands[1..] {
            // Scopes and semantics are other kinds of operand.
            let Operand::IdRef(id) = operand else { continue };
            let value = out.import_value(*id)?;
            *id = out.bitcast(value, class).id;
        }
        let before = out.instruction(access.op(), access.result_type.map(|_| texel), operands);
        before.map_or(Ok(()), |id| out.give_value(Value { id, class, lanes: 1 }))
    }

    fn sample(&self, access: &Instruction, sampler: usize, out: &mut Emitter) -> Result<Value> {
        let Some(&Bound::Sampler(sampling)) = self.context.bound.get(sampler) else {
            return Err(malformed(format!("`{}` is sampled without a sampler", self.name)));
        };
        let is_gather = access.op() == Op::ImageGather;
        let given = out.import_value(access.id(1)?)?;
        let mut lanes = out.split(given);
        if !sampling.normalized {
            let size = self.size(out);
            let size = out.apply(Op::ConvertUToF, Class::Float, &[size]);
            let mut sides = out.split(size);
            sides.pop_if(|_| self.is_layered());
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
        if self.backing == Backing::Layered1D {
            lanes.insert(1, out.float(0.5));
        }
        let parts = ids([self.binding, sampler].map(|binding| self.load(binding, out)));
        let sampled_type = out.declare(Op::TypeSampledImage, None, ids([self.context.resources[self.binding].1]));
        let mut operands = ids([out.expression(Op::SampledImage, sampled_type, parts), out.join(&lanes).id]);
        if is_gather {
            operands.push(Operand::IdRef(out.import(access.id(2)?)?));
        }
        self.fetch(access, operands, out)
    }

    /// The size that the shader expects.
    fn size(&self, out: &mut Emitter) -> Value {
        let lanes = match self.backing {
            Backing::Typed => return self.context.length(self.binding, out),
            Backing::Tex1D => 1,
            Backing::Tex2D => 2,
            _ => 3,
        };
        let query = if self.storage { Op::ImageQuerySize } else { Op::ImageQuerySizeLod };
        let level = (!self.storage).then(|| out.uint(0).id);
        let operands = ids([self.load(self.binding, out)].into_iter().chain(level));
        let size = out.value(query, Class::Unsigned, lanes, operands);
        if self.backing != Backing::Layered1D {
            return size;
        }
        let sides = out.split(size);
        out.join(&[sides[0], sides[2]])
    }

    /// An access's optional operands, which start at `first`.
    fn options(&self, access: &Instruction, first: usize, out: &mut Emitter) -> Result<Vec<Operand>> {
        let Some(&Operand::ImageOperands(mask)) = access.operands.get(first) else { return Ok(Vec::new()) };
        // The format says how to extend a texel, and it may not be the one that the compiler assumed.
        let mask = mask - ImageOperands::SIGN_EXTEND - ImageOperands::ZERO_EXTEND;
        let mut operands = access.operands[first..].to_vec();
        operands[0] = mask.into();
        let count = |of: ImageOperands| (mask & of).bits().count_ones() as usize;
        let offsets = count(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET);
        let first_vector = 1 + count(ImageOperands::BIAS | ImageOperands::LOD);
        let vectors = first_vector..first_vector + 2 * count(ImageOperands::GRAD) + offsets;
        for (position, operand) in operands.iter_mut().enumerate() {
            let Some(id) = operand.id_ref_any_mut() else { continue };
            if self.backing != Backing::Layered1D || !vectors.contains(&position) {
                *id = out.import(*id)?;
                continue;
            }
            let x = out.import_value(*id)?;
            *id = if x.id == *id {
                let ty = out.numeric(x.class, 2);
                let y = out.constant(x.class, 0);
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
    let [start, middle] = [start, start + 0.5].map(|it| out.float(it));
    let moved = out.apply(Op::FSub, Class::Float, &[x, start]);
    let whole = out.maths(GlslStd450Op::Floor, moved);
    out.apply(Op::FAdd, Class::Float, &[whole, middle])
}

fn scale(texel: Value, factor: f32, out: &mut Emitter) -> Value {
    let factor = out.float(factor);
    out.apply(Op::VectorTimesScalar, Class::Float, &[texel, factor])
}
