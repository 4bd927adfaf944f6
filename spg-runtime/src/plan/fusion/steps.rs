//! Puts launches into groups, and all ops into an order in which each group can be one step.
//!
//! A launch moves up to the group that feeds it if that is the last thing it waits for. A group moves down to a launch
//! that it feeds if nothing has waited for it yet. So branches that were recorded in turns fuse too.

use smallvec::{SmallVec, smallvec};

use super::cells::Group;
use super::member::Member;
use super::outline::{Kind, Outline, Use};
use super::reason::Reason;
use crate::untyped::MAX_INSTRUCTIONS;

const MAX_STAGES: usize = 32;
/// Of the 4,096 bytes that a launch's data may have, the rest are for the cells.
const MAX_DATA: usize = 3072;

/// For each entry that is a launch: what it could be in a group.
pub(super) type Members<'a> = [Option<Result<Member<'a>, Reason>>];

pub(super) enum Step<'a> {
    Single(usize),
    Group(Group<'a>),
}

/// A launch that stays apart from one that feeds it, each by its entry.
pub(super) struct Separation {
    pub(super) launch: usize,
    pub(super) feeder: usize,
    pub(super) reason: Reason,
}

pub(super) struct Steps<'a> {
    outline: &'a Outline,
    members: &'a Members<'a>,
    /// `None` where one has moved down.
    steps: Vec<Option<Step<'a>>>,
    is_awaited: Vec<bool>,
    /// The step of each entry that has one.
    places: Vec<Option<usize>>,
    /// Steps before this one are behind something that nothing may pass.
    floor: usize,
    /// For each life: the entry that last wrote it, and those that have read it since.
    users: Vec<(Option<usize>, SmallVec<[usize; 2]>)>,
    /// For each entry that is a copy: the launch that wrote what it copies.
    origins: Vec<Option<usize>>,
    /// For each room, the last life that could not move out of it.
    fixed: Vec<Option<usize>>,
    separations: Vec<Separation>,
}

impl<'a> Steps<'a> {
    /// A `Take` that is no step goes just before the first use of its life, if that is not fused away.
    pub(super) fn of(outline: &'a Outline, members: &'a Members<'a>) -> (Vec<Step<'a>>, Vec<Separation>) {
        let lives = 0..outline.lives.len();
        let mut all = Self {
            outline,
            members,
            steps: Vec::new(),
            is_awaited: Vec::new(),
            places: vec![None; members.len()],
            origins: vec![None; members.len()],
            floor: 0,
            users: vec![Default::default(); lives.len()],
            fixed: lives.map(|life| outline.lives[life].taken.is_none().then_some(life)).collect(),
            separations: Vec::new(),
        };
        (0..members.len()).for_each(|entry| all.add(entry));
        (all.steps.into_iter().flatten().collect(), all.separations)
    }

    fn add(&mut self, entry: usize) {
        let (kind, uses) = (self.outline.entries[entry].kind, self.outline.uses_of(entry));
        let mut awaited: SmallVec<[usize; 8]> = SmallVec::new();
        let mut await_users = |life: usize, writes: bool| {
            let (writer, readers) = &self.users[life];
            awaited.extend(writer.iter().chain(readers.iter().filter(|_| writes)).copied());
        };
        if kind == Kind::Take {
            let life = &self.outline.lives[uses[0].life];
            let former = if life.is_fixed() { self.fixed[life.room].replace(uses[0].life) } else { None };
            if former.is_none() && life.exposed_until.is_none() && (life.uses > 0 || !life.is_held) {
                return;
            }
            former.into_iter().for_each(|former| await_users(former, true));
        }
        uses.iter().for_each(|used| await_users(used.life, used.writes));

        let latest = awaited.iter().map(|&other| self.place(other)).max();
        self.note_copies(entry);
        let place = self.join(entry, latest);
        for other in awaited {
            let other = self.place(other);
            self.is_awaited[other] |= other != place;
        }
        for used in uses {
            match used.writes {
                true => self.users[used.life] = (Some(entry), SmallVec::new()),
                false => self.users[used.life].1.push(entry),
            }
        }
        if matches!(kind, Kind::Opaque | Kind::Crossing) {
            self.floor = self.steps.len();
        }
    }

    fn place(&self, entry: usize) -> usize {
        self.places[entry].expect("only steps are waited for")
    }

