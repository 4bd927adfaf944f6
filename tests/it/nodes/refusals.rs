//! What the nodes refuse. The checks come before any launch, so one language stands for both.

use spg::prelude::*;
use spg::{ErrorKind, Result, nodes};

const SIZE: Size2D = Size2D { width: 3, height: 2 };

#[track_caller]
fn assert_refused(node: impl FnOnce(&mut Frame<Cuda>) -> Result<Texture2D<uchar4, Cuda>>, message: &str) {
    let error = spg_tests::cuda().run(node).unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Invalid, message));
}

#[test]
fn inputs_of_different_sizes() -> Result<()> {
    let device = spg_tests::cuda();
    let (a, b) = (device.image(SIZE)?, device.image(Size2D { width: 2, height: 3 })?);
    let message = "`a` is 3×2 but `b` is 2×3; give them the same size, with `scale` if need be";
    assert_refused(|cx| nodes::add(cx, &a, &b), message);
    assert_refused(|cx| nodes::multiply(cx, &a, &b), message);
    let message = "`current` is 3×2 but `previous` is 2×3; give them the same size, with `scale` if need be";
    assert_refused(|cx| nodes::difference(cx, &a, &b), message);
    Ok(())
}

#[test]
fn values_out_of_range() -> Result<()> {
    let device = spg_tests::cuda();
    let image = device.image(SIZE)?;
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        let message = format!("`scale_y` is {bad}; make it a finite factor of 0 or more");
        assert_refused(|cx| nodes::scale(cx, &image, 1.0, bad), &message);
        let message = format!("`sigma` is {bad}; give a number of pixels from 0 to 1000");
        assert_refused(|cx| nodes::blur(cx, &image, bad, &mut Default::default()), &message);
        let message = format!("`decay` is {bad}; give the share that lasts a frame, from 0 to 1");
        assert_refused(|cx| nodes::trail(cx, &image, bad, &mut State::default()), &message);
    }
    assert_eq!(device.run(|cx| nodes::scale(cx, &image, 1e6, 1.0)).unwrap_err().kind(), ErrorKind::Limit);
    Ok(())
}

#[test]
fn bad_patterns() -> Result<()> {
    let image = spg_tests::cuda().image(SIZE)?;
    let message = "the pattern \"xyz\" has 3 letters; give one for each of the texture's 4 channels";
    assert_refused(|cx| nodes::swizzle(cx, &image, "xyz"), message);
    assert_refused(|cx| nodes::swizzle(cx, &image, "xyzé"), "the pattern \"xyzé\" has 'é'; use x, y, z, w, 0 or 1");
    Ok(())
}

#[test]
fn bad_sweeps() -> Result<()> {
    let device = spg_tests::cuda();
    let (points, by_point) = (device.buffer([3, 5])?, device.buffer([5, 3])?);
    let (counts, no_counts) = (device.buffer(1)?, device.buffer(0)?);
    assert_refused(
        |cx| nodes::histogram(cx, &by_point, &counts, 4, 1.0, SIZE),
        "`coordinates` is shaped [5, 3]; shape it [3, capacity], with every x, then every y, then every z",
    );
    assert_refused(
        |cx| nodes::histogram(cx, &points, &no_counts, 4, 1.0, SIZE),
        "`counts` is empty; put the number of valid points in its first element",
    );
    for bins in [0, 1025] {
        let message = format!("`bins` is {bins}; give a number from 1 to 1024");
        assert_refused(|cx| nodes::histogram(cx, &points, &counts, bins, 1.0, SIZE), &message);
    }
    let message = "`max_range` is 0; give a finite distance over 0";
    assert_refused(|cx| nodes::histogram(cx, &points, &counts, 4, 0.0, SIZE), message);
    Ok(())
}
