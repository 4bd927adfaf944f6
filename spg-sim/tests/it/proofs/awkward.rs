//! Kernels whose verdict follows from their source, but of which the simulator is no judge or the generator writes none.

use spg_proof::{Prover, Verdict};

use super::{Arguments, compiled, footprint};

/// Each runs in 32 threads, where `out` has 32 elements, `n` is 20 and there is no dynamic shared memory.
const CASES: [(&str, &str); 15] = [
    // The compiler reads three elements as a vector of four.
    ("proved", "__shared__ __align__(16) int a[3]; a[x % 3] = x; __syncthreads(); out[x] = a[0] + a[1] + a[2];"),
    ("proved", "auto a = (int*)__builtin_assume_aligned(out, 16); out[x] = a[28] + a[29] + a[30];"),
    ("wrong", "auto a = (int*)__builtin_assume_aligned(out, 16); out[x] = a[32] + a[33] + a[34];"),
    // A variable may start anywhere that its type and its neighbours allow.
    ("proved", "__shared__ int a[32]; a[x] = x; __syncthreads(); ((int4*)out)[x / 4] = ((int4*)a)[x / 4];"),
    (
        "unknown",
        "__shared__ int a[32], b[3]; a[x] = b[x % 3] = x; __syncthreads();
         ((int4*)out)[x / 4] = ((int4*)a)[x / 4]; out[x] += b[u % 3];",
    ),
    ("unknown", "static __device__ char a[256]; ((int2*)a)[x] = make_int2(x, n); out[x] = a[u % 256];"),
    // `sinf` has an array of its own, and in a macro the same line and column as the caller's.
    ("proved", "float a[32]; for (int i = 0; i < 32; ++i) a[i] = data[i]; out[x] = SINE(a[x]);"),
    ("wrong", "float a[8]; for (int i = 0; i < 8; ++i) a[i] = data[i]; out[x] = SINE(a[x]);"),
    (
        "proved",
        "for (int i = 0; i < n; ++i) if (data[i] > 0) out[x] += cosf(data[i]) + tanf(x * scale) + sin(i * 0.1);",
    ),
    // Data that is added in, and taken out again.
    ("proved", "out[(unsigned)data[x] % 10] = 1;"),
    ("unknown", "out[data[x] % 10] = 1;"),
    ("proved", "unsigned at = data[x]; out[at - at / n * n] = 1;"),
    // Threads that end before the access.
    ("proved", "assert(x + n < 32); out[x + n] = 1;"),
    ("proved", "if (x >= n) __trap(); out[x + 12] = 1;"),
    (
        "unknown",
        r#"asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%0, %1}, %2, %2, 1, 1, 1, 0, 0;"
           : "+r"(n), "+r"(m) : "l"(big)); out[x] = n;"#,
    ),
];

fn arguments() -> Arguments {
    let mut params = vec![0; 56];
    params[32] = 20;
    Arguments { grid: [1; 3], block: [32, 1, 1], params, image: [1, 1] }
}

#[test]
fn awkward_kernels_get_the_verdicts_of_their_sources() {
    let kernel = |(index, (_, body))| format!("KERNEL(k{index}) {{ unsigned x = threadIdx.x;\n{body}\n}}\n");
    let kernels: String = CASES.into_iter().enumerate().map(kernel).collect();
    let module = spg_ptx::parse(&compiled(&format!("#define SINE(of) sinf(of)\n{kernels}"), &[])).unwrap();
    let judged = |(index, (_, body))| {
        let mut prover = Prover::new(footprint(&module, &format!("k{index}")));
        match arguments().judged(32, |it| prover.judge_quickly(it).unwrap_or_else(|| prover.judge(it))) {
            Verdict::Proved => ("proved", body),
            Verdict::Wrong(_) => ("wrong", body),
            Verdict::Unknown(_) => ("unknown", body),
        }
    };
    let misjudged: Vec<_> = CASES.into_iter().enumerate().map(judged).filter(|it| !CASES.contains(it)).collect();
    assert!(misjudged.is_empty(), "{misjudged:#?}");
}

#[test]
fn an_access_that_the_values_rule_out_is_not_made() {
    let kernel = "KERNEL(k) { if (n == 20) surf2Dwrite(m, image, 0, 0); else surf2Dwrite(scale * 2, image, 4, 0); }";
    let footprint = footprint(&spg_ptx::parse(&compiled(kernel, &[])).unwrap(), "k");
    let mut prover = Prover::new(footprint.clone());
    assert_eq!(footprint.accesses.len(), 2);
    for (index, access) in footprint.accesses.iter().enumerate() {
        let stores_floats = matches!(access.place, spg_abi::footprint::Place::Surface { stores_floats: true, .. });
        assert_eq!(arguments().judged(0, |launch| prover.may_make(launch, index)), !stores_floats);
    }
}

#[test]
fn an_empty_buffer_may_be_a_null_pointer() {
    let kernels = "KERNEL(tests) { if (out) *out = 1; } KERNEL(trusts) { *out = 1; }
        KERNEL(falls_back) { if (!out) surf2Dwrite(1, image, 4, 0); }";
    let module = spg_ptx::parse(&compiled(kernels, &[])).unwrap();
    let verdict = |name, elements| arguments().judged(elements, |it| Prover::new(footprint(&module, name)).judge(it));
    for name in ["tests", "falls_back"] {
        assert_eq!([verdict(name, 0), verdict(name, 1)], [Verdict::Unknown(vec![0]), Verdict::Proved], "{name}");
    }
    assert!(matches!(verdict("trusts", 0), Verdict::Wrong(_)));
}
