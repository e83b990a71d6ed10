// softmax: the kernel that keeps a line in registers, and the two passes that serve every other case.
#include <numbers>

#include <tilemat/operations.hpp>

#include "../support/exact.hpp"

namespace {

/// The offsets would overflow a plain exponential. Row 1 is all masked, and the others in part.
double logit(Index i, Index j) {
    if (i == 1 || (i + j) % 7 == 3) return -HUGE_VAL;
    return static_cast<double>((i * 5 + j * j) % 13 + (i % 3 - 1) * 200);
}

template <class X>
Index wrong_probabilities(const X& x, double tolerance) {
    const auto found = to_host(x);
    Index wrong = 0;
    for (Index i = 0; i < x.rows(); ++i) {
        double total = 0;
        for (Index j = 0; j < x.cols(); ++j) total += std::exp(logit(i, j));
        for (Index j = 0; j < x.cols(); ++j) {
            const double expected = total == 0 ? 0 : std::exp(logit(i, j)) / total;
            wrong += !(std::fabs(convert<double>(found(i, j)) - expected) <= tolerance * expected);
        }
    }
    return wrong;
}

template <class T>
constexpr double softmax_tolerance = sizeof(T) == 4 ? 2e-6 : 1e-12;
template <>
constexpr double softmax_tolerance<Bf16> = 4e-3;

}  // namespace

KERNEL_CASE_TEMPLATE("the softmax kernel, at any length and alignment", T, Bf16, float, double) {
    for (const Index cols : {1, 7, 128, 203, 1024, 1100, 17000, 33001}) {
        for (const Index gap : {0, 3}) {
            INFO(cols, " + ", gap);
            const Index rows = cols > 1000 ? 3 : 37;
            const auto check_on = [&](const auto& gpu) {
                auto x = generated<T>(rows, cols, logit);
                auto out = filled<T>(rows, cols + gap, 7);
                const auto target = gap == 0 ? x.view() : out.block(0, 0, rows, cols);
                REQUIRE(detail::softmax_in_registers(gpu, x.view(), target));
                CHECK(wrong_probabilities(target, softmax_tolerance<T>) == 0);
                CHECK(all_equal(out.block(0, out.cols() - gap, rows, gap), 7));
            };
            check_on(LesserGpu{executor()});  // which has no clusters
            if (cols > 1100 && target_device().built_for == 90) check_on(executor());
        }
    }
}

KERNEL_CASE("the blocks of a cluster agree on a line whose parts differ in scale, or are masked, or have NaN") {
    if (target_device().built_for != 90) return;
    constexpr Index cols = 24000;
    constexpr Index peak = 23000;
    auto x = generated<float>(4, cols, [](Index i, Index j) {
        if (i == 0) return j < cols / 2 ? 0.0F : 1.0F;
        if (i == 1) return j == peak ? 3e38F : -3e38F;
        if (j != peak) return -INFINITY;
        return i == 2 ? -3e38F : NAN;
    });
    REQUIRE(detail::softmax_in_registers(executor(), x.view(), x.view()));
    const auto found = to_host(x);
    const double least = 2.0 / cols / (1 + std::numbers::e);
    Index wrong = 0;
    for (Index j = 0; j < cols; ++j) {
        wrong += !(std::fabs(found(0, j) / (j < cols / 2 ? least : least * std::numbers::e) - 1) < 2e-6);
        wrong += found(1, j) != (j == peak ? 1.0F : 0.0F) || found(2, j) != found(1, j) || !std::isnan(found(3, j));
    }
    CHECK(wrong == 0);
}

KERNEL_CASE("softmax by row and by column, in any layouts, of long lines and of batches") {
    for (const auto& [rows, cols] : {std::pair<Index, Index>{50, 70}, {3, 40000}}) {
        const auto x = generated<float>(rows, cols, logit);
        CHECK(wrong_probabilities(softmax<ByRow>(x), 1e-5) == 0);
        auto turned = generated<float, ColMajor>(rows, cols, logit);
        softmax<ByRow>(turned, turned);
        CHECK(wrong_probabilities(turned, 1e-5) == 0);
        TargetMatrix<Bf16> by_col(cols, rows);
        softmax<ByCol>(transposed(x), by_col);
        CHECK(wrong_probabilities(transposed(by_col), 4e-3) == 0);
    }
    const auto x = generated<float>(12, 9, logit);
    const auto entries = softmax<ByRow>(batched(x.block(0, 0, 4, 9), 3, 36));
    CHECK(wrong_probabilities(MatrixView<const float, RowMajor, Target>(entries.data(), 12, 9), 1e-5) == 0);
    CHECK(softmax<ByRow>(TargetMatrix<float>(3, 0)).rows() == 3);
    CHECK_THROWS_AS(softmax<ByRow>(x, TargetMatrix<float>(12, 8)), Error);
}

KERNEL_CASE("softmax spreads NaN and +infinity over their own line only, and takes the largest numbers") {
    const TargetMatrix<float> x{{1, NAN, 2}, {INFINITY, 0, 1}, {3e38, -3e38, 3e38}, {-3e38, -INFINITY, -3e38}};
    TargetMatrix<float> in_registers(4, 3);
    REQUIRE(detail::softmax_in_registers(executor(), x.view(), in_registers.view()));
    TargetMatrix<float, ColMajor> in_two_passes(4, 3);
    softmax<ByRow>(x, in_two_passes);
    const auto check = [](const auto& out) {
        for (Index j = 0; j < 3; ++j) {
            CHECK((std::isnan(out(0, j)) && std::isnan(out(1, j))));
            CHECK((out(2, j) == (j == 1 ? 0 : 0.5) && out(3, j) == out(2, j)));
        }
    };
    check(to_host(in_registers));
    check(to_host(in_two_passes));
}
