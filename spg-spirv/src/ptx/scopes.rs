//! The nesting of a function's control flow, and where the lanes of a wave must keep count of one another.
//!
//! CUDA's wave operations name the lanes that take part, where a shader's mean those that came the same way. So each
//! branch splits a mask of lanes, and each join puts it together again. A lane that breaks out of several scopes passes
//! the join of each, so that the lanes which stay learn that it is gone.

use std::collections::HashMap;
use std::ops::Range;

use rspirv::dr::{Block, Function, Instruction, Operand};
use rspirv::spirv::{LoopControl, Op, Word};

use crate::error::Result;
use crate::index::Operands;

/// The scope of the function itself, which a return leaves.
pub(super) const FUNCTION: usize = 0;

/// A function, a selection, a loop, or one round of a loop.
pub(super) struct Scope {
    pub(super) parent: usize,
    /// The block at which its lanes meet again.
    pub(super) join: Option<Word>,
    /// Whether some lane may go on to the join of an outer scope.
    pub(super) is_escaped: bool,
    /// Whether masks are kept within it.
    pub(super) is_tracked: bool,
}

pub(super) struct Scopes {
    /// Each comes after its parent.
    pub(super) list: Vec<Scope>,
    /// The scope within which each block ends.
    pub(super) ends_in: HashMap<Word, usize>,
    /// The scopes that end at each block, outermost first.
    pub(super) joined_at: HashMap<Word, Vec<usize>>,
    /// The number of branches to each block.
    pub(super) ways_in: HashMap<Word, usize>,
}

impl Scopes {
    pub(super) fn new(function: &Function, uses_waves: impl Fn(&Instruction) -> bool) -> Result<Self> {
        let whole = Scope { parent: FUNCTION, join: None, is_escaped: false, is_tracked: false };
        let (ends_in, joined_at, ways_in) = Default::default();
        let mut scopes = Self { list: vec![whole], ends_in, joined_at, ways_in };
        let mut starts_in = HashMap::new();
        for block in &function.blocks {
            let mut scope = *starts_in.entry(label(block)).or_insert(FUNCTION);
            let mut runs_in = scope;
            for join in joins(block)? {
                starts_in.entry(join).or_insert(scope);
                scopes.joined_at.entry(join).or_default().push(scopes.list.len());
                scopes.list.push(Scope { parent: scope, join: Some(join), is_escaped: false, is_tracked: false });
                scope = scopes.list.len() - 1;
                runs_in = if is_loop(block) { scope } else { runs_in };
            }
            scopes.ends_in.insert(label(block), scope);
            if block.instructions.iter().any(&uses_waves) {
                scopes.chain(runs_in).into_iter().for_each(|outer| scopes.list[outer].is_tracked = true);
            }
            let targets = targets(block);
            if targets.is_empty() {
                scopes.note_leaving(scope, FUNCTION);
            }
            for target in targets {
                *scopes.ways_in.entry(target).or_default() += 1;
                starts_in.entry(target).or_insert(scope);
                scopes.left(scope, target).into_iter().for_each(|left| scopes.note_leaving(scope, left));
            }
        }
        for at in 1..scopes.list.len() {
            let Scope { parent, is_escaped, .. } = scopes.list[at];
            scopes.list[at].is_tracked |= is_escaped && scopes.list[parent].is_tracked;
        }
        Ok(scopes)
    }

    /// The outermost scope that a branch from within `scope` leaves, if its target is a join.
    pub(super) fn left(&self, scope: usize, target: Word) -> Option<usize> {
        self.joined_at.get(&target)?;
        self.chain(scope).into_iter().rfind(|&outer| self.list[outer].join == Some(target))
    }

    /// A scope and those around it, innermost first.
    fn chain(&self, scope: usize) -> Vec<usize> {
        std::iter::successors(Some(scope), |&inner| (inner != FUNCTION).then(|| self.list[inner].parent)).collect()
    }

    fn note_leaving(&mut self, from: usize, left: usize) {
        for passed in self.chain(from).into_iter().take_while(|&scope| scope != left) {
            self.list[passed].is_escaped = true;
        }
    }
}

pub(super) fn label(block: &Block) -> Word {
    block.label_id().unwrap_or_default()
}

pub(super) fn is_loop(block: &Block) -> bool {
    block.instructions.iter().any(|it| it.op() == Op::LoopMerge)
}

/// The joins of the scopes that a block opens, outermost first.
pub(super) fn joins(block: &Block) -> Result<Vec<Word>> {
    match block.instructions.iter().find(|it| matches!(it.op(), Op::LoopMerge | Op::SelectionMerge)) {
        Some(merge) if merge.op() == Op::LoopMerge && merge.id(1)? != label(block) => Ok(merge.ids().collect()),
        Some(merge) => Ok(vec![merge.id(0)?]),
        None => Ok(Vec::new()),
    }
}

/// The blocks of each loop, by its header. `None` unless loops nest in the order of the blocks, and only the end of a
/// round branches backwards, as in what compilers write.
pub(super) fn loops(function: &Function) -> Option<HashMap<Word, Range<usize>>> {
    let places: HashMap<Word, usize> = function.blocks.iter().map(label).zip(0..).collect();
    let mut loops: HashMap<Word, Range<usize>> = HashMap::new();
    for (at, block) in function.blocks.iter().enumerate() {
        if is_loop(block) {
            let end = *places.get(joins(block).ok()?.first()?)?;
            if end <= at || loops.values().any(|outer| outer.contains(&at) && !outer.contains(&end)) {
                return None;
            }
            loops.insert(label(block), at..end);
        }
    }
    let is_orderly = |from: usize, target: &Word| {
        let Some(&to) = places.get(target) else { return false };
        let enters_the_middle = |it: &Range<usize>| it.start < to && to < it.end && !it.contains(&from);
        let goes_round = loops.get(target).is_some_and(|it| it.contains(&from));
        (to > from || goes_round) && !loops.values().any(enters_the_middle)
    };
    let mut blocks = function.blocks.iter().enumerate();
    blocks.all(|(at, block)| targets(block).iter().all(|target| is_orderly(at, target))).then_some(loops)
}

pub(super) fn asks_for_unrolling(block: &Block) -> bool {
    let mut operands = block.instructions.iter().flat_map(|it| &it.operands);
    operands.any(|it| matches!(it, Operand::LoopControl(control) if control.contains(LoopControl::UNROLL)))
}

fn targets(block: &Block) -> Vec<Word> {
    match block.instructions.last() {
        Some(end) if end.op() == Op::Branch => end.ids().collect(),
        Some(end) if matches!(end.op(), Op::BranchConditional | Op::Switch) => end.ids().skip(1).collect(),
        _ => Vec::new(),
    }
}
