//! The geometry of a stage, as a shader finds it with rays that fall straight down.

use std::sync::{Arc, Mutex};

use spg::named::Loader;
use spg::prelude::*;
use spg::script::Scene;
use spg::{Api, Output, Result};
use spg_tests::{counts, on_both_apis, shared, steady};
use tempfile::TempDir;

const SHADER: &str = r#"
RaytracingAccelerationStructure scene;
StructuredBuffer<float2> spots;
RWStructuredBuffer<float4> hits;

[shader("raygeneration")]
void fall() {
    uint at = DispatchRaysIndex().x;
    RayDesc ray;
    ray.Origin = float3(spots[at], 100);
    ray.Direction = float3(0, 0, -1);
    ray.TMin = 0;
    ray.TMax = 1000;
    RayQuery<RAY_FLAG_NONE> query;
    query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    while (query.Proceed()) {}
    hits[at] = float4(0, -1, 0, 0);
    if (query.CommittedStatus() == COMMITTED_TRIANGLE_HIT && query.CommittedInstanceIndex() == query.CommittedInstanceID())
        hits[at] = float4(100 - query.CommittedRayT(), query.CommittedInstanceID(), query.CommittedPrimitiveIndex(),
                          query.CommittedTriangleFrontFace() ? 1 : 0);
}"#;

const SCRIPT: &str = r#"function fall(inputs, outputs)
    outputs.hits = slang.empty({ inputs.spots.shape[1] }, slang.float4)
    local scene = slang.binding("scene", inputs.scene)
    return slang.rayQuery({ bind = { scene, slang.StructuredBuffer(inputs.spots), slang.RWStructuredBuffer(outputs.hits) } })
end"#;

const PRODUCT: &str = r#"
def Camera "Eye" {}
def RenderProduct "Product" {
    rel camera = </Eye>
    rel orderedVars = <Hits>
    def RenderVar "Spots" {}
    def RenderVar "Hits" { opaque omni:rtx:aov.connect = <../fall.outputs:hits> }
    def Shader "fall" {
        asset info:spg:sourceAsset = @fall.slang@
        opaque inputs:spots.connect = <../Spots.omni:rtx:aov>
    }
}"#;

type Warnings = Arc<Mutex<Vec<String>>>;

/// Opens a scene beside the shader, and gathers its warnings.
pub(super) fn open<A: Api>(text: &str) -> Result<(Scene, Warnings, TempDir)> {
    // `@(x, y, z)` moves a prim.
    let mut parts = text.split("@(");
    let first = parts.next().unwrap_or_default().to_owned();
    let order = "token[] xformOpOrder = [\"xformOp:translate\"]\n double3 xformOp:translate = (";
    let text = parts.fold(format!("#usda 1.0\n{first}"), |text, part| text + order + part);
    let folder = TempDir::new()?;
    for (name, text) in [("s.usda", &*text), ("fall.slang", SHADER), ("fall.slang.lua", SCRIPT)] {
        std::fs::write(folder.path().join(name), text)?;
    }
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let sink = warnings.clone();
    let scene = Scene::open(folder.path().join("s.usda"))?.loader(Loader::new().slang_on(A::KIND));
    Ok((scene.log(move |message| sink.lock().unwrap().push(message.to_string())), warnings, folder))
}

struct Probe<A: Api> {
    scene: Scene,
    graph: Graph,
    spots: Port<Buffer<float2, A>>,
    hits: Output<Buffer<float4, A>>,
    warnings: Warnings,
}

impl<A: Api> Probe<A> {
    fn new(prims: &str) -> Result<Self> {
        Self::on(&shared(), &format!("{prims}{PRODUCT}"))
    }

    fn on(device: &Device<A>, text: &str) -> Result<Self> {
        let (scene, warnings, _folder) = open::<A>(text)?;
        let mut graph = Graph::new(device);
        let spots = graph.input("spots");
        let scene = scene.input("Spots", spots);
        let hits = scene.add_to(&mut graph)?.port(&mut graph, "Hits")?;
        Ok(Self { hits: graph.output(hits), scene, graph, spots, warnings })
    }

