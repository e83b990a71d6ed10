// What the host works out for one launch of the wgmma kernel.
#pragma once

#include "tilemat/gemm/sm90_wgmma/config.hpp"
#include "tilemat/gemm/sm90_wgmma/epilogue.hpp"
#include "tilemat/gemm/sm90_wgmma/tma_loader.hpp"

namespace tilemat::detail {

/// Where a block stands in its cluster. Ranks run down the rows of tiles, then along the columns, and then over the
/// parts of K. The blocks of one part form a group, within which they multicast.
struct ClusterPlace {
    int cluster;
    int row;
    int col;
    int part;
};

/// A TilePlace in 32-bit fields, which takes half of the registers. TMA's limits ensure that the values fit.
class ShortPlace {
public:
    TILEMAT_INLINE explicit ShortPlace(const TilePlace& place)
        : outer_(place.entry.outer),
          inner_(place.entry.inner),
          row_(place.row),
          col_(place.col),
          slot_(place.slot),
          part_(place.part) {}

    [[nodiscard]] TILEMAT_INLINE TilePlace widened() const { return {{outer_, inner_}, row_, col_, part_, slot_}; }

private:
    unsigned outer_, inner_, row_, col_, slot_;
    int part_;
};

/// The base class's tiles are those of whole clusters, not of single blocks.
template <class Problem>
struct Sm90Params : BlockPerSizedTile<Problem> {
    /// The loads of A, and of B.
    TmaInput inputs[2];
    Sm90Output output;
    /// The orientation and the sides of one block's tile, as wgmma sees it.
    bool swaps;
    int left_rows;
    int width;
    Sm90Memory memory;
    int stages;
    int buffers;
    int buffers_offset = stages * memory.stage_bytes;
    /// The number of steps in each part of K but the last, and in all of K.
    int steps;
    int all_steps;
    int cluster_m;
    int cluster_n;
    int log_m = log_of(cluster_m);
    int log_group = log_of(cluster_m * cluster_n);
    /// The bit mask of the ranks in the multicast group's first row.
    unsigned first_row_ranks = ((1U << cluster_m * cluster_n) - 1) / ((1U << cluster_m) - 1);
    /// The number of parts of K that a cluster reduces. With more than one, each cluster has a single tile.
    int cluster_parts;
    SmallDivisor by_parts{cluster_parts};
    int clusters;
    /// The offset of the block scales in shared memory. It is precomputed, since the main loop needs it at every step.
    int scales_offset = barriers_offset() + stages * barrier_bytes_per_stage + spare_barrier_bytes;

    TILEMAT_OUT_OF_LINE Sm90Params(const Sm90Config& config, const Problem& whole, const Variant& variant,
                                   const Call& call)
        : Sm90Params::BlockPerSizedTile(whole, variant.region, rows_of(variant.tile), cols_of(variant.tile),
                                        whole.split.parts),
          swaps(variant.swaps || config.left == Left::b),
          left_rows(swaps ? variant.tile.n : variant.tile.m),
          width(swaps ? variant.tile.m : variant.tile.n),
          memory(config, left_rows, width),
          stages(variant.tile.stages),
          buffers(memory.buffers(stages)),
          steps(static_cast<int>(ceil_div<Index>(smaller(variant.depth, whole.k()), config.depth))),
          all_steps(static_cast<int>(ceil_div<Index>(whole.k(), config.depth))),
          cluster_m(variant.tile.cluster_m),
          cluster_n(variant.tile.cluster_n),
          cluster_parts(variant.cluster_parts()),
          clusters(static_cast<int>(persistent_blocks(variant, call.work, call.device) / cluster_blocks())) {
        this->launches_dependents = variant.launches_dependents;
        if (steps == 0) return;
        const auto input_of = [&](auto input, Range range, bool is_left, int neighbours, bool is_cut) {
            Nested batch = whole.batch;
            // For groups of K, the tensor map has a batch entry that starts at each line. A group uses the entry of its
            // first line, and begins at a negative line number. TMA then pads the group with zeros in front, and its
            // last step ends exactly where the group does.
            if constexpr (Problem::cut == Cut::k && is_row_major<typename Problem::LayoutA>) {
                input.stride.inner = input.first.ld();
                batch.inner = whole.k();
            }
            // Threads must not read what was never written, so an operand that goes through registers is loaded whole.
            const bool trims = !is_cut && (!is_left || !config.uses_registers());
            TmaInput made(input, batch, range.begin, config.depth, is_left ? left_rows : width,
                          is_left ? config.most_rows : width, neighbours, trims, call);
            if constexpr (Problem::cut != Cut::none) {
                if (is_cut) made.allow_pieces(input, batch, call);
            }
            made.offset = is_left ? 0 : memory.left_bytes;
            return made;
        };
        inputs[0] = input_of(whole.a, variant.region.rows, !swaps, cluster_n, Problem::cut == Cut::m);
        inputs[1] = input_of(whole.b, variant.region.cols, swaps, cluster_m, Problem::cut == Cut::n);
    }

    [[nodiscard]] TILEMAT_INLINE int group() const { return cluster_m * cluster_n; }
    [[nodiscard]] TILEMAT_INLINE int cluster_blocks() const { return group() * cluster_parts; }

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    [[nodiscard]] Index blocks() const { return Index{clusters} * cluster_blocks(); }
    [[nodiscard]] BlockShape block_shape() const {
        return {(memory.consumer_warps + 4) * warp_size, memory.bytes(stages), cluster_blocks()};
    }

    [[nodiscard]] TILEMAT_INLINE int steps_of(int part) const { return smaller(steps, all_steps - part * steps); }
    [[nodiscard]] TILEMAT_INLINE int queue_offset() const {
        return buffers_offset + buffers * memory.consumer_warps * subtile_bytes;
    }

    [[nodiscard]] TILEMAT_INLINE int barriers_offset() const {
        return queue_offset() + (Problem::cut == Cut::none ? 0 : tile_queue_bytes);
    }

    /// A cluster's sides are powers of two.
    [[nodiscard]] TILEMAT_INLINE ClusterPlace cluster_place() const {
        const int block = arch::block_index();
        const auto [cluster, part] = by_parts.divide(block >> log_group);
        return {cluster, block & (cluster_m - 1), block >> log_m & (cluster_n - 1), part};
    }
};

}  // namespace tilemat::detail
