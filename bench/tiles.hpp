// The tiles that `./run bench --tiles` times. Edit this list and run it again.
#pragma once

#include <tuple>

#include <tilemat/multiply.hpp>

namespace bench {

using tilemat::Padding, tilemat::Stages, tilemat::ThreadTile, tilemat::Tile;

// clang-format off
using SweptTiles = std::tuple<
    Tile<64, 64, 16>,
    Tile<64, 128, 16>,
    Tile<128, 128, 8>,
    Tile<128, 128, 16, Stages<2>>,
    Tile<128, 128, 16, Stages<3>, Padding<0>>,
    Tile<128, 256, 8, ThreadTile<8, 16>>
>;
// clang-format on

}  // namespace bench
