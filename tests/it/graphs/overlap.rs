//! Staged uploads and read-backs, with many frames under way.

use spg::Result;
use spg::prelude::*;

use super::nodes::*;

on_both!(overlapping_frames_keep_their_own_data, staging_must_fit_its_resource);

fn overlapping_frames_keep_their_own_data<A: Steps>(device: Device<A>) -> Result<()> {
    let size = Size2D { width: 257, height: 100 };
    let (mut graph, input) = graph_with_input(&device)?;
    let last = (0..3).fold(input, |input, _| graph.add(AffineNode { input }.offset(1.0)));
    let output = graph.output(last);
    let mut stagings = [device.staging(257 * 100)?, device.staging(257 * 100)?];
    let mut reads = Vec::new();
    for frame in 0..24 {
        let staging = &mut stagings[frame % 2];
        staging.elements_mut()?.copy_from_slice(&ramp(size, frame as f32));
        graph.upload_staged(input, size, staging)?;
        graph.run()?;
        drop(graph.get(output)?.read_later()?);
        reads.push(graph.get(output)?.read_later()?);
    }
    drop((graph, stagings));
    for (frame, read) in reads.into_iter().enumerate().rev() {
        assert_eq!(read.wait()?, ramp(size, frame as f32 + 3.0), "frame {frame}");
    }
    Ok(())
}

fn staging_must_fit_its_resource<A: Steps>(device: Device<A>) -> Result<()> {
    let mut staging = device.staging::<float3>(6)?;
    let texels: Vec<float3> = (0..6).map(|index| float3(index as f32, 0.5, -1.0)).collect();
    staging.elements_mut()?.copy_from_slice(&texels);
    let mut image = device.image(Size2D { width: 3, height: 2 })?;
    image.write_staged(&mut staging)?;
    let mut read = image.read_later()?;
    while !read.is_ready()? {
        std::thread::yield_now();
    }
    assert_eq!(read.wait()?, texels);
    let error = device.buffer(7)?.write_staged(&mut staging).unwrap_err().to_string();
    assert!(error.contains("holds 7 elements, but the data has 6"), "{error}");
    Ok(())
}
