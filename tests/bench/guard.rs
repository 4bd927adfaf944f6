//! Kernels under the guard, beside the same without it.

use std::cell::RefCell;

use spg::Result;
use spg::prelude::*;
use spg_tests::kernels::bench::guarded_cu::{ClampedStencil, Gather, Stencil};

use crate::harness::Figure::Seconds;
use crate::harness::{Report, Target, ensure};
use crate::timing::{medians, time};

const WIDTH: i32 = 3840;
const HEIGHT: i32 = 2160;
const COUNT: i32 = WIDTH * HEIGHT;

type Work<'a> = &'a dyn Fn(&mut Frame<Cuda>, &mut Buffer<f32, Cuda>) -> Result<()>;

pub(crate) fn three_kernels(report: &mut Report) -> Result<()> {
    let Some(device) = report.gpu::<Cuda>()? else { return Ok(()) };
    let near = |at: i32| (at + fastrand::i32(0..64)).clamp(3 * WIDTH, COUNT - 3 * WIDTH);
    let indices = device.buffer_from(&(0..COUNT).map(near).collect::<Vec<_>>())?;
    let input = device.buffer_from(&(0..COUNT).map(|_| fastrand::f32()).collect::<Vec<_>>())?;
    let (width, height, extent) = (WIDTH, HEIGHT, Extent::threads(COUNT as usize).block(256));
    let rows: [(&str, Target, Work<'_>); 3] = [
        ("a gather", Target::AtMost(1.15), &|cx, output| {
            let (indices, input, output) = (indices.buffer(), input.buffer(), output.buffer_mut());
            cx.launch_over(extent, Gather { count: COUNT, indices, input, output })
        }),
        ("a 5×5 stencil that data places", Target::None, &|cx, output| {
            let (indices, input, output) = (indices.buffer(), input.buffer(), output.buffer_mut());
            cx.launch_over(extent, Stencil { width, height, indices, input, output })
        }),
        ("a proved 5×5 stencil", Target::AtMost(1.02), &|cx, output| {
            cx.launch_over(extent, ClampedStencil { width, height, input: input.buffer(), output: output.buffer_mut() })
        }),
    ];
    let (device, output) = (&device, &RefCell::new(device.buffer::<f32>(COUNT as usize)?));
    for (name, target, work) in rows {
        let [mut checked, mut plain] = [true, false].map(|is_guarded| {
            move || {
                device.set_guard(is_guarded);
                time(32, || device.run(|cx| work(cx, &mut output.borrow_mut())), || device.synchronize())
            }
        });
        let guarded_result = checked().and_then(|_| output.borrow().read())?;
        let [guarded, unguarded] = medians(31, [&mut checked, &mut plain])?;
        ensure(output.borrow().read()? == guarded_result, name)?;
        let work = format!("guarded, 4K of floats: {name}");
        report.add(&work, Seconds(guarded.wall), "unguarded", Seconds(unguarded.wall), target);
    }
    Ok(())
}
