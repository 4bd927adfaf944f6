//! CUDA and Slang nodes in one graph.

use spg::prelude::*;
use spg::{DeviceKind, Result};
use spg_tests::{cuda, vulkan};

use super::nodes::*;
use super::wiring::{Depth, InMetresNode};

#[test]
fn frames_cross_to_vulkan_and_back() -> Result<()> {
    let (cuda, vulkan) = (cuda(), vulkan());
    let (mut graph, input) = graph_with_input(&cuda)?;
    let mut port = input;
    for _ in 0..2 {
        let doubled = graph.add(AffineNode { input: port }.gain(2.0));
        let there = graph.hand_over(doubled, &vulkan);
        let moved = graph.add(AffineNode { input: there }.offset(1.0));
        port = graph.hand_over(moved, &cuda);
    }
    let total = graph.add(SumNode { first: input, second: Some(port) });
    let output = graph.output(total);
    let mut reads = Vec::new();
    for frame in 0..20 {
        let size = Size2D { width: 50 + frame / 5 * 100, height: 33 };
        graph.upload(input, size, &ramp(size, frame as f32))?;
        graph.run()?;
        reads.push((graph.get(output)?.read_later()?, mapped(size, frame as f32, |x| 5.0 * x + 3.0)));
    }
    for (read, expected) in reads {
        assert_eq!(read.wait()?, expected);
    }
    let way = if cuda.info().kind() == DeviceKind::Gpu { "on the device" } else { "through the host" };
    assert!(graph.to_string().contains(&format!("to Vulkan ({way}) <- affine\n")), "{graph}");
    Ok(())
}

#[test]
fn a_composite_crosses_whole() -> Result<()> {
    let mut graph = Graph::new(&cuda());
    let depth = graph.input("depth");
    let there = graph.hand_over(depth, &vulkan());
    let metres = graph.add(InMetresNode { depth: there });
    let output = graph.output(metres);
    graph.feed(depth, &Depth { raw_depth: cuda().image_from(SIZE, &ramp(SIZE, 0.0))?, metres_per_unit: 0.5 })?;
    graph.run()?;
    assert_eq!(graph.get(output)?.raw_depth.read()?, mapped(SIZE, 0.0, |x| x / 2.0));
    Ok(())
}
