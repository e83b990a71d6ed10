// What a problem carries beyond a plain product: a range of K and a pair of operations.
#include "../support/exact.hpp"

namespace {

using Small = detail::Choices<Tile<16, 32, 8>>;
using Plain = detail::Choices<Naive>;

/// Its zero is not 0, and its product tells its operands apart.
struct MinOfWeightedSums {
    using Value = float;
    static constexpr bool commutes = false;
    static TILEMAT_INLINE float zero() { return INFINITY; }
    static TILEMAT_INLINE float accumulate(float sum, float a, float b) { return detail::smaller(sum, 2 * a + b); }
};

template <class Operations = detail::PlusTimes<float>, class A, class B, class C>
auto problem_of(const A& a, const B& b, C&& c) {
    return detail::normalise<Executor::Epilogue, Operations>(a.view(), b.view(), c.view(), {}, detail::NoEpilogue{});
}

}  // namespace

KERNEL_CASE_TEMPLATE("a range of K", Chosen, Small, Plain, detail::Choices<>) {
    const auto a =
        generated<float>(20, 50, [](Index, Index k) { return k < 3 || k >= 30 ? NAN : static_cast<double>(k); });
    const auto b = filled<float>(50, 40, 1);
    TargetMatrix<float> c(20, 40);
    auto problem = problem_of(a, b, c);
    problem.k = {3, 30};
    detail::solve<Chosen, false>(executor(), problem);
    CHECK(all_equal(c, 432));
}

KERNEL_CASE_TEMPLATE("another pair of operations keeps its operands in order", Layout, RowMajor, ColMajor) {
    const auto a = generated<float>(20, 11, [](Index i, Index k) { return i + k + 1; });
    const auto b = generated<float>(11, 40, [](Index k, Index j) { return 100 * j + k; });
    TargetMatrix<float, Layout> c(20, 40);
    detail::solve<Small, false>(executor(), problem_of<MinOfWeightedSums>(a, b, c));
    CHECK(count_wrong(c, [](Index i, Index j) { return 2 * (i + 1) + 100 * j; }) == 0);
}
