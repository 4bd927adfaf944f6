//! Geometry and filters in Rust's typed API. Python's tests hold their results to OpenCV's.

use spg_runtime::types::*;
use spg_runtime::{Api, Buffer, Cuda, Device, Graph, Result, SimulatorOptions, Size2D};
use spg_vision::*;

const SIZE: Size2D = Size2D { width: 21, height: 5 };

/// Those of each kernel that finds its own way through an image's rows.
fn results<A: Api, I: Image<Api = A, Like = Buffer<uchar3, A>>>(
    device: &Device<A>,
    image: &I,
) -> Result<Vec<Vec<uchar3>>> {
    let matrix = [[0.9, 0.1, 0.3], [-0.1, 0.9, 0.7]];
    let images = device.run(|cx| {
        Ok([
            resize(cx, image, 8, 4, Interpolation::Linear)?,
            resize(cx, image, 30, 4, Interpolation::Linear)?,
            crop(cx, image, 5, 1, 21, 5)?,
            flip(cx, image, Flip::Both)?,
            turn(cx, image, 1)?,
            warp_affine(cx, image, matrix, None, Interpolation::Linear, Border::Constant, &[0.0], false)?,
            gaussian(cx, image, 0.3, None, Border::Reflect101)?,
        ])
    })?;
    images.iter().map(Buffer::read).collect()
}

/// The buffer ends with the last row, and the pitches allow words or do not.
#[test]
fn gaps_between_rows_change_no_result() -> Result<()> {
    let device = Device::simulator(SimulatorOptions::default().strict(true));
    let row_bytes = 3 * SIZE.width;
    let bytes: Vec<u8> = (0..row_bytes * SIZE.height).map(|at| (at * 37 % 251) as u8).collect();
    let pixels: Vec<uchar3> = bytes.chunks(3).map(|rgb| uchar3(rgb[0], rgb[1], rgb[2])).collect();
    let expected = results(&device, &device.shaped_buffer_from(SIZE, &pixels)?)?;
    for pitch in [64, 67] {
        let rows = bytes.chunks(row_bytes).collect::<Vec<_>>().join(&vec![255; pitch - row_bytes][..]);
        let pitched = Pitched::<uchar3, _>::new(&device.buffer_from(&rows)?, SIZE, pitch)?;
        assert_eq!(results(&device, &pitched)?, expected, "a pitch of {pitch}");
    }
    Ok(())
}

#[test]
fn boxes_follow_a_count_on_the_device() -> Result<()> {
    let mut graph = Graph::new(&Device::<Cuda>::new()?);
    let image = graph.input::<Buffer<u8, Cuda>>("image");
    let (boxes, count) = (graph.input("boxes"), graph.input("count"));
    let node = ResizeBoxesNode { image, boxes, width: 1.into(), height: 1.into(), count: Some(count) };
    let means = graph.add(node.filter(Interpolation::Area));
    let means = graph.output(means);

    graph.upload(image, [1, 4], &[10, 20, 50, 70])?;
    graph.upload(boxes, 2, &[int4(0, 0, 2, 1), int4(2, 0, 4, 1)])?;
    for (valid, expected) in [(2, [15, 60]), (1, [15, 0])] {
        graph.upload(count, 1, &[valid])?;
        graph.run()?;
        assert_eq!(graph.get(means)?.read()?, expected);
    }
    Ok(())
}
