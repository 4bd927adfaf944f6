//! A cold build of 20 kernels against the bare compilers making the same code with as many jobs.
//!
//! Build scripts are not optimised, so measure with `cargo bench -p spg-build --profile dev`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use spg_abi::Code;
use spg_build::internal::{Compiler, Options};
use spg_build::tools::Tool;

const KERNELS: usize = 20;
const ROUNDS: usize = 3;
const TARGET: f64 = 1.5;
const ON_CUDA: &str = " for both APIs";

const CUDA: &str = "
struct Settings { float3 weights; float gain; };

// Turns a picture grey.
__global__ void gray(cudaTextureObject_t input, cudaSurfaceObject_t output, int width, int height, Settings settings) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float4 color = tex2D<float4>(input, x, y);
    float3 w = settings.weights;
    surf2Dwrite(powf(color.x * w.x + color.y * w.y + color.z * w.z, settings.gain + INDEX), output, x * 4, y);
}";

const SLANG: &str = "
struct Settings { float3 weights; float gain; };
ConstantBuffer<Settings> settings;
Texture2D<float4> input;
RWTexture2D<float> output;

// Turns a picture grey.
[shader(\"compute\")] [numthreads(16, 16, 1)]
void gray(uint2 at: SV_DispatchThreadID) {
    output[at] = pow(dot(input[at].rgb, settings.weights), settings.gain + INDEX);
}";

fn main() -> std::io::Result<()> {
    if let Some(kernels) = std::env::var_os("SPG_BENCH_KERNELS") {
        let builder = spg_build::Builder::new().folder(kernels);
        if std::env::args().any(|it| it == ON_CUDA) { builder.slang_on_cuda() } else { builder }.compile();
        return Ok(());
    }
    let jobs = std::thread::available_parallelism()?.get();
    println!("{KERNELS} kernels, {jobs} jobs, median of {ROUNDS} rounds; the target is a ratio of at most {TARGET}");
    for (tool, extension, source, option) in
        [(Tool::Nvcc, "cu", CUDA, ""), (Tool::Slangc, "slang", SLANG, ""), (Tool::Slangc, "slang", SLANG, ON_CUDA)]
    {
        let Ok(program) = tool.find() else {
            println!("{}: skipped, since it is not installed", tool.name());
            continue;
        };
        let (kernels, mut rounds) = (tempfile::tempdir()?, Vec::new());
        let files: Vec<PathBuf> =
            (0..KERNELS).map(|index| kernels.path().join(format!("k{index}.{extension}"))).collect();
        for (index, file) in files.iter().enumerate() {
            std::fs::write(file, source.replace("INDEX", &index.to_string()))?;
        }
        for _ in 0..ROUNDS {
            let out = tempfile::tempdir()?;
            let bare = seconds(|| run_all(jobs, files.iter().map(|file| bare(tool, &program, file, out.path()))));
            let mut build = Command::new(std::env::current_exe()?);
            build.env("SPG_BENCH_KERNELS", kernels.path()).env("SPG_CUDA_ARCH", "90").env("NUM_JOBS", jobs.to_string());
            build.arg(option).env("OUT_DIR", out.path()).env("SPG_CACHE_DIR", out.path().join("cache"));
            rounds.push([bare, seconds(|| run(&mut build)), seconds(|| run(&mut build))]);
        }
        rounds.sort_by(|first, second| (first[1] / first[0]).total_cmp(&(second[1] / second[0])));
        let [bare, cold, warm] = rounds[ROUNDS / 2];
        println!(
            "{}{option}: bare {bare:.2} s, spg {cold:.2} s, ratio {:.2}; from the cache {warm:.2} s",
            tool.name(),
            cold / bare
        );
        if matches!(tool, Tool::Nvcc) {
            let analysis: f64 = files.iter().map(|file| footprint_seconds(file)).sum();
            println!("of that, footprints {analysis:.3} s, a share of {:.3}; the target is a tenth", analysis / cold);
        }
    }
    Ok(())
}

fn footprint_seconds(file: &Path) -> f64 {
    let compiled = Compiler::new(Options::default()).compile(file).expect("it has compiled before");
    let (kernel, Code::Cuda { ptx, .. }) = (&compiled.entries[0].interface, &*compiled.entries[0].code) else {
        unreachable!("it is CUDA")
    };
    let module = spg_ptx::parse(ptx).expect("it was parsed before");
    let function = module.function(&kernel.symbol).expect("it has its kernel");
    seconds(|| assert!(spg_ptx::footprint(&module, function, &kernel.slots()).is_whole))
}

fn bare(tool: Tool, program: &Path, file: &Path, out: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg(file).arg("-o").arg(out.join(file.file_name().unwrap_or_default()).with_extension("out"));
    command.args(match tool {
        Tool::Nvcc => &["-fatbin", "-lineinfo", "-gencode=arch=compute_75,code=[sm_90,compute_75]"][..],
        _ => &["-target", "spirv", "-O0", "-entry", "gray"],
    });
    command
}

fn run_all(jobs: usize, commands: impl Iterator<Item = Command> + Send) {
    let commands = Mutex::new(commands);
    let next = || commands.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| std::iter::from_fn(next).for_each(|mut command| run(&mut command)));
        }
    });
}

fn run(command: &mut Command) {
    assert!(command.stdout(Stdio::null()).status().is_ok_and(|status| status.success()), "{command:?} failed");
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}