    /// One frame: the height, id, triangle and facing at each spot.
    fn hits(&mut self, spots: &[(f32, f32)]) -> Result<Vec<float4>> {
        self.graph.upload(self.spots, spots.len(), &spots.iter().map(|&(x, y)| float2(x, y)).collect::<Vec<_>>())?;
        self.graph.run()?;
        self.graph.get(self.hits)?.read()
    }

    /// One frame, in which each spot has the front of a prim at a height, or with no path nothing.
    #[track_caller]
    fn expect(&mut self, expected: &[(f32, f32, &str, f32)]) {
        let hits = self.hits(&expected.iter().map(|&(x, y, ..)| (x, y)).collect::<Vec<_>>()).unwrap();
        for (hit, &(x, y, path, height)) in hits.iter().zip(expected) {
            let found = self.scene.prim_path(hit.y as i32 as u32).unwrap().unwrap_or_default();
            let is_right = found == path && (hit.x - height).abs() < 2e-3 && (hit.w == 1.0 || path.is_empty());
            assert!(is_right, "at ({x}, {y}) is `{found}` with {hit:?}, and not `{path}` at {height}");
        }
    }

    fn paths(&self) -> Vec<String> {
        (0..).map_while(|id| self.scene.prim_path(id).unwrap()).collect()
    }

    /// Each warning has the words of one of these, and no two those of the same.
    #[track_caller]
    fn has_warned(&self, expected: &[&str]) {
        let warnings = self.warnings.lock().unwrap();
        let is_given = |words: &&str| warnings.iter().any(|warning| warning.contains(words));
        assert!(warnings.len() == expected.len() && expected.iter().all(is_given), "{warnings:#?}");
    }
}

on_both_apis!(
    shapes_have_their_axes_and_sizes,
    faces_are_numbered_and_broken_ones_are_named,
    ids_follow_the_traversal_and_outlast_hiding,
    instances_and_points_nest,
    the_host_changes_the_geometry,
    motion_allocates_nothing,
);

fn shapes_have_their_axes_and_sizes<A: Api>() -> Result<()> {
    let mut probe = Probe::<A>::new(
        r#"def Cube "Cube" { double size = 3 }
        def Sphere "Ball" { double radius = 1.25; @(10, 0, 1) }
        def Cylinder "Log" { token axis = "X"; double height = 6; @(20, 0, 0) }
        def Cone "Cone" { token axis = "Y"; double height = 4; @(30, 0, 0) }
        def Capsule "Pill" { token axis = "Y"; double radius = 1; double height = 4; @(40, 0, 0) }
        def Cylinder_1 "Pot" { double radiusBottom = 2; @(50, 0, 0) }
        def Xform "Tipped" {
            float xformOp:rotateY = -90
            token[] xformOpOrder = ["xformOp:rotateY"]
            def Plane "Wall" { token axis = "X"; double width = 2; double length = 8; @(7, 0, -60) }
        }"#,
    )?;
    probe.expect(&[
        (1.4, -1.4, "/Cube", 1.5),
        (1.6, 0.0, "", 0.0),
        (10.0, 0.0, "/Ball", 2.25),
        (10.45, 0.6, "/Ball", 2.0),
        (22.9, 0.6, "/Log", 0.8),
        (23.1, 0.0, "", 0.0),
        (30.0, -1.0, "/Cone", 0.75),
        (40.6, 1.9, "/Pill", 0.8),
        (40.0, -2.6, "/Pill", 0.8),
        (50.5, 0.0, "/Pot", 1.0),
        (51.5, 0.0, "/Pot", 0.0),
        (60.9, 3.9, "/Tipped/Wall", 7.0),
        (61.1, 0.0, "", 0.0),
    ]);
    probe.has_warned(&[]);
    Ok(())
}

