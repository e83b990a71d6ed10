#include "product.hpp"

#include <tilemat/multiply.hpp>

// Or include the header that ./run tune wrote.
using TunedTile = tilemat::Tile<64, 64, 16>;

void product(tilemat::MatrixView<const float> a, tilemat::MatrixView<const float> b, tilemat::MatrixView<float> c,
             const tilemat::Options<float>& options) {
    tilemat::multiply<TunedTile>(a, b, c, options);
}
