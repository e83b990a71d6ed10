// Sm90Epilogue: what a consumer warp does besides multiplying. It picks an epilogue path for each tile. In pauses of
// the main loop, it stores the previous tile's results, and prefetches the matrix that the epilogue reads.
#pragma once

#include "tilemat/gemm/sm90_wgmma/operand_reader.hpp"
#include "tilemat/gemm/sm90_wgmma/register_epilogue.hpp"
#include "tilemat/gemm/sm90_wgmma/row_epilogue.hpp"
#include "tilemat/gemm/sm90_wgmma/tma_epilogue.hpp"
#include "tilemat/scheduler/tiled_problem.hpp"

namespace tilemat::detail {

/// The epilogue path that the host chooses for a launch.
struct Sm90Output {
    TmaOperand map = {};
    /// Whether TmaEpilogue may write C, and whether an OperandReader runs before it.
    bool is_fast = false;
    bool reads_ahead = false;
    bool is_aligned = false;
    /// Whether RegisterEpilogue writes C, or the partial sums.
    bool is_direct = false;
};

/// `Interleaves` is set if the left operand goes through registers, which reorders a lane's rows (see
/// `accumulator_row`).
template <class Problem, int Bands, int LeastWidth, int MostWidth, Left Side, bool Interleaves, int SpareRegisters>
class Sm90Epilogue {
    using Sum = typename Problem::Accumulator;
    using Total = typename Problem::PlainTotal;
    using Output = typename Problem::Output;
    using Fast = TmaEpilogue<Problem, Bands, MostWidth, Side, Interleaves, SpareRegisters>;
    using Direct = RegisterEpilogue<Problem, Bands, MostWidth, Interleaves>;
    static constexpr bool has_direct = Direct::exists && LeastWidth < MostWidth && LeastWidth <= most_direct_width;

    /// The matrix that is read ahead is the epilogue's own if it has one, and otherwise C, for beta.
    static constexpr bool has_own_operand = !std::is_void_v<typename Problem::Epilogue::Operand>;
    using Element = std::conditional_t<has_own_operand, typename Problem::Epilogue::Operand, Output>;
    static constexpr bool can_read_ahead =
        Fast::exists && Side != Left::b && (sizeof(Element) == 2 || sizeof(Element) == 4) &&
        alignof(Element) == sizeof(Element) && std::is_default_constructible_v<Element> &&
        (has_own_operand || (std::is_same_v<Sum, float> && RealNumber<Output> && holds_all_of<Sum, Output>));
    using Reader = OperandReader<Element, Bands, MostWidth, Interleaves>;

    /// How many steps before a tile's end the epilogue's operand is prefetched: early enough to cover DRAM's latency,
    /// and late enough that L2 does not evict it.
    static constexpr int steps_ahead = 8;

public:
    using Rows = RowEpilogue<Problem, Bands, MostWidth, Side, Interleaves>;

    template <class Executor>
    static Sm90Output plan(const Problem& problem, bool swaps, int tile_cols, bool prefers_direct,
                           const Executor& executor) {
        Sm90Output output{.is_aligned = detail::alignment_of(problem.c) == vector_bytes &&
                                        tile_cols * size_of<Output> % vector_bytes == 0};
        output.is_direct = has_direct && prefers_direct && (problem.is_plain() || problem.is_split());
        if (output.is_direct) return output;
        if constexpr (Fast::exists) {
            if (problem.is_split() || problem.scaling.defers_alpha()) return output;
            const bool reads_both = has_own_operand && problem.scaling.reads_output();
            output.reads_ahead = can_read_ahead && !swaps && reads(problem) && !reads_both &&
                                 detail::alignment_of(operand_of(problem)) == vector_bytes;
            const bool needs_reader = problem.scaling.reads_output() || (has_own_operand && can_read_ahead && !swaps);
            output.is_fast = output.reads_ahead || !needs_reader;
            if (output.is_fast && output.is_aligned && detail::fits_tma(problem.c, problem.batch))
                output.map = Fast::map(problem, swaps, executor);
            else if (swaps && Side == Left::either) output.is_fast = false;
        }
        return output;
    }

    /// The tile has `rows` of the left operand. A warp has no results if it hands its part of K to another block.
    TILEMAT_INLINE Sm90Epilogue(const Problem& problem, const Sm90Output& output, const WarpShare<Bands>& share,
                                int rows, bool swaps, bool has_results = true)
        : problem_(problem),
          output_(output),
          share_(share),
          fast_(problem, output.map, share, swaps),
          rows_(rows),
          swaps_(swaps),
          prefetches_(has_results && reads(problem) && !(has_direct && output.is_direct)) {}

    /// Starts a tile of so many `steps`. Returns the step before which the main loop must stop, or `steps`.
    TILEMAT_INLINE int first_pause(int steps) {
        must_prefetch_ = prefetches_;
        return next_pause(fast_.first_pause(steps), steps);
    }

    /// Whether the main loop must call `pause` where it has stopped.
    [[nodiscard]] TILEMAT_INLINE bool needs_pause() const { return fast_.waiting() > 0 || must_prefetch_; }

    /// Does the next store or prefetch, before `step` or after the last one. Returns the next step to stop at.
    template <class Place>
    TILEMAT_INLINE int pause(Place place, int step, int steps) {
        if (fast_.waiting() > 0) fast_.send_held(steps);
        else prefetch(place());
        return next_pause(step + Fast::interval(steps), steps);
    }

