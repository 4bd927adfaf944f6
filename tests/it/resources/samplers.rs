//! Filters, address modes and both kinds of coordinates, in every rank, against the textbook's formulas.

use spg::prelude::*;
use spg::{Api, ErrorKind};

use super::{assert_fails, device};
use spg_tests::kernels::resources::{sampling_cu, sampling_slang};

/// Sides by which division is inexact.
const SIDES: [usize; 3] = [7, 5, 3];
const LAYERS: usize = 2;

#[derive(Clone, Copy, Debug)]
struct Mode {
    linear: bool,
    address: Address,
    normalized: bool,
}

impl Mode {
    fn all() -> impl Iterator<Item = Self> {
        let texels = [Address::Clamp, Address::Border].map(|address| (address, false));
        let normalized =
            [Address::Clamp, Address::Border, Address::Wrap, Address::Mirror].map(|address| (address, true));
        let both = |(address, normalized)| [false, true].map(|linear| Self { linear, address, normalized });
        texels.into_iter().chain(normalized).flat_map(both)
    }

    fn apply<F>(self, sampler: Sampler<F>) -> Sampler<F> {
        if self.normalized { sampler.address(self.address).normalized() } else { sampler.address(self.address) }
    }

    /// Points inside and around the textures, counted in texels, each with a layer.
    fn points(self) -> Vec<[f32; 4]> {
        let mut random = fastrand::Rng::with_seed(4);
        // Normalised coordinates cannot name the edge between two texels exactly.
        let fractions: &[f32] = if self.normalized { &[0.25, 0.5, 0.75] } else { &[0.0, 0.25, 0.5, 0.75] };
        let point = |number: usize| {
            let reach = if number.is_multiple_of(2) { 0 } else { 9 };
            let [x, y, z] =
                SIDES.map(|side| random.i32(-reach..side as i32 + reach) as f32 + random.choice(fractions).unwrap());
            [x, y, z, random.usize(..LAYERS) as f32]
        };
        (0..200).map(point).collect()
    }

    fn coordinates(self) -> Vec<float4> {
        let [width, height, depth] = SIDES.map(|side| if self.normalized { side as f32 } else { 1.0 });
        self.points().into_iter().map(|[x, y, z, layer]| float4(x / width, y / height, z / depth, layer)).collect()
    }

    /// The texels that a coordinate reads along one axis, with their weights.
    fn taps(self, at: f32, side: usize) -> Vec<(usize, f32)> {
        let below = (at - 0.5).floor();
        let taps = match self.linear {
            true => vec![(below as i32, 1.0 - (at - 0.5 - below)), (below as i32 + 1, at - 0.5 - below)],
            false => vec![(at.floor() as i32, 1.0)],
        };
        let side = side as i32;
        let texel = |index: i32| match self.address {
            Address::Border => (0..side).contains(&index).then_some(index),
            Address::Wrap => Some(index.rem_euclid(side)),
            Address::Mirror => Some(index.rem_euclid(2 * side).min((-1 - index).rem_euclid(2 * side))),
            _ => Some(index.clamp(0, side - 1)),
        };
        taps.into_iter().filter_map(|(index, weight)| Some((texel(index)? as usize, weight))).collect()
    }

    fn sample(self, texels: &[f32], point: &[f32]) -> f32 {
        let [rest @ .., last] = point else { return texels[0] };
        let stride: usize = SIDES[..rest.len()].iter().product();
        let taps = self.taps(*last, SIDES[rest.len()]);
        taps.into_iter().map(|(index, weight)| weight * self.sample(&texels[index * stride..], rest)).sum()
    }

    fn assert_right(self, seen: &[f32], is_cuda: bool) {
        let (points, texels) = (self.points(), texels(SIDES.iter().product()));
        for (seen, (axes, is_layered)) in
            seen.chunks(points.len()).zip([(1, false), (2, false), (3, false), (1, true), (2, true)])
        {
            // CUDA samples a 1D texture as 2D on the edge of its only row, so half of the weight falls on the border.
            let is_halved = is_cuda && axes == 1 && !is_layered && self.linear && self.address == Address::Border;
            for (point, &seen) in points.iter().zip(seen) {
                let start = if is_layered { point[3] as usize * SIDES[..axes].iter().product::<usize>() } else { 0 };
                let expected = self.sample(&texels[start..], &point[..axes]) * if is_halved { 0.5 } else { 1.0 };
                // Hardware has 8 bits for each weight.
                let tolerance = if self.linear { 0.012 } else { 0.0 };
                assert!(
                    (seen - expected).abs() <= tolerance,
                    "{self:?} over {axes} axes (layered: {is_layered}) at {point:?} gives {seen}, not {expected}"
                );
            }
        }
    }
}

fn texels(count: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(5);
    (0..count).map(|_| random.f32()).collect()
}

type Textures<A> =
    (Texture1D<f32, A>, Texture2D<f32, A>, Texture3D<f32, A>, LayeredTexture1D<f32, A>, LayeredTexture2D<f32, A>);

