// A pass of a reduction across the lines of a matrix.
#pragma once

#include <numeric>

#include "tilemat/algorithms/fold.hpp"

namespace tilemat::detail {

/// A group of threads has one vector's worth of positions, and leaves a total for each. Its threads take different
/// lines. The groups of a warp lie side by side, so that its loads are coalesced.
///
/// If the lines follow each other without gaps but are not aligned, a few of them are *joined* into one line that is.
/// Each of those leaves its own totals, and the next pass combines them.
template <class Fold>
class FoldAcross {
    using Total = typename Fold::Total;
    static constexpr int width = Fold::width;
    /// Small totals leave the registers for more loads. Large ones do better with more threads.
    static constexpr bool has_large_totals = width * sizeof(Total) > 64;
    static constexpr int loads_in_flight = (has_large_totals ? 1 : 2) * Fold::loads_in_flight;

public:
    static constexpr bool has_adjacent_lanes = false;
    static constexpr int blocks_per_sm = has_large_totals ? 4 : 2;

    struct Totals {
        Total of[width];
    };

    explicit FoldAcross(const Fold& fold) : fold_(fold) {}

    /// The shape of the totals.
    [[nodiscard]] auto left() const {
        return decltype(fold_.extent){parts_ * joined_, fold_.extent.cols, fold_.extent.counts};
    }
    [[nodiscard]] bool is_last() const { return left().rows == 1; }

    template <class SpaceBackend>
    void run(const SpaceBackend& backend, Total* totals, typename Fold::Result* results = nullptr) {
        fold_.totals = totals;
        fold_.results = results;
        backend.for_each_group(entries_.threads(), log_lanes_, *this);
    }

    [[nodiscard]] TILEMAT_INLINE Totals identity() const {
        Totals totals;
        TILEMAT_UNROLL
        for (Total& total : totals.of) total = fold_.operation.identity();
        return totals;
    }

    [[nodiscard]] TILEMAT_INLINE Totals combined(Totals x, const Totals& y) const {
        TILEMAT_UNROLL
        for (int j = 0; j < width; ++j) x.of[j] = fold_.operation(x.of[j], y.of[j]);
        return x;
    }

    [[nodiscard]] TILEMAT_INLINE Totals part(Index group, int lane) const {
        const Columns mine = columns_of(group);
        const Index line = (mine.part << log_lanes_) + lane;
        Totals own;
        fold_.accumulate(own.of, [&]<bool IsFast>(std::bool_constant<IsFast>, const auto& take) {
            if constexpr (IsFast && width > 1) {
                if (has_vectors_ && mine.offset(width - 1) < length_) visit<width, loads_in_flight>(mine, line, take);
                else visit<1, larger(4 * Fold::loads_in_flight / width, 1)>(mine, line, take);
            } else {
                visit<1, IsFast ? Fold::loads_in_flight : 1>(mine, line, take);
            }
            if (width > 1 && line == owner_of_rest_) visit_rest(mine, take);
        });
        return own;
    }

    TILEMAT_INLINE void store(Index group, const Totals& totals) const {
        const Columns mine = columns_of(group);
        TILEMAT_UNROLL
        for (int j = 0; j < width; ++j) {
            if (mine.offset(j) < length_)
                fold_.store((mine.entry * parts_ + mine.part) * length_ + mine.offset(j), totals.of[j]);
        }
    }

private:
    /// The lines that are worth a thread, and the most that one is meant to take. Rounding the parts down can double
    /// those. The limit is lower for a sum, whose rounding error grows with a thread's terms.
    static constexpr Index least_lines = 16;
    static constexpr Index most_lines = Fold::is_idempotent ? 512 : 256;

    struct Columns {
        typename Fold::Inputs x;
        Index entry;
        Index part;
        Index first;
        Index step;

        /// Where the group's element `j` lies in a joined line.
        [[nodiscard]] TILEMAT_INLINE Index offset(int j) const { return first + j * step; }
    };

    /// Without vectors, a group's elements lie far apart, so that each load of a warp is contiguous.
    [[nodiscard]] TILEMAT_INLINE Columns columns_of(Index group) const {
        const auto share = entries_.share_of(group);
        const auto [part, vector] = vectors_in_line_.divide(share.thread);
        return {fold_.inputs(share.place), share.entry, part, has_vectors_ ? vector * width : vector,
                has_vectors_ ? 1 : vectors_};
    }

    /// Where element `j` of the first joined line lies. One that is past the line's end repeats element 0, and its
    /// total is never stored.
    [[nodiscard]] TILEMAT_INLINE Position start_of(const Columns& mine, int j) const {
        const auto [row, col] = by_cols_.divide(mine.offset(j) < length_ ? mine.offset(j) : mine.first);
        return {static_cast<int>(row), col, mine.entry};
    }

