//! The nodes on `uchar4` images.

use std::array::from_fn;

use spg::Result;
use spg::nodes::{self, BlurNode, DifferenceNode, NodeApi, TrailNode};
use spg::prelude::*;

use super::picture::{Picture, awkward_sizes, luma};

in_both_languages!(
    grayscale,
    invert,
    threshold,
    threshold_includes_its_level,
    swizzle,
    add,
    multiply,
    difference,
    blur,
    blur_follows_a_changing_sigma,
    blur_outlives_a_failed_frame,
    difference_from_the_last_frame,
    trail,
    trail_fades_to_nothing,
);

type Image<A> = Texture2D<uchar4, A>;

fn apply<A: NodeApi>(
    device: &Device<A>,
    picture: &Picture,
    node: impl FnOnce(&mut Frame<A>, &Image<A>) -> Result<Image<A>>,
) -> Result<Picture> {
    let input = picture.upload(device)?;
    Picture::read(&device.run(|cx| node(cx, &input))?)
}

fn check_unary<A: NodeApi>(
    device: &Device<A>,
    steps: u8,
    node: impl Fn(&mut Frame<A>, &Image<A>) -> Result<Image<A>>,
    reference: impl Fn([u8; 4]) -> [u8; 4],
) -> Result<()> {
    for picture in awkward_sizes().map(|size| Picture::noise(size, 1)).chain([Picture::photograph()]) {
        apply(device, &picture, &node)?.assert_within(steps, &picture.map(&reference));
    }
    Ok(())
}

fn check_binary<A: NodeApi>(
    device: &Device<A>,
    node: impl Fn(&mut Frame<A>, &Image<A>, &Image<A>) -> Result<Image<A>>,
    reference: impl Fn([u8; 4], [u8; 4]) -> [u8; 4],
) -> Result<()> {
    let square = Size2D { width: 256, height: 256 };
    let every_pair = (Picture::from_fn(square, |x, _| [x as u8; 4]), Picture::from_fn(square, |_, y| [y as u8; 4]));
    for (a, b) in awkward_sizes().map(|size| (Picture::noise(size, 1), Picture::noise(size, 2))).chain([every_pair]) {
        let second = b.upload(device)?;
        apply(device, &a, |cx, first| node(cx, first, &second))?.assert_within(0, &a.zip(&b, &reference));
    }
    Ok(())
}

fn gray(level: u8, alpha: u8) -> [u8; 4] {
    [level, level, level, alpha]
}

fn moved(now: [u8; 4], then: [u8; 4]) -> [u8; 4] {
    from_fn(|channel| if channel == 3 { now[3] } else { now[channel].abs_diff(then[channel]) })
}

fn grayscale<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check_unary(device, 1, nodes::grayscale, |pixel| gray(luma(pixel).round() as u8, pixel[3]))?;
    let grays = Picture::from_fn(Size2D { width: 256, height: 1 }, |x, _| gray(x as u8, 255 - x as u8));
    apply(device, &grays, nodes::grayscale)?.assert_within(0, &grays);
    Ok(())
}

fn invert<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check_unary(device, 0, nodes::invert, |[r, g, b, a]| [!r, !g, !b, a])
}

fn threshold<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let reference = |pixel| gray(if luma(pixel).round() >= 110.0 { 255 } else { 0 }, pixel[3]);
    check_unary(device, 0, |cx, color| nodes::threshold(cx, color, 110), reference)
}

fn threshold_includes_its_level<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let grays = Picture::from_fn(Size2D { width: 256, height: 1 }, |x, _| gray(x as u8, 7));
    for level in [0, 1, 128, 255] {
        let expected = grays.map(|[shade, ..]| gray(if shade >= level { 255 } else { 0 }, 7));
        apply(device, &grays, |cx, color| nodes::threshold(cx, color, level))?.assert_within(0, &expected);
    }
    Ok(())
}

fn swizzle<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check_unary(device, 0, |cx, input| nodes::swizzle(cx, input, "W0x1"), |[r, _, _, a]| [a, 0, r, 255])
}

fn add<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check_binary(device, nodes::add, |a, b| from_fn(|channel| a[channel].saturating_add(b[channel])))
}

fn multiply<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check_binary(device, nodes::multiply, |a, b| from_fn(|at| (u32::from(a[at]) * u32::from(b[at]) / 255) as u8))
}

fn difference<A: NodeApi>(device: &Device<A>) -> Result<()> {
    check_binary(device, nodes::difference, moved)
}

