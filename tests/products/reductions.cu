// argmin, argmax, dot and reduce, and the forms of a reduction that stay on the device or take a batch.
#include <algorithm>
#include <complex>

#include <tilemat/operations.hpp>

#include "../support/exact.hpp"

namespace {

/// Short, unaligned and long lines, more lines than one thread takes, and enough unaligned lines to be joined.
constexpr std::pair<Index, Index> reduced_shapes[]{{1, 1},    {37, 5},   {3, 131},  {70, 64},  {2, 9000},
                                                   {2100, 4}, {1031, 1}, {2567, 3}, {262, 46}, {47, 515}};

/// It has many ties.
Index scattered_value(Index i, Index j) { return (i * 31 + j * 17 + i * j % 13 + j / 4000 * 3) % 101 - j / 4000; }

template <class Function>
Index first_least(Index count, const Function& value) {
    Index best = 0;
    for (Index i = 1; i < count; ++i) best = value(i) < value(best) ? i : best;
    return best;
}

template <class Function>
Index total_of(Index count, const Function& value) {
    Index total = 0;
    for (Index i = 0; i < count; ++i) total += value(i);
    return total;
}

/// 12 bytes, with no identity of zeros.
struct Extent3 {
    float low;
    float high;
    int above_diagonal;
};

struct Merge {
    TILEMAT_HOST_DEVICE Extent3 operator()(Extent3 x, Extent3 y) const {
        return {x.low < y.low ? x.low : y.low, x.high > y.high ? x.high : y.high, x.above_diagonal + y.above_diagonal};
    }
};

struct ToExtent {
    TILEMAT_HOST_DEVICE Extent3 operator()(float x, Index row, Index col) const { return {x, x, col > row ? 1 : 0}; }
};

struct Either {
    TILEMAT_HOST_DEVICE bool operator()(bool x, bool y) const { return x || y; }
};

struct Exceeds {
    float limit;
    TILEMAT_HOST_DEVICE bool operator()(float x) const { return x > limit; }
};

}  // namespace

KERNEL_CASE_TEMPLATE("argmin finds the first of the least elements", X, TargetMatrix<Half>,
                     TargetMatrix<int, ColMajor>) {
    for (const auto& shape : reduced_shapes) {
        const Index rows = shape.first;
        const Index cols = shape.second;
        INFO(rows, " x ", cols);
        const X x = generated<typename X::value_type, typename X::layout>(rows, cols, scattered_value);
        CHECK(count_wrong(argmin<ByRow>(x), [&](Index i, Index) {
                  return first_least(cols, [&](Index j) { return scattered_value(i, j); });
              }) == 0);
        TargetMatrix<int> by_col(1, cols);
        argmin<ByCol>(x, by_col);
        CHECK(count_wrong(by_col, [&](Index, Index j) {
                  return first_least(rows, [&](Index i) { return scattered_value(i, j); });
              }) == 0);
        const auto flat = [&](Index i) { return -scattered_value(i / cols, i % cols); };
        CHECK(argmax(x) == first_least(rows * cols, flat));
        CHECK(argmax(x.block(0, 0, 1, cols)) == first_least(cols, flat));
    }
}

KERNEL_CASE("NaN wins argmin and argmax, and infinities are ordinary") {
    auto x = filled<float>(4, 5000, INFINITY);
    fill(x.block(1, 4000, 1, 900), NAN);
    fill(x.block(1, 7, 2, 1), -INFINITY);
    fill(x.block(3, 4999, 1, 1), 1e38);
    CHECK(same_bits(argmin<ByRow>(x), HostMatrix<Index>{{0}, {4000}, {7}, {4999}}));
    CHECK(same_bits(argmax<ByRow>(x), HostMatrix<Index>{{0}, {4000}, {0}, {0}}));
    TargetMatrix<int> where(1, 1);
    argmin(x, where);
    CHECK(all_equal(where, 9000));
    CHECK(argmax(TargetMatrix<float, ColMajor>{{1, 2, 3, 9, 9, 0}}) == 3);

    using doctest::Contains;
    CHECK_THROWS_WITH_AS(argmin<ByRow>(x, TargetMatrix<Half>(4, 1)), Contains("every index up to 4999"), Error);
    CHECK_THROWS_WITH_AS(argmin(x.block(0, 0, 4, 0), where), Contains("has no elements"), Error);
    CHECK_THROWS_WITH_AS(argmin(x, TargetMatrix<int>(4, 1)), Contains("name ByRow or ByCol"), Error);
}

