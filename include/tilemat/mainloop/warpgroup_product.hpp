// The math of a GEMM on wgmma: each warpgroup adds products to its own rows of the tile.
#pragma once

#include "tilemat/mainloop/warpgroup_operands.hpp"

namespace tilemat::detail {

/// What a K step calls back, once each. It calls `meanwhile` and `loaded` while wgmma runs, the second after the lanes'
/// last load from the stage. It calls `release` once wgmma has read the tiles, which with a `lag` are those of the
/// previous step.
template <class Meanwhile, class Loaded, class Release>
struct StepHooks {
    Meanwhile meanwhile;
    Loaded loaded;
    Release release;
};

/// Multiplies `Bands` bands of 64 columns of the left tile by the whole right tile. In both tiles the rows are the
/// values of k. The right tile may be narrower than `MostWidth`, and then uses only the first accumulators.
template <class T, int Bands, int MostWidth, bool UsesRegisters, bool MayLag>
class WarpgroupProduct {
    using Sum = AccumulatorOf<T>;
    using Operands = WarpgroupOperands<T, Bands, UsesRegisters>;
    static constexpr int depth = arch::mma_depth_bytes / size_of<T>;

public:
    /// The number of K steps whose wgmmas are still running when `accumulate` returns. The next `accumulate`, or
    /// `finish`, waits for them.
    static constexpr int lag = MayLag && !UsesRegisters ? 1 : 0;

    Sum accumulators[Bands][MostWidth / 2] = {};

    TILEMAT_INLINE explicit WarpgroupProduct(int warp) : operands_(warp) {}

    /// Multiplies one K step. `Span` is the right tile's width.
    template <int Span, class Left, class Right, class Hooks>
    TILEMAT_INLINE void accumulate(const Left& left, const Right& right, const Hooks& hooks) {
        typename Operands::template Band<Left> bands[Bands];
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

    TILEMAT_INLINE void finish() {
        if constexpr (lag > 0) arch::wgmma_wait<0>();
        detail::pin_all(accumulators);
    }

private:
    Operands operands_;
};

/// The math for a problem on wgmma. fp8, block scales, and values with several terms specialise it.
template <class Problem, int Bands, int MostWidth, bool UsesRegisters, bool MayLag>
struct WarpgroupMathOf {
    using type = WarpgroupProduct<typename Problem::Input, Bands, MostWidth, UsesRegisters, MayLag>;
};

}  // namespace tilemat::detail
