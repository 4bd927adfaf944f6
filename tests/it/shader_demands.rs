//! Shaders that ask for more than a device plainly gives. Each gets the right result or a clear error.

use spg::Api;
use spg::named::Loader;
use spg::prelude::*;
use spg::raw::{Argument, Program, RawDevice};
use spg::{DeviceKind, ErrorKind, Launch, Result};
use spg_abi::ApiKind;
use spg_tests::kernels::resources::features_slang;
use spg_tests::kernels::shaders::{constants_slang, demands_slang, registers_slang};
use spg_tests::{shared, vulkan};

fn more_than_65535_groups_run_along_any_axis<A: Api>() -> Result<()> {
    let device = shared::<A>();
    for [width, height, depth] in [[65_535, 1, 1], [65_537, 1, 1], [2, 70_001, 1], [1, 2, 66_003], [131_075, 1, 1]] {
        let mut places = device.buffer::<uint4>(2 * width * height * depth)?;
        let extent = Extent::blocks(Size3D { width, height, depth });
        device.run(|cx| cx.launch_over(extent, demands_slang::Locate { places: places.buffer_mut() }))?;
        for (at, place) in places.read()?.into_iter().enumerate() {
            let [x, y, z] = [at % (2 * width), at / (2 * width) % height, at / (2 * width * height)];
            assert_eq!(place, uint4(x as u32, y as u32, z as u32, 1), "{width}×{height}×{depth}");
        }
    }
    Ok(())
}

