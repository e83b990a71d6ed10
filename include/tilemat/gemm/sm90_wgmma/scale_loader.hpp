// ScaleLoader: one warp brings the block scales of each step into its stage, beside the tiles that TMA brings.
#pragma once

#include "tilemat/arch/async_copy.hpp"
#include "tilemat/arch/counted_copy.hpp"
#include "tilemat/gemm/sm90_wgmma/params.hpp"
#include "tilemat/mainloop/lane_scales.hpp"

namespace tilemat::detail {

/// The warp copies single floats by cp.async, so the scales may have any layout and alignment. `Depth` is the depth of
/// a K step. Neither input has more than `MostScales` scales in a stage.
template <class Problem, int Depth, int MostScales>
class ScaleLoader {
public:
    static constexpr int pitch_a = input_kind<Problem>.scale_pitch_a;
    static constexpr int pitch_b = input_kind<Problem>.scale_pitch_b;

    /// The scales in a stage, as the consumers read them.
    template <bool Swaps>
    static TILEMAT_INLINE auto of_stage(const Sm90Params<Problem>& params, int stage) {
        const float* left = first_of(params, stage);
        return StageScales<(Swaps ? pitch_b : pitch_a), (Swaps ? pitch_a : pitch_b)>{left,
                                                                                     left + params.memory.left_scales};
    }

    /// Loads the scales for the `steps` of one tile, from `k` on. The right operand's tile is `width` wide.
    static TILEMAT_INLINE void load_all(const Sm90Params<Problem>& params, StageRing& ring, const TilePlace& tile,
                                        int width, int k, int steps) {
        const Problem& problem = params.problem;
        const bool swaps = params.swaps;
        const int right = params.memory.left_scales;
        Source<pitch_a> a(problem.scales.a, tile.entry, k, {tile.row, problem.m()}, swaps ? width : params.left_rows);
        Source<pitch_b> b(problem.scales.b, tile.entry, k, {tile.col, problem.n()}, swaps ? params.left_rows : width);
        TILEMAT_NO_UNROLL
        for (; steps > 0; --steps, ring.advance()) {
            arch::Barrier* barrier = ring.wait_until_free();
            float* stage = first_of(params, ring.stage());
            const int copies =
                a.copy(stage + (swaps ? right : 0), barrier) + b.copy(stage + (swaps ? 0 : right), barrier);
            arch::arrive_after_copies(barrier, copies);
            k += Depth;
            if (Depth == scale_block_side || k % scale_block_side == 0) {
                a.advance(problem.scales.a.k_step);
                b.advance(problem.scales.b.k_step);
            }
        }
    }

    /// A thread must not exit with copies in flight.
    static TILEMAT_INLINE void finish() {
        arch::commit_copies();
        arch::wait_for_copies<0>();
    }

private:
    /// The scales that one lane copies for one input. Their addresses stay in registers, since a narrow tile's step is
    /// short.
    template <int Pitch>
    class Source {
        static constexpr int turns = Pitch == 1 ? ceil_div(MostScales, warp_size) : smaller(Pitch, 1);

    public:
        /// The tile has `count` columns from the start of `cols`. Columns past their end read the last scale.
        template <class Grid>
        TILEMAT_INLINE Source(const Grid& grid, Nested entry, int k, Range cols, int count)
            : lane_(lane_afresh()), cols_left_(count - lane_ * Pitch) {
            TILEMAT_UNROLL
            for (int turn = 0; turn != turns; ++turn) {
                const int col = static_cast<int>(cols.begin) + (turn * warp_size + lane_) * Pitch;
                addresses_[turn] = grid.address(entry, k, smaller(col, static_cast<int>(cols.end) - 1));
            }
        }

        /// Starts the copies for one step, and returns how many this lane has started.
        TILEMAT_INLINE int copy(float* target, arch::Barrier* barrier) const {
            int copies = 0;
            TILEMAT_UNROLL
            for (int turn = 0; turn != turns; ++turn) {
                arch::keep_in_step();
                const bool is_wanted = turn * warp_size < cols_left_;
                arch::copy_counted(target + turn * warp_size + lane_, addresses_[turn], is_wanted, barrier);
                copies += int{is_wanted};
            }
            return copies;
        }

        TILEMAT_INLINE void advance(Index k_step) {
            TILEMAT_UNROLL
            for (int turn = 0; turn != turns; ++turn) addresses_[turn] += k_step;
        }

    private:
        int lane_;
        int cols_left_;
        const float* addresses_[larger(turns, 1)] = {};
    };

    static TILEMAT_INLINE float* first_of(const Sm90Params<Problem>& params, int stage) {
        return reinterpret_cast<float*>(arch::shared_memory() + params.scales_offset +
                                        stage * params.memory.scale_bytes);
    }
};

}  // namespace tilemat::detail
