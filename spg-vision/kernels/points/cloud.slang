// Points, as rows of floats that begin with x, y and z.

import count;

struct Rows {
    StructuredBuffer<float> numbers;
    uint fields;
    Count count;

    float field(uint point, uint index) {
        return numbers[point * fields + index];
    }

    float3 position(uint point) {
        return float3(field(point, 0), field(point, 1), field(point, 2));
    }

    /// The field that a point would have at another position.
    float fieldIfAt(float3 position, uint point, uint index) {
        return index == 0 ? position.x : index == 1 ? position.y : index == 2 ? position.z : field(point, index);
    }
}

/// A cloud that is written by a thread for each of its numbers.
struct NewCloud {
    RWStructuredBuffer<float> numbers;
    RWStructuredBuffer<uint> count;

    /// Gives it so many points. The function gives a field of a point.
    void fill<Field : IFunc<float, uint, uint>>(uint thread, uint points, uint fields, Field field) {
        if (thread == 0) count[0] = points;
        if (thread < points * fields) numbers[thread] = field(thread / fields, thread % fields);
    }
}

/// By the bits, since a driver may assume that no float is NaN.
bool isFinite(float3 position) {
    return all((asuint(position) & 0x7f800000) != 0x7f800000);
}
