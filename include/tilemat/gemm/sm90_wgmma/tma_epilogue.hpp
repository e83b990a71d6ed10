// The fast epilogue of the wgmma kernel: results are finished in registers, and TMA stores them during the next tile.
#pragma once

#include "tilemat/gemm/sm90_wgmma/lane_stores.hpp"
#include "tilemat/mainloop/tma_operand.hpp"

namespace tilemat::detail {

/// Each warp works alone, a subtile at a time. All blocks finish a tile at the same time, and memory cannot take so
/// many stores at once. So some subtiles wait in `SpareRegisters`, and are stored in pauses of the next tile's main
/// loop. The lanes, and not TMA, store a subtile that extends past the tile's width, those that find no room to wait,
/// and those of a block's last tile, whose latency nothing would hide. The lanes also store to an unaligned C, but a
/// kernel that supports both orientations has that path only for A on the left.
template <class Problem, int Bands, int MostWidth, Left Side, bool Interleaves, int SpareRegisters>
class TmaEpilogue {
    using Sum = typename Problem::Accumulator;

public:
    /// Whether this epilogue supports C's element type.
    static constexpr bool exists =
        4 % sizeof(typename Problem::Output) == 0 && std::is_trivially_copyable_v<typename Problem::Output>;

private:
    using Output = std::conditional_t<exists, typename Problem::Output, Sum>;
    using Finished = Subtile<Output, MostWidth, Interleaves>;
    template <bool Swaps>
    using SharedIf = typename Finished::template Shared<Swaps>;
    using Shared = SharedIf<Side == Left::b>;

    static constexpr int span = Finished::span;
    static constexpr int in_band = Finished::in_width;
    static constexpr int subtiles = Bands * in_band;
    static constexpr int held = exists ? smaller(subtiles, SpareRegisters / Finished::registers) : 0;

public:
    template <class Executor>
    static TmaOperand map(const Problem& problem, bool swaps, const Executor& executor) {
        return {problem.c, problem.batch, (swaps ? 16 : span) * size_of<Output>, swaps ? span : 16, executor};
    }

    TILEMAT_INLINE TmaEpilogue(const Problem& problem, const TmaOperand& c, const WarpShare<Bands>& share, bool swaps)
        : problem_(problem), c_(c), share_(share), swaps_(swaps) {}

    /// Whether this epilogue can store a tile. A user's functor must not be called outside C, and a test of each
    /// element would keep the calls from overlapping. So with such a functor, C's edge must cut through none of the
    /// warp's squares.
    [[nodiscard]] TILEMAT_INLINE bool suits(const TilePlace& tile) const {
        if (problem_.is_before_group(tile.row, tile.col)) return false;
        if constexpr (Problem::Epilogue::is_pure) return true;
        const Index rows_inside = swaps_ ? problem_.n() - tile.col : problem_.m() - tile.row;
        return share_.first_row(Bands - 1) + 16 <= rows_inside && width_inside(tile) % 16 == 0;
    }

    /// Finishes a tile's results and starts to store them. `result(accumulator, cell)` finishes one element. No subtile
    /// of an earlier tile may still be waiting. If the tile `is_last`, all its subtiles are stored now.
    template <class Result>
    TILEMAT_INLINE void run(const TilePlace& tile, const Sum (&accumulators)[Bands][MostWidth / 2], bool is_last,
                            Result result) {
        const int width = width_inside(tile);
        aim_at(tile, width);
        // Only an epilogue functor sees coordinates, so without one, the same code serves both orientations.
        if constexpr (Side == Left::either && !std::is_same_v<typename Problem::Epilogue, NoEpilogue>) {
            if (swaps_) finish<true>(tile, accumulators, width, result);
            else finish<false>(tile, accumulators, width, result);
        } else {
            finish<Side == Left::b>(tile, accumulators, width, result);
        }
        waiting_ = Bands == 1 ? ceil_div(width, span) : subtiles;
        const int kept = is_last ? 0 : held;
        const int room = is_last ? 0 : held + share_.buffer_count;
        if (c_.exists && waiting_ > room) store_at_once(room);
        TILEMAT_NO_UNROLL
        while (waiting_ > kept) send<subtiles>(larger(waiting_ - share_.buffer_count, kept));
    }

    /// The number of subtiles that still wait in registers.
    [[nodiscard]] TILEMAT_INLINE int waiting() const { return held > 0 ? waiting_ : 0; }

