// The wgmma kernel with a GroupScheduler in place of the dense scheduler. The main loops and the epilogue are the same.
// The producer warpgroup's last warp finds the tiles, and the other warps take them from a TileQueue.
//
// With groups of M or N, TMA may load past a group's end, since those values reach only accumulators that are dropped.
// Where the groups lie along wgmma's width, each tile picks the narrowest main loop that holds it.
//
// The loads of a group of K must end exactly where the group does. Sm90Params arranges that for inputs that are not
// K-major. K-major inputs have already been through SpreadKernel, so that no step holds two groups.
#pragma once

#include "tilemat/gemm/sm90_wgmma/kernel.hpp"
#include "tilemat/scheduler/group_scheduler.hpp"

namespace tilemat::detail {

/// `Dense` is the Sm90Kernel for the same grouped Problem.
template <class Problem, class Dense>
struct Sm90GroupedKernel : private Dense {
    using Dense::info;
    static constexpr Cut cut = Problem::cut;

    struct Params : Dense::Params {
        /// Whether each tile has a width of its own. Bit w of `widths` is set if there is a main loop for 8·(w + 1).
        bool varies_width;
        unsigned widths = 0;
        GroupScheduler<cut> scheduler;

        Params(const Problem& whole, const Variant& variant, const Call& call)
            : Dense::Params(whole, variant, call),
              varies_width(Dense::is_flexible && cut == (this->swaps ? Cut::m : Cut::n) && has_k_major_groups &&
                           (cut == Cut::m ? this->cluster_m : this->cluster_n) == 1),
              scheduler(whole.groups.ends, whole.m(), whole.n(), detail::rows_of(variant.tile),
                        detail::cols_of(variant.tile), varies_width ? smaller(this->width, 16) : 0,
                        Problem::group_alignment) {
            for (int each = 8; each <= this->width; each += 8)
                widths |= unsigned{Dense::config.has_width(each, this->swaps)} << (each / 8 - 1);
            const int group = this->group();
            this->clusters =
                static_cast<int>(smaller<Index>(scheduler.most_tiles(), call.device.usable_sms(group) / group));
            // A group of columns may start and end anywhere in a vector, so only RowEpilogue can store it.
            if constexpr (cut == Cut::n) this->output = {};
        }
    };

    template <int Capability>
    static TILEMAT_INLINE void run(const Params& params) {
        Dense::template run_roles<Sm90GroupedKernel>(params);
    }

    template <class Layout>
    static TILEMAT_INLINE void produce(const Params& params, const ClusterPlace& own, StageRing& ring, bool is_a) {
        const TmaInput& input = params.inputs[is_a ? 0 : 1];
        if (arch::is_elected()) input.prefetch_descriptors();
        const int neighbour = is_a ? own.col : own.row;
        Dense::start(params, ring);
        if (!arch::is_elected()) return;
        arch::pdl_wait();
        TILEMAT_NO_UNROLL
        for (Queue queue = queue_of(params); queue.wait().tile.exists(); queue.pop()) {
            const auto [tile, width, steps] = queue.read();
            if (steps == 0) continue;
            const int first = is_a ? tile.row : tile.col;
            TmaLoader<typename Problem::Input, Layout, Dense::depth, cut != Cut::k> loader(
                input, {0, pads_in_front ? tile.begin : tile.group}, first, first_k_of(tile, steps), steps, neighbour,
                Dense::ranks_of(params, own, is_a));
            if (cut == (is_a ? Cut::m : Cut::n)) loader.trim(input, smaller(tile.end - first, tile.length), neighbour);
            loader.load_all(ring, params.memory.stage_bytes);
        }
        ring.outlast_readers();
    }

    static TILEMAT_INLINE void assist(const Params& params, const ClusterPlace& own, StageRing& ring, int producer) {
        const int readers = (params.memory.consumer_warps + int{Problem::is_scaled}) * warp_size +
                            (params.steps > 0 ? StageRing::writers : 0);
        if (producer == scheduling_warp && arch::is_elected()) queue_of(params).initialise(readers);
        Dense::start(params, ring);
        if (producer == scheduling_warp) return schedule(params, own);
        if constexpr (Problem::is_scaled) {
            if (producer != Dense::scaling_warp) return;
            arch::pdl_wait();
            TILEMAT_NO_UNROLL
            for (Queue queue = queue_of(params); has_job(queue); queue.pop()) {
                const auto [tile, width, steps] = queue.read();
                Dense::Scales::load_all(params, ring, place_of(params, tile), width,
                                        cut == Cut::k ? tile.begin / spread_unit * spread_unit : 0, steps);
            }
            Dense::Scales::finish();
        }
    }

