//! One launch for a group: which resources are in cells, how wide a thread is, and its geometry and data.

use spg_proof::Affine;
use spg_ptx::passes::fuse::{self, Home, Layout, Place, Recipe, Route, Stage};

use super::cells::{Cell, Cells, Group};
use super::outline::{FULL_ALIGNMENT, Outline};
use crate::base::Limits;
use crate::untyped::{FusedSlot, Indexing, Order};

pub(super) const MIN_WIDTH: u64 = 2;
/// How many bytes a widened thread moves in one access, which fills the memory bus.
const WIDE_BYTES: usize = 16;
/// With more instructions for so many bytes, arithmetic is the limit and widening gains nothing.
const MAX_WIDE_INSTRUCTIONS: usize = 2000;
/// A widened kernel may still gather from a table of this size, which stays in the cache.
const MAX_TABLE_BYTES: usize = 64 << 10;
/// The most data that every driver takes.
const MAX_DATA: usize = 4096;
/// A block of so many threads fits, however many registers each takes.
const BLOCK_THREADS: u32 = 256;

/// A fused launch, but for its kernel and what its stages are given.
pub(super) struct Draft {
    pub(super) order: Order,
    pub(super) grid: [u32; 3],
    pub(super) block: [u32; 3],
    /// With zeros for each stage's own.
    pub(super) data: Vec<u8>,
    /// Where each stage's data goes.
    pub(super) offsets: Vec<usize>,
    pub(super) stand_ins: Vec<StandIn>,
    /// The lives that need no memory.
    pub(super) unstored: Vec<usize>,
}

/// What a stage gets for a resource that has no memory. It may still test that for null, or compare it with another.
pub(super) struct StandIn {
    pub(super) stage: usize,
    pub(super) slot: usize,
    pub(super) address: u64,
}

/// A life whose accesses all go to cells.
struct Carried<'a> {
    life: usize,
    cells: Cells<'a>,
    is_unstored: bool,
}

impl Draft {
    /// `None` if its launches are best left as they are, or must be.
    pub(super) fn new(group: &Group<'_>, outline: &Outline, resident_threads: u64, limits: &Limits) -> Option<Self> {
        let mut lives: Vec<usize> = group.members.iter().flat_map(|(_, it)| &it.reaches).map(|it| it.life).collect();
        lives.sort_unstable();
        lives.dedup();
        let (shared, others): (Vec<usize>, Vec<usize>) = lives.into_iter().partition(|&life| group.shares(life));
        let mut carried: Vec<_> =
            shared.iter().map(|&life| Carried::new(group, outline, life)).collect::<Option<_>>()?;
        let width = widen(group, outline, &others, &mut carried, resident_threads);
        if group.members.len() == 1 && width == 1 {
            return None;
        }
        let unstored: Vec<usize> = carried.iter().filter(|it| it.is_unstored).map(|it| it.life).collect();
        let (bound, stand_ins) = arguments(group, &unstored);
        let (order, places) = order(group, outline, &carried, bound, width);
        let layout = Layout::of(&order.recipe);
        let ([x, y, z], block) = (group.sides, block(group));
        let grid = [(x / width + x % width).div_ceil(block[0]), y.div_ceil(block[1]), z];
        if layout.size > MAX_DATA || grid.iter().zip(limits.grid).any(|(&side, limit)| side > limit) {
            return None;
        }
        let data = layout.data(group.sides, group.members.iter().map(|(_, it)| it.launch.grid), places.into_iter());
        Some(Self { order, grid, block, data, offsets: layout.stages, stand_ins, unstored })
    }
}

impl<'a> Carried<'a> {
    fn new(group: &Group<'a>, outline: &Outline, life: usize) -> Option<Self> {
        let (cells, own) = (group.cells(life).ok()?, &outline.lives[life]);
        let uses = group.members.iter().flat_map(|(_, member)| member.uses).filter(|used| used.life == life);
        // What nothing reads at all is still stored, since someone may be timing that.
        let is_private = !own.is_fixed() && uses.count() == own.uses && cells.iter().any(Cell::is_passed_on);
        let is_unstored = is_private && !cells.iter().any(|cell| cell.is_loaded);
        Some(Self { life, cells, is_unstored }).filter(|_| own.alignment > 0)
    }

    /// The cells that are loaded or stored.
    fn homed(&self) -> impl Iterator<Item = &Cell<'a>> {
        self.cells.iter().filter(|_| !self.is_unstored)
    }
}

