//! A value through time, interpolated as USD does.

use spg_abi::{Class, Form, Number, Numbers};

use super::value::Datum;

/// Time codes in order, each with its value, or `None` where that is blocked. A constant has one.
#[derive(Clone, Debug, Default)]
pub(in crate::scene) struct Timeline(Vec<(f64, Option<Datum>)>);

impl Timeline {
    pub(in crate::scene) fn constant(datum: Option<Datum>) -> Self {
        Self(vec![(0.0, datum)])
    }

    pub(super) fn sampled(mut samples: Vec<(f64, Option<Datum>)>) -> Self {
        samples.sort_by(|earlier, later| earlier.0.total_cmp(&later.0));
        Self(samples)
    }

    pub(in crate::scene) fn varies(&self) -> bool {
        self.0.len() > 1
    }

    /// Every value that was written.
    pub(in crate::scene) fn samples(&self) -> impl Iterator<Item = &Datum> {
        self.0.iter().filter_map(|(_, datum)| datum.as_ref())
    }

    /// Floats are interpolated. Everything else holds, as do the first and the last sample beyond their times.
    pub(in crate::scene) fn at(&self, time: f64) -> Option<Datum> {
        let next = self.0.partition_point(|(sample_time, _)| *sample_time <= time);
        let (start, held) = self.0.get(next.saturating_sub(1))?;
        match (held, self.0.get(next)) {
            (Some(Datum::Numbers(from)), Some((end, Some(Datum::Numbers(to))))) if *start < time => {
                Some(Datum::Numbers(blend(from, to, (time - start) / (end - start)).unwrap_or_else(|| from.clone())))
            }
            _ => held.clone(),
        }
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
