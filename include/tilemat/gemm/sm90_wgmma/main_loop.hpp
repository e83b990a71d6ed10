// The main loops of the wgmma kernel: one for each width, of which a tile picks one at run time.
#pragma once

#include "tilemat/gemm/sm90_wgmma/scale_loader.hpp"
#include "tilemat/mainloop/promoting_product.hpp"

namespace tilemat::detail {

/// The arguments are those of Sm90Kernel.
template <class Problem, int Depth, int LeastRows, int MostRows, int LeastWidth, int MostWidth, Left Side, bool Lags>
class Sm90MainLoop {
    using T = typename Problem::Input;
    using LayoutA = typename Problem::LayoutA;
    using LayoutB = typename Problem::LayoutB;
    using Params = Sm90Params<Problem>;

    static constexpr Sm90Config config{input_kind<Problem>, Depth, LeastRows, MostRows, LeastWidth, MostWidth, Side};
    static constexpr int bands = config.bands();
    static constexpr bool uses_registers = config.uses_registers();
    static constexpr int most_scales = config.most_scales();

public:
    using Scales = ScaleLoader<Problem, Depth, most_scales>;
    using Math = typename WarpgroupMathOf<Problem, bands, round_up(MostWidth, 16), uses_registers, Lags>::type;

    /// Runs the K steps of one tile, with pauses for the `epilogue`'s work. `place()` gives the tile's position.
    template <class Epilogue, class Place>
    static TILEMAT_INLINE void run(const Params& params, StageRing& ring, Math& math, int width, int steps,
                                   Epilogue& epilogue, Place place) {
        TILEMAT_NO_UNROLL
        for (int step = 0, end = epilogue.first_pause(steps);; end = epilogue.pause(place, step, steps)) {
            if (Problem::cut != Cut::none && width == 0) skip(ring, step, end);
            else if (step < end) multiply_any<LeastWidth>(params, ring, math, width, step, end);
            step = end;
            if (!epilogue.needs_pause()) break;
        }
    }

private:
    /// Releases stages without multiplying. It is for a consumer whose rows all lie past the end of a group, which is
    /// given a width of 0.
    static TILEMAT_INLINE void skip(StageRing& ring, int step, int end) {
        TILEMAT_NO_UNROLL
        for (; step < end; ++step, ring.advance()) {
            ring.wait_until_full();
            // Every lane must have finished its wait before one of them releases the stage.
            arch::sync_warp();
            ring.finish_loads(ring.stage());
            if (step >= Math::lag && ring.lane_releases())
                ring.release(Math::lag == 0 ? ring.stage() : ring.previous_stage());
        }
    }

    /// If A and B have the same layout and scale pitch, one main loop serves with and without swapping.
    template <int Width, bool Swaps>
    static constexpr bool has_loop = config.has_width(Width, Swaps) &&
                                     !(Swaps && config.has_width(Width, false) && std::is_same_v<LayoutA, LayoutB> &&
                                       config.right_scale_pitch(false) == config.right_scale_pitch(true));

    /// Finds the main loop for a tile's width, among those from `Width` up.
    template <int Width>
    static TILEMAT_INLINE void multiply_any(const Params& params, StageRing& ring, Math& math, int width, int step,
                                            int end) {
        if constexpr (has_loop<Width, true>) {
            if (width == Width && (Side == Left::b || params.swaps))
                return multiply<Width, true>(params, ring, math, step, end);
        }
        if constexpr (has_loop<Width, false>) {
            if (width == Width) return multiply<Width, false>(params, ring, math, step, end);
        }
        if constexpr (Width < MostWidth) multiply_any<Width + 8>(params, ring, math, width, step, end);
    }

    template <int Width>
    static constexpr int span = config.span(Width);

    /// The main loop. A consumer's wgmmas pause from one step to the next, so as little as possible happens there. The
    /// next stage's barrier is tested while they still run, and the inner loop ends only if that stage was not full.
    template <int Width, bool Swaps>
    static TILEMAT_INLINE void multiply(const Params& params, StageRing& ring, Math& math, int step, int end) {
        using LeftLayout = std::conditional_t<Swaps, LayoutB, LayoutA>;
        using RightLayout = std::conditional_t<Swaps, LayoutA, LayoutB>;
        bool is_full = false;
        bool releases = step >= Math::lag && ring.lane_releases();
        int previous = ring.previous_stage();
        std::byte* stage = stage_of(params, ring);
        const auto meanwhile = [&] {
            ring.advance();
            stage = stage_of(params, ring);
            is_full = ring.is_full();
        };
        TILEMAT_NO_UNROLL
        do {
            ring.wait_until_full();
            TILEMAT_NO_UNROLL
            do {
                const TmaTile<T, Depth, MostRows, LeftLayout> left(stage);
                const TmaTile<T, Depth, Width, RightLayout> right(stage + params.memory.left_bytes);
                const int current = ring.stage();
                const auto loaded = [&] { ring.finish_loads(current); };
                const auto release = [&] {
                    if (releases) ring.release(Math::lag == 0 ? current : previous);
                };
                using Hooks = StepHooks<decltype(meanwhile), decltype(loaded), decltype(release)>;
                const Hooks hooks{meanwhile, loaded, release};
                if constexpr (Problem::is_scaled)
                    math.template accumulate<span<Width>>(left, right, hooks,
                                                          Scales::template of_stage<Swaps>(params, current));
                else math.template accumulate<span<Width>>(left, right, hooks);
                previous = current;
                releases = ring.lane_releases();
            } while (++step < end && is_full);
        } while (step < end);
    }

    static TILEMAT_INLINE std::byte* stage_of(const Params& params, const StageRing& ring) {
        return arch::shared_memory() + ring.stage() * params.memory.stage_bytes;
    }
};

}  // namespace tilemat::detail
