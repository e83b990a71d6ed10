#include <cuda/std/complex>

#include <tilemat/multiply.hpp>
#include <tilemat/operations.hpp>

#include "duel.hpp"

namespace bench {
namespace {

using namespace tilemat;

constexpr Index side = 4096;

template <class T, class... Semiring>
struct Product {
    Matrix<T> a = Matrix<T>(side, side);
    Matrix<T> b = Matrix<T>(side, side);
    Matrix<T> c = Matrix<T>(side, side);

    Product() {
        fill_uniform(a, 1, -1, 1);
        fill_uniform(b, 2, -1, 1);
    }

    [[nodiscard]] Work work() {
        return [this](cudaStream_t stream) { multiply<Semiring...>(a, b, c, {.stream = stream}); };
    }

    [[nodiscard]] bool agrees_with_naive() const {
        Matrix<T> expected(side, side);
        multiply<Naive, Semiring...>(a, b, expected);
        return all_close(c, expected, {.absolute = 1e-4});
    }
};

template <class Real, class T, class... Semiring>
void against_real(const char* name, double worth) {
    Product<Real> real;
    Product<T, Semiring...> other;
    fight({name, other.work(), "the real product", real.work(), [&] { return other.agrees_with_naive(); }, worth});
}

}  // namespace

void other_number_systems() {
    against_real<float, float, MinPlus>("min-plus float 4096 cubed", 1);
    against_real<float, cuda::std::complex<float>>("complex float 4096 cubed, as 8MNK operations", 4);
    against_real<double, cuda::std::complex<double>>("complex double 4096 cubed, as 8MNK operations", 4);
}

}  // namespace bench