fn faces_are_numbered_and_broken_ones_are_named<A: Api>() -> Result<()> {
    let mut probe = Probe::<A>::new(
        r#"def Mesh "Faces" {
            point3f[] points = [(0, 0, 1), (4, 0, 1), (4, 4, 1), (0, 4, 1), (3, 1, 1), (nan, 0, 0), (0, -4, 2), (4, -4, 2)]
            int[] faceVertexCounts = [4, 3, 3, 4, 3, 4]
            int[] faceVertexIndices = [0, 1, 2, 3,  0, 1, 99,  0, 1, 5,  0, 1, 2, 4,  0, 1, 1,  0, 6, 7, 1]
            int[] holeIndices = [0]
        }
        def "Left" (references = </Faces>) { token orientation = "leftHanded"; @(10, 0, 0) }
        def Mesh "Short" { point3f[] points = []; int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0] }
        def Cube "Flat" { float3 xformOp:scale = (9, 9, 0); token[] xformOpOrder = ["xformOp:scale"] }
        def Sphere "Nowhere" { double radius = nan }
        def BasisCurves "Hair" {}
        def Points "Guide" { token purpose = "guide" }
        def Cube "Last" { @(20, 0, 0) }"#,
    )?;
    for _ in 0..2 {
        let hits =
            probe.hits(&[(1.0, 3.0), (2.0, 1.0), (2.0, 0.25), (1.0, -3.0), (3.0, -1.0), (13.0, -1.0), (20.0, 0.5)])?;
        let found: Vec<_> = hits.iter().map(|hit| (hit.y, hit.w)).collect();
        assert_eq!(found, [(-1., 0.), (-1., 0.), (0., 1.), (0., 1.), (0., 1.), (1., 0.), (5., 1.)]);
        // The hole has no triangles. The broken faces have 0 and 1, the concave one 2 and 3, and the flat one 4.
        assert!([2.0, 3.0].contains(&hits[2].z) && [hits[3].z, hits[4].z, hits[5].z] == [5.0, 6.0, 6.0], "{hits:?}");
    }
    probe.has_warned(&[
        "/Faces: face 1 has the index 99, but there are 8 points, so it and 1 more",
        "/Faces: face 4 has no area",
        "/Left: face 1",
        "/Left: face 4",
        "/Short: it is not traced, since `faceVertexCounts` adds up to 3",
        "/Flat: it is not traced, since the transform",
        "/Nowhere: it is not traced, since its `radius` is NaN",
        "/Hair: a BasisCurves is not traced",
    ]);
    Ok(())
}

fn ids_follow_the_traversal_and_outlast_hiding<A: Api>() -> Result<()> {
    let mut probe = Probe::<A>::new(
        r#"def Scope "Blinking" {
            token visibility.timeSamples = { 0: "invisible", 1: "inherited", 2: "invisible" }
            def Cube "Box" { token visibility = "inherited" }
        }
        def Xform "Hidden" { token visibility = "invisible"; def Cube "Box" {} }
        def Cube "Off" (active = false) {}
        over "Over" { def Cube "Box" {} }
        class "Class" { def Cube "Box" {} }
        def Xform "Proxy" {
            token purpose = "proxy"
            @(0, 0, 50)
            def Cube "Box" {}
            def Cube "Rendered" {
                token purpose = "render"
                double3 xformOp:translate.timeSamples = { 0: (10, 0, 0), 2: (10, 0, 4) }
                token[] xformOpOrder = ["!resetXformStack!", "xformOp:translate"]
            }
        }
        def Mesh "Growing" {
            point3f[] points.timeSamples = {
                0: [(20, 0, 0), (22, 0, 0), (22, 2, 0), (20, 2, 0)], 2: [(20, 0, 6), (22, 0, 6), (22, 2, 6), (20, 2, 6)]
            }
            int[] faceVertexCounts.timeSamples = { 0: [3], 2: [4] }
            int[] faceVertexIndices.timeSamples = { 0: [0, 1, 2], 2: [0, 1, 2, 3] }
        }"#,
    )?;
    let paths @ [blinking, moving, growing] = ["/Blinking/Box", "/Proxy/Rendered", "/Growing"];
    assert_eq!(probe.paths(), paths);
    probe.expect(&[(0., 0., "", 0.), (10., 0., moving, 1.), (21.5, 0.5, growing, 0.), (20.5, 1.5, "", 0.)]);
    probe.expect(&[(0., 0., blinking, 1.), (10., 0., moving, 3.), (21.5, 0.5, growing, 3.), (20.5, 1.5, "", 0.)]);
    probe.expect(&[(0., 0., "", 0.), (10., 0., moving, 5.), (21.5, 0.5, growing, 6.), (20.5, 1.5, growing, 6.)]);
    probe.has_warned(&[]);
    Ok(())
}

