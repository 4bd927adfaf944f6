//! Which bindings an image or sampler in a function can stand for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use rspirv::spirv::{Op, Word};

use super::layout::{Kind, Layout, Placed, SAMPLER_SHIFT};
use crate::error::{Result, malformed};
use crate::index::{Index, Operands, code};

pub(super) struct Handles<'a> {
    index: &'a Index<'a>,
    layout: &'a Layout,
    /// What each function parameter is given, over all calls.
    arguments: HashMap<Word, Vec<Word>>,
}

impl<'a> Handles<'a> {
    pub(super) fn new(index: &'a Index<'a>, layout: &'a Layout) -> Self {
        let functions: HashMap<_, _> = index.module.functions.iter().map(|it| (it.def_id(), it)).collect();
        let mut arguments: HashMap<Word, Vec<Word>> = HashMap::new();
        for call in code(index.module).filter(|it| it.op() == Op::FunctionCall) {
            let mut ids = call.ids();
            let Some(callee) = functions.get(&ids.next()) else { continue };
            for (parameter, argument) in callee.parameters.iter().filter_map(|it| it.result_id).zip(ids) {
                arguments.entry(parameter).or_default().push(argument);
            }
        }
        Self { index, layout, arguments }
    }

    /// The numbers that an image, a pointer to one or a sampled image can hold once it is an integer.
    pub(super) fn values(&self, handle: Word) -> Result<Vec<u32>> {
        let ty = self.index.pointee(handle).map(|(_, ty)| ty).or(self.index.type_of(handle))?;
        match self.index.opcode(ty) {
            Some(Op::TypeImage) => self.bindings(handle, |held| held == ty),
            Some(Op::TypeSampledImage) => {
                let image_type = self.index.definition(ty)?.id(0)?;
                let images = self.bindings(handle, |held| held == image_type)?;
                let samplers = self.bindings(handle, |held| self.index.opcode(held) == Some(Op::TypeSampler))?;
                let pair = |image: u32| samplers.iter().map(move |sampler| image | sampler << SAMPLER_SHIFT);
                Ok(images.into_iter().flat_map(pair).collect())
            }
            _ => Err(malformed(format!("%{handle} is not an image"))),
        }
    }

    /// The bindings of a `wanted` type that flow into a handle: all of them, if the trail is lost.
    fn bindings(&self, handle: Word, wanted: impl Fn(Word) -> bool) -> Result<Vec<u32>> {
        let is_wanted = |placed: &&Placed| wanted(placed.variable.ty);
        let mut found = BTreeSet::new();
        let mut seen = HashSet::new();
        let mut waiting = vec![handle];
        while let Some(id) = waiting.pop() {
            if !seen.insert(id) {
                continue;
            }
            let path = self.index.path(id)?;
            let source = self.index.definition(path.root)?;
            match (source.op(), self.layout.placed.get(&path.root)) {
                (_, Some(placed)) if is_wanted(&placed) => found.extend(placed.reach(&path.indices, self.index)),
                (_, Some(_)) => {}
                (Op::Load | Op::Image | Op::SampledImage, _) => waiting.extend(source.ids()),
                (Op::Select, _) => waiting.extend(source.ids().skip(1)),
                (Op::Phi, _) => waiting.extend(source.ids().step_by(2)),
                (Op::FunctionParameter, _) => waiting.extend(self.arguments.get(&path.root).into_iter().flatten()),
                _ => found.extend(self.layout.placed.values().filter(is_wanted).flat_map(|it| it.bindings.clone())),
            }
        }
        Ok(found.into_iter().map(|binding| binding as u32).collect())
    }
}

impl Placed {
    /// The integer that stands for each element of an image or sampler variable.
    pub(super) fn handles(&self, layout: &Layout) -> impl Iterator<Item = u32> {
        let shift = |at: usize| if layout.bindings[at].kind == Kind::Sampler { SAMPLER_SHIFT } else { 0 };
        self.bindings.clone().map(move |at| (at as u32) << shift(at))
    }

    /// The bindings that these indices into the variable can reach.
    pub(super) fn reach(&self, indices: &[Word], index: &Index<'_>) -> Range<usize> {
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
