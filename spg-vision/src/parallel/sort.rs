//! A stable radix sort.

use spg::{Api, Buffer, DeviceKind, Extent, Frame, Result};

use super::array::{Input, Number, Numbers};
use super::count::Count;
use super::valid::{Valid, paired};
use crate::error::invalid;
use crate::kernels::points::sort_slang::{CountDigits, DIGIT_BITS, DIGITS, Keys, ScanDigits, Scatter, TILE};

/// Up to this many tiles, each group adds up the counts of all, which saves a launch in each pass.
const FEW_TILES: usize = 64;

/// What [`sort_pairs`] gives.
#[derive(Debug, spg_macros::Outputs)]
pub struct Sorted<K: spg::PortType, V: spg::PortType> {
    /// The keys, from the least on.
    pub keys: K,
    /// The value of each.
    pub values: V,
}

/// Sorts keys from the least on, with NaN last, as NumPy does.
#[spg_macros::node]
pub fn sort<A: Api, K: Numbers<A>>(
    cx: &mut Frame<A>,
    keys: &K,
    /// How many keys are valid, if not all. Only as many of the result are.
    count: Option<&Buffer<u32, A>>,
) -> Result<K> {
    let keys = list(cx, "keys", keys)?;
    let valid = Valid::of(cx, &keys, count)?;
    let mut sorted = keys.blank(cx, keys.rows)?;
    let sorter = Sorter { number: keys.number()?, count: &valid.rows };
    let (no_values, mut no_sorted_values) = (cx.buffer(0)?, cx.buffer(0)?);
    sorter.sort(cx, [&keys.words()?, &no_values], [&mut sorted.words, &mut no_sorted_values])?;
    sorted.finish(valid.passed_on.as_ref())
}

/// Sorts keys as [`sort`] does, and moves a value with each. Equal keys keep their order.
#[spg_macros::node]
pub fn sort_pairs<A: Api, K: Numbers<A>, V: Numbers<A>>(
    cx: &mut Frame<A>,
    keys: &K,
    values: &V,
    /// How many pairs are valid, if not all. Only as many of the result are.
    count: Option<&Buffer<u32, A>>,
) -> Result<Sorted<K, V>> {
    let (keys, values) = (list(cx, "keys", keys)?, list(cx, "values", values)?);
    if !paired(&keys, &values) {
        let message = format!("there are {} keys, but {} values", keys.rows, values.rows);
        return Err(invalid(message, "give one value for each key, or for each that there is room for"));
    }
    let Valid { rows, passed_on } = Valid::of_both(cx, &keys, &values, count)?;
    let (mut sorted_keys, mut sorted_values) = (keys.blank(cx, rows.capacity)?, values.blank(cx, rows.capacity)?);
    let sorter = Sorter { number: keys.number()?, count: &rows };
    sorter.sort(cx, [&keys.words()?, &values.words()?], [&mut sorted_keys.words, &mut sorted_values.words])?;
    Ok(Sorted { keys: sorted_keys.finish(passed_on.as_ref())?, values: sorted_values.finish(passed_on.as_ref())? })
}

/// NumPy would sort each row of a table, so a table is not quietly sorted as a whole.
fn list<A: Api>(cx: &mut Frame<A>, name: &'static str, array: &impl Numbers<A>) -> Result<Input> {
    let input = Input::of(cx, name, array)?;
    if input.number()?.element() != input.description().element || input.description().shape.lengths().len() > 1 {
        return Err(input.refusal("flatten it to one axis"));
    }
    Ok(input)
}

/// Keys, and their values or an empty buffer.
type Pairs<'a, A> = [&'a Buffer<u32, A>; 2];
type PairsMut<'a, A> = [&'a mut Buffer<u32, A>; 2];

pub(crate) struct Sorter<'a, A> {
    number: Number,
    count: &'a Count<A>,
}

impl<'a, A: Api> Sorter<'a, A> {
    pub(crate) fn of_unsigned(count: &'a Count<A>) -> Self {
        Self { number: Number::Unsigned, count }
    }

    /// The four passes go to spare buffers and to the results in turn.
    pub(crate) fn sort(&self, cx: &mut Frame<A>, given: Pairs<'_, A>, [keys, values]: PairsMut<'_, A>) -> Result<()> {
        let (mut spare_keys, mut spare_values) = (cx.buffer(keys.len())?, cx.buffer(values.len())?);
        self.pass(cx, 0, given, [&mut spare_keys, &mut spare_values])?;
        self.pass(cx, 1, [&spare_keys, &spare_values], [keys, values])?;
        self.pass(cx, 2, [keys, values], [&mut spare_keys, &mut spare_values])?;
        self.pass(cx, 3, [&spare_keys, &spare_values], [keys, values])
    }

    fn pass(&self, cx: &mut Frame<A>, digit: u32, [keys, values]: Pairs<'_, A>, to: PairsMut<'_, A>) -> Result<()> {
        let keys = || Keys { words: keys.buffer(), count: self.count.field(), shift: digit * DIGIT_BITS };
        let tiles = self.count.tiles(TILE);
        let mut counts = cx.buffer::<u32>([tiles, DIGITS as usize])?;
        let kernel = CountDigits { keys: keys(), counts: counts.buffer_mut() };
        cx.launch_over(Extent::blocks(tiles), kernel.with_number_type(self.number as u32))?;

        let are_scanned = tiles > FEW_TILES;
        if are_scanned {
            let kernel = ScanDigits { tiles: tiles as u32, counts: counts.buffer_mut() };
            cx.launch_over(Extent::blocks(DIGITS as usize), kernel)?;
        }

        let [sorted_keys, sorted_values] = to;
        let kernel = Scatter {
            keys: keys(),
            values: values.buffer(),
            counts: counts.buffer(),
            tiles: tiles as u32,
            sorted_keys: sorted_keys.buffer_mut(),
            sorted_values: sorted_values.buffer_mut(),
        };
        let kernel = kernel.with_number_type(self.number as u32).with_has_values(!values.is_empty());
        let may_vote = cx.device_info()?.kind() != DeviceKind::Software;
        cx.launch_over(Extent::blocks(tiles), kernel.with_are_scanned(are_scanned).with_may_vote(may_vote))
    }
}
