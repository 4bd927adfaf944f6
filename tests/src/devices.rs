//! Opening devices. Under `SPG_REQUIRE_GPU=1` every one must be hardware.

use std::any::{Any, TypeId};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use spg::{Api, Cuda, Device, DeviceChoice, DeviceKind, Fusion, Proofs, Vulkan};

/// Whether tests must fail rather than run on the CPU or be skipped.
pub fn gpu_is_required() -> bool {
    std::env::var_os("SPG_REQUIRE_GPU").is_some_and(|setting| setting == "1")
}

fn open<A: Api>() -> Device<A> {
    let choice = if gpu_is_required() { DeviceChoice::Gpu } else { DeviceChoice::Auto };
    Device::open(choice).unwrap_or_else(|error| panic!("cannot open a device: {error}"))
}

/// The CUDA device that tests share: a GPU, or else the simulator.
pub fn cuda() -> Device<Cuda> {
    static DEVICE: LazyLock<Device<Cuda>> = LazyLock::new(open);
    DEVICE.clone()
}

/// A CUDA device of its own, with the guard on.
pub fn guarded() -> Device<Cuda> {
    let device = open::<Cuda>();
    device.set_guard(true);
    device
}

/// A CUDA device of its own, which asks this of indexing.
pub fn cuda_with(proofs: Proofs) -> Device<Cuda> {
    let device = open::<Cuda>();
    device.set_proofs(proofs);
    device
}

/// A CUDA device of its own, which fuses or not whatever `SPG_FUSE` says.
pub fn fusing(fusion: Fusion) -> Device<Cuda> {
    let device = open::<Cuda>();
    device.set_fusion(fusion);
    device
}

/// A device of its own whose counts are steady, since it compiles nothing in the background.
pub fn steady<A: Api>() -> Device<A> {
    let device = open::<A>();
    if std::env::var_os("SPG_FUSE").is_none() {
        device.raw().set_fusion(Fusion::Off);
    }
    device
}

/// The Vulkan device that tests share: a GPU, or else the software device.
pub fn vulkan() -> Device<Vulkan> {
    static DEVICE: LazyLock<Device<Vulkan>> = LazyLock::new(open);
    DEVICE.clone()
}

/// One of those two, by its API.
pub fn shared<A: Api>() -> Device<A> {
    let on_cuda = (TypeId::of::<A>() == TypeId::of::<Cuda>()).then(|| Box::new(cuda()) as Box<dyn Any>);
    *on_cuda.unwrap_or_else(|| Box::new(vulkan())).downcast().expect("there are two APIs")
}

/// Makes each function that is generic over the API a test on both.
#[macro_export]
macro_rules! on_both_apis {
    ($($test:ident),+ $(,)?) => {
        mod on_cuda {
            $(#[test] fn $test() -> spg::Result<()> { super::$test::<spg::Cuda>() })+
        }
        mod on_vulkan {
            $(#[test] fn $test() -> spg::Result<()> { super::$test::<spg::Vulkan>() })+
        }
    };
}

/// `device` if it is hardware. Otherwise it reports the running test as skipped, which should then return.
pub fn gpu<A: Api>(device: Device<A>) -> Option<Device<A>> {
    if device.info().kind() == DeviceKind::Gpu {
        return Some(device);
    }
    // The test harness hides what `eprintln!` prints in a test that passes.
    let test = std::thread::current();
    _ = writeln!(std::io::stderr(), "skipped: {} needs a GPU", test.name().unwrap_or("a test"));
    None
}

/// Its allocations, objects and submissions so far.
pub fn counts<A: Api>(device: &Device<A>) -> [u64; 3] {
    let counters = device.raw().counters();
    [&counters.allocations, &counters.objects, &counters.submissions].map(|count| count.load(Ordering::Relaxed))
}

/// Whether the running test has its process to itself. If not, it has now passed in one with this environment.
pub fn is_alone(environment: &[(&str, &str)]) -> bool {
    const ALONE: &str = "SPG_TEST_IS_ALONE";
    if std::env::var_os(ALONE).is_some() {
        return true;
    }
    let mut again = Command::new(std::env::current_exe().expect("a test is a program"));
    again.args(["--exact", std::thread::current().name().expect("a test's thread has its name"), "--test-threads=2"]);
    again.env(ALONE, "1").envs(environment.iter().copied()).stderr(Stdio::inherit());
    let output = again.output().expect("the test starts again");
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("ok. 1 passed"), "{}: {report}", output.status);
    false
}

/// As [`gpu`], in a process where no other test can disturb it.
pub fn gpu_alone() -> Option<Device<Cuda>> {
    is_alone(&[]).then(cuda).and_then(gpu)
}
