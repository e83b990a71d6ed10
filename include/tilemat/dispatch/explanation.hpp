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
    Explanation(std::span<const Candidate> candidates, const Workload& work, const DeviceInfo& device,
                const Schedule& schedule)
        : candidates_(candidates), work_(work), device_(device), schedule_(schedule) {}

    [[nodiscard]] Plan plan(const char* why_these) const {
        const Launch& main = schedule_.launches().front();
        const Candidate& chosen = candidates_[main.candidate];
        Plan plan{.engine = chosen.kernel.engine,
                  .tile = as_written(chosen.kernel.tile),
                  .blocks = blocks_of(chosen.kernel, main.region),
                  .threads_per_block = chosen.kernel.threads,
                  .shared_bytes = static_cast<std::size_t>(chosen.kernel.shared_bytes),
                  .scratch_bytes = static_cast<std::size_t>(scratch_bytes_for(chosen.kernel, work_)),
                  .reasons = {why_these}};
        if (work_.is_mirrored)
            plan.reasons.emplace_back("C is column-major, so the kernel computes the transposed product");
        if (plan.blocks == 0) plan.reasons.emplace_back("C is empty, so nothing is launched");
        else if (work_.k == 0) plan.reasons.emplace_back("alpha or K is 0, so A and B are not read");
        if (plan.scratch_bytes > 0) {
            plan.reasons.push_back(join(work_.is_mirrored ? "A" : "B",
                                        " is first repacked, since wgmma needs the lines of one input to run along K"));
        }
        for (const Launch& rim : schedule_.launches().subspan(1)) plan.reasons.push_back(describe_rim(rim));

        // Many kernels share a reason, and each is told once.
        for (const Candidate& other : candidates_) {
            const TileShape& tile = other.kernel.tile;
            const bool is_alike = other.kernel.engine == plan.engine && tile.m * tile.n == plan.tile.m * plan.tile.n;
            const Obstacle obstacle = obstacle_to(other.kernel, work_, device_);
            if (obstacle == Obstacle::superseded || (is_alike && obstacle == Obstacle::none)) continue;
            std::string reason = why_not(other);
            if (std::find(plan.reasons.begin(), plan.reasons.end(), reason) == plan.reasons.end())
                plan.reasons.push_back(std::move(reason));
        }
        return plan;
    }

private:
    [[nodiscard]] TileShape as_written(const TileShape& tile) const {
        return work_.is_mirrored ? mirrored(tile) : tile;
    }

    [[nodiscard]] std::string describe_rim(const Launch& rim) const {
        const bool is_below = rim.region.rows.begin > 0;
        std::ostringstream text;
        text << (is_below != work_.is_mirrored ? "rows" : "columns") << " from "
             << (is_below ? rim.region.rows : rim.region.cols).begin
             << " get a launch of their own, which is faster than another wave: "
             << candidates_[rim.candidate].kernel.engine << ' ' << as_written(candidates_[rim.candidate].kernel.tile);
        return text.str();
    }

    [[nodiscard]] std::string why_not(const Candidate& other) const {
        const KernelInfo& kernel = other.kernel;
        if (obstacle_to(kernel, work_, device_) != Obstacle::none) return describe_obstacle(kernel, work_, device_);
        const Launch launch = Planner({&other, 1}, work_, device_).estimate(0, whole_of(work_));
        std::ostringstream text;
        text.precision(2);
        text << kernel.engine << ' ' << as_written(kernel.tile) << " would take an estimated " << std::fixed
             << launch.microseconds / schedule_.microseconds << " times as long, as "
             << tile_count(kernel, launch.region, work_) << " tiles on " << device_.multiprocessors
             << " multiprocessors";
        return text.str();
    }

    [[nodiscard]] Index blocks_of(const KernelInfo& kernel, const Region& region) const {
        const Index tiles = tile_count(kernel, region, work_);
        return kernel.engine == Engine::warpgroup_mma
                   ? smaller<Index>(tiles, kernel.staying_blocks(device_.multiprocessors))
                   : tiles;
    }

    std::span<const Candidate> candidates_;
    Workload work_;
    DeviceInfo device_;
    Schedule schedule_;
};

}  // namespace tilemat::detail
