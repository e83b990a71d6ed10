#include "../example.hpp"
#include "product.hpp"

int main() {
    return exit_code_on_gpu([] {
        const tilemat::Matrix<float> a{{1, 2}, {3, 4}};
        tilemat::Matrix<float> c(2, 2);
        product(a, a, c);
        std::cout << c;
        return to_host(c)(1, 1) == 22;
    });
}
