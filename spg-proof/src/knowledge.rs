//! What is known of some integer variables: the range of each, and linear inequalities between them.

use spg_abi::footprint::Bounds;

use crate::linear::Linear;

#[derive(Clone, Default)]
pub(crate) struct Knowledge {
    pub(crate) ranges: Vec<Bounds>,
    /// Each is zero or more, and has several variables.
    pub(crate) rows: Vec<Linear>,
    /// Whether it was seen to contradict itself.
    pub(crate) is_impossible: bool,
}

impl Knowledge {
    pub(crate) fn clear(&mut self) {
        self.ranges.clear();
        self.rows.clear();
        self.is_impossible = false;
    }

    /// A new variable, unless there is only one value.
    pub(crate) fn variable(&mut self, range: Bounds) -> Linear {
        self.is_impossible |= range.is_empty();
        if range.least >= range.most {
            return Linear::constant(range.least);
        }
        self.ranges.push(range);
        Linear::variable(self.ranges.len() - 1)
    }

    /// Its range by those of its variables alone.
    pub(crate) fn rough(&self, value: &Linear) -> Bounds {
        let start = Bounds::exactly(value.constant);
        value.parts.iter().fold(start, |sum, &(variable, factor)| sum.plus(factor, self.ranges[variable]))
    }

    pub(crate) fn bounds(&self, value: &Linear) -> Bounds {
        self.bounds_towards(value, Bounds::new(i128::MAX, i128::MIN))
    }

    /// Its range, with no more work on an end than it takes to bring that within `wanted`.
    pub(crate) fn bounds_towards(&self, value: &Linear, wanted: Bounds) -> Bounds {
        let mut bounds = self.rough(value);
        if self.rows.is_empty() || value.parts.len() < 2 || bounds == Bounds::ANY {
            return bounds;
        }
        if bounds.least < wanted.least {
            bounds.least = self.least(value.clone(), bounds.least, wanted.least);
        }
        if bounds.most > wanted.most
            && let Some(opposite) = Linear::sum(0, [(-1, value)])
        {
            bounds.most = -self.least(opposite, bounds.most.saturating_neg(), wanted.most.saturating_neg());
        }
        bounds
    }

    /// Takes away multiples of rows, which are not negative, wherever that drops a variable and loses nothing.
    fn least(&self, mut rest: Linear, mut least: i128, enough: i128) -> i128 {
        for row in self.rows.iter().rev() {
            let better = row.parts.iter().rev().find_map(|&(variable, factor)| {
                let own = Some(rest.factor(variable)).filter(|own| own.signum() == factor.signum())?;
                let times = if factor.abs() == 1 { own.abs() } else { (own % factor == 0).then(|| own / factor)? };
                let mut smaller = rest.clone();
                smaller.add(-times, row)?;
                Some((self.rough(&smaller).least, smaller)).filter(|(bound, _)| *bound >= least)
            });
            if let Some(better) = better {
                (least, rest) = better;
            }
            if least >= enough {
                break;
            }
        }
        least
    }

    /// Learns that `value` lies in `bounds`.
    pub(crate) fn restrict(&mut self, value: &Linear, bounds: Bounds) {
        if bounds.least > i128::MIN {
            self.require(Linear::sum(-bounds.least, [(1, value)]));
        }
        if bounds.most < i128::MAX {
            self.require(Linear::sum(bounds.most, [(-1, value)]));
        }
    }

    /// Learns that `row` is not negative. One that overflows is dropped, which loses only knowledge.
    pub(crate) fn require(&mut self, row: Option<Linear>) {
        let Some((bounds, row)) = row.map(|row| (self.rough(&row), row)) else { return };
        self.is_impossible |= bounds.most < 0;
        if bounds.least >= 0 || bounds.most < 0 || bounds == Bounds::ANY {
            return;
        }
        // No variable can be further from its best end than the row has to spare.
        for &(variable, factor) in &row.parts {
            let range = &mut self.ranges[variable];
            if range.width().saturating_mul(factor.unsigned_abs()) > bounds.most.unsigned_abs() {
                let spare = if factor.abs() == 1 { bounds.most } else { bounds.most / factor.abs() };
                *range = match factor > 0 {
                    true => Bounds::new(range.most - spare, range.most),
                    false => Bounds::new(range.least, range.least + spare),
                };
            }
        }
        if row.parts.len() > 1 {
            self.rows.push(row);
        }
    }
}
