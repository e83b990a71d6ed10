// The product with four-bit weights on Hopper's tensor cores.
//
// It computes the transposed product, so that the weights are wgmma's register operand and the tokens lie along its
// width. One thread loads the weights with bulk copies, and one loads x with TMA. Blocks are persistent, unless the
// blocks of a cluster share K.
#pragma once

#include "tilemat/arch/bulk_copy.hpp"
#include "tilemat/gemm/quantized/epilogue.hpp"
#include "tilemat/gemm/quantized/wgmma_loop.hpp"
#include "tilemat/mainloop/cluster_reduction.hpp"
#include "tilemat/mainloop/tma_operand.hpp"
#include "tilemat/runtime/device.hpp"

namespace tilemat::detail {

template <class Problem, bool IsWide>
struct QuantizedWgmmaKernel {
    using T = typename Problem::Input;
    /// setmaxnreg takes a whole warpgroup.
    static constexpr int producer_warps = IsWide ? 4 : StageRing::writers;
    static constexpr int most_width = IsWide ? most_wide_width : most_narrow_width;

    static constexpr int threads_for(int bands) { return bands * arch::warpgroup_size + producer_warps * warp_size; }

    static constexpr KernelInfo info{.engine = Engine::warpgroup_mma,
                                     .threads = threads_for(IsWide ? wide_bands : most_narrow_bands),
                                     .shared_bytes = most_shared_bytes,
                                     .capability = arch::hopper_capability};

    struct Params : QuantizedTiles<Problem> {
        WgmmaMemory memory;
        QuantizedEpilogue<Problem, IsWide ? 32 : 16> epilogue;
        SmallDivisor by_parts;
        Divisor by_cluster_blocks;
        /// The tokens in a TMA box. If there are fewer tokens than the tile's width, the box has only those.
        int box_lines;
        unsigned clusters;
        TmaOperand x;

        template <class Executor>
        Params(const Problem& whole, const QuantizedVariant& chosen, const Operand<const T, RowMajor>& activations,
               const Executor& executor, const DeviceInfo& device)
            : QuantizedTiles<Problem>(whole, chosen),
              memory(chosen, whole.w.layout.panel_bytes),
              epilogue(whole),
              by_parts(chosen.parts),
              by_cluster_blocks(cluster_blocks()),
              box_lines(chosen.sharers > 1 ? chosen.width / chosen.sharers
                                           : static_cast<int>(smaller<Index>(chosen.width, whole.tokens()))),
              clusters(this->count()) {
            const int resident =
                detail::has_registers_for_two(chosen) && memory.bytes <= half_of_shared_bytes(device) ? 2 : 1;
            if (chosen.parts == 1)
                clusters = smaller<unsigned>(clusters, resident * device.usable_sms(chosen.sharers) / chosen.sharers);
            if (!detail::is_empty(activations.first))
                x = {activations, whole.entries(), WgmmaMemory::box_bytes, box_lines, executor};
        }

        [[nodiscard]] TILEMAT_INLINE int cluster_blocks() const { return this->variant.parts * this->variant.sharers; }
        [[nodiscard]] Index blocks() const { return Index{clusters} * cluster_blocks(); }
        [[nodiscard]] BlockShape block_shape() const {
            return {threads_for(this->variant.bands), memory.bytes, cluster_blocks()};
        }
    };

