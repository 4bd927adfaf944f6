//! Scopes, dumps, resets, times and traces.

use std::path::Path;

use spg::prelude::*;
use spg::{Api, Result};
use spg_tests::{cuda, vulkan};

use super::nodes::*;

on_both!(scopes_name_nodes_and_inputs, every_output_is_dumped, a_reset_makes_the_next_frame_a_first_one);

fn scopes_name_nodes_and_inputs<A: Steps>(device: Device<A>) -> Result<()> {
    let mut graph = Graph::new(&device);
    let closed = graph.variable(false);
    let [front, rear] = [("front", false.into()), ("rear", closed.into())].map(|(side, closed)| {
        graph.scope(side, |graph| {
            let raw = graph.input::<Image<A>>("raw");
            (raw, graph.scope("isp", |graph| graph.add(GateNode { input: raw, closed })))
        })
    });
    let total = graph.add(SumNode { first: front.1, second: Some(rear.1) });
    graph.output(total);
    assert!(graph.to_graphviz().contains("rear/isp/gate") && graph.to_mermaid().contains("front/raw"));
    assert_mentions(graph.run(), &["`front/raw`, `rear/raw`"]);

    graph.measure_nodes(true);
    [front.0, rear.0].into_iter().try_for_each(|raw| graph.upload(raw, POINT, &[1.0]))?;
    graph.run()?;
    let names: Vec<String> = graph.node_times()?.into_iter().map(|time| time.name).collect();
    assert_eq!(names, ["upload front/raw", "upload rear/raw", "front/isp/gate", "rear/isp/gate", "sum"]);
    graph.set(closed, true)?;
    assert_mentions(graph.run(), &["node `rear/isp/gate`: the gate is closed"]);
    Ok(())
}

#[derive(spg::Composite)]
struct Stamped<A: Api> {
    frame: Buffer<u64, A>,
    image: Image<A>,
}

#[spg::node]
fn stamp<A: Steps>(cx: &mut Frame<A>, input: &Image<A>, calls: &mut u64) -> Result<Stamped<A>> {
    *calls += 1;
    let frame = cx.buffer_from(&[cx.index(), *calls])?;
    Ok(Stamped { frame, image: affine(cx, input, 1.0, 0.0)? })
}

fn files(folder: &Path) -> Vec<String> {
    let list = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        match entry.path().is_dir() {
            true => files(&entry.path()).iter().map(|file| format!("{name}/{file}")).collect(),
            false => vec![name],
        }
    };
    let mut files: Vec<String> = folder.read_dir().unwrap().map(Result::unwrap).flat_map(list).collect();
    files.sort();
    files
}

fn every_output_is_dumped<A: Steps>(device: Device<A>) -> Result<()> {
    let ((mut graph, input), folder) = (graph_with_input(&device)?, tempfile::tempdir()?);
    let total = graph.scope("../up: 1", |graph| graph.add(RunningTotalNode { input }));
    let doubled = graph.add(AffineNode { input: total }.gain(2.0));
    let moved = graph.add(AffineNode { input: doubled }.offset(1.0));
    let stamped = graph.add(StampNode { input: moved });
    graph.output(stamped);
    graph.run()?;
    graph.dump_to(Some(folder.path()));
    graph.run()?;
    graph.dump_to(None);
    graph.run()?;

    let images = [
        ("%2E%2E/up%3A 1/running_total/output.000001.npy", mapped(SIZE, 0.0, |x| 2.0 * x)),
        ("affine #2/output.000001.npy", mapped(SIZE, 0.0, |x| 4.0 * x + 1.0)),
        ("affine/output.000001.npy", mapped(SIZE, 0.0, |x| 4.0 * x)),
        ("stamp/output.Image.000001.npy", mapped(SIZE, 0.0, |x| 4.0 * x + 1.0)),
    ];
    assert_eq!(files(folder.path()).len(), images.len() + 1, "{:?}", files(folder.path()));
    for (file, expected) in images {
        let image: Image<A> = spg::io::load(&device, folder.path().join(file))?;
        assert_eq!((image.size(), image.read()?), (SIZE, expected), "{file}");
    }
    let numbers = folder.path().join("stamp/output.Frame.000001.npy");
    let frame: Buffer<u64, A> = spg::io::load(&device, &numbers)?;
    assert_eq!(frame.read()?, [1, 2]);

    graph.dump_to(Some(&numbers));
    assert_mentions(graph.run(), &["running_total", "cannot dump to", "output.Frame.000001.npy"]);
    Ok(())
}

fn a_reset_makes_the_next_frame_a_first_one<A: Steps>(device: Device<A>) -> Result<()> {
    let (mut graph, input) = graph_with_input(&device)?;
    let total = graph.add(RunningTotalNode { input });
    let before = graph.previous(total, 1);
    let stamped = graph.add(StampNode { input: before });
    let output = graph.output(stamped);
    for _ in 0..2 {
        for frame in 0..3_u8 {
            graph.run()?;
            let stamped = graph.get(output)?;
            assert_eq!(stamped.frame.read()?, [frame.into(), u64::from(frame) + 1]);
            assert_eq!(stamped.image.read()?, mapped(SIZE, 0.0, |x| f32::from(frame) * x));
        }
        graph.reset()?;
        assert_mentions(graph.get(output), &["no frame has computed"]);
    }
    Ok(())
}

#[spg::node]
fn look(cx: &mut Frame<Vulkan>, input: &Image<Vulkan>) -> Result<()> {
    cx.on_host(input, |_| Ok(()))
}

#[test]
fn a_trace_has_uploads_nodes_and_hand_overs_in_their_order() -> Result<()> {
    let mut graph = Graph::new(&cuda());
    let input = graph.input::<Image<Cuda>>("a \"ramp\"");
    let first = graph.add(AffineNode { input });
    let moved = graph.hand_over(first, &vulkan());
    let second = graph.add(AffineNode { input: moved });
    graph.add(LookNode { input: second });
    for is_measured in [false, true, true, false] {
        graph.measure_nodes(is_measured);
        graph.upload(input, SIZE, &ramp(SIZE, 0.0))?;
        graph.run()?;
        assert_eq!(graph.node_times()?.len(), if is_measured { 5 } else { 0 });
    }

    let trace: serde_json::Value = serde_json::from_str(&graph.to_trace()).unwrap();
    let events =
        |phase: &'static str| trace["traceEvents"].as_array().unwrap().iter().filter(move |it| it["ph"] == phase);
    let track = |id| events("M").find(|track| track["tid"] == id).unwrap()["args"]["name"].as_str().unwrap();
    let (mut end, mut parts) = (0.0, Vec::new());
    for event in events("X") {
        let [start, duration] = ["ts", "dur"].map(|key| event[key].as_f64().unwrap());
        assert!(start + 0.01 >= end, "{event} begins before {end}");
        end = start + duration;
        parts.push((
            event["args"]["frame"].as_u64().unwrap(),
            track(event["tid"].clone()),
            event["name"].as_str().unwrap(),
        ));
    }
    for frame in [1, 2] {
        let transfers = "uploads and hand-overs";
        let expected = [
            (transfers, "upload a \"ramp\""),
            ("CUDA", "affine"),
            (transfers, "to Vulkan"),
            ("Vulkan", "affine #2"),
            ("host", "look"),
        ];
        let found: Vec<_> =
            parts.iter().filter(|part| part.0 == frame).map(|&(_, track, name)| (track, name)).collect();
        assert_eq!(found, expected);
    }
    assert_eq!(parts.len(), 10);
    Ok(())
}
