//! Texture and surface instructions.

use spg_ptx::analysis::surface_contents;
use spg_ptx::{Operand, Type};

use super::decoder::{Decoder, invalid, unsupported};
use super::memory::ACCESS;
use crate::Result;
use crate::program::{Boundary, Effect, Geometry, ImageOperand, Sample, SurfaceAccess};
use crate::registers::{Reg, ZERO};

impl Decoder<'_> {
    fn geometry(&mut self) -> Result<Geometry> {
        Ok(match self.modifiers.require(&["1d", "2d", "3d", "a1d", "a2d"])? {
            "1d" => Geometry::D1,
            "2d" => Geometry::D2,
            "3d" => Geometry::D3,
            "a1d" => Geometry::Layered1D,
            _ => Geometry::Layered2D,
        })
    }

    fn image(&mut self, index: usize, geometry: Geometry, ty: Type) -> Result<ImageOperand> {
        let Operand::Image(parts) = self.operand(index)? else {
            return Err(invalid("it needs a handle and coordinates"));
        };
        let [handle @ Operand::Register(_), given] = &parts[..] else { return Err(unsupported()) };
        // The axis of each coordinate as PTX orders them, with the layer first.
        let (axes, is_layered): (&[usize], _) = match geometry {
            Geometry::Linear | Geometry::D1 => (&[0], false),
            Geometry::D2 => (&[0, 1], false),
            Geometry::D3 => (&[0, 1, 2], false),
            Geometry::Layered1D => (&[2, 0], true),
            Geometry::Layered2D => (&[2, 0, 1], true),
        };
        let given = given.elements().get(..axes.len()).ok_or_else(|| invalid("it has too few coordinates"))?;
        let mut coordinates = [ZERO; 3];
        for (&axis, operand) in axes.iter().zip(given) {
            coordinates[axis] = self.read(operand, if is_layered && axis == 2 { Type::U32 } else { ty })?.low;
        }
        Ok(ImageOperand { handle: self.read(handle, Type::U64)?, geometry, coordinates })
    }

    pub(super) fn sample(&mut self, gathers: bool) -> Result<()> {
        let channel = if gathers { "rgba".find(self.modifiers.require(&["r", "g", "b", "a"])?) } else { None };
        // An array has one level, so the level of detail and the gradients choose nothing.
        let operands = match self.modifiers.one_of(&["base", "level", "grad"]) {
            Some("level") => 3,
            Some("grad") => 4,
            _ => 2,
        };
        let (geometry, result, coordinate) = (self.geometry()?, self.modifiers.ty()?, self.modifiers.ty()?);
        let geometry = match (geometry, coordinate) {
            (Geometry::D1, Type::S32) => Geometry::Linear,
            (_, Type::F32) => geometry,
            (_, Type::S32) if !gathers => geometry,
            _ => return Err(unsupported()),
        };
        let image = self.image(1, geometry, coordinate)?;
        let Operand::Vector(targets) = self.operand(0)? else { return Err(unsupported()) };
        if self.modifiers.vector() != 4
            || targets.len() != 4
            || result.size() != 4
            || self.current().operands.len() != operands
        {
            return Err(unsupported());
        }
        let mut dests = [Reg::SINK; 4];
        for (dest, target) in dests.iter_mut().zip(targets) {
            if target.register().is_none_or(|id| self.registers.usage[id.index()].mentions > 1) {
                *dest = self.write(target)?;
            }
        }
        self.effect(
            Effect::Sample(Sample { image, dests, gather: channel, is_fetch: coordinate == Type::S32 }),
            2 * ACCESS,
        )
    }

    pub(super) fn surface(&mut self, stores: bool) -> Result<()> {
        self.modifiers.require(&["b"])?;
        let strength = self.strength();
        let boundary = match self.modifiers.require(&["trap", "clamp", "zero"])? {
            "trap" => Boundary::Trap,
            "clamp" => Boundary::Clamp,
            _ => Boundary::Zero,
        };
        let geometry = self.geometry()?;
        let image = self.image(usize::from(!stores), geometry, Type::S32)?;
        let payload = self.payload(usize::from(stores), !stores)?;
        let weight = payload.weight(ACCESS);
        let contents = surface_contents(&self.module.ptx, self.function, self.current());
        let access = SurfaceAccess { image, boundary, payload, strength, contents };
        self.effect(if stores { Effect::SurfaceStore(access) } else { Effect::SurfaceLoad(access) }, weight)
    }
}
