// Multiplies with the naive kernel and with the tiled one, checks both, and compares them.
// Without a GPU the same kernels run in the emulator, which counts their accesses to memory.
#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

#include <tilemat/emulator.hpp>

#include "example.hpp"

using namespace tilemat;

namespace {

/// Small whole numbers, so that the product is exact and can be compared exactly.
HostMatrix<float> random_matrix(Index rows, Index cols, unsigned seed) {
    std::mt19937 generator(seed);
    std::uniform_int_distribution<int> digit(-9, 9);
    HostMatrix<float> x(rows, cols);
    std::generate_n(x.data(), rows * cols, [&] { return static_cast<float>(digit(generator)); });
    return x;
}

std::vector<double> times(const HostMatrix<float>& x, const std::vector<double>& v) {
    std::vector<double> result(x.rows());
    for (Index i = 0; i < x.rows(); ++i) {
        for (Index j = 0; j < x.cols(); ++j) result[i] += x(i, j) * v[j];
    }
    return result;
}

/// C·v = A·(B·v) tests every element of C, far faster than a product on the CPU would.
bool report(const char* name, const HostMatrix<float>& a, const HostMatrix<float>& b, const HostMatrix<float>& c) {
    std::vector<double> v(c.cols());
    for (Index j = 0; j < c.cols(); ++j) v[j] = static_cast<double>(j + 1);
    const bool is_right = times(c, v) == times(a, times(b, v));
    std::cout << name << (is_right ? "right" : "WRONG");
    return is_right;
}

template <class... Choices>
double milliseconds_for(const Matrix<float>& a, const Matrix<float>& b, Matrix<float>& c) {
    std::vector<double> samples;
    for (int i = 0; i < 9; ++i) {
        const auto start = std::chrono::steady_clock::now();
        multiply<Choices...>(a, b, c);
        cudaDeviceSynchronize();
        samples.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

bool on_gpu() {
    constexpr Index n = 4096;
    cudaDeviceProp gpu{};
    cudaGetDeviceProperties(&gpu, 0);
    std::cout << "Multiplying " << n << " x " << n << " floats on " << gpu.name << ".\n\n"
              << std::fixed << std::setprecision(2);

    const HostMatrix<float> host_a = random_matrix(n, n, 1);
    const HostMatrix<float> host_b = random_matrix(n, n, 2);
    const Matrix<float> a = to_device(host_a);
    const Matrix<float> b = to_device(host_b);
    Matrix<float> naive(n, n);
    Matrix<float> tiled(n, n);
    const double naive_time = milliseconds_for<Naive>(a, b, naive);
    const double tiled_time = milliseconds_for<>(a, b, tiled);

    bool is_right = true;
    const auto show = [&](const char* name, const Matrix<float>& c, double time) {
        is_right = report(name, host_a, host_b, to_host(c)) && is_right;
        std::cout << std::setw(9) << time << " ms" << std::setw(8) << 2e-9 * n * n * n / time << " TFLOP/s\n";
    };
    show("naive: ", naive, naive_time);
    show("tiled: ", tiled, tiled_time);
    std::cout << "Tiled is " << naive_time / tiled_time << " times as fast.\n\n" << explain(a, b, tiled);
    return is_right;
}

bool in_emulator() {
    const HostMatrix<float> a = random_matrix(192, 96, 1);
    const HostMatrix<float> b = random_matrix(96, 256, 2);
    std::cout << "No GPU was found, so the same kernels run in the CPU emulator, on " << a.rows() << " x " << a.cols()
              << " times " << b.rows() << " x " << b.cols()
              << " floats.\nThat checks them and counts their accesses to memory, but cannot time them.\n\n";

    HostMatrix<float> naive(a.rows(), b.cols());
    HostMatrix<float> tiled(a.rows(), b.cols());
    const Analysis naive_counts = analyze<Naive>(a, b, naive);
    const Analysis tiled_counts = analyze(a, b, tiled);

    const bool naive_is_right = report("naive: ", a, b, naive);
    std::cout << '\n' << naive_counts;
    const bool tiled_is_right = report("\ntiled: ", a, b, tiled);
    std::cout << '\n' << tiled_counts << '\n' << explain<Emulated>(a, b, tiled);
    return naive_is_right && tiled_is_right;
}

}  // namespace

int main() { return exit_code_of(has_gpu() ? on_gpu : in_emulator); }
