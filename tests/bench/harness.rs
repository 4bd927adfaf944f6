//! Timing, and the table of results.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Instant;

use spg::{Api, Device, DeviceChoice, DeviceKind, ErrorKind, Fusion, Result};

/// Seconds for each step of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    /// Until the host had submitted it.
    pub host: f64,
    /// Until the device had finished it.
    pub wall: f64,
}

/// Times `steps` calls of `step`, then `wait` for the device.
///
/// For a true host time, keep a batch under about 1,000 launches: past that the driver's queue makes the host wait.
pub(crate) fn time(
    steps: usize,
    mut step: impl FnMut() -> Result<()>,
    wait: impl FnOnce() -> Result<()>,
) -> Result<Timing> {
    let start = Instant::now();
    (0..steps).try_for_each(|_| step())?;
    let host = start.elapsed();
    wait()?;
    Ok(Timing { host: host.as_secs_f64() / steps as f64, wall: start.elapsed().as_secs_f64() / steps as f64 })
}

/// Runs the rivals in turn, so that drift touches all alike, and gives each one's median over `rounds`.
///
/// A tenth as many rounds go first, to warm up.
pub(crate) fn medians<const N: usize>(
    rounds: usize,
    mut rivals: [&mut dyn FnMut() -> Result<Timing>; N],
) -> Result<[Timing; N]> {
    let warm_up = rounds.div_ceil(10);
    let mut timings = [(); N].map(|()| Vec::with_capacity(warm_up + rounds));
    for _ in 0..warm_up + rounds {
        for (rival, timings) in rivals.iter_mut().zip(&mut timings) {
            timings.push(rival()?);
        }
    }
    Ok(timings.map(|timings| {
        let median = |part: fn(&Timing) -> f64| {
            let mut seconds: Vec<f64> = timings[warm_up..].iter().map(part).collect();
            seconds.sort_by(f64::total_cmp);
            seconds[rounds / 2]
        };
        Timing { host: median(|it| it.host), wall: median(|it| it.wall) }
    }))
}

/// A measured quantity.
#[derive(Clone, Copy)]
pub(crate) enum Figure {
    Seconds(f64),
    BytesPerSecond(f64),
    Bytes(usize),
    Count(usize),
}

impl Figure {
    fn value(self) -> f64 {
        match self {
            Self::Seconds(value) | Self::BytesPerSecond(value) => value,
            Self::Bytes(value) | Self::Count(value) => value as f64,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Seconds(seconds) if seconds < 1e-3 => write!(f, "{:.2} µs", seconds * 1e6),
            Self::Seconds(seconds) => write!(f, "{:.2} ms", seconds * 1e3),
            Self::BytesPerSecond(rate) => write!(f, "{:.1} GB/s", rate / 1e9),
            Self::Bytes(bytes) if bytes < 1_000_000 => write!(f, "{:.1} kB", bytes as f64 / 1e3),
            Self::Bytes(bytes) => write!(f, "{:.1} MB", bytes as f64 / 1e6),
            Self::Count(count) => write!(f, "{count}"),
        }
    }
}

/// What the ratio of a figure to its baseline should be.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

/// The results so far. It prints as a Markdown table.
#[derive(Default)]
pub(crate) struct Report {
    devices: BTreeSet<String>,
    rows: Vec<String>,
    /// What [`gpu`](Self::gpu) chooses in place of no fusion.
    fusion: Option<Fusion>,
    /// The work and seconds of each row that is a time.
    times: Vec<(String, f64)>,
}

impl Report {
    /// Adds a row. Two figures of zero have a ratio of 1.
    pub(crate) fn add(&mut self, work: &str, figure: Figure, baseline_name: &str, baseline: Figure, target: Target) {
        let ratio = if figure.value() == baseline.value() { 1.0 } else { figure.value() / baseline.value() };
        let verdict = |is_met| if is_met { "met" } else { "**missed**" };
        let target = match target {
            Target::AtMost(most) => format!("≤ {most:.2}, {}", verdict(ratio <= most)),
            Target::AtLeast(least) => format!("≥ {least:.2}, {}", verdict(ratio >= least)),
            Target::None => String::new(),
        };
        if let Figure::Seconds(seconds) = figure {
            self.times.push((work.to_owned(), seconds));
        }
        self.rows.push(format!("| {work} | {figure} | {baseline_name} | {baseline} | {ratio:.3} | {target} |"));
    }

    /// Runs a benchmark with a GPU's own fusion and then with none, and adds a row for each of its times.
    pub(crate) fn add_cost_of_fusion(&mut self, benchmark: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        let [mut fused, mut unfused] =
            [Fusion::Background, Fusion::Off].map(|fusion| Self { fusion: Some(fusion), ..Self::default() });
        benchmark(&mut fused).and_then(|()| benchmark(&mut unfused))?;
        self.devices.append(&mut fused.devices);
        for (row, (ours @ (work, time), (_, theirs))) in fused.times.iter().zip(&unfused.times).enumerate() {
            if !fused.times[..row].contains(ours) {
                self.add(
                    work,
                    Figure::Seconds(*time),
                    "`SPG_FUSE=off`",
                    Figure::Seconds(*theirs),
                    Target::AtMost(1.02),
                );
            }
        }
        Ok(())
    }

    /// Opens a GPU, or says that the benchmark is skipped. Under `SPG_REQUIRE_GPU=1` a missing one is an error.
    ///
    /// It does not fuse, so that each launch is timed, unless `SPG_FUSE` is set.
    pub(crate) fn gpu<A: Api>(&mut self) -> Result<Option<Device<A>>> {
        let device = Device::open(if spg_tests::gpu_is_required() { DeviceChoice::Gpu } else { DeviceChoice::Auto })?;
        if device.info().kind() != DeviceKind::Gpu {
            eprintln!("skipped: it needs a GPU");
            return Ok(None);
        }
        if let Some(fusion) = self.fusion.or(std::env::var_os("SPG_FUSE").is_none().then_some(Fusion::Off)) {
            device.raw().set_fusion(fusion);
        }
        self.devices.insert(device.info().to_string());
        Ok(Some(device))
    }

    /// As [`gpu`](Self::gpu), for one that fuses from the first frame.
    pub(crate) fn fusing_gpu<A: Api>(&mut self) -> Result<Option<Device<A>>> {
        Ok(self.gpu::<A>()?.inspect(|device| device.raw().set_fusion(Fusion::Immediate)))
    }

    /// Opens a device that runs on the CPU, or says that the benchmark is skipped.
    pub(crate) fn cpu<A: Api>(&mut self) -> Result<Option<Device<A>>> {
        let device = match Device::open(DeviceChoice::Cpu) {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                eprintln!("skipped: {error}");
                return Ok(None);
            }
            opened => opened?,
        };
        self.devices.insert(device.info().to_string());
        Ok(Some(device))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.devices.iter().try_for_each(|device| writeln!(f, "- {device}"))?;
        writeln!(f, "\n| work | spg | baseline | its figure | ratio | target |\n|---|--:|---|--:|--:|---|")?;
        self.rows.iter().try_for_each(|row| writeln!(f, "{row}"))
    }
}

/// Fails a benchmark whose work came out wrong, since its time would mean nothing.
pub(crate) fn ensure(is_right: bool, what: &str) -> Result<()> {
    if is_right { Ok(()) } else { Err(spg::Error::other(format!("{what} gave the wrong result"))) }
}
