//! Random structs reach a kernel whole, and come back. `SPG_LAYOUT_SEED` picks others when the tests are built.

macro_rules! case {
    ($test:ident, $kernel:ident, $value:expr, $stored:expr, $numbers:expr) => {
        #[test]
        fn $test() -> spg::Result<()> {
            let (device, stored) = (device(), $stored);
            let mut list = device.buffer_from(&[Default::default(), stored])?;
            let mut numbers = device.buffer::<f32>($numbers.len())?;
            let kernel = $kernel { value: $value, list: list.buffer_mut(), numbers: numbers.buffer_mut() };
            device.run(|cx| cx.launch_over(spg::Extent::blocks(1).block(1), kernel))?;
            assert_eq!(numbers.read()?, $numbers.map(|number: i32| number as f32));
            assert_eq!(list.read()?, [stored, stored]);
            Ok(())
        }
    };
}

mod cuda {
    use spg::types::*;
    use spg_tests::cuda as device;
    use spg_tests::kernels::seeded_cu::*;

    include!(concat!(env!("OUT_DIR"), "/seeded/cuda_cases.rs"));
}

mod slang {
    use spg::types::*;
    use spg_tests::kernels::seeded_slang::*;
    use spg_tests::vulkan as device;

    include!(concat!(env!("OUT_DIR"), "/seeded/slang_cases.rs"));
}

mod slang_on_cuda {
    use spg::types::*;
    use spg_tests::cuda as device;
    use spg_tests::kernels::seeded_slang::*;

    include!(concat!(env!("OUT_DIR"), "/seeded/slang_cases.rs"));
}