    template <int Capability>
    static TILEMAT_INLINE void run(const Params& params) {
        const QuantizedVariant& variant = params.variant;
        const int warp = arch::warp_index();
        const int consumer_warps = variant.bands * fragments_across_panel;
        const auto [cluster, rank] = params.by_cluster_blocks.divide(static_cast<unsigned>(arch::block_index()));
        // There are one or two sharers.
        const Place own{cluster, static_cast<int>(rank) >> (variant.sharers - 1),
                        static_cast<int>(rank) & (variant.sharers - 1)};
        StageRing ring(arch::shared_memory() + params.memory.barriers_offset, variant.stages, variant.sharers,
                       own.part * variant.sharers, true);
        if (variant.pdl == PdlTrigger::at_start) arch::pdl_launch_dependents();
        if (warp < consumer_warps) ring.initialise(warp, consumer_warps);
        else if (warp == consumer_warps) prefetch(params, own);
        ring.wait_until_initialised();
        if (warp < consumer_warps) {
            if constexpr (IsWide) arch::set_registers<consumer_registers, true>();
            consume(params, own, ring, warp);
        } else {
            if constexpr (IsWide) arch::set_registers<producer_registers, false>();
            if (warp < consumer_warps + StageRing::writers) produce(params, own, ring, warp == consumer_warps);
        }
    }

private:
    static constexpr int consumer_registers = 224;
    static constexpr int producer_registers = 56;
    using Accumulators = float[most_width / 2];
    using Widths = std::conditional_t<IsWide, WideWidths, NarrowWidths>;

    /// The fragments that are decoded at a time. Two batches and the accumulators must fit the registers.
    static TILEMAT_INLINE constexpr int batch_for(int width) { return IsWide || width <= 48 ? 4 : 2; }

    /// A block's place in the grid.
    struct Place {
        unsigned cluster;
        int part;
        int sharer;
    };

    template <class Action>
    static TILEMAT_INLINE void for_each_tile(const Params& params, const Place& own, Action action) {
        typename Params::Cursor cursor;
        // A dense product finds its first tile while the stream's previous kernel ends.
        if constexpr (Problem::is_grouped) arch::pdl_wait();
        TILEMAT_NO_UNROLL
        for (unsigned number = own.cluster;; number += params.clusters) {
            const QuantizedTile tile = params.find(cursor, number, own.part, own.sharer);
            if (!tile.exists()) return;
            arch::pdl_wait();
            action(tile);
            if (params.variant.parts > 1) return;
        }
    }

    static TILEMAT_INLINE void prefetch(const Params& params, [[maybe_unused]] const Place& own) {
        if (params.x.exists && arch::is_elected()) arch::prefetch_map(params.x.map);
        if constexpr (!Problem::is_grouped) {
            typename Params::Cursor cursor;
            const QuantizedTile tile = params.find(cursor, own.cluster, own.part, own.sharer);
            const PanelLayout& layout = params.problem.w.layout;
            const std::uint64_t policy = arch::cache_policy(params.variant.evicts_first);
            if (!arch::is_elected()) return;
            TILEMAT_NO_UNROLL
            for (int step = 0; step < smaller(tile.steps, params.variant.prefetched_steps); ++step)
                arch::bulk_prefetch(params.first_panel(tile) + layout.panel_offset(step, 0),
                                    params.loaded_bands(tile) * layout.panel_bytes, policy);
        }
    }

    /// The whole warp finds the tiles, and one of its lanes loads them.
    static TILEMAT_INLINE void produce(const Params& params, const Place& own, StageRing& ring, bool loads_weights) {
        for_each_tile(params, own, [&](const QuantizedTile& tile) {
            if (arch::is_elected()) {
                if (loads_weights) load_weights(params, tile, ring);
                else load_tokens(params, tile, own, ring);
            }
            arch::sync_warp();
        });
        if (params.variant.pdl == PdlTrigger::after_loads) arch::pdl_launch_dependents();
        if constexpr (Problem::is_grouped) {
            if (loads_weights && arch::block_index() == 0)
                detail::check_ends(params.problem.dense.groups.ends, arch::thread_index() % warp_size, warp_size);
        }
        if (arch::is_elected()) ring.outlast_readers();
    }

    static TILEMAT_INLINE std::byte* stage_of(const Params& params, const StageRing& ring) {
        return arch::shared_memory() + ring.stage() * params.memory.stage_bytes;
    }

