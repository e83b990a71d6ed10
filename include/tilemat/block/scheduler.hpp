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

/// Divides by multiplying. A GPU's own division takes hundreds of cycles, which a block that stays
/// would spend between two tiles.
class Divisor {
public:
    struct Result {
        Index quotient;
        Index remainder;
    };

    explicit Divisor(Index divisor) : divisor_(larger<Index>(divisor, 1)), reciprocal_(UINT64_MAX / divisor_) {}

    [[nodiscard]] TILEMAT_INLINE Result divide(Index n) const {
#ifdef __CUDA_ARCH__
        const auto estimate = static_cast<Index>(__umul64hi(n, reciprocal_));
#else
        const auto estimate = static_cast<Index>(static_cast<__uint128_t>(n) * reciprocal_ >> 64U);
#endif
        const Index rest = n - estimate * divisor_;  // the estimate is right, or short by one
        return rest < divisor_ ? Result{estimate, rest} : Result{estimate + 1, rest - divisor_};
    }

private:
    Index divisor_;
    std::uint64_t reciprocal_;
};

/// Numbers the M x N tiles of a region down the columns of bands that are eight tiles high. The blocks that run
/// together then cover a patch and not a strip, and share more of A and B in L2.
template <int M, int N>
class TileScheduler {
public:
    TileScheduler(const Region& region, Nested batch)
        : TileScheduler(ceil_div<Index>(region.rows.size(), M), ceil_div<Index>(region.cols.size(), N), region, batch) {
    }

    [[nodiscard]] TILEMAT_INLINE Index count() const { return count_; }

    [[nodiscard]] TILEMAT_INLINE TilePlace operator[](Index number) const {
        const auto [entry, in_entry] = tiles_in_entry_.divide(number);
        const auto [outer, inner] = inner_entries_.divide(entry);
        const auto [band, in_band] = tiles_in_band_.divide(in_entry);
        const auto [col, row] = band < whole_bands_ ? Divisor::Result{in_band / band_height, in_band % band_height}
                                                    : last_height_.divide(in_band);
        return {{outer, inner}, first_row_ + (band * band_height + row) * M, first_col_ + col * N};
    }

private:
    static constexpr Index band_height = 8;

    TileScheduler(Index down, Index across, const Region& region, Nested batch)
        : count_(down * across * batch.outer * batch.inner),
          whole_bands_(down / band_height),
          tiles_in_entry_(down * across),
          inner_entries_(batch.inner),
          tiles_in_band_(band_height * across),
          last_height_(down % band_height),
          first_row_(region.rows.begin),
          first_col_(region.cols.begin) {}

    Index count_;
    Index whole_bands_;
    Divisor tiles_in_entry_;
    Divisor inner_entries_;
    Divisor tiles_in_band_;
    Divisor last_height_;
    Index first_row_;
    Index first_col_;
};

}  // namespace tilemat::detail
