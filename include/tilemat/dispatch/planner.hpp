// The third step of a call: pick kernels. Pure host arithmetic on plain data.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <span>

#include "tilemat/dispatch/workload.hpp"

namespace tilemat::detail {

struct Candidate {
    KernelInfo kernel;
    /// In TFLOP/s on a full H100. For other GPUs only the ratios matter.
    double speed;
};

constexpr Region whole_of(const Workload& work) { return {{0, work.m}, {0, work.n}}; }

/// The tiles that a kernel computes, with those that only fill up a cluster.
constexpr Index tile_count(const KernelInfo& kernel, const Region& region, const Workload& work) {
    return ceil_div<Index>(region.rows.size(), kernel.rows()) * ceil_div<Index>(region.cols.size(), kernel.cols()) *
           kernel.cluster_blocks() * work.entries;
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
        best.add(fastest_on(whole_of(work_), true));
        for (std::size_t i = 0; i < candidates_.size(); ++i) {
            const KernelInfo& kernel = candidates_[i].kernel;
            if (!can_run(kernel, false) || tile_count(kernel, whole_of(work_), work_) <= device_.multiprocessors)
                continue;
            for (const Index rows : {work_.m, work_.m / kernel.rows() * kernel.rows()}) {
                for (const Index cols : {work_.n, work_.n / kernel.cols() * kernel.cols()}) {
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
        constexpr double bytes_in_microsecond = 2.8e6;
        // Fewer warps than this leave the arithmetic units waiting.
        constexpr double enough_warps = 8;
        const KernelInfo& kernel = candidates_[candidate].kernel;
        const bool is_crippled =
            kernel.engine == Engine::warp_mma && work_.element_size == 8 && !device_.has_fast_double_mma();
        const double speed = candidates_[candidate].speed / (is_crippled ? 8 : 1);
        // A tile's prologue and epilogue, in values of k. Blocks that share a multiprocessor hide each other's.
        const double overhead = kernel.engine == Engine::warpgroup_mma
                                    ? 256.0 / work_.element_size
                                    : (kernel.resident_blocks == 1 ? 48 : 24) * larger(speed / 100, 1.0);
        const auto copied = static_cast<double>(scratch_bytes_for(kernel, work_));
        const double repacking = copied > 0 ? launch_microseconds + 2 * copied / bytes_in_microsecond : 0;

        const auto blocks =
            static_cast<double>(ceil_div<Index>(tile_count(kernel, region, work_), device_.multiprocessors));
        const auto depth = static_cast<double>(round_up<Index>(work_.k, larger(kernel.tile.k, 1)));
        const double operations = 2 * blocks * kernel.tile.m * kernel.tile.n * (depth + overhead);
        const double busy = smaller(1.0, 0.3 + 0.7 * blocks * kernel.threads / warp_size / enough_warps);
        return {candidate, region,
                repacking + launch_microseconds + operations * measured_multiprocessors / (speed * 1e6 * busy)};
    }

private:
    /// Repacking pays only once, so it is for launches that cover all of C.
    [[nodiscard]] bool can_run(const KernelInfo& kernel, bool is_whole) const {
        return obstacle_to(kernel, work_, device_) == Obstacle::none && (is_whole || !kernel.repacks_b);
    }

    /// The earlier candidate wins a tie. The last one asks the least, so it says why none can run.
    [[nodiscard]] Launch fastest_on(const Region& region, bool is_whole = false) const {
        Launch best{.candidate = candidates_.size()};
        for (std::size_t i = 0; i < candidates_.size(); ++i) {
            if (!can_run(candidates_[i].kernel, is_whole)) continue;
            if (const Launch launch = estimate(i, region); launch.microseconds < best.microseconds) best = launch;
        }
        if (best.candidate == candidates_.size()) fail(describe_obstacle(candidates_.back().kernel, work_, device_));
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
