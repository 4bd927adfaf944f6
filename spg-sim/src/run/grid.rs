//! Hands out the blocks of a launch.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::block::{Block, Status};
use super::context::Context;
use super::machine::Worker;
use super::resources::Resources;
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
    let context = Context { module, program, entry, launch, resources, thread_indices, threads };
    let blocks = launch.grid.iter().map(|&side| u64::from(side)).product();
    if program.observes_order || blocks == 1 {
        let mut worker = Worker::default();
        let outcome = run_in_order(&context, &mut worker, blocks);
        output.append(&mut worker.output);
        outcome?;
    } else {
        run_in_parallel(&context, blocks)?;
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

/// Blocks start in order, and a fault stops only later ones. The fault reported is thus always that of the first block
/// that has one.
fn run_in_parallel(context: &Context<'_>, blocks: u64) -> Result<()> {
    let workers = blocks.min(workers::count());
    // Neighbouring blocks share cache lines, so they go to one core.
    let chunk = (blocks / workers / 16).clamp(1, 64);
    let (next, first_faulty) = (AtomicU64::new(0), AtomicU64::new(blocks));
    let faults = Mutex::new(Vec::new());
    let work = || -> std::result::Result<(), (u64, Error)> {
        let (mut worker, mut block) = (Worker::default(), Block::new(context).map_err(|error| (0, error))?);
        loop {
            let start = next.fetch_add(chunk, Relaxed);
            for index in start..start + chunk {
                let is_cancelled = || index >= first_faulty.load(Relaxed);
                if is_cancelled() {
                    return Ok(());
                }
                block.start(context, index);
                block.run(context, &mut worker, false, &is_cancelled).map_err(|error| (index, error))?;
            }
        }
    };
    let work_and_report = || {
        if let Err((index, error)) = work() {
            first_faulty.fetch_min(index, Relaxed);
            faults.lock().unwrap_or_else(PoisonError::into_inner).push((index, error));
        }
    };
    workers::run(workers, work_and_report);
    let faults = faults.into_inner().unwrap_or_else(PoisonError::into_inner);
    faults.into_iter().min_by_key(|&(index, _)| index).map_or(Ok(()), |(_, error)| Err(error))
}
