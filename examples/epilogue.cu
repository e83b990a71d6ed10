// An epilogue of your own: a bias and ReLU, in the kernel of the product.
#include <iostream>

#include <tilemat/multiply.hpp>

#include "example.hpp"

using namespace tilemat;

struct BiasThenRelu {
    MatrixView<const float> bias;

    __device__ float operator()(float value, Index /*row*/, Index col) const { return fmaxf(value + bias(0, col), 0); }
};

int main() {
    return exit_code_on_gpu([] {
        const Matrix<float> inputs{{1, 2}, {3, -4}};
        const Matrix<float> weights{{1, 1}, {2, 0}, {0, 3}};  // one row for each output
        const Matrix<float> bias{{0.5F, -1, 10}};
        Matrix<float> outputs(2, 3);

        multiply(inputs, transposed(weights), outputs, {}, BiasThenRelu{bias});
        std::cout << outputs << '\n';

        const HostMatrix<float> result = to_host(outputs);
        return result(0, 0) == 3.5F && result(0, 2) == 16 && result(1, 1) == 5 && result(1, 2) == 0;
    });
}
