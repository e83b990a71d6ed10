#include "../support/target.hpp"

namespace {

/// Its zero is not 0, and its product tells its operands apart.
struct MinOfWeightedSums {
    static TILEMAT_HOST_DEVICE float zero() { return INFINITY; }
    static TILEMAT_HOST_DEVICE float add(float x, float y) { return x < y ? x : y; }
    static TILEMAT_HOST_DEVICE float multiply(float a, float b) { return 2 * a + b; }
};

/// Shapes for the tiny kernel, the thin one, tiles and a split K, none of them whole.
constexpr std::array<std::array<Index, 3>, 5> shapes{
    {{3, 5, 7}, {2, 3, 5001}, {301, 1, 35}, {70, 67, 19}, {33, 40, 1203}}};

double first_weight(Index i, Index k) { return static_cast<double>(1 + (i * 37 + k * k) % 101); }
double second_weight(Index k, Index j) { return static_cast<double>(1 + (k * 53 + j * 7) % 97); }

/// `sign` makes every sum worse than the 0 that wrong padding would give.
template <class T, class Output, class Runner>
void check_paths(Runner run, int sign) {
    for (const auto& [m, n, k] : shapes) {
        TargetMatrix<Output> c(m, n);
        run(generated<T>(m, k, [&](Index i, Index j) { return sign * first_weight(i, j); }),
            generated<T, ColMajor>(k, n, [&](Index i, Index j) { return sign * second_weight(i, j); }), c);
        const auto path = [&, k = k](Index i, Index j) {
            double best = INFINITY;
            for (Index via = 0; via < k; ++via) best = std::min(best, first_weight(i, via) + second_weight(via, j));
            return sign * best;
        };
        CHECK(count_wrong(c, path) == 0);
    }
}

}  // namespace

KERNEL_CASE("MinPlus and MaxPlus pad with their own zero") {
    check_paths<float, float>(Run<MinPlus>{}, 1);
    check_paths<Half, float>(Run<MaxPlus, Tile<32, 16, 8, SplitK<3>>>{}, -1);
    check_paths<std::int8_t, int>(Run<Tile<16, 32, 16>, MinPlus>{}, 1);
    check_paths<double, double>(Run<Naive, MaxPlus>{}, -1);
}

KERNEL_CASE_TEMPLATE("a user's semiring keeps its operands in order", Layout, RowMajor, ColMajor) {
    const auto a = generated<float>(20, 11, [](Index i, Index k) { return i + k + 1; });
    const auto b = generated<float>(11, 40, [](Index k, Index j) { return 100 * j + k; });
    const auto expected = [](Index i, Index j) { return 2 * (i + 1) + 100 * j; };
    TargetMatrix<float, Layout> c(20, 40);
    Run<MinOfWeightedSums, Tile<16, 32, 8>>{}(a, b, c);
    CHECK(count_wrong(c, expected) == 0);
    HostMatrix<float, Layout> on_host(20, 40);
    multiply<MinOfWeightedSums>(to_host(a), to_host(b), on_host);
    CHECK(count_wrong(on_host, expected) == 0);
}

KERNEL_CASE("an integer's infinity stays one, and sums saturate") {
    const TargetMatrix<int> a{{INT32_MAX, INT32_MAX}, {-5, INT32_MAX}, {INT32_MIN, 0}, {2'000'000'000, INT32_MAX}};
    const TargetMatrix<int> b{{-7, INT32_MAX, 2'000'000'000}, {-9, INT32_MAX, 1}};
    TargetMatrix<int> c(4, 3);
    Run<MinPlus, Tile<16, 16, 8>>{}(a, b, c);
    CHECK(same_bits(c, HostMatrix<int>{{INT32_MAX, INT32_MAX, INT32_MAX},
                                       {-12, INT32_MAX, 1'999'999'995},
                                       {INT32_MIN, INT32_MAX, -147'483'648},
                                       {1'999'999'993, INT32_MAX, INT32_MAX}}));
}

KERNEL_CASE("OrAnd on bool") {
    for (const auto& [m, n, k] : shapes) {
        // Only the last k can connect anything.
        const auto a =
            generated<bool>(m, k, [k = k](Index i, Index j) { return j == k - 1 ? i % 3 == 0 : j % 2 == 0; });
        const auto b =
            generated<bool>(k, n, [k = k](Index i, Index j) { return i == k - 1 ? j % 2 == 0 : i % 2 == 1; });
        auto c = filled<bool>(m, n, 1);
        Run<OrAnd>{}(a, b, c);
        CHECK(count_wrong(c, [](Index i, Index j) { return i % 3 == 0 && j % 2 == 0; }) == 0);
    }
}

KERNEL_CASE("a semiring can add to C, and refuses other scaling") {
    const auto a = filled<float>(3, 4, 2);
    const auto b = filled<float, ColMajor>(4, 9, 3);
    auto c = generated<float>(3, 9, [](Index, Index j) { return j; });
    const auto lesser = [](Index, Index j) { return std::min<Index>(j, 5); };
    Run<MinPlus>{}(a, b, c, {.beta = 1});
    CHECK(count_wrong(c, lesser) == 0);
    CHECK_THROWS_WITH_AS(Run<MinPlus>{}(a, b, c, {.alpha = 2}), doctest::Contains("alpha must be 1"), Error);
    CHECK_THROWS_AS(Run<MinPlus>{}(a, b, c, {.alpha = 0}), Error);
    CHECK_THROWS_AS(Run<MinPlus>{}(a, b, c, {.beta = 0.5}), Error);
    Run<MinPlus>{}(a.block(0, 0, 3, 0), b.block(0, 0, 0, 9), c, {.beta = 1});
    CHECK(count_wrong(c, lesser) == 0);
    Run<MinPlus>{}(a.block(0, 0, 3, 0), b.block(0, 0, 0, 9), c);
    CHECK(all_equal(c, INFINITY));
}
