// Two products in one kernel: Y = relu(X·U)·V. The matrix between them never leaves shared memory.
#include <algorithm>

#include <tilemat/emulator.hpp>

#include "example.hpp"

using namespace tilemat;

namespace {

constexpr int side = 64;
constexpr int depth = 16;
using Block = ThreadBlock<128>;
using Sums = RegisterTile<float, side, side, Block::threads>;
using Input = MatrixView<const float>;

struct Shared {
    SharedTile<float, side, depth, ColMajor, Padding<2>> x;
    SharedTile<float, depth, side> u;
    SharedTile<float, side, side, ColMajor, Padding<4>> hidden;
    SharedTile<float, side, side> v;
};

TILEMAT_BODY void fused(Block block, Shared& shared, Input x, Input u, Input v, MatrixView<float> y) {
    const auto [row, col] = block.corner(y, side, side);
    Sums result(block);
    for (Index middle = 0; middle < u.cols(); middle += side) {
        Sums hidden(block);
        for (Index k = 0; k < x.cols(); k += depth) {
            block.load(shared.x, x, row, k);
            block.load(shared.u, u, k, middle);
            block.sync();
            hidden.multiply_add(shared.x, shared.u);
            block.sync();
        }
        for (int i = 0; i < Sums::size; ++i) hidden[i] = fmaxf(hidden[i], 0);
        hidden.store(shared.hidden);
        block.load(shared.v, v, middle, col);
        block.sync();
        result.multiply_add(shared.hidden, shared.v);
        block.sync();
    }
    result.store(y, row, col);
}

/// Small whole numbers, so that the products are exact.
HostMatrix<float> digits(Index rows, Index cols) {
    HostMatrix<float> x(rows, cols);
    std::generate_n(x.data(), rows * cols, [n = 0]() mutable { return static_cast<float>(n++ % 7 - 3); });
    return x;
}

bool same(const HostMatrix<float>& x, const HostMatrix<float>& y) {
    return std::equal(x.data(), x.data() + x.rows() * x.cols(), y.data());
}

bool example() {
    const HostMatrix<float> x = digits(150, 40);
    const HostMatrix<float> u = digits(40, 100);
    const HostMatrix<float> v = digits(100, 72);
    HostMatrix<float> hidden(x.rows(), u.cols());
    multiply(x, u, hidden, {}, [](float value, Index, Index) { return std::max(value, 0.0F); });
    const HostMatrix<float> expected = hidden * v;

    HostMatrix<float> y(x.rows(), v.cols());
    const Index blocks = tile_count(y, side, side);
    std::cout << analyze<fused>(blocks, x, u, v, y);
    if (!same(y, expected)) return false;
    if (!has_gpu()) return true;

    Matrix<float> on_gpu(y.rows(), y.cols());
    launch<fused>(blocks, to_device(x), to_device(u), to_device(v), on_gpu);
    return same(to_host(on_gpu), expected);
}

}  // namespace

int main() { return exit_code_of(example); }
