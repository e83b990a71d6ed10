// The tiles that a plain `multiply` picks from for tensor cores.
#pragma once

#include "tilemat/dispatch/tunings.hpp"
#include "tilemat/kernels/warpgroup_mma_design.hpp"

namespace tilemat::detail {

/// A step is 128 or 64 bytes of K for every type. 128 x 256 needs the shared memory of an A100 or an H100.
/// On the other cards, a multiprocessor holds two blocks of 128 x 128.
template <class Input>
inline constexpr auto warp_mma_tunings = [] {
    constexpr int k = 128 / size_of<Input>;
    if constexpr (sizeof(Input) == 16) {
        return std::array{tuning<Tile<128, 64, k, Stages<4>>>(Loads::wide, 55),
                          tuning<Tile<32, 32, k, Stages<3>>>(Loads::wide, 45)};
    } else if constexpr (sizeof(Input) == 8) {
        return std::array{tuning<Tile<128, 128, k, Stages<3>>>(Loads::wide, 53),
                          tuning<Tile<64, 64, k, Stages<3>>>(Loads::either, 50)};
    } else {
        constexpr double scale = 2.0 / sizeof(Input);  // The speeds are for bf16. The last two are estimates.
        return std::array{tuning<Tile<128, 256, k, Stages<3>>>(Loads::wide, 430 * scale),
                          tuning<Tile<64, 64, k, Stages<3>>>(Loads::wide, 280 * scale),
                          tuning<Tile<128, 128, k / 2, Stages<3>>>(Loads::wide, 380 * scale),
                          tuning<Tile<64, 64, larger(k / 4, 16), Stages<3>>>(Loads::narrow, 80)};
    }
}();

/// Tiles are given as wgmma's left and right operand see them.
template <class Input>
constexpr auto warpgroup_mma_tunings(const InputKind& input) {
    constexpr int k = 128 / size_of<Input>;
    constexpr double scale = 2.0 / sizeof(Input);  // The speeds are for bf16.
    std::array tunings{tuning<Tile<128, 256, k, Cluster<2, 1>>>(Loads::wide, 705 * scale),
                       tuning<Tile<128, 128, k>>(Loads::wide, 620 * scale),
                       tuning<Tile<64, 64, k>>(Loads::wide, 330 * scale)};
    for (Tuning& each : tunings) {
        if (WarpgroupMmaDesign{each.tile, input}.swaps()) each.tile = each.tile.mirrored();
    }
    return tunings;
}

}  // namespace tilemat::detail
