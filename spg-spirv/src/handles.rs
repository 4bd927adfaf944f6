//! Which bindings an image or sampler in a function can stand for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use rspirv::spirv::{Op, Word};

use crate::error::{Result, malformed};
use crate::index::{Index, Operands, arguments};
use crate::layout::{Kind, Layout, Placed, SAMPLER_SHIFT};

pub(crate) struct Handles<'a> {
    index: &'a Index<'a>,
    layout: &'a Layout,
    /// What each function parameter is given, over all calls.
    arguments: HashMap<Word, Vec<Word>>,
}

impl<'a> Handles<'a> {
    pub(crate) fn new(index: &'a Index<'a>, layout: &'a Layout) -> Self {
        Self { index, layout, arguments: arguments(index.module) }
    }

    /// The numbers that an image, a pointer to one or a sampled image can hold once it is an integer.
    pub(crate) fn values(&self, handle: Word) -> Result<Vec<u32>> {
        let ty = self.index.pointee(handle).map(|(_, ty)| ty).or(self.index.type_of(handle))?;
        let is_sampler = |at: usize| self.layout.bindings[at].kind == Kind::Sampler;
        let images = |ty| self.bindings(handle, |placed, at| placed.variable.ty == ty && !is_sampler(at));
        match self.index.opcode(ty) {
            Some(Op::TypeImage) => images(ty),
            Some(Op::TypeSampledImage) => {
                let images = images(self.index.definition(ty)?.id(0)?)?;
                let samplers = self.bindings(handle, |_, at| is_sampler(at))?;
                let pair = |image: u32| samplers.iter().map(move |sampler| image | sampler << SAMPLER_SHIFT);
                Ok(images.into_iter().flat_map(pair).collect())
            }
            _ => Err(malformed(format!("%{handle} is not an image"))),
        }
    }

    /// The `wanted` bindings that flow into a handle: all of them, if the trail is lost.
    fn bindings(&self, handle: Word, wanted: impl Fn(&Placed, usize) -> bool) -> Result<Vec<u32>> {
        let mut found = BTreeSet::new();
        let mut add = |placed: &Placed, indices: &[Word]| {
            found.extend(placed.reach(indices, self.index).filter(|&at| wanted(placed, at)));
        };
        let mut seen = HashSet::new();
        let mut waiting = vec![handle];
        while let Some(id) = waiting.pop() {
            if !seen.insert(id) {
                continue;
            }
            let path = self.index.path(id)?;
            let source = self.index.definition(path.root)?;
            match (source.op(), self.layout.placed.get(&path.root)) {
                (_, Some(placed)) => add(placed, &path.indices),
                (Op::Load | Op::Image | Op::SampledImage, _) => waiting.extend(source.ids()),
                (Op::Select, _) => waiting.extend(source.ids().skip(1)),
                (Op::Phi, _) => waiting.extend(source.ids().step_by(2)),
                (Op::FunctionParameter, _) => waiting.extend(self.arguments.get(&path.root).into_iter().flatten()),
                _ => self.layout.placed.values().for_each(|placed| add(placed, &[])),
            }
        }
        Ok(found.into_iter().map(|binding| binding as u32).collect())
    }
}

impl Placed {
    /// The integer that stands for each element of an image or sampler variable.
    pub(crate) fn handles(&self, layout: &Layout) -> Vec<u32> {
        let shift = |at: usize| if layout.bindings[at].kind == Kind::Sampler { SAMPLER_SHIFT } else { 0 };
        let parts: Vec<u32> = self.bindings.clone().map(|at| (at as u32) << shift(at)).collect();
        parts.chunks(self.variable.slots_per_element()).map(|parts| parts.iter().sum()).collect()
    }

    /// The bindings that these indices into the variable can reach.
    pub(crate) fn reach(&self, indices: &[Word], index: &Index<'_>) -> Range<usize> {
        let mut reach = self.bindings.clone();
        for (&(_, length), &at) in self.variable.levels.iter().zip(indices) {
            let Some(at) = index.constant(at).filter(|&at| at < length) else { break };
            let span = reach.len() / length as usize;
            let start = reach.start + at as usize * span;
            reach = start..start + span;
        }
        reach
    }
}
