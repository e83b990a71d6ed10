// Two matrices, their product, and what the library did.
#include <iostream>

#include <tilemat/multiply.hpp>

#include "example.hpp"

using namespace tilemat;

int main() {
    return exit_code_on_gpu([] {
        const Matrix<float> a{{1, 2, 3}, {4, 5, 6}};
        const Matrix<float, ColMajor> b{{1, 0}, {0, 1}, {1, 1}};

        Matrix<float> c = a * b;
        std::cout << c << "\n\n" << explain(a, b, c);

        const HostMatrix<float> result = to_host(c);
        return result(0, 0) == 4 && result(0, 1) == 5 && result(1, 0) == 10 && result(1, 1) == 11;
    });
}
