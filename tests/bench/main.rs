//! The benchmarks. Each figure is measured beside its baseline, and the table gives their ratio.
//!
//! `make bench` runs them all, and `make bench ONLY=graph` those whose names hold that word. With
//! `--cost-of-fusion` among the words, each time stands beside its own with fusion off.

mod bare;
mod copy_rate;
mod counted;
mod fusion;
mod graph;
mod guard;
mod hand_written;
mod harness;
mod heap;
mod launch;
mod proofs;
mod scripts;
mod simulator;
mod slang_on_cuda;
mod soak;
mod timing;
mod vulkan;

use std::process::ExitCode;

use harness::Report;

type Benchmark = fn(&mut Report) -> spg::Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("cuda launch", launch::typed_launch),
    ("cuda graph", graph::sixteen_nodes),
    ("cuda graph length", graph::long_chains),
    ("cuda fusion changes", graph::changing_frames),
    ("cuda fusion colour", fusion::color_nodes),
    ("cuda fusion tensor", fusion::resize_to_tensor),
    ("cuda fusion cameras", fusion::eight_cameras),
    ("cuda fusion costs", fusion::costs),
    ("cuda fusion planning", fusion::planning),
    ("cuda fusion compiling", fusion::while_compiling),
    ("cuda counted", counted::sparse_cloud),
    ("cuda proofs", proofs::sixteen_nodes),
    ("cuda guard", guard::three_kernels),
    ("cuda scripts", scripts::sixteen_nodes),
    ("cuda copy-rate", copy_rate::cuda_nodes),
    ("slang copy-rate", copy_rate::slang_nodes),
    ("cuda upload", copy_rate::upload),
    ("slang graph", vulkan::sixteen_nodes),
    ("slang hand-over", vulkan::hand_overs),
    ("slang upload", vulkan::upload),
    ("slang on-cuda shaders", slang_on_cuda::ready_made_shaders),
    ("slang on-cuda graph", slang_on_cuda::sixteen_nodes),
    ("slang on-cuda alternating", slang_on_cuda::alternating_languages),
    ("cuda soak", soak::changing_sizes::<spg::Cuda>),
    ("cuda soak lengths", soak::changing_lengths),
    ("slang soak", soak::changing_sizes::<spg::Vulkan>),
    ("simulator", simulator::grayscale),
];

/// The benchmarks that `--cost-of-fusion` leaves out, since they are about fusion already or time no GPU.
const WITHOUT_COST: [&str; 3] = ["fusion", "soak", "simulator"];

fn main() -> ExitCode {
    // `cargo bench` adds `--bench`.
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let shows_cost = std::env::args().any(|word| word == "--cost-of-fusion");
    let is_chosen = |name: &str| {
        let is_named = words.is_empty() || words.iter().any(|word| name.contains(word));
        is_named && !(shows_cost && WITHOUT_COST.iter().any(|word| name.contains(word)))
    };
    if !BENCHMARKS.iter().any(|(name, _)| is_chosen(name)) {
        let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
        eprintln!("error: no benchmark's name holds that; they are: {}", names.join(", "));
        return ExitCode::from(2);
    }

    let (mut report, mut status) = (Report::default(), ExitCode::SUCCESS);
    for (name, benchmark) in BENCHMARKS.iter().filter(|(name, _)| is_chosen(name)) {
        eprintln!("running {name}");
        let outcome = if shows_cost { report.add_cost_of_fusion(benchmark) } else { benchmark(&mut report) };
        if let Err(error) = outcome {
            eprintln!("error: {name}: {error}");
            status = ExitCode::FAILURE;
        }
    }
    print!("{report}");
    status
}