    TILEMAT_INLINE void store(const TilePlace& tile, typename Rows::Accumulators& accumulators, bool is_last) {
        if constexpr (has_direct) {
            if (output_.is_direct) {
                const Direct direct(problem_, tile, share_, swaps_);
                if (Side != Left::b && problem_.is_split()) direct.store_partials(accumulators[0], tile.slot);
                else if (Side != Left::b && output_.is_aligned && !swaps_) direct.store_pairs(accumulators[0]);
                else direct.store_elements(accumulators[0]);
                return fast_.forget();
            }
        }
        if (output_.is_fast && fast_.suits(tile)) {
            if constexpr (Fast::exists) store_fast(tile, accumulators, is_last);
        } else {
            Fast::free_buffers();
            Rows(problem_, share_, swaps_).run(tile, accumulators, output_.is_aligned);
            fast_.forget();
        }
    }

    /// A block must not exit before TMA has read its buffers.
    static TILEMAT_INLINE void finish() { Fast::free_buffers(); }

private:
    static TILEMAT_INLINE bool reads(const Problem& problem) {
        return has_own_operand || problem.scaling.reads_output();
    }

    /// The stores must end before the prefetch, which may use the same buffers.
    [[nodiscard]] TILEMAT_INLINE int next_pause(int wanted, int steps) const {
        const int last = must_prefetch_ ? larger(steps - steps_ahead, 0) : steps;
        return fast_.waiting() > 0 ? smaller(wanted, last) : last;
    }

    TILEMAT_INLINE void prefetch(const TilePlace& tile) {
        must_prefetch_ = false;
        detail::prefetch_tile(operand_of(problem_)[tile.entry], tile, swaps_ ? share_.width : rows_,
                              swaps_ ? rows_ : share_.width, rows_ / (16 * Bands) * warp_size);
        // Otherwise ptxas takes the loop over tiles for divergent, keeps its state out of uniform registers, and
        // spills.
        arch::sync_warp();
        if constexpr (can_read_ahead) {
            if (output_.reads_ahead && fast_.suits(tile)) {
                Fast::free_buffers();
                reader(tile).start();
            }
        }
    }

    /// The matrix that the epilogue reads, cut off where the launch's region of C ends.
    static TILEMAT_INLINE Operand<const Element, RowMajor> operand_of(const Problem& problem) {
        if constexpr (has_own_operand) {
            const auto [whole, stride] = problem.epilogue.operand();
            return {{Unchecked{}, whole.data(), problem.m(), problem.n(), whole.ld()}, stride};
        } else {
            return {problem.c.first, problem.c.stride};
        }
    }

    [[nodiscard]] TILEMAT_INLINE Reader reader(const TilePlace& tile) const {
        return {operand_of(problem_)[tile.entry], tile, share_};
    }

    /// Replaces each accumulator by the bits of the epilogue's result. For a cell outside C, the library's own
    /// epilogues are called with the nearest cell inside, and a user's functor is not called.
    TILEMAT_INLINE void combine_in_place(const TilePlace& tile, typename Rows::Accumulators& accumulators) const {
        constexpr bool is_pure = Problem::Epilogue::is_pure;
        const auto last_row = static_cast<int>(problem_.m() - 1 - tile.row);
        const auto last_col = static_cast<int>(problem_.n() - 1 - tile.col);
        reader(tile).template apply<!is_pure>(accumulators, [&](Sum& sum, Element element, int row, int col) {
            const Cell cell = problem_.cell(tile.entry, tile.row + (is_pure ? smaller(row, last_row) : row),
                                            tile.col + (is_pure ? smaller(col, last_col) : col));
            const auto result = problem_.epilogue(Total{problem_.apply_alpha(sum)}, cell, element);
            sum = 0;
            memcpy(&sum, &result, sizeof(result));
        });
    }

    /// Stores a tile through TmaEpilogue. The matrix that was read ahead is first combined into the accumulators, so
    /// that the code which stores them is compiled only once.
    TILEMAT_INLINE void store_fast(const TilePlace& tile, typename Rows::Accumulators& accumulators, bool is_last) {
        if constexpr (can_read_ahead && has_own_operand) {
            // A launch that swaps reads the matrix from global memory, in a branch that is compiled separately anyway.
            if (!swaps_) combine_in_place(tile, accumulators);
            fast_.run(tile, accumulators, is_last, [&](Sum sum, const Cell& cell) {
                if constexpr (Side == Left::either) {
                    if (swaps_) return problem_.plain_result(problem_.apply_alpha(sum), cell);
                }
                typename Problem::Epilogue::template Unpacked<Total> result;
                memcpy(static_cast<void*>(&result), &sum, sizeof(result));
                return detail::convert<Output>(result);
            });
        } else {
            scale_in_place(tile, accumulators);
            fast_.run(tile, accumulators, is_last,
                      [&](Sum sum, const Cell& cell) { return problem_.plain_result(sum, cell); });
        }
    }

    /// Applies alpha and beta. The tensor cores idle meanwhile, so an alpha of 1 is skipped.
    TILEMAT_INLINE void scale_in_place([[maybe_unused]] const TilePlace& tile,
                                       typename Rows::Accumulators& accumulators) const {
        if constexpr (can_read_ahead) {
            if (output_.reads_ahead) {
                return reader(tile).template apply<false>(
                    accumulators, [&](Sum& sum, Output old, int /*row*/, int /*col*/) {
                        sum = problem_.scaling.total(problem_.apply_alpha(sum), old);
                    });
            }
        }
        if (problem_.scaling.alpha == 1) return;
        TILEMAT_UNROLL
        for (int i = 0; i < Bands * MostWidth / 2; ++i) {
            Sum& sum = accumulators[i % Bands][i / Bands];
            sum = problem_.apply_alpha(sum);
        }
    }

    const Problem& problem_;
    const Sm90Output& output_;
    const WarpShare<Bands>& share_;
    Fast fast_;
    int rows_;
    bool swaps_;
    bool prefetches_;
    bool must_prefetch_ = false;
};

}  // namespace tilemat::detail
