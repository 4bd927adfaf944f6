//! Numbers that change by a fixed step from one item to the next. Arithmetic that overflows gives `None`.

use spg_abi::footprint::Bounds;

/// A number for each item of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    /// That of the first item.
    pub start: i64,
    /// What it gains along each axis. An axis of one item has 0.
    pub steps: [i64; 3],
}

/// With more candidates along one axis, two items are taken to meet.
const MAX_CANDIDATES: i128 = 8;

impl Affine {
    /// The same for every item.
    pub const fn constant(start: i64) -> Self {
        Self { start, steps: [0; 3] }
    }

    /// Each item's own coordinate.
    pub fn coordinate(axis: usize, sides: [u32; 3]) -> Self {
        Self { start: 0, steps: [0, 1, 2].map(|it| (it == axis && sides[axis] > 1).into()) }
    }

    /// Each item's number, counted row by row.
    pub fn rank(sides @ [width, height, _]: [u32; 3]) -> Self {
        let steps = [1, i64::from(width), i64::from(width) * i64::from(height)];
        Self { start: 0, steps: [0, 1, 2].map(|axis| if sides[axis] > 1 { steps[axis] } else { 0 }) }
    }

    pub(super) fn only(self) -> Option<i64> {
        (self.steps == [0; 3]).then_some(self.start)
    }

    /// Itself plus `factor` times `other`.
    pub fn plus(mut self, factor: i64, other: Self) -> Option<Self> {
        self.start = self.start.checked_add(factor.checked_mul(other.start)?)?;
        for (own, theirs) in self.steps.iter_mut().zip(other.steps) {
            *own = own.checked_add(factor.checked_mul(theirs)?)?;
        }
        Some(self)
    }

    pub(super) fn times(self, factor: i64) -> Option<Self> {
        Self::default().plus(factor, self)
    }

    /// Its least and greatest value.
    pub fn bounds(self, sides: [u32; 3]) -> Bounds {
        let mut bounds = Bounds::exactly(self.start.into());
        for (step, side) in self.steps.into_iter().zip(sides) {
            let end = if step < 0 { &mut bounds.least } else { &mut bounds.most };
            *end += i128::from(step) * (i128::from(side) - 1);
        }
        bounds
    }

    /// Divided by a number above zero, and rounded down.
    pub(super) fn floor(self, divisor: i64, sides: [u32; 3]) -> Option<Self> {
        let steps = self.steps.map(|step| if step % divisor == 0 { step / divisor } else { 0 });
        let rest = self.plus(-divisor, Self { start: 0, steps })?.bounds(sides);
        let [least, most] = [rest.least, rest.most].map(|end| end.div_euclid(divisor.into()));
        Some(Self { start: least.try_into().ok().filter(|_| least == most)?, steps })
    }

    /// Whether the bytes from here on of one item may be among those from `other` on of another. Both have one step.
    pub fn may_meet(self, bytes: usize, other: Self, other_bytes: usize, sides: [u32; 3]) -> bool {
        let apart = i128::from(other.start) - i128::from(self.start);
        let mut axes = [0, 1, 2].map(|axis| (i128::from(self.steps[axis]).abs(), i128::from(sides[axis]) - 1));
        axes.sort_unstable();
        let distances = Bounds::new(apart - bytes as i128 + 1, apart + other_bytes as i128 - 1);
        self.steps != other.steps || has_move(&axes, distances, false)
    }
}

/// Whether some move between two items covers one of these distances. Each axis has a step and a longest move.
fn has_move(axes: &[(i128, i128)], distances: Bounds, has_moved: bool) -> bool {
    let Some((&(step, longest), smaller)) = axes.split_last() else {
        return has_moved && Bounds::exactly(0).is_within(distances);
    };
    if step == 0 {
        return has_move(smaller, distances, has_moved || longest > 0);
    }
    let reach: i128 = smaller.iter().map(|(step, longest)| step * longest).sum();
    let first = (-longest).max(-(reach - distances.least).div_euclid(step));
    let last = longest.min((distances.most + reach).div_euclid(step));
    let goes_on = |by: i128| has_move(smaller, distances.plus(-by, Bounds::exactly(step)), has_moved || by != 0);
    last - first >= MAX_CANDIDATES || (first..=last).any(goes_on)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_meet_just_where_a_search_of_all_pairs_finds_it() {
        let sides = [3, 2, 2];
        let items: Vec<[i64; 3]> = (0..12).map(|rank| [rank % 3, rank / 3 % 2, rank / 6]).collect();
        for number in 0..9 * 13 * 17 * 15 {
            let steps = [number % 9 - 4, number / 9 % 13 - 2, number / 117 % 17 * 2 - 4];
            let (ours, theirs) = (Affine { start: 0, steps }, Affine { start: number / 1989 * 3 - 9, steps });
            let at = |of: Affine, item: &[i64; 3]| of.start + (0..3).map(|axis| steps[axis] * item[axis]).sum::<i64>();
            let meet = |one, other| at(ours, one) < at(theirs, other) + 1 && at(theirs, other) < at(ours, one) + 2;
            let expected = items.iter().any(|one| items.iter().any(|other| one != other && meet(one, other)));
            assert_eq!(ours.may_meet(2, theirs, 1, sides), expected, "{ours:?}, {theirs:?}");
        }
    }
}
