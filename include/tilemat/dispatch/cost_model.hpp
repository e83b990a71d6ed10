// How long a launch takes, in microseconds on an H100. For other GPUs only the ratios matter.
//
// The rates are a least-squares fit, in logarithms, to every way of running some 1600 products in float, bf16 and
// double. `./run bench --survey` takes such timings.
#pragma once

#include <cmath>

#include "tilemat/dispatch/obstacles.hpp"

namespace tilemat::detail {

class CostModel {
public:
    /// That any launch takes.
    static constexpr double least = 1.3;

    constexpr CostModel(const Workload& work, const DeviceInfo& device) : work_(work), device_(device) {}

    /// Of one more launch, which reads and writes so many bytes.
    [[nodiscard]] static constexpr double of_copying(Index bytes) {
        return bytes == 0 ? 0 : 1.9 + 2 * real(bytes) / memory_rate;
    }

    [[nodiscard]] double of(const Candidate& candidate, const Launch& launch) const {
        const KernelInfo& kernel = candidate.kernel;
        if (kernel.strategy == Strategy::tiny) return of_tiny(kernel, launch);
        const Rates& rates = rates_of(kernel);
        const TileShape& tile = launch.tile;
        // Those of the busiest multiprocessor.
        const double blocks = std::ceil(larger(real(launch.tiles(work_)), 1.0) / device_.multiprocessors);
        const double steps = real(launch.depth) / larger(tile.k, 1);
        const double busy = blocks * (arithmetic(candidate, launch, blocks) + rates.block + stores(kernel, launch));
        const double waiting = std::ceil(blocks / kernel.resident_blocks) * (rates.wave + steps * rates.step) +
                               blocks * loaded_bytes(kernel, launch) * rates.load * 1e-3;
        return rates.start + rates.drain * 1e-3 * tile.m * tile.n + overlapped(memory(launch), busy, waiting) +
               (kernel.repacks_b ? of_copying(repacked_b(work_).bytes) : 0) + of_copying(launch.partial_bytes(work_));
    }

private:
    /// In bytes a microsecond.
    static constexpr double memory_rate = 3.3e6;

    static constexpr double real(Index count) { return static_cast<double>(count); }

    struct Rates {
        /// In microseconds: for a launch, for a block, for a wave of blocks, and for a step that nothing hides.
        double start, block, wave, step;
        /// In nanoseconds: for a byte that a block loads, for one that it stores, and for a sum of the last tile.
        double load, store, drain;
        /// A multiprocessor with only so many warps is idle half of the time.
        double few_warps;
        /// The speed of the arithmetic alone, over that of a large product.
        double peak;
    };

    static const Rates& rates_of(const KernelInfo& kernel) {
        // clang-format off
        //                                    start block wave  step  load    store  drain  few   peak
        static constexpr Rates cuda_cores    {2.2,  0.02, 0.23, 0.21, 0.0097, 0.055, 0.100, 0.70, 1.08};
        static constexpr Rates warp_mma      {2.7,  0.15, 0.79, 0.25, 0.0010, 0.038, 0.094, 0.30, 1.12};
        static constexpr Rates warpgroup_mma {1.3,  0.46, 0.02, 0.04, 0.0108, 0.051, 0.053, 0.00, 1.25};
        static constexpr Rates thin          {1.6,  0.65, 0.90, 0.29, 0.0178, 0.017, 0.002, 2.20, 1.11};
        // clang-format on
        if (kernel.strategy == Strategy::thin) return thin;
        if (kernel.engine == Engine::warpgroup_mma) return warpgroup_mma;
        return kernel.engine == Engine::warp_mma ? warp_mma : cuda_cores;
    }

    /// Things that happen together take as long as the longest, and a little more if others are near it.
    static double overlapped(double x, double y, double z) { return std::cbrt(x * x * x + y * y * y + z * z * z); }

    /// The launch's share of reading A and B once, and of writing C, which is slower.
    [[nodiscard]] double memory(const Launch& launch) const {
        const double area = real(launch.region.rows.size()) * real(launch.region.cols.size());
        const double written = launch.parts() > 1 ? 0 : area * real(work_.entries) * work_.output_size;
        const double read = area / larger(real(work_.m) * real(work_.n), 1.0) * real(work_.input_bytes());
        return (read + (work_.is_plain ? 1.5 : 2.5) * written) / memory_rate;
    }

    /// Of one of a multiprocessor's `blocks`.
    [[nodiscard]] double arithmetic(const Candidate& candidate, const Launch& launch, double blocks) const {
        constexpr int h100_multiprocessors = 132;
        constexpr int schedulers = 4;
        const KernelInfo& kernel = candidate.kernel;
        const Rates& rates = rates_of(kernel);
        const double warps = ceil_div(kernel.threads, warp_size);
        const auto stalls = [&](double resident) { return 1 + rates.few_warps / (resident * warps); };
        const double turns = blocks * warps / schedulers;
        const bool is_slow_mma =
            kernel.engine == Engine::warp_mma && work_.input.is_double() && !device_.has_fast_double_mma();
        const double operations =
            (work_.input.is_complex ? 8.0 : 2.0) * launch.tile.m * launch.tile.n * real(launch.depth);
        return operations * h100_multiprocessors / (candidate.speed * 1e6 * rates.peak) * (is_slow_mma ? 4 : 1) *
               std::ceil(turns) / turns * stalls(smaller<double>(blocks, kernel.resident_blocks)) /
               stalls(kernel.resident_blocks);
    }

    /// By one block. An unaligned input too narrow for cp.async counts several times, since registers wait for it.
    [[nodiscard]] double loaded_bytes(const KernelInfo& kernel, const Launch& launch) const {
        const auto weight = [&](const InputFacts& input) {
            const bool is_slow = work_.input.size < 4 && input.alignment < vector_bytes;
            return is_slow && kernel.engine != Engine::warpgroup_mma ? 5.2 : 1;
        };
        const TileShape& tile = launch.tile;
        return (weight(work_.a) * tile.m / larger(tile.cluster_n, 1) +
                weight(work_.b) * tile.n / larger(tile.cluster_m, 1)) *
               real(launch.depth) * work_.input.size;
    }

    /// What its stores keep one block from. Those of the copy engine cost it nothing, and nor do partial sums that go
    /// straight from registers.
    [[nodiscard]] double stores(const KernelInfo& kernel, const Launch& launch) const {
        const bool is_split = launch.parts() > 1;
        const Index area = smaller<Index>(launch.tile.m, launch.region.rows.size()) *
                           smaller<Index>(launch.tile.n, launch.region.cols.size());
        const double time = rates_of(kernel).store * 1e-3 * real(area) * work_.output_size;
        if (kernel.engine == Engine::warpgroup_mma)
            return !is_split && work_.output_is_aligned && work_.is_plain ? 0 : time;
        if (is_split) return 0;
        return work_.output_is_aligned ? time : 1.8 * time;
    }

    /// Its blocks take whole entries, so it takes at least as long as one block needs for one.
    [[nodiscard]] double of_tiny(const KernelInfo& kernel, const Launch& launch) const {
        const TinyDesign design = work_.as_tiny();
        const int side = design.side(kernel.engine == Engine::warp_mma);
        const double instructions = real(work_.entries) * real(design.instructions(side)) / device_.multiprocessors;
        const double entry_bytes = real(work_.m * work_.n + (work_.m + work_.n) * work_.k) * work_.input.size;
        return 2.6 + overlapped(1.1 * memory(launch), instructions / 1.5e5, entry_bytes / 1.3e4);
    }

    const Workload& work_;
    const DeviceInfo& device_;
};

}  // namespace tilemat::detail