    static TILEMAT_INLINE void load_weights(const Params& params, const QuantizedTile& tile, StageRing& ring) {
        const PanelLayout& layout = params.problem.w.layout;
        const int bytes = params.loaded_bands(tile) * layout.panel_bytes;
        const std::uint64_t policy = arch::cache_policy(params.variant.evicts_first);
        const std::byte* source = params.first_panel(tile);
        TILEMAT_NO_UNROLL
        for (int step = 0; step < tile.steps; ++step, source += layout.panel_offset(1, 0), ring.advance())
            arch::bulk_load(stage_of(params, ring) + params.memory.panels_offset, source, bytes, ring.claim(bytes),
                            policy);
    }

    static TILEMAT_INLINE void load_tokens(const Params& params, const QuantizedTile& tile, const Place& own,
                                           StageRing& ring) {
        const int sharers = params.variant.sharers;
        const unsigned ranks = ((1U << sharers) - 1) << (own.part * sharers);
        const int line = own.sharer * params.box_lines;
        arch::TmaCoordinates place = params.x.template place<RowMajor>(
            params.problem.entry_of(tile.entry), tile.first_token + line, tile.first_step * panel_depth);
        TILEMAT_NO_UNROLL
        for (int step = 0; step < tile.steps; ++step, ring.advance()) {
            arch::Barrier* barrier = ring.claim(sharers * params.box_lines * token_bytes);
            TILEMAT_UNROLL
            for (int box = 0; box < 2; ++box, place.position += panel_depth / 2) {
                std::byte* target =
                    stage_of(params, ring) + (box * params.variant.width + line) * WgmmaMemory::box_bytes;
                if (sharers > 1) arch::tma_load_multicast(target, params.x.map, place, barrier, ranks);
                else arch::tma_load(target, params.x.map, place, barrier);
            }
        }
    }

    static TILEMAT_INLINE void consume(const Params& params, const Place& own, StageRing& ring, int warp) {
        for_each_tile(params, own, [&](const QuantizedTile& tile) {
            const int band = smaller(warp / fragments_across_panel, params.loaded_bands(tile) - 1);
            const WgmmaLoop<T> loop{params.problem.w.layout, params.memory, band, warp % fragments_across_panel};
            params.epilogue.prefetch(params.problem, tile, warp, detail::lane_afresh());
            Accumulators accumulators = {};
            if (const int steps = arch::uniform(tile.steps); steps > 0) {
                detail::with_width(Widths{}, arch::uniform(tile.tokens), [&]<int Width>() {
                    float used[Width / 2] = {};
                    loop.template run<batch_for(Width)>(ring, steps, used);
                    // `pin` keeps the spare zeros from being set, and taking registers, before the main loop.
                    TILEMAT_UNROLL
                    for (int i = 0; i < most_width / 2; ++i) accumulators[i] = i < Width / 2 ? used[i] : 0;
                    detail::pin_all(accumulators);
                });
            }
            if (params.variant.parts > 1 && !reduce(params, own, ring, warp, accumulators)) return;
            params.epilogue.template store<1, false>(params.problem, tile, 0, warp, detail::lane_afresh(),
                                                     accumulators);
        });
    }

    /// Adds up the cluster's parts of K. Returns whether the caller's warp has the totals.
    static TILEMAT_INLINE bool reduce(const Params& params, const Place& own, const StageRing& ring, int warp,
                                      Accumulators& accumulators) {
        const QuantizedVariant& variant = params.variant;
        const ClusterReduction reduction{warp,           variant.bands * fragments_across_panel,
                                         variant.parts,  params.by_parts,
                                         own.part,       own.sharer,
                                         variant.sharers};
        if (!IsWide && variant.width <= 16) {
            // The reduction sends 32 tokens at a time if the array has so many, so it gets a shorter array.
            float few[8];
            memcpy(few, accumulators, sizeof(few));
            reduction.run(few, 16, ring.spare());
            memcpy(accumulators, few, sizeof(few));
        } else {
            reduction.run(accumulators, variant.width, ring.spare());
        }
        return reduction.is_owner();
    }
};

}  // namespace tilemat::detail
