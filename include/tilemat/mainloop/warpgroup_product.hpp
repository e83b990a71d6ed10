// The math of a GEMM on wgmma: each warpgroup adds products to its own rows of the tile.
#pragma once

#include "tilemat/mainloop/warpgroup_operands.hpp"

namespace tilemat::detail {

/// What a K step calls back, in this order: near its start; after the lanes' last load from the stage, while wgmma
/// runs; and once wgmma has read the tiles, which with a `lag` are those of the previous step.
template <class Meanwhile, class Loaded, class Release>
struct StepHooks {
    Meanwhile meanwhile;
    Loaded loaded;
    Release release;
};

/// Multiplies `Bands` bands of 64 columns of the left tile by the whole right tile. In both tiles the rows are the
/// values of k. The right tile may be narrower than `MostWidth`, and then uses only the first accumulators.
///
/// Tensor cores accumulate fp8 products with only 13 bits of fraction. So for fp8 each K step is summed separately, and
/// then added to the total in float.
template <class T, int Bands, int MostWidth, bool UsesRegisters, bool MayLag>
class WarpgroupProduct {
    using Sum = AccumulatorOf<T>;
    using Operands = WarpgroupOperands<T, Bands, UsesRegisters>;
    static constexpr int depth = arch::mma_depth_bytes / size_of<T>;

public:
    /// The number of K steps whose wgmmas are still running when `accumulate` returns. The next `accumulate`, or
    /// `finish`, waits for them.
    static constexpr int lag = MayLag && !UsesRegisters && !is_fp8<T> ? 1 : 0;

    Sum accumulators[Bands][MostWidth / 2] = {};

    TILEMAT_INLINE explicit WarpgroupProduct(int warp) : operands_(warp) {}

    /// Multiplies one K step. For fp8 it multiplies the first `Span` columns of the right tile, and then the rest.
    template <int Span, class Left, class Right, class Hooks>
    TILEMAT_INLINE void accumulate(const Left& left, const Right& right, const Hooks& hooks) {
        if constexpr (is_fp8<T>) {
            hooks.meanwhile();
            constexpr int rest = Right::cols - Span;
            TILEMAT_UNROLL
            for (int band = 0; band < Bands; ++band) {
                Band<Left> taken;
                operands_.take(taken, left, band);
                add_span<0, Span>(taken, left, right, band, hooks);
                if constexpr (rest > 0) add_span<Span, rest>(taken, left, right, band, hooks);
            }
        } else {
            Band<Left> bands[Bands];
            TILEMAT_UNROLL
            for (int band = 0; band < Bands; ++band) operands_.take(bands[band], left, band);
            arch::wgmma_fence();
            TILEMAT_UNROLL
            for (int i = 0; i < Left::rows / depth * Bands; ++i) {
                operands_.template start<Span, true>(accumulators[i % Bands], bands[i % Bands], left, i % Bands, right,
                                                     i / Bands, 0);
                if (i == 0) hooks.meanwhile();
            }
            arch::wgmma_commit();
            hooks.loaded();
            arch::wgmma_wait<lag>();
            hooks.release();
        }
    }

    TILEMAT_INLINE void finish() {
        if constexpr (lag > 0) arch::wgmma_wait<0>();
        detail::pin_all(accumulators);
    }

private:
    template <class Left>
    using Band = typename Operands::template Band<Left>;

    template <int First, int Span, class Left, class Right, class Hooks>
    TILEMAT_INLINE void add_span(const Band<Left>& taken, const Left& left, const Right& right, int band,
                                 const Hooks& hooks) {
        Sum partial[Span / 2];
        operands_.template start_step<Span>(partial, taken, left, band, right, First);
        if (band == Bands - 1 && First == 0) hooks.loaded();
        arch::wgmma_wait<0>();
        detail::pin_all(partial);
        if (band == Bands - 1 && First + Span == Right::cols) hooks.release();
        TILEMAT_UNROLL
        for (int i = 0; i < Span / 2; ++i) accumulators[band][First / 2 + i] += partial[i];
    }

    Operands operands_;
};

/// The math for a problem on wgmma. Problems with block scales, or with several terms for each value, specialise it.
template <class Problem, int Bands, int MostWidth, bool UsesRegisters, bool MayLag>
struct WarpgroupMathOf {
    using type = WarpgroupProduct<typename Problem::Input, Bands, MostWidth, UsesRegisters, MayLag>;
};

}  // namespace tilemat::detail
