//! Works out a kernel's [`Footprint`].
//!
//! The kernel is run once on terms in place of numbers. Where two ways join, a register becomes a choice between its
//! two values. A loop's body is run once too, and what it carries round is then solved for the number of the
//! iteration. Whatever is not followed becomes an [`Input::Data`](spg_abi::footprint::Input::Data), which may be
//! anything. So every term is exact, given the right data, and serves both to prove a launch and to refute it.

mod accesses;
mod blocks;
mod floats;
mod integers;
mod loops;
mod operands;
mod region;
mod targets;
mod terms;
mod walk;

use spg_abi::Slot;
use spg_abi::footprint::{Access, Footprint, Memory, Target, Term, TermId};

use self::walk::Walk;
use crate::passes::fuse;
use crate::{Function, Module, names};

/// The footprint of `kernel`, whose resources are in `slots`. On a huge or tangled kernel it gives up early.
pub fn footprint(module: &Module, kernel: &Function, slots: &[Slot]) -> Footprint {
    let unknown = Footprint {
        architecture: module.architecture(),
        obstacle: fuse::obstacle(module, kernel),
        instructions: kernel.instructions.len(),
        ..Footprint::default()
    };
    let mut walk = Walk::new(module, kernel, slots);
    let Some(mut accesses) = walk.kernel().and_then(|()| walk.accesses()) else { return unknown };
    let terms = only_used(walk.terms.list(), &mut accesses);
    Footprint { is_whole: true, terms, targets: walk.targets, locations: walk.locations, accesses, ..unknown }
}

/// What messages call a target.
pub fn target_name(target: &Target, slots: &[Slot]) -> String {
    match target {
        Target::Slot(slot) => format!("`{}`", slots[*slot].path),
        Target::Variable { symbol, memory: Memory::Shared, .. } => format!("shared `{}`", names::plain(symbol)),
        Target::Variable { memory: Memory::Local, .. } => "the local memory".into(),
        Target::Variable { memory: Memory::Parameter, .. } => "a parameter".into(),
        Target::Variable { symbol, .. } => format!("`{}`", names::plain(symbol)),
        Target::DynamicShared => "the dynamic shared memory".into(),
        Target::FailedCheck(text) => text.split('`').nth(1).map_or_else(|| "an array".into(), |it| format!("`{it}`")),
        Target::Unknown => "a pointer that cannot be followed".into(),
    }
}

/// Drops the terms that no access is made of, and numbers the rest anew.
fn only_used(terms: &[Term], accesses: &mut [Access]) -> Vec<Term> {
    fn roots(access: &mut Access) -> impl Iterator<Item = &mut TermId> {
        access.place.terms_mut().iter_mut().chain(&mut access.misalignment).chain([&mut access.condition])
    }
    let is_used = Term::used_by(terms, accesses.iter_mut().flat_map(roots).map(|root| *root));
    let (mut kept, mut new_ids) = (Vec::new(), Vec::new());
    for (term, is_used) in terms.iter().zip(is_used) {
        new_ids.push(TermId(kept.len() as u32));
        kept.extend(is_used.then(|| term.map(|operand| new_ids[operand.index()])));
    }
    accesses.iter_mut().flat_map(roots).for_each(|root| *root = new_ids[root.index()]);
    kept
}
