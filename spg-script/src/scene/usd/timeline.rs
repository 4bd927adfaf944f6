//! A value through time, interpolated as USD does.

use std::sync::Arc;

use openusd::sdf::LayerOffset;
use spg_abi::{Class, Dtype, Form, Number, Numbers};

use super::spline::Spline;
use super::value::Datum;

/// A time code with its value, or `None` where that is blocked.
type Sample = (f64, Option<Datum>);

/// Clones share the values.
#[derive(Clone, Debug)]
pub(in crate::scene) struct Timeline {
    curve: Curve,
    /// From the stage's time to that of the layer with the values.
    to_layer: LayerOffset,
}

#[derive(Clone, Debug)]
enum Curve {
    /// In the order of their times. A constant has one.
    Samples(Arc<[Sample]>),
    Spline(Arc<Spline>, Dtype),
}

impl Timeline {
    pub(in crate::scene) fn constant(datum: Datum) -> Self {
        Self::sampled(vec![(0.0, Some(datum))], LayerOffset::IDENTITY)
    }

    pub(super) fn sampled(mut samples: Vec<Sample>, to_stage: LayerOffset) -> Self {
        // Of two samples at one time, the later in the file counts.
        samples.reverse();
        samples.sort_by(|earlier, later| earlier.0.total_cmp(&later.0));
        samples.dedup_by_key(|(time, _)| *time);
        Self { curve: Curve::Samples(samples.into()), to_layer: to_stage.inverse() }
    }

    pub(super) fn spline(spline: Spline, dtype: Dtype, to_stage: LayerOffset) -> Self {
        Self { curve: Curve::Spline(spline.into(), dtype), to_layer: to_stage.inverse() }
    }

    pub(in crate::scene) fn varies(&self) -> bool {
        !matches!(&self.curve, Curve::Samples(samples) if samples.len() == 1)
    }

    /// Every value that was written, unless it is a spline.
    pub(in crate::scene) fn samples(&self) -> impl Iterator<Item = &Datum> {
        let samples: &[Sample] = if let Curve::Samples(samples) = &self.curve { samples } else { &[] };
        samples.iter().filter_map(|(_, datum)| datum.as_ref())
    }

    /// Whether it has a value that passes `test` at all times.
    pub(in crate::scene) fn is_always(&self, test: impl Fn(&Datum) -> bool) -> bool {
        matches!(&self.curve, Curve::Samples(samples) if samples.iter().all(|(_, it)| it.as_ref().is_some_and(&test)))
    }

    /// `None` where the value is blocked.
    pub(in crate::scene) fn at(&self, time: f64) -> Option<Datum> {
        let time = self.to_layer.apply(time);
        match &self.curve {
            Curve::Samples(samples) => interpolate(samples, time),
            Curve::Spline(spline, dtype) => {
                Numbers::collect(*dtype, false, [Number::Float(spline.at(time)?)]).ok().map(Datum::Numbers)
            }
        }
    }
}

/// Floats are interpolated. Everything else holds, as do the first and the last sample beyond their times.
fn interpolate(samples: &[Sample], time: f64) -> Option<Datum> {
    let next = samples.partition_point(|(sample_time, _)| *sample_time <= time);
    let (start, held) = samples.get(next.saturating_sub(1))?;
    match (held, samples.get(next)) {
        (Some(Datum::Numbers(from)), Some((end, Some(Datum::Numbers(to))))) if *start < time => {
            Some(Datum::Numbers(blend(from, to, (time - start) / (end - start)).unwrap_or_else(|| from.clone())))
        }
        _ => held.clone(),
    }
}

fn blend(from: &Numbers, to: &Numbers, progress: f64) -> Option<Numbers> {
    let dtype = from.dtype();
    if dtype.scalar().class() != Class::Float || dtype != to.dtype() || from.count() != to.count() {
        return None;
    }
    let [starts, ends] = [from, to].map(|numbers| numbers.components().map(Number::to_f64).collect::<Vec<_>>());
    let elements = starts.chunks(dtype.components()).zip(ends.chunks(dtype.components()));
    let components = elements.flat_map(|(start, end)| {
        let weights = match dtype.form() {
            Form::Quaternion => spherical_weights(start, end, progress),
            _ => [1.0 - progress, progress],
        };
        start.iter().zip(end).map(move |(start, end)| Number::Float(weights[0] * start + weights[1] * end))
    });
    Numbers::collect(dtype, from.is_array(), components).ok()
}

/// The weights that turn one quaternion into another at a steady rate, the short way round.
fn spherical_weights(start: &[f64], end: &[f64], progress: f64) -> [f64; 2] {
    let cosine: f64 = start.iter().zip(end).map(|(start, end)| start * end).sum();
    let angle = cosine.abs().min(1.0).acos();
    let weight = |share: f64| if angle < 1e-4 { share } else { (share * angle).sin() / angle.sin() };
    [weight(1.0 - progress), weight(progress) * cosine.signum()]
}
