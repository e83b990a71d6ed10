// With BatchInvariant, a row of C has the same bits however many rows there are, and wherever it stands.
#include <random>

#include "../support/target.hpp"

namespace {

template <class T, class Layout>
TargetMatrix<T, Layout> random_matrix(Index rows, Index cols, unsigned seed) {
    std::mt19937 generator(seed);
    std::normal_distribution<float> normal;
    return generated<T, Layout>(rows, cols, [&](Index, Index) { return normal(generator); });
}

/// Some rows of a column-major A are aligned and others are not, so they meet different kernels.
template <class T, class LayoutA, class... Choices>
void check_rows(Index rows, Index n, Index k) {
    const auto a = random_matrix<T, LayoutA>(rows, k, 1);
    const auto b = random_matrix<T, ColMajor>(k, n, 2);
    const auto old = random_matrix<float, RowMajor>(rows, n, 3);
    for (const float beta : {0.0F, 0.7F}) {
        const auto product = [&](Index first, Index count) {
            TargetMatrix<float> c(old.block(first, 0, count, n));
            Run<BatchInvariant, Choices...>{}(a.block(first, 0, count, k), b, c, {.alpha = 1.3F, .beta = beta});
            return c;
        };
        const auto all = product(0, rows);
        for (const auto& [first, count] :
             {std::pair<Index, Index>{0, 1}, {5, 3}, {16, 16}, {2, rows / 2}, {8, rows - 8}}) {
            INFO(rows, " x ", n, " x ", k, ", ", count, " rows from ", first, ", beta ", beta);
            CHECK(same_bits(product(first, count), TargetMatrix<float>(all.block(first, 0, count, n))));
        }
    }
}

template <class T, class LayoutA, class... Choices>
void check_shapes() {
    check_rows<T, LayoutA, Choices...>(40, 24, 136);
    check_rows<T, LayoutA, Choices...>(32, 9, 75);
    if (!is_target_fast()) return;
    check_rows<T, LayoutA, Choices...>(1200, 1536, 4104);
    check_rows<T, LayoutA, Choices...>(320, 4097, 1001);
}

}  // namespace

KERNEL_CASE("BatchInvariant with the default engine") {
    check_shapes<Bf16, ColMajor>();
    check_shapes<E4m3, RowMajor>();
}

ENGINE_CASE(WarpMma, "BatchInvariant on mma.sync") { check_shapes<Bf16, ColMajor, WarpMma>(); }

KERNEL_CASE("BatchInvariant on CUDA cores") { check_shapes<float, ColMajor>(); }

ENGINE_CASE(WarpgroupMma, "BatchInvariant throws sooner than change its engine for want of scratch memory") {
    auto c = filled<float>(8, 8, 5);
    TargetMatrix<char> little(1, 16);
    CHECK_THROWS_WITH_AS(Run<BatchInvariant>{}(filled<Bf16, ColMajor>(8, 7, 1), filled<Bf16, ColMajor>(7, 8, 1), c,
                                               {.scratch = {little.data(), 16}}),
                         doctest::Contains("BatchInvariant keeps to one engine"), Error);
    CHECK(all_equal(c, 5));
}
