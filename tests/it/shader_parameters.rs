//! Every way in which a shader can declare its parameters.

use spg::Api;
use spg::Result;
use spg::prelude::*;
use spg_tests::kernels::shaders::{blocks_slang, passes_slang};
use spg_tests::shared;

fn blocks_of_every_kind_reach_the_shader<A: Api>() -> Result<()> {
    use blocks_slang::{Gather, Inner, Mode, Outer, Pushed};
    let device = shared::<A>();
    let image = device.image_from(Size2D { width: 2, height: 1 }, &[0.0_f32, 3.0])?;
    let (table, never_read) = (device.buffer_from(&[0.0_f32, 5.0])?, device.buffer::<i32>(1)?);
    let mut numbers = device.buffer::<f32>(11)?;
    let inner = Inner { offset: 2.0, table: table.buffer() };
    let kernel = Gather {
        outer: Outer { gain: 1.0, mode: Mode::Subtract, image: image.texture(), inner, pair: float2(0.0, 6.0) },
        loose: 7.0,
        one: 8.0,
        two: 9,
        pushed: Pushed { first: 10.0, rest: float3(0.0, 0.0, 11.0) },
        never_read: never_read.buffer(),
        numbers: numbers.buffer_mut(),
    };
    device.run(|cx| cx.launch_over(1, kernel))?;
    assert_eq!(numbers.read()?, [1.0, 4.0, 3.0, 2.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0]);
    Ok(())
}

fn an_entry_point_has_no_field_for_another_ones_globals<A: Api>() -> Result<()> {
    use passes_slang::{Draw, Reset};
    let device = shared::<A>();
    let (mut counts, mut chart) = (device.buffer::<u32>(4)?, device.image::<u32, _>(Size2D { width: 4, height: 1 })?);
    device.run(|cx| {
        cx.launch_over(4, Reset { start: 5, counts: counts.buffer_mut() })?;
        cx.launch(Draw { factor: 10, counts: counts.buffer_mut(), chart: chart.surface() })
    })?;
    assert_eq!(chart.read()?, [50, 60, 70, 80]);
    Ok(())
}

spg_tests::on_both_apis!(blocks_of_every_kind_reach_the_shader, an_entry_point_has_no_field_for_another_ones_globals,);
