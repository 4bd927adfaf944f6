//! The simulator's settings.

use crate::base::{Error, Result};

/// What the simulator looks for beyond bounds, alignment, writes to inputs and barriers, which it always checks.
///
/// A simulator that [`Device::open`](crate::Device::open) chose takes these from `SPG_SIM_STRICT` and `SPG_SIM_STEP_LIMIT`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SimulatorOptions {
    pub(super) checks: spg_sim::Checks,
}

impl SimulatorOptions {
    /// Also finds shared-memory races, reads of what nothing wrote, and output texels that no thread reached.
    #[must_use]
    pub fn strict(mut self, on: bool) -> Self {
        self.checks.strict = on;
        self
    }

    /// Sets how many steps one block may take before it counts as a runaway. A step is a simple instruction of one
    /// warp, and slower ones count as several. The default is a few seconds' worth.
    #[must_use]
    pub fn step_limit(mut self, steps: u64) -> Self {
        self.checks.step_limit = steps;
        self
    }

    pub(crate) fn from_environment() -> Result<Self> {
        let setting = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let options = Self::default().strict(setting("SPG_SIM_STRICT").is_some_and(|value| value != "0"));
        setting("SPG_SIM_STEP_LIMIT").map_or(Ok(options), |steps| match steps.parse() {
            Ok(steps) => Ok(options.step_limit(steps)),
            Err(_) => {
                Err(Error::invalid(format!("SPG_SIM_STEP_LIMIT is `{steps}`")).with_help("set it to a whole number"))
            }
        })
    }
}