// The thread that meets NaN or overflows starts again in a wider type, while the others keep their totals.
KERNEL_CASE("NaN and overflow are found wherever they stand in a line") {
    constexpr Index n = 71;  // so the lines have every alignment
    const auto ones = filled<float>(n, n, 1);
    const auto nans = generated<float>(n, n, [](Index i, Index j) { return i == j ? NAN : 1; });
    CHECK(count_wrong(argmin<ByRow>(nans), [](Index i, Index) { return i; }) == 0);
    CHECK(count_wrong(argmin<ByCol>(nans), [](Index, Index j) { return j; }) == 0);
    const auto sums = to_host(sum<ByRow>(nans));
    CHECK(std::all_of(sums.data(), sums.data() + n, [](float x) { return std::isnan(x); }));

    // Every partial sum is a small multiple of 2^126, and so is exact unless it overflows.
    const auto large = generated<float>(n, n, [](Index i, Index j) {
        constexpr double multiples[] = {3, 2, 0, 0, 0, 0, -1, 0, 0, 0, 0, -3};
        const Index place = (j + n - i) % n;
        return place < std::ssize(multiples) ? multiples[place] * 0x1p126 : 0;
    });
    CHECK(all_equal(sum<ByRow>(large), 0x1p126));
    CHECK(all_equal(dot<ByRow>(large, ones), 0x1p126));
    CHECK(all_equal(dot<ByCol>(large, ones), 0x1p126));
}

KERNEL_CASE("joined lines keep each element's position, through a restart and beside a broadcast") {
    constexpr Index rows = 1303;
    constexpr Index cols = 7;
    const auto nan_row = [](Index, Index j) { return rows - 1 - j * j * j; };
    const auto nans = generated<Half>(rows, cols, [&](Index i, Index j) { return i >= nan_row(i, j) ? NAN : 1; });
    CHECK(count_wrong(argmax<ByCol>(nans), nan_row) == 0);

    const auto x = generated<float>(rows, cols, scattered_value);
    const auto weights = generated<float>(rows, 1, [](Index i, Index) { return i % 5; });
    CHECK(count_wrong(dot<ByCol>(x, broadcast(weights, rows, cols)), [](Index, Index j) {
              return total_of(rows, [&](Index i) { return scattered_value(i, j) * (i % 5); });
          }) == 0);
    const auto extents = to_host(reduce<ByCol>(x, Extent3{INFINITY, -INFINITY, 0}, Merge{}, ToExtent{}));
    for (Index j = 0; j < cols; ++j) CHECK(extents(0, j).above_diagonal == j);

    // The entries start at aligned addresses, and a row of NaN lies between them.
    auto pair = filled<float>(2 * (rows + 1), cols, NAN);
    const auto entries = batched(pair.block(0, 0, rows, cols), 2, (rows + 1) * cols);
    fill(entries, 1);
    const auto counts = sum<ByCol>(entries);
    CHECK((all_equal(counts[0], rows) && all_equal(counts[1], rows)));
}

KERNEL_CASE("dot, in any layouts") {
    const auto other = [](Index i, Index j) { return (i + 2 * j) % 5 - 2; };
    const auto product = [&](Index i, Index j) { return scattered_value(i, j) * other(i, j); };
    for (const auto& shape : reduced_shapes) {
        const Index rows = shape.first;
        const Index cols = shape.second;
        INFO(rows, " x ", cols);
        const auto x = generated<float>(rows, cols, scattered_value);
        const auto y = generated<float>(rows, cols, other);
        const auto of_row = [&](Index i, Index = 0) { return total_of(cols, [&](Index j) { return product(i, j); }); };
        CHECK(dot(x, y) == total_of(rows, of_row));
        const auto wider = generated<float>(rows, cols + 1, [&](Index i, Index j) { return other(i, j + 4); });
        CHECK(dot(x, wider.block(0, 1, rows, cols)) == total_of(rows, of_row));
        CHECK(count_wrong(dot<ByRow>(x, generated<float, ColMajor>(rows, cols, other)), of_row) == 0);
        CHECK(count_wrong(dot<ByCol>(x, y),
                          [&](Index, Index j) { return total_of(rows, [&](Index i) { return product(i, j); }); }) == 0);
    }
}

KERNEL_CASE("dot does not overflow on the way, and conjugates only when asked") {
    CHECK(dot(TargetMatrix<float>{{0x1p100, 0x1p100, 2}}, TargetMatrix<float>{{0x1p100, -0x1p100, 3}}) == 6);
    const auto large = filled<int>(1, 3, INT32_MIN);
    TargetMatrix<double> out(1, 1);
    dot(large, large, out);
    CHECK(all_equal(out, 3 * 0x1p62));
    CHECK(dot(TargetMatrix<double>{{1e308, 1e308, -1e308}}, filled<double>(1, 3, 1)) == 1e308);
    const TargetMatrix<std::complex<float>> z{{{3, 4}, {0, 1}}};
    CHECK((dot(z, z) == std::complex<float>(-8, 24) && dot(conjugated(z), z) == std::complex<float>(26, 0)));

    const TargetMatrix<float> empty(3, 0);
    dot(empty, empty, out);
    CHECK((dot(empty, empty) == 0 && all_equal(out, 0)));
    CHECK_THROWS_WITH_AS(dot(empty, transposed(empty), out), doctest::Contains("3 x 0 and another 0 x 3"), Error);
}

