//! The registers of a warp, each a row of 32 lanes, so that an instruction is one loop that vectorises.

pub(crate) const WARP: usize = 32;

pub(crate) type Lanes<T> = [T; WARP];

/// A row of 32-bit words. A predicate is all ones or zero; bits above a 16-bit value mean nothing.
pub(crate) type Slot = u32;

/// Always zero.
pub(crate) const ZERO: Slot = 0;
/// Takes results that nobody wants.
pub(crate) const SINK: Slot = 1;
/// The carry flag of extended-precision arithmetic.
pub(crate) const CARRY: Slot = 2;
/// The upper word of the address of the running function's `.local` variables.
pub(crate) const LOCALS: Slot = 3;
/// The same for its `.param` variables.
pub(crate) const PARAMS: Slot = 4;
pub(crate) const FIXED_SLOTS: Slot = 5;

/// A value of up to 64 bits. The upper slot of a narrow one is [`ZERO`] when read and [`SINK`] when written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reg {
    pub(crate) low: Slot,
    pub(crate) high: Slot,
}

impl Reg {
    pub(crate) const ZERO: Self = Self { low: ZERO, high: ZERO };
    pub(crate) const SINK: Self = Self { low: SINK, high: SINK };

    pub(crate) const fn source(low: Slot) -> Self {
        Self { low, high: ZERO }
    }

    pub(crate) const fn dest(low: Slot) -> Self {
        Self { low, high: SINK }
    }
}

/// The lanes in a mask, lowest first.
#[inline]
pub(crate) fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % WARP);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

const LANE_BITS: Lanes<u32> = {
    let (mut bits, mut lane) = ([0; WARP], 0);
    while lane < WARP {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The mask of the lanes for which `test` holds.
#[inline]
pub(crate) fn mask_where(test: impl Fn(usize) -> bool) -> u32 {
    (0..WARP).fold(0, |mask, lane| mask | LANE_BITS[lane] & u32::from(test(lane)).wrapping_neg())
}

/// A row computed lane by lane.
#[inline]
pub(crate) fn row<T: Copy + Default>(value: impl Fn(usize) -> T) -> Lanes<T> {
    let mut row = [T::default(); WARP];
    for (lane, item) in row.iter_mut().enumerate() {
        *item = value(lane);
    }
    row
}

/// Replaces the lanes of `old` that are in the mask.
#[inline(never)]
pub(crate) fn blend(old: &mut Lanes<u32>, new: &Lanes<u32>, mask: u32) {
    for lane in 0..WARP {
        old[lane] ^= (old[lane] ^ new[lane]) & u32::from(mask & LANE_BITS[lane] != 0).wrapping_neg();
    }
}

/// A type that registers can be read and written as.
pub(crate) trait Value: Copy + Default + 'static {
    const WIDE: bool;
    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! values {
    ($($ty:ty: $from:expr, $to:expr;)*) => {$(
        impl Value for $ty {
            const WIDE: bool = size_of::<$ty>() == 8;

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                $from(bits)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

values! {
    bool: |bits| bits as u32 != 0, |value| u64::from(value).wrapping_neg();
    u32: |bits| bits as u32, u64::from;
    i32: |bits| bits as i32, |value| value as u64;
    u64: std::convert::identity, std::convert::identity;
    i64: u64::cast_signed, i64::cast_unsigned;
    f32: |bits| f32::from_bits(bits as u32), |value| u64::from(f32::to_bits(value));
    f64: f64::from_bits, f64::to_bits;
}

pub(crate) struct Registers {
    pub(crate) slots: Box<[Lanes<u32>]>,
    /// The lanes that the current instruction runs in.
    pub(crate) active: u32,
}

impl Registers {
    #[inline(always)]
    pub(crate) fn row(&self, slot: Slot) -> &Lanes<u32> {
        &self.slots[slot as usize]
    }

    /// Reads a register, lane by lane.
    #[inline(always)]
    pub(crate) fn view<T: Value>(&self, reg: Reg) -> impl Fn(usize) -> T {
        let (low, high) = (self.row(reg.low), self.row(if T::WIDE { reg.high } else { reg.low }));
        move |lane| T::from_bits(u64::from(low[lane]) | if T::WIDE { u64::from(high[lane]) << 32 } else { 0 })
    }

    pub(crate) fn get(&self, reg: Reg, lane: usize) -> u64 {
        self.view(reg)(lane)
    }

    pub(crate) fn put(&mut self, reg: Reg, lane: usize, value: u64) {
        self.slots[reg.low as usize][lane] = value as u32;
        self.slots[reg.high as usize][lane] = (value >> 32) as u32;
    }

    /// Writes the active lanes of a slot.
    #[inline(always)]
    pub(crate) fn set_row(&mut self, slot: Slot, values: &Lanes<u32>) {
        let row = &mut self.slots[slot as usize];
        if self.active == u32::MAX { *row = *values } else { blend(row, values, self.active) }
    }

    /// Applies `f` in every lane and keeps the results of the active ones. It must not panic on any input.
    #[inline(always)]
    pub(crate) fn map<A: Value, B: Value, C: Value, D: Value>(
        &mut self,
        dest: Reg,
        [a, b, c]: [Reg; 3],
        f: impl Fn(A, B, C) -> D,
    ) {
        let (mut low, mut high) = ([0; WARP], [0; WARP]);
        {
            let (a, b, c) = (self.view(a), self.view(b), self.view(c));
            for lane in 0..WARP {
                let bits = f(a(lane), b(lane), c(lane)).bits();
                (low[lane], high[lane]) = (bits as u32, (bits >> 32) as u32);
            }
        }
        self.set_row(dest.low, &low);
        if D::WIDE {
            self.set_row(dest.high, &high);
        }
    }
}

pub(crate) fn first_lane(mask: u32) -> usize {
    lanes(mask).next().unwrap_or(0)
}
