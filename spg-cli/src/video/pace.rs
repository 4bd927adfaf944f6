//! How quickly frames come, and how many wait.

use std::str::FromStr;

/// How many frames may wait between a video's thread and the device.
pub(super) const QUEUED_FRAMES: usize = 2;

/// A number of frames, and the seconds that they take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate(pub(super) [u32; 2]);

impl Default for Rate {
    fn default() -> Self {
        Self([30, 1])
    }
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fraction = || {
            if let Some((frames, seconds)) = text.split_once('/') {
                return Some([frames.parse().ok()?, seconds.parse().ok()?]);
            }
            let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
            Some([[whole, decimals].concat().parse().ok()?, 10_u32.checked_pow(decimals.len() as u32)?])
        };
        let is_valid = |parts: &[u32; 2]| parts.iter().all(|part| (1..=i32::MAX as u32).contains(part));
        fraction().filter(is_valid).map(Self).ok_or("write the frames of a second, as in 30, 29.97 or 30000/1001")
    }
}