KERNEL_CASE("dot of 64-bit integers is exact, and saturates only when it is stored") {
    const TargetMatrix<std::int64_t> x{{INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN, 3}};
    CHECK(dot(x, x) == INT64_MAX);
    CHECK(dot(x, TargetMatrix<std::int64_t>{{INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX, 0}}) == INT64_MIN);
    CHECK(dot(x, TargetMatrix<std::int64_t>{{INT64_MAX, -INT64_MAX, INT64_MAX, -INT64_MAX, -5}}) == -15);
    TargetMatrix<double> out(1, 1);
    dot(x, x, out);
    CHECK(all_equal(out, 0x1p128));
    const HostMatrix<std::uint64_t> largest{{UINT64_MAX, UINT64_MAX}};
    CHECK(dot(largest, largest) == UINT64_MAX);
}

KERNEL_CASE("dot of 64-bit integers is rounded once") {
    // Each sum is a tie between two results, plus 1. Rounding it to double first would lose the 1.
    const auto power = [](int exponent) { return std::int64_t{1} << exponent; };
    const TargetMatrix<std::int64_t> x{{power(60), power(52), 1}};
    TargetMatrix<__nv_bfloat16> narrow(1, 1);
    dot(x, TargetMatrix<std::int64_t>{{1, 1, 1}}, narrow);
    CHECK(all_equal(narrow, 0x1.02p60));

    // These are at least 2¹²⁷ in magnitude.
    const auto store_into = [&](auto& out, int sign, int exponent) {
        const TargetMatrix<std::int64_t> y{{INT64_MIN, INT64_MIN, power(60), 1}};
        if (sign > 0) dot(y, TargetMatrix<std::int64_t>{{INT64_MIN, INT64_MIN, power(exponent - 60), 1}}, out);
        else dot(y, TargetMatrix<std::int64_t>{{INT64_MAX, INT64_MAX, -power(exponent - 60) - 16, -1}}, out);
    };
    TargetMatrix<float> single(1, 1);
    TargetMatrix<double> wide(1, 1);
    for (const int sign : {1, -1}) {
        store_into(narrow, sign, 127 - 8);
        store_into(single, sign, 127 - 24);
        store_into(wide, sign, 127 - 53);
        CHECK(all_equal(narrow, sign * 0x1.02p127));
        CHECK(all_equal(single, sign * 0x1.000002p127));
        CHECK(all_equal(wide, sign * 0x1.0000000000001p127));
    }
}

KERNEL_CASE("reduce takes the user's functors and types") {
    const Extent3 none{INFINITY, -INFINITY, 0};
    const auto x = generated<float, ColMajor>(70, 200, [](Index i, Index j) { return 5 + i + 2 * j; });
    const Extent3 whole = reduce(x, none, Merge{}, ToExtent{});
    CHECK((whole.low == 5 && whole.high == 472 && whole.above_diagonal == 70 * 199 - 69 * 35));
    const Extent3 of_row = to_host(reduce<ByRow>(x, none, Merge{}, ToExtent{}))(60, 0);
    CHECK((of_row.low == 65 && of_row.high == 463 && of_row.above_diagonal == 139));
    CHECK(reduce(x.block(0, 0, 0, 0), none, Merge{}, ToExtent{}).low == INFINITY);

    TargetMatrix<int> flags(1, 200);
    reduce<ByCol>(x, flags, false, Either{}, Exceeds{400});
    CHECK(count_wrong(flags, [](Index, Index j) { return j > 163; }) == 0);
    reduce(x, flags.block(0, 199, 1, 1), false, Either{}, Exceeds{472});
    CHECK(all_equal(flags.block(0, 199, 1, 1), 0));
}

KERNEL_CASE("reductions by row and by column take batches") {
    constexpr Index rows = 40;
    constexpr Index cols = 4200;
    const auto x = generated<float>(6 * rows, cols, scattered_value);
    const auto entries = batched(batched(x.block(0, 0, rows, cols), 3, rows * cols), 2, 3 * rows * cols);
    const auto sums = sum<ByRow>(entries);
    TargetMatrix<double> least(6, cols + 1);
    argmin<ByCol>(entries, batched(batched(least.block(0, 0, 1, cols), 3, cols + 1), 2, 3 * (cols + 1)));
    for (Index entry = 0; entry < 6; ++entry) {
        const auto one = entries[entry / 3][entry % 3];
        CHECK(same_bits(sums[entry / 3][entry % 3], sum<ByRow>(one)));
        CHECK(all_close(least.block(entry, 0, 1, cols), argmin<ByCol>(one), {0, 0}));
    }
    CHECK_THROWS_WITH_AS(sum<ByRow>(entries, sums[0]), doctest::Contains("2 x 3, but the output is a batch of 3"),
                         Error);
}
