//! Gives an intermediate other memory where the pool's choice no longer suits.
//!
//! The pool gave memory out again as soon as it was free in the order of recording. Now a fused launch may read the old
//! contents while it writes the new, or the two may be on branches that must not wait for each other.

use smallvec::SmallVec;

use super::outline::Outline;

/// With more branches, some share memory and so wait for each other. The device is full long before.
const MAX_BRANCHES: usize = 16;

/// A step as far as memory goes.
pub(super) struct Visit {
    pub(super) entries: SmallVec<[usize; 4]>,
    /// Whether it can run beside other steps.
    pub(super) is_small: bool,
}

/// A step, with its branch unless it runs by itself.
#[derive(Clone, Copy)]
struct Moment {
    step: usize,
    branch: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Stay {
    first: Moment,
    last: Moment,
    /// If it moves: the number of the spare resource that it takes.
    pub(super) spare: Option<usize>,
}

impl Moment {
    /// Whether memory that is used until this can be used from `next` on, at no cost.
    fn leads_to(self, next: Self) -> bool {
        self.step < next.step && self.branch.zip(next.branch).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

/// For each life that has memory in these steps, where that is.
pub(super) fn stays(outline: &Outline, steps: &[Visit], is_unstored: &[bool]) -> Vec<Option<Stay>> {
    let mut stays = times(outline, steps);
    stays.iter_mut().zip(is_unstored).filter(|(_, is_unstored)| **is_unstored).for_each(|(stay, _)| *stay = None);
    let mut order: Vec<(usize, Stay)> = (0..).zip(&stays).filter_map(|(life, stay)| Some((life, (*stay)?))).collect();
    order.sort_by_key(|(_, stay)| stay.first.step);

    // For each room: when its fixed lives come, the next last, and since when it is free.
    let mut rooms: Vec<(Vec<Moment>, Option<Moment>)> = vec![Default::default(); stays.len()];
    for (life, stay) in order.iter().rev().filter(|(life, _)| outline.lives[*life].is_fixed()) {
        rooms[outline.lives[*life].room].0.push(stay.first);
    }
    let mut spares: Vec<Moment> = Vec::new();
    for (index, stay @ Stay { first, last, .. }) in order {
        let life = &outline.lives[index];
        let (coming, free_since) = &mut rooms[life.room];
        let is_free = free_since.is_none_or(|since| since.leads_to(first));
        if life.is_fixed() || is_free && coming.last().is_none_or(|&next| last.leads_to(next)) {
            coming.pop_if(|_| life.is_fixed());
            *free_since = Some(last);
            continue;
        }
        let spare = spares.iter().take_while(|since| !since.leads_to(first)).count();
        match spares.get_mut(spare) {
            Some(since) => *since = last,
            None => spares.push(last),
        }
        stays[index] = Some(Stay { spare: Some(spare), ..stay });
    }
    stays
}

/// From when until when each life needs memory.
fn times(outline: &Outline, steps: &[Visit]) -> Vec<Option<Stay>> {
    let (mut stays, mut writers) = (vec![None::<Stay>; outline.lives.len()], vec![None::<Moment>; outline.lives.len()]);
    let (mut moments, mut tails, mut branches) = (vec![None; outline.entries.len()], [0; MAX_BRANCHES], 0..);
    for (step, Visit { entries, is_small }) in steps.iter().enumerate() {
        let uses = || entries.iter().flat_map(|&entry| outline.uses_of(entry));
        // A step goes on with the branch of one that it follows, unless another has done so.
        let continued = uses()
            .filter_map(|used| writers[used.life])
            .find_map(|it| it.branch.filter(|&branch| tails[branch] == it.step));
        let branch = is_small.then(|| continued.or_else(|| branches.next()).unwrap_or(0) % MAX_BRANCHES);
        branch.into_iter().for_each(|branch| tails[branch] = step);
        let now = Moment { step, branch };
        for used in uses() {
            stays[used.life].get_or_insert(Stay { first: now, last: now, spare: None }).last = now;
            writers[used.life] = if used.writes { Some(now) } else { writers[used.life] };
        }
        entries.iter().for_each(|&entry| moments[entry] = Some(now));
    }
    for (stay, life) in stays.iter_mut().zip(&outline.lives).filter_map(|(stay, life)| Some((stay.as_mut()?, life))) {
        if life.taken.is_none() {
            stay.first.step = 0;
        }
        if let Some(exposed) = life.exposed_until.and_then(|entry| moments[entry]).filter(|it| it.step > stay.last.step)
        {
            stay.last = exposed;
        }
        if life.is_held {
            stay.last.step = usize::MAX;
        }
    }
    stays
}
