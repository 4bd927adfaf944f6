//! Watching over llvmpipe, which compiles a shader only when it first runs, and may end its loops early.

use std::sync::atomic::Ordering;

use super::gpu::Gpu;
use super::kernel::{Kernel, compiling};
use crate::base::{Error, Result};
use crate::untyped::{Batch, Command, Program};

/// Waits for a batch that was just submitted, if one of its shaders is new or has loops.
pub(super) fn watch(gpu: &Gpu, batch: Batch<'_>) -> Result<()> {
    let launches = batch.ops.iter().filter_map(|op| match &op.command {
        Command::Launch(launch) => Some((op.node, &*launch.program)),
        _ => None,
    });
    let is_new = |program: &&Program| program.object::<Kernel>().has_new_pipeline.swap(false, Ordering::Relaxed);
    let new = launches.clone().map(|(_, program)| program).filter(is_new);
    let names: Vec<&str> = new.map(|program| &*program.interface.name).collect();
    if !names.is_empty() {
        let _waiting = compiling(&names);
        gpu.wait(gpu.last_submission())?;
    }

    // Every flag is lowered, so that the next batch is not blamed.
    let mut cut_short = None;
    for (node, program) in launches.clone() {
        let Some(flag) = &program.object::<Kernel>().cut_short else { continue };
        let mut flag = flag.lock();
        flag.busy_until = gpu.last_submission();
        if std::mem::take(&mut flag.bytes(gpu)?[0]) != 0 {
            cut_short.get_or_insert((node, program));
        }
    }
    let Some((node, program)) = cut_short else { return Ok(()) };
    let error =
        Error::limit("this software Vulkan ended its loops early, after 65535 rounds in all, so its results are wrong")
            .with_help("share the work among more threads, or use a GPU or a newer Mesa")
            .in_kernel(&program.interface);
    let is_only_user = launches.into_iter().all(|(other, launched)| other == node || launched.id != program.id);
    Err(if is_only_user { error.in_node(node) } else { error })
}