    /// The steps from one pause to the next, in a main loop of so many `steps`.
    static TILEMAT_INLINE int interval(int steps) { return is_long(steps) ? steps / (held + 1) : larger(steps / 3, 1); }

    /// The consumers ask for different steps, so that one keeps the tensor cores busy while another stores.
    [[nodiscard]] TILEMAT_INLINE int first_pause(int steps) const {
        return interval(steps) + share_.warp / 4 * (is_long(steps) ? 2 : 1);
    }

    /// Stores what is due in one pause.
    TILEMAT_INLINE void send_held([[maybe_unused]] int steps) {
        if constexpr (held > 0) send<held>(larger(waiting_ - (is_long(steps) ? 1 : share_.buffer_count), 0));
    }

    /// Tells the compiler that no subtile is held, which frees those registers on the caller's path.
    TILEMAT_INLINE void forget() {
        TILEMAT_UNROLL
        for (int i = 0; i < held; ++i) finished_[i] = {};
    }

    /// Returns when TMA has read all of the warp's buffers.
    static TILEMAT_INLINE void free_buffers() {
        arch::wait_for_tma_stores<0>();
        arch::sync_warp();
    }

private:
    /// A pause takes about as long as a step. A long main loop hides one for each subtile, which spreads the stores
    /// best. A short one must make do with fewer pauses, each of which fills all the buffers.
    static TILEMAT_INLINE bool is_long(int steps) { return steps >= 2 * (held + 1); }

    /// The rows and the columns of C from a given one on. TMA's limits keep these counts within 32 bits.
    [[nodiscard]] TILEMAT_INLINE int rows_from(Index row) const { return static_cast<int>(problem_.m() - row); }
    [[nodiscard]] TILEMAT_INLINE int cols_from(Index col) const { return static_cast<int>(problem_.n() - col); }

    [[nodiscard]] TILEMAT_INLINE int width_inside(const TilePlace& tile) const {
        return larger(smaller(swaps_ ? rows_from(tile.row) : cols_from(tile.col), share_.width), 0);
    }

    /// Subtiles are numbered along the width, one band after another.
    static TILEMAT_INLINE int start_in_width(unsigned number) {
        return static_cast<int>(Bands == 1 ? number : number % in_band) * span;
    }

    static TILEMAT_INLINE int start_in_rows(unsigned number) {
        return static_cast<int>(Bands == 1 ? 0 : number / in_band) * arch::warpgroup_rows;
    }

    TILEMAT_INLINE void aim_at(const TilePlace& tile, int width) {
        const Index row = tile.row + (swaps_ ? 0 : share_.first_row(0));
        const Index col = tile.col + (swaps_ ? share_.first_row(0) : 0);
        part_ = {static_cast<int>(tile.entry.outer),
                 static_cast<int>(tile.entry.inner),
                 static_cast<int>(row),
                 static_cast<int>(col),
                 swaps_ ? width : rows_from(row),
                 swaps_ ? cols_from(col) : width};
    }

    template <bool Swaps, class Result>
    TILEMAT_INLINE void finish(const TilePlace& tile, const Sum (&accumulators)[Bands][MostWidth / 2], int width,
                               Result result) {
        const int lane = lane_afresh();
        TILEMAT_UNROLL
        for (int i = 0; i < subtiles; ++i) {
            const int x = share_.first_row(i / in_band);
            const int first = start_in_width(i);
            const TilePlace place{tile.entry, tile.row + (Swaps ? first : x), tile.col + (Swaps ? x : first)};
            const auto last_row = static_cast<int>(problem_.m() - 1 - place.row);
            const auto last_col = static_cast<int>(problem_.n() - 1 - place.col);
            // For a cell outside C, the library's own epilogues are called with the nearest cell inside.
            const auto value_of = [&](Sum sum, int row, int col) {
                constexpr bool clamps = Problem::Epilogue::is_pure;
                return result(sum, problem_.cell(place.entry, place.row + (clamps ? smaller(row, last_row) : row),
                                                 place.col + (clamps ? smaller(col, last_col) : col)));
            };
            finished_[i] = {};
            TILEMAT_UNROLL
            for (int square = 0; square < Finished::squares; ++square) {
                // With no functor, squares past the width are converted too, which takes no longer than zeroing them.
                constexpr bool skips = !std::is_same_v<typename Problem::Epilogue, NoEpilogue>;
                constexpr int skipped_together = Problem::Epilogue::is_pure ? Finished::squares : 1;
                if (first + square * 16 < MostWidth && (!skips || first + square / skipped_together * 16 < width))
                    finished_[i].template set<Swaps>(lane, square, &accumulators[i / in_band][first / 2], value_of);
            }
        }
    }

