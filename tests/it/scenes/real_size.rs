//! A package as large as real ones: referenced definitions, 100 chained nodes, a kernel of 48 arguments, and a source
//! that holds a table of 250,000 floats.

use std::io::Write;

use spg::prelude::*;
use spg::script::Scene;

const NODES: usize = 100;
const TERMS: usize = 45;
const TABLE: usize = 250_000;
const COUNT: usize = 1000;

fn table_entry(index: usize) -> f32 {
    (index * 7919 % 1009) as f32 / 4.0
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// A kernel that computes `out[i]`, its script, and its Shader's definition.
fn node_files(name: &str, preamble: &str, terms: usize, formula: &str) -> [(String, String); 3] {
    let kernel = format!(
        "{preamble}\nextern \"C\" __global__ void {name}(int count, {}const float* in, float* out) {{\n\
         const int i = blockIdx.x * blockDim.x + threadIdx.x;\nif (i < count) out[i] = {formula};\n}}\n",
        each(terms, |term| format!("float term{term}, "))
    );
    let script = format!(
        "function {name}(inputs, outputs)\noutputs.Out = cuda.empty(inputs.In.shape, cuda.float)\n\
         return cuda.kernel {{ args = {{ cuda.int(inputs.In.shape[1]), {}cuda.array(inputs.In), cuda.array(outputs.Out) }} }}\nend\n",
        each(terms, |term| format!("cuda.float(inputs.term{term}), "))
    );
    let definition = format!(
        "#usda 1.0\n(defaultPrim = \"Node\")\ndef Shader \"Node\" {{\nasset info:spg:sourceAsset = @../kernels/{name}.cu@\n\
         token info:spg:sourceAsset:subIdentifier = \"{name}\"\nopaque inputs:In\nopaque outputs:Out\n{}}}\n",
        each(terms, |term| format!("float inputs:term{term} = {term}\n"))
    );
    [
        (format!("kernels/{name}.cu"), kernel),
        (format!("kernels/{name}.cu.lua"), script),
        (format!("nodes/{name}.usda"), definition),
    ]
}

fn package() -> tempfile::NamedTempFile {
    let link = |node: usize| match node {
        0 => "def \"N0\" (references = @nodes/look_up.usda@) {\nopaque inputs:In.connect = <../In.omni:rtx:aov>\n}\n"
            .into(),
        _ => format!(
            "def \"N{node}\" (references = @nodes/sum.usda@) {{\nopaque inputs:In.connect = <../N{}.outputs:Out>\n\
             float inputs:term{} = -{node}\n}}\n",
            node - 1,
            node % TERMS
        ),
    };
    let root = format!(
        "#usda 1.0\ndef RenderProduct \"Product\" {{\nrel orderedVars = <Out>\ndef RenderVar \"In\" {{}}\n\
         def RenderVar \"Out\" {{ opaque omni:rtx:aov.connect = <../N{}.outputs:Out> }}\n{}}}\n",
        NODES - 1,
        each(NODES, link)
    );
    let table =
        format!("__device__ const float TABLE[] = {{{}}};", each(TABLE, |it| format!("{:?}f,\n", table_entry(it))));
    // Each term has a weight of its own, so that no two can be swapped unnoticed.
    let sum = format!("in[i]{}", each(TERMS, |term| format!(" + {}.0f * term{term}", term + 1)));
    let files = [("root.usda".to_owned(), root)].into_iter();
    let files =
        files.chain(node_files("look_up", &table, 0, "TABLE[int(in[i])]")).chain(node_files("sum", "", TERMS, &sum));

    let mut archive = zip::ZipWriter::new(tempfile::NamedTempFile::with_suffix(".usdz").unwrap());
    for (name, text) in files {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored.with_alignment(64)).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap()
}

#[test]
fn it_runs_from_its_package_in_three_intermediates() {
    let mut graph = Graph::new(&spg_tests::steady::<Cuda>());
    let indices = graph.input::<Buffer<f32, Cuda>>("indices");
    let published = Scene::open(package()).unwrap().input("In", indices).add_to(&mut graph).unwrap();
    let sums: Port<Buffer<f32, Cuda>> = published.port(&mut graph, "Out").unwrap();
    let sums = graph.output(sums);

    // Every sum is a multiple of a quarter below 2^22, and so exact in any order.
    let term = |node: usize, term: usize| if term == node % TERMS { -(node as f32) } else { term as f32 };
    let added: f32 = (1..NODES).flat_map(|node| (0..TERMS).map(move |it| (it + 1) as f32 * term(node, it))).sum();
    for frame in 0..3 {
        let places = (0..COUNT).map(|index| TABLE - 1 - index * 250 - frame);
        graph.upload(indices, COUNT, &places.clone().map(|place| place as f32).collect::<Vec<_>>()).unwrap();
        graph.run().unwrap();
        let expected: Vec<f32> = places.map(|place| table_entry(place) + added).collect();
        assert_eq!(graph.get(sums).unwrap().read().unwrap(), expected);
    }
    // The input and the output are in the pool too.
    assert!(graph.pool_usage().resources <= 3 + 2, "{:?}", graph.pool_usage());
}
