// Products of small integers, which must be exact, on views with awkward strides and guard elements.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "target.hpp"

inline constexpr Index repeated = -1;

/// Where a view sits in its buffer, in elements.
struct Placement {
    /// Before the first element.
    Index shift = 0;
    /// After each line but the last. The buffer of an input ends with its last element.
    Index gap = 0;
    /// After the gap of each entry's last line, or `repeated` for a stride of 0.
    Index entry_gap = 0;
};

struct Case {
    Index m;
    Index n;
    Index k;
    Placement a = {};
    Placement b = {};
    Placement c = {};
    int alpha = 1;
    int beta = 0;
    Index entries = 1;
};

/// A view and the guard elements around it, as doubles.
struct Image {
    bool is_row_major;
    Index rows;
    Index cols;
    Index shift;
    Index ld;
    Index stride;
    std::vector<double> cells;

    Image(bool row_major, Index row_count, Index col_count, Index entries, Placement placement, Index tail,
          double guard);
    [[nodiscard]] std::size_t index(Index entry, Index i, Index j) const {
        return shift + entry * stride + (is_row_major ? i * ld + j : j * ld + i);
    }
};

/// A case's three buffers before the product, and C's as it must be afterwards.
struct Images {
    Image a;
    Image b;
    Image c;
    std::vector<double> expected;

    Images(const Case& test, bool a_row_major, bool b_row_major, bool c_row_major);
};

std::string describe(const Case& test);
/// How many random cases to run.
inline int random_cases(int many, int few) { return is_target_fast() ? many : few; }
/// Sizes up to `largest`, often multiples of 16, with strides and shifts that are often aligned.
Case random_case(std::mt19937& generator, Index largest);
/// Cases for an m x n x k tile: aligned and unaligned, whole and partial, and with fewer and more K steps than stages.
std::vector<Case> cases_around(Index m, Index n, Index k);

template <class T, class Layout>
struct Placed {
    TargetMatrix<T> buffer;
    MatrixView<T, Layout, Target> view;

    explicit Placed(const Image& image)
        : buffer(generated<T>(1, std::ssize(image.cells), [&](Index, Index j) { return or_guard(image.cells[j]); })),
          view(buffer.data() + image.shift, image.rows, image.cols, image.ld) {}

    /// Integers have no NaN, so their guard is a number that would make a result wrong.
    static double or_guard(double value) { return std::is_integral_v<T> && std::isnan(value) ? 99 : value; }
};

/// How many elements of C's buffer, guards included, `run(a, b, c, options)` leaves wrong.
template <class T, class LayoutA, class LayoutB, class LayoutC, class Output, class Runner>
Index wrong_cells(const Case& test, const Runner& run) {
    using detail::is_row_major;
    const Images images(test, is_row_major<LayoutA>, is_row_major<LayoutB>, is_row_major<LayoutC>);
    const Placed<T, LayoutA> a(images.a);
    const Placed<T, LayoutB> b(images.b);
    const Placed<Output, LayoutC> c(images.c);
    run(batched(a.view, test.entries, images.a.stride), batched(b.view, test.entries, images.b.stride),
        batched(c.view, test.entries, images.c.stride),
        Options<detail::AccumulatorOf<T>>{.alpha = test.alpha, .beta = test.beta});
    return count_wrong(c.buffer, [&](Index, Index j) { return convert<double>(convert<Output>(images.expected[j])); });
}

template <class T, class LayoutA = RowMajor, class LayoutB = RowMajor, class LayoutC = RowMajor, class Output = T,
          class Runner>
void check_exact(const Case& test, const Runner& run) {
    INFO(describe(test));
    CHECK(wrong_cells<T, LayoutA, LayoutB, LayoutC, Output>(test, run) == 0);
}
/// Calls `action.operator()<LayoutA, LayoutB>()` for the four pairs.
template <class Action>
void for_each_layout(Action action) {
    action.template operator()<RowMajor, RowMajor>();
    action.template operator()<RowMajor, ColMajor>();
    action.template operator()<ColMajor, RowMajor>();
    action.template operator()<ColMajor, ColMajor>();
}
