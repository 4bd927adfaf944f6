//! Fourier and Motzkin's elimination, with each inequality rounded to whole numbers.

use spg_abi::footprint::Bounds;

use crate::knowledge::Knowledge;
use crate::linear::{Linear, Variable, gcd};

/// Each elimination may square their number.
const MAX_ROWS: usize = 256;

pub(crate) enum Solutions {
    None,
    /// A low and a high point. Where the inequalities leave room only for fractions, they are merely near.
    About([Vec<i128>; 2]),
    TooHard,
}

/// Looks for values of the variables that agree with all that is known, and adds its work to `steps`.
pub(crate) fn solve(mut known: Knowledge, steps: &mut i64) -> Solutions {
    let mut eliminated = Vec::new();
    loop {
        *steps += 4 * known.rows.len() as i64;
        tighten(&mut known);
        if known.is_impossible {
            return Solutions::None;
        }
        if known.rows.len() > MAX_ROWS {
            return Solutions::TooHard;
        }
        let Some(variable) = easiest(&known) else { break };
        let mut rows: Vec<Linear> = known.rows.extract_if(.., |row| row.factor(variable) != 0).collect();
        let (Bounds { least, most }, own) = (known.ranges[variable], Linear::variable(variable));
        rows.extend(
            Linear::sum(least.saturating_neg(), [(1, &own)]).into_iter().chain(Linear::sum(most, [(-1, &own)])),
        );
        let side = |sign: i128| rows.iter().map(move |row| (sign * row.factor(variable), row)).filter(|it| it.0 > 0);
        for (below, lower) in side(1) {
            for (above, upper) in side(-1) {
                let common = gcd(below, above);
                known.require(Linear::sum(0, [(above / common, lower), (below / common, upper)]));
                *steps += 4;
            }
        }
        eliminated.push((variable, rows));
    }
    let ends: [fn(Bounds) -> i128; 2] = [|range| range.least, |range| range.most];
    Solutions::About(ends.map(|end| point(&known, &eliminated, end)))
}

/// Divides each row by what its factors share, keeps the strictest of rows that are alike, and narrows the ranges.
fn tighten(known: &mut Knowledge) {
    let mut rows = std::mem::take(&mut known.rows);
    for row in &mut rows {
        // A variable that has one value left would hide what the others share.
        let settled = |&(variable, factor): &(Variable, i128)| known.ranges[variable].only()?.checked_mul(factor);
        row.parts.retain(|part| {
            let constant = settled(part).and_then(|value| value.checked_add(row.constant));
            constant.map(|constant| row.constant = constant).is_none()
        });
        let common = row.common_divisor(0);
        *row = std::mem::take(row).divided(common);
    }
    rows.sort_unstable_by(|one, other| (&one.parts, one.constant).cmp(&(&other.parts, other.constant)));
    rows.dedup_by(|later, earlier| later.parts == earlier.parts);
    rows.into_iter().for_each(|row| known.require(Some(row)));
}

/// The variable whose elimination adds the fewest rows. One that has a factor of 1 all along one side goes first, since
/// the others then have a solution in whole numbers exactly if they had one with it.
fn easiest(known: &Knowledge) -> Option<Variable> {
    #[derive(Clone, Copy, Default)]
    struct Side {
        rows: usize,
        has_factors: bool,
    }
    let mut sides = vec![[Side::default(); 2]; known.ranges.len()];
    for &(variable, factor) in known.rows.iter().flat_map(|row| &row.parts) {
        let side = &mut sides[variable][usize::from(factor > 0)];
        side.rows += 1;
        side.has_factors |= factor.abs() != 1;
    }
    let used = sides.iter().enumerate().filter(|(_, [upper, lower])| upper.rows + lower.rows > 0);
    let easiest =
        used.min_by_key(|(_, [upper, lower])| (upper.has_factors && lower.has_factors, upper.rows * lower.rows));
    easiest.map(|(variable, _)| variable)
}

/// Gives each variable one end of what the ones that were eliminated after it leave.
fn point(known: &Knowledge, eliminated: &[(Variable, Vec<Linear>)], end: fn(Bounds) -> i128) -> Vec<i128> {
    let mut point: Vec<i128> = known.ranges.iter().copied().map(end).collect();
    for &(variable, ref rows) in eliminated.iter().rev() {
        point[variable] = 0;
        let (whole, mut range) = (known.ranges[variable], known.ranges[variable]);
        for (factor, rest) in rows.iter().filter_map(|row| Some((row.factor(variable), row.at(&point)?))) {
            match rest.div_euclid(factor.abs()) {
                spare if factor > 0 => range.least = range.least.max(spare.saturating_neg()),
                spare => range.most = range.most.min(spare),
            }
        }
        point[variable] = end(range).clamp(whole.least, whole.most);
    }
    point
}
