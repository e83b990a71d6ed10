// Asking what a tile needs, and timing a few on your own matrices.
#include <iostream>
#include <vector>

#include <tilemat/tune.hpp>

#include "example.hpp"

using namespace tilemat;

using Derived = Tile<48, 96, 8>;                           // the rest is derived
using Unpadded = Tile<64, 64, 16, Stages<2>, Padding<0>>;  // with bank conflicts
using Textbook = Tile<32, 32, 32, ThreadTile<1, 1>>;

static_assert(tile_info<Textbook, float>.threads_per_block == 1024);
static_assert(!tile_info<Tile<100, 100, 8>, float>.is_legal);

int main() {
    return exit_code_on_gpu([] {
        constexpr Index n = 1000;
        const Matrix<float> ones(n, n, std::vector<float>(n * n, 1));
        Matrix<float> c(n, n);

        const auto fastest = tune<Derived, Unpadded, Textbook>(ones, ones, c);
        std::cout << fastest;
        fastest(ones, ones, c);
        return to_host(c)(n - 1, n - 1) == n;
    });
}
