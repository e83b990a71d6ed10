// The tensor-core kernel for Hopper: TMA -> a ring of stages -> wgmma -> TMA.
//
// Its blocks are persistent and warp-specialised. Two threads of the last warpgroup, the producers, load A and B, and
// run ahead into the next tile. With block scales, a third warp of that warpgroup loads the scales. The other
// warpgroups, the consumers, multiply. The tile's sides, the stages and the cluster are run-time values. Only the few
// lines of the main loop are compiled for each width, and all widths use a prefix of the same accumulators.
#pragma once

#include "tilemat/gemm/sm90_wgmma/main_loop.hpp"
#include "tilemat/mainloop/cluster_reduction.hpp"

namespace tilemat::detail {

/// The sizes are the fields of Sm90Config. `Lags` lets the main loop leave a wgmma in flight from one step to the next,
/// and must be false with only one stage.
template <class Problem, int Depth, int LeastRows, int MostRows, int LeastWidth, int MostWidth, Left Side,
          bool Lags = true>
struct Sm90Kernel {
    static constexpr Sm90Config config{input_kind<Problem>, Depth, LeastRows, MostRows, LeastWidth, MostWidth, Side};
    static constexpr KernelInfo info = config.info();

protected:
    using T = typename Problem::Input;
    using LayoutA = typename Problem::LayoutA;
    using LayoutB = typename Problem::LayoutB;

    static constexpr bool is_flexible = config.is_flexible();
    static constexpr int depth = Depth;
    static constexpr int bands = config.bands();
    static constexpr int padded_width = round_up(MostWidth, 16);
    static constexpr bool uses_registers = config.uses_registers();
    static constexpr bool promotes = config.input.sums_apart();
    static constexpr bool moves_registers = config.consumers(MostRows) > 1;
    static constexpr int producer_registers = config.producer_registers();
    static constexpr int consumer_registers = config.consumer_registers();

    static constexpr int scaling_warp = StageRing::writers;
    using MainLoop = Sm90MainLoop<Problem, Depth, LeastRows, MostRows, LeastWidth, MostWidth, Side, Lags>;
    using Scales = typename MainLoop::Scales;
    using Math = typename MainLoop::Math;
    using Epilogue = Sm90Epilogue<Problem, bands, LeastWidth, padded_width, Side, uses_registers,
                                  config.spare_registers(!std::is_same_v<typename Problem::Epilogue, NoEpilogue>)>;

public:
    struct Params : Sm90Params<Problem> {
        Params(const Problem& whole, const Variant& variant, const Call& call)
            : Params::Sm90Params(config, whole, variant, call) {
            this->output = Epilogue::plan(this->problem, this->swaps, variant.tile.n,
                                          stores_directly(variant, call.work, call.device), call);
        }
    };

    template <int Capability>
    static TILEMAT_INLINE void run(const Params& params) {
        run_roles<Sm90Kernel>(params);
    }

protected:
    /// Gives each warp its role. `Roles` supplies the three functions: `produce`, `assist` and `consume`.
    template <class Roles>
    static TILEMAT_INLINE void run_roles(const typename Roles::Params& params) {
        const int warp = arch::warp_index();
        const int consumer_warps = rows_of(params) / (16 * bands);
        const ClusterPlace own = params.cluster_place();
        StageRing ring(arch::shared_memory() + params.barriers_offset(), params.stages, params.group(),
                       own.part * params.group(), Problem::is_scaled || uses_registers);
        if (warp >= consumer_warps) {
            if constexpr (moves_registers) arch::set_registers<producer_registers, false>();
            const int producer = warp - consumer_warps;
            if (producer >= StageRing::writers || params.steps == 0) {
                Roles::assist(params, own, ring, producer);
            } else if (std::is_same_v<LayoutA, LayoutB> || producer == 0) {
                Roles::template produce<LayoutA>(params, own, ring, producer == 0);
            } else {
                Roles::template produce<LayoutB>(params, own, ring, false);
            }
        } else {
            ring.initialise(warp, consumer_warps, Problem::is_scaled ? warp_size : 0);
            start(params, ring);
            if constexpr (moves_registers) arch::set_registers<consumer_registers, true>();
            Roles::consume(params, own, ring, warp);
        }
    }

    // These three are compile-time constants if the kernel has only one choice.
    static TILEMAT_INLINE int rows_of(const Params& params) {
        return LeastRows == MostRows ? MostRows : params.left_rows;
    }
    static TILEMAT_INLINE int width_of(const Params& params) {
        return LeastWidth == MostWidth ? MostWidth : params.width;
    }
    static TILEMAT_INLINE bool swaps(const Params& params) {
        return Side == Left::either ? params.swaps : Side == Left::b;
    }

    static TILEMAT_INLINE void start(const Params& params, const StageRing& ring) {
        ring.wait_until_initialised();
        if (params.launches_dependents) arch::pdl_launch_dependents();
    }

