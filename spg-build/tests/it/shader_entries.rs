//! What one entry point of a Slang file is given, whatever else the file holds.

use spg_abi::Interface;
use spg_build::internal::own_interfaces;

use crate::shaders::{compile, descriptors};
use crate::support::{Project, kernel, names};

const OUT: &str = "RWStructuredBuffer<float> out;\n";

fn params(interface: &Interface) -> Vec<&str> {
    interface.params.iter().map(|param| &*param.name).collect()
}

#[test]
fn what_only_another_stage_uses_is_spare_but_keeps_its_field() {
    let compiled = compile(
        "[[vk::binding(0, 0)]] ConstantBuffer<float4x4> camera;
         [[vk::binding(0, 0)]] RWStructuredBuffer<uint> result;
         [shader(\"vertex\")] float4 place(float4 p: POSITION) : SV_Position { return mul(camera, p); }
         [numthreads(4, 1, 1)] void k() { result[0] = 7; }",
    );
    let lean = kernel(&compiled, "k").without_spare();
    assert_eq!(params(&lean), ["result"]);
    assert!(lean.blocks.is_empty() && compiled.warnings.is_empty());
    assert_eq!(params(&own_interfaces(&compiled.entries)[0]), ["camera", "result"]);
}

#[test]
fn a_generic_entry_point_spoils_nothing_and_its_instances_can_be_named() {
    let generic = "Texture1D<float> ramp; [numthreads(N, 1, 1)] void fill<let N: int>() { out[0] = ramp[N]; }\n";
    let mut project = Project::new();
    project.write("alone.slang", format!("{OUT}{generic}"));
    project.write("k.slang", format!("{OUT}{generic}[numthreads(1, 1, 1)] void plain() {{ out[0] = 1; }}"));
    let compiled = project.compile("k.slang").unwrap();
    assert_eq!(names(&compiled), ["plain"]);
    assert_eq!(params(&kernel(&compiled, "plain").without_spare()), ["out"]);
    assert!(project.compile("alone.slang").unwrap().warnings[0].contains("alone.slang:2: `fill` is generic"));

    project.options.slangc_flags = ["-entry", "fill<3>", "-stage", "compute"].map(String::from).into();
    assert_eq!(kernel(&project.compile("k.slang").unwrap(), "fill<3>").required_block, Some([3, 1, 1]));
}

#[test]
fn beside_a_generic_only_entry_points_that_exist_are_missed() {
    let compiled = compile(&format!(
        "{OUT}[shader(\"compute\")] [numthreads(1, 1, 1)] void fill<let N: int>() {{ out[0] = N; }}
         [numthreads(1, 1, 1)] void plain() {{ out[0] = 1; }}
         [numthreads(1, 1, 1)] void step() {{ out[0] = 2; }}
         #ifdef ABSENT
         [numthreads(1, 1, 1)] void absent() {{ out[0] = 3; }}
         #endif"
    ));
    assert_eq!(names(&compiled), ["plain"]);
    assert_eq!(compiled.left_out, ["step"]);
    assert!(compiled.warnings[0].contains("rename it"), "{:?}", compiled.warnings);
}

#[test]
fn an_instance_of_a_generic_keeps_its_wave_size() {
    let mut project = Project::new();
    project.options.slangc_flags = ["-entry", "sum<16>", "-stage", "compute"].map(String::from).into();
    for (attribute, lanes) in [("[WaveSize(N)]", Some(16)), ("[WaveSize(64)]", Some(64)), ("/* WaveSize */", None)] {
        let function = "[numthreads(64, 1, 1)] void sum<let N: int>() { out[0] = WaveActiveSum(1.0); }";
        project.write("k.slang", format!("{OUT}{attribute} {function}"));
        assert_eq!(kernel(&project.compile("k.slang").unwrap(), "sum<16>").wave_size, lanes, "{attribute}");
    }
}

#[test]
fn an_entry_point_that_cannot_be_used_is_left_out_with_its_reason() {
    let clear = "[numthreads(1, 1, 1)] void clear() { out[0] = 0; }";
    for (other, reason) in [
        ("[numthreads(1, 1, 1)] void k(uniform float* p) { out[0] = *p; }", "`p` cannot be bound"),
        (
            "interface I { float f(); } [numthreads(1, 1, 1)] void k(uniform I it) { out[0] = it.f(); }",
            "cannot compile",
        ),
    ] {
        let compiled = compile(&format!("{OUT}{other}\n{clear}"));
        assert_eq!(names(&compiled), ["clear"]);
        let warning = compiled.warnings.last().unwrap();
        assert!(warning.starts_with("`k` is left out") && warning.contains(reason), "{warning}");
    }
    let project = Project::new();
    project.write("k.slang", format!("{OUT}[numthreads(1, 1, 1)] void k() {{ missing(); }}\n{clear}"));
    assert!(project.error("k.slang").contains("k.slang:2"));
}

#[test]
fn an_unused_member_does_not_spoil_its_block() {
    for unused in ["uniform float* it;", "uniform BFloat16 it;", "interface I { float f(); } uniform I it;"] {
        let compiled =
            compile(&format!("{OUT}{unused} uniform float gain; [numthreads(1, 1, 1)] void k() {{ out[0] = gain; }}"));
        let k = kernel(&compiled, "k");
        assert_eq!(params(k), ["out", "gain"], "{unused}");
        assert!(k.params[1].offset > 0 && k.warnings[0].message.starts_with("`it` cannot be bound"), "{unused}");
    }
}

#[test]
fn a_combined_sampler_is_a_texture_and_a_sampler_where_it_is_used() {
    let compiled = compile(&format!(
        "Sampler2D image; {OUT}[numthreads(1, 1, 1)] void k() {{ out[0] = image.SampleLevel(0, 0).x; }}
         [numthreads(1, 1, 1)] void clear() {{ out[0] = 0; }}"
    ));
    let out = "out@0.1: RWStructuredBuffer<float>";
    assert_eq!(
        descriptors(kernel(&compiled, "k")),
        ["image.texture@0.0: Texture2D", "image.sampler@0.0: SamplerState", out]
    );
    assert_eq!(descriptors(kernel(&compiled, "clear")), [out]);
    assert!(kernel(&compiled, "clear").warnings.is_empty());
}

#[test]
fn a_combined_sampler_in_a_register_draws_no_warning() {
    let compiled = compile(
        "Sampler2D image : register(t0); RWStructuredBuffer<float> out : register(u0);
         [numthreads(1, 1, 1)] void k() { out[0] = image.SampleLevel(0, 0).x; }",
    );
    assert_eq!(params(kernel(&compiled, "k")), ["image", "out"]);
    assert!(compiled.warnings.is_empty(), "{:?}", compiled.warnings);
}

#[test]
fn specialization_constants_are_listed_with_their_defaults() {
    let compiled = compile(&format!(
        "{OUT}[vk::constant_id(4)] const int SIDE = 8; [vk::constant_id(5)] const float GAIN = 0.5;
         [vk::constant_id(6)] const bool IDLE = true; [numthreads(2, SIDE, 1)] void k() {{ out[0] = GAIN; }}"
    ));
    let mut k = kernel(&compiled, "k").clone();
    k.specializations.sort_by_key(|it| it.id);
    let found: Vec<_> = k.specializations.iter().map(|it| (it.id, &*it.field.name, it.value)).collect();
    assert_eq!(found, [(4, "SIDE", Some(8)), (5, "GAIN", Some(0x3f00_0000)), (6, "IDLE", None)]);
    k.specialize(0, 3);
    assert_eq!(k.required_block, Some([2, 3, 1]));
}

#[test]
fn wave_sizes_and_printf_are_noticed_for_each_entry_point() {
    let compiled = compile(&format!(
        "{OUT}static const int HALF = 16;
         [numthreads(1, 1, 1)] void says() {{ printf(\"%f\", out[0]); }}
         [WaveSize(2 * HALF)] [numthreads(32, 1, 1)] void sums() {{ out[0] = WaveActiveSum(1.0); }}"
    ));
    let [says, sums] = ["says", "sums"].map(|name| kernel(&compiled, name));
    assert_eq!([says.wave_size, sums.wave_size], [None, Some(32)]);
    assert!(says.warnings[0].message.contains("`printf`") && sums.warnings.is_empty());
}

#[test]
fn writable_resources_that_are_only_read_are_known() {
    let compiled = compile(
        "RWStructuredBuffer<uint> read, stored, counted, passed; RWTexture2D<uint> seen, drawn[2], added;
         [noinline] void set(RWStructuredBuffer<uint> to, RWTexture2D<uint> from) { to[0] = from[uint2(0)]; }
         [numthreads(1, 1, 1)] void k() {
             stored[read[0]] = read[1]; InterlockedAdd(counted[0], 1); set(passed, seen);
             drawn[read[2]][uint2(0)] = seen[uint2(1)]; InterlockedAdd(added[uint2(0)], 1);
         }",
    );
    let k = kernel(&compiled, "k");
    let unwritten = k.slots().into_iter().filter(|slot| k.unwritten.contains(&slot.ty.descriptor.unwrap()));
    assert_eq!(unwritten.map(|slot| slot.path).collect::<Vec<_>>(), ["read", "seen"]);
}

#[test]
fn only_what_is_never_read_is_write_only() {
    let compiled = compile(
        "RWStructuredBuffer<float2> stored, summed, passed, source, unused;
         RWByteAddressBuffer bytes, aliased;
         RWTexture2D<uint> image, seen, counted, layers[2];
         RWBuffer<float> typed;
         [noinline] void put(RWStructuredBuffer<float2> to, RWStructuredBuffer<float2> from) { to[0] = from[0]; }
         [numthreads(4, 1, 1)] void k(uint i: SV_GroupIndex) {
             uint width, height;
             image.GetDimensions(width, height);
             stored[i].y = width;
             summed[i] += 1;
             put(passed, source);
             bytes.Store(4 * i, 1);
             aliased.Store<uint>(0, uint(aliased.Load<float>(4 * i)));
             image[uint2(i, 0)] = seen[uint2(i, 0)]++;
             InterlockedAdd(counted[uint2(i, 0)], 1);
             layers[i & 1][uint2(i, 0)] = 1;
             typed[i] = 1;
         }",
    );
    let write_only = kernel(&compiled, "k").slots().into_iter().filter(|slot| slot.is_write_only);
    let paths: Vec<_> = write_only.map(|slot| slot.path).collect();
    assert_eq!(paths, ["stored", "passed", "bytes", "image", "layers[0]", "layers[1]", "typed"]);
}
