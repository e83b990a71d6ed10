// What the planner knows of a GPU, real or emulated. The defaults are an H100's.
#pragma once

#include "tilemat/runtime/kernel_info.hpp"

namespace tilemat::detail {

/// The most blocks in a cluster that every GPU with clusters allows.
inline constexpr int most_cluster_blocks = 8;

struct DeviceInfo {
    /// The compute capability times ten.
    int capability = 90;
    int sm_count = 132;
    /// The most shared memory that one block can have, in bytes.
    int shared_bytes = most_shared_bytes;
    /// The most blocks in one launch.
    Index most_blocks = INT32_MAX;
    /// The latest compute capability whose instructions the calling file was compiled with. 90 stands for sm_90a, so a
    /// build for plain sm_90 or for a later GPU has 89.
    int built_for = 90;
    /// Whether that file's kernels can wait for the stream's previous kernel, and so be launched with PDL.
    bool has_pdl = true;
    double clock_ghz = 1.98;
    /// The memory's peak bandwidth, in bytes a microsecond.
    double memory_rate = 3.35e6;
    /// For each cluster size, how many clusters are resident at once with one block on each SM. 0 if it is not known.
    int resident_clusters[most_cluster_blocks + 1] = {};

    bool operator==(const DeviceInfo&) const = default;

    /// The SMs that clusters of this size can fill. A cluster lies within one GPC, of 16 or 18 SMs on Hopper, so larger
    /// clusters leave some SMs out.
    [[nodiscard]] constexpr int usable_sms(int cluster_blocks) const {
        const int estimate = (cluster_blocks > 2 ? sm_count * 10 / 11 : sm_count) / cluster_blocks;
        const int known = resident_clusters[cluster_blocks];
        return larger(known > 0 ? smaller(known, sm_count / cluster_blocks) : estimate, 1) * cluster_blocks;
    }

    /// Whether `SplitFloat` can be faster on this GPU. On the others, its three half-precision products take about as
    /// long as one float product.
    [[nodiscard]] constexpr bool has_fast_half_mma() const {
        return capability == 80 || capability == 90 || capability / 10 == 10;
    }

    /// Whether double is faster on the tensor cores than on the CUDA cores.
    [[nodiscard]] constexpr bool has_fast_double_mma() const {
        return capability == 80 || capability == 90 || capability == 100;
    }
};

/// Launches `params.blocks()` blocks, in as many grids of whole clusters as that takes.
template <class Kernel, class Executor>
void launch_blocks(const Executor& executor, const DeviceInfo& device, typename Kernel::Params params,
                   const BlockShape& shape = Kernel::info.block_shape()) {
    const Index most = device.most_blocks / shape.cluster_blocks * shape.cluster_blocks;
    for (const Index count = params.blocks(); params.first_tile < count; params.first_tile += most)
        executor.template launch<Kernel>(params, smaller(count - params.first_tile, most), shape);
}

}  // namespace tilemat::detail
