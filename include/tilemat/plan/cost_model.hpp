// Estimates of time, in microseconds. The rates belong to a kind of kernel, and are scaled to the GPU at hand by its
// own SM count, clock and bandwidth.
#pragma once

#include <cmath>
#include <initializer_list>

#include "tilemat/plan/catalogue.hpp"

namespace tilemat::detail {

/// The GPU that speeds and rates are stated for.
inline constexpr DeviceInfo reference_gpu{};

/// The shortest time that any launch takes.
inline constexpr double launch_microseconds = 1.8;

/// What a kind of kernel costs. Times are those of one SM at the reference GPU's clock.
struct Rates {
    /// In microseconds: the latency of a launch, a block's issue time apart from its arithmetic and stores, the latency
    /// of a wave of blocks, and the latency of one K step.
    double launch = 0, block = 0, wave = 0, step = 0;
    /// The number of resident warps at which an SM is idle half of the time.
    double few_warps = 0;
    /// The speed of the arithmetic alone, divided by the speed of a large product.
    double peak = 1;
    /// The time that DRAM takes, divided by the time at its peak bandwidth.
    double memory = 1;
    /// In nanoseconds: the time for each byte that a block loads, and for each concurrent request to the same cache
    /// line.
    double load = 0, request = 0;
    /// How many times as long it takes to load unaligned elements of under 4 bytes.
    double unaligned_load = 1;
    /// The extra cost, in bytes, of an input's line that does not start at a cache line.
    double straddle = 0;
    /// In nanoseconds: the time for each byte that a block stores in C, for each byte of partial sums, and for each
    /// element of the last tile, whose stores nothing overlaps.
    double store = 0, partial = 0, drain = 0;
    /// For an unaligned C: how many times as long the stores take, and the extra cost of a row's ends, in elements.
    double unaligned_store = 1, row_ends = 0;
};

constexpr double real(Index count) { return static_cast<double>(count); }

/// The time of three overlapping activities: that of the longest, and a little more if the others are nearly as long.
inline double overlapped(double x, double y, double z) { return std::cbrt(x * x * x + y * y * y + z * z * z); }

/// As `overlapped`, but closer to the longest time. It is the norm of order `Power`, which is a power of two.
template <int Power>
double soft_maximum(std::initializer_list<double> times) {
    double sum = 0;
    for (double time : times) {
        for (int power = 1; power < Power; power *= 2) time *= time;
        sum += time;
    }
    for (int power = 1; power < Power; power *= 2) sum = std::sqrt(sum);
    return sum;
}

/// The time of a step that reads `bytes` and writes as many.
constexpr double copy_microseconds(Index bytes, const DeviceInfo& device) {
    constexpr double latency = 2.2;
    return bytes == 0 ? 0 : latency + 2 * real(bytes) / device.memory_rate;
}

/// The time to read a variant's rows of A and columns of B once, and to write its part of C, at the memory's peak
/// bandwidth.
inline double memory_microseconds(const Variant& variant, const Workload& work, const DeviceInfo& device) {
    constexpr double write_over_read = 1.31;
    const double rows = real(variant.region.rows.size());
    const double cols = real(variant.region.cols.size());
    const double written = variant.partial_bytes(work) > 0 ? 0 : rows * cols * real(work.entries) * work.output_size;
    const double read = (rows * real(work.a.entries) + cols * real(work.b.entries)) * real(work.k) * work.input.size;
    return (read + (write_over_read + (work.is_plain ? 0 : 1)) * written) / device.memory_rate;
}

/// The time of a kernel in which each block computes one tile.
class BlockPerTileCost {
public:
    BlockPerTileCost(const Entry& entry, const Variant& variant, const Workload& work, const DeviceInfo& device)
        : area(real(variant.tile.m) * variant.tile.n),
          step_depth(variant.tile.k),
          entry_(entry),
          rates_(*entry.rates),
          variant_(variant),
          work_(work),
          device_(device) {}

    // A family may adjust these two before it calls `microseconds`.
    /// The number of elements in a tile that the SM spends arithmetic time on.
    double area;
    /// The number of values of K that one step loads.
    double step_depth;

