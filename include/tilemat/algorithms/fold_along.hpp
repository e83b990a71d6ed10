// A pass of a reduction along the lines of a matrix.
#pragma once

#include "tilemat/algorithms/fold.hpp"

namespace tilemat::detail {

/// The threads of a line take its aligned vectors in turn, and likewise the single elements before and after those. The
/// threads that share a warp leave one total.
template <class Fold>
class FoldAlong {
    using Total = typename Fold::Total;
    static constexpr int width = Fold::width;
    static constexpr int loads_in_flight = Fold::loads_in_flight;

public:
    static constexpr bool has_adjacent_lanes = true;
    static constexpr int blocks_per_sm = 3;

    explicit FoldAlong(const Fold& fold) : fold_(fold) {}

    /// The shape of the totals.
    [[nodiscard]] auto left() const { return decltype(fold_.extent){fold_.extent.rows, parts_, fold_.extent.counts}; }
    [[nodiscard]] bool is_last() const { return parts_ == 1; }

    template <class SpaceBackend>
    void run(const SpaceBackend& backend, Total* totals, typename Fold::Result* results = nullptr) {
        fold_.totals = totals;
        fold_.results = results;
        backend.for_each_group(entries_.threads(), log_lanes_, *this);
    }

    [[nodiscard]] TILEMAT_INLINE Total identity() const { return fold_.operation.identity(); }
    [[nodiscard]] TILEMAT_INLINE Total combined(const Total& x, const Total& y) const { return fold_.operation(x, y); }
    TILEMAT_INLINE void store(Index group, const Total& total) const { fold_.store(group, total); }

    [[nodiscard]] TILEMAT_INLINE Total part(Index group, int lane) const {
        const auto share = entries_.share_of(group);
        const auto place = parts_ == 1 ? Divisor::Result<Index>{share.thread, 0} : parts_in_line_.divide(share.thread);
        const Line line{fold_.inputs(share.place), share.entry, place.quotient, (place.remainder << log_lanes_) + lane};
        Total own[1];
        fold_.accumulate(own, [&]<bool IsFast>(std::bool_constant<IsFast>, const auto& take) {
            const Index length = fold_.extent.cols;
            const Index head = has_vectors_ ? smaller<Index>(line.x.a.head_of(line.number, width), length) : 0;
            const Index tail = has_vectors_ ? head + ((length - head) & -width) : length;
            visit<1, 1>(line, 0, head, take);
            if (has_vectors_) visit<width, IsFast ? loads_in_flight : 1>(line, head, tail, take);
            else visit<1, IsFast ? 2 * loads_in_flight : 1>(line, head, tail, take);
            visit<1, 1>(line, tail, length, take);
        });
        return own[0];
    }

private:
    struct Line {
        typename Fold::Inputs x;
        Index entry;
        Index number;
        /// The thread's number among those of the line.
        Index thread;
    };

    /// Takes the thread's share of the runs of `Width` elements from `begin` to `end`.
    template <int Width, int InFlight, class Take>
    TILEMAT_INLINE void visit(const Line& line, Index begin, Index end, const Take& take) const {
        const Index step = (parts_ << log_lanes_) * Width;
        TILEMAT_NO_UNROLL
        for (Index first = begin + line.thread * Width; first < end; first += InFlight * step) {
            // Past the end it loads the first run again, since a branch would keep the loads from overlapping.
            const auto is_inside = [&](int i) { return i == 0 || i * step < end - first; };
            const auto start = [&](int i) { return is_inside(i) ? first + i * step : first; };
            typename Fold::template Loaded<Width> loaded[InFlight];
            TILEMAT_UNROLL
            for (int i = 0; i < InFlight; ++i) loaded[i] = line.x.template read<Width>(line.number, start(i));
            TILEMAT_UNROLL
            for (int i = 0; i < InFlight; ++i) {
                const bool counts = Fold::is_idempotent || is_inside(i);
                TILEMAT_UNROLL
                for (int j = 0; j < Width; ++j)
                    take(0, counts, Position{line.number, start(i) + j, line.entry}, loaded[i].a[j], loaded[i].b[j]);
            }
        }
    }

    /// A thread has a fixed cost, for finding its line and for the shuffles. So it takes several rounds of loads, as
    /// long as enough threads remain.
    [[nodiscard]] Index lanes() const {
        const auto vectors = ceil_div<Index>(fold_.extent.cols, width);
        const Index spare = fold_.extent.counts.product() * fold_.extent.rows * vectors / Fold::enough_threads;
        const auto each = larger<Index>(smaller(spare, Fold::vectors_per_thread), loads_in_flight);
        return smaller<Index>(larger(ceil_div(vectors, each), least_lanes(vectors)), warp_size);
    }

    /// Fewer lanes load shorter runs of a line at once. With two inputs the memory is the limit, and a run should be a
    /// cache line. With one, instructions cost more, and half a cache line will do if the line can fill a round of
    /// those.
    static Index least_lanes(Index vectors) {
        constexpr Index in_cache_line = cache_line_bytes / vector_bytes;
        if (Fold::has_two_inputs) return smaller(ceil_div<Index>(vectors, loads_in_flight), in_cache_line);
        return vectors < loads_in_flight * in_cache_line / 2 ? 1 : in_cache_line / 2;
    }

    Fold fold_;
    bool has_vectors_ = fold_.first_entry.b.is_aligned_like(fold_.first_entry.a, width);
    int log_lanes_ = log_of(lanes());
    /// The totals that it leaves for each line.
    Index parts_ = larger<Index>(ceil_div(fold_.extent.cols, (width * Fold::vectors_per_thread) << log_lanes_), 1);
    Divisor parts_in_line_{parts_};
    Entries<decltype(Fold::extent)::is_batch> entries_{fold_.extent.counts, fold_.extent.rows * parts_};
};

}  // namespace tilemat::detail
