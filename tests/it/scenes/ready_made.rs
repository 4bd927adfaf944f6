//! Each scene in examples/scenes gives the bytes of its Rust node.

use spg::named::Loader;
use spg::nodes::{BlurNode, DifferenceNode, GrayscaleNode, Lidar, LidarHistogramNode, NodeApi, TrailNode};
use spg::prelude::*;
use spg::script::Scene;
use spg_tests::{cuda, vulkan};

type Picture<A> = Port<Texture2D<uchar4, A>>;

fn open<A: NodeApi>(name: &str) -> Scene {
    Scene::open(format!("../examples/scenes/{name}.usda")).unwrap().loader(Loader::new().slang_on(A::KIND))
}

/// Runs both on the same frames of noise, whose size changes on the way.
fn compare<A: NodeApi>(device: &Device<A>, scene: &str, output: &str, node: fn(&mut Graph, Picture<A>) -> Picture<A>) {
    let mut graph = Graph::new(device);
    let color = graph.input("color");
    let published = open::<A>(scene).input("LdrColor", color).add_to(&mut graph).unwrap();
    let ports = [published.port(&mut graph, output).unwrap(), node(&mut graph, color)];
    let outputs = ports.map(|port| graph.output(port));
    let mut random = fastrand::Rng::with_seed(1);
    for width in [37, 37, 37, 64, 64] {
        let texel = |_| uchar4(random.u8(..), random.u8(..), random.u8(..), random.u8(..));
        graph.upload(color, Size2D { width, height: 21 }, &(0..width * 21).map(texel).collect::<Vec<_>>()).unwrap();
        graph.run().unwrap();
        let [scripted, typed] = outputs.map(|output| graph.get(output).unwrap().read().unwrap());
        // The scenes blur in two passes and round between them, which the node's one launch does not.
        let steps = u8::from(scene.starts_with("blur"));
        let bytes = |texels: &[uchar4]| bytemuck::cast_slice::<_, u8>(texels).to_vec();
        let are_alike = bytes(&scripted).into_iter().zip(bytes(&typed)).all(|(a, b)| a.abs_diff(b) <= steps);
        assert!(are_alike && typed.iter().any(|texel| *texel != typed[0]), "{scene} at a width of {width}");
    }
}

fn compare_pictures<A: NodeApi>(device: &Device<A>, suffix: &str) {
    compare(device, &format!("grayscale{suffix}"), "Gray", |graph, color| graph.add(GrayscaleNode { color }));
    compare(device, &format!("blur{suffix}"), "Blurred", |graph, color| graph.add(BlurNode { color }));
    compare(device, &format!("trail{suffix}"), "Trail", |graph, color| graph.add(TrailNode { color }));
    compare(device, &format!("difference{suffix}"), "Change", |graph, current| {
        let previous = graph.previous(current, 1);
        graph.add(DifferenceNode { current, previous })
    });
}

fn compare_charts<A: NodeApi>(device: &Device<A>, scene: &str) {
    let mut random = fastrand::Rng::with_seed(2);
    let mut coordinates = device.buffer([3, 5000]).unwrap();
    coordinates.write(&(0..15_000).map(|_| random.f32() * 120.0 - 60.0).collect::<Vec<_>>()).unwrap();
    let cloud = Lidar { coordinates, counts: device.buffer_from(&[4321]).unwrap(), max_points: 5000 };

    let mut graph = Graph::new(device);
    let sweep = graph.input("sweep");
    let published = open::<A>(scene).input("Cloud", sweep).add_to(&mut graph).unwrap();
    let ports = [published.port(&mut graph, "Chart").unwrap(), graph.add(LidarHistogramNode { sweep })];
    let outputs = ports.map(|port| graph.output(port));
    graph.feed(sweep, &cloud).and_then(|()| graph.run()).unwrap();
    let [scripted, typed] = outputs.map(|output| graph.get(output).unwrap().read().unwrap());
    assert!(scripted == typed && typed.iter().any(|texel| *texel != typed[0]), "{scene}");
}

#[test]
fn in_cuda() {
    compare_pictures(&cuda(), "");
    compare_charts(&cuda(), "histogram");
}

#[test]
fn in_slang() {
    compare_pictures(&vulkan(), "-slang");
    compare_charts(&vulkan(), "histogram-slang");
}

#[test]
fn in_slang_on_cuda() {
    compare_pictures(&cuda(), "-slang");
    compare_charts(&cuda(), "histogram-slang");
}
