// The GEMV kernel, as the planner sees it.
#pragma once

#include "tilemat/gemm/gemv/kernel.hpp"
#include "tilemat/gemm/request.hpp"

namespace tilemat::detail {

/// Here `unaligned_load` applies to vectors that are copied element by element, and `straddle` to each contiguous run
/// of the matrix.
inline constexpr Rates gemv_rates{.launch = 1.48,
                                  .block = 0.555,
                                  .wave = 0.38,
                                  .step = 1.11,
                                  .memory = 1.1,
                                  .load = 0.01,
                                  .unaligned_load = 2.17,
                                  .straddle = 9.27};

struct GemvFamily final : Untiled {
    template <class Request>
    static constexpr void add_entries([[maybe_unused]] Catalogue& catalogue) {
        using Problem = typename Request::Problem;
        if constexpr (Request::takes_any_kernel && Request::allowed.cores &&
                      !std::is_same_v<typename Problem::Accumulator, Int128>) {
            // Narrow types spend half of their instructions on conversions.
            double speed = Request::input.size < 4 ? 30 : 60;
            if (Request::input.is_double()) speed = Request::input.is_complex ? 25 : 13;
            if (!Problem::Operations::is_ordinary) speed /= 2;
            // On Hopper, wgmma reaches the memory's bandwidth for the types that it takes, and supersedes this kernel.
            // The exception is a vector that is not K-major: its lines are single elements, so TMA needs an aligned
            // copy. 8-bit floats use wgmma even then, because this kernel would spill on Hopper.
            constexpr bool is_superseded =
                Request::allowed.warpgroups &&
                (Request::input.is_fp8() || (Request::input.a_k_major && Request::input.b_k_major));
            using Kernel = UnlessBuiltFor<GemvKernel<Problem>, is_superseded ? arch::hopper_capability : 0>;
            Request::template add<Kernel>(catalogue, family_object<GemvFamily>, gemv_rates, speed);
        }
    }

    /// Adds variants only if the region has a side of at most four, and the other side's operand is aligned.
    void add_variants(const Query& query, const Variant& blank, std::vector<Variant>& variants) const override {
        const Workload& work = query.work;
        const bool matrix_is_a = GemvConfig::is_matrix_a(blank.region);
        const Range outputs = matrix_is_a ? blank.region.rows : blank.region.cols;
        const Index vectors = (matrix_is_a ? blank.region.cols : blank.region.rows).size();
        if (vectors == 0 || vectors > GemvConfig::most_vectors ||
            (matrix_is_a ? work.a : work.b).alignment < vector_bytes ||
            outputs.begin * work.input.size % vector_bytes != 0)
            return;
        GemvConfig config{work.input, matrix_is_a, static_cast<int>(vectors), 0};
        bool covers = false;
        for (int groups = 1; groups <= GemvConfig::threads && !covers; groups *= 2) {
            config.outputs = groups * GemvConfig::fragment_outputs(work.input.size, config.k_major());
            if (!config.fits()) continue;
            add_splits(query, {blank.entry, blank.region, config.tile()}, variants);
            covers = config.outputs >= outputs.size();
        }
    }

    /// A wave takes the longest of three times: DRAM's time, the busiest SM's time to load and multiply, and the
    /// latency of the K steps. So a last wave with few blocks is slow, since they keep too few loads in flight.
    [[nodiscard]] double microseconds(const Query& query, const Variant& variant) const override {
        const Entry& entry = query.entry;
        const Workload& work = query.work;
        const DeviceInfo& device = query.device;
        const Rates& rates = *entry.rates;
        const GemvConfig config = GemvConfig::of(work.input, variant.region, variant.tile);
        const auto blocks = larger<Index>(variant.tiles(work), 1);
        const Index resident = Index{device.sm_count} * entry.kernel.blocks_per_sm;
        const double depth = real(variant.depth);
        const double slowness = reference_gpu.clock_ghz / device.clock_ghz;

        // `memory`, `issue` and `latency` are the times of one block.
        const double memory = rates.memory * memory_microseconds(variant, work, device) / real(blocks) *
                              (1 + rates.straddle / config.segment_bytes());
        const bool are_vectors_k_major =
            config.vectors == 1 || (config.matrix_is_a ? work.input.b_k_major : work.input.a_k_major);
        const double vector_size =
            are_vectors_k_major ? work.input.size : rates.unaligned_load * larger(work.input.size, 4);
        const double bytes = (config.outputs * work.input.size + config.vectors * vector_size) * depth;
        const double operations = (work.input.is_complex ? 8.0 : 2.0) * config.outputs * config.vectors * depth;
        const double issue =
            rates.block + 1e-3 * rates.load * bytes + operations * reference_gpu.sm_count / (entry.speed * 1e6);
        const double latency = rates.wave + depth / config.depth() * rates.step;

        const auto wave = [&](Index count) {
            const double on_one_sm = real(ceil_div<Index>(count, device.sm_count));
            return count == 0 ? 0 : overlapped(real(count) * memory, slowness * on_one_sm * issue, slowness * latency);
        };
        return rates.launch + real(blocks / resident) * wave(resident) + wave(blocks % resident);
    }

    /// The GEMV kernel always releases the next kernel, after its main loop. This answer is for the kernel that reduces
    /// a split K, which gains 2 to 5% from it.
    [[nodiscard]] bool launches_dependents(const Query& /*query*/, const Variant& /*variant*/) const override {
        return true;
    }
};

}  // namespace tilemat::detail
