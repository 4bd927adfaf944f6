//! Compiling and reflecting Slang. Expected offsets follow from the std140 and std430 rules.

use std::process::Command;

use spg_abi::{BlockPlace, Code, Descriptor, Interface, ResourceKind, Type};
use spg_build::internal::Compiled;
use spg_build::tools::Tool;

use crate::support::{Project, installed, kernel, layout, names};

pub(crate) fn compile(source: &str) -> Compiled {
    let project = Project::new();
    project.write("k.slang", source);
    project.compile("k.slang").unwrap()
}

fn error(source: &str) -> String {
    let project = Project::new();
    project.write("k.slang", source);
    project.error("k.slang")
}

/// Each resource as `path@set.binding: type`.
pub(crate) fn descriptors(shader: &Interface) -> Vec<String> {
    let describe = |slot: &spg_abi::Slot| {
        let Descriptor { set, binding } = slot.ty.descriptor.unwrap();
        format!("{}@{set}.{binding}: {}", slot.path, slot.ty)
    };
    shader.slots().iter().map(describe).collect()
}

const SCALE: &str = "
    struct Settings { float3 tint; bool enabled; float taps[2]; row_major float2x3 warp; }
    [[vk::binding(0, 1)]] ParameterBlock<Settings> settings;
    [[vk::binding(1, 1)]] Texture2DArray<int> unused;
    [[vk::binding(4, 1)]] RWStructuredBuffer<float3> points;
    [[vk::binding(5, 1)]] Buffer<uint> indices;
    [shader(\"compute\")] [numthreads(8, 4, 2)]
    void scale(uint3 id: SV_DispatchThreadID, uniform float gain) { points[indices[id.x]] *= settings.tint * gain; }";

#[test]
fn every_declaration_has_its_place_whether_or_not_it_is_used() {
    let compiled = compile(SCALE);
    let scale = kernel(&compiled, "scale");
    assert_eq!(
        descriptors(scale),
        ["unused@1.1: Texture2DArray", "points@1.4: RWStructuredBuffer<float3>", "indices@1.5: Buffer"]
    );
    assert!(matches!(scale.slots()[1].ty.kind, ResourceKind::StructuredBuffer { stride: 16, .. }));
    assert_eq!(
        layout(scale)[..4],
        [
            "settings.tint@0: float3",
            "settings.enabled@12: bool",
            "settings.taps@16: float[2]",
            "settings.warp@48: float2x3"
        ]
    );
    assert!(matches!(scale.leaves()[3].ty, Type::Matrix { row_stride: 16, column_stride: 4, .. }));
    let blocks: Vec<_> =
        scale.blocks.iter().map(|block| (&*block.name, block.offset, block.size, block.place)).collect();
    let uniform = BlockPlace::Uniform(Descriptor { set: 1, binding: 0 });
    assert_eq!(blocks, [("settings", 0, 80, uniform), ("", 80, 4, BlockPlace::PushConstants)]);
    assert_eq!((scale.required_block, scale.location.line), (Some([8, 4, 2]), 8));
}

#[test]
fn either_attribute_marks_an_entry_point_and_each_has_its_own_code() {
    let compiled = compile(
        "RWStructuredBuffer<double> wide;
         [numthreads(2, 1, 1)] void counted() { wide[0] = 1; }
         [shader(\"compute\")] void staged(uniform RWStructuredBuffer<int> narrow) { narrow[0] = 1; }
         [shader(\"fragment\")] float4 shade() : SV_Target { return 0; }",
    );
    assert_eq!(names(&compiled), ["counted", "staged"]);
    assert_eq!(
        descriptors(kernel(&compiled, "staged")),
        ["wide@0.0: RWStructuredBuffer<double>", "narrow@0.1: RWStructuredBuffer<int>"]
    );
    let needs_doubles = |index: usize| {
        let Code::Spirv(bytes) = &*compiled.entries[index].code else { panic!("not SPIR-V") };
        let module = rspirv::dr::load_bytes(bytes).unwrap();
        module.capabilities.iter().any(|it| it.operands == [rspirv::spirv::Capability::Float64.into()])
    };
    assert_eq!([needs_doubles(0), needs_doubles(1)], [true, false]);
}

#[test]
fn a_function_without_attributes_can_be_named_as_the_entry_point() {
    let mut project = Project::new();
    project.write(
        "k.slang",
        "RWStructuredBuffer<uint> out;\nvoid plain(uint3 id: SV_DispatchThreadID) { out[id.x] = 1; }",
    );
    assert!(project.compile("k.slang").unwrap().entries.is_empty());
    project.options.slangc_flags = ["-entry", "plain", "-stage", "compute"].map(String::from).into();
    assert_eq!(names(&project.compile("k.slang").unwrap()), ["plain"]);
}

#[test]
fn entry_points_may_share_a_name_with_a_built_in_or_a_helper() {
    let entry = |name: &str, output: &str| {
        format!(
            "[numthreads(1, 1, 1)] void {name}(uniform float {name}_gain, uniform RWStructuredBuffer<float> {output}) \
             {{ {output}[0] = blur(step(0.5, {name}_gain)) + common[0]; }}\n"
        )
    };
    let entries = [("main", "a"), ("step", "b"), ("sample", "c"), ("blur", "d")];
    let source = entries.map(|(name, output)| entry(name, output)).concat();
    let compiled = compile(&format!("StructuredBuffer<float> common; float blur(float x) {{ return x; }}\n{source}"));
    assert_eq!(names(&compiled), entries.map(|(name, _)| name));
    for (name, output) in entries {
        let params: Vec<&str> = kernel(&compiled, name).params.iter().map(|param| &*param.name).collect();
        assert_eq!(params, ["common", &format!("{name}_gain"), output]);
    }
}

#[test]
fn modules_and_their_pieces_have_no_entry_points_but_their_mistakes_are_told() {
    for source in [
        "module a; public float f() { return 1; }",
        "implementing a; float g() { return f(); }",
        "float g() { return f(); }",
        "",
    ] {
        assert!(compile(source).entries.is_empty(), "{source}");
    }
    assert!(error("module a;\npublic float f() { return missing; }").contains("k.slang:2"));
    assert!(error("[numthreads(1, 1, 1)]\nvoid main() { missing(); }").contains("k.slang:2"));
}

#[test]
fn files_as_people_save_them_compile_and_keep_their_names() {
    let project = Project::new();
    let header = project.write("shared things/gain.h", b"// d\xE9j\xE0 vu\r\nuniform float gain;\r\n");
    let module = project.write("größe/my-lib.slang", b"// \xA9\r\npublic RWStructuredBuffer<float> out;\r\n");
    let source = b"\xEF\xBB\xBFimport my_lib;\r\n#include \"../shared things/gain.h\"\r\n\
        [numthreads(1, 1, 1)] void main() { out[0] = gain; }";
    let main = project.write("größe/K.SLANG", source);
    let compiled = project.compile(&main).unwrap();
    assert_eq!(compiled.dependencies, [main, module, header.clone()]);
    let gain = kernel(&compiled, "main").params.iter().find(|param| param.name == "gain").unwrap();
    assert_eq!((&*gain.docs, &*gain.location.file, gain.location.line), ("déjà vu", header.to_str().unwrap(), 2));

    project.write("broken.slang", b"// \xE9\n[numthreads(1, 1, 1)] void main() { missing(); }");
    assert!(project.error("broken.slang").contains("> broken.slang:2"), "{}", project.error("broken.slang"));
}

#[test]
fn what_cannot_be_bound_is_refused_by_name_and_line() {
    for (declaration, usage, expected) in [
        ("Texture2D it[];", "it[0][uint2(0)].x", "an array of uniform blocks or of no fixed length"),
        ("ConsumeStructuredBuffer<float> it;", "it.Consume()", "an append or consume buffer"),
        ("TextureCube it; SamplerState s;", "it.SampleLevel(s, 0, 0).x", "a cube texture"),
        ("uniform float* it;", "*it", "a pointer"),
        ("SamplerComparisonState it; Texture2D<float> t;", "t.SampleCmpLevelZero(it, 0, 0)", "a comparison sampler"),
        ("Sampler2DShadow it;", "it.SampleCmpLevelZero(0, 0)", "a comparison sampler"),
        ("Texture2DMS<float> it;", "it.Load(int2(0), 0)", "a multisampled texture"),
        ("uniform BFloat16 it;", "float(it)", "of a type that spg does not know"),
    ] {
        let message = error(&format!(
            "RWStructuredBuffer<float> out;\n{declaration}\n[numthreads(1, 1, 1)] void main() {{ out[0] = {usage}; }}"
        ));
        assert!(message.starts_with(&format!("k.slang:2: `it` cannot be bound: it is {expected}")), "{message}");
    }
}

#[test]
fn what_cannot_be_bound_and_is_not_used_is_left_out_with_a_warning() {
    let compiled =
        compile("TextureCube sky;\nRWStructuredBuffer<int> out;\n[numthreads(1, 1, 1)] void main() { out[0] = 1; }");
    let main = kernel(&compiled, "main");
    assert_eq!(descriptors(main), ["out@0.1: RWStructuredBuffer<int>"]);
    assert!(main.warnings[0].message.starts_with("`sky` cannot be bound") && main.warnings[0].location.line == 1);
}

#[test]
fn two_variables_in_one_place_are_refused() {
    let shared = "[[vk::binding(1)]] RWStructuredBuffer<int> a; [[vk::binding(1)]] RWStructuredBuffer<int> b;
                  [numthreads(1, 1, 1)] void main() { a[0] = b[0]; }";
    assert!(error(shared).ends_with("`a` and `b` share binding 1 of set 0; give each its own"), "{}", error(shared));
    let pushed = "struct P { int x; }; [[vk::push_constant]] ConstantBuffer<P> p; RWStructuredBuffer<int> a;
                  [numthreads(1, 1, 1)] void main(uniform int y) { a[0] = p.x + y; }";
    assert!(error(pushed).contains("are both push constants"));
}

fn precompile(project: &Project, output: &str, arguments: &[&str]) {
    let mut slangc = Command::new(installed(Tool::Slangc));
    slangc.arg(project.write("k.slang", SCALE)).args(arguments).arg("-o").arg(project.path(output));
    assert!(slangc.status().unwrap().success());
    std::fs::remove_file(project.path("k.slang")).unwrap();
}

#[test]
fn a_precompiled_module_has_the_interface_of_its_source() {
    let project = Project::new();
    precompile(&project, "k.slang-module", &[]);
    let (module, source) = (project.compile("k.slang-module").unwrap(), compile(SCALE));
    assert_eq!(layout(kernel(&module, "scale")), layout(kernel(&source, "scale")));
    assert_eq!(descriptors(kernel(&module, "scale")), descriptors(kernel(&source, "scale")));
}

#[test]
fn bare_spirv_describes_what_it_uses_and_damage_never_panics() {
    let project = Project::new();
    precompile(&project, "k.spv", &["-target", "spirv", "-O0"]);
    let compiled = project.compile("k.spv").unwrap();
    let main = kernel(&compiled, "main");
    assert_eq!(descriptors(main), ["points@1.4: RWStructuredBuffer<float3>", "indices@1.5: Buffer"]);
    assert_eq!([&layout(main)[2], layout(main).last().unwrap()], ["settings.taps@16: float[2]", "gain@80: float"]);
    assert_eq!(main.required_block, Some([8, 4, 2]));

    let whole = std::fs::read(project.path("k.spv")).unwrap();
    project.write("cut.spv", &whole[..whole.len() / 2 + 1]);
    assert!(project.error("cut.spv").starts_with("cannot read cut.spv: its SPIR-V is malformed"));
    for seed in 0..500 {
        let (mut random, mut damaged) = (fastrand::Rng::with_seed(seed), whole.clone());
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..whole.len() / 4) * 4 + [0, 0, 0, 2, 3][random.usize(..5)];
            damaged[at] = if random.bool() { random.u8(..64) } else { random.u8(..) };
        }
        match project.compile(project.write("damaged.spv", damaged)) {
            Ok(compiled) => assert!(!compiled.entries.is_empty(), "seed {seed}"),
            Err(error) => assert!(error.to_string().contains("damaged.spv"), "seed {seed}: {error}"),
        }
    }
}

#[test]
fn files_that_need_the_same_module_are_refused() {
    let project = Project::new();
    for name in ["kernels/myBlur.slang", "kernels/my-blur.slang"] {
        project.write(name, "RWStructuredBuffer<int> out; [numthreads(1, 1, 1)] void main() { out[0] = 1; }");
    }
    let builder = spg_build::Builder::new().folder(project.path("kernels")).out_dir(project.path("out"));
    let message = builder.try_compile().unwrap_err().to_string();
    assert!(message.contains("myBlur.slang both need the module `kernels::my_blur_slang`"), "{message}");
    assert!(!project.path("out/spg_kernels.rs").exists());
}
