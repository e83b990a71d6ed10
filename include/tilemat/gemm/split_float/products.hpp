// The arithmetic of SplitFloat on both kinds of tensor cores: high·high + low_weight · (high·low + low·high).
//
// Tensor cores truncate as they add. So high·high is summed for only a short run of K, and then added in float. The
// crossed products are 2^11 times smaller, and can stay in the tensor cores' sums to the end.
#pragma once

#include "tilemat/gemm/split_float/halves.hpp"
#include "tilemat/mainloop/global_access.hpp"
#include "tilemat/mainloop/warp_product.hpp"
#include "tilemat/mainloop/warpgroup_product.hpp"
#include "tilemat/scheduler/tile_scheduler.hpp"

namespace tilemat::detail {

/// Of the row or column at `offset` from `first`. Past the last, any will do.
TILEMAT_INLINE float unit_at(const MatrixView<const SizeBits>& largest, Index first, int offset) {
    return Unit(detail::load<1>(largest, 0, smaller(first + offset, largest.cols() - 1))[0]).value();
}

TILEMAT_INLINE float joined(float high, float crossed, float row_unit, float col_unit) {
    return (high + Halves::low_weight * crossed) * (row_unit * col_unit);
}

/// Stands where a WarpProduct would.
template <class Operations, class Shape>
class HalvedWarpProduct {
    using Part = WarpProduct<__half, Operations, Shape>;
    static constexpr int rows = Shape::grid().rows.count;
    static constexpr int cols = Shape::grid().cols.count;

public:
    static constexpr int slice_depth = 2 * Halves::run;
    static constexpr bool loads_before_copies = Part::loads_before_copies;

    struct Fragments {
        typename Part::Fragments high;
        typename Part::Fragments low;
    };

    float accumulators[rows][cols] = {};

    template <class TileA, class TileB>
    [[nodiscard]] TILEMAT_INLINE Fragments load(const TileA& a, const TileB& b, int k) const {
        return {crossed_.load(a, b, k), crossed_.load(a, b, k + Halves::run)};
    }

    TILEMAT_INLINE void accumulate(const Fragments& fragments) {
        Part high;
        high.accumulate(fragments.high);
        crossed_.accumulate(mixed(fragments.high, fragments.low));
        crossed_.accumulate(mixed(fragments.low, fragments.high));
        TILEMAT_UNROLL
        for (int i = 0; i < rows * cols; ++i) accumulators[i / cols][i % cols] += high.accumulators[i / cols][i % cols];
    }

    /// Leaves the product of the floats in `accumulators`.
    template <class Problem>
    TILEMAT_INLINE void join(const Problem& problem, const TilePlace& place) {
        constexpr ThreadGrid grid = Shape::grid();
        const Index row = place.row + grid.rows.first_of(grid.row_owner(arch::thread_index()));
        const Index col = place.col + grid.cols.first_of(grid.col_owner(arch::thread_index()));
        TILEMAT_UNROLL
        for (int i = 0; i < rows; ++i) {
            const float row_unit = unit_at(problem.largest_of_a[place.entry], row, grid.rows.step_to(i));
            TILEMAT_UNROLL
            for (int j = 0; j < cols; ++j) {
                accumulators[i][j] = joined(accumulators[i][j], crossed_.accumulators[i][j], row_unit,
                                            unit_at(problem.largest_of_b[place.entry], col, grid.cols.step_to(j)));
            }
        }
    }

private:
    static TILEMAT_INLINE typename Part::Fragments mixed(const typename Part::Fragments& for_a,
                                                         typename Part::Fragments for_b) {
        TILEMAT_UNROLL
        for (int i = 0; i < rows; ++i) for_b.a[i] = for_a.a[i];
        return for_b;
    }

    Part crossed_;
};

/// Stands where a WarpgroupProduct would. A step's high products are added in while its crossed ones run.
template <int Bands, int Width, bool MayLag>
class HalvedWarpgroupProduct {
    static constexpr int count = Width / 2;

public:
    static constexpr int lag = MayLag ? 1 : 0;

    float accumulators[Bands][count] = {};

    TILEMAT_INLINE explicit HalvedWarpgroupProduct(int warp) : first_x_(warp / 4 * Bands * arch::warpgroup_rows) {}

    template <int Span, class Left, class Right, class Hooks>
    TILEMAT_INLINE void accumulate(const Left& left, const Right& right, const Hooks& hooks) {
        detail::pin_all(high_);
        arch::wgmma_fence();
        start<false>(high_, left, 0, right, 0);
        hooks.meanwhile();
        TILEMAT_UNROLL
        for (int k = 2 * Halves::run; k < Left::rows; k += 2 * Halves::run) start<true>(high_, left, k, right, k);
        arch::wgmma_commit();
        TILEMAT_UNROLL
        for (int k = 0; k < Left::rows; k += Halves::run) start<true>(crossed_, left, k, right, k ^ Halves::run);
        arch::wgmma_commit();
        hooks.loaded();
        arch::wgmma_wait<lag>();
        detail::pin_all(high_);
        hooks.release();
        TILEMAT_UNROLL
        for (int i = 0; i < Bands * count; ++i) accumulators[i / count][i % count] += high_[i / count][i % count];
    }

    TILEMAT_INLINE void finish() {
        if constexpr (lag > 0) arch::wgmma_wait<0>();
        detail::pin_all(crossed_);
    }

    /// Leaves the product of the floats in `accumulators`. Of each 8 columns, a lane has two neighbours in two rows.
    template <class Problem>
    TILEMAT_INLINE void join(const Problem& problem, const TilePlace& place) {
        const int thread = arch::thread_index() % arch::warpgroup_size;
        const Index row = place.row + first_x_ + thread / warp_size * 16 + thread % warp_size / 4;
        const Index col = place.col + thread % 4 * 2;
        TILEMAT_UNROLL
        for (int band = 0; band < Bands; ++band) {
            TILEMAT_UNROLL
            for (int i = 0; i < count; ++i) {
                accumulators[band][i] =
                    joined(accumulators[band][i], crossed_[band][i],
                           unit_at(problem.largest_of_a[place.entry], row, band * arch::warpgroup_rows + i / 2 % 2 * 8),
                           unit_at(problem.largest_of_b[place.entry], col, i / 4 * 8 + i % 2));
            }
        }
    }

private:
    template <bool Accumulates, class Left, class Right>
    TILEMAT_INLINE void start(float (&into)[Bands][count], const Left& left, int left_k, const Right& right,
                              int right_k) const {
        constexpr arch::WarpgroupForm form{Right::cols, is_row_major<typename Left::layout>,
                                           is_row_major<typename Right::layout>, Accumulates};
        TILEMAT_UNROLL
        for (int band = 0; band < Bands; ++band) {
            arch::warpgroup_mma<__half, form>(into[band],
                                              left.descriptor({0, left_k}, {first_x_, band * arch::warpgroup_rows}),
                                              right.descriptor({0, right_k}, {0, 0}));
        }
    }

    int first_x_;  // of the warpgroup
    float high_[Bands][count] = {};
    float crossed_[Bands][count] = {};
};

template <class P, class Shape>
struct WarpMathOf<HalvedProblem<P>, Shape> {
    using type = HalvedWarpProduct<typename P::Operations, Shape>;
};

template <class P, int Bands, int Width, bool MayLag>
struct WarpgroupMathOf<HalvedProblem<P>, Bands, Width, false, MayLag> {
    using type = HalvedWarpgroupProduct<Bands, Width, MayLag>;
};

}  // namespace tilemat::detail
