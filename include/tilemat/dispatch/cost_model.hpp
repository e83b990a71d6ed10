// How long a launch takes, in microseconds on an H100. For other GPUs only the ratios matter.
#pragma once

#include <cmath>

#include "tilemat/dispatch/obstacles.hpp"
#include "tilemat/kernels/thin_design.hpp"

namespace tilemat::detail {

class CostModel {
public:
    /// That any launch takes.
    static constexpr double least = 2;

    constexpr CostModel(const Workload& work, const DeviceInfo& device) : work_(work), device_(device) {}

    [[nodiscard]] static constexpr double of_copying(Index bytes) {
        return bytes == 0 ? 0 : 2 + 2 * static_cast<double>(bytes) / 3e6;
    }

    [[nodiscard]] double of(const Candidate& candidate, const Launch& launch) const {
        const KernelInfo& kernel = candidate.kernel;
        const TileShape& tile = launch.tile;
        const auto tiles = static_cast<double>(launch.tiles(work_));
        const double blocks = std::ceil(tiles / device_.multiprocessors);
        const auto depth = static_cast<double>(launch.depth);
        const double share = static_cast<double>(launch.region.rows.size() * launch.region.cols.size()) /
                             larger<double>(1.0 * work_.m * work_.n, 1);
        const double memory =
            share * (work_.input_bytes() + 1.0 * work_.entries * work_.m * work_.n * work_.output_size) / 2.9e6;
        double compute = 2 * blocks * tile.m * tile.n * (depth + 32) * 132 / (candidate.speed * 1e6);
        if (work_.input.is_complex) compute *= 4;
        if (kernel.engine != Engine::warpgroup_mma) {
            const double warps = smaller<double>(blocks, kernel.resident_blocks) * ceil_div(kernel.threads, warp_size);
            compute *= std::ceil(warps / 4) / (warps / 4) * (warps <= 4 ? 1.25 : 1);
        }
        if (kernel.engine == Engine::warp_mma && work_.input.is_double() && !device_.has_fast_double_mma())
            compute *= 4;
        double latency = std::ceil(blocks / kernel.resident_blocks) *
                         (1 + depth / larger(tile.k, 1) * (kernel.strategy == Strategy::thin ? 0.8 : 0.15));
        if (kernel.strategy == Strategy::tiny) {
            const TinyDesign design = work_.as_tiny();
            const int side = design.side(kernel.engine == Engine::warp_mma);
            compute = 1.0 * work_.entries * design.instructions(side) / (device_.multiprocessors * 128 * 1200.0);
            latency = 1 + design.instructions(side) /
                              smaller<double>(design.squares(side) * (side == mma_side ? 32 : 1), 128) / 500;
        } else if (kernel.engine == Engine::warpgroup_mma) {
            latency = 1 + blocks * depth * (tile.m + tile.n) * work_.input.size / 8e4;
        }
        return 1.5 + (kernel.repacks_b ? of_copying(repacked_b(work_).bytes) : 0) +
               of_copying(launch.partial_bytes(work_)) +
               std::cbrt(compute * compute * compute + memory * memory * memory + latency * latency * latency);
    }

private:
    const Workload& work_;
    const DeviceInfo& device_;
};

}  // namespace tilemat::detail
