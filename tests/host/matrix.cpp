#include <algorithm>
#include <array>
#include <bitset>
#include <iomanip>
#include <random>
#include <span>
#include <sstream>

#include "../support/target.hpp"

namespace {

template <class X>
std::string text_of(const X& x) {
    std::ostringstream out;
    out << x;
    return out.str();
}

using View = MatrixView<float, RowMajor, Host>;
using ConstView = MatrixView<const float, RowMajor, Host>;

static_assert(std::is_trivially_copyable_v<View> && std::is_trivially_copyable_v<MatrixView<const Half, ColMajor>>);
static_assert(std::is_assignable_v<View&, View> && !std::is_assignable_v<View, View>);
static_assert(std::is_convertible_v<HostMatrix<float>&, View> &&
              std::is_convertible_v<const HostMatrix<float>&, ConstView>);
static_assert(std::is_convertible_v<View, ConstView> && !std::is_convertible_v<ConstView, View>);
static_assert(!std::is_convertible_v<const HostMatrix<float>&, View> &&
              !std::is_convertible_v<View, MatrixView<float>>);
static_assert(std::is_nothrow_move_constructible_v<Matrix<float>> &&
              !std::is_invocable_v<Matrix<float>&, Index, Index>);
static_assert(std::is_same_v<ConstView::value_type, float> && std::is_base_of_v<std::runtime_error, Error>);

}  // namespace

TEST_CASE("a new matrix is dense and zero") {
    const HostMatrix<double, ColMajor> x(3, 5);
    CHECK((x.rows() == 3 && x.cols() == 5 && x.ld() == 3));
    CHECK(all_equal(x, 0));
}

TEST_CASE("braces give rows in either layout, and a range gives the order in memory") {
    CHECK(HostMatrix<int, ColMajor>{{1, 2, 3}, {4, 5, 6}}.data()[1] == 4);
    CHECK(text_of(HostMatrix<int>{{1}, {2}}) == "1\n2");
    CHECK(text_of(HostMatrix<int>(2, 2, {1, 2, 3, 4})) == "1 2\n3 4");
    const std::array values{1, 2, 3, 4, 5, 6};
    CHECK(text_of(HostMatrix<int>(2, 3, values)) == "1 2 3\n4 5 6");
    CHECK(text_of(HostMatrix<int, ColMajor>(2, 3, std::span(values))) == "1 3 5\n2 4 6");
}

TEST_CASE("bad sizes are refused with their numbers") {
    using doctest::Contains;
    float cell = 0;
    CHECK_THROWS_WITH_AS(HostMatrix<float>(-1, 2), Contains("-1 x 2"), Error);
    CHECK_THROWS_WITH_AS(HostMatrix<float>(Index{1} << 40, Index{1} << 40), Contains("larger than any memory"), Error);
    CHECK_THROWS_WITH_AS((HostMatrix<float>{{1, 2}, {3}}), Contains("row 1 has 1 elements, but row 0 has 2"), Error);
    CHECK_THROWS_WITH_AS(HostMatrix<float>(2, 2, std::vector<float>(3)), Contains("needs 4 elements, not 3"), Error);
    CHECK_THROWS_WITH_AS(View(&cell, 2, 5, 4), Contains("at least 5, not 4"), Error);
    CHECK_THROWS_WITH_AS((void)View(&cell, 4, 4).block(2, 0, 3, 1), Contains("3 x 1 block at (2, 0)"), Error);
    CHECK_THROWS_AS((void)View(&cell, 4, 4).block(INT64_MAX, 0, INT64_MAX, 1), Error);
    CHECK(View(&cell, 1, 5, 1).cols() == 5);  // a single line has no stride to get wrong
}

TEST_CASE("copies are deep and moves are cheap") {
    HostMatrix<float> x{{1, 2}, {3, 4}};
    HostMatrix<float> y = x;
    y(0, 0) = 9;
    CHECK(x(0, 0) == 1);

    const float* memory = y.data();
    y = x;
    CHECK((y.data() == memory && y(0, 0) == 1));
    HostMatrix<float> z = std::move(y);
    CHECK(z.data() == memory);
    z = HostMatrix<float>(1, 3);
    x = z;
    CHECK(text_of(x) == "0 0 0");
}

TEST_CASE("blocks and transposes share their elements") {
    HostMatrix<int> x{{1, 2, 3}, {4, 5, 6}};
    static_assert(std::is_same_v<decltype(transposed(x)), MatrixView<int, ColMajor, Host>>);
    transposed(x).block(1, 0, 2, 2)(1, 0) = 0;
    CHECK(text_of(x) == "1 2 0\n4 5 6");
    CHECK(text_of(to_host(transposed(x.block(0, 1, 2, 2)))) == "2 5\n0 6");
}

TEST_CASE("copy moves blocks, and refuses what would lose data") {
    HostMatrix<int> x{{1, 2, 3, 4}, {5, 6, 7, 8}};
    copy(x.block(0, 0, 2, 2), x.block(0, 2, 2, 2));
    copy(x, x);
    CHECK_THROWS_WITH_AS(copy(x.block(0, 0, 2, 2), x.block(0, 1, 2, 2)), doctest::Contains("share elements"), Error);
    CHECK_THROWS_WITH_AS(copy(HostMatrix<int>(4, 2), x), doctest::Contains("4 x 2 matrix to a 2 x 4"), Error);
    CHECK(text_of(x) == "1 2 1 2\n5 6 5 6");
}

TEST_CASE("printing aligns columns and follows the stream") {
    CHECK(text_of(HostMatrix<std::int8_t>{{65, -100}, {1, 2}}) == "  65 -100\n   1    2");
    CHECK(text_of(filled<Half>(1, 2, 0.5)) == "0.5 0.5");
    CHECK(text_of(HostMatrix<float>(3, 0)).empty());
    std::ostringstream out;
    out << std::fixed << std::setprecision(2) << std::setw(5) << HostMatrix<float>{{1, 2}};
    CHECK(out.str() == " 1.00  2.00");
}

TEST_CASE("overlap is exact for any strides, within a batch and between two") {
    std::mt19937 generator(1);
    const auto below = [&](Index limit) { return static_cast<Index>(generator() % limit); };
    int wrong = 0;
    int overlapping = 0;
    for (int trial = 0; trial < 10000; ++trial) {
        using Bytes = std::bitset<1024>;
        const auto cover = [&](Bytes& covered) {
            const Index length = below(4);
            const detail::Lattice x{
                below(60), length, {below(8), 1 + below(3), 1 + below(3)}, {length + below(20), below(70), below(70)}};
            const Index runs = x.counts[0] * x.counts[1] * x.counts[2];
            for (Index i = 0; i < runs * length; ++i) {
                const Index run = i / length;
                covered.set(x.start + i % length + run % x.counts[0] * x.strides[0] +
                            run / x.counts[0] % x.counts[1] * x.strides[1] +
                            run / x.counts[0] / x.counts[1] * x.strides[2]);
            }
            wrong += overlaps_itself(x) != std::cmp_less(covered.count(), runs * length);
            return x;
        };
        Bytes first;
        Bytes second;
        const bool found = detail::overlap(cover(first), cover(second));
        wrong += found != (first & second).any();
        overlapping += found;
    }
    CHECK(wrong == 0);
    CHECK(overlapping > 1000);
}
