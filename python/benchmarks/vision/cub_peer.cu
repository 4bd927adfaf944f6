// CUB's scan, reduction and radix sort of unsigned integers. With no scratch, each says how much it needs.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

extern "C" {

int reduce(void* scratch, size_t* bytes, int count, const unsigned* values, unsigned* sum) {
    return cub::DeviceReduce::Sum(scratch, *bytes, values, sum, count);
}

int scan(void* scratch, size_t* bytes, int count, const unsigned* values, unsigned* sums) {
    return cub::DeviceScan::ExclusiveSum(scratch, *bytes, values, sums, count);
}

int sort(void* scratch, size_t* bytes, int count, const unsigned* keys, unsigned* sorted) {
    return cub::DeviceRadixSort::SortKeys(scratch, *bytes, keys, sorted, count);
}

int sort_pairs(void* scratch, size_t* bytes, int count, const unsigned* keys, const unsigned* values,
               unsigned* sorted_keys, unsigned* sorted_values) {
    return cub::DeviceRadixSort::SortPairs(scratch, *bytes, keys, sorted_keys, values, sorted_values, count);
}
}