    /// Takes the thread's whole joined lines.
    template <int Width, int InFlight, class Take>
    TILEMAT_INLINE void visit(const Columns& mine, Index line, const Take& take) const {
        Position starts[width];
        TILEMAT_UNROLL
        for (int j = 0; j < width; ++j) starts[j] = start_of(mine, j);
        Index row = line * joined_;
        if constexpr (InFlight > 1) row = visit_in_rounds<Width, InFlight>(mine, starts, row, take);
        static_cast<void>(visit_in_rounds<Width, 1>(mine, starts, row, take));
    }

    /// Takes `InFlight` lines at a time from `row` on, while so many remain. Returns the row of the next line.
    template <int Width, int InFlight, class Take>
    [[nodiscard]] TILEMAT_INLINE Index visit_in_rounds(const Columns& mine, const Position (&starts)[width], Index row,
                                                       const Take& take) const {
        const Index step = (parts_ << log_lanes_) * joined_;
        const auto position = [&](int i, int j) {
            return Position{row + i * step + starts[j].row, starts[j].col, mine.entry};
        };
        TILEMAT_NO_UNROLL
        for (; row < whole_rows_ - (InFlight - 1) * step; row += InFlight * step) {
            typename Fold::template Loaded<Width> loaded[InFlight][width / Width];
            TILEMAT_UNROLL
            for (int i = 0; i < InFlight; ++i) {
                TILEMAT_UNROLL
                for (int j = 0; j < width / Width; ++j)
                    loaded[i][j] = mine.x.template read<Width>(position(i, j).row, position(i, j).col);
            }
            TILEMAT_UNROLL
            for (int i = 0; i < InFlight; ++i) {
                TILEMAT_UNROLL
                for (int j = 0; j < width; ++j) {
                    const auto& run = loaded[i][j / Width];
                    take(j, true, position(i, j), run.a[j % Width], run.b[j % Width]);
                }
            }
        }
        return row;
    }

    template <class Take>
    TILEMAT_INLINE void visit_rest(const Columns& mine, const Take& take) const {
        TILEMAT_UNROLL
        for (int j = 0; j < width; ++j) {
            Position at = start_of(mine, j);
            at.row += whole_rows_;
            if (at.row >= fold_.extent.rows) break;
            const auto loaded = mine.x.template read<1>(at.row, at.col);
            take(j, true, at, loaded.a[0], loaded.b[0]);
        }
    }

    [[nodiscard]] bool is_aligned() const {
        return fold_.first_entry.a.is_aligned_for(width) && fold_.first_entry.b.is_aligned_for(width);
    }

    [[nodiscard]] int lines_to_join() const {
        const Index cols = fold_.extent.cols;
        const bool is_flat = fold_.first_entry.a.is_flat(cols, width) && fold_.first_entry.b.is_flat(cols, width);
        const bool pays = !is_aligned() && fold_.extent.rows >= Fold::vectors_per_thread * width;
        return is_flat && pays ? width / static_cast<int>(std::gcd(cols, Index{width})) : 1;
    }

    /// The lines that a thread could take with every SM still full.
    [[nodiscard]] Index spare_lines() const {
        return fold_.extent.counts.product() * lines_ * vectors_ / Fold::enough_threads;
    }

    /// A warp reads 128 bytes of a line at once, or twice that if its totals are few beside its loads. Totals come from
    /// L2, where 32 bytes are enough.
    [[nodiscard]] Index lanes() const {
        constexpr Index many_lines = 384;
        const Index of_elements = spare_lines() > many_lines ? 2 : 4;
        return has_vectors_ ? smaller(ceil_div(lines_, least_lines), Fold::takes_totals ? 16 : of_elements) : 1;
    }

    /// Writing and reading the totals costs bandwidth, so a thread takes more lines as long as enough threads remain.
    /// That count of parts is rounded down, since one more would start a wave that is nearly empty.
    [[nodiscard]] Index parts() const {
        constexpr Index least = Fold::takes_totals ? least_lines : Fold::vectors_per_thread;
        const auto most = larger<Index>(smaller(spare_lines(), most_lines), 1);
        return larger<Index>(smaller(ceil_div(lines_, least << log_lanes_), lines_ / (most << log_lanes_)), 1);
    }

    Fold fold_;
    int joined_ = lines_to_join();
    bool has_vectors_ = joined_ > 1 || is_aligned();
    /// The number of joined lines, and the elements and the vectors in one.
    Index lines_ = ceil_div<Index>(fold_.extent.rows, joined_);
    Index length_ = joined_ * fold_.extent.cols;
    Index vectors_ = ceil_div<Index>(length_, width);
    int log_lanes_ = log_of(lanes());
    /// The totals that it leaves for each position in a joined line.
    Index parts_ = parts();
    /// The rows after `whole_rows_` make no whole joined line. They go to the thread whose first line is this one.
    Index whole_rows_ = fold_.extent.rows / joined_ * joined_;
    Index owner_of_rest_ = whole_rows_ / joined_ % (parts_ << log_lanes_);
    Divisor by_cols_{fold_.extent.cols};
    Divisor vectors_in_line_{vectors_};
    Entries<decltype(Fold::extent)::is_batch> entries_{fold_.extent.counts, parts_ * vectors_};
};

}  // namespace tilemat::detail
