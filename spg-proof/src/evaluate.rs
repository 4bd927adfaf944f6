//! The values of terms for one launch, in one case, worked out as they are needed.

use spg_abi::footprint::{Bounds, Footprint, Input, Term, TermId};

use crate::MAX_EFFORT;
use crate::floats::Floats;
use crate::knowledge::Knowledge;
use crate::launch::Launch;
use crate::linear::Linear;

/// What an evaluator finds out. It keeps its memory from one launch to the next.
#[derive(Default)]
pub(crate) struct Workspace {
    pub(crate) known: Knowledge,
    /// For each term, whether it is made of data.
    has_data: Vec<bool>,
    /// For each term, one more than the index of its value, or zero.
    places: Vec<u32>,
    values: Vec<Value>,
    /// The inputs that are variables.
    pub(crate) inputs: Vec<(TermId, Linear)>,
    /// Each dividend and divisor with the variable for its quotient.
    pub(crate) quotients: Vec<(Linear, i128, Linear)>,
    pub(crate) guesses: Vec<Guess>,
}

pub(crate) enum Value {
    /// With the range that was assumed of the term itself.
    Integer(Linear, Bounds),
    Condition(Option<bool>),
    Float(Floats),
}

/// A term that may seem to have values which it cannot have.
#[derive(Clone)]
pub(crate) struct Guess {
    pub(crate) term: TermId,
    pub(crate) value: Linear,
    /// The cases in which more is known of it.
    pub(crate) split: Split,
}

/// Two cases: a term is at most `at`, or it is more.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub(crate) term: TermId,
    pub(crate) at: i128,
    /// Whether it only halves a range, and so may take many rounds.
    pub(crate) is_halving: bool,
}

pub(crate) struct Evaluator<'a> {
    footprint: &'a Footprint,
    launch: &'a Launch<'a>,
    /// The ranges that some terms are taken to have.
    case: &'a [(TermId, Bounds)],
    pub(crate) space: &'a mut Workspace,
    pub(crate) steps: i64,
}

impl Workspace {
    pub(crate) fn new(footprint: &Footprint) -> Self {
        Self { has_data: footprint.has_data(), ..Self::default() }
    }
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(
        footprint: &'a Footprint,
        launch: &'a Launch<'a>,
        case: &'a [(TermId, Bounds)],
        space: &'a mut Workspace,
    ) -> Self {
        let mut evaluator = Self { footprint, launch, case, space, steps: 0 };
        evaluator.forget();
        evaluator
    }

    /// Drops all that was assumed, but for the case.
    pub(crate) fn forget(&mut self) {
        let Workspace { known, places, values, inputs, quotients, guesses, .. } = &mut *self.space;
        known.clear();
        places.clear();
        places.resize(self.footprint.terms.len(), 0);
        values.clear();
        inputs.clear();
        quotients.clear();
        guesses.clear();
        self.steps += 1 + places.len() as i64 / 256;
    }

    pub(crate) fn term(&self, id: TermId) -> &'a Term {
        &self.footprint.terms[id.index()]
    }

    pub(crate) fn is_impossible(&self) -> bool {
        self.space.known.is_impossible
    }

    pub(crate) fn remembered(&self, id: TermId) -> Option<&Value> {
        self.space.values.get((self.space.places[id.index()] as usize).checked_sub(1)?)
    }

    pub(crate) fn remember(&mut self, id: TermId, value: Value) {
        self.space.values.push(value);
        self.space.places[id.index()] = self.space.values.len() as u32;
        self.steps += 1 + self.space.known.rows.len() as i64 / 4;
    }

    /// Works out an integer, if that is not done.
    pub(crate) fn prepare(&mut self, id: TermId) {
        if matches!(self.remembered(id), Some(Value::Integer(..))) {
            return;
        }
        let ranges = self.case.iter().filter(|(term, _)| *term == id);
        let range = ranges.fold(Bounds::ANY, |range, (_, other)| range.and(*other));
        let value = match *self.term(id) {
            Term::Input(input) => self.input(id, input, range),
            _ if self.steps > MAX_EFFORT => self.guess(id, Bounds::ANY, None),
            _ => self.compute(id),
        };
        self.space.known.restrict(&value, range);
        self.remember(id, Value::Integer(range.only().map_or(value, Linear::constant), range));
    }

    /// An integer that is prepared, and the range that was assumed of it.
    pub(crate) fn prepared(&self, id: TermId) -> (&Linear, Bounds) {
        let Some(Value::Integer(value, range)) = self.remembered(id) else { unreachable!("it was prepared") };
        (value, *range)
    }

    pub(crate) fn integer(&mut self, id: TermId) -> Linear {
        self.prepare(id);
        self.prepared(id).0.clone()
    }

    pub(crate) fn bounds(&mut self, id: TermId) -> Bounds {
        self.prepare(id);
        let (value, assumed) = self.prepared(id);
        let range = self.space.known.bounds(value).and(assumed);
        // Arithmetic on ranges takes none of them to be empty.
        self.space.known.is_impossible |= range.is_empty();
        Bounds::new(range.least, range.most.max(range.least))
    }

    pub(crate) fn is_within(&mut self, id: TermId, wanted: Bounds) -> bool {
        self.prepare(id);
        let (value, assumed) = self.prepared(id);
        self.space.known.bounds_towards(value, wanted).and(assumed).is_within(wanted)
    }

    /// Assumes that an integer is in `range`.
    pub(crate) fn restrict(&mut self, id: TermId, range: Bounds) {
        self.prepare(id);
        let Workspace { known, places, values, .. } = &mut *self.space;
        if let Value::Integer(value, assumed) = &mut values[places[id.index()] as usize - 1] {
            known.restrict(value, range);
            *assumed = assumed.and(range);
        }
    }

    /// A new variable for a term of which only the range is followed.
    pub(crate) fn guess(&mut self, term: TermId, range: Bounds, split: Option<Split>) -> Linear {
        let value = self.space.known.variable(range);
        let split = split.filter(|_| !value.parts.is_empty());
        self.space.guesses.extend(split.map(|split| Guess { term, value: value.clone(), split }));
        value
    }

    /// Halves the range of whichever of these integers is nearest to having one value. Data has too many.
    pub(crate) fn halving(&mut self, terms: impl IntoIterator<Item = TermId>) -> Option<Split> {
        let open: Vec<TermId> = terms.into_iter().filter(|term| !self.space.has_data[term.index()]).collect();
        let open = open.into_iter().map(|term| (term, self.bounds(term)));
        let open = open.filter(|&(_, range)| range.least < range.most && range != Bounds::ANY);
        let (term, range) = open.min_by_key(|(_, range)| range.width())?;
        Some(Split { term, at: range.least + (range.width() / 2) as i128, is_halving: true })
    }

    fn input(&mut self, id: TermId, input: Input, assumed: Bounds) -> Linear {
        let range = self.launch.bounds(self.footprint, input);
        let value = self.space.known.variable(range.and(assumed));
        if range.only().is_none() && range != Bounds::ANY {
            self.space.inputs.push((id, value.clone()));
        }
        value
    }
}
