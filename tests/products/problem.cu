// What a problem carries beyond a plain product: a range of K.
#include "../support/exact.hpp"

namespace {

using Small = detail::Choices<Tile<16, 32, 8>>;
using Plain = detail::Choices<Naive>;

}  // namespace

KERNEL_CASE_TEMPLATE("a range of K", Chosen, Small, Plain, detail::Choices<>) {
    const auto a =
        generated<float>(20, 50, [](Index, Index k) { return k < 3 || k >= 30 ? NAN : static_cast<double>(k); });
    const auto b = filled<float>(50, 40, 1);
    TargetMatrix<float> c(20, 40);
    auto problem = detail::checked_problem<Executor>(a.view(), b.view(), c.view(), {}, detail::NoEpilogue{});
    problem.k = {3, 30};
    detail::solve<Chosen, false>(executor(), problem);
    CHECK(all_equal(c, 432));
}