    [[nodiscard]] TILEMAT_INLINE MatrixView<Output> c() const {
        if constexpr (exists) return problem_.c[{part_.outer, part_.inner}];
        else return {};
    }

    [[nodiscard]] TILEMAT_INLINE VectorStores<Output, span> vector_stores() const {
        return {c(), part_.row, part_.col, part_.rows, part_.cols, swaps_};
    }

    /// The lanes store all but the first `kept` subtiles, in straight-line code with no waits for TMA between them. It
    /// is for a block's last tile, whose latency nothing hides, and for subtiles that neither the registers nor the
    /// buffers can hold.
    TILEMAT_INLINE void store_at_once(int kept) {
        free_buffers();
        if (Side == Left::either && swaps_) store_from<Side != Left::a>(kept);
        else store_from<Side == Left::b>(kept);
        waiting_ = kept;
    }

    template <bool Swaps>
    TILEMAT_INLINE void store_from(int first) const {
        const VectorStores<Output, span> stores(c(), part_.row, part_.col, part_.rows, part_.cols, Swaps);
        const SharedIf<Swaps> shared(share_.buffer(0));
        const int lane = lane_afresh();
        TILEMAT_UNROLL
        for (int i = subtiles - 1; i >= 0; --i) {
            const int x = start_in_rows(i);
            const int y = start_in_width(i);
            if (Bands == 1 && y >= (Swaps ? part_.rows : part_.cols)) continue;
            if (i < held + most_c_buffers && i < first) break;
            finished_[i].template store<Swaps>(lane, shared);
            arch::sync_warp();
            stores.store(shared.memory(), Swaps ? y : x, Swaps ? x : y);
            arch::sync_warp();
        }
    }

    /// Stores the waiting subtiles from number `first` on, each through a buffer of its own, so that they share one
    /// fence. At most `Among` may be waiting.
    template <int Among>
    TILEMAT_INLINE void send(int first) {
        free_buffers();
        if (Side == Left::either && swaps_) stage<Among, Side != Left::a>(first);
        else stage<Among, Side == Left::b>(first);
        arch::fence_async_proxy();
        arch::sync_warp();
        TILEMAT_NO_UNROLL
        do {
            --waiting_;
            store(share_.buffer(waiting_ - first), waiting_);
        } while (waiting_ > first);
        arch::commit_tma_stores();
    }

    template <int Among, bool Swaps>
    TILEMAT_INLINE void stage(int first) const {
        // Given tests of `i` against the bounds, the compiler would index the array, and so move it to local memory.
        const int lane = lane_afresh();
        static_assert(Among < 31);
        const int chosen = arch::opaque((1 << waiting_) - (1 << first));
        TILEMAT_UNROLL
        for (int i = 0; i < Among; ++i) {
            if ((chosen & 1 << i) != 0)
                finished_[i].template store<Swaps>(lane, SharedIf<Swaps>(share_.buffer(i - first)));
        }
    }

    TILEMAT_INLINE void store(std::byte* buffer, int number) const {
        const int row = swaps_ ? start_in_width(number) : start_in_rows(number);
        const int col = swaps_ ? start_in_rows(number) : start_in_width(number);
        // TMA clips a box to C, but not to a group of its rows.
        const bool is_in_group = Problem::cut != Cut::m || row + (swaps_ ? span : 16) <= part_.rows;
        if (c_.exists && start_in_width(number) + span <= share_.width && is_in_group) {
            if (arch::is_elected())
                arch::tma_store(
                    c_.map,
                    c_.place<RowMajor>({part_.outer, part_.inner}, Index{part_.row} + row, Index{part_.col} + col),
                    buffer);
        } else if (c_.exists) {
            vector_stores().store(buffer, row, col);
        } else {
            detail::store_elements(Shared(buffer), c(), Index{part_.row} + row, Index{part_.col} + col,
                                   part_.rows - row, part_.cols - col);
        }
    }

    /// The warp's part of the tile that the waiting subtiles belong to: its batch entry, its first element, and its
    /// extent inside C.
    struct Part {
        int outer, inner;
        int row, col;
        int rows, cols;
    };

    const Problem& problem_;
    const TmaOperand& c_;
    const WarpShare<Bands>& share_;
    bool swaps_;
    int waiting_ = 0;
    Part part_ = {};
    Finished finished_[subtiles];
};

}  // namespace tilemat::detail
