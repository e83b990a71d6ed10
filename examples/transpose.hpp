// A tiled transpose: both its reads and its writes are coalesced, and the turn is made in shared memory.
#pragma once

#include <tilemat/kernel.hpp>

template <int Pad>
using Square = tilemat::SharedTile<float, 32, 32, tilemat::RowMajor, tilemat::Padding<Pad>>;

template <int Pad>
TILEMAT_BODY void transpose(tilemat::ThreadBlock<128> block, Square<Pad>& tile, tilemat::MatrixView<const float> from,
                            tilemat::MatrixView<float> to) {
    const auto [row, col] = block.corner(from, 32, 32);
    block.load(tile, from, row, col);
    block.sync();
    block.store(to, col, row, transposed(tile));
}
