#include "shared.cuh"

struct Flags { bool a, b; unsigned c; };
struct Empty {};
struct AroundEmpty { char before; Empty nothing; int after; };
struct Table { float weights[40]; Shape shape; };

__global__ void read_point(Point point, float* numbers) {
    numbers[0] = point.position.z;
    numbers[1] = point.label;
}

__global__ void read_flags(Flags flags, AroundEmpty around, float* numbers) {
    const float all[] = {float(flags.a), float(flags.b), float(flags.c), float(around.before), float(around.after)};
    for (int i = 0; i < 5; ++i) numbers[i] = all[i];
}

__global__ void pointer_then_short(int* numbers, short last) { numbers[0] = last; }

__global__ void read_table(char first, Table table, double last, float* numbers) {
    numbers[0] = first + table.weights[39] + int(table.shape) + last;
}
