#include "exact.hpp"

#include <cmath>

Image::Image(bool row_major, Index row_count, Index col_count, Placement placement, Index tail, double guard)
    : is_row_major(row_major),
      rows(row_count),
      cols(col_count),
      shift(placement.shift),
      ld((row_major ? cols : rows) + placement.gap) {
    const std::size_t end = rows == 0 || cols == 0 ? shift : index(rows - 1, cols - 1) + 1;
    cells.assign(end + tail, guard);
}

Images::Images(const Case& test, bool a_row_major, bool b_row_major, bool c_row_major)
    : a(a_row_major, test.m, test.k, test.a, 0, NAN),
      b(b_row_major, test.k, test.n, test.b, 0, NAN),
      c(c_row_major, test.m, test.n, test.c, 64, 77) {
    std::mt19937 generator(static_cast<unsigned>(test.m * 1000003 + test.n * 1009 + test.k));
    // What the scalars say is never read is NaN.
    const auto fill = [&](Image& image, bool is_read) {
        for (Index i = 0; i < image.rows; ++i) {
            for (Index j = 0; j < image.cols; ++j)
                image.cells[image.index(i, j)] = is_read ? static_cast<double>(generator() % 7) - 3 : NAN;
        }
    };
    fill(a, test.alpha != 0);
    fill(b, test.alpha != 0);
    fill(c, test.beta != 0);

    expected = c.cells;
    for (Index i = 0; i < test.m; ++i) {
        for (Index j = 0; j < test.n; ++j) {
            double sum = 0;
            for (Index k = 0; k < test.k && test.alpha != 0; ++k)
                sum += a.cells[a.index(i, k)] * b.cells[b.index(k, j)];
            double& cell = expected[c.index(i, j)];
            cell = test.alpha * sum + (test.beta == 0 ? 0 : test.beta * cell);
        }
    }
}

std::string describe(const Case& test) {
    const auto place = [](Placement p) { return detail::join("{", p.shift, ", ", p.gap, "}"); };
    return detail::join("Case{", test.m, ", ", test.n, ", ", test.k, ", ", place(test.a), ", ", place(test.b), ", ",
                        place(test.c), ", ", test.alpha, ", ", test.beta, "}");
}

Case random_case(std::mt19937& generator, Index largest) {
    const auto below = [&](Index limit) { return static_cast<Index>(generator() % limit); };
    const Index unit = below(2) == 0 ? 16 : 1;
    const auto size = [&] { return detail::round_up(below(below(4) == 0 ? 20 : largest), below(8) == 0 ? 1 : unit); };
    const auto place = [&] {
        return below(6) == 0 ? Placement{below(9), below(9)} : Placement{below(3) * unit, below(3) * unit};
    };
    return {size(),
            size(),
            size(),
            place(),
            place(),
            place(),
            below(2) == 0 ? 1 : static_cast<int>(below(5) - 2),
            static_cast<int>(below(3) - 1)};
}

std::vector<Case> cases_around(Index m, Index n, Index k) {
    return {{m + 16, n + 16, 4 * k + 16},
            {m + 1, n + 3, 3 * k + 5, {1, 2}, {3, 0}, {1, 1}, 2, -1},
            {16, 32, 16, {16, 16}, {0, 32}, {16, 16}, 1, 1},
            {m - 1, 5, 3}};
}
