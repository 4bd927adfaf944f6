//! Launches whose extent is a count on the device.

use spg::prelude::*;
use spg::{Api, Count, DeviceKind, Result};
use spg_tests::counts;
use spg_tests::kernels::graphs::{counted_cu, counted_slang};

use super::nodes::assert_mentions;

on_both!(a_replayed_frame_follows_its_count, a_count_may_be_a_view_or_count_blocks, a_count_is_one_number);

const BLOCK: usize = 32;
const ROW: usize = 10 * BLOCK;

trait Counted: Api + Sized {
    fn halve(cx: &mut Frame<Self>, whole: &Buffer<i32, Self>, halved: &mut Buffer<i32, Self>) -> Result<()>;

    fn mark<N: Count>(
        cx: &mut Frame<Self>,
        count: &Buffer<N, Self>,
        capacity: Extent,
        marks: &mut Buffer<u32, Self>,
    ) -> Result<()>;
}

macro_rules! counted {
    ($($api:ident $kernels:ident;)+) => {$(
        impl Counted for $api {
            fn halve(cx: &mut Frame<Self>, whole: &Buffer<i32, Self>, halved: &mut Buffer<i32, Self>) -> Result<()> {
                cx.launch_over(Extent::ONE_THREAD, $kernels::Halve { whole: whole.buffer(), halved: halved.buffer_mut() })
            }

            fn mark<N: Count>(
                cx: &mut Frame<Self>,
                count: &Buffer<N, Self>,
                capacity: Extent,
                marks: &mut Buffer<u32, Self>,
            ) -> Result<()> {
                cx.launch_counted(count, capacity.block(BLOCK), $kernels::Mark { row: ROW as u32, marks: marks.buffer_mut() })
            }
        }
    )+};
}

counted!(Cuda counted_cu; Vulkan counted_slang;);

/// A row in which this many blocks ran.
fn marked(blocks: usize) -> Vec<u32> {
    (0..ROW).map(|thread| if thread < blocks * BLOCK { blocks as u32 } else { 0 }).collect()
}

#[spg::node]
fn mark_half<A: Counted>(cx: &mut Frame<A>, whole: &Buffer<i32, A>, capacity: usize) -> Result<Buffer<u32, A>> {
    let (mut halved, mut marks) = (cx.buffer(1)?, cx.buffer(ROW)?);
    A::halve(cx, whole, &mut halved)?;
    cx.zero(&mut marks)?;
    A::mark(cx, &halved, capacity.into(), &mut marks)?;
    Ok(marks)
}

fn a_replayed_frame_follows_its_count<A: Counted>(_: Device<A>) -> Result<()> {
    let device = spg_tests::steady::<A>();
    let mut graph = Graph::new(&device);
    let (whole, capacity) = (graph.input("whole"), graph.variable(ROW));
    let marks = graph.add(MarkHalfNode::<A> { whole, capacity: capacity.into() });
    let marks = graph.output(marks);
    let frames = [(64, ROW, 1), (66, ROW, 2), (0, ROW, 0), (200, ROW, 4), (-200, ROW, 0), (-2, ROW, 0), (2, ROW, 1)];
    let capped = [(i32::MAX, ROW, 10), (640, 65, 3), (100, 65, 2), (0, 65, 0), (640, ROW, 10)];
    for (frame, (count, most, blocks)) in frames.into_iter().chain(capped).enumerate() {
        graph.upload(whole, 1, &[count])?;
        graph.set(capacity, most)?;
        let [allocations, objects, submissions] = counts(&device);
        graph.run()?;
        if frame >= 2 && device.info().kind() != DeviceKind::Simulator {
            assert_eq!(counts(&device), [allocations, objects, submissions + 1], "one submission, and nothing made");
        }
        assert_eq!(graph.get(marks)?.read()?, marked(blocks), "half of {count}, up to {most}");
    }
    graph.set(capacity, 0)?;
    graph.run()?;
    assert_eq!(graph.get(marks)?.read()?, marked(0));
    Ok(())
}

fn a_count_may_be_a_view_or_count_blocks<A: Counted>(device: Device<A>) -> Result<()> {
    let numbers = device.buffer_from(&[7_u32, 33, 3, u32::MAX])?;
    let mut marks = [(); 3].map(|()| device.buffer::<u32>(2 * ROW).unwrap());
    device.run(|cx| {
        A::mark(cx, &*numbers.view(1..2)?, ROW.into(), &mut marks[0])?;
        A::mark(cx, &*numbers.view(2..3)?, Extent::blocks(Size2D { width: 10, height: 2 }), &mut marks[1])?;
        A::mark(cx, &*numbers.view(3..)?, ROW.into(), &mut marks[2])
    })?;
    for (marks, rows) in marks.iter().zip([[2, 0], [3, 3], [10, 0]]) {
        assert_eq!(marks.read()?, rows.map(marked).concat());
    }
    Ok(())
}

fn a_count_is_one_number<A: Counted>(device: Device<A>) -> Result<()> {
    let mut marks = device.buffer(ROW)?;
    for length in [0, 2] {
        let count = device.buffer::<u32>(length)?;
        assert_mentions(device.run(|cx| A::mark(cx, &count, ROW.into(), &mut marks)), &["one number", "view"]);
    }
    let stranger = Device::<A>::new()?.buffer::<u32>(1)?;
    assert_mentions(device.run(|cx| A::mark(cx, &stranger, ROW.into(), &mut marks)), &["of another"]);
    Ok(())
}
