// Puts the planner's choice into words, for `explain`.
#pragma once

#include <algorithm>
#include <sstream>
#include <utility>

#include "tilemat/dispatch/planner.hpp"

namespace tilemat::detail {

/// Speaks of the product as the user wrote it, also where the kernel computes its transpose.
class Explanation {
public:
    Explanation(std::span<const Candidate> candidates, const Workload& work, const DeviceInfo& device, const Schedule& schedule, bool is_mirrored)
        : candidates_(candidates),
          work_(work),
          device_(device),
          schedule_(schedule),
          is_mirrored_(is_mirrored) {}

    [[nodiscard]] Plan plan(const char* why_these) const {
        const Launch& main = schedule_.launches().front();
        const Candidate& chosen = candidates_[main.candidate];
        Plan plan{.engine = chosen.kernel.engine,
                  .tile = as_written(chosen.kernel.tile),
                  .blocks = block_count(chosen.kernel, main.region, work_),
                  .threads_per_block = chosen.kernel.threads,
                  .shared_bytes = static_cast<std::size_t>(chosen.kernel.shared_bytes),
                  .scratch_bytes = 0,
                  .reasons = {why_these}};
        if (is_mirrored_) plan.reasons.emplace_back("C is column-major, so the kernel computes the transposed product");
        if (plan.blocks == 0) plan.reasons.emplace_back("C is empty, so nothing is launched");
        else if (work_.k == 0) plan.reasons.emplace_back("alpha or K is 0, so A and B are not read");
        for (const Launch& rim : schedule_.launches().subspan(1)) plan.reasons.push_back(describe_rim(rim));

        // Many kernels share a reason, and each is told once.
        for (const Candidate& other : candidates_) {
            const TileShape& tile = other.kernel.tile;
            const bool is_alike = other.kernel.engine == plan.engine && tile.m * tile.n == plan.tile.m * plan.tile.n;
            if (is_alike && is_aligned_for(other.kernel, work_)) continue;
            std::string reason = why_not(other);
            if (std::find(plan.reasons.begin(), plan.reasons.end(), reason) == plan.reasons.end()) plan.reasons.push_back(std::move(reason));
        }
        return plan;
    }

private:
    [[nodiscard]] TileShape as_written(TileShape tile) const {
        if (is_mirrored_) {
            std::swap(tile.m, tile.n);
            std::swap(tile.thread_m, tile.thread_n);
            std::swap(tile.padding_a, tile.padding_b);
        }
        return tile;
    }

    [[nodiscard]] std::string describe_rim(const Launch& rim) const {
        const bool is_below = rim.region.rows.begin > 0;
        std::ostringstream text;
        text << (is_below != is_mirrored_ ? "rows" : "columns") << " from "
             << (is_below ? rim.region.rows : rim.region.cols).begin
             << " get a launch of their own, which is faster than another wave: "
             << candidates_[rim.candidate].kernel.engine << ' ' << as_written(candidates_[rim.candidate].kernel.tile);
        return text.str();
    }

    [[nodiscard]] std::string why_not(const Candidate& other) const {
        std::ostringstream text;
        const KernelInfo& kernel = other.kernel;
        if (!has_instructions_for(kernel, device_)) {
            text << kernel.engine << ' ' << obstacle_to(kernel, device_);
        } else if (!is_aligned_for(kernel, work_)) {
            const bool is_a = kernel.alignment_a > work_.alignment_a;
            text << "loads are narrow: the lines of " << (is_a != is_mirrored_ ? 'A' : 'B')
                 << " start and end at multiples of " << (is_a ? work_.alignment_a : work_.alignment_b)
                 << " bytes, and wide loads need " << (is_a ? kernel.alignment_a : kernel.alignment_b);
        } else if (!fits(kernel, device_)) {
            text << kernel.engine << ' ' << as_written(kernel.tile) << ' ' << obstacle_to(kernel, device_);
        } else {
            const Launch launch = Planner({&other, 1}, work_, device_).estimate(0, whole_of(work_));
            text.precision(2);
            text << kernel.engine << ' ' << as_written(kernel.tile) << " would take an estimated " << std::fixed
                 << launch.microseconds / schedule_.microseconds << " times as long, as "
                 << block_count(kernel, launch.region, work_) << " blocks on " << device_.multiprocessors
                 << " multiprocessors";
        }
        return text.str();
    }

    std::span<const Candidate> candidates_;
    Workload work_;
    DeviceInfo device_;
    Schedule schedule_;
    bool is_mirrored_;
};

}  // namespace tilemat::detail
