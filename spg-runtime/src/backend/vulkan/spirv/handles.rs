//! Which bindings an image or sampler in a function can stand for.

use std::collections::{BTreeSet, HashMap, HashSet};

use rspirv::dr::{Function, Module};
use rspirv::spirv::{Op, Word};

use super::bindings::{SAMPLER_SHIFT, Variable};
use super::index::{Index, Operands};
use super::{Result, malformed};

pub(super) struct Handles<'a> {
    index: &'a Index<'a>,
    variables: &'a HashMap<Word, Variable>,
    /// What each function parameter is given, over all calls.
    arguments: HashMap<Word, Vec<Word>>,
}

impl<'a> Handles<'a> {
    pub(super) fn new(module: &Module, index: &'a Index<'a>, variables: &'a HashMap<Word, Variable>) -> Self {
        let functions: HashMap<_, _> = module.functions.iter().filter_map(|it| Some((it.def_id()?, it))).collect();
        let mut arguments: HashMap<Word, Vec<Word>> = HashMap::new();
        let instructions = module.functions.iter().flat_map(Function::all_inst_iter);
        for call in instructions.filter(|instruction| instruction.class.opcode == Op::FunctionCall) {
            let mut ids = call.ids();
            let Some(callee) = ids.next().and_then(|id| functions.get(&id)) else { continue };
            for (parameter, argument) in callee.parameters.iter().filter_map(|it| it.result_id).zip(ids) {
                arguments.entry(parameter).or_default().push(argument);
            }
        }
        Self { index, variables, arguments }
    }

    /// The numbers that an image, a pointer to one or a sampled image can hold once it is an integer.
    pub(super) fn values(&self, handle: Word) -> Result<Vec<u32>> {
        let mut ty = self.index.definition(self.index.type_of(handle)?)?;
        if ty.class.opcode == Op::TypePointer {
            ty = self.index.definition(ty.id(1)?)?;
        }
        match ty.class.opcode {
            Op::TypeImage => self.bindings(handle, |variable| Some(variable.ty) == ty.result_id),
            Op::TypeSampledImage => {
                let image_type = ty.id(0)?;
                let images = self.bindings(handle, |variable| variable.ty == image_type)?;
                let samplers =
                    self.bindings(handle, |variable| self.index.opcode(variable.ty) == Some(Op::TypeSampler))?;
                let pair = |image: u32| samplers.iter().map(move |sampler| image | sampler << SAMPLER_SHIFT);
                Ok(images.into_iter().flat_map(pair).collect())
            }
            _ => Err(malformed(format!("%{handle} is not an image"))),
        }
    }

    /// The bindings of the `wanted` variables that flow into a handle: all of them, if the trail is lost.
    fn bindings(&self, handle: Word, wanted: impl Fn(&Variable) -> bool) -> Result<Vec<u32>> {
        let mut found = BTreeSet::new();
        let (mut waiting, mut seen) = (vec![handle], HashSet::new());
        while let Some(id) = waiting.pop() {
            if !seen.insert(id) {
                continue;
            }
            let path = self.index.path(id)?;
            if let Some(variable) = self.variables.get(&path.root) {
                found.extend(variable.elements(&path.indices, self.index).filter(|_| wanted(variable)));
                continue;
            }
            let definition = self.index.definition(path.root)?;
            match definition.class.opcode {
                Op::Load | Op::Image => waiting.push(definition.id(0)?),
                Op::SampledImage => waiting.extend(definition.ids()),
                Op::Select => waiting.extend(definition.ids().skip(1)),
                Op::Phi => waiting.extend(definition.ids().step_by(2)),
                Op::FunctionParameter => waiting.extend(self.arguments.get(&path.root).into_iter().flatten()),
                _ => found.extend(self.variables.values().filter(|it| wanted(it)).flat_map(|it| it.bindings.clone())),
            }
        }
        Ok(found.into_iter().map(|binding| binding as u32).collect())
    }
}

impl Variable {
    /// The bindings that these indices into the variable can reach.
    pub(super) fn elements(&self, indices: &[Word], index: &Index<'_>) -> std::ops::Range<usize> {
        let mut reach = self.bindings.clone();
        for (&(_, length), &at) in self.levels.iter().zip(indices) {
            let Some(at) = index.constant(at).filter(|&at| at < length) else { break };
            let span = reach.len() / length as usize;
            let start = reach.start + at as usize * span;
            reach = start..start + span;
        }
        reach
    }
}
