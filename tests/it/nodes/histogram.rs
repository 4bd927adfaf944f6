//! The lidar range histogram.

#[path = "../../../examples/both_languages/sweep.rs"]
mod sweep;

use spg::Result;
use spg::nodes::{self, Lidar, LidarHistogramNode, NodeApi};
use spg::prelude::*;

use super::picture::{Picture, awkward_sizes};

in_both_languages!(charts_a_sweep, counts_only_valid_points, takes_a_composite);

const BAR: [u8; 4] = [64, 200, 220, 255];
const BACKGROUND: [u8; 4] = [16, 20, 28, 255];

fn reference(coordinates: &[f32], valid: usize, bins: usize, max_range: f64, size: Size2D) -> Picture {
    let mut tally = vec![0_usize; bins];
    for point in 0..valid {
        let parts = coordinates.iter().skip(point).step_by(coordinates.len() / 3);
        let range = parts.map(|&part| f64::from(part).powi(2)).sum::<f64>().sqrt();
        if range < max_range {
            tally[(range / max_range * bins as f64) as usize] += 1;
        }
    }
    let peak = tally.iter().copied().max().unwrap().max(1);
    let bin_of = |x: usize| x * bins / size.width;
    Picture::from_fn(size, |x, y| {
        let is_gap = size.width >= 4 * bins && bin_of(x + 1) != bin_of(x);
        let bar_height = (tally[bin_of(x)] * size.height).div_ceil(peak);
        if !is_gap && y >= size.height - bar_height { BAR } else { BACKGROUND }
    })
}

fn charts_a_sweep<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let (points, valid) = sweep::courtyard();
    assert!((1..sweep::CAPACITY).contains(&valid));
    let (coordinates, counts) = (device.buffer_from(&points)?, device.buffer_from(&[valid as i32])?);

    // Every bin is a whole number of centimetres wide, and the sweep's ranges lie half way between those.
    let wide = [(Size2D { width: 512, height: 256 }, 64, 32.0), (Size2D { width: 1100, height: 33 }, 1024, 20.48)];
    for (size, bins, max_range) in awkward_sizes().take(4).map(|size| (size, 5, 20.0)).chain(wide) {
        let chart = device.run(|cx| nodes::histogram(cx, &coordinates, &counts, bins, max_range, size))?;
        Picture::read(&chart)?.assert_within(0, &reference(&points, valid, bins, max_range.into(), size));
    }
    Ok(())
}

/// One group would need more rounds of its loops than older software Vulkan allows.
#[test]
fn slang_draws_all_of_a_large_chart() -> Result<()> {
    let device = spg_tests::vulkan();
    let (points, valid) = sweep::courtyard();
    let (coordinates, counts) = (device.buffer_from(&points)?, device.buffer_from(&[valid as i32])?);
    let size = Size2D { width: 4100, height: 4100 };
    let chart = device.run(|cx| nodes::histogram(cx, &coordinates, &counts, 64, 32.0, size))?;
    Picture::read(&chart)?.assert_within(0, &reference(&points, valid, 64, 32.0, size));
    Ok(())
}

fn counts_only_valid_points<A: NodeApi>(device: &Device<A>) -> Result<()> {
    // Ranges of 0.5, 2.5, 2.5, not a number, infinity, the limit itself, and 1.5.
    let x = [0.5, 1.5, 0.0, f32::NAN, f32::INFINITY, 4.0, 0.0];
    let y = [0.0, -2.0, 0.0, 0.0, 0.0, 0.0, 1.5];
    let z = [0.0, 0.0, 2.5, 0.0, 0.0, 0.0, 0.0];
    let coordinates = device.buffer_from(&[x, y, z].concat())?;
    let size = Size2D { width: 4, height: 4 };

    for (count, heights) in [(-3, [0; 4]), (0, [0; 4]), (2, [4, 0, 4, 0]), (6, [2, 0, 4, 0]), (i32::MAX, [2, 2, 4, 0])]
    {
        let counts = device.buffer_from(&[count, 1])?;
        let chart = device.run(|cx| nodes::histogram(cx, &coordinates, &counts, 4, 4.0, size))?;
        let expected = Picture::from_fn(size, |x, y| if y >= 4 - heights[x] { BAR } else { BACKGROUND });
        Picture::read(&chart)?.assert_within(0, &expected);
    }
    Ok(())
}

fn takes_a_composite<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let (points, valid) = sweep::courtyard();
    let mut coordinates = device.buffer([3, sweep::CAPACITY])?;
    coordinates.write(&points)?;
    let lidar = Lidar { coordinates, counts: device.buffer_from(&[valid as i32])?, max_points: sweep::CAPACITY as i32 };

    let mut graph = Graph::new(device);
    let sweep = graph.input("sweep");
    let chart = graph.add(LidarHistogramNode { sweep }.max_range(32.0));
    let chart = graph.output(chart);
    graph.feed(sweep, &lidar)?;
    graph.run()?;
    let expected = reference(&points, valid, 64, 32.0, Size2D { width: 512, height: 256 });
    Picture::read(&graph.get(chart)?)?.assert_within(0, &expected);
    Ok(())
}
