// One kernel body, three ways: analysed and emulated on the CPU, and launched if there is a GPU.
#include "transpose.hpp"

#include <numeric>

#include <tilemat/emulator.hpp>

#include "example.hpp"

using namespace tilemat;

namespace {

bool is_transpose(const HostMatrix<float>& from, const HostMatrix<float>& to) {
    for (Index i = 0; i < from.rows(); ++i) {
        for (Index j = 0; j < from.cols(); ++j) {
            if (to(j, i) != from(i, j)) return false;
        }
    }
    return true;
}

bool example() {
    HostMatrix<float> from(200, 264);
    std::iota(from.data(), from.data() + from.rows() * from.cols(), 0.0F);
    HostMatrix<float> to(from.cols(), from.rows());
    const Index blocks = tile_count(from, 32, 32);

    emulate<transpose<1>>(blocks, from, to);
    if (!is_transpose(from, to)) return false;

    std::cout << "Unpadded:\n" << analyze<transpose<0>>(blocks, from, to);
    std::cout << "\nPadded:\n" << analyze<transpose<1>>(blocks, from, to);
    if (!has_gpu()) return true;

    Matrix<float> on_gpu(from.cols(), from.rows());
    launch<transpose<1>>(blocks, to_device(from), on_gpu);
    return is_transpose(from, to_host(on_gpu));
}

}  // namespace

int main() { return exit_code_of(example); }
