// stmatrix: a warp stores four 8 x 8 matrices of 16-bit elements to shared memory.
#pragma once

#include "tilemat/arch/hopper.hpp"
#include "tilemat/arch/memory.hpp"
#include "tilemat/arch/warp.hpp"

namespace tilemat::detail::arch {

inline void store_matrices_on_cpu(void* row, const Pack<unsigned, 4>& words, Site site) {
    const auto all = gather_from_warp(words, site);
    Pack<unsigned, 4> mine{};
    for (int word = 0; word < 4; ++word) mine[word] = all[lane_on_cpu() % 8 * 4 + word][lane_on_cpu() / 8];
    store(Access::shared_store, static_cast<unsigned*>(row), mine, site);
}

/// The reverse of `load_matrices<false>`.
TILEMAT_INLINE void store_matrices([[maybe_unused]] void* row, [[maybe_unused]] const Pack<unsigned, 4>& words,
                                   [[maybe_unused]] Site site = Site()) {
    TILEMAT_ON_HOPPER(store_matrices_on_cpu(row, words, site),
                      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)),
                      "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]) : "memory");
}

}  // namespace tilemat::detail::arch
