#include <tilemat/multiply.hpp>

// NOLINTNEXTLINE(bugprone-exception-escape)
int main() {
    const tilemat::HostMatrix<float> a{{1, 2}, {3, 4}};
    const tilemat::Matrix<float> links_the_runtime;
    return (a * a)(1, 1) == 22 && links_the_runtime.rows() == 0 ? 0 : 1;
}
