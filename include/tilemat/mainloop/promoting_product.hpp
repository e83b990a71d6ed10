// The math on wgmma for 8-bit floats and for block scales: each K step is summed separately, and then *promoted*, which
// is to say scaled and added to a total in float. Tensor cores accumulate fp8 products with only 13 bits of fraction,
// so fp8 needs that even without scales.
#pragma once

#include "tilemat/mainloop/lane_scales.hpp"
#include "tilemat/mainloop/warpgroup_product.hpp"

namespace tilemat::detail {

/// Replaces WarpgroupProduct. A K step must lie within one scale block.
template <class T, int Bands, int MostWidth, bool UsesRegisters>
class PromotingProduct {
    using Operands = WarpgroupOperands<T, Bands, UsesRegisters>;
    using Partial = AccumulatorOf<T>;

    /// A wider span is issued in two halves, so that the first is promoted while the second runs. In a narrower span
    /// that gains nothing, since each half reads the left operand again.
    static constexpr int widest_whole = 128;

public:
    static constexpr int lag = 0;

    float accumulators[Bands][MostWidth / 2] = {};

    TILEMAT_INLINE explicit PromotingProduct(int warp) : operands_(warp) {}

    /// Multiplies one K step. The registers hold the partial sums of `Span` columns at a time.
    ///
    /// The scales are loaded before the wgmmas are issued, since loads from shared memory are slow while any wgmma is
    /// running.
    template <int Span, class Left, class Right, class Hooks, int LeftPitch = 0, int RightPitch = 0>
    TILEMAT_INLINE void accumulate(const Left& left, const Right& right, const Hooks& hooks,
                                   const StageScales<LeftPitch, RightPitch>& stage = {}) {
        constexpr int rest = Right::cols - Span;
        TILEMAT_UNROLL
        for (int band = 0; band < Bands; ++band) {
            LaneScales<LeftPitch, RightPitch, Right::cols, UsesRegisters> scales(stage, operands_.first_row(band));
            typename Operands::template Band<Left> taken;
            operands_.take(taken, left, band);
            add_span<0, Span>(taken, left, right, scales, band, hooks);
            if constexpr (rest > 0) add_span<Span, rest>(taken, left, right, scales, band, hooks);
        }
    }

    TILEMAT_INLINE void finish() { detail::pin_all(accumulators); }

private:
    /// Multiplies `Span` columns from `First` on.
    template <int First, int Span, class Taken, class Left, class Right, class Scales, class Hooks>
    TILEMAT_INLINE void add_span(const Taken& taken, const Left& left, const Right& right, Scales& scales, int band,
                                 const Hooks& hooks) {
        constexpr int front = Span > widest_whole ? round_up(Span / 2, 16) : Span;
        const bool is_last = band == Bands - 1 && First + Span == Right::cols;
        Partial partial[Span / 2];
        operands_.template start_step<front>(partial, taken, left, band, right, First);
        if constexpr (First == 0) scales.prepare();
        if (band == Bands - 1 && First == 0) hooks.loaded();
        if constexpr (front < Span) {
            operands_.template start_step<Span - front>(partial + front / 2, taken, left, band, right, First + front);
            arch::wgmma_wait<1>();
            promote<First, front>(partial, scales, band);
        }
        if (is_last) hooks.meanwhile();
        arch::wgmma_wait<0>();
        if (is_last) hooks.release();
        constexpr int done = front < Span ? front : 0;
        promote<First + done, Span - done>(partial + done / 2, scales, band);
    }

    /// Promotes the partial sums of `Count` columns from `First` on. Their wgmmas must have been waited for.
    template <int First, int Count, class Scales>
    TILEMAT_INLINE void promote(Partial* partial, const Scales& scales, int band) {
        TILEMAT_UNROLL
        for (int i = 0; i < Count / 2; ++i) arch::pin(partial[i]);
        TILEMAT_UNROLL
        for (int i = 0; i < Count / 2; ++i) {
            float& sum = accumulators[band][First / 2 + i];
            sum = scales.add(sum, static_cast<float>(partial[i]), First / 2 + i);
        }
    }

    Operands operands_;
};

template <class Problem, int Bands, int MostWidth, bool UsesRegisters, bool MayLag>
    requires(Problem::is_scaled || is_fp8<typename Problem::Input>)
struct WarpgroupMathOf<Problem, Bands, MostWidth, UsesRegisters, MayLag> {
    using type = PromotingProduct<typename Problem::Input, Bands, MostWidth, UsesRegisters>;
};

}  // namespace tilemat::detail