const PAIRS: &str = r#"class "Pair" {
    def Cube "Low" {}
    def Cube "High" { @(3, 0, 2) }
}
def Xform "A" (instanceable = true; references = </Pair>) {}
def Xform "B" (instanceable = true; references = </Pair>) { @(0, 10, 1) }
"#;

fn instances_and_points_nest<A: Api>() -> Result<()> {
    let points = r#"def PointInstancer "Outer" (append inactiveIds = [40]) {
            @(100, 0, 0)
            rel prototypes = [<Row>, </Kept/Both>]
            int[] protoIndices.timeSamples = { 0: [0, 1, 1, 1], 1: [0, 0, 1, 1] }
            int64[] ids = [10, 20, 30, 40]
            int64[] invisibleIds.timeSamples = { 0: [30], 1: [] }
            point3f[] positions = [(0, 0, 0), (0, 50, 0), (50, 0, 0), (-50, 0, 0)]
            quatf[] orientationsf = [(0.70710678, 0, 0, 0.70710678), (1, 0, 0, 0), (1, 0, 0, 0), (1, 0, 0, 0)]
            float3[] scales = [(2, 1, 3), (1, 1, 1), (1, 1, 1), (1, 1, 1)]
            def PointInstancer "Row" {
                @(0, 0, 1)
                rel prototypes = <Box>
                int[] protoIndices = [0, 0, 0]
                int64[] invisibleIds = [1]
                point3f[] positions = [(0, 0, 0), (5, 0, 0), (10, 0, 0)]
                def Cube "Box" {}
            }
        }
        over Xform "Kept" {
            @(0, 0, 30)
            def Xform "Both" (instanceable = true; references = </Pair>) { @(0, 0, 5) }
        }"#;
    let mut probe = Probe::<A>::new(&format!("{PAIRS}{points}"))?;
    let paths = "/A/Low /A/High /B/Low /B/High /Outer[0]/Row[0]/Box /Outer[0]/Row[2]/Box /Outer[1]/Row[0]/Box \
                 /Outer[1]/Row[2]/Box /Outer[1]/Both/Low /Outer[1]/Both/High /Outer[2]/Both/Low /Outer[2]/Both/High";
    assert_eq!(probe.paths().join(" "), paths);
    probe.expect(&[
        (3., 0., "/A/High", 3.),
        (3., 10., "/B/High", 4.),
        (100., 21.5, "/Outer[0]/Row[2]/Box", 6.),
        (100., 10., "", 0.),
        (100., 50., "/Outer[1]/Both/Low", 6.),
        (150., 0., "", 0.),
        (50., 0., "", 0.),
        (110., 0., "", 0.),
    ]);
    probe.expect(&[
        (100., 50., "/Outer[1]/Row[0]/Box", 2.),
        (103., 50., "", 0.),
        (153., 0., "/Outer[2]/Both/High", 8.),
    ]);
    probe.has_warned(&[]);
    Ok(())
}