fn a_long_loop_runs_to_its_end_or_is_an_error<A: Api>() -> Result<()> {
    let device = shared::<A>();
    let step = device.buffer_from(&[1.0_f32; 2])?;
    let mut total = device.buffer::<f32>(1)?;
    for rounds in [60_000, 100_000, 65_000, 1_000_000, 3] {
        let kernel = demands_slang::Count { rounds, step: step.buffer(), total: total.buffer_mut() };
        match device.run(|cx| cx.launch_over(1, kernel)) {
            Ok(()) => assert_eq!(total.read()?, [rounds as f32]),
            Err(error) => {
                assert!(rounds > 65_535 && device.info().kind() == DeviceKind::Software, "{error}");
                assert!(error.message().contains("kernel `count`") && error.kind() == ErrorKind::Limit, "{error}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_wave_size_holds_or_is_refused() -> Result<()> {
    let device = vulkan();
    let mut lanes = device.buffer::<u32>(1)?;
    let mut held = 0;
    for size in [8, 32] {
        let launched = device.run(|cx| match size {
            8 => cx.launch_over(1, demands_slang::WaveOf8 { lanes: lanes.buffer_mut() }),
            _ => cx.launch_over(1, demands_slang::WaveOf32 { lanes: lanes.buffer_mut() }),
        });
        match launched {
            Ok(()) => {
                assert_eq!(lanes.read()?, [size]);
                held += 1;
            }
            Err(error) => assert!(error.message().contains(&format!("[WaveSize({size})]")), "{error}"),
        }
    }
    assert!(held == 1 || !spg_tests::gpu_is_required());
    Ok(())
}

fn float_atomics_need_the_feature_for_their_memory<A: Api>() -> Result<()> {
    let device = shared::<A>();
    let mut total = device.buffer::<f32>(1)?;
    device.run(|cx| cx.launch_over(1, demands_slang::SumShared { total: total.buffer_mut() }))?;
    assert_eq!(total.read()?, [120.0]);

    let mut total = device.buffer::<f64>(1)?;
    match device.run(|cx| cx.launch_over(1, demands_slang::SumSharedDoubles { total: total.buffer_mut() })) {
        Ok(()) => assert_eq!(total.read()?, [3.0]),
        Err(error) => assert!(error.message().contains("`shaderSharedFloat64Atomic"), "{error}"),
    }
    Ok(())
}

fn each_combined_sampler_keeps_its_own_texture_and_settings<A: Api>() -> Result<()> {
    use demands_slang::{Mix, Sampler1D, Sampler2D};
    let device = shared::<A>();
    let size = Size2D { width: 2, height: 1 };
    let [first, second] = [[2.0_f32, 4.0], [10.0, 20.0]].map(|texels| device.image_from(size, &texels).unwrap());
    let ramp = device.image_from(2, &[100_u32, 200])?;
    let mut samples = device.buffer::<f32>(3)?;
    let kernel = Mix {
        pick: 1,
        pair: [
            Sampler2D { texture: first.texture(), sampler: Sampler::linear().state() },
            Sampler2D { texture: second.texture(), sampler: Sampler::point().state() },
        ],
        ramp: Sampler1D { texture: ramp.texture(), sampler: Sampler::point().normalized().state() },
        samples: samples.buffer_mut(),
    };
    device.run(|cx| cx.launch_over(1, kernel))?;
    assert_eq!(samples.read()?, [20.0, 3.0, 202.0]);
    Ok(())
}

fn specialization_constants_keep_their_defaults_or_take_values<A: Api>() -> Result<()> {
    use constants_slang::Reverse;
    let device = shared::<A>();
    let mut results = device.buffer::<f32>(4)?;
    device.run(|cx| cx.launch_over(1, Reverse { offset: 10.0, results: results.buffer_mut() }))?;
    assert_eq!(results.read()?, [11.5, 10.0, 0.0, 0.0]);

    let load = |values: [u64; 3]| {
        let mut interface = Reverse::<A>::kernel().load(device.raw())?.interface().clone();
        for index in 0..3 {
            interface.specialize(index, values[interface.specializations[index].id as usize]);
        }
        Program::load(device.raw(), &device.raw().load(Reverse::<A>::kernel().module().code())?, interface)
    };
    let program = load([3, 4.0_f32.to_bits().into(), 1])?;
    let argument = Argument { resource: Some(results.raw()), writable: true, ..Argument::default() };
    device.run(|cx| cx.raw().launch(&program, Some(1.into()), |arguments| arguments.bind(argument)))?;
    assert_eq!(results.read()?, [-8.0, -4.0, 0.0, 0.0]);
    assert_eq!(load([1 << 20, 0, 0]).err().map(|error| error.kind()), Some(ErrorKind::Limit));
    Ok(())
}

fn a_value_reaches_the_shader_past_an_unused_pointer<A: Api>() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("k.slang");
    let source = "uniform float* unused; uniform float gain; RWStructuredBuffer<float> out;
        [numthreads(1, 1, 1)] void k() { out[0] = gain; }";
    std::fs::write(&file, source)?;
    let (device, kernel) = (shared::<A>(), Loader::new().slang_on(A::KIND).load(&file)?.kernel("k")?);
    let mut out = device.buffer::<f32>(1)?;
    device.run(|cx| kernel.over(1).arg("gain", 2.5_f32).arg("out", &mut out).launch(cx))?;
    assert_eq!(out.read()?, [2.5]);
    Ok(())
}

fn one_texture_can_be_both_sampled_and_read_through_an_rw_declaration<A: Api>() -> Result<()> {
    let device = shared::<A>();
    let image = device.image_from(Size2D { width: 2, height: 1 }, &[1.0_f32, 20.0])?;
    let results = device.buffer::<f32>(1)?;
    let program = demands_slang::ReadTwice::<A>::kernel().load(device.raw())?;
    let argument = |resource, writable| Argument { resource: Some(resource), writable, ..Argument::default() };
    let given = [argument(image.raw(), false), argument(image.raw(), false), argument(results.raw(), true)];
    device.run(|cx| {
        cx.raw().launch(&program, Some(1.into()), |arguments| given.into_iter().for_each(|it| arguments.bind(it)))
    })?;
    assert_eq!(results.read()?, [21.0]);
    Ok(())
}

fn registers_of_one_number_and_different_letters_are_different_resources<A: Api>() -> Result<()> {
    let device = shared::<A>();
    let [idle, image] =
        [9.0_f32, 2.0].map(|texel| device.image_from(Size2D { width: 1, height: 1 }, &[texel]).unwrap());
    let bytes = device.buffer_from(&[0.5_f32.to_bits(), 7])?;
    let [mut results, mut first, mut second] = [(); 3].map(|()| device.buffer::<f32>(1).unwrap());
    let kernel = registers_slang::Gather {
        gain: 3.0,
        idle: idle.texture(),
        image: image.texture(),
        bytes: bytes.buffer(),
        near: Sampler::point().state(),
        results: results.buffer_mut(),
        more: [first.buffer_mut(), second.buffer_mut()],
    };
    device.run(|cx| cx.launch_over(1, kernel))?;
    assert_eq!([results.read()?, first.read()?, second.read()?], [[6.0], [0.0], [7.5]]);
    Ok(())
}

/// On a GPU, this also holds the limits of the checking device to the hardware's.
#[test]
fn the_checking_device_has_vulkans_limits() -> Result<()> {
    let checking = Device::<Vulkan>::from_raw(RawDevice::dry(ApiKind::Vulkan)).unwrap();
    for device in [checking].into_iter().chain(spg_tests::gpu_is_required().then(vulkan)) {
        let refusal = |result: Result<()>| result.unwrap_err().message().to_owned();
        let mut result = device.buffer::<f32>(1)?;
        let hoarder = features_slang::TooMuchShared { i: 0, result: result.buffer_mut() };
        assert!(refusal(device.run(|cx| cx.launch_over(1, hoarder))).contains("limit of 49152"));
        let wide = device.image::<u8, _>(Size2D { width: 32_769, height: 1 });
        assert!(refusal(wide.map(drop)).contains("limit of 32768×32768"));
        let mut lanes = device.buffer::<u32>(1)?;
        let narrow = demands_slang::WaveOf8 { lanes: lanes.buffer_mut() };
        assert!(refusal(device.run(|cx| cx.launch_over(1, narrow))).contains("waves have 32"));
        let mut places = device.buffer::<uint4>(1)?;
        let locate = demands_slang::Locate { places: places.buffer_mut() };
        let huge = Extent::blocks(Size2D { width: 70_000, height: 70_000 });
        assert!(refusal(device.run(|cx| cx.launch_over(huge, locate))).contains("65535² blocks"));
    }
    Ok(())
}

spg_tests::on_both_apis!(
    more_than_65535_groups_run_along_any_axis,
    a_long_loop_runs_to_its_end_or_is_an_error,
    float_atomics_need_the_feature_for_their_memory,
    each_combined_sampler_keeps_its_own_texture_and_settings,
    specialization_constants_keep_their_defaults_or_take_values,
    a_value_reaches_the_shader_past_an_unused_pointer,
    one_texture_can_be_both_sampled_and_read_through_an_rw_declaration,
    registers_of_one_number_and_different_letters_are_different_resources,
);
