// Applies a function to each element of some views of one shape, with coalesced accesses to them all.
#pragma once

#include "tilemat/algorithms/backend.hpp"
#include "tilemat/algorithms/elements.hpp"
#include "tilemat/algorithms/held_pack.hpp"

namespace tilemat::detail {

/// out(i, j) = function(position, a(i, j), b(i, j)), where `out` is row-major. Each index stands for a thread, which
/// has a few vectors of each view. If an input is column-major it has a square, which it transposes in its registers.
template <class Function, class Out, class A, class B, bool IsBatch>
class Elementwise {
    using Result = typename Out::Value;
    static constexpr bool is_mixed = !is_row_major<typename A::layout> || !is_row_major<typename B::layout>;
    static constexpr int width =
        smaller(smaller(Out::most_width, is_mixed ? 8 : vector_bytes), smaller(A::most_width, B::most_width));
    /// One vector for each thread would leave too few loads in flight to keep the memory busy.
    static constexpr int vectors_per_thread = 2;
    /// A block's tile is 16 x 16 squares, of which a warp has 4 x 8.
    static constexpr int tile_side = 16 * width;

public:
    Elementwise(const Function& function, const Out& out, const A& a, const B& b, const Extent<IsBatch>& extent)
        : function_(function),
          whole_{out, a, b, 0},
          rows_(extent.rows),
          cols_(extent.cols),
          is_aligned_(out.is_aligned_for(width) && a.is_aligned_for(width) && b.is_aligned_for(width)),
          has_squares_(is_mixed && smaller(rows_, cols_) >= 16),
          is_flat_(!is_mixed && out.is_flat(cols_, width) && a.is_flat(cols_, width) && b.is_flat(cols_, width)),
          has_vectors_(!is_mixed && !is_flat_ && is_aligned_ && cols_ >= width),
          across_(ceil_div<Index>(cols_, larger(has_squares_ ? tile_side : 1, has_vectors_ ? width : 1))),
          entries_(extent.counts, threads_in_entry()) {}

    [[nodiscard]] Index threads() const { return entries_.threads(); }

    TILEMAT_INLINE void operator()(Index index) const {
        const auto share = entries_.share_of(index);
        const Operands x{whole_.out[share.place], whole_.a[share.place], whole_.b[share.place], share.entry};
        const Index thread = share.thread;
        const int lane = static_cast<int>(thread & (warp_size - 1));
        if constexpr (is_mixed) {
            if (has_squares_) return do_square(x, thread >> 8, static_cast<int>(thread >> 5 & 7), lane);
        } else if (is_flat_ || has_vectors_) {
            return do_lines(x, (thread - lane) * vectors_per_thread + lane);
        }
        do_scalars(x, [&](int i) {
            const auto [row, col] = across_.divide((thread - lane) * width + i * warp_size + lane);
            return Place{row, col};
        });
    }

private:
    struct Place {
        Index row;
        Index col;
    };

    struct Operands {
        Out out;
        A a;
        B b;
        Index entry;
    };

    [[nodiscard]] Index threads_in_entry() const {
        if (has_squares_) return ceil_div<Index>(rows_, tile_side) * ceil_div<Index>(cols_, tile_side) * 256;
        const Index vectors =
            has_vectors_ ? rows_ * ceil_div<Index>(cols_, width) : ceil_div<Index>(rows_ * cols_, width);
        return ceil_div<Index>(vectors, is_flat_ || has_vectors_ ? warp_size * vectors_per_thread : warp_size) *
               warp_size;
    }

    /// The thread's vectors are a warp apart. One that crosses the end of the matrix, or of a row where the view is not
    /// flat, goes element by element.
    TILEMAT_INLINE void do_lines(const Operands& x, Index first) const {
        const auto start_of = [&](Index vector) {
            const auto [row, rest] = across_.divide(vector * (is_flat_ ? width : 1));
            return Place{row, rest * (is_flat_ ? 1 : width)};
        };
        Place starts[vectors_per_thread];
        unsigned partial = 0;
        TILEMAT_UNROLL
        for (int i = 0; i < vectors_per_thread; ++i) {
            const Index vector = first + i * warp_size;
            starts[i] = start_of(vector);
            if (vector >= whole_vectors_ || starts[i].col > last_start_) partial |= 1U << i;
        }
        do_vectors(x, starts, partial);
        TILEMAT_NO_UNROLL
        for (Index vector = first; partial != 0; vector += warp_size, partial >>= 1U) {
            if (partial % 2 == 0) continue;
            const Place start = start_of(vector);
            do_scalars(x, [&](int i) {
                const auto place = across_.divide(vector * width + i);
                return is_flat_ ? Place{place.quotient, place.remainder} : Place{start.row, start.col + i};
            });
        }
    }

