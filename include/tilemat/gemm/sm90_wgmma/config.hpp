// The sizes of the wgmma kernel: those that it is compiled for, and those that one launch picks.
//
// wgmma multiplies 64 rows of a *left* operand by up to 256 columns, the *width*, of a *right* one. Either of A and B
// can be the left operand. With B on the left the kernel *swaps*, and its accumulators hold the transpose of C's tile.
// Swapping suits an A with few rows, since the width comes in steps of 8. A *flexible* kernel has several widths.
#pragma once

#include "tilemat/gemm/sm90_wgmma/subtile.hpp"
#include "tilemat/gemm/tile_config.hpp"
#include "tilemat/mainloop/row_map.hpp"
#include "tilemat/mainloop/stage_ring.hpp"
#include "tilemat/scheduler/tile_queue.hpp"

namespace tilemat::detail {

/// The right operand must be K-major, unless its elements have 16 bits. The left operand may have either layout, if
/// need be by going through registers. If neither input is K-major, B is repacked first.
constexpr Left possible_left(const InputKind& input) {
    if (input.is_16_bit_float() || (input.a_k_major && input.b_k_major))
        return input.terms == 1 ? Left::either : Left::a;
    return input.a_k_major ? Left::b : Left::a;
}

/// The range of sizes that a kernel is compiled for. The kernel holds a main loop for each width in that range. For a
/// user's Tile, each range has a single value.
struct Sm90Config {
    InputKind input;
    /// The depth of one K step, in elements.
    int depth;
    int least_rows;
    int most_rows;
    int least_width;
    int most_width;
    Left left;

    [[nodiscard]] constexpr bool is_flexible() const { return least_width < most_width; }
    [[nodiscard]] constexpr bool can(bool swap) const { return left == Left::either || swap == (left == Left::b); }

    [[nodiscard]] constexpr bool left_is_k_major(bool swaps) const { return swaps ? input.b_k_major : input.a_k_major; }
    [[nodiscard]] constexpr bool right_is_k_major(bool swaps) const {
        return left_is_k_major(!swaps) || input.needs_repacking_for_wgmma();
    }
    [[nodiscard]] constexpr bool uses_registers() const {
        return !input.is_16_bit_float() && !left_is_k_major(left == Left::b);
    }

    /// Whether the kernel has a main loop for this width. A right operand that is not K-major gets fewer widths: it
    /// arrives in panels of a power of two of bytes, and narrow panels load slowly.
    [[nodiscard]] constexpr bool has_width(int width, bool swaps) const {
        if (!can(swaps) || width < least_width || width > most_width) return false;
        if (!is_flexible()) return true;
        if (!right_is_k_major(swaps)) return width % 64 == 0 || width == 32 || width == 96;
        if (input.is_scaled() && !suits_scales(width, swaps)) return false;
        // Only the largest width may be computed in two halves. Halves of several sizes would fragment the registers,
        // and spill.
        if (span(width) < width && width != most_width) return false;
        return (width % 16 == 0 || width == 8) && fits_registers(width);
    }

    [[nodiscard]] constexpr int right_scale_pitch(bool swaps) const {
        return swaps ? input.scale_pitch_a : input.scale_pitch_b;
    }

    /// The number of block scales in a stage for the left operand's tile, and below for the right one's. Each is the
    /// larger of the counts with and without swapping.
    [[nodiscard]] constexpr int left_scales(int rows) const {
        return larger(can(false) ? scales_in(rows, right_scale_pitch(true)) : 0,
                      can(true) ? scales_in(rows, right_scale_pitch(false)) : 0);
    }

    [[nodiscard]] constexpr int right_scales(int width) const {
        return larger(has_width(width, false) ? scales_in(width, right_scale_pitch(false)) : 0,
                      has_width(width, true) ? scales_in(width, right_scale_pitch(true)) : 0);
    }

    [[nodiscard]] constexpr int most_scales() const {
        int most = left_scales(most_rows);
        for (int width = least_width; input.is_scaled() && width <= most_width; width += 8)
            most = larger(most, right_scales(width));
        return most;
    }

