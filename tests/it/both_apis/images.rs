//! Shaders made up from a seed, which read, write and sample textures and typed buffers within and past their edges.

use std::fmt::Write;

use fastrand::Rng;

/// Each declaration, and the number of its coordinates.
const RANKS: [(&str, usize); 6] =
    [("Texture1D", 1), ("Texture2D", 2), ("Texture3D", 3), ("Texture1DArray", 2), ("Texture2DArray", 3), ("Buffer", 1)];

/// A shader with one image of the rank `rank` for each use. Each thread has a texel of its own, from -1 to 6 on each axis.
pub(super) fn shader(rank: usize, scalar: &str, random: &mut Rng) -> String {
    let (declared, axes) = RANKS[rank % RANKS.len()];
    let mut texel = || match random.usize(1..=6) {
        1 => scalar.to_owned(),
        2 => format!("{scalar}2"),
        _ => format!("{scalar}4"),
    };
    let [read, written, updated] = [(); 3].map(|()| texel());
    let xyz = &"xyz"[..axes];
    let sides = xyz.chars().map(|axis| format!("size.{axis}")).collect::<Vec<_>>().join(", ");
    // Vulkan does not say what becomes of an integer that a channel cannot hold.
    let stored = if scalar == "float" { "given[index]" } else { "given[index] * 7" };
    let mut text = format!(
        "{declared}<{read}> read;
        RW{declared}<{written}> written;
        RW{declared}<{updated}> updated;
        StructuredBuffer<{scalar}4> given;
        RWStructuredBuffer<{read}> seen;
        RWStructuredBuffer<{updated}> before;
        RWStructuredBuffer<uint3> sizes;
        SamplerState state;

        [numthreads({threads}, 1, 1)]
        void main(uint index: SV_GroupIndex) {{
            const int3 at = int3(index % 8, index / 8 % 8, index / 64) - 1;
            seen[index] = read[at.{xyz}];
            written[at.{xyz}] = {written}(({stored}).{written_lanes});
            before[index] = updated[at.{xyz}];
            updated[at.{xyz}] = before[index] / 2;
            uint3 size = 0;
            if (index % 2 == 0) read.GetDimensions({sides}); else written.GetDimensions({sides});
            sizes[index] = size;
        ",
        threads = 8_usize.pow(axes as u32),
        written_lanes = &"xyzw"[..written.strip_prefix(scalar).and_then(|lanes| lanes.parse().ok()).unwrap_or(1)],
    );
    if declared != "Buffer" {
        sample(declared, xyz, &read, &mut text, random);
    }
    text + "}\n"
}

/// Samples off the edges between texels, whether the sampler counts texels or not.
fn sample(declared: &str, xyz: &str, texel: &str, text: &mut String, random: &mut Rng) {
    let within = xyz.len() - usize::from(declared.ends_with("Array"));
    let offset = format!("vector<int, {within}>({})", random.i32(-2..=2));
    _ = writeln!(text, "const float3 point = float3(at) * 0.3713 + 0.0291;");
    let reads = [
        format!("read.SampleLevel(state, point.{xyz}, 0)"),
        format!("read.SampleLevel(state, point.{xyz}, 0, {offset})"),
        format!("read.Load(vector<int, {}>(at.{xyz}, 0), {offset})", xyz.len() + 1),
    ];
    let gathers =
        [format!("read.GatherRed(state, point.{xyz})"), format!("read.GatherAlpha(state, point.{xyz}, {offset})")];
    let gathers = gathers.into_iter().filter(|_| within == 2 && texel.ends_with('4'));
    let reads: Vec<String> = reads.into_iter().chain(gathers).collect();
    _ = writeln!(text, "switch ((index + index / 8) % {}) {{", reads.len());
    for (case, read) in reads.iter().enumerate() {
        _ = writeln!(text, "case {case}: seen[512 + index] = {read}; break;");
    }
    _ = writeln!(text, "}}");
}
