// Picking a tile, and seeing what the library derives from it.
#include <iostream>
#include <vector>

#include <tilemat/multiply.hpp>

#include "example.hpp"

using namespace tilemat;

namespace {

template <class Choice>
bool try_with() {
    constexpr Index n = 1000;
    const Matrix<float> ones(n, n, std::vector<float>(n * n, 1));
    Matrix<float> c(n, n);

    multiply<Choice>(ones, ones, c);
    std::cout << explain<Choice>(ones, ones, c) << '\n';
    return to_host(c)(n - 1, n - 1) == n;
}

}  // namespace

int main() {
    return exit_code_on_gpu([] {
        return try_with<Tile<48, 96, 8>>() &&                          // the rest is derived
               try_with<Tile<64, 64, 16, Stages<2>, Padding<0>>>() &&  // with bank conflicts
               try_with<Tile<32, 32, 32, ThreadTile<1, 1>>>();         // the textbook kernel
    });
}
