#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>

#include "conformance.cuh"

namespace cg = cooperative_groups;

KERNEL(shuffles) {
    for (int width : {32, 8}) {
        SAME(__shfl_sync(FULL, id, in.i[0], width));
        SAME(__shfl_up_sync(FULL, id, 3, width));
        SAME(__shfl_down_sync(FULL, id, id % 7, width));
        SAME(__shfl_xor_sync(FULL, id, 13, width));
    }
    SAME(__shfl_xor_sync(FULL, in.l[0], 1));
}

KERNEL(votes) {
    SAME(__ballot_sync(FULL, in.i[0] & 4));
    SAME(flags(__all_sync(FULL, id != 40), __any_sync(FULL, id == 70), __uni_sync(FULL, id < 100)));
    u32 half = id & 16 ? 0xffff0000 : 0xffff;
    SAME(__ballot_sync(half, id % 3));
}

KERNEL(matches) {
    int same;
    SAME(__match_any_sync(FULL, in.i[0] % 5));
    SAME(__match_any_sync(FULL, u64(id % 3) << 40));
    SAME(__match_all_sync(FULL, id / 48, &same));
    SAME(same);
}

KERNEL(collectives_across_branches) {
    __shared__ u32 tile[128];
    u32 value;
    if (id % 3) {
        tile[threadIdx.x] = in.i[0];
        __syncwarp();
        value = __shfl_xor_sync(FULL, id * 3, 1) + tile[threadIdx.x ^ 1];
    } else {
        tile[threadIdx.x] = in.i[1] / (id + 1);
        __syncwarp();
        value = __shfl_xor_sync(FULL, id + 1000, 2) - tile[threadIdx.x ^ 2];
    }
    SAME(value);
}

KERNEL(reconvergence) {
    u32 value = in.i[0], inside = 0;
    for (int i = 0; i < id % 5; ++i) value = value / (i + 2) + scratch[value % 8];
    SAME(__activemask() + value * 0);
    if (value % 3 == 0) inside = __activemask();
    SAME(inside);
}

KERNEL(collectives_after_exits) {
    if (id % 32 >= 20) return;
    SAME(__ballot_sync(FULL, true));
    SAME(__shfl_xor_sync(FULL, id, 3));
    // The manual leaves a read from an exited lane undefined, but reductions over a partial warp often make one.
    SAME(__shfl_down_sync(FULL, id + 1, 16));
}

KERNEL(tiles) {
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    SAME(cg::reduce(tile, in.i[0], cg::plus<u32>()));
    SAME(cg::reduce(tile, in.t[0], cg::greater<float>()));
    SAME(cg::inclusive_scan(tile, id));
    tile.sync();
    SAME(flags<8>(tile.shfl(id, 5), tile.ballot(id % 3), tile.meta_group_rank()));
}

KERNEL(tiles_of_two_warps) {
    __shared__ cg::block_tile_memory<128> memory;
    auto tile = cg::tiled_partition<64>(cg::this_thread_block(memory));
    SAME(cg::reduce(tile, in.i[0], cg::plus<u32>()));
}

KERNEL(partitions) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto group = cg::labeled_partition(warp, in.i[0] % 3);
    SAME(flags<8>(group.size(), group.thread_rank(), group.shfl(id, 0)));
    SAME(cg::reduce(group, id, cg::plus<int>()));
}

KERNEL(block_reduce) {
    using Reduce = cub::BlockReduce<float, 128>;
    __shared__ Reduce::TempStorage storage;
    float sum = Reduce(storage).Sum(in.t[0]);
    SAME(threadIdx.x == 0 ? sum : 0);
}

KERNEL(block_scan) {
    using Scan = cub::BlockScan<u64, 128>;
    __shared__ Scan::TempStorage storage;
    u64 before;
    Scan(storage).ExclusiveSum(in.l[0], before);
    SAME(before);
}

KERNEL(block_sort) {
    using Sort = cub::BlockRadixSort<float, 128, 2, int>;
    __shared__ Sort::TempStorage storage;
    float keys[] = {in.t[0], in.t[1]};
    int values[] = {id, -id};
    Sort(storage).Sort(keys, values);
    SAME(keys[0]);
    SAME(values[1]);
}

KERNEL(block_histogram) {
    using Histogram = cub::BlockHistogram<unsigned char, 128, 2, 128>;
    __shared__ Histogram::TempStorage storage;
    __shared__ u32 counts[128];
    unsigned char samples[] = {(unsigned char)(in.i[0] % 128), (unsigned char)(id % 50)};
    Histogram(storage).Histogram(samples, counts);
    __syncthreads();
    SAME(counts[threadIdx.x]);
}

KERNEL(scoped_atomics) {
    cuda::atomic_ref<u32, cuda::thread_scope_device> total(scratch[0]), own(scratch[1 + id % 255]);
    total.fetch_add(id, cuda::memory_order_acq_rel);
    if (id < 255) own.store(id, cuda::memory_order_release);
    SAME(id < 255 ? own.load(cuda::memory_order_acquire) : 0);
}

KERNEL(grid_and_coalesced_groups) {
    SAME(u32(cg::this_grid().thread_rank()));
    u32 rank = 99;
    if (id % 3 == 1) rank = cg::coalesced_threads().thread_rank();
    SAME(rank);
}

KERNEL(block_load_and_merge_sort) {
    using Load = cub::BlockLoad<u32, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Sort = cub::BlockMergeSort<u32, 128, 4>;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
    } storage;
    u32 keys[4];
    Load(storage.load).Load((const u32*)(&in - threadIdx.x), keys, 500, 7);
    __syncthreads();
    Sort(storage.sort).Sort(keys, [](u32 a, u32 b) { return a > b; });
    SAME(keys[0] ^ keys[3]);
}