/// How many items a thread takes. If that is more than one, the `others` are carried too, but for tables.
fn widen<'a>(
    group: &Group<'a>,
    outline: &Outline,
    others: &[usize],
    carried: &mut Vec<Carried<'a>>,
    resident: u64,
) -> u32 {
    let items: u64 = group.sides.iter().map(|&side| u64::from(side)).product();
    if items < MIN_WIDTH * resident
        || !group.members.iter().all(|(_, it)| matches!(it.launch.indexing, Indexing::Proved))
    {
        return 1;
    }
    let mut added = Vec::new();
    for &life in others {
        let is_table =
            group.reaches(life).all(|(_, it)| !it.writes && it.region.description.bytes() <= MAX_TABLE_BYTES);
        match Carried::new(group, outline, life).filter(|it| it.homed().all(|cell| is_dense(cell.at, cell.bytes))) {
            Some(dense) => added.push(dense),
            None if is_table => {}
            None => return 1,
        }
    }
    let homed = || carried.iter().chain(&added).flat_map(|it| it.homed().map(|cell| (&outline.lives[it.life], cell)));
    let widest = homed().map(|(_, cell)| cell.bytes.next_power_of_two()).max().unwrap_or(WIDE_BYTES);
    let instructions: usize = group.members.iter().map(|(_, it)| it.fusable.itemizer.footprint().instructions).sum();
    let suits = |&width: &usize| {
        let is_aligned = |cell: &Cell<'_>, base| alignment(cell, base, width) == alignment_of(cell.bytes * width);
        let is_whole = homed()
            .all(|(life, cell)| is_dense(cell.at, cell.bytes) && (is_array(cell) || is_aligned(cell, life.alignment)));
        let has_work = items >= width as u64 * resident && group.sides[0] as usize >= 4 * width;
        is_whole && has_work && width * widest <= WIDE_BYTES && width * instructions <= MAX_WIDE_INSTRUCTIONS
    };
    let Some(width) = [16, 8, 4, 2].into_iter().find(suits) else { return 1 };
    carried.append(&mut added);
    width as u32
}

fn is_dense(at: Affine, bytes: usize) -> bool {
    at.steps[0] == bytes as i64
}

fn is_array(cell: &Cell<'_>) -> bool {
    cell.source.reach.region.description.backing.is_texture()
}

/// What the address of every thread's first cell is a multiple of, as far as its accesses can use that.
fn alignment(cell: &Cell<'_>, of_allocation: usize, width: usize) -> usize {
    let Affine { start, steps: [x, y, z] } = cell.at;
    alignment_of((start | (x * width as i64) | y | z) as usize | of_allocation | (cell.bytes * width))
}

fn alignment_of(numbers: usize) -> usize {
    1 << (numbers | FULL_ALIGNMENT).trailing_zeros()
}

/// With the place of each cell whose home is a buffer. The homes' slots are added to the stages' own.
fn order(
    group: &Group<'_>,
    outline: &Outline,
    carried: &[Carried<'_>],
    mut slots: Vec<FusedSlot>,
    width: u32,
) -> (Order, Vec<(usize, Place)>) {
    let stages = group.members.iter().map(|(_, member)| Stage {
        data_size: member.launch.data.len(),
        block: member.launch.block,
        is_flat: member.is_flat,
        always_writes: member.reaches.iter().any(|reach| reach.writes && reach.is_certain),
        routes: Vec::new(),
    });
    let mut stages: Vec<Stage> = stages.collect();
    let (mut cells, mut places) = (Vec::new(), Vec::new());
    for (index, (owner, cell)) in carried.iter().flat_map(|it| it.cells.iter().map(move |cell| (it, cell))).enumerate()
    {
        for placed in &cell.reaches {
            let (instruction, offset) = (placed.reach.instruction, (placed.at.start - cell.at.start) as usize);
            stages[placed.stage].routes.push(Route { instruction, cell: index, offset, texel: placed.reach.texel });
        }
        let (stage, source) = (cell.source.stage, cell.source.reach);
        let home = (!owner.is_unstored).then(|| {
            slots.push(FusedSlot { stage, slot: source.slot, home_of: Some(index) });
            if is_array(cell) {
                return Home::Surface(source.region.description.backing);
            }
            let (start, steps) = (cell.at.start - source.region.offset as i64, cell.at.steps.map(|step| step as i32));
            places.push((index, Place { start, steps }));
            Home::Buffer(alignment(cell, outline.lives[owner.life].alignment, width as usize))
        });
        let (loaded, stored) = (home.filter(|_| cell.is_loaded), home.filter(|_| cell.is_written()));
        cells.push(fuse::Cell { bytes: cell.bytes, loaded, stored });
    }
    let axes = group.sides.iter().rposition(|&side| side > 1).unwrap_or(0) + 1;
    let kernels = group.members.iter().map(|(_, member)| member.fusable.id).collect();
    (Order { kernels, recipe: Recipe { stages, cells, axes, width }, slots }, places)
}

/// A stage gets the true address of all that has memory, even if that is in cells, since it may hand the address on.
fn arguments(group: &Group<'_>, unstored: &[usize]) -> (Vec<FusedSlot>, Vec<StandIn>) {
    let (mut bound, mut stand_ins) = (Vec::new(), Vec::new());
    for (stage, (_, member)) in group.members.iter().enumerate() {
        for (life, slot) in member.uses.iter().filter_map(|used| Some((used.life, used.view.as_ref()?.slot))) {
            if unstored.contains(&life) {
                let offset = member.bindings[slot].region.as_ref().map_or(0, |region| region.offset);
                stand_ins.push(StandIn { stage, slot, address: ((life as u64 + 1) << 40) + offset as u64 });
            } else {
                bound.push(FusedSlot { stage, slot, home_of: None });
            }
        }
    }
    (bound, stand_ins)
}

/// That of the first launch with rows, since it may be tuned to what that gathers.
fn block(group: &Group<'_>) -> [u32; 3] {
    let tuned = group.members.iter().find(|(_, member)| !member.is_flat).map(|(_, member)| member.launch.block);
    match tuned {
        _ if group.sides[1] == 1 => [BLOCK_THREADS, 1, 1],
        Some([x @ 8..=BLOCK_THREADS, y, _]) if x * y >= 64 => [x, y.min(BLOCK_THREADS / x), 1],
        _ => [32, BLOCK_THREADS / 32, 1],
    }
}