    [[nodiscard]] double microseconds() const {
        constexpr double share_of_idle_slots = 0.162;
        const int per_sm = entry_.kernel.blocks_per_sm;

        // Count the blocks of the busiest SM. The blocks of a wave end together, so that SM may get more than its share
        // of the last wave.
        const double blocks = std::ceil(larger(real(variant_.tiles(work_)), 1.0) / device_.sm_count);
        const double waves = std::ceil(blocks / per_sm);
        const double crowded = waves > 1 ? blocks + share_of_idle_slots * (waves * per_sm - blocks) : blocks;
        const double steps = real(variant_.depth) / larger(variant_.tile.k, 1);

        const double issue = crowded * (arithmetic(blocks) + rates_.block + stores());
        const double latency =
            waves * (rates_.wave + steps * rates_.step) + blocks * steps * step_bytes() * rates_.load * 1e-3;
        const double memory =
            rates_.memory * memory_microseconds(variant_, work_, device_) + rates_.request * 1e-3 * contention();
        const double drain = rates_.drain * 1e-3 * stored_area() * store_factor();

        const double slowness = reference_gpu.clock_ghz / device_.clock_ghz;
        return rates_.launch + slowness * drain + overlapped(memory, slowness * issue, slowness * latency);
    }

private:
    /// The arithmetic time of one block, on an SM that runs `blocks` in all.
    [[nodiscard]] double arithmetic(double blocks) const {
        constexpr int schedulers = 4;
        const KernelInfo& kernel = entry_.kernel;
        const double warps = ceil_div(kernel.threads, warp_size);
        const auto stalls = [&](double resident) { return 1 + rates_.few_warps / (resident * warps); };
        const double turns = blocks * warps / schedulers;
        const double operations = (work_.input.is_complex ? 8.0 : 2.0) * area * real(variant_.depth);
        return operations * reference_gpu.sm_count / (entry_.speed * 1e6 * rates_.peak) * std::ceil(turns) / turns *
               stalls(smaller<double>(blocks, kernel.blocks_per_sm)) / stalls(kernel.blocks_per_sm);
    }

    /// The bytes that one block loads in a step. An unaligned input whose elements are too small for cp.async counts
    /// several times, since its loads pass through registers and threads wait for them.
    [[nodiscard]] double step_bytes() const {
        const auto bytes = [&](const InputFacts& input, bool k_major, double extent) {
            const double weight = work_.input.size < 4 && input.alignment < vector_bytes ? rates_.unaligned_load : 1;
            return weight * extent * step_depth * work_.input.size +
                   (k_major ? extent : step_depth) * rates_.straddle * input.straddling();
        };
        return bytes(work_.a, work_.input.a_k_major, variant_.tile.m) +
               bytes(work_.b, work_.input.b_k_major, variant_.tile.n);
    }

    /// The largest number of concurrent requests to one cache line. L2 serves them one after another.
    [[nodiscard]] double contention() const {
        const auto requests = [&](Range other, int other_side, Index length) {
            const auto readers = smaller<Index>(ceil_div<Index>(other.size(), other_side), 2 * device_.sm_count);
            return real(readers) * larger(cache_line_bytes / larger(real(length) * work_.input.size, 1.0), 1.0);
        };
        return larger(requests(variant_.region.cols, variant_.tile.n, work_.input.a_k_major ? work_.k : work_.m),
                      requests(variant_.region.rows, variant_.tile.m, work_.input.b_k_major ? work_.k : work_.n));
    }

    [[nodiscard]] bool stores_unaligned() const { return variant_.parts() == 1 && !work_.output_is_aligned; }
    [[nodiscard]] double store_factor() const { return stores_unaligned() ? rates_.unaligned_store : 1; }

    /// The elements of a tile that lie in the region.
    [[nodiscard]] double stored_area() const {
        return real(smaller<Index>(variant_.tile.m, variant_.region.rows.size())) *
               (real(smaller<Index>(variant_.tile.n, variant_.region.cols.size())) +
                (stores_unaligned() ? rates_.row_ends : 0));
    }

    /// The time of one block's stores.
    [[nodiscard]] double stores() const {
        const double per_element = variant_.parts() > 1 ? rates_.partial * work_.input.accumulator_size
                                                        : rates_.store * work_.output_size * store_factor();
        return 1e-3 * stored_area() * per_element;
    }

    const Entry& entry_;
    const Rates& rates_;
    const Variant& variant_;
    const Workload& work_;
    const DeviceInfo& device_;
};

}  // namespace tilemat::detail
