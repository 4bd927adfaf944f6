//! A kernel's constants in Rust, and sizes as a kernel's integers.

use spg::prelude::*;
use spg_tests::kernels::constants::{tiles_cu, tiles_slang};

/// The constants of the header, each of which must have this type.
macro_rules! of_the_header {
    ($module:ident) => {{
        use $module::*;
        let (_, _, _, _): (i32, u32, u64, f32) = (GREEN, MASK, LARGE, THIRD);
        let first = [TILE, HALO, AREA, CELLS].map(f64::from);
        let mixed =
            [MASK.into(), LARGE as f64, BELOW.into(), THIRD.into(), LONG_ONE.into(), GAIN.into(), IS_WIDE.into()];
        let last = [GREEN, STEPS, CHANGED, near_REACH, far_REACH, ONLY, MOST, LAST].map(f64::from);
        [&first[..], &mixed, &last].concat()
    }};
}

#[test]
fn both_languages_give_the_values_that_nvcc_compiles() -> spg::Result<()> {
    let cuda = spg_tests::cuda();
    let mut out = cuda.buffer::<f64>(19)?;
    cuda.run(|cx| cx.launch_over(1, tiles_cu::Report { cell: tiles_cu::Cell { value: 0 }, out: out.buffer_mut() }))?;
    assert_eq!(of_the_header!(tiles_cu), out.read()?);
    assert_eq!(of_the_header!(tiles_slang), out.read()?);
    Ok(())
}

#[test]
fn expressions_keep_their_types() {
    assert_eq!((tiles_cu::TAU, tiles_cu::kBytes), (std::f64::consts::TAU, 512_u64));
    assert_eq!((tiles_cu::FARTHEST, tiles_cu::LEAST, tiles_cu::SMALL), (f32::INFINITY, i64::MIN, 200_u8));
    assert_eq!((tiles_slang::DIAGONAL, tiles_slang::WIDEST), (16.0 * std::f32::consts::SQRT_2, 21));
    assert_eq!(tiles_slang::SMALL, f16::from_f32(0.25));
}

#[test]
fn other_names_come_first() {
    let _: spg::cuda::Constant<f32> = tiles_cu::SCALE;
    assert_eq!([tiles_cu::SCALE_2, tiles_cu::None_, tiles_cu::r#type, tiles_cu::value], [8, 0, 1, 3]);
    assert_eq!(tiles_cu::ALPHA, 0.5);
}

#[test]
fn sizes_become_any_integer_and_never_wrap() -> spg::Result<()> {
    let cuda = spg_tests::cuda();
    assert_eq!(cuda.image::<u8, _>(Size2D { width: 5, height: 3 })?.sides::<i32>(), [5, 3]);
    assert_eq!(cuda.image::<u8, _>(LayeredSize2D { width: 5, height: 3, layers: 2 })?.sides::<u32>(), [5, 3, 2]);
    let buffer = cuda.buffer::<u8>([3, 100])?;
    assert_eq!(buffer.try_len::<i32>()?, 300);
    assert!(buffer.try_len::<u8>().unwrap_err().to_string().contains("300 does not fit in `u8`"));
    assert!(Size2D { width: 1, height: 1 << 31 }.try_sides::<i32>().is_err());
    Ok(())
}
