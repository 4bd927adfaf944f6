//! A real fault on the GPU. It ends CUDA for the whole process, so this test has a program to itself.

use spg::prelude::*;
use spg::{ErrorKind, Result};
use spg_tests::kernels::graphs::faults_cu;

#[test]
fn a_gpu_fault_names_the_kernels_in_flight() -> Result<()> {
    let Some(device) = spg_tests::gpu(spg_tests::cuda()) else { return Ok(()) };
    let mut texels = device.image::<u32, _>(Size2D { width: 1, height: 1 })?;
    let mut values = device.buffer::<f32>(4)?;
    device.run(|cx| cx.launch(faults_cu::Narrow { output: texels.surface() }))?;
    device.synchronize()?;
    device.run(|cx| cx.launch_over(1, faults_cu::StoreAt { index: 1 << 40, values: values.buffer_mut() }))?;
    for error in [values.read().unwrap_err(), device.buffer::<f32>(1).unwrap_err()] {
        let text = error.to_string();
        assert_eq!(error.kind(), ErrorKind::DeviceLost);
        assert!(text.contains("in flight: `store_at`") && !text.contains("narrow"), "{text}");
        assert!(text.contains("simulator"), "{text}");
    }
    Ok(())
}
