//! The simulator's settings.

use std::str::FromStr;

use spg_sim::Checks;

use crate::base::{Error, Result};

/// What the simulator looks for beyond bounds, alignment, writes to inputs and barriers, which it always checks.
///
/// A simulator that [`Device::open`](crate::Device::open) chose takes these from `SPG_SIM_STRICT`, `SPG_SIM_NAN`,
/// `SPG_SIM_STEP_LIMIT` and `SPG_STACK_BYTES`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SimulatorOptions {
    pub(super) checks: Checks,
}

impl SimulatorOptions {
    /// Also finds races, uses of undefined values, unconverted texels, and parts of outputs that no thread wrote.
    #[must_use]
    pub fn strict(mut self, on: bool) -> Self {
        self.checks.strict = on;
        self
    }

    /// Also finds the first NaN that a kernel makes from numbers and then stores, and the line that made it.
    #[must_use]
    pub fn nan(mut self, on: bool) -> Self {
        self.checks.nan = on;
        self
    }

    /// Sets how many steps one block may take before it counts as a runaway. A step is a simple instruction of one
    /// warp, and slower ones count as several. The default is a few seconds' worth.
    #[must_use]
    pub fn step_limit(mut self, steps: u64) -> Self {
        self.checks.step_limit = steps;
        self
    }

    /// Sets the bytes that each thread of a recursive kernel has for its calls. The default is 32 KiB, as on a GPU.
    #[must_use]
    pub fn stack_bytes(mut self, bytes: usize) -> Self {
        self.checks.stack_bytes = bytes;
        self
    }

    pub(crate) fn from_environment() -> Result<Self> {
        let [strict, nan] =
            ["SPG_SIM_STRICT", "SPG_SIM_NAN"].map(|name| setting(name).is_some_and(|value| value != "0"));
        let step_limit = number("SPG_SIM_STEP_LIMIT", Checks::default().step_limit)?;
        Ok(Self { checks: Checks { strict, nan, step_limit, stack_bytes: stack_bytes()? } })
    }
}

/// What a GPU and the simulator both give each thread of a recursive kernel for its calls.
pub(crate) fn stack_bytes() -> Result<usize> {
    number("SPG_STACK_BYTES", Checks::default().stack_bytes)
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn number<T: FromStr>(name: &str, default: T) -> Result<T> {
    let Some(text) = setting(name) else { return Ok(default) };
    text.parse().map_err(|_| Error::invalid(format!("{name} is `{text}`")).with_help("set it to a whole number"))
}
