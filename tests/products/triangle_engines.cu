// Triangles on the tensor cores, with the split modes, and with a semiring.
#include "../support/triangles.hpp"

namespace {

/// The epilogue reads C itself and a vector, on whole tiles and on ragged ones.
template <class T, class Runner>
void check_fused_triangle(const Runner& run) {
    constexpr Index n = 152;
    const auto a = generated<T>(n, 40, [](Index i, Index k) { return k == i % 40 ? 2 : 0; });
    const auto bias = generated<T>(1, n, [](Index, Index j) { return j % 9; });
    TargetMatrix<T> scratch(n + 1, 64);
    auto c = generated<T>(n, n, [](Index i, Index j) { return (i + 2 * j) % 11; });
    run(a, transposed(a), upper(c), {.scratch = {scratch.data(), (n + 1) * 64 * sizeof(T)}},
        chain(residual(c), col_bias(bias)));
    CHECK(count_wrong(c, [](Index i, Index j) {
              return (i + 2 * j) % 11 + (j < i ? 0 : j % 9 + ((j - i) % 40 == 0 ? 4 : 0));
          }) == 0);
}

/// On a GPU it is large enough to be halved with scratch memory from the pool.
template <class T, class Runner>
void check_halved_triangle(const Runner& run) {
    check_triangle<T>({.m = 45, .n = 45, .k = 40, .alpha = 2, .beta = -1, .entries = 2}, true, 0, run);
    if (is_target_fast()) check_triangle<T>({.m = 3000, .n = 3000, .k = 96, .beta = 1}, false, 0, run);
}

}  // namespace

ENGINE_CASE(WarpgroupMma, "a triangle on WarpgroupMma") {
    check_fused_triangle<Bf16>(Run<WarpgroupMma, Tile<64, 64, 32>>{});
}

ENGINE_CASE(WarpMma, "a triangle on WarpMma") {
    check_random_triangles<double>(Run<WarpMma, Tile<32, 32, 16>>{}, random_cases(30, 3));
}

ENGINE_CASE(WarpMma, "a triangle with SplitFloat") {
    const Run<SplitFloat, WarpMma> run;
    check_halved_triangle<float>(run);

    // Too little scratch memory for the halves is found before anything is written.
    const auto a = filled<float>(40, 40, 1);
    auto c = filled<float>(40, 40, 7);
    TargetMatrix<char> scratch(1, 16000);
    CHECK_THROWS_WITH_AS(run(a, a, lower(c), {.scratch = {scratch.data(), 3000}}), doctest::Contains("needs"), Error);
    CHECK(all_equal(c, 7));

    // One diagonal block of 40 rows would fit in this, but would leave too little for the halves.
    run(a, a, lower(c), {.scratch = {scratch.data(), 16000}});
    CHECK(count_wrong(c, [](Index i, Index j) { return j <= i ? 40 : 7; }) == 0);
}

ENGINE_CASE(WarpMma, "a triangle with SplitDouble") {
    const Run<SplitDouble, WarpMma, Tile<64, 32, 32, SplitK<2>>> run;
    check_halved_triangle<double>(run);
}

KERNEL_CASE("a triangle with a semiring") {
    const TargetMatrix<float> a{{0, 5, 1}, {5, 0, 2}, {1, 2, 0}};
    TargetMatrix<float> c{{9, 9, 9}, {9, 9, 9}, {0.5, 9, 9}};
    Run<MinPlus>{}(a, a, lower(c), {.beta = 1});
    CHECK(same_bits(c, HostMatrix<float>{{0, 9, 9}, {3, 0, 9}, {0.5, 2, 0}}));
}
