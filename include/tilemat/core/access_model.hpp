// What one warp's access to memory costs, as constexpr functions.
#pragma once

#include <array>
#include <cstddef>

#include "tilemat/core/error.hpp"

namespace tilemat {

/// One load or store by the 32 lanes of a warp.
struct WarpAccess {
    /// Each lane's address in bytes, from a 128-byte boundary. A negative one marks an idle lane.
    std::array<Index, 32> offsets;
    /// The bytes that each lane moves: 1, 2, 4, 8 or 16. Offsets are multiples of it.
    int width;
};

namespace detail {

inline constexpr int bank_count = 32;
inline constexpr int bank_bytes = 4;
inline constexpr int sector_bytes = 32;

constexpr void check_access(const WarpAccess& access) {
    if (access.width < 1 || access.width != power_of_two_in(access.width, vector_bytes)) {
        fail("an access is 1, 2, 4, 8 or 16 bytes wide, not ", access.width);
    }
    for (const Index offset : access.offsets) {
        if (offset >= 0 && offset % access.width != 0) {
            fail("offset ", offset, " is not aligned to an access of ", access.width, " bytes");
        }
    }
}

/// Shared memory serves a warp in groups of lanes that together fill its banks once.
constexpr int store_group(const WarpAccess& access) {
    return bank_count * bank_bytes / larger(access.width, bank_bytes);
}

constexpr bool lanes_pair_up(const WarpAccess& access, std::size_t partner) {
    const Index* offsets = access.offsets.data();
    for (std::size_t lane = 0; lane < warp_size; ++lane) {
        if (offsets[lane] >= 0 && offsets[lane ^ partner] >= 0 && offsets[lane] != offsets[lane ^ partner])
            return false;
    }
    return true;
}

/// A wide load serves twice the lanes at once if they want their addresses in pairs.
constexpr int load_group(const WarpAccess& access) {
    const bool doubles = access.width > bank_bytes && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2));
    return store_group(access) * (doubles ? 2 : 1);
}

struct Passes {
    int taken = 0;
    /// The passes beyond one a group, which a better layout would save.
    int conflicts = 0;
};

/// A group takes as many passes as the most distinct words that it wants from one bank.
constexpr Passes count_passes(const WarpAccess& access, int group) {
    // An aligned wide access covers whole runs of banks, so a run can stand for its banks.
    const int unit = larger(access.width, bank_bytes);
    const int runs = bank_count * bank_bytes / unit;
    const Index* offsets = access.offsets.data();
    Passes passes;
    for (int first = 0; first < warp_size; first += group) {
        int wanted[bank_count] = {};
        int previous_in_run[warp_size] = {};  // lanes are chained by run, counting from 1
        int last_in_run[bank_count] = {};
        int most = 0;
        for (int lane = first; lane < first + group; ++lane) {
            if (offsets[lane] < 0) continue;
            const Index word = offsets[lane] / unit;
            const Index run = word % runs;
            int other = last_in_run[run];
            while (other != 0 && offsets[other - 1] / unit != word) other = previous_in_run[other - 1];
            if (other != 0) continue;
            previous_in_run[lane] = last_in_run[run];
            last_in_run[run] = lane + 1;
            most = larger(most, ++wanted[run]);
        }
        passes.taken += most;
        passes.conflicts += larger(most - 1, 0);
    }
    return passes;
}

constexpr int load_conflicts(const WarpAccess& access) { return count_passes(access, load_group(access)).conflicts; }
constexpr int store_conflicts(const WarpAccess& access) { return count_passes(access, store_group(access)).conflicts; }

}  // namespace detail

/// The passes that shared memory takes to serve a load.
constexpr int shared_load_passes(const WarpAccess& access) {
    detail::check_access(access);
    return detail::count_passes(access, detail::load_group(access)).taken;
}

/// The passes that shared memory takes to serve a store.
constexpr int shared_store_passes(const WarpAccess& access) {
    detail::check_access(access);
    return detail::count_passes(access, detail::store_group(access)).taken;
}

/// The distinct 32-byte sectors of global memory that a load or a store touches.
constexpr int global_sectors(const WarpAccess& access) {
    detail::check_access(access);
    const Index* offsets = access.offsets.data();
    int sectors = 0;
    for (int lane = 0; lane < detail::warp_size; ++lane) {
        bool is_new = offsets[lane] >= 0;
        for (int other = 0; is_new && other < lane; ++other) {
            is_new =
                offsets[other] < 0 || offsets[other] / detail::sector_bytes != offsets[lane] / detail::sector_bytes;
        }
        if (is_new) ++sectors;
    }
    return sectors;
}

}  // namespace tilemat
