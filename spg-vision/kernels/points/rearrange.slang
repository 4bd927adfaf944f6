// Kernels that copy points' numbers to other places.

import cloud;
import count;

/// Copies planes of one number a point to the fields from `firstField` on, with a thread for each number.
[numthreads(256, 1, 1)]
void interleave(uint3 thread: SV_DispatchThreadID, uniform StructuredBuffer<float> planes, uniform uint planeCount,
                uniform Count count, uniform uint firstField, uniform uint fields,
                uniform RWStructuredBuffer<float> rows) {
    const uint point = thread.x / planeCount, plane = thread.x % planeCount;
    if (point < count.get()) rows[point * fields + firstField + plane] = planes[plane * count.capacity + point];
}

/// Puts one cloud's points after another's.
[numthreads(256, 1, 1)]
void concatenate(uint3 thread: SV_DispatchThreadID, uniform Rows first, uniform Rows second, uniform NewCloud both) {
    const uint seam = first.count.get();
    both.fill(thread.x, seam + second.count.get(), first.fields, (uint point, uint field) => {
        return point < seam ? first.field(point, field) : second.field(point - seam, field);
    });
}

/// Gives the fields of the point that each index names, or zeros where it names none, with a thread for each number.
[numthreads(256, 1, 1)]
void gather(uint3 thread: SV_DispatchThreadID, uniform Rows points, uniform StructuredBuffer<int> indices,
            uniform uint indexCount, uniform RWStructuredBuffer<float> gathered) {
    const uint at = thread.x / points.fields, field = thread.x % points.fields;
    if (at >= indexCount) return;
    const uint point = indices[at];
    gathered[thread.x] = point < points.count.get() ? points.field(point, field) : 0.0;
}
