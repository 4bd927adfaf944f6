//! Reads a spline from a text or a binary layer, neither of which openusd keeps whole.
//!
//! Both give `None` for inner loops and loop boundaries, and for what is malformed.

use spg_abi::{Number, Scalar};

use super::spline::{Beyond, Knot, Segment, Spline, Tangent};
use super::tokens::{Kind, tokens};

/// Reads what stands between the braces of `.spline = { ... }`.
pub(super) fn from_text(text: &str) -> Option<Spline> {
    let words = tokens(text).filter(|(kind, _)| !matches!(kind, Kind::Space | Kind::Comment));
    let mut items = vec![Vec::new()];
    let mut open = Vec::new();
    for word in words.flat_map(|(_, word)| word.split(':')).filter(|word| !word.is_empty()) {
        match word {
            "(" | "{" => open.push(word),
            ")" | "}" => drop(open.pop()),
            "," if open.is_empty() => items.push(Vec::new()),
            // Braces hold a knot's custom data.
            _ if word == "," || open.contains(&"{") => {}
            _ => items.last_mut()?.push(word),
        }
    }
    let mut spline = Spline::default();
    let mut knots = Vec::new();
    for item in &items {
        match item[..] {
            [] | ["bezier"] => {}
            ["hermite"] => spline.is_hermite = true,
            ["pre", ref mode @ ..] => spline.before = beyond(mode)?,
            ["post", ref mode @ ..] => spline.after = beyond(mode)?,
            _ => knots.push(knot(item)?),
        }
    }
    knots.sort_by(|(earlier, _), (later, _)| earlier.time.total_cmp(&later.time));
    spline.knots = (0..knots.len()).map(|index| eased(&knots, index)).collect();
    Some(spline)
}

fn beyond(words: &[&str]) -> Option<Beyond> {
    Some(match words {
        ["none"] => Beyond::Blocked,
        ["held"] => Beyond::Held,
        ["linear"] => Beyond::Linear,
        ["sloped", slope] => Beyond::Sloped(slope.parse().ok()?),
        ["loop", "repeat"] => Beyond::Repeat,
        ["loop", "reset"] => Beyond::Reset,
        ["loop", "oscillate"] => Beyond::Oscillate,
        _ => return None,
    })
}

/// A knot, and whether its incoming and its outgoing tangent are `autoEase`.
type Written = (Knot, [bool; 2]);

fn knot(words: &[&str]) -> Option<Written> {
    let mut parts = words.split(|word| *word == ";");
    let (time, value_before, value) = match parts.next()? {
        [time, value] => (time, None, value),
        [time, before, "&", value] => (time, Some(before.parse().ok()?), value),
        _ => return None,
    };
    let mut knot = Knot { time: time.parse().ok()?, value: value.parse().ok()?, value_before, ..Knot::default() };
    let mut eases = [false; 2];
    for part in parts {
        match part {
            [] => {}
            ["pre", rest @ ..] => (knot.incoming, eases[0]) = tangent(rest)?,
            ["post", "none"] => knot.segment = Segment::Blocked,
            ["post", "held"] => knot.segment = Segment::Held,
            ["post", "linear"] => knot.segment = Segment::Linear,
            ["post", "curve", rest @ ..] => {
                knot.segment = Segment::Curve;
                (knot.outgoing, eases[1]) = tangent(rest)?;
            }
            _ => return None,
        }
    }
    Some((knot, eases))
}

fn tangent(words: &[&str]) -> Option<(Tangent, bool)> {
    let (numbers, eases) = match words {
        [numbers @ .., "autoEase"] => (numbers, true),
        [numbers @ .., "custom" | "none"] | numbers => (numbers, false),
    };
    let tangent = match numbers {
        [] => Tangent::default(),
        [slope] => Tangent { width: 0.0, slope: slope.parse().ok()? },
        [width, slope] => Tangent { width: width.parse().ok()?, slope: slope.parse().ok()? },
        _ => return None,
    };
    Some((tangent, eases))
}

/// The knot at `index`, with its `autoEase` tangents worked out from its neighbours.
fn eased(knots: &[Written], index: usize) -> Knot {
    let (mut knot, eases) = knots[index];
    let previous = index.checked_sub(1).map(|index| knots[index].0);
    let next = knots.get(index + 1).map(|(next, _)| *next);
    let is_smooth = knot.arrival() == knot.value;
    let slope = previous.zip(next).filter(|_| is_smooth).map_or(0.0, |(previous, next)| {
        let (from, to) = (previous.slope_to(&knot), knot.slope_to(&next));
        let off_centre = (knot.time - previous.time) / (next.time - previous.time) - 0.5;
        let weight = 0.5 + off_centre * (0.5 + 2.0 * off_centre * off_centre);
        // A steeper one would overshoot a neighbour.
        let steepest = if from * to > 0.0 { 3.0 * from.abs().min(to.abs()) } else { 0.0 };
        (from + weight * (to - from)).clamp(-steepest, steepest)
    });
    let time = knot.time;
    let towards = |other: Option<Knot>| {
        let width = other.map_or(0.0, |other| (other.time - time).abs() / 3.0);
        Tangent { width, slope }
    };
    if eases[0] {
        knot.incoming = towards(previous);
    }
    if eases[1] {
        knot.outgoing = towards(next);
    }
    knot
}

/// Reads versions 1 and 2 of the binary form.
pub(super) fn from_binary(bytes: &[u8]) -> Option<Spline> {
    let Some((&[header, ends], mut rest)) = bytes.split_first_chunk() else { return Some(Spline::default()) };
    let mut read = |scalar: Scalar| Some(Number::read(scalar, rest.split_off(..scalar.size())?).to_f64());
    let version = header & 15;
    let has_inner_loops = ends & 64 != 0;
    if version > 2 || has_inner_loops {
        return None;
    }
    let scalar = [Scalar::Double, Scalar::Double, Scalar::Float, Scalar::Half][usize::from(header >> 4 & 3)];
    let mut beyond = |mode: u8| match mode {
        0 => Some(Beyond::Blocked),
        1 => Some(Beyond::Held),
        2 => Some(Beyond::Linear),
        3 => read(Scalar::Double).map(Beyond::Sloped),
        _ => [Beyond::Repeat, Beyond::Reset, Beyond::Oscillate].get(usize::from(mode - 4)).copied(),
    };
    let before = beyond(ends & 7)?;
    let after = beyond(ends >> 3 & 7)?;
    let mut spline = Spline { is_hermite: header & 128 != 0, before, after, knots: Vec::new() };
    for _ in 0..read(Scalar::Uint).unwrap_or(0.0) as u32 {
        let flags = read(Scalar::Uchar)? as usize;
        let segment = [Segment::Blocked, Segment::Held, Segment::Linear, Segment::Curve][flags >> 1 & 3];
        let mut knot = Knot { time: read(Scalar::Double)?, value: read(scalar)?, segment, ..Knot::default() };
        if flags & 1 != 0 {
            knot.value_before = Some(read(scalar)?);
        }
        if !spline.is_hermite {
            knot.incoming.width = read(Scalar::Double)?;
            knot.outgoing.width = read(Scalar::Double)?;
        }
        knot.incoming.slope = read(scalar)?;
        knot.outgoing.slope = read(scalar)?;
        if version == 2 {
            // How the tangents were worked out.
            read(Scalar::Uchar)?;
        }
        spline.knots.push(knot);
    }
    Some(spline)
}
