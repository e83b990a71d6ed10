#include "../support/epilogues.hpp"
#include "../support/exact.hpp"

namespace {

template <class... Choices>
struct InSmallGrids {
    void operator()(const auto& a, const auto& b, const auto& c) const {
        detail::multiply_on<detail::Choices<Choices...>>(LesserGpu{executor()}, a, b, c, {}, detail::NoEpilogue{});
    }
};

/// Attention scores, Q·Kᵀ for each batch and head, over [batch, sequence, head, dim] tensors.
template <class T, class Runner>
void check_attention(Index sequence, Index dim, Runner run) {
    constexpr Index batches = 2;
    constexpr Index heads = 3;
    const auto query = [](Index token, Index feature) { return (token + 2 * feature) % 5 - 2; };
    const auto key = [](Index token, Index feature) { return (3 * token + feature) % 7 - 3; };
    const auto q = generated<T>(batches * sequence, heads * dim, query);
    const auto k = generated<T>(batches * sequence, heads * dim, key);
    const auto by_head = [&](const auto& x) {
        return batched(batched(x.block(0, 0, sequence, dim), heads, dim), batches, sequence * heads * dim);
    };
    // The scores of the heads are interleaved, row by row.
    auto scores = filled<float>(batches * sequence, heads * sequence, NAN);
    run(by_head(q), transposed(by_head(k)),
        batched(batched(scores.block(0, 0, sequence, sequence), heads, sequence), batches,
                sequence * heads * sequence));
    const auto score = [&](Index i, Index j) {
        Index sum = 0;
        for (Index d = j / sequence * dim; d < (j / sequence + 1) * dim; ++d)
            sum += query(i, d) * key(i / sequence * sequence + j % sequence, d);
        return sum;
    };
    CHECK(count_wrong(scores, score) == 0);
}

}  // namespace

KERNEL_CASE("attention scores are one call") {
    for (const auto& [sequence, dim] : {std::pair{5, 3}, std::pair{16, 8}, std::pair{72, 32}, std::pair{67, 21}}) {
        check_attention<float>(sequence, dim, Run<>{});
        check_attention<Half>(sequence, dim, Run<>{});
        check_attention<float>(sequence, dim, InSmallGrids<>{});
    }
    check_attention<float>(20, 12, InSmallGrids<Naive>{});
    check_attention<float>(20, 28, InSmallGrids<Tile<16, 32, 8, SplitK<2>>>{});
}

ENGINE_CASE(WarpMma, "attention scores on WarpMma") { check_attention<Half>(21, 40, Run<WarpMma, Tile<32, 32, 16>>{}); }

ENGINE_CASE(WarpgroupMma, "attention scores on WarpgroupMma") {
    check_attention<Half>(24, 40, InSmallGrids<WarpgroupMma, Tile<64, 16, 16, SplitK<2>>>{});
    check_attention<Half>(21, 13, InSmallGrids<WarpgroupMma, Tile<64, 16, 16, SplitK<2>>>{});
}

KERNEL_CASE("a batch may have more entries than a grid has rows") {
    constexpr Index count = 70000;
    constexpr Index side = on_gpu ? 16 : 2;
    constexpr Index k = on_gpu ? 8 : 1;
    const auto ones = filled<float>(count * side, k, 1);
    auto c = filled<float>(count * side, side, NAN);
    const auto a = batched(ones.block(0, 0, side, k), count, side * k);
    const auto results = batched(c.block(0, 0, side, side), count, side * side);
    Run<>{}(a, transposed(a), results);
    CHECK(all_equal(c, k));
    if constexpr (on_gpu) {
        Run<Tile<16, 16, 8>>{}(a, transposed(a), results, {.alpha = 2});
        CHECK(all_equal(c, 2 * k));
        Run<Tf32, Tile<64, 16, 8>>{}(a, transposed(a), results, {.alpha = 3});
        CHECK(all_equal(c, 3 * k));
    }
}