fn textures<A: Api>(device: &Device<A>) -> spg::Result<Textures<A>> {
    let ([width, height, depth], layers) = (SIDES, LAYERS);
    Ok((
        device.image_from(width, &texels(width))?,
        device.image_from(Size2D { width, height }, &texels(width * height))?,
        device.image_from(Size3D { width, height, depth }, &texels(width * height * depth))?,
        device.image_from(LayeredSize1D { width, layers }, &texels(width * layers))?,
        device.image_from(LayeredSize2D { width, height, layers }, &texels(width * height * layers))?,
    ))
}

fn sample_in_slang(device: &Device<impl Api>, mode: Mode) -> spg::Result<Vec<f32>> {
    let (from, points) = (textures(device)?, device.buffer_from(&mode.coordinates())?);
    let mut seen = device.buffer::<f32>(5 * points.len())?;
    let kernel = sampling_slang::Probe {
        count: points.len().try_into()?,
        points: points.buffer(),
        seen: seen.buffer_mut(),
        state: if mode.linear { mode.apply(Sampler::linear()).state() } else { mode.apply(Sampler::point()).state() },
        from1: from.0.texture(),
        from2: from.1.texture(),
        from3: from.2.texture(),
        from_layered1: from.3.texture(),
        from_layered2: from.4.texture(),
    };
    device.run(|cx| cx.launch_over(points.len(), kernel))?;
    seen.read()
}

fn sample_in_cuda(device: &Device<Cuda>, mode: Mode) -> spg::Result<Vec<f32>> {
    let (from, points) = (textures(device)?, device.buffer_from(&mode.coordinates())?);
    let mut seen = device.buffer::<f32>(5 * points.len())?;
    macro_rules! bind {
        ($texture:expr) => {
            match mode.linear {
                true => $texture.texture_with(mode.apply(Sampler::linear())),
                false => $texture.texture_with(mode.apply(Sampler::point())),
            }
        };
    }
    let kernel = sampling_cu::Probe {
        count: points.len().try_into()?,
        points: points.buffer(),
        seen: seen.buffer_mut(),
        from1: bind!(from.0),
        from2: bind!(from.1),
        from3: bind!(from.2),
        from_layered1: bind!(from.3),
        from_layered2: bind!(from.4),
    };
    device.run(|cx| cx.launch_over(points.len(), kernel))?;
    seen.read()
}

fn slang_samples_as_the_textbook_says<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    Mode::all().try_for_each(|mode| sample_in_slang(&device, mode).map(|seen| mode.assert_right(&seen, false)))
}

#[test]
fn cuda_samples_as_the_textbook_says() {
    let device = device::<Cuda>();
    Mode::all().for_each(|mode| mode.assert_right(&sample_in_cuda(&device, mode).unwrap(), true));
}

#[test]
fn wrap_and_mirror_need_normalised_coordinates() {
    let (cuda, vulkan) = (device::<Cuda>(), device::<Vulkan>());
    for address in [Address::Wrap, Address::Mirror] {
        let mode = Mode { linear: false, address, normalized: false };
        let advice = format!("normalised coordinates for {address:?} addressing");
        assert_fails(
            sample_in_cuda(&cuda, mode),
            ErrorKind::Invalid,
            &["kernel `probe`", "parameter `from1`", &advice],
        );
        assert_fails(
            sample_in_slang(&vulkan, mode),
            ErrorKind::Invalid,
            &["kernel `probe`", "parameter `state`", &advice],
        );
    }
}

fn a_shader_filters_floats_and_not_integers<A: Api>() -> spg::Result<()> {
    let device = device::<A>();
    let picture =
        device.image_from(Size2D { width: 2, height: 1 }, &[uchar4(0, 10, 255, 51), uchar4(255, 20, 255, 153)])?;
    let mut seen = device.buffer::<float4>(3)?;
    let mut run = |exact| {
        let (integers, floats, smooth) = (picture.texture(), picture.texture(), Sampler::linear().state());
        device.run(|cx| {
            cx.launch_over(1, sampling_slang::Halfway { integers, exact, floats, smooth, seen: seen.buffer_mut() })
        })
    };
    let message = "`exact` filters linearly, but `integers` is read as integers; sample by point, or read floats";
    assert_fails(run(Sampler::linear().state()), ErrorKind::Invalid, &["kernel `halfway`", message]);
    run(Sampler::point().state())?;

    let seen = seen.read()?;
    assert_eq!([seen[0], seen[2]], [float4(255.0, 20.0, 255.0, 153.0), float4(10.0, 20.0, 20.0, 10.0)]);
    let mean = [127.5, 15.0, 255.0, 102.0];
    assert!(
        <[f32; 4]>::from(seen[1]).iter().zip(mean).all(|(seen, mean)| (seen * 255.0 - mean).abs() <= 0.51),
        "{seen:?}"
    );
    Ok(())
}

spg_tests::on_both_apis!(slang_samples_as_the_textbook_says, a_shader_filters_floats_and_not_integers,);