    static TILEMAT_INLINE void consume(const Params& params, const ClusterPlace& /*own*/, StageRing& ring, int warp) {
        using Math = typename Dense::Math;
        // The epilogue refers to these two, which change from tile to tile.
        Problem problem = params.problem;
        WarpShare<Dense::bands> share{warp, Dense::width_of(params), arch::shared_memory() + params.buffers_offset,
                                      params.buffers};
        typename Dense::Epilogue epilogue(problem, params.output, share, Dense::rows_of(params), Dense::swaps(params));
        arch::pdl_wait();
        TILEMAT_NO_UNROLL
        for (Queue queue = queue_of(params); has_job(queue); queue.pop()) {
            // The tile is read from the queue at each use, so that it takes no registers from the main loop.
            const auto enter_tile = [&] {
                GroupTile tile = queue.read().tile;
                for (int* value : {&tile.group, &tile.begin, &tile.end, &tile.row, &tile.col, &tile.length})
                    *value = arch::uniform(*value);
                detail::narrow_to_group(problem, {tile.begin, tile.end});
                share.width = params.varies_width ? tile.length : Dense::width_of(params);
                return place_of(params, tile);
            };
            const Job job = queue.read();
            const int steps = arch::uniform(job.steps);
            const int first_row = warp / 4 * Dense::bands * arch::warpgroup_rows;
            const bool is_idle =
                cut == (Dense::swaps(params) ? Cut::n : Cut::m) && start_of(job.tile) + first_row >= job.tile.end;
            Math math(warp);
            Dense::MainLoop::run(params, ring, math, arch::uniform(is_idle ? 0 : job.width), steps, epilogue,
                                 enter_tile);
            const bool is_last = !has_job(queue, 1);
            math.finish();
            if (Math::lag > 0 && steps > 0 && ring.lane_releases()) ring.release(ring.previous_stage());
            epilogue.store(enter_tile(), math.accumulators, is_last);
        }
        Dense::Epilogue::finish();
    }

private:
    /// A block's part of a cluster's tile, with the width and the number of steps of its main loop.
    struct Job {
        GroupTile tile;
        int width;
        int steps;
    };
    using Queue = TileQueue<Job>;

    static constexpr int scheduling_warp = 3;
    static constexpr bool has_k_major_groups =
        !is_row_major<std::conditional_t<cut == Cut::n, typename Problem::LayoutB, typename Problem::LayoutA>>;
    static constexpr bool pads_in_front = cut == Cut::k && !has_k_major_groups;
    static constexpr int spread_unit = Problem::is_scaled ? scale_block_side : Dense::depth;

    static TILEMAT_INLINE Queue queue_of(const Params& params) {
        return Queue(arch::shared_memory() + params.queue_offset());
    }

    /// Fills the queue with the block's jobs. A job with no tile marks the end.
    static TILEMAT_INLINE void schedule(const Params& params, const ClusterPlace& own) {
        const int rows = Dense::swaps(params) ? Dense::width_of(params) : Dense::rows_of(params);
        const int cols = Dense::swaps(params) ? Dense::rows_of(params) : Dense::width_of(params);
        const int lane = arch::thread_index() % warp_size;
        Queue queue = queue_of(params);
        typename GroupScheduler<cut>::Cursor cursor;
        arch::pdl_wait();
        TILEMAT_NO_UNROLL
        for (unsigned number = own.cluster;; number += params.clusters) {
            GroupTile tile = params.scheduler.find(cursor, number);
            tile.row += own.row * rows;
            tile.col += own.col * cols;
            tile.length = smaller(tile.length, cut == Cut::n ? cols : rows);
            if (lane == 0) queue.push({tile, width_of(params, tile), steps_of(params, tile)});
            arch::sync_warp();
            if (!tile.exists()) break;
        }
        if (arch::block_index() == 0) detail::check_ends(params.problem.groups.ends, lane, warp_size);
    }

    /// Waits for a job, and returns whether it has a tile. All lanes of a warp must call this.
    static TILEMAT_INLINE bool has_job(const Queue& queue, unsigned place = 0) {
        return arch::uniform(int{queue.wait(place).tile.exists()}) != 0;
    }

    static TILEMAT_INLINE TilePlace place_of(const Params& params, const GroupTile& tile) {
        return {params.problem.groups.entry_of(tile.group), tile.row, tile.col};
    }

    /// The tile's first row or column, on the side that is cut.
    static TILEMAT_INLINE int start_of(const GroupTile& tile) { return cut == Cut::m ? tile.row : tile.col; }

    static TILEMAT_INLINE int width_of(const Params& params, const GroupTile& tile) {
        if (!params.varies_width || !tile.exists()) return Dense::width_of(params);
        const int least = ceil_div(smaller(tile.end - start_of(tile), tile.length), 8);
        return 8 * (least + arch::trailing_zeros(params.widths >> (least - 1)));
    }

    static TILEMAT_INLINE int steps_of(const Params& params, const GroupTile& tile) {
        if (cut != Cut::k) return tile.group < params.problem.groups.ends.count ? params.steps : 0;
        if (tile.begin == tile.end || params.steps == 0) return 0;
        if (pads_in_front) return ceil_div(tile.end - tile.begin, Dense::depth);
        return (ceil_div(tile.end, spread_unit) - tile.begin / spread_unit) * (spread_unit / Dense::depth);
    }

    /// TMA's K coordinate for a tile's first step.
    static TILEMAT_INLINE int first_k_of(const GroupTile& tile, int steps) {
        if (cut != Cut::k) return 0;
        if (pads_in_front) return tile.end - tile.begin - steps * Dense::depth;
        return static_cast<int>(GroupSlots{spread_unit}.first_of(tile.group, tile.begin)) * spread_unit;
    }
};

}  // namespace tilemat::detail
