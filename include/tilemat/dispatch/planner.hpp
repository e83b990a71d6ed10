// The third step of a call: pick kernels. Pure host arithmetic on plain data.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <span>

#include "tilemat/dispatch/device.hpp"
#include "tilemat/kernels/kernel.hpp"

namespace tilemat::detail {

/// All that the planner knows of a problem.
struct Workload {
    Index m;
    Index n;
    Index k;
    Index entries;
    int alignment_a;
    int alignment_b;
    bool is_double;
};

template <class Problem>
Workload workload_of(const Problem& problem) {
    // Only the rows that are summed over are read.
    const auto alignment = [&](auto input) {
        input.first = input.first.block(problem.k.begin, 0, problem.k.size(), input.first.cols());
        return is_empty(input.first) ? vector_bytes : alignment_of(input);
    };
    return {problem.m(),          problem.n(),         problem.k.size(), problem.batch.outer * problem.batch.inner,
            alignment(problem.a), alignment(problem.b), std::is_same_v<typename Problem::Input, double>};
}

struct Candidate {
    KernelInfo kernel;
    /// In TFLOP/s on a full H100. For other GPUs only the ratios matter.
    double speed;
};

constexpr bool fits(const KernelInfo& kernel, const DeviceInfo& device) {
    return kernel.shared_bytes <= device.shared_bytes;
}

constexpr bool has_instructions_for(const KernelInfo& kernel, const DeviceInfo& device) {
    return kernel.capability == 0 || (kernel.capability <= device.capability && !device.has_old_binary);
}

constexpr bool is_aligned_for(const KernelInfo& kernel, const Workload& work) {
    return kernel.alignment_a <= work.alignment_a && kernel.alignment_b <= work.alignment_b;
}

/// Why a kernel cannot run on this GPU, in words that follow its name.
inline std::string obstacle_to(const KernelInfo& kernel, const DeviceInfo& device) {
    if (kernel.capability > device.capability) return join("needs sm_", kernel.capability, " or later, but this GPU is sm_", device.capability);
    if (!has_instructions_for(kernel, device)) {
        return join("needs a build for sm_", kernel.capability, " or later; compile with -arch=sm_", device.capability);
    }
    return join("needs ", kernel.shared_bytes, " bytes of shared memory, but this GPU gives a block ", device.shared_bytes,
                "; use a smaller tile, or give it fewer Stages");
}

constexpr Region whole_of(const Workload& work) { return {{0, work.m}, {0, work.n}}; }

constexpr Index block_count(const KernelInfo& kernel, const Region& region, const Workload& work) {
    return ceil_div<Index>(region.rows.size(), kernel.tile.m) * ceil_div<Index>(region.cols.size(), kernel.tile.n) *
           work.entries;
}

/// One kernel on one region of C.
struct Launch {
    std::size_t candidate = 0;
    Region region = {};
    double microseconds = std::numeric_limits<double>::infinity();
};

/// The launches that together cover C.
struct Schedule {
    std::array<Launch, 3> all = {};
    std::size_t count = 0;
    double microseconds = 0;

    [[nodiscard]] std::span<const Launch> launches() const { return {all.data(), count}; }

    void add(const Launch& launch) {
        all.at(count++) = launch;
        microseconds += launch.microseconds;
    }
};

class Planner {
public:
    Planner(std::span<const Candidate> candidates, const Workload& work, const DeviceInfo& device)
        : candidates_(candidates), work_(work), device_(device) {}

    /// Usually one launch. But a few rows or columns past the last whole tile can cost a whole wave of
    /// large tiles, and then that rim goes to a smaller kernel:
    ///
    ///     +--------+-+
    ///     |  body  |r|
    ///     +--------+-+
    ///     |   rim    |
    ///     +----------+
    [[nodiscard]] Schedule schedule() const {
        Schedule best;
        best.add(fastest_on(whole_of(work_)));
        for (std::size_t i = 0; i < candidates_.size(); ++i) {
            const KernelInfo& kernel = candidates_[i].kernel;
            if (!can_run(kernel) || block_count(kernel, whole_of(work_), work_) <= device_.multiprocessors) continue;
            for (const Index rows : {work_.m, work_.m / kernel.tile.m * kernel.tile.m}) {
                for (const Index cols : {work_.n, work_.n / kernel.tile.n * kernel.tile.n}) {
                    if (rows == 0 || cols == 0 || (rows == work_.m && cols == work_.n)) continue;
                    const Schedule split = with_body(i, rows, cols);
                    if (split.microseconds < best.microseconds) best = split;
                }
            }
        }
        return best;
    }

    /// The time that the busiest multiprocessor takes, on an H100.
    [[nodiscard]] Launch estimate(std::size_t candidate, const Region& region) const {
        constexpr double launch_microseconds = 3;
        constexpr double measured_multiprocessors = 132;
        // Fewer warps than this leave the arithmetic units waiting.
        constexpr double enough_warps = 8;
        const KernelInfo& kernel = candidates_[candidate].kernel;
        const bool is_crippled = kernel.engine == Engine::warp_mma && work_.is_double && !device_.has_fast_double_mma();
        const double speed = candidates_[candidate].speed / (is_crippled ? 8 : 1);
        // A tile's prologue and epilogue, in values of k. Blocks that share a multiprocessor hide each other's.
        const double overhead = (kernel.resident_blocks == 1 ? 48 : 24) * larger(speed / 100, 1.0);

        const auto blocks =
            static_cast<double>(ceil_div<Index>(block_count(kernel, region, work_), device_.multiprocessors));
        const auto depth = static_cast<double>(round_up<Index>(work_.k, larger(kernel.tile.k, 1)));
        const double operations = 2 * blocks * kernel.tile.m * kernel.tile.n * (depth + overhead);
        const double busy = smaller(1.0, 0.3 + 0.7 * blocks * kernel.threads / warp_size / enough_warps);
        return {candidate, region, launch_microseconds + operations * measured_multiprocessors / (speed * 1e6 * busy)};
    }

private:
    [[nodiscard]] bool can_run(const KernelInfo& kernel) const {
        return has_instructions_for(kernel, device_) && fits(kernel, device_) && is_aligned_for(kernel, work_);
    }

    /// The earlier candidate wins a tie.
    [[nodiscard]] Launch fastest_on(const Region& region) const {
        Launch best{.candidate = candidates_.size()};
        for (std::size_t i = 0; i < candidates_.size(); ++i) {
            if (!can_run(candidates_[i].kernel)) continue;
            if (const Launch launch = estimate(i, region); launch.microseconds < best.microseconds) best = launch;
        }
        if (best.candidate == candidates_.size()) {
            const KernelInfo& last = candidates_.back().kernel;
            fail(has_instructions_for(last, device_) ? "the tile " : "WarpMma ", obstacle_to(last, device_));
        }
        return best;
    }

    [[nodiscard]] Schedule with_body(std::size_t candidate, Index rows, Index cols) const {
        Schedule split;
        split.add(estimate(candidate, {{0, rows}, {0, cols}}));
        if (cols < work_.n) split.add(fastest_on({{0, rows}, {cols, work_.n}}));
        if (rows < work_.m) split.add(fastest_on({{rows, work_.m}, {0, work_.n}}));
        return split;
    }

    std::span<const Candidate> candidates_;
    Workload work_;
    DeviceInfo device_;
};

}  // namespace tilemat::detail
