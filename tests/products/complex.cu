#include <complex>
#include <sstream>

#include "../support/default_kernels.hpp"

#ifdef __CUDACC__
#include <thrust/complex.h>

#include <cuda/std/complex>
using Single = cuda::std::complex<float>;
using Double = thrust::complex<double>;
#else
using Single = std::complex<float>;
using Double = std::complex<double>;
#endif

namespace {

using Exact = std::complex<double>;

template <class T, class Layout>
TargetMatrix<T, Layout> gaussian_integers(Index rows, Index cols, unsigned seed) {
    std::mt19937 generator(seed);
    const auto digit = [&] { return static_cast<double>(generator() % 7) - 3; };
    return generated<T, Layout>(rows, cols, [&](Index, Index) { return Exact{digit(), digit()}; });
}

template <class A, class B, class C, class Runner>
void check_product(const A& a, const B& b, C c, Runner run, Exact alpha = 1, Exact beta = 0) {
    const auto left = to_host(a);
    const auto right = to_host(b);
    const auto before = to_host(c);
    run(a.view(), b.view(), c.view(), {.alpha = alpha, .beta = beta});
    const auto after = to_host(c);
    Index wrong = 0;
    for (Index i = 0; i < c.rows(); ++i) {
        for (Index j = 0; j < c.cols(); ++j) {
            Exact sum = 0;
            for (Index k = 0; k < a.cols(); ++k) sum += convert<Exact>(left(i, k)) * convert<Exact>(right(k, j));
            wrong += convert<Exact>(after(i, j)) != alpha * sum + beta * convert<Exact>(before(i, j));
        }
    }
    CHECK(wrong == 0);
}

/// Each default kernel, on the adjoint of A times B.
template <class T, class LayoutA, class LayoutB>
void check_kernels() {
    using Runner = RunDefaultKernel<Executor, detail::Choices<>>;
    using Adjoint = decltype(adjoint(MatrixView<T, LayoutA, Target>()));
    const auto entries = Ways<detail::Choices<>, Executor, Adjoint, MatrixView<const T, LayoutB, Target>,
                              MatrixView<T, RowMajor, Target>>::catalogue()
                             .entries();
    std::mt19937 generator(1);
    for (std::size_t index = 0; index < entries.size(); ++index) {
        if (!entries[index].kernel.is_built_with(target_device().built_for)) continue;
        bool ran = false;
        for (const Case& test : cases_for(entries[index].kernel, is_target_fast())) {
            INFO("kernel ", index, ", ", describe(test));
            check_product(adjoint(gaussian_integers<T, LayoutA>(test.k, test.m, 1)),
                          gaussian_integers<T, LayoutB>(test.k, test.n, 2),
                          gaussian_integers<T, RowMajor>(test.m, test.n, 3),
                          Runner{executor(), index, static_cast<unsigned>(generator()), &ran},
                          {1.0 * test.alpha, test.alpha - 1.0}, {0, 1.0 * test.beta});
        }
        CHECK(ran);
    }
}

struct SquaredMagnitude {
    TILEMAT_HOST_DEVICE float operator()(Single x, Index, Index) const {
        return x.real() * x.real() + x.imag() * x.imag();
    }
};

}  // namespace

KERNEL_CASE("complex float on every default kernel") { check_kernels<Single, RowMajor, ColMajor>(); }
KERNEL_CASE("complex double on every default kernel") { check_kernels<Double, ColMajor, RowMajor>(); }

KERNEL_CASE_TEMPLATE("either input may be conjugated, whatever the layout of C", T, Single, Double) {
    const auto a = gaussian_integers<T, RowMajor>(19, 13, 1);
    const auto b = gaussian_integers<T, RowMajor>(21, 13, 2);
    const auto c = gaussian_integers<T, ColMajor>(19, 21, 3);
    const Run<Tile<16, 32, 8>> run;
    check_product(a, adjoint(b), c, run, {2, -1}, {1, 3});
    check_product(conjugated(a), adjoint(b), c, run);
    check_product(adjoint(adjoint(a)), transposed(b), c, run);
}

KERNEL_CASE("a complex product can have a real epilogue, and a real alpha keeps infinities") {
    const TargetMatrix<Single> a{{Single(3, 4)}};
    TargetMatrix<float> magnitude(1, 1);
    Run<Naive>{}(a, a, magnitude, {.alpha = {0, 2}}, SquaredMagnitude{});
    CHECK(all_equal(magnitude, 2500));
    TargetMatrix<Single> c{{Single(INFINITY, 1)}};
    Run<Naive>{}(a, adjoint(a), c, {.beta = 1});
    CHECK(to_host(c)(0, 0) == Single(INFINITY, 1));
}

TEST_CASE("std::complex on the host, at its own alignment") {
    using T = std::complex<float>;
    struct alignas(8) {
        float before = 0;
        T values[3] = {{1, 2}, {3, -1}};
    } memory;
    const MatrixView<const T, ColMajor, Host> x(memory.values, 2, 1);
    multiply(adjoint(x), x, MatrixView<T, RowMajor, Host>(memory.values + 2, 1, 1));
    CHECK(memory.values[2] == T(15, 0));
    std::ostringstream out;
    out << adjoint(x) << '\n' << x * adjoint(x);
    CHECK(out.str() == "(1,-2)  (3,1)\n (5,0)  (1,7)\n(1,-7) (10,0)");
}
