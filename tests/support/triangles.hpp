// Products of small integers into a triangle, which must be exact.
#pragma once

#include "exact.hpp"

inline bool is_in_triangle(bool is_lower, Index i, Index j) { return is_lower ? j <= i : j >= i; }

template <class X>
auto triangle_of(bool is_lower, const X& x) {
    return is_lower ? lower(x) : upper(x);
}

/// The other triangle and the guard elements must keep their values. Lending few `scratch_bytes` makes the diagonal
/// blocks small, so that a small triangle has several levels.
template <class T, class LayoutC = RowMajor, class Runner>
void check_triangle(const Case& test, bool is_lower, Index scratch_bytes, const Runner& run) {
    INFO(describe(test), is_lower ? ", lower, " : ", upper, ", scratch_bytes);
    constexpr bool is_row_major = detail::is_row_major<LayoutC>;
    Images images(test, is_row_major, is_row_major, is_row_major);
    for (Index cell = 0; cell < test.entries * test.n * test.n; ++cell) {
        const Index i = cell / test.n % test.n;
        const Index j = cell % test.n;
        const std::size_t index = images.c.index(cell / test.n / test.n, i, j);
        if (!is_in_triangle(is_lower, i, j)) images.c.cells[index] = images.expected[index] = 77;
    }
    const Placed<T, LayoutC> a(images.a);
    const Placed<T, LayoutC> b(images.b);
    const Placed<T, LayoutC> c(images.c);
    TargetMatrix<char> scratch(1, scratch_bytes);
    run(batched(a.view, test.entries, images.a.stride), batched(b.view, test.entries, images.b.stride),
        triangle_of(is_lower, batched(c.view, test.entries, images.c.stride)),
        {.alpha = test.alpha, .beta = test.beta, .scratch = {scratch.data(), static_cast<std::size_t>(scratch_bytes)}});
    CHECK(count_wrong(c.buffer, [&](Index, Index j) { return convert<double>(convert<T>(images.expected[j])); }) == 0);
}

template <class T, class LayoutC = RowMajor, class Runner>
void check_random_triangles(const Runner& run, int count) {
    std::mt19937 generator(23);
    for (int i = 0; i < count; ++i) {
        Case test = random_case(generator, is_target_fast() ? 400 : 50);
        test.m = test.n;
        const Index scratch_bytes[] = {0, 1, test.entries * test.n * 8 * Index{sizeof(T)} + 40};
        check_triangle<T, LayoutC>(test, i % 2 == 0, scratch_bytes[i % 3], run);
    }
}
