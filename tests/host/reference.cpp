// Host matrices without Emulated, and the checks that every call goes through.
#include "../support/exact.hpp"

static_assert(std::is_constructible_v<detail::Scalar<float>, double> &&
              !std::is_constructible_v<detail::Scalar<int>, double>);

TEST_CASE_TEMPLATE("the reference loop", T, float, Half, std::int8_t) {
    std::mt19937 generator(1);
    const auto run = [](auto a, auto b, auto c, auto options) { multiply(a, b, c, options); };
    for_each_layout([&]<class LayoutA, class LayoutB>() {
        for (int i = 0; i < 5; ++i) {
            check_exact<T, LayoutA, LayoutB, RowMajor>(random_case(generator, 70), run);
            check_exact<T, LayoutA, LayoutB, ColMajor>(random_case(generator, 70), run);
        }
    });
}

TEST_CASE("a * b") {
    const HostMatrix<float> a{{1, 2}, {3, 4}};
    const HostMatrix<float> product = transposed(a) * a;
    CHECK(same_bits(product, HostMatrix<float>{{10, 14}, {14, 20}}));
    const HostMatrix<std::int32_t> wide = filled<std::int8_t>(2, 3, -128) * filled<std::int8_t>(3, 2, -128);
    CHECK(all_equal(wide, 49152));
}

TEST_CASE("a lambda is an epilogue on the host") {
    HostMatrix<float, ColMajor> c(3, 2);
    multiply(HostMatrix<float>(3, 1), HostMatrix<float>(1, 2), c, {}, [](float, Index row, Index) { return row; });
    CHECK(count_wrong(c, [](Index i, Index) { return i; }) == 0);
}

TEST_CASE("wrong calls throw, with their numbers, before anything is written") {
    using doctest::Contains;
    using View = MatrixView<float, RowMajor, Host>;
    const HostMatrix<float> a(2, 3);
    const HostMatrix<float> b(3, 4);
    auto c = filled<float>(2, 4, 7);
    CHECK_THROWS_WITH_AS(multiply(a, a, c), Contains("A has 3 columns but B has 2 rows"), Error);
    CHECK_THROWS_WITH_AS((void)(b * a), Contains("3 x 4 matrix by a 2 x 3"), Error);
    CHECK_THROWS_WITH_AS(multiply(a, b, transposed(c)), Contains("is 2 x 4, but C is 4 x 2"), Error);
    CHECK_THROWS_WITH_AS((void)explain(a, b, transposed(c)), Contains("but C is 4 x 2"), Error);
    CHECK_THROWS_WITH_AS(multiply(View(nullptr, 2, 3), b, c), Contains("A is 2 x 3 but its pointer is null"), Error);
    CHECK_THROWS_WITH_AS(multiply(a.block(0, 0, 2, 1), c.block(1, 0, 1, 4), c), Contains("shares elements with B"),
                         Error);
    auto* crooked = reinterpret_cast<float*>(reinterpret_cast<char*>(c.data()) + 1);
    CHECK_THROWS_WITH_AS(multiply(a.block(0, 0, 1, 3), b, View(crooked, 1, 4)), Contains("not aligned"), Error);
    CHECK_THROWS_WITH_AS((void)Options<int>{.alpha = Index{1} << 40}, Contains("1099511627776 does not fit"), Error);
    CHECK(all_equal(c, 7));
}
