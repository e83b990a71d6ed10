// ClusterReduction: the split-K reduction among the blocks of a cluster, through distributed shared memory.
#pragma once

#include "tilemat/arch/cluster.hpp"
#include "tilemat/core/numeric/arithmetic.hpp"
#include "tilemat/core/numeric/divisor.hpp"
#include "tilemat/mainloop/lane.hpp"

namespace tilemat::detail {

/// Each block has one part of K for the same tile, so warp w of every block accumulates the same elements. Their
/// *owner* is warp w of the block with part w % `parts`. The other warps store their accumulators into the stages of
/// that block. The owner adds them in a fixed order, and only the owner runs the epilogue.
struct ClusterReduction {
    int warp;
    int consumer_warps;
    int parts;
    SmallDivisor by_parts;
    int own_part;
    /// The block with part p has rank `first_rank` + p · `rank_step` in the cluster.
    int first_rank;
    int rank_step;

    [[nodiscard]] TILEMAT_INLINE bool is_owner() const { return by_parts.divide(warp).remainder == own_part; }

    /// All consumer warps of the cluster call this after their only tile. `barrier` must not have been used before.
    ///
    /// A vector goes out from four adjacent registers, which decides each accumulator's register bank. If the
    /// accumulators are `Promoted` totals, neighbours change places in the vector. Each total then lies in the other
    /// bank than the partial sum that the main loop adds to it.
    template <bool Promoted = false, class Sum, int Count>
    TILEMAT_INLINE void run(Sum (&accumulators)[Count], int width, arch::Barrier* barrier) const {
        // The pins stop the compiler from hoisting the address arithmetic above the main loop, which needs the
        // registers.
        int own_warp = warp;
        arch::pin(own_warp);
        arch::pin(width);
        const auto [place, owner] = by_parts.divide(own_warp);
        const int slot_bytes = smaller(round_up(width, 32), 2 * Count) * 16 * size_of<Sum>;
        std::byte* slots = arch::shared_memory() + place * (parts - 1) * slot_bytes + lane_afresh() * vector_bytes;
        arch::sync_running_in_cluster();

        if (owner != own_part) {
            std::byte* slot = slots + (own_part - int{own_part > owner}) * slot_bytes;
            return for_each_vector<Count>(width, [&](int vector) {
                Pack<unsigned, 4> words;
                memcpy(&words, accumulators + 4 * vector, sizeof(words));
                // If the store takes the accumulators' own registers as operands, ptxas serialises every wgmma.
                TILEMAT_UNROLL
                for (unsigned& word : words.values) word = arch::opaque(static_cast<int>(word));
                if constexpr (Promoted) words = {words[1], words[0], words[3], words[2]};
                arch::store_in_block(slot + vector * warp_size * vector_bytes, first_rank + owner * rank_step, words,
                                     barrier);
            });
        }
        const int owners_here = by_parts.divide(consumer_warps - own_part + parts - 1).quotient;
        if (warp == own_part && arch::is_elected())
            arch::arrive_expecting(barrier, owners_here * (parts - 1) * slot_bytes);
        arch::wait_for_phase(barrier, 0);
        TILEMAT_NO_UNROLL
        for (int other = 1; other < parts; ++other, slots += slot_bytes) {
            for_each_vector<Count>(width, [&](int vector) {
                const auto* source = reinterpret_cast<const Sum*>(slots + vector * warp_size * vector_bytes);
                const auto more = arch::load<4>(arch::Access::shared_load, source, arch::Site());
                TILEMAT_UNROLL
                for (int i = 0; i < 4; ++i)
                    accumulators[4 * vector + i] =
                        PlusTimes<Sum>::add(accumulators[4 * vector + i], more[i ^ int{Promoted}]);
            });
        }
    }

private:
    /// A vector is a lane's four accumulators in 8 columns of the tile. `width` is tested only at every fourth vector,
    /// so that four loads overlap.
    template <int Count, class Action>
    static TILEMAT_INLINE void for_each_vector(int width, Action action) {
        TILEMAT_UNROLL
        for (int vector = 0; vector < Count / 4; ++vector) {
            if (vector % 4 == 0 && vector * 8 >= width) break;
            action(vector);
        }
    }
};

}  // namespace tilemat::detail
