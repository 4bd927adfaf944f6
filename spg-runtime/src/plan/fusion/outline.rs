//! A frame without its addresses and without the values that decide no access.

use std::ops::Range;

use hashbrown::HashMap;
use spg_abi::{Backing, Dtype, Sampling};
use spg_proof::Resource;

use crate::plan::pool::Pool;
use crate::untyped::{
    Aliases, Binding, Command, Indexing, LaunchCommand, Module, Op, RawDevice, Record, Region, RunsPtx,
};

/// What spg's own memory is aligned to, as far as any access cares.
pub(super) const FULL_ALIGNMENT: usize = 16;

/// A hand-over, as one of its devices sees it.
pub(crate) struct Crossing<'a> {
    /// How many ops come before it.
    pub(crate) after: &'a mut usize,
    pub(crate) region: &'a Region,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Outline {
    /// The ops and the crossings, in their order.
    pub(super) entries: Vec<Entry>,
    /// Those of each launch's values that decide where it goes.
    values: Vec<u8>,
    pub(super) uses: Vec<Use>,
    pub(super) lives: Vec<Life>,
    pub(super) repeats: bool,
    /// Whether two lives may share bytes, so that nothing can be told from their being two.
    pub(super) is_aliased: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    /// The index of the op or the crossing.
    pub(super) index: usize,
    pub(super) node: usize,
    pub(super) kind: Kind,
    pub(super) uses: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Launch {
        program: u64,
        grid: [u32; 3],
        block: [u32; 3],
        is_counted: bool,
        is_proved: bool,
        is_guarded: bool,
    },
    /// The start of the life that it uses.
    Take,
    /// A zeroing, a copy, an upload, or the setting of a constant.
    Transfer,
    /// An op that may touch any buffer whose address is known, and that nothing may pass.
    Opaque,
    Crossing,
}

#[derive(Clone, PartialEq)]
pub(super) struct Use {
    pub(super) life: usize,
    pub(super) writes: bool,
    /// If it is a launch's binding.
    pub(super) view: Option<View>,
}

#[derive(Clone, PartialEq)]
pub(super) struct View {
    pub(super) slot: usize,
    size: Resource,
    dtype: Option<Dtype>,
    backing: Backing,
    offset: usize,
    pitch: usize,
    sampling: Sampling,
}

/// The contents of an allocation from one time that it is taken from the pool to the next, or a file's constants.
#[derive(Clone, PartialEq)]
pub(super) struct Life {
    /// The first life in the same allocation.
    pub(super) room: usize,
    /// The entry that starts it, unless it began before the frame.
    pub(super) taken: Option<usize>,
    /// How many uses it has besides that.
    pub(super) uses: usize,
    /// Whether it goes on after the frame.
    pub(super) is_held: bool,
    /// The last entry that may reach it otherwise than through a binding that can be changed.
    pub(super) exposed_until: Option<usize>,
    /// What a buffer's address is a multiple of. 0 for an array that may allow no surface.
    pub(super) alignment: usize,
    is_buffer: bool,
}

impl Outline {
    pub(super) fn uses_of(&self, entry: usize) -> &[Use] {
        &self.uses[self.entries[entry].uses.clone()]
    }

    /// Whether it is also that of a record without crossings that differs from its own only in its data.
    #[inline]
    pub(super) fn has_values_of(&self, device: &RawDevice, record: &Record) -> bool {
        let (backend, mut values) = (ptx_backend(device), &self.values[..]);
        let mut launches = record.ops.iter().zip(&self.entries).filter_map(|(op, it)| Some((op.launch()?, it.kind)));
        launches.all(|(launch, kind)| {
            let (data, bindings) = record.arguments_of(launch);
            let is_next = |value: &[u8]| values.split_off(..value.len()) == Some(value);
            match launch.is_opaque(data, bindings) {
                true => kind == Kind::Opaque,
                false => kind != Kind::Opaque && deciding_values(backend, launch, data).all(is_next),
            }
        })
    }
}

#[inline]
pub(super) fn ptx_backend(device: &RawDevice) -> &dyn RunsPtx {
    device.backend().runs_ptx().expect("only a device that runs PTX fuses")
}

