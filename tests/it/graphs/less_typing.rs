//! Shapes as extents, filling, reading in place, and knowing when a frame is done.

use spg::prelude::*;
use spg::{Result, Shape};

use super::nodes::*;

on_both!(
    a_resource_is_filled_with_any_element,
    a_buffer_has_a_shape_and_is_read_in_place,
    a_fence_says_when_a_frame_is_done
);

#[test]
fn a_shape_is_an_extent() {
    let extent = |lengths: &[usize]| Extent::from(Shape::new(lengths).unwrap());
    assert_eq!(extent(&[7]), Extent::threads(7));
    assert_eq!(extent(&[2, 7]), Extent::threads(Size2D { width: 7, height: 2 }));
    assert_eq!(extent(&[5, 3, 2, 7]), Extent::threads(Size3D { width: 7, height: 2, depth: 15 }));
}

fn a_resource_is_filled_with_any_element<A: Steps>(device: Device<A>) -> Result<()> {
    for length in [0, 1, 21_848, 21_849, 100_001] {
        let mut triples = device.buffer::<uchar3>(length + 2)?;
        device.run(|cx| cx.fill(&mut *triples.view_mut(1..=length)?, uchar3(1, 2, 3)))?;
        let ends = vec![uchar3(0, 0, 0)];
        assert!(triples.read()? == [&ends[..], &vec![uchar3(1, 2, 3); length], &ends].concat(), "{length}");
    }
    let mut image = device.image::<float3, _>(Size2D { width: 301, height: 77 })?;
    for color in [float3(1.0, -0.0, 3.0), float3(0.0, 0.0, 0.0)] {
        device.run(|cx| cx.fill(&mut image, color))?;
        assert!(image.read()? == vec![color; 301 * 77]);
    }
    Ok(())
}

fn a_buffer_has_a_shape_and_is_read_in_place<A: Steps>(device: Device<A>) -> Result<()> {
    let flags = [true, false, false, true, true, false];
    let (mut read, size) = ([false; 6], Size2D { width: 3, height: 2 });
    for buffer in [device.shaped_buffer_from([2, 3], &flags)?, device.run(|cx| cx.shaped_buffer_from(size, &flags))?] {
        buffer.read_into(&mut read)?;
        assert_eq!((buffer.size_2d()?, std::mem::take(&mut read)), (size, flags));
        assert_mentions(buffer.read_into(&mut read[1..]), &["holds 6 elements", "has 5"]);
    }
    assert_mentions(device.shaped_buffer_from([2, 2], &flags), &["holds 4 elements", "has 6"]);
    assert_mentions(device.buffer_from(&flags)?.size_2d(), &["no width and height", "[height, width]"]);
    Ok(())
}

fn a_fence_says_when_a_frame_is_done<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let total = graph.add(RunningTotalNode { input });
    graph.output(total);
    graph.run()?;
    let first = graph.fence()?;
    graph.run()?;
    let second = device.fence()?;
    std::thread::scope(|scope| scope.spawn(|| second.wait()).join()).unwrap()?;
    assert!(first.is_done()? && second.is_done()?);
    Ok(())
}
