// TileScheduler: maps a block's number to a batch entry, a tile of C, and a part of K.
#pragma once

#include "tilemat/core/numeric/divisor.hpp"
#include "tilemat/core/problem/problem.hpp"

namespace tilemat::detail {

/// A tile's batch entry, its first row and column, and its part of a split K. `slot` numbers the pairs of a part and an
/// entry, and locates the partial sums.
struct TilePlace {
    Nested entry;
    Index row;
    Index col;
    int part = 0;
    Index slot = 0;
};

inline constexpr Index tile_band_height = 8;

/// Threadblock swizzling: the M x N tiles of a region are numbered column by column within bands of eight tile rows.
/// Blocks that run together then cover a compact rectangle, and share more of A and B in L2.
template <int M, int N>
class TileScheduler {
public:
    TileScheduler(const Region& region, Nested batch, int parts = 1)
        : TileScheduler(ceil_div<Index>(region.rows.size(), M), ceil_div<Index>(region.cols.size(), N), region, batch,
                        parts) {}

    [[nodiscard]] TILEMAT_INLINE Index count() const { return count_; }

    /// `Number` is Index, or `unsigned`, which takes fewer instructions.
    template <class Number>
    [[nodiscard]] TILEMAT_INLINE TilePlace operator[](Number number) const {
        constexpr Number height = tile_band_height;
        const auto [slot, in_entry] = tiles_in_entry_.divide(number);
        const auto [part, entry] = entries_.divide(slot);
        const auto [outer, inner] = inner_entries_.divide(entry);
        const auto [band, in_band] = tiles_in_band_.divide(in_entry);
        const auto [col, row] = band < whole_bands_ ? Divisor::Result<Number>{in_band / height, in_band % height}
                                                    : last_height_.divide(in_band);
        return {{outer, inner},
                first_row_ + Index{band * height + row} * M,
                first_col_ + Index{col} * N,
                static_cast<int>(part),
                slot};
    }

private:
    TILEMAT_OUT_OF_LINE TileScheduler(Index down, Index across, const Region& region, Nested batch, int parts)
        : count_(down * across * batch.product() * parts),
          whole_bands_(down / tile_band_height),
          tiles_in_entry_(down * across),
          entries_(batch.product()),
          inner_entries_(batch.inner),
          tiles_in_band_(tile_band_height * across),
          last_height_(down % tile_band_height),
          first_row_(region.rows.begin),
          first_col_(region.cols.begin) {}

    Index count_;
    Index whole_bands_;
    Divisor tiles_in_entry_;
    Divisor entries_;
    Divisor inner_entries_;
    Divisor tiles_in_band_;
    Divisor last_height_;
    Index first_row_;
    Index first_col_;
};

}  // namespace tilemat::detail
