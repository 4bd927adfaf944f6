//! Structs in launches by name and in scripts, where no Rust type says what the kernel declares.

use std::path::PathBuf;

use spg::script::{Inputs, Script};
use spg::{Api, Device, Element, named};
use spg_test_downstream::kernels::label_cu::Label;
use tempfile::TempDir;

use crate::devices::{cuda, vulkan};
use crate::shared::particles;

const PARTICLE: &str = "struct Item { float3 position; float3 velocity; float4 color; };";

fn write(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

fn shader(folder: &TempDir, declaration: &str, member: &str) -> PathBuf {
    let globals = "StructuredBuffer<Item> items; RWStructuredBuffer<float> output;";
    let function = format!("[numthreads(1, 1, 1)] void pick() {{ output[0] = items[0].{member}; }}");
    write(folder, "pick.slang", &format!("{declaration} {globals} {function}"))
}

fn speed<A: Api, T: Element>(device: Device<A>, item: T) -> spg::Result<Vec<f32>> {
    let (loader, folder) = (named::Loader::new().slang_on(A::KIND), tempfile::tempdir()?);
    let kernel = loader.load(shader(&folder, PARTICLE, "velocity.x"))?.kernel("pick")?;
    let (items, mut output) = (device.buffer_from(&[item])?, device.buffer(1)?);
    device.run(|cx| kernel.over(1).arg("items", &items).arg("output", &mut output).launch(cx))?;
    output.read()
}

#[test]
fn a_struct_of_the_right_size_but_another_layout_is_refused() -> spg::Result<()> {
    let particle = particles(1)[0];
    assert_eq!([speed(vulkan(), particle)?, speed(cuda(), particle)?], [[4.0]; 2]);
    // An array has CUDA's layout on any device.
    for error in [speed(vulkan(), [particle]), speed(cuda(), [particle])].map(Result::unwrap_err) {
        assert!(error.to_string().contains("keeps the member `velocity` elsewhere"), "{error}");
    }
    Ok(())
}

#[test]
fn bytes_stand_for_a_member_that_only_one_side_can_describe() -> spg::Result<()> {
    let (device, folder) = (cuda(), tempfile::tempdir()?);
    let source = "struct Item { float3 position; union { float3 speeds; int bits; } velocity; float4 color; };
        __global__ void pick(const Item* items, float* output) { *output = items->velocity.speeds.x; }";
    let kernel = named::load(write(&folder, "pick.cu", source))?.kernel("pick")?;
    let (items, mut output) = (device.buffer_from(&particles(1))?, device.buffer::<f32>(1)?);
    device.run(|cx| kernel.over(1).arg("items", &items).arg("output", &mut output).launch(cx))?;
    assert_eq!(output.read()?, [4.0]);
    Ok(())
}

#[test]
fn a_script_is_checked_against_the_layout_on_its_own_api() -> spg::Result<()> {
    let folder = tempfile::tempdir()?;
    let script = "function pick(inputs, outputs)
        outputs.output = slang.empty({1}, slang.float)
        return slang.compute({bind = {slang.StructuredBuffer(inputs.items), slang.RWStructuredBuffer(outputs.output)}})
    end";
    write(&folder, "pick.slang.lua", script);
    let label = "struct Item { int surface; float3 center; bool isMoving; float2 size; };";
    Script::open(shader(&folder, label, "size.x"))?.check(&Inputs::new().buffer::<Label>("items", 1))
}
