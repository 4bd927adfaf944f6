//! A spline's value at any time, as USD computes it.

/// Knots in the order of their times, and what lies beyond them.
#[derive(Clone, Debug, Default)]
pub(super) struct Spline {
    /// Whether every tangent is a third as wide as its segment, whatever its own width.
    pub(super) is_hermite: bool,
    pub(super) before: Beyond,
    pub(super) after: Beyond,
    pub(super) knots: Vec<Knot>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Beyond {
    Blocked,
    #[default]
    Held,
    Linear,
    Sloped(f64),
    /// The knots again, moved so that the curve has no step.
    Repeat,
    /// The knots again.
    Reset,
    /// The knots again, backwards every other time.
    Oscillate,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Knot {
    pub(super) time: f64,
    pub(super) value: f64,
    /// The value that the segment before it ends at, if that is another.
    pub(super) value_before: Option<f64>,
    pub(super) incoming: Tangent,
    pub(super) outgoing: Tangent,
    /// The shape of the segment that starts here.
    pub(super) segment: Segment,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tangent {
    pub(super) width: f64,
    pub(super) slope: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Segment {
    Blocked,
    #[default]
    Held,
    Linear,
    Curve,
}

impl Knot {
    pub(super) fn arrival(&self) -> f64 {
        self.value_before.unwrap_or(self.value)
    }

    /// The slope of the straight line to `next`.
    pub(super) fn slope_to(&self, next: &Self) -> f64 {
        (next.arrival() - self.value) / (next.time - self.time)
    }
}

impl Spline {
    /// `None` where the value is blocked.
    pub(super) fn at(&self, time: f64) -> Option<f64> {
        let (first, last) = (self.knots.first()?, self.knots.last()?);
        let span = last.time - first.time;
        let beyond = if time < first.time { self.before } else { self.after };
        let loops = matches!(beyond, Beyond::Repeat | Beyond::Reset | Beyond::Oscillate) && span > 0.0;
        if (first.time..last.time).contains(&time) {
            return self.inside(time, false);
        }
        if !loops {
            return self.outside(time, beyond);
        }
        let lap = ((time - first.time) / span).floor();
        let within = (time - lap * span).clamp(first.time, last.time);
        match beyond {
            Beyond::Repeat if lap < 0.0 => Some(self.inside(within, false)? + lap * (last.arrival() - first.arrival())),
            Beyond::Repeat => Some(self.inside(within, false)? + lap * (last.value - first.value)),
            Beyond::Oscillate if lap % 2.0 != 0.0 => self.inside(first.time + last.time - within, true),
            _ => self.inside(within, false),
        }
    }

    /// At a knot, `is_backwards` takes the segment that ends there.
    fn inside(&self, time: f64, is_backwards: bool) -> Option<f64> {
        let next = self.knots.partition_point(|knot| knot.time < time || !is_backwards && knot.time == time);
        let next = next.clamp(1, self.knots.len() - 1);
        let (start, end) = (&self.knots[next - 1], &self.knots[next]);
        match start.segment {
            Segment::Blocked => None,
            Segment::Held => Some(start.value),
            Segment::Linear => Some(start.value + start.slope_to(end) * (time - start.time)),
            Segment::Curve => Some(self.curve(start, end, time)),
        }
    }

    fn outside(&self, time: f64, beyond: Beyond) -> Option<f64> {
        let is_before = time < self.knots.first()?.time;
        let end = if is_before { self.knots.first() } else { self.knots.last() }?;
        let pair = if is_before { self.knots.first_chunk() } else { self.knots.last_chunk() };
        let slope = match (beyond, pair) {
            (Beyond::Blocked, _) => return None,
            (Beyond::Sloped(slope), _) => slope,
            (Beyond::Linear, Some([start, next])) if end.value_before.is_none() => match start.segment {
                Segment::Linear => start.slope_to(next),
                Segment::Curve if is_before => start.outgoing.slope,
                Segment::Curve => next.incoming.slope,
                _ => 0.0,
            },
            _ => 0.0,
        };
        let value = if is_before { end.arrival() } else { end.value };
        Some(value + slope * (time - end.time))
    }

    fn curve(&self, start: &Knot, end: &Knot, time: f64) -> f64 {
        let span = end.time - start.time;
        let shares = [start.outgoing.width / span, end.incoming.width / span];
        let [out, into] = if self.is_hermite { [1.0 / 3.0; 2] } else { without_regression(shares) };
        let times = [0.0, out, 1.0 - into, 1.0];
        let values = [
            start.value,
            start.value + start.outgoing.slope * out * span,
            end.arrival() - end.incoming.slope * into * span,
            end.arrival(),
        ];
        // Time only grows along the curve, so bisection finds the place.
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = f64::midpoint(low, high);
            if bezier(times, middle) <= (time - start.time) / span {
                low = middle;
            } else {
                high = middle;
            }
        }
        bezier(values, low)
    }
}

fn bezier([a, b, c, d]: [f64; 4], t: f64) -> f64 {
    let s = 1.0 - t;
    s * s * (s * a + 3.0 * t * b) + t * t * (3.0 * s * c + t * d)
}

/// Shortens both tangents alike, if they are so long that the curve would run backwards in time.
fn without_regression([out, into]: [f64; 2]) -> [f64; 2] {
    const MARGIN: f64 = 1e-5;
    let longest = (out + into + (out * into).sqrt()) / (out * out + out * into + into * into);
    if longest < 1.0 { [out * longest - MARGIN, into * longest - MARGIN] } else { [out, into] }
}
