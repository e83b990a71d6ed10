// How long a launch takes, in microseconds on an H100. For other GPUs only the ratios matter.
//
// The rates are a least-squares fit, in logarithms, to timings of the plausible ways to run thousands of products.
// `./run bench --survey` takes such timings. The fit cares more for the order of a product's ways than for their times.
#pragma once

#include <cmath>

#include "tilemat/dispatch/obstacles.hpp"

namespace tilemat::detail {

class CostModel {
public:
    /// That any launch takes.
    static constexpr double least = 1.8;

    constexpr CostModel(const Workload& work, const DeviceInfo& device) : work_(work), device_(device) {}

    /// Of one more launch, which reads and writes so many bytes.
    [[nodiscard]] static constexpr double of_copying(Index bytes) {
        return bytes == 0 ? 0 : 2.2 + 2 * real(bytes) / memory_rate;
    }

    /// Of the launches round a product of halves, for inputs of so many bytes: they are read twice, and written once.
    [[nodiscard]] static constexpr double of_halving(Index bytes) {
        return 5 * least + 3.5 * real(bytes) / memory_rate;
    }

    [[nodiscard]] double of(const Candidate& candidate, const Launch& launch) const {
        const KernelInfo& kernel = candidate.kernel;
        if (kernel.strategy == Strategy::tiny) return of_tiny(kernel, launch);
        const Rates& rates = rates_of(kernel);
        const bool uses_boxes = kernel.engine == Engine::warpgroup_mma;
        const double tiles = larger(real(launch.tiles(work_)), 1.0);
        // Those of the busiest multiprocessor. Its blocks end together, so it may take more than its share of the last.
        const double blocks = std::ceil(tiles / staying_blocks(launch.tile, device_.multiprocessors));
        const double waves = std::ceil(blocks / kernel.resident_blocks);
        const double crowded = waves > 1 ? blocks + 0.162 * (waves * kernel.resident_blocks - blocks) : blocks;
        const double steps = real(launch.depth) / larger(launch.tile.k, 1);
        const double step_bytes = uses_boxes ? box_bytes(launch) : loaded_bytes(kernel, launch);

        const double busy = crowded * (arithmetic(candidate, launch, blocks) + rates.block + stores(kernel, launch));
        const double waiting =
            waves * (rates.wave + steps * rates.step) + blocks * steps * step_bytes * rates.load * 1e-3;
        const double traffic =
            overlapped(rates.memory * memory(launch), uses_boxes ? tiles * steps * step_bytes / cache_rate : 0, 0);
        // Nothing hides the first step's boxes, or the last tile's stores.
        const double ends =
            (uses_boxes ? 2.29e-6 * step_bytes + 0.009 * (cluster_blocks_of(launch.tile) - 1) : 0) +
            rates.drain * 1e-3 * stored_area(kernel, launch) * (stores_singly(launch) ? rates.singly : 1);
        return rates.start + ends + overlapped(traffic, busy, waiting) +
               (kernel.repacks_b ? of_copying(repacked_b(work_).bytes) : 0) + of_copying(launch.partial_bytes(work_));
    }

private:
    /// In bytes a microsecond: of memory, and of L2 for `box_bytes`.
    static constexpr double memory_rate = 3.3e6;
    static constexpr double cache_rate = 1.2e7;

    static constexpr double real(Index count) { return static_cast<double>(count); }

    struct Rates {
        /// In microseconds: for a launch, for a block, for a wave of blocks, and for a step that nothing hides.
        double start, block, wave, step;
        /// In nanoseconds: for a byte that a block loads, for one that it stores in C or as a partial sum, and for a
        /// sum of the last tile.
        double load, store, partial, drain;
        /// How many times as long it takes to load unaligned bytes and halves, and to store unaligned results.
        double loosely, singly;
        /// A multiprocessor with only so many warps is idle half of the time.
        double few_warps;
        /// The speed of the arithmetic alone, over that of a large product.
        double peak;
        /// The time that memory takes, over the least.
        double memory;
    };

