// Copies bytes between two layouts, each of runs with gaps between them. A thread writes one word.

struct Layout {
    // Where the first byte is in the binding.
    start: u32,
    // How far into its run the first byte is.
    phase: u32,
    run: u32,
    stride: u32,
}

struct Copy {
    source: Layout,
    destination: Layout,
    length: u32,
}

var<immediate> copy: Copy;
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;

const THREADS: u32 = 256;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let word: u32 = thread.y * groups.x * THREADS + thread.x;
    if word >= arrayLength(&destination) {
        return;
    }
    let to: Layout = copy.destination;
    var bits: u32 = 0;
    var mask: u32 = 0;
    for (var byte: u32 = 0; byte < 4; byte++) {
        let place: u32 = word * 4 + byte;
        let along: u32 = place - to.start + to.phase;
        let index: u32 = along / to.stride * to.run + along % to.stride - to.phase;
        if place >= to.start && along % to.stride < to.run && index < copy.length {
            bits |= source_byte(index) << (byte * 8);
            mask |= 0xffu << (byte * 8);
        }
    }
    if mask == 0xffffffffu {
        destination[word] = bits;
    } else if mask != 0 {
        destination[word] = (destination[word] & ~mask) | bits;
    }
}

fn source_byte(index: u32) -> u32 {
    let held: Layout = copy.source;
    let along: u32 = index + held.phase;
    let place: u32 = held.start + along / held.run * held.stride + along % held.run - held.phase;
    return (source[place / 4] >> (place % 4 * 8)) & 0xff;
}