/// The parts of a launch's data that decide where it goes.
#[inline]
fn deciding_values<'a>(
    backend: &dyn RunsPtx,
    launch: &'a LaunchCommand,
    data: &'a [u8],
) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let deciding = launch.program.fusable(backend).as_ref().map_or(&[][..], |fusable| &fusable.deciding);
    deciding.iter().map(|bytes| &data[bytes.clone()])
}

impl Life {
    /// Adds one in a room of its own that began before the frame, and gives its index.
    #[inline]
    fn add(lives: &mut Vec<Self>, alignment: usize, is_buffer: bool) -> usize {
        let room = lives.len();
        lives.push(Self { room, taken: None, uses: 0, is_held: false, exposed_until: None, alignment, is_buffer });
        room
    }

    /// Whether it must stay in the memory that it has.
    pub(super) fn is_fixed(&self) -> bool {
        self.taken.is_none() || self.is_held || self.exposed_until.is_some()
    }
}

/// Makes outlines, in lists that keep their capacity.
#[derive(Default)]
pub(super) struct Sketcher {
    outline: Outline,
    /// The present life of each allocation or module, by its id.
    lives: HashMap<u64, usize>,
    last_opaque: Option<usize>,
    aliases: Aliases,
}

impl Sketcher {
    pub(super) fn outline(
        &mut self,
        device: &RawDevice,
        record: &Record,
        pool: &Pool,
        crossings: &[Crossing<'_>],
        repeats: bool,
    ) -> &Outline {
        let backend = ptx_backend(device);
        self.clear();
        let mut crossings = crossings.iter().enumerate().peekable();
        for index in 0..=record.ops.len() {
            while let Some((number, crossing)) = crossings.next_if(|(_, crossing)| *crossing.after == index) {
                self.expose(backend, crossing.region);
                self.push(number, 0, Kind::Crossing);
            }
            let Some(op) = record.ops.get(index) else { break };
            let kind = self.add(backend, record, op, device.guard().is_on());
            self.push(index, op.node, kind);
        }
        for &life in self.lives.values() {
            Self::end(&mut self.outline.lives[life], self.last_opaque);
        }
        for life in pool.held().filter_map(|id| self.lives.get(&id)) {
            self.outline.lives[*life].is_held = true;
        }
        self.outline.repeats = repeats;
        if self.aliases.has_lent {
            for Op { command, .. } in &record.ops {
                if let Command::Discard { region, .. } = command
                    && region.is_made()
                {
                    self.aliases.add(region, &backend.placement(region));
                }
            }
        }
        let Outline { uses, lives, .. } = &self.outline;
        let is_written = |id| uses.iter().any(|it| it.writes && lives[it.life].room == lives[self.lives[&id]].room);
        self.outline.is_aliased = self.aliases.clash(is_written);
        &self.outline
    }

    fn clear(&mut self) {
        let Outline { entries, values, uses, lives, .. } = &mut self.outline;
        entries.clear();
        values.clear();
        uses.clear();
        lives.clear();
        self.lives.clear();
        self.aliases.clear();
        self.last_opaque = None;
    }

    /// Ends an entry, which has the uses since the last.
    #[inline]
    fn push(&mut self, index: usize, node: usize, kind: Kind) {
        let Outline { entries, uses, .. } = &mut self.outline;
        if kind == Kind::Opaque {
            self.last_opaque = Some(entries.len());
        }
        let uses = entries.last().map_or(0, |last| last.uses.end)..uses.len();
        entries.push(Entry { index, node, kind, uses });
    }

    #[inline]
    fn add(&mut self, backend: &dyn RunsPtx, record: &Record, op: &Op, has_guard: bool) -> Kind {
        match &op.command {
            Command::Launch(launch) => return self.add_launch(backend, launch, record.arguments_of(launch), has_guard),
            Command::Discard { region, .. } => {
                self.take(region);
                return Kind::Take;
            }
            Command::Foreign(work) => {
                work.uses.iter().for_each(|(region, _)| self.expose(backend, region));
                return Kind::Opaque;
            }
            Command::SetConstant { module, .. } => self.add_constants(module, true),
            _ => op.each_region(&[], |region, writes| self.add_region(backend, region, writes, None)),
        }
        Kind::Transfer
    }

    #[inline]
    fn add_launch(
        &mut self,
        backend: &dyn RunsPtx,
        launch: &LaunchCommand,
        (data, bindings): (&[u8], &[Binding]),
        has_guard: bool,
    ) -> Kind {
        let LaunchCommand { ref program, grid, block, .. } = *launch;
        for (slot, (declared, &Binding { ref region, sampling, writable })) in
            program.slots.iter().zip(bindings).enumerate()
        {
            let Some(region @ &Region { size, offset, pitch, description, .. }) = region.as_deref() else { continue };
            let (dtype, backing) = (description.element.dtype(), description.backing);
            let view = View { slot, size, dtype, backing, offset, pitch, sampling };
            self.add_region(backend, region, writable && declared.ty.writes, Some(view));
        }
        launch.count.iter().for_each(|count| self.add_region(backend, &count.region, false, None));
        if program.reads_constants {
            self.add_constants(&program.module, false);
        }
        if launch.is_opaque(data, bindings) {
            return Kind::Opaque;
        }
        deciding_values(backend, launch, data).for_each(|value| self.outline.values.extend_from_slice(value));
        let (is_counted, is_proved) = (launch.count.is_some(), matches!(launch.indexing, Indexing::Proved));
        Kind::Launch { program: program.id, grid, block, is_counted, is_proved, is_guarded: has_guard && !is_proved }
    }

    fn take(&mut self, region: &Region) {
        let Outline { entries, uses, lives, .. } = &mut self.outline;
        let life = Life::add(lives, FULL_ALIGNMENT, !region.description.backing.is_texture());
        if let Some(former) = self.lives.insert(region.memory_id(), life) {
            lives[life].room = Self::end(&mut lives[former], self.last_opaque).room;
        }
        lives[life].taken = Some(entries.len());
        uses.push(Use { life, writes: true, view: None });
    }

    /// Nothing tells when its last handle was dropped, so an opaque op may have had its address until now.
    fn end(life: &mut Life, last_opaque: Option<usize>) -> &Life {
        if life.is_buffer && last_opaque > life.taken {
            life.exposed_until = life.exposed_until.max(last_opaque);
        }
        life
    }

    fn expose(&mut self, backend: &dyn RunsPtx, region: &Region) {
        self.add_region(backend, region, true, None);
        self.outline.lives[self.lives[&region.memory_id()]].exposed_until = Some(self.outline.entries.len());
    }

    #[inline]
    fn add_region(&mut self, backend: &dyn RunsPtx, region: &Region, writes: bool, view: Option<View>) {
        let known = self.lives.get(&region.memory_id()).copied();
        let is_taken = known.is_some_and(|life| self.outline.lives[life].taken.is_some());
        let placement = (!is_taken && region.is_made()).then(|| backend.placement(region));
        placement.iter().for_each(|placement| self.aliases.add(region, placement));
        let life = known.unwrap_or_else(|| {
            let is_buffer = !region.description.backing.is_texture();
            let alignment = placement.filter(|it| it.is_lent).map_or(FULL_ALIGNMENT, |lent| {
                usize::from(is_buffer) << (lent.address | FULL_ALIGNMENT as u64).trailing_zeros()
            });
            let life = Life::add(&mut self.outline.lives, alignment, is_buffer);
            self.lives.insert(region.memory_id(), life);
            life
        });
        self.add_use(life, writes, view);
    }

    fn add_constants(&mut self, module: &Module, writes: bool) {
        let life = *self.lives.entry(module.id).or_insert_with(|| Life::add(&mut self.outline.lives, 0, false));
        self.add_use(life, writes, None);
    }

    #[inline]
    fn add_use(&mut self, life: usize, writes: bool, view: Option<View>) {
        self.outline.lives[life].uses += 1;
        self.outline.uses.push(Use { life, writes, view });
    }
}
