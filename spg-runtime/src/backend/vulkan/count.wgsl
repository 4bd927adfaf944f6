// Turns a count into the arguments of an indirect dispatch.

struct Grid {
    // Where the count is in the binding.
    index: u32,
    // Bits above this are a negative count.
    largest: u32,
    per_group: u32,
    x: u32,
    y: u32,
    z: u32,
}

var<immediate> grid: Grid;
@group(0) @binding(0) var<storage, read> counts: array<u32>;
@group(0) @binding(1) var<storage, read_write> groups: array<u32, 3>;

@compute @workgroup_size(1)
fn main() {
    let count: u32 = select(counts[grid.index], 0u, counts[grid.index] > grid.largest);
    let needed: u32 = count / grid.per_group + u32(count % grid.per_group != 0);
    groups = array<u32, 3>(min(needed, grid.x), grid.y, grid.z);
}