KERNEL_CASE("a batch of half sums in float") {
    const auto eights = filled<Half>(3 * 4, 4096, 8);
    TargetMatrix<float> c(3 * 4, 4);
    const auto a = batched(eights.block(0, 0, 4, 4096), 3, 4 * 4096);
    Run<>{}(a, transposed(a), batched(c.block(0, 0, 4, 4), 3, 16));
    CHECK(all_equal(c, 262144));
}

KERNEL_CASE("an input that is no batch serves every entry") {
    const auto a = generated<float>(4 * 3, 5, [](Index i, Index) { return i; });
    TargetMatrix<float> c(4 * 3, 2);
    Run<>{}(batched(a.block(0, 0, 3, 5), 4, 15), filled<float>(5, 2, 2), batched(c.block(0, 0, 3, 2), 4, 6));
    CHECK(count_wrong(c, [](Index i, Index) { return 10 * i; }) == 0);
}

KERNEL_CASE("unequal counts and outputs that share elements are refused, and nothing is written") {
    const auto ones = filled<float>(4, 4, 1);
    auto c = filled<float>(40, 4, 7);
    const auto first = c.block(0, 0, 4, 4);
    const auto refusal = [&](const auto& a, const auto& output) {
        try {
            Run<>{}(a, ones, output);
        } catch (const Error& error) {
            return std::string(error.what());
        }
        return std::string();
    };
    CHECK(refusal(batched(ones, 3, 0), batched(first, 4, 16)) == "tilemat: A is a batch of 3, but C is a batch of 4");
    CHECK(refusal(batched(ones, 3, 0), first) == "tilemat: A is a batch of 3, but C is one matrix");
    CHECK(refusal(batched(batched(ones, 2, 0), 3, 0), batched(batched(first, 3, 16), 2, 48)).find("3 x 2") !=
          std::string::npos);
    for (const Index stride : {0, 1, 15})
        CHECK(refusal(ones, batched(first, 2, stride)).find("entries of C share") != std::string::npos);
    CHECK(refusal(ones, batched(batched(first, 3, 16), 2, 32)).find("entries of C share") != std::string::npos);
    CHECK(refusal(batched(c.block(12, 0, 4, 4), 4, 0), batched(first, 4, 16)).find("shares elements with A") !=
          std::string::npos);
    CHECK_THROWS_AS(static_cast<void>(batched(first, -1, 16)), Error);
    CHECK_THROWS_AS(static_cast<void>(batched(first, 2, -16)), Error);
    CHECK_THROWS_AS(static_cast<void>(batched(first, INT64_MAX, 16)), Error);
    CHECK_THROWS_AS(static_cast<void>(batched(first, 2, 16)[2]), Error);
    CHECK(refusal(batched(ones, 0, 0), batched(first, 0, 0)).empty());
    CHECK(all_equal(c, 7));
}

KERNEL_CASE("each size of square that a warp takes of a small matrix ends with K") {
    constexpr Index count = 9;
    for (const auto& [m, n, k] : {std::array<Index, 3>{7, 8, 5}, {12, 15, 11}, {17, 27, 17}, {31, 25, 27}}) {
        // Summed twice the last term would show, and so would a zero times an infinity.
        const auto a = generated<Half>(count * m, k, [&](Index i, Index j) {
            return i % m == 0 && j == k - 1 ? INFINITY : static_cast<float>(i % 7);
        });
        const auto b = generated<Half>(count * k, n, [&](Index i, Index j) { return 1 + i / k + j % 5; });
        TargetMatrix<float> c(count * m, n);
        Run<>{}(batched(a.block(0, 0, m, k), count, m * k), batched(b.block(0, 0, k, n), count, k * n),
                batched(c.block(0, 0, m, n), count, m * n));
        CHECK(count_wrong(c, [&](Index i, Index j) {
                  const Index sum = i % 7 * k * (1 + i / m + j % 5);
                  return i % m == 0 ? INFINITY : static_cast<float>(sum);
              }) == 0);
    }
}
