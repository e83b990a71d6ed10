// Which tile of which C a block computes.
#pragma once

#include "tilemat/core/problem.hpp"

namespace tilemat::detail {

/// A tile's batch entry, and its first row and column.
struct TilePlace {
    Nested entry;
    Index row;
    Index col;
};

/// Numbers the M x N tiles of a region down the columns of bands that are eight tiles high. The blocks that run
/// together then cover a patch and not a strip, and share more of A and B in L2.
template <int M, int N>
class TileScheduler {
public:
    TileScheduler(const Region& region, Nested batch)
        : down_(ceil_div<Index>(region.rows.size(), M)),
          across_(ceil_div<Index>(region.cols.size(), N)),
          batch_(batch),
          first_row_(region.rows.begin),
          first_col_(region.cols.begin) {}

    [[nodiscard]] TILEMAT_INLINE Index count() const { return down_ * across_ * batch_.outer * batch_.inner; }

    [[nodiscard]] TILEMAT_INLINE TilePlace operator[](Index number) const {
        const Index entry = number / (down_ * across_);
        const Index in_entry = number % (down_ * across_);
        const Index band_top = in_entry / (band_height * across_) * band_height;
        const Index in_band = in_entry - band_top * across_;
        const Index height = smaller(band_height, down_ - band_top);
        return {{entry / batch_.inner, entry % batch_.inner},
                first_row_ + (band_top + in_band % height) * M,
                first_col_ + in_band / height * N};
    }

private:
    static constexpr Index band_height = 8;

    Index down_;
    Index across_;
    Nested batch_;
    Index first_row_;
    Index first_col_;
};

}  // namespace tilemat::detail