    /// Each consumer warpgroup multiplies `bands()` bands of 64 rows. One more warpgroup, the producer, loads.
    [[nodiscard]] constexpr int bands() const { return most_rows == 256 ? 2 : 1; }
    [[nodiscard]] constexpr int consumers(int rows) const { return rows / arch::warpgroup_rows / bands(); }
    [[nodiscard]] constexpr int threads(int rows) const { return (consumers(rows) + 1) * arch::warpgroup_size; }

    [[nodiscard]] constexpr int producer_registers() const {
        if (input.is_scaled() && is_flexible()) return 24;
        return consumers(most_rows) == 2 ? 40 : 32;
    }
    [[nodiscard]] constexpr int consumer_registers() const {
        const int in_all = register_file_bytes / 4 / arch::warpgroup_size;
        return smaller((in_all - producer_registers()) / consumers(most_rows) / 8 * 8, 248);
    }

    /// The N of one instruction: the whole width, or about half if the partial sums of 8-bit floats would not fit.
    [[nodiscard]] constexpr int span(int width) const {
        return input.sums_apart() && registers_left(width, width) < 8 ? round_up(width / 2, 16) : width;
    }

    [[nodiscard]] constexpr bool fits_registers(int width) const {
        // ptxas also limits each instruction to the registers that a thread has at launch: 128 with four warpgroups.
        if (consumers(most_rows) == 3 && span(width) > 192) return false;
        return registers_left(width, span(width)) >= 0;
    }

    /// The registers that can hold finished results until they are stored. An allowance is kept back for the addresses
    /// that the stores and the epilogue need. ptxas needs a larger one for an epilogue when the left operand is in
    /// registers, and for 8-bit inputs with no epilogue.
    [[nodiscard]] constexpr int spare_registers(bool has_epilogue) const {
        const bool needs_more = has_epilogue ? uses_registers() : input.size == 1;
        const int allowance = (has_epilogue ? 32 : 16) + (needs_more ? 16 : 0);
        int least = registers_left(most_width, span(most_width));
        for (int width = least_width; width < most_width; width += 8) {
            if (has_width(width, left == Left::b)) least = smaller(least, registers_left(width, span(width)));
        }
        return arch::moves_registers && !input.is_scaled() ? larger(least - allowance, 0) : 0;
    }

    [[nodiscard]] constexpr KernelInfo info() const {
        const bool swaps = left == Left::b;
        return {.engine = Engine::warpgroup_mma,
                .tile = {.m = swaps ? most_width : most_rows,
                         .n = swaps ? most_rows : most_width,
                         .k = depth,
                         .cluster_m = 1,
                         .cluster_n = 1},
                .threads = threads(most_rows),
                .shared_bytes = most_shared_bytes,
                .alignment_a = vector_bytes,
                .alignment_b = vector_bytes,
                .capability = arch::hopper_capability,
                .repacks_b = input.needs_repacking_for_wgmma(),
                .is_persistent = true,
                .uses_tma = true};
    }

private:
    /// The count is rounded up to an even number, so that lanes can read pairs.
    static constexpr int scales_in(int extent, int pitch) {
        return pitch == 0 ? 0 : round_up(ceil_div(extent, pitch), 2);
    }

    /// A lane holds the scales of its own columns in registers, which limits the width if each column has a scale.
    /// Otherwise the lane holds one scale for each run of columns that is sure to lie within a scale block, and a width
    /// that is no multiple of 32 would make those runs short.
    [[nodiscard]] constexpr bool suits_scales(int width, bool swaps) const {
        if (right_scale_pitch(swaps) != 1) return width % 32 == 0;
        return width <= 64 || (width <= 128 && width % 32 == 0);
    }