fn blur<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let photo = Picture::photograph();
    let eye = Picture::from_fn(Size2D { width: 67, height: 45 }, |x, y| photo.at(140 + x as isize, 90 + y as isize));
    for picture in awkward_sizes().take(4).map(|size| Picture::noise(size, 1)).chain([eye]) {
        let blurred = apply(device, &picture, |cx, color| nodes::blur(cx, color, 1.5, &mut Default::default()))?;
        blurred.assert_within(1, &picture.blurred(1.5));
    }
    // It is taller than a tile of each radius.
    let tall = Picture::noise(Size2D { width: 18, height: 93 }, 1);
    for sigma in [1.0, 2.0, 4.0] {
        let blurred = apply(device, &tall, |cx, color| nodes::blur(cx, color, sigma, &mut Default::default()))?;
        blurred.assert_within(1, &tall.blurred(sigma.into()));
    }
    Ok(())
}

fn blur_follows_a_changing_sigma<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let picture = Picture::noise(Size2D { width: 19, height: 17 }, 1);
    let mut graph = Graph::new(device);
    let (color, sigma) = (graph.input("color"), graph.variable(0.0));
    let blurred = graph.add(BlurNode { color }.sigma(sigma));
    let blurred = graph.output(blurred);
    graph.feed(color, &picture.upload(device)?)?;

    graph.run()?;
    Picture::read(&graph.get(blurred)?)?.assert_within(0, &picture);
    // The first three have the same radius, and the fifth is too wide for a tile.
    for value in [0.7, 0.7, 1.0, 3.0, 4.1, 0.7] {
        graph.set(sigma, value)?;
        graph.run()?;
        Picture::read(&graph.get(blurred)?)?.assert_within(1, &picture.blurred(value.into()));
    }
    Ok(())
}

fn blur_outlives_a_failed_frame<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let (picture, mut weights) = (Picture::noise(Size2D { width: 5, height: 4 }, 1), nodes::BlurWeights::default());
    let failed = apply(device, &picture, |cx, color| {
        nodes::blur(cx, color, 1.0, &mut weights)?;
        Err(spg::Error::other("a later node failed"))
    });
    assert!(failed.is_err());
    let blurred = apply(device, &picture, |cx, color| nodes::blur(cx, color, 1.0, &mut weights))?;
    blurred.assert_within(1, &picture.blurred(1.0));
    Ok(())
}

fn difference_from_the_last_frame<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let size = Size2D { width: 7, height: 3 };
    let mut graph = Graph::new(device);
    let current = graph.input::<Image<A>>("color");
    let previous = graph.previous(current, 1);
    let change = graph.add(DifferenceNode { current, previous });
    let change = graph.output(change);

    let mut last = Picture::from_fn(size, |_, _| [0; 4]);
    for picture in (0..5).map(|seed| Picture::noise(size, seed)) {
        graph.upload(current, size, &picture.texels())?;
        graph.run()?;
        Picture::read(&graph.get(change)?)?.assert_within(0, &picture.zip(&last, moved));
        last = picture;
    }
    Ok(())
}

fn trail<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let mut graph = Graph::new(device);
    let color = graph.input::<Image<A>>("color");
    let trail = graph.add(TrailNode { color }.decay(0.75));
    let trail = graph.output(trail);

    for size in awkward_sizes() {
        let mut expected = Picture::from_fn(size, |_, _| [0; 4]);
        for picture in (0..3).map(|seed| Picture::noise(size, seed)) {
            graph.upload(color, size, &picture.texels())?;
            graph.run()?;
            expected = picture.zip(&expected, |now, old| from_fn(|at| now[at].max((u32::from(old[at]) * 3 / 4) as u8)));
        }
        Picture::read(&graph.get(trail)?)?.assert_within(0, &expected);
    }
    Ok(())
}

fn trail_fades_to_nothing<A: NodeApi>(device: &Device<A>) -> Result<()> {
    let size = Size2D { width: 5, height: 1 };
    let (white, black) = (device.image_from(size, &[uchar4(255, 255, 255, 255); 5])?, device.image(size)?);
    let mut history = State::default();
    let trail = device.run(|cx| {
        nodes::trail(cx, &white, 0.9, &mut history)?;
        (0..60).try_for_each(|_| nodes::trail(cx, &black, 0.9, &mut history).map(drop))?;
        history.output()
    })?;
    assert_eq!(trail.read()?, [uchar4::default(); 5]);
    Ok(())
}

#[test]
fn the_languages_agree_on_a_photograph() -> Result<()> {
    fn results<A: NodeApi>(device: &Device<A>) -> Result<[Picture; 2]> {
        let photo = Picture::photograph();
        let blurred = apply(device, &photo, |cx, color| nodes::blur(cx, color, 2.0, &mut Default::default()))?;
        Ok([apply(device, &photo, nodes::grayscale)?, blurred])
    }
    for (cuda, slang) in results(&spg_tests::cuda())?.iter().zip(&results(&spg_tests::vulkan())?) {
        cuda.assert_within(1, slang);
    }
    Ok(())
}