    /// Gives an entry its step. `latest` is the last that it must wait for.
    fn join(&mut self, entry: usize, latest: Option<usize>) -> usize {
        let (mut place, mut group) = (self.steps.len(), self.alone(entry));
        for (from, feeder) in self.feeders(entry) {
            let moves_up = Some(from) == latest;
            let joined = group.as_ref().map_err(Option::clone).and_then(|group| {
                let Some(Step::Group(theirs)) = &self.steps[from] else { return self.alone(feeder) };
                if from < self.floor || !moves_up && self.is_awaited[from] {
                    let deed = "must follow other work that comes between them, such as a change of its constants";
                    return Err(Some(Reason::new(group.members[group.members.len() - 1].1.launch, deed)));
                }
                joined(theirs, group).map_err(Some)
            });
            match joined {
                Ok(joined) => {
                    (group, self.steps[from]) = (Ok(joined), None);
                    place = if moves_up { from } else { place };
                }
                Err(reason) => {
                    self.separations.extend(reason.map(|reason| Separation { launch: entry, feeder, reason }))
                }
            }
        }
        if place == self.steps.len() {
            self.steps.push(None);
            self.is_awaited.push(false);
        }
        self.places[entry] = Some(place);
        group.iter().flat_map(|group| &group.members).for_each(|&(member, _)| self.places[member] = Some(place));
        self.steps[place] = Some(group.ok().map_or(Step::Single(entry), Step::Group));
        place
    }

    /// A copy is no kernel, so it keeps a launch apart from the one that feeds it.
    fn note_copies(&mut self, entry: usize) {
        for (used, writer) in self.inputs(entry) {
            let origin = if self.members[writer].is_some() { Some(writer) } else { self.origins[writer] };
            let reason = match (&self.members[entry], self.origins[writer], &used.view) {
                (None, ..) if self.outline.entries[entry].kind == Kind::Transfer => {
                    self.origins[entry] = origin;
                    continue;
                }
                (Some(Ok(member)), Some(_), Some(view)) => Reason::about(member.launch, view.slot, "gets {} as a copy"),
                (Some(Err(reason)), Some(_), _) => reason.clone(),
                _ => continue,
            };
            let mut known = self.separations.iter().rev().take_while(|it| it.launch == entry);
            let origin = origin.filter(|&feeder| known.all(|it| it.feeder != feeder));
            self.separations.extend(origin.map(|feeder| Separation { launch: entry, feeder, reason }));
        }
    }

    /// What an entry reads of the frame's own results, each with the entry that wrote it.
    fn inputs(&self, entry: usize) -> SmallVec<[(&'a Use, usize); 4]> {
        let is_read = |used: &&Use| match &self.members[entry] {
            Some(Ok(member)) => member.reaches.iter().any(|reach| reach.life == used.life && !reach.writes),
            _ => !used.writes,
        };
        let read = self.outline.uses_of(entry).iter().filter(is_read);
        read.filter_map(|used| Some((used, self.users[used.life].0?))).collect()
    }

    /// The steps with a launch that wrote what this launch reads, the last first, each with that launch.
    fn feeders(&self, entry: usize) -> SmallVec<[(usize, usize); 4]> {
        let writers = self.inputs(entry).into_iter().map(|(_, writer)| writer);
        let writers = writers.filter(|&writer| self.members[entry].is_some() && self.members[writer].is_some());
        let mut feeders: SmallVec<[_; 4]> = writers.map(|writer| (self.place(writer), writer)).collect();
        feeders.sort_unstable_by(|one, other| other.cmp(one));
        feeders.dedup_by_key(|(place, _)| *place);
        feeders
    }

    /// An op that is no launch needs no reason.
    fn alone(&self, entry: usize) -> Result<Group<'a>, Option<Reason>> {
        let member = self.members[entry].as_ref().ok_or(None)?.as_ref().map_err(Reason::clone)?;
        Ok(Group { members: smallvec![(entry, member)], sides: member.sides })
    }
}

fn joined<'a>(earlier: &Group<'a>, later: &Group<'a>) -> Result<Group<'a>, Reason> {
    let mut members = earlier.members.clone();
    members.extend_from_slice(&later.members);
    members.sort_unstable_by_key(|&(entry, _)| entry);
    let (all, last) = (|| members.iter().map(|&(_, member)| member), members[members.len() - 1].1.launch);
    let sides = [earlier.sides, later.sides].into_iter().find(|&sides| all().all(|member| member.fits(sides)));
    let sides = sides.ok_or_else(|| Reason::new(last, "has other threads at work than its neighbour"))?;
    let instructions: usize = all().map(|member| member.fusable.itemizer.footprint().instructions).sum();
    let data: usize = all().map(|member| member.launch.data.len() + 32).sum();
    if members.len() > MAX_STAGES || instructions > MAX_INSTRUCTIONS || data > MAX_DATA {
        return Err(Reason::new(last, "would make the fused kernel too large"));
    }
    let group = Group { members, sides };
    for used in later.members.iter().flat_map(|(_, member)| member.uses).filter(|used| group.shares(used.life)) {
        group.cells(used.life)?;
    }
    Ok(group)
}
