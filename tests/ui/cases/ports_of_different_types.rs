include!("../prelude.rs");

#[spg::node]
fn blank(cx: &mut Frame<Cuda>, color: &Photo<Cuda>) -> spg::Result<Photo<Cuda>> {
    cx.image(color.size())
}

fn element(graph: &mut Graph, color: Port<Texture2D<float4, Cuda>>) {
    graph.add(BlankNode { color });
}

fn backing(graph: &mut Graph, color: Port<Buffer<uchar4, Cuda>>) {
    graph.add(BlankNode { color });
}

fn api(graph: &mut Graph, color: Port<Photo<Vulkan>>) {
    graph.add(BlankNode { color });
}

fn unwired(graph: &mut Graph) {
    graph.add(BlankNode {});
}
