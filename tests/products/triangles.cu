// Products into a triangle, on small integers, which must be exact.
#include "../support/triangles.hpp"

namespace {

/// It also counts its calls for each element.
struct TellsPlace {
    MatrixView<int, RowMajor, Target> calls;

    TILEMAT_HOST_DEVICE float operator()(float value, Index row, Index col, Index entry) const {
        calls.data()[(entry * calls.cols() + row) * calls.cols() + col] += 1;
        return value + static_cast<float>(100000 * entry + 1000 * row + col);
    }
};

}  // namespace

KERNEL_CASE("a triangle is exact, and leaves the rest alone") {
    check_random_triangles<float>(Run<>{}, random_cases(60, 12));
    check_random_triangles<float, ColMajor>(Run<>{}, random_cases(60, 6));
    check_triangle<float>({.m = 0, .n = 0, .k = 5}, true, 0, Run<>{});
    check_triangle<float>({.m = 9, .n = 9, .k = 0, .beta = 2}, true, 0, Run<>{});
    if (is_target_fast()) check_triangle<float>({.m = 2500, .n = 2500, .k = 300, .beta = -1}, false, 0, Run<>{});
}

TEST_CASE("a triangle of host matrices") {
    const HostMatrix<float> a{{1, 2}, {3, 4}, {5, 6}};
    HostMatrix<float> c{{NAN, 7, 7}, {NAN, NAN, 7}, {NAN, NAN, NAN}};
    multiply(a, transposed(a), lower(c));
    CHECK(same_bits(c, HostMatrix<float>{{5, 7, 7}, {11, 25, 7}, {17, 39, 61}}));
    multiply(a, transposed(a), transposed(lower(c)), {.alpha = -1, .beta = 1},
             [](float x, Index i, Index j) { return x + static_cast<float>(10 * i + j); });
    CHECK(same_bits(c, HostMatrix<float>{{0, 7, 7}, {1, 11, 7}, {2, 12, 22}}));
}

KERNEL_CASE("the epilogue of a triangle runs once for each of its elements, with their coordinates in C") {
    constexpr Index n = 21;
    const auto a = filled<float, ColMajor>(n, 3, 1);
    const auto bias = generated<float>(1, n, [](Index, Index j) { return 2 * j; });
    TargetMatrix<char> scratch(1, 2 * n * 4 * sizeof(float) + 32);
    for (const bool is_lower : {true, false}) {
        auto c = filled<float, ColMajor>(n, 2 * n, 5);
        const auto entries = batched(c.block(0, 0, n, n), 2, n * n);
        TargetMatrix<int> calls(2 * n, n);
        Run<Naive>{}(a, transposed(a), triangle_of(is_lower, entries),
                     {.scratch = {scratch.data(), static_cast<std::size_t>(scratch.cols())}},
                     chain(residual(entries), row_bias(bias), with_batch(TellsPlace{calls})));
        CHECK(count_wrong(c, [&](Index i, Index j) {
                  return is_in_triangle(is_lower, i, j % n) ? 8 + 1002 * i + j % n + j / n * 100000 : 5;
              }) == 0);
        CHECK(count_wrong(calls, [&](Index i, Index j) { return is_in_triangle(is_lower, i % n, j); }) == 0);
    }
}

KERNEL_CASE("a triangle needs no scratch memory") {
    const auto a = filled<float>(11, 11, 2);
    auto c = filled<float>(11, 11, 1);
    const Options<float> options;
    const detail::NoEpilogue none;
    detail::TriangularProduct(detail::Choices<Naive>{}, FullGpu{executor()}, a.view(), a.view(), upper(c), options,
                              none)
        .run();
    CHECK(count_wrong(c, [](Index i, Index j) { return j >= i ? 44 : 1; }) == 0);
}

KERNEL_CASE("a large triangle is halved down to small diagonal blocks") {
    constexpr Index n = 8192;
    TargetMatrix<float> memory(detail::Uninitialized{}, 2 * n, n);
    const auto a = memory.block(0, 0, n, n);
    using Where = std::conditional_t<on_gpu, DefaultTile, Emulated>;
    const Plan plan = explain<Where>(a, a, lower(memory.block(n, 0, n, n)));
    CHECK(plan.reasons.front().starts_with("the triangle takes 8 batched products, with diagonal blocks of 64 rows"));
    CHECK(plan.scratch_bytes >= n * 64 * sizeof(float));
}

KERNEL_CASE("a wrong triangular product throws before anything is written") {
    using doctest::Contains;
    const auto a = filled<float>(4, 4, 1);
    auto c = filled<float>(4, 4, 7);
    CHECK_THROWS_WITH_AS(static_cast<void>(lower(c.block(0, 0, 4, 3))), Contains("not a 4 x 3 one"), Error);
    CHECK_THROWS_WITH_AS(Run<>{}(a, a, upper(c.block(0, 0, 3, 3))), Contains("but C is 3 x 3"), Error);
    CHECK_THROWS_WITH_AS(Run<>{}(c, a, lower(c)), Contains("shares elements with A"), Error);
    CHECK_THROWS_WITH_AS(Run<>{}(a, a, unit_lower(c)), Contains("unit triangle"), Error);
    CHECK(all_equal(c, 7));
}