fn the_host_changes_the_geometry<A: Api>() -> Result<()> {
    let mut probe =
        Probe::<A>::new(&format!(r#"def Cube "Spare" {{ token visibility = "invisible"; @(20, 0, 0) }} {PAIRS}"#))?;
    let raised = |z: f64| [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 0., 0., z, 1.];
    probe.expect(&[(0., 0., "/A/Low", 1.), (0., 10., "/B/Low", 2.), (20., 0., "", 0.)]);
    probe.scene.set_transform("/A", raised(4.0))?;
    probe.scene.set("/B.visibility", "invisible")?;
    probe.expect(&[(0., 0., "/A/Low", 5.), (0., 10., "", 0.)]);
    assert_eq!(probe.paths(), ["/A/Low", "/A/High", "/B/Low", "/B/High"]);

    probe.scene.set("/B.visibility", "inherited")?;
    probe.scene.set("/Spare.visibility", "inherited")?;
    probe.expect(&[(0., 10., "/B/Low", 2.), (20., 0., "/Spare", 1.)]);
    // Neither instance may pass its edit on to the other.
    probe.scene.set("/A/Low.size", 4.0)?;
    probe.scene.set("/B/High.xformOp:translate", double3(3.0, 0.0, 7.0))?;
    probe.expect(&[(0., 0., "/A/Low", 6.), (0., 10., "/B/Low", 2.), (3., 0., "/A/High", 7.), (3., 10., "/B/High", 9.)]);
    Ok(())
}

fn motion_allocates_nothing<A: Api>() -> Result<()> {
    let moving = r#"def Cube "Moving" {
        double3 xformOp:translate.timeSamples = { 4: (0, 0, 10), 8: (0, 0, 14) }
        token[] xformOpOrder = ["xformOp:translate"]
    }"#;
    let device = steady::<A>();
    let mut probe = Probe::on(&device, &format!("{moving}{PAIRS}{PRODUCT}"))?;
    probe.expect(&[(0., 0., "/Moving", 11.)]);
    probe.graph.run()?;
    let [allocations, ..] = counts(&device);
    (2..10).try_for_each(|_| probe.graph.run())?;
    assert_eq!(probe.graph.get(probe.hits)?.read()?[0].x, 15.0);
    assert_eq!(counts(&device)[0], allocations);
    Ok(())
}

#[test]
fn overrides_below_an_instance_are_ignored_or_warned_of() -> Result<()> {
    let instance = r#"def "Car" (instanceable = true; references = </Pair>) { over "Low" (active = false) {} }"#;
    let text = format!(r#"class "Lot" {{ {instance} }} def "First" (inherits = </Lot>) {{}} {instance} {PAIRS}"#);
    let probe = Probe::<Cuda>::new(&text)?;
    assert!(probe.paths().join(" ").ends_with("/Car/Low /Car/High /A/Low /A/High /B/Low /B/High"));
    probe.has_warned(&["/First/Car: it is an instance, and may get overrides"]);
    Ok(())
}

#[test]
fn what_cannot_be_traced_is_refused_by_name() {
    let refusal = |text: &str| {
        let outcome = Probe::<Cuda>::on(&shared(), text).and_then(|mut probe| probe.hits(&[(0.0, 0.0)]));
        outcome.expect_err(text).to_string()
    };
    let instancer = |level: usize, prototype: &str| {
        let (indices, positions) = (["0"; 100].join(","), ["(0, 0, 0)"; 100].join(","));
        format!(
            "def PointInstancer \"L{level}\" {{ rel prototypes = <{prototype}>
                int[] protoIndices = [{indices}]; point3f[] positions = [{positions}] }}\n"
        )
    };
    let nested: String = (1..20).map(|level| instancer(level, &format!("/L{}", level - 1))).collect();
    for (text, words) in [
        (PRODUCT.replace("rel camera = </Eye>", ""), "it traces rays, but /Product has no camera"),
        (PRODUCT.replace("</Eye>", "</Ear>"), "its camera /Ear is not an active prim"),
        (format!("def Cube \"L0\" {{}}\n{nested}{PRODUCT}"), "/L4 is over the limit of 4194304 meshes"),
        (instancer(0, "/L0") + PRODUCT, "/L0 holds a PointInstancer whose prototypes lead back"),
    ] {
        assert!(refusal(&text).contains(words), "{}", refusal(&text));
    }
}
