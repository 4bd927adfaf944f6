//! Barriers, fences, and the operations that a warp does together.

use spg_ptx::Type;

use super::decoder::{Decoder, unsupported};
use super::emit::SCALAR;
use super::memory::is_ordering;
use crate::Result;
use crate::program::{Action, Barrier, BarrierKind, Collective, Effect, Exchange};
use crate::registers::{Reg, Registers};

impl Decoder<'_> {
    pub(super) fn fence(&mut self) -> Result<()> {
        self.modifiers.ignore(is_ordering);
        let scope = self.modifiers.require(&["cta", "gl", "gpu", "sys"])?;
        self.effect(Effect::Fence { crosses_blocks: scope != "cta" }, 1)
    }

    /// A release is a fence and then the access, as far as the search for races goes.
    pub(super) fn fence_if_releasing(&mut self) -> Result<()> {
        if self.current().has("release") || self.current().has("acq_rel") {
            self.effect(Effect::Fence { crosses_blocks: !self.current().has("cta") }, 0)
        } else {
            Ok(())
        }
    }

    pub(super) fn barrier(&mut self, always_aligned: bool) -> Result<()> {
        if self.modifiers.take("warp") {
            return self.collective("bar");
        }
        self.modifiers.ignore(|word| matches!(word, "cta" | "u32" | "pred"));
        let aligned = self.modifiers.take("aligned") || always_aligned;
        let kind = match (
            self.modifiers.require(&["sync", "arrive", "red"])?,
            self.modifiers.one_of(&["popc", "and", "or"]),
        ) {
            ("sync", None) => BarrierKind::Sync,
            ("arrive", None) => BarrierKind::Arrive,
            ("red", Some("popc")) => BarrierKind::Count,
            ("red", Some("and")) => BarrierKind::All,
            ("red", Some("or")) => BarrierKind::Any,
            _ => return Err(unsupported()),
        };
        self.modifiers.finish()?;
        let (count, reduces) =
            (self.current().operands.len(), !matches!(kind, BarrierKind::Sync | BarrierKind::Arrive));
        let first = usize::from(reduces);
        let id = self.source(first, Type::U32)?;
        let threads = (count > 1 + 2 * first).then(|| self.source(first + 1, Type::U32)).transpose()?;
        let (vote, dest) =
            if reduces { (self.source(count - 1, Type::Pred)?, self.dest(0)?) } else { (Reg::ZERO, Reg::SINK) };
        self.emit(Action::Barrier(Box::new(Barrier { kind, id, threads, aligned, vote, dest })), SCALAR);
        Ok(())
    }

    pub(super) fn collective(&mut self, opcode: &str) -> Result<()> {
        let ty = if matches!(opcode, "bar" | "elect") { Type::B32 } else { self.modifiers.ty()? };
        if opcode == "activemask" {
            let dest = self.dest(0)?;
            let run = move |registers: &mut Registers| registers.set_row(dest.low, &[registers.active; _]);
            self.compute(dest, [Reg::ZERO; 4], Box::new(run), 0);
            return Ok(());
        }
        self.modifiers.require(&["sync"])?;
        let signed = ty.is_signed();
        let (kind, types): (_, &[Type]) = match (opcode, self.modifiers.take_with(Some)) {
            ("bar", None) => (Exchange::Sync, &[]),
            ("elect", None) => (Exchange::Elect, &[]),
            ("shfl", Some("up")) => (Exchange::ShuffleUp, &[ty; 3]),
            ("shfl", Some("down")) => (Exchange::ShuffleDown, &[ty; 3]),
            ("shfl", Some("bfly")) => (Exchange::ShuffleXor, &[ty; 3]),
            ("shfl", Some("idx")) => (Exchange::ShuffleIndex, &[ty; 3]),
            ("vote", Some("all")) => (Exchange::All, &[Type::Pred]),
            ("vote", Some("any")) => (Exchange::Any, &[Type::Pred]),
            ("vote", Some("uni")) => (Exchange::Uniform, &[Type::Pred]),
            ("vote", Some("ballot")) => (Exchange::Ballot, &[Type::Pred]),
            ("match", Some("any")) => (Exchange::MatchAny, &[ty]),
            ("match", Some("all")) => (Exchange::MatchAll, &[ty]),
            ("redux", _) if ty.is_float() => return Err(unsupported()),
            ("redux", Some("add")) => (Exchange::Add, &[ty]),
            ("redux", Some("min")) => (Exchange::Min { signed }, &[ty]),
            ("redux", Some("max")) => (Exchange::Max { signed }, &[ty]),
            ("redux", Some("and")) => (Exchange::And, &[ty]),
            ("redux", Some("or")) => (Exchange::Or, &[ty]),
            ("redux", Some("xor")) => (Exchange::Xor, &[ty]),
            _ => return Err(unsupported()),
        };
        let mut sources = [Reg::ZERO; 3];
        for (index, &ty) in types.iter().enumerate() {
            sources[index] = self.source(index + 1, ty)?;
        }
        let members = self.source(if kind == Exchange::Sync { 0 } else { types.len() + 1 }, Type::B32)?;
        let [dest, predicate] = if kind == Exchange::Sync { [Reg::SINK; 2] } else { self.dest_pair()? };
        self.emit(Action::Collective(Box::new(Collective { kind, members, sources, dest, predicate })), SCALAR);
        Ok(())
    }
}