    static const Rates& rates_of(const KernelInfo& kernel) {
        // clang-format off
        //                                start block  wave  step   load     store   partial drain   loosely singly few  peak  memory
        static constexpr Rates cores     {2.39, 0.030, 1.04, 0.068, 0.00341, 0.0323, 0.0231, 0.1240, 4.3,    1.35, 2.04, 1.00, 1.14};
        static constexpr Rates warps     {3.00, 0.150, 0.79, 0.250, 0.00100, 0.0380, 0.0200, 0.0940, 1.0,    1.80, 0.30, 1.12, 1.10};
        static constexpr Rates loose     {2.54, 0.189, 2.79, 1.170, 0.00210, 0.0610, 0.0209, 0.0795, 4.3,    2.78, 0.30, 0.89, 2.05};
        static constexpr Rates warpgroups{1.89, 0.055, 0.00, 0.020, 0.00309, 0.0111, 0.0114, 0.0022, 1.0,    2.39, 0.00, 1.68, 1.25};
        // NOLINTNEXTLINE(modernize-use-std-numbers): a fitted rate that happens to be near 1 / sqrt(pi)
        static constexpr Rates thin      {1.82, 0.565, 0.95, 0.324, 0.02420, 0.0020, 0.0050, 0.0309, 5.1,    12.8, 2.45, 1.05, 1.00};
        // clang-format on
        if (kernel.strategy == Strategy::thin) return thin;
        if (kernel.engine == Engine::warpgroup_mma) return warpgroups;
        if (kernel.engine == Engine::warp_mma) return kernel.alignment_a < 4 ? loose : warps;
        return cores;
    }

    /// Things that happen together take as long as the longest, and a little more if others are near it.
    static double overlapped(double x, double y, double z) { return std::cbrt(x * x * x + y * y * y + z * z * z); }

    /// Of a tile, what lies in the region.
    static constexpr double rows_inside(const Launch& launch) {
        return real(smaller<Index>(launch.tile.m, launch.region.rows.size()));
    }
    static constexpr double cols_inside(const Launch& launch) {
        return real(smaller<Index>(launch.tile.n, launch.region.cols.size()));
    }

    /// The launch's share of reading A and B once, and of writing C, which is slower.
    [[nodiscard]] double memory(const Launch& launch) const {
        const double area = real(launch.region.rows.size()) * real(launch.region.cols.size());
        const double written = launch.parts() > 1 ? 0 : area * real(work_.entries) * work_.output_size;
        const double read = area / larger(real(work_.m) * real(work_.n), 1.0) * real(work_.input_bytes());
        return (read + (work_.is_plain ? 1.31 : 2.31) * written) / memory_rate;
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

    /// By one block in a step. An unaligned input too narrow for cp.async counts several times, since registers wait
    /// for it.
    [[nodiscard]] double loaded_bytes(const KernelInfo& kernel, const Launch& launch) const {
        const auto weight = [&](const InputFacts& input) {
            return work_.input.size < 4 && input.alignment < vector_bytes ? rates_of(kernel).loosely : 1;
        };
        return (weight(work_.a) * launch.tile.m + weight(work_.b) * launch.tile.n) * launch.tile.k * work_.input.size;
    }

    /// That one block asks of the copy engine in a step. A line that lies across two cache lines costs nearly double.
    [[nodiscard]] double box_bytes(const Launch& launch) const {
        const auto weight = [](const InputFacts& input) {
            return 1 + 0.79 * (1 - real(input.pitch_alignment) / cache_line_bytes);
        };
        const TileShape& tile = launch.tile;
        return (weight(work_.a) * rows_inside(launch) / tile.cluster_n +
                weight(work_.b) * cols_inside(launch) / tile.cluster_m) *
               tile.k * work_.input.size;
    }

    [[nodiscard]] bool stores_singly(const Launch& launch) const {
        return launch.parts() == 1 && !work_.output_is_aligned;
    }

    /// The elements of a tile, as its stores feel them. Each warp of wgmma stores its own rows, so fewer rows save
    /// little. On CUDA cores, the broken sectors at the ends of unaligned rows count too.
    [[nodiscard]] double stored_area(const KernelInfo& kernel, const Launch& launch) const {
        if (kernel.engine == Engine::warpgroup_mma) return (rows_inside(launch) + 207) * cols_inside(launch);
        const bool has_ends =
            kernel.engine == Engine::cuda_cores && kernel.strategy == Strategy::tiled && stores_singly(launch);
        return rows_inside(launch) * (cols_inside(launch) + (has_ends ? 11.5 : 0));
    }

    /// What its stores keep one block from.
    [[nodiscard]] double stores(const KernelInfo& kernel, const Launch& launch) const {
        const Rates& rates = rates_of(kernel);
        const double area = 1e-3 * stored_area(kernel, launch);
        if (launch.parts() > 1) return area * rates.partial * work_.input.accumulator_size;
        const bool is_slow = stores_singly(launch) || (kernel.engine == Engine::warpgroup_mma && !work_.is_plain);
        return area * rates.store * work_.output_size * (is_slow ? rates.singly : 1);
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
