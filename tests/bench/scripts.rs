//! A chain of Lua nodes, with every script run in every frame.

use spg::Result;
use spg::prelude::*;
use spg::script::Script;

use crate::hand_written::{FRAMES_A_BATCH, HandWritten, NODES, SIZE};
use crate::harness::Figure::Seconds;
use crate::harness::{Report, Target, ensure};
use crate::timing::{medians, time};

/// A script as they are usually written: it checks its input, and states its block and grid.
const SCRIPT: &str = r#"
function brighten(inputs, outputs)
    assert(#inputs["Color"].shape == 2, "Color must be a 2D image")
    assert(inputs["Color"].dtype == cuda.uchar4, "Color must be uchar4")
    local height = inputs["Color"].shape[1]
    local width = inputs["Color"].shape[2]
    outputs["Brighter"] = cuda.image(width, height, cuda.uchar4)
    return cuda.kernel({
        args = {
            cuda.int(width),
            cuda.int(height),
            cuda.int(inputs["amount"]),
            cuda.TextureObject(inputs["Color"]),
            cuda.SurfaceObject(outputs["Brighter"]),
        },
        block = { 16, 16 },
        grid = { math.ceil(width / 16), math.ceil(height / 16) },
    })
end
"#;

pub(crate) fn sixteen_nodes(report: &mut Report) -> Result<()> {
    // Compiled before the device is looked for, so that a machine without a GPU can fill the cache for one with.
    let script = Script::with_source("kernels/bench/brighten.cu", SCRIPT)?;
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let chain = || -> Result<_> {
        let mut graph = Graph::new(&device);
        let (mut color, amount) = (graph.input::<Texture2D<uchar4, Cuda>>("color"), graph.variable(1));
        graph.feed(color, &device.image(SIZE)?)?;
        color = graph.add(script.node().input("Color", color).variable("amount", amount).output("Brighter"));
        for _ in 1..NODES {
            color = graph.add(script.node().input("Color", color).value("amount", 1).output("Brighter"));
        }
        Ok((graph.output(color), amount, graph))
    };
    let hand = HandWritten::new(&device)?;
    let ((steady_output, _, mut steady), (changing_output, variable, mut changing)) = (chain()?, chain()?);
    let mut amount = 1;
    let mut change = || {
        amount += 1;
        changing.set(variable, amount).and_then(|()| changing.run())
    };
    let [by_hand, same, changed] = medians(
        101,
        [
            &mut || hand.time_chain(),
            &mut || time(FRAMES_A_BATCH, || steady.run(), || device.synchronize()),
            &mut || time(FRAMES_A_BATCH, &mut change, || device.synchronize()),
        ],
    )?;
    for (image, first) in [(steady.get(steady_output)?, 1), (changing.get(changing_output)?, amount)] {
        let level = (first + NODES as i32 - 1) as u8;
        ensure(image.read()?.iter().all(|&pixel| pixel == uchar4(level, level, level, 0)), "the scripts")?;
    }

    let mut row = |work, ours, target| {
        report.add(work, Seconds(ours), "a loop of `cuLaunchKernelEx`", Seconds(by_hand.wall), target);
    };
    row("16 scripted CUDA nodes at 256×256: wall time", same.wall, Target::AtMost(1.5));
    row("the same with a value changed every frame: wall time", changed.wall, Target::None);
    Ok(())
}
