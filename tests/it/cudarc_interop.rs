//! Sharing a stream and memory with cudarc.

use std::sync::Arc;

use spg::cuda::DeviceAddress;
use spg::interop::cudarc_0_19::cudarc::driver::CudaContext;
use spg::interop::cudarc_0_19::{adopt_array, adopt_pod_slice, adopt_stream, array, lend_pod, stream};
use spg::prelude::*;
use spg::{ErrorKind, Result, SimulatorOptions};
use spg_tests::kernels::graphs::steps_cu::CountUp;
use spg_tests::{cuda, gpu};

#[test]
fn the_callers_stream_and_slices_are_used_in_place_and_held_in_flight() -> Result<()> {
    let Some(_) = gpu(cuda()) else { return Ok(()) };
    let context = CudaContext::new(0).unwrap();
    for theirs in [context.new_stream().unwrap(), context.default_stream()] {
        let device = adopt_stream(&theirs)?;
        let total_slice = Arc::new(theirs.clone_htod(&[10.0_f32; 300]).unwrap());
        let input = adopt_pod_slice::<f32, _>(&device, Arc::new(theirs.clone_htod(&[2.0_f32; 300]).unwrap()))?;
        let mut total = adopt_pod_slice::<f32, _>(&device, total_slice.clone())?;
        device.run(move |cx| {
            cx.launch_over(300, CountUp { length: 300, input: input.buffer(), total: total.buffer_mut() })
        })?;
        assert_eq!(theirs.clone_dtoh(&*total_slice).unwrap(), [13.0; 300]);
        device.synchronize()?;
        assert_eq!(Arc::strong_count(&total_slice), 1);
        drop(adopt_pod_slice::<f32, _>(&device, total_slice.clone())?);
        assert_eq!(Arc::strong_count(&total_slice), 1, "an idle device lets go at once");
    }
    Ok(())
}

#[test]
fn our_buffers_and_textures_can_be_handed_out() -> Result<()> {
    let Some(device) = gpu(cuda()) else { return Ok(()) };
    let (ours, mut buffer) = (stream(&device)?, device.buffer_from(&[float2(1.0, 2.0), float2(3.0, 4.0)])?);
    let mut lent = lend_pod::<_, f32>(&mut buffer)?;
    assert_eq!(ours.clone_dtoh(&lent.view()).unwrap(), [1.0, 2.0, 3.0, 4.0]);
    ours.memcpy_htod(&[5.0, 6.0, 7.0, 8.0], &mut lent.view_mut()).unwrap();
    drop(lent);
    assert_eq!(buffer.read()?, [float2(5.0, 6.0), float2(7.0, 8.0)]);

    let size = Size2D { width: 3, height: 2 };
    let texture = Arc::new(device.image_from(size, &[1_u16, 2, 3, 4, 5, 6])?);
    #[allow(unsafe_code)]
    // SAFETY: the array is this device's, and each adoption holds the texture that owns it.
    let (same, wrong) = unsafe {
        let raw = array(&texture)?;
        (adopt_array::<u16, _>(&device, raw, size, texture.clone()), adopt_array::<f32, _>(&device, raw, size, texture))
    };
    assert_eq!(wrong.unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(same?.read()?, [1, 2, 3, 4, 5, 6]);
    Ok(())
}

#[test]
fn the_simulator_refuses_to_share() {
    assert_eq!(stream(&Device::simulator(SimulatorOptions::default())).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
#[allow(deprecated, reason = "released programs call these")]
fn shared_memory_cannot_make_an_invalid_value_or_an_address() -> Result<()> {
    use spg::interop::cudarc_0_19::{adopt_slice, lend};
    let Some(device) = gpu(cuda()) else { return Ok(()) };
    let (ours, mut bytes, mut flags) =
        (stream(&device)?, device.buffer_from(&[2_u8, 0])?, device.buffer_from(&[true])?);
    assert_eq!(ours.clone_dtoh(&lend::<_, bool>(&mut flags)?.view()).unwrap(), [true]);
    assert_eq!(ours.clone_dtoh(&lend::<_, u8>(&mut bytes)?.view()).unwrap(), [2, 0]);
    assert_eq!(ours.clone_dtoh(&lend::<_, bool>(&mut device.buffer_from(&[1_u8])?)?.view()).unwrap(), [true]);
    flags.reinterpret_mut::<u8>()?.write(&[2])?;

    let (theirs, numbers) = (Arc::new(ours.clone_htod(&[true]).unwrap()), Arc::new(ours.clone_htod(&[8_u64]).unwrap()));
    let refusals = [
        lend::<_, bool>(&mut flags).map(drop),
        lend::<_, bool>(&mut bytes).map(drop),
        lend::<_, [bool; 2]>(&mut bytes).map(drop),
        adopt_slice::<u8, _>(&device, theirs.clone()).map(drop),
        lend_pod::<_, u64>(&mut device.buffer::<DeviceAddress>(1)?).map(drop),
        adopt_pod_slice::<DeviceAddress, _>(&device, numbers).map(drop),
    ];
    assert_eq!(refusals.map(|refusal| refusal.unwrap_err().kind()), [ErrorKind::Invalid; 6]);
    assert_eq!(adopt_slice::<bool, _>(&device, theirs)?.read()?, [true], "nobody else can see it any more");
    Ok(())
}

#[test]
fn the_per_thread_stream_is_refused() {
    let Some(_) = gpu(cuda()) else { return };
    let error = adopt_stream(&CudaContext::new(0).unwrap().per_thread_stream()).unwrap_err();
    assert!(error.message().contains("per-thread") && error.help().is_some(), "{error}");
}
