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
        const float coordinate = select(index == 0, position.x, select(index == 1, position.y, position.z));
        return select(index < 3, coordinate, field(point, index));
    }
}

/// A thread that wrote a single number would take longer to start than to run.
static const uint NUMBERS_A_THREAD = 4;

struct NewCloud {
    RWStructuredBuffer<float> numbers;
    RWStructuredBuffer<uint> count;

    /// Gives it so many points, whose fields the function gives. Neighbouring threads write neighbouring numbers.
    void fill<Field : IFunc<float, uint, uint>>(uint thread, uint points, uint fields, Field field) {
        if (thread == 0) count[0] = points;
        const uint total = points * fields, threads = (total + NUMBERS_A_THREAD - 1) / NUMBERS_A_THREAD;
        if (thread >= threads) return;
        [unroll]
        for (uint item = 0; item < NUMBERS_A_THREAD; item++) {
            const uint number = min(item * threads + thread, total - 1);
            numbers[number] = field(number / fields, number % fields);
        }
    }
}

/// By the bits, since a driver may assume that no float is NaN.
bool isFinite(float3 position) {
    return all((asuint(position) & 0x7f800000) != 0x7f800000);
}