    /// The registers that a consumer thread has left if each wgmma is `columns` wide. Two terms need three sets of
    /// accumulators.
    [[nodiscard]] constexpr int registers_left(int width, int columns) const {
        const int for_addresses = 24 + (input.is_scaled() ? 8 : 0) + (input.is_grouped ? 8 : 0);
        const int rows_of_band = uses_registers() ? depth * input.size / 8 : 0;
        const int in_flight = input.sums_apart() ? columns / 2 + rows_of_band : bands() * rows_of_band;
        return consumer_registers() - (2 * input.terms - 1) * bands() * width / 2 - in_flight - for_addresses;
    }
};

/// The size of the grid: at most one persistent block on each SM, in whole clusters. If a cluster reduces the parts of
/// K, each tile has a block of its own instead.
constexpr Index persistent_blocks(const Variant& variant, const Workload& work, const DeviceInfo& device) {
    const Index tiles = variant.tiles(work);
    return variant.reduces_in_cluster ? tiles
                                      : smaller<Index>(tiles, device.usable_sms(cluster_blocks_of(variant.tile)));
}

/// The widest tile that RegisterEpilogue stores.
inline constexpr int most_direct_width = 64;

/// Whether RegisterEpilogue is the fastest epilogue, which is so when each block has a single small tile.
constexpr bool stores_directly(const Variant& variant, const Workload& work, const DeviceInfo& device) {
    const TileShape tile = variant.swaps ? mirrored(variant.tile) : variant.tile;
    return work.input.is_dense() && tile.n <= (tile.m == arch::warpgroup_rows ? most_direct_width : 16) &&
           (variant.partial_bytes(work) > 0 ? !variant.swaps : work.is_plain && work.output_size <= 4) &&
           persistent_blocks(variant, work, device) == variant.tiles(work);
}

/// How one launch lays out its shared memory: the stages, then each consumer warp's buffers for C, the TileQueue of
/// a grouped product, the barriers, and each stage's block scales.
struct Sm90Memory {
    /// The shared memory that a block may take if two blocks are to share an SM. Each block also reserves 1 KiB.
    static constexpr int half_of_sm = most_shared_bytes / 2 - 512;

    /// In a stage, the left operand's tile comes first.
    int left_bytes;
    int stage_bytes;
    int consumer_warps;
    /// The number of the left operand's block scales in a stage, which come first, and the bytes of both operands'
    /// scales.
    int left_scales = 0;
    int scale_bytes = 0;
    /// The bytes that depend on neither the number of stages nor the number of buffers.
    int fixed_bytes;

    constexpr Sm90Memory(const Sm90Config& config, int rows, int width)
        : left_bytes(round_up(rows * config.depth * config.input.size, 1024)),
          stage_bytes(left_bytes + round_up(width * config.depth * config.input.size, 1024)),
          consumer_warps(4 * config.consumers(rows)),
          fixed_bytes(spare_barrier_bytes + (config.input.is_grouped ? tile_queue_bytes : 0)) {
        if (!config.input.is_scaled()) return;
        left_scales = config.left_scales(rows);
        scale_bytes = (left_scales + config.right_scales(width)) * size_of<float>;
    }

    /// Block scales leave no spare registers for finished results, so the buffers must be able to hold a whole tile.
    [[nodiscard]] constexpr int most_buffers() const { return most_c_buffers - (scale_bytes > 0 ? 0 : 1); }

    /// The bytes that it takes to give each consumer warp one buffer.
    [[nodiscard]] constexpr int buffer_bytes() const { return consumer_warps * subtile_bytes; }
    [[nodiscard]] constexpr Index ring_bytes(int stages) const {
        return Index{stages} * (stage_bytes + scale_bytes + barrier_bytes_per_stage) + fixed_bytes;
    }

    /// The bytes that a ClusterReduction needs. It reuses the stages' memory.
    [[nodiscard]] constexpr int reduction_bytes(int width, int parts) const {
        return ceil_div(consumer_warps, parts) * (parts - 1) * ceil_div(width, 32) * subtile_bytes;
    }

    /// The number of stages that fit in `bytes`, if each warp has `buffer_count` buffers.
    [[nodiscard]] constexpr int stages_in(int bytes, int buffer_count) const {
        return (bytes - fixed_bytes - buffer_count * buffer_bytes()) /
               (stage_bytes + scale_bytes + barrier_bytes_per_stage);
    }

    /// The number of buffers for each warp: as many as fit. If the stages and one buffer fit in half of an SM's shared
    /// memory, the further buffers must fit there too.
    [[nodiscard]] constexpr int buffers(int stages) const {
        const int limit = stages <= stages_in(half_of_sm, 1) ? half_of_sm : most_shared_bytes;
        return static_cast<int>(smaller<Index>((limit - ring_bytes(stages)) / buffer_bytes(), most_buffers()));
    }

    [[nodiscard]] constexpr int bytes(int stages) const {
        return static_cast<int>(ring_bytes(stages)) + buffers(stages) * buffer_bytes();
    }
};

}  // namespace tilemat::detail
