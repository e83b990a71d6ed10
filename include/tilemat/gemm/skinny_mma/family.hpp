// The skinny kernel on tensor cores, as the planner sees it.
#pragma once

#include "tilemat/gemm/request.hpp"
#include "tilemat/gemm/skinny_mma/kernel.hpp"

namespace tilemat::detail {

inline constexpr Rates skinny_mma_rates{.launch = 0.743,
                                        .block = 1.28,
                                        .wave = 0.33,
                                        .step = 0.979,
                                        .few_warps = 16.6,
                                        .peak = 1.46,
                                        .memory = 1.13,
                                        .load = 0.0236,
                                        .request = 1.63,
                                        .straddle = 38.1,
                                        .store = 0.00316,
                                        .partial = 0.00025,
                                        .drain = 0.0212,
                                        .row_ends = 387};

inline constexpr Rates aligned_skinny_mma_rates{.launch = 0.778,
                                                .block = 0.848,
                                                .wave = 1.49,
                                                .step = 0.131,
                                                .few_warps = 39.2,
                                                .memory = 1.1,
                                                .load = 0.0315,
                                                .request = 0.56,
                                                .straddle = 0.737,
                                                .store = 0.0054,
                                                .partial = 0.000259,
                                                .drain = 0.000299};

struct SkinnyMmaFamily final : Untiled {
    using Config = SkinnyMmaConfig;

    template <class Request>
    static constexpr void add_entries([[maybe_unused]] Catalogue& catalogue) {
        if constexpr (Request::takes_any_kernel && Request::allowed.warps && Request::input.is_16_bit_float()) {
            using Problem = typename Request::Problem;
            const Family& family = family_object<SkinnyMmaFamily>;
            Request::template add<SkinnyMmaKernel<Problem, true>>(catalogue, family, aligned_skinny_mma_rates, 207);
            // This kernel reaches 75 to 130 TFLOP/s, depending on the operands' alignment.
            Request::template add<SkinnyMmaKernel<Problem, false>>(catalogue, family, skinny_mma_rates, 100);
        }
    }

    /// The aligned kernel takes only operands that are already aligned. They are never copied to align them for it.
    [[nodiscard]] bool takes(const Query& query) const override {
        const Workload& work = query.work;
        return query.entry.kernel.alignment_a == 1 ||
               (smaller(work.a.alignment, work.b.alignment) == vector_bytes && work.output_is_aligned);
    }

    /// Adds every tile that is no larger than the region needs.
    void add_variants(const Query& query, const Variant& blank, std::vector<Variant>& variants) const override {
        const Region& region = blank.region;
        Config config = config_of(query, blank);
        const Index edges = region.rows.begin | region.cols.begin;
        if (config.is_aligned && edges * smaller(query.work.input.size, query.work.output_size) % vector_bytes != 0)
            return;
        const int rows = config.warp_rows();
        const int cols = config.warp_cols();
        for (int m = rows; m == rows || (m < 2 * region.rows.size() && m * cols <= Config::most_area); m *= 2) {
            for (int n = cols; n == cols || (n < 2 * region.cols.size() && m * n <= Config::most_area); n *= 2) {
                config.tile = {.m = m, .n = n};
                const Config deepest = config.deepened();
                if (deepest.fits()) add_splits(query, {blank.entry, region, deepest.tile}, variants);
            }
        }
    }

    /// Without ldmatrix, loading fragments bounds the main loop. A K-major operand takes fewer loads if its lines start
    /// at multiples of 4 bytes. Warps outside C load nothing.
    [[nodiscard]] double microseconds(const Query& query, const Variant& variant) const override {
        const Workload& work = query.work;
        const Config config = config_of(query, variant);
        const auto loads = [&](const InputFacts& input, bool k_major) {
            return !config.is_aligned && k_major && input.start_alignment >= 4 ? 0.19 : 0.5;
        };
        const auto mean_side = [](Range range, int extent, int of_warp) {
            return real(round_up<Index>(range.size(), smaller(of_warp, round_up(extent, 16)))) /
                   real(larger<Index>(ceil_div<Index>(range.size(), extent), 1));
        };
        Variant loaded = variant;
        loaded.tile.m = config.a().extent;
        loaded.tile.n = config.b().extent;
        BlockPerTileCost cost(query.entry, loaded, work, query.device);
        cost.area = (loads(work.a, work.input.a_k_major) + loads(work.b, work.input.b_k_major)) *
                    mean_side(variant.region.rows, loaded.tile.m, config.warp_rows()) *
                    mean_side(variant.region.cols, loaded.tile.n, config.warp_cols());
        cost.step_depth = real(smaller<Index>(variant.tile.k, work.k));
        return cost.microseconds();
    }

    /// Blocks of at most two steps gain more from PDL than they lose when the next kernel's blocks spread unevenly.
    [[nodiscard]] bool launches_dependents(const Query& /*query*/, const Variant& variant) const override {
        return variant.depth <= Index{2} * variant.tile.k;
    }

private:
    static Config config_of(const Query& query, const Variant& variant) {
        return {query.work, query.entry.kernel.alignment_a == vector_bytes, variant.region, variant.tile};
    }
};

}  // namespace tilemat::detail