    /// The block's part of a cluster's tile.
    static TILEMAT_INLINE TilePlace place_of(const Params& params, const ClusterPlace& own, unsigned number) {
        TilePlace place = params.place_of(number);
        place.row += own.row * (swaps(params) ? width_of(params) : rows_of(params));
        place.col += own.col * (swaps(params) ? rows_of(params) : width_of(params));
        place.part += own.part;
        return place;
    }

    static TILEMAT_INLINE bool is_tile(const Params& params, unsigned number) {
        return number < static_cast<unsigned>(params.tiles.count());
    }

    /// The bit mask of the cluster ranks that need the same tile of an input. A row of the multicast group shares A,
    /// and a column shares B.
    static TILEMAT_INLINE unsigned ranks_of(const Params& params, const ClusterPlace& own, bool is_a) {
        const unsigned first_column = (1U << params.cluster_m) - 1;
        return (is_a ? params.first_row_ranks << own.row : first_column << own.col * params.cluster_m)
               << own.part * params.group();
    }

    /// Loads one input. The whole warp prepares the first loads while the barriers are initialised, and then one thread
    /// issues all the loads.
    template <class Layout>
    static TILEMAT_INLINE void produce(const Params& params, const ClusterPlace& own, StageRing& ring, bool is_a) {
        const TmaInput& input = params.inputs[is_a ? 0 : 1];
        if (arch::is_elected()) input.prefetch_descriptors();
        const unsigned ranks = ranks_of(params, own, is_a);
        const auto loader_of = [&](unsigned number) {
            const TilePlace place = place_of(params, own, number);
            return TmaLoader<T, Layout, Depth>(input, place.entry, is_a ? place.row : place.col,
                                               place.part * params.steps * Depth, params.steps_of(place.part),
                                               is_a ? own.col : own.row, ranks);
        };
        auto loader = loader_of(own.cluster);
        loader.pin();
        start(params, ring);
        if (!arch::is_elected()) return;
        arch::pdl_wait();
        TILEMAT_NO_UNROLL
        for (unsigned next = own.cluster + params.clusters;; next += params.clusters) {
            loader.load_all(ring, params.memory.stage_bytes);
            if (!is_tile(params, next)) break;
            loader = loader_of(next);
        }
        ring.outlast_readers();
    }

    /// The role of the producer warpgroup's warps that load neither A nor B. One of them loads the block scales, if
    /// any.
    static TILEMAT_INLINE void assist(const Params& params, [[maybe_unused]] const ClusterPlace& own, StageRing& ring,
                                      [[maybe_unused]] int producer) {
        start(params, ring);
        if constexpr (Problem::is_scaled) {
            if (producer != scaling_warp) return;
            arch::pdl_wait();
            TILEMAT_NO_UNROLL
            for (unsigned number = own.cluster; is_tile(params, number); number += params.clusters) {
                const TilePlace place = place_of(params, own, number);
                Scales::load_all(params, ring, place, width_of(params), place.part * params.steps * Depth,
                                 params.steps_of(place.part));
            }
            Scales::finish();
        }
    }

    static TILEMAT_INLINE void consume(const Params& params, const ClusterPlace& own, StageRing& ring, int warp) {
        const WarpShare<bands> share{warp, width_of(params), arch::shared_memory() + params.buffers_offset,
                                     params.buffers};
        const ClusterReduction reduction{
            warp,     rows_of(params) / (16 * bands),       params.cluster_parts, params.by_parts,
            own.part, own.row + own.col * params.cluster_m, params.group()};
        const bool has_results = !is_flexible || params.cluster_parts == 1 || reduction.is_owner();
        Epilogue epilogue(params.problem, params.output, share, rows_of(params), swaps(params), has_results);
        ShortPlace next(place_of(params, own, own.cluster));
        arch::pdl_wait();
        TILEMAT_NO_UNROLL
        for (unsigned number = own.cluster + params.clusters;; number += params.clusters) {
            const TilePlace place = next.widened();
            const bool is_last = !is_tile(params, number);
            const int steps = params.steps_of(place.part);
            Math math(warp);
            MainLoop::run(params, ring, math, width_of(params), steps, epilogue, [&] { return place; });
            // If the main loop leaves its last wgmma in flight, compute the next tile's position while that runs.
            if (Math::lag > 0 && !is_last) next = ShortPlace(place_of(params, own, number));
            math.finish();
            if (Math::lag > 0 && steps > 0 && ring.lane_releases()) ring.release(ring.previous_stage());
            if constexpr (Problem::terms > 1) math.join(params.problem, place);
            if constexpr (is_flexible) {
                if (params.cluster_parts > 1)
                    reduction.template run<promotes>(math.accumulators[0], width_of(params), ring.spare());
            }
            if (has_results) epilogue.store(place, math.accumulators, is_last);
            if (is_last) break;
            if (Math::lag == 0) next = ShortPlace(place_of(params, own, number));
        }
        Epilogue::finish();
    }
};

}  // namespace tilemat::detail
