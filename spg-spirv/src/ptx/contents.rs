//! What variables are known to hold at one place in the code.
//!
//! slangc keeps even a loop's counter in a variable. Following their contents lets constants decide branches and
//! indices, so that code which a specialization constant turns off is never written.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use rspirv::dr::Block;
use rspirv::spirv::{Op, StorageClass, Word};

use super::pointers::{Place, Pointer};
use super::translator::{Item, Translator};
use super::value::Value;
use crate::index::Operands;

/// The pointers that are followed to their variable. Those of a malformed shader may go round in a circle.
const MAX_CHAINS: usize = 1024;

/// The scalars of each variable that is kept in registers.
#[derive(Clone, Default)]
pub(super) struct Contents<'a>(HashMap<Word, Rc<Vec<Option<Value<'a>>>>>);

impl<'a> Contents<'a> {
    pub(super) fn get(&self, variable: Word, at: usize) -> Option<Value<'a>> {
        *self.0.get(&variable)?.get(at)?
    }

    pub(super) fn set(&mut self, variable: Word, first: usize, values: &[Value<'a>]) {
        let scalars = Rc::make_mut(self.0.entry(variable).or_default());
        scalars.resize(scalars.len().max(first + values.len()), None);
        scalars[first..].iter_mut().zip(values).for_each(|(scalar, &value)| *scalar = Some(value));
    }

    pub(super) fn forget(&mut self, variable: Word) {
        self.0.remove(&variable);
    }

    /// What holds where this way meets another, if there is one.
    pub(super) fn meet(mut self, other: Option<Self>) -> Self {
        let Some(other) = other else { return self };
        self.0.retain(|variable, scalars| {
            let Some(others) = other.0.get(variable) else { return false };
            if !Rc::ptr_eq(scalars, others) {
                let agreed = scalars.iter().zip(others.iter()).map(|(&one, &other)| one.filter(|_| one == other));
                *scalars = Rc::new(agreed.collect());
            }
            true
        });
        self
    }
}

impl Translator<'_> {
    /// Forgets whatever a round of a loop with these blocks may change.
    pub(super) fn forget_written(&mut self, blocks: &[Block]) {
        let instructions = blocks.iter().flat_map(|block| &block.instructions);
        let writers =
            instructions.filter(|it| !matches!(it.op(), Op::Load | Op::AccessChain | Op::InBoundsAccessChain));
        let written: HashSet<Word> =
            writers.flat_map(|it| it.ids()).filter_map(|id| self.variable_behind(id)).collect();
        // Any call may change a global.
        let is_local = |variable| matches!(self.index.pointee(variable), Ok((StorageClass::Function, _)));
        self.contents.0.retain(|variable, _| is_local(*variable) && !written.contains(variable));
    }

    /// The variable that a pointer leads into, though the pointer itself may not have been made yet.
    fn variable_behind(&self, id: Word) -> Option<Word> {
        let chain = std::iter::successors(Some(id), |&pointer| {
            let made = self.index.definition(pointer).ok()?;
            matches!(made.op(), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject).then(|| made.id(0).ok())?
        });
        match self.items.get(&chain.take(MAX_CHAINS).last()?)? {
            Item::Pointer(Pointer { place: Place::Registers { variable, .. }, .. }) => Some(*variable),
            _ => None,
        }
    }
}