    TILEMAT_INLINE void do_square(const Operands& x, Index tile, int warp, int lane) const {
        const auto [down, across] = across_.divide(tile);
        const Place corner{down * tile_side + warp / 2 * 4 * width, across * tile_side + warp % 2 * 8 * width};
        if (is_aligned_ && corner.row + 4 * width <= rows_ && corner.col + 8 * width <= cols_) {
            Place starts[width];
            TILEMAT_UNROLL
            for (int i = 0; i < width; ++i)
                starts[i] = {corner.row + lane / 8 * width + i, corner.col + lane % 8 * width};
            return do_vectors(x, starts, 0);
        }
        TILEMAT_NO_UNROLL
        for (int line = 0; line < width; ++line)
            do_scalars(x,
                       [&](int i) { return Place{corner.row + 4 * line + lane / 8, corner.col + 8 * i + lane % 8}; });
    }

    /// Computes the output's vectors at `starts`, except those whose bit is set in `skipped`. If an input is
    /// column-major, the vectors must form a square.
    template <int Count>
    TILEMAT_INLINE void do_vectors(const Operands& x, const Place (&starts)[Count], unsigned skipped) const {
        const auto is_whole = [&](int i) { return (skipped >> i) % 2 == 0; };
        using LayoutA = typename A::layout;
        using LayoutB = typename B::layout;
        const auto read = [&]<class In>(const In& input, HeldPack<typename In::Value, width>(&vectors)[Count]) {
            TILEMAT_UNROLL
            for (int i = 0; i < Count; ++i) {
                const Place at =
                    is_row_major<typename In::layout> ? starts[i] : Place{starts[0].row, starts[0].col + i};
                if (is_whole(i)) vectors[i].set(input.template read<width>(at.row, at.col));
            }
        };
        HeldPack<typename A::Value, width> a[Count];
        HeldPack<typename B::Value, width> b[Count];
        read(x.a, a);
        read(x.b, b);
        TILEMAT_UNROLL
        for (int i = 0; i < Count; ++i) {
            if (!is_whole(i)) continue;
            Pack<Result, width> results;
            Position at{starts[i].row, starts[i].col, x.entry};
            TILEMAT_UNROLL
            for (int j = 0; j < width; ++j) {
                results[j] = detail::convert<Result>(
                    function_(at, a[across_lines<LayoutA>(i, j)].get()[along_line<LayoutA>(i, j)],
                              b[across_lines<LayoutB>(i, j)].get()[along_line<LayoutB>(i, j)]));
                if (++at.col == cols_ && !is_mixed) at = {at.row + 1, 0, at.entry};
            }
            x.out.write(starts[i].row, starts[i].col, results);
        }
    }

    /// All the loads come first, so that they overlap.
    template <class PlaceOf>
    TILEMAT_INLINE void do_scalars(const Operands& x, PlaceOf place_of) const {
        constexpr int loads_in_flight = smaller(width, 4);
        TILEMAT_NO_UNROLL
        for (int first = 0; first < width; first += loads_in_flight) {
            Place places[loads_in_flight];
            typename A::Value a[loads_in_flight] = {};
            typename B::Value b[loads_in_flight] = {};
            TILEMAT_UNROLL
            for (int i = 0; i < loads_in_flight; ++i) {
                const auto [row, col] = places[i] = place_of(first + i);
                if (row >= rows_ || col >= cols_) continue;
                a[i] = x.a.template read<1>(row, col)[0];
                b[i] = x.b.template read<1>(row, col)[0];
            }
            TILEMAT_UNROLL
            for (int i = 0; i < loads_in_flight; ++i) {
                const auto [row, col] = places[i];
                if (row >= rows_ || col >= cols_) continue;
                const auto result = detail::convert<Result>(function_(Position{row, col, x.entry}, a[i], b[i]));
                x.out.write(row, col, Pack<Result, 1>{result});
            }
        }
    }

    Function function_;
    Operands whole_;
    Index rows_;
    Index cols_;
    bool is_aligned_;
    bool has_squares_;
    /// Whether vectors continue from one row into the next, so that short and odd rows cost nothing.
    bool is_flat_;
    bool has_vectors_;
    /// A vector is whole if its number is below `whole_vectors_`, and it starts no later than the column `last_start_`.
    Index whole_vectors_ = is_flat_ ? rows_ * cols_ / width : rows_ * ceil_div<Index>(cols_, width);
    Index last_start_ = is_flat_ ? cols_ : cols_ - width;
    /// The tiles, the vectors or the elements in a row.
    Divisor across_;
    Entries<IsBatch> entries_;
};

}  // namespace tilemat::detail
