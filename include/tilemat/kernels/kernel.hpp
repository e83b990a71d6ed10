// What every kernel offers to dispatch:
//
//     static constexpr KernelInfo info;
//     using Params = ...;                                     // built on the host from a problem and a region
//     template <int Capability> static void run(const Params&);   // the body, for GPU and emulator
#pragma once

#include "tilemat/arch/thread.hpp"
#include "tilemat/block/scheduler.hpp"
#include "tilemat/core/footprint.hpp"
#include "tilemat/core/plan.hpp"

namespace tilemat::detail {

/// The most that any GPU gives one block or one multiprocessor.
inline constexpr int most_threads = 1024;
inline constexpr int most_shared_bytes = 227 * 1024;
inline constexpr int register_file_bytes = 256 * 1024;

inline constexpr int most_parts = 4096;

struct KernelInfo {
    Engine engine;
    TileShape tile;
    int threads;
    /// The blocks that should fit a multiprocessor together; the compiler rations registers by it.
    int resident_blocks;
    int shared_bytes;
    /// The lines of A, and of B, must start and end at multiples of this many bytes.
    int alignment_a;
    int alignment_b;
    /// The least compute capability, times ten, that the GPU must have and the program be built for.
    /// Hopper's stands for sm_90a, which no other GPU has.
    int capability = 0;
    /// A build that has the kernels of this capability leaves this one out, which saves compile time.
    int superseded_at = INT32_MAX;
    /// Whether B is first copied to scratch memory, with its lines along K.
    bool repacks_b = false;
    /// Whether it calls `wait_for_previous_kernel`, and so may start before that has ended.
    bool starts_early = true;
    Strategy strategy = Strategy::tiled;

    bool operator==(const KernelInfo&) const = default;

    [[nodiscard]] constexpr bool may_be_superseded() const { return superseded_at != INT32_MAX; }
    /// Whether it is in code that has the instructions of `best` and all before it.
    [[nodiscard]] constexpr bool is_built_with(int best) const { return capability <= best && best < superseded_at; }
};

/// Of a kernel that only moves data, and takes any alignment.
constexpr KernelInfo helper_info(int threads, int shared_bytes) {
    return {.engine = Engine::cuda_cores,
            .tile = {},
            .threads = threads,
            .resident_blocks = 4,
            .shared_bytes = shared_bytes,
            .alignment_a = 1,
            .alignment_b = 1};
}

/// The rows and columns of C that one block, or one cluster, takes at a time.
constexpr int rows_of(const TileShape& tile) { return tile.m * larger(tile.cluster_m, 1); }
constexpr int cols_of(const TileShape& tile) { return tile.n * larger(tile.cluster_n, 1); }
constexpr int cluster_blocks_of(const TileShape& tile) { return larger(tile.cluster_m * tile.cluster_n, 1); }

/// For a kernel whose blocks stay: one on each multiprocessor, in whole clusters. A cluster lies within one of the
/// GPU's groups of 16 or 18 multiprocessors, so those of four leave some out.
constexpr int staying_blocks(const TileShape& tile, int multiprocessors) {
    const int together = cluster_blocks_of(tile);
    return larger((together > 2 ? multiprocessors * 10 / 11 : multiprocessors) / together, 1) * together;
}

/// `Kernel`, for use only where the kernels of `Capability` cannot run.
template <class Kernel, int Capability>
struct Superseded : Kernel {
    static constexpr KernelInfo info = [] {
        KernelInfo changed = Kernel::info;
        changed.superseded_at = Capability;
        return changed;
    }();
};

/// The largest power of two, up to a vector, at which all lines of all entries start and end.
template <class T, class Layout>
int alignment_of(const Operand<T, Layout>& operand) {
    const Index strides = (operand.stride.outer | operand.stride.inner) * size_of<T>;
    return power_of_two_in(static_cast<int>(strides % vector_bytes), footprint_of(operand.first).alignment());
}

/// The same for where they start, which is all that the copy engine asks of an input.
template <class T, class Layout>
int start_alignment_of(const Operand<T, Layout>& operand) {
    const Index strides =
        operand.stride.outer | operand.stride.inner | (line_count(operand.first) > 1 ? operand.first.ld() : 0);
    const Index bits = strides * size_of<T> | reinterpret_cast<std::intptr_t>(operand.first.data());
    return power_of_two_in(static_cast<int>(bits % vector_bytes), vector_bytes);
}

/// A region of a problem, cut into tiles of M x N.
template <class Problem, int M, int N>
struct TiledProblem {
    Problem problem;
    TileScheduler<M, N> tiles;
    bool output_is_aligned;

    TiledProblem(const Problem& whole, const Region& region)
        : problem(whole),
          tiles(region, whole.batch, whole.split.parts),
          output_is_aligned(alignment_of(whole.c) == vector_bytes) {
        // Tiles that hang over the region stop where C does, so C must end with it.
        problem.c.first = whole.c.first.block(0, 0, region.rows.end, region.cols.end);
    }
};

/// The parameters of a kernel in which each block computes one tile.
template <class Problem, int M, int N>
struct BlockPerTile : TiledProblem<Problem, M, N> {
    using TiledProblem<Problem, M, N>::TiledProblem;
    /// The tile of block 0, for when one grid cannot hold them all.
    Index first_tile = 0;

    [[nodiscard]] Index blocks() const { return this->tiles.count(); }
    [[nodiscard]] TILEMAT_INLINE TilePlace place(int block = arch::block_index()) const {
        return this->tiles[first_tile + block];
    }
};

/// The same, for tiles whose sides are known only at run time.
template <class Problem>
struct BlockPerSizedTile : BlockPerTile<Problem, 1, 1> {
    Index first_row;
    Index first_col;
    int rows;
    int cols;

    BlockPerSizedTile(const Problem& whole, const Region& region, int tile_rows, int tile_cols, int parts)
        : BlockPerTile<Problem, 1, 1>(whole, region),
          first_row(region.rows.begin),
          first_col(region.cols.begin),
          rows(tile_rows),
          cols(tile_cols) {
        const Region grid{{0, ceil_div<Index>(region.rows.size(), rows)},
                          {0, ceil_div<Index>(region.cols.size(), cols)}};
        this->tiles = {grid, whole.batch, parts};
    }

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    [[nodiscard]] TILEMAT_INLINE TilePlace place() const { return place_of(this->first_tile + arch::block_index()); }

    [[nodiscard]] TILEMAT_INLINE TilePlace place_of(Index number) const {
        const TilePlace cell = this->tiles[number];
        return {cell.entry, first_row + cell.row * rows, first_col + cell.col * cols, cell.part, cell.slot};
    }
};

}  // namespace tilemat::detail
