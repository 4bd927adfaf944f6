//! Shaders made up from a seed, which declare random structs in every place that a shader can have one.

use std::fmt::Write;

use fastrand::Rng;

const SCALARS: [&str; 12] = [
    "float", "int", "uint", "bool", "half", "double", "int64_t", "uint64_t", "int16_t", "uint16_t", "int8_t", "uint8_t",
];

/// A struct's name, and the way to each of its numbers.
struct Structure {
    name: String,
    numbers: Vec<String>,
}

/// A shader that copies every number that it is given to `seen`, and moves structs between kinds of memory.
pub(super) fn shader(random: &mut Rng) -> String {
    let (mut text, mut structs) = (String::new(), Vec::new());
    for index in 0..3 {
        let new = structure(&format!("S{index}"), &structs, &mut text, random);
        structs.push(new);
    }
    let mut any = || &structs[random.usize(..structs.len())];
    let [loose, constant, block, member, own, listed, stored, shared] = [(); 8].map(|()| any());
    // One seed in a few has more uniforms than a kernel's parameters hold.
    let table = [2, 5, 300][random.usize(..3)];
    _ = writeln!(
        text,
        "uniform {} loose;
        ConstantBuffer<{}> constant;
        struct Block {{ {} value; StructuredBuffer<{}> list; }};
        ParameterBlock<Block> block;
        cbuffer Members {{ float3 before; {} member; float4 table[{table}]; }};
        RWStructuredBuffer<{}> stored;
        RWByteAddressBuffer bytes;
        RWStructuredBuffer<double> seen;
        StructuredBuffer<{shared_type}> toShare;
        groupshared {shared_type} cells[4];

        [numthreads(4, 1, 1)]
        void main(uint thread: SV_GroupIndex, uniform {} own) {{
            cells[thread] = toShare[thread];
            {stored_type} locals[3] = {{ stored[8 + thread], stored[12], stored[13] }};
            GroupMemoryBarrierWithGroupSync();
            stored[thread] = locals[thread % 3];
            bytes.Store<float3>(16 * thread + 4, before + bytes.Load<float3>(256 + 4 * thread));
            uint next = 256 * thread;
            seen[next++] = table[thread * 97 % {table}][thread];",
        loose.name,
        constant.name,
        block.name,
        listed.name,
        member.name,
        stored.name,
        own.name,
        shared_type = shared.name,
        stored_type = stored.name,
    );
    let places = [
        ("loose", loose),
        ("constant", constant),
        ("block.value", block),
        ("member", member),
        ("own", own),
        ("block.list[thread + 5]", listed),
        ("cells[3 - thread]", shared),
        ("locals[(thread + 1) % 3]", stored),
    ];
    for (place, structure) in places {
        for number in random.choose_multiple(&structure.numbers, 30) {
            _ = writeln!(text, "seen[next++] = double({place}{number});");
        }
    }
    text + "}\n"
}

fn structure(name: &str, earlier: &[Structure], text: &mut String, random: &mut Rng) -> Structure {
    let (mut members, mut numbers) = (String::new(), Vec::new());
    for index in 0..random.usize(1..=4) {
        let scalar = SCALARS[random.usize(..SCALARS.len())];
        let (ty, mut parts) = match random.u8(..6) {
            0 if !earlier.is_empty() => {
                let inner = &earlier[random.usize(..earlier.len())];
                (inner.name.clone(), inner.numbers.clone())
            }
            1 => {
                let (order, [rows, columns]) =
                    (["row_major", "column_major"][random.usize(..2)], [(); 2].map(|()| random.usize(2..=4)));
                let entries = indices(rows, random)
                    .into_iter()
                    .flat_map(|row| (0..columns).map(move |column| format!("{row}[{column}]")));
                (format!("{order} float{rows}x{columns}"), entries.collect())
            }
            2 | 3 => {
                let lanes = random.usize(2..=4);
                (format!("vector<{scalar}, {lanes}>"), indices(lanes, random))
            }
            _ => (scalar.to_owned(), vec![String::new()]),
        };
        let mut declarator = format!("m{index}");
        if random.u8(..4) == 0 {
            let length = random.usize(1..=3);
            _ = write!(declarator, "[{length}]");
            let elements = indices(length, random);
            parts = elements.iter().flat_map(|at| parts.iter().map(move |part| format!("{at}{part}"))).collect();
        }
        _ = write!(members, " {ty} {declarator};");
        numbers.extend(parts.iter().map(|part| format!(".m{index}{part}")));
    }
    _ = writeln!(text, "struct {name} {{{members} }};");
    Structure { name: name.to_owned(), numbers }
}

/// Subscripts for each element, some of which only the running thread knows.
fn indices(length: usize, random: &mut Rng) -> Vec<String> {
    let index = |at| if random.bool() { format!("[{at}]") } else { format!("[(thread + {at}) % {length}]") };
    (0..length).map(index).collect()
}
