//! Branches side by side, and what a CUDA graph holds besides launches.

use spg::named::{AnyDevice, AnyResource, ApiKind, ClosureNode, Description, Dtype};
use spg::prelude::*;
use spg::{Fusion, Result};

use super::trial::*;

#[test]
fn small_branches_get_memory_of_their_own() {
    let camera = |first: usize| {
        let input = move |step: usize| vec![if step == 0 { 0 } else { first + step - 1 }];
        (0..4).map(move |step| Step { kernel: "blur".into(), inputs: input(step), block: 0, is_wanted: step == 3 })
    };
    let steps: Vec<Step> = (0..3).flat_map(|number| camera(KINDS.len() + 4 * number)).collect();
    let small = Size2D { width: 15, height: 9 };
    assert_eq!(both_ways(&steps, &[(small, 0.5); 3]).graph.pool_usage().resources, 3 * (2 + 1));
    assert_eq!(both_ways(&steps, &[(large(&devices()[1]), 0.5); 3]).graph.pool_usage().resources, 2 + 3);
}

/// Each frame passes its input through a copy of each description, with a zeroing before each.
#[test]
fn copies_and_zeroings_stay_in_one_cuda_graph() -> Result<()> {
    use spg_abi::Backing::*;
    let Some(device) = spg_tests::gpu(spg_tests::fusing(Fusion::Off)) else { return Ok(()) };
    for dtype in ["uchar", "ushort", "uchar4", "half4", "float3", "float4"] {
        let element = dtype.parse::<Dtype>().unwrap().into();
        let describe =
            |backing, lengths: &[usize]| Description { element, backing, shape: spg::Shape::new(lengths).unwrap() };
        let flat = describe(Storage, &[105]);
        let arrays = [
            (Tex1D, &[105][..]),
            (Tex2D, &[15, 7]),
            (Tex3D, &[3, 5, 7]),
            (Layered1D, &[5, 21]),
            (Layered2D, &[7, 3, 5]),
        ];
        let way: Vec<_> = arrays
            .iter()
            .flat_map(|&(backing, shape)| [describe(backing, shape), describe(backing, shape), flat, flat])
            .chain(arrays.iter().map(|&(backing, shape)| describe(backing, shape)))
            .chain([describe(Tex2D, &[5, 21]), describe(Layered1D, &[5, 21]), describe(Typed, &[105]), flat])
            .collect();
        let mut graph = Graph::new(&device);
        let input = graph.input::<AnyResource>("input");
        let node = ClosureNode::new("copies", ApiKind::Cuda, move |cx, ports| {
            let last = way.iter().try_fold(ports.get("input")?, |last: AnyResource, description| {
                let mut next = cx.create(description)?;
                cx.zero(&mut next).and_then(|()| cx.copy(&last, &mut next)).map(|()| next)
            });
            ports.set("output", &last?)
        });
        let output = graph.add(node.input("input", input).output("output"))[0];
        let output = graph.output(output.cast::<AnyResource>());
        for frame in 0..6 {
            let (fed, bytes) = (
                AnyDevice::from(&device).allocate(&flat)?,
                Vec::from_iter((0..flat.bytes()).map(|it| (it * 7 + frame) as u8)),
            );
            fed.write(&bytes)?;
            graph.feed(input, &fed)?;
            let [_, objects, submissions] = spg_tests::counts(&device);
            graph.run()?;
            assert!(frame < 3 || spg_tests::counts(&device)[1..] == [objects, submissions + 1], "{dtype}");
            assert_eq!(graph.get(output)?.read()?, bytes, "{dtype}");
        }
    }
    Ok(())
}

#[test]
fn triples_are_copied_between_rows_with_gaps_and_a_texture() -> Result<()> {
    #[spg::node]
    fn there_and_back(cx: &mut Frame<Cuda>, points: &Buffer<float3, Cuda>) -> Result<Buffer<float3, Cuda>> {
        let size = Size2D { width: 3, height: 2 };
        let texture: Texture2D<float3, Cuda> = cx.convert(&*points.pitched(size, 4 * 12)?)?;
        let mut spread = cx.buffer(10)?;
        cx.copy(&texture, &mut *spread.pitched_mut(size, 5 * 12)?).map(|()| spread)
    }
    let (device, point) = (&devices()[0], |it: u8| float3(it.into(), f32::from(it) * 2.0, f32::from(it) * 3.0));
    let mut graph = Graph::new(device);
    let points = graph.input("points");
    let spread = graph.add(ThereAndBackNode { points });
    let spread = graph.output(spread);
    graph.upload(points, 8, &[1, 2, 3, 4, 5, 6, 7, 8].map(point))?;
    (0..3).try_for_each(|_| graph.run())?;
    assert_eq!(graph.get(spread)?.read()?, [1, 2, 3, 0, 0, 5, 6, 7, 0, 0].map(point));
    Ok(())
}
