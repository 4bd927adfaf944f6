//! Hands out the blocks of a launch.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::block::{Block, Status};
use super::context::Context;
use super::machine::Worker;
use super::overlap::{Backup, Trail};
use super::resources::Resources;
use super::stop::Stop;
use super::workers;
use crate::launch::unflatten;
use crate::module::Loaded;
use crate::program::Program;
use crate::registers::{WARP, row};
use crate::{Error, Launch, Result, names};

/// How many blocks may wait for one another, as in a barrier across the grid.
const MAX_RESIDENT_BLOCKS: usize = 256;

/// How much memory those blocks may hold before no more are started.
const MAX_RESIDENT_BYTES: usize = 1 << 30;

/// Runs a launch whose dimensions have been checked, adding what it prints to `output`.
pub(crate) fn run(
    module: &Loaded,
    program: &Program,
    entry: usize,
    launch: &Launch<'_>,
    output: &mut Vec<u8>,
) -> Result<()> {
    let in_kernel =
        |error: Error| error.at(format_args!("kernel `{}`", names::plain(&module.ptx.functions[entry].name)));
    let params = Resources::params(launch).map_err(in_kernel)?;
    let resources = Resources::new(module, program, entry, launch, &params).map_err(in_kernel)?;
    let threads = launch.block.iter().product::<u32>() as usize;
    let indices = |first: usize| [0, 1, 2].map(|axis| row(|lane| unflatten((first + lane) as u64, launch.block)[axis]));
    let thread_indices = (0..threads).step_by(WARP).map(indices).collect();
    let (backups, stop) = (Vec::new(), Stop::of_this_thread());
    let mut context = Context { module, program, entry, launch, resources, backups, thread_indices, threads, stop };
    let blocks = launch.grid.iter().map(|&side| u64::from(side)).product();
    if program.observes_order {
        let mut worker = Worker::new(&context);
        let outcome = run_in_order(&context, &mut worker, blocks);
        output.append(&mut worker.output);
        outcome?;
    } else {
        run_as_on_one_core(&mut context, blocks)?;
    }
    context.resources.check_filled(launch).map_err(in_kernel)
}

fn has_room(waiting: &VecDeque<Block>) -> bool {
    waiting.len() < MAX_RESIDENT_BLOCKS && waiting.iter().map(Block::footprint).sum::<usize>() < MAX_RESIDENT_BYTES
}

/// One block after another, so that every run is the same. A block that waits for another is set aside.
fn run_in_order(context: &Context<'_>, worker: &mut Worker, blocks: u64) -> Result<()> {
    let (mut waiting, mut pending, mut spare) = (VecDeque::new(), 0..blocks, None);
    let mut waiting_goes_first = false;
    loop {
        context.stop.check()?;
        let may_start = waiting.is_empty() || (!waiting_goes_first && has_room(&waiting));
        let mut block = match may_start.then(|| pending.next()).flatten() {
            Some(index) => {
                let mut block = spare.take().map_or_else(|| Block::new(context), Ok)?;
                block.start(context, index);
                block
            }
            None => match waiting.pop_front() {
                Some(block) => block,
                None => return Ok(()),
            },
        };
        waiting_goes_first = block.run(context, worker, true, &|| false)? == Status::Ended;
        if waiting_goes_first {
            spare = Some(block);
        } else {
            waiting.push_back(block);
        }
    }
}

/// Runs on all cores, and if they meet in memory, again on one. So even a racy kernel has one result.
fn run_as_on_one_core(context: &mut Context<'_>, blocks: u64) -> Result<()> {
    let cores = blocks.min(workers::count());
    if cores > 1 && !context.program.has_overlapped.load(Relaxed) {
        // If nothing reads them, the second run writes the same bytes as the first. Strict mode looks at old values.
        let has_variables = context.module.globals.iter().any(|global| !global.is_constant);
        if context.launch.reads_outputs || context.launch.checks.strict || has_variables {
            context.backups = context.resources.writable.iter().map(|storage| Backup::new(storage)).collect();
        }
        if let Some(outcome) = run_in_parallel(context, blocks, cores) {
            return outcome;
        }
        context.program.has_overlapped.store(true, Relaxed);
        context.backups.drain(..).for_each(|backup| backup.restore());
    }
    let (mut worker, mut block) = (Worker::new(context), Block::new(context)?);
    (0..blocks).try_for_each(|index| {
        context.stop.check()?;
        block.start(context, index);
        block.run(context, &mut worker, false, &|| false).map(drop)
    })
}

/// Blocks start in order, and a fault stops only later ones. The fault reported is thus always that of the first block
/// that has one. `None` if the cores met in memory.
fn run_in_parallel(context: &Context<'_>, blocks: u64, cores: u64) -> Option<Result<()>> {
    // Neighbouring blocks share cache lines, so they go to one core.
    let chunk = (blocks / cores / 16).clamp(1, 64);
    let (next, first_faulty) = (AtomicU64::new(0), AtomicU64::new(blocks));
    // The trail of all cores, until they meet.
    let (all, faults) = (Mutex::new(Some(Trail::default())), Mutex::new(Vec::new()));
    let hand_in = |trail: &mut Trail| {
        if all.lock().unwrap_or_else(PoisonError::into_inner).take_if(|all| all.merge(trail)).is_some() {
            first_faulty.store(0, Relaxed);
        }
    };
    let work = |worker: &mut Worker| -> std::result::Result<(), (u64, Error)> {
        let mut block = Block::new(context).map_err(|error| (0, error))?;
        loop {
            let start = next.fetch_add(chunk, Relaxed);
            for index in start..start + chunk {
                let is_cancelled = || index >= first_faulty.load(Relaxed);
                if is_cancelled() {
                    return Ok(());
                }
                context.stop.check().map_err(|error| (index, error))?;
                block.start(context, index);
                block.run(context, worker, false, &is_cancelled).map_err(|error| (index, error))?;
                worker.trail.iter_mut().filter(|trail| trail.is_long()).for_each(hand_in);
            }
        }
    };
    workers::run(cores, || {
        let mut worker = Worker { trail: Some(Trail::default()), ..Worker::new(context) };
        if let Err((index, error)) = work(&mut worker) {
            first_faulty.fetch_min(index, Relaxed);
            faults.lock().unwrap_or_else(PoisonError::into_inner).push((index, error));
        }
        worker.trail.iter_mut().for_each(hand_in);
    });
    all.into_inner().unwrap_or_else(PoisonError::into_inner)?;
    let faults = faults.into_inner().unwrap_or_else(PoisonError::into_inner);
    Some(faults.into_iter().min_by_key(|&(index, _)| index).map_or(Ok(()), |(_, error)| Err(error)))
}
