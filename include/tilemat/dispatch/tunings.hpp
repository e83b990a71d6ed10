// The tiles that a plain `multiply` picks from. Each is one or two kernels in every file that calls it.
#pragma once

#include <array>

#include "tilemat/core/tile.hpp"

namespace tilemat::detail {

struct Tuning {
    TileSpec tile;
    /// Its speed on a full GPU, in TFLOP/s on an H100 at 4096³. The planner uses only the ratios.
    double speed;
};

template <class Input>
constexpr auto cuda_cores_tunings() {
    if constexpr (sizeof(Input) == 8) {
        return std::array{Tuning{spec_of(Tile<128, 128, 8, ThreadTile<8, 8>>{}), 27},
                          Tuning{spec_of(Tile<32, 32, 16, ThreadTile<2, 4>>{}), 15}};
    } else if constexpr (sizeof(Input) == 4) {
        return std::array{Tuning{spec_of(Tile<128, 256, 16, ThreadTile<8, 16>, Stages<3>>{}), 54},
                          Tuning{spec_of(Tile<64, 64, 16, ThreadTile<4, 8>>{}), 44},
                          Tuning{spec_of(Tile<32, 32, 32, ThreadTile<2, 4>>{}), 26}};
    } else {
        return std::array{Tuning{spec_of(Tile<128, 256, 16, ThreadTile<8, 16>, Stages<2>>{}), 45},
                          Tuning{spec_of(Tile<64, 64, 16, ThreadTile<4, 8>, Stages<2>>{}), 35}};
    }
}

}  // namespace tilemat::detail
