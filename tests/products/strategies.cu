// The promises of `multiply`, on the shapes that get a split K, the thin kernel, the tiny one or aligned copies.
#include "../support/epilogues.hpp"
#include "../support/exact.hpp"

namespace {

template <class... Choices, class A, class B, class C>
Plan plan_of(const A& a, const B& b, C& c, const detail::OptionsFor<A>& options = {}) {
    return detail::explain_on<detail::Choices<Choices...>>(executor(), a.view(), b.view(), c.view(), options,
                                                           detail::NoEpilogue{});
}

template <class T, class Runner>
void check_epilogue_runs_once(Runner run, Index m, Index n, Index k) {
    TargetMatrix<int> calls(m, n);
    auto c = filled<float>(m, n, 5);
    run(filled<T>(m, k, 1), filled<T>(k, n, 1), c, {.alpha = 2, .beta = 3}, CountCalls{calls.data(), n});
    CHECK(all_equal(calls, 1));
    CHECK(all_equal(c, static_cast<double>(-(2 * k + 15))));
}

template <class T, class TileType, class... Engine>
void check_split() {
    using Runner = Run<TileType, Engine...>;
    for (const Case& test : cases_around(TileType::m, TileType::n, TileType::k))
        check_exact<T, RowMajor, RowMajor, RowMajor, float>(test, Runner{});
    check_epilogue_runs_once<T>(Runner{}, 70, 19, 200);
}

}  // namespace

KERNEL_CASE("SplitK on CUDA cores") { check_split<float, Tile<32, 16, 8, SplitK<3>>>(); }
ENGINE_CASE(WarpMma, "SplitK on WarpMma") { check_split<Bf16, Tile<32, 16, 16, SplitK<3>>, WarpMma>(); }
ENGINE_CASE(WarpgroupMma, "SplitK on WarpgroupMma") { check_split<Bf16, Tile<64, 16, 16, Cluster<2, 1>, SplitK<3>>>(); }

KERNEL_CASE("the parts of K keep the accumulator's type") {
    // Each half sums to more than bf16 can hold exactly.
    const auto a = generated<Bf16>(8, 8192, [](Index, Index k) { return (k < 4096 ? 1 : -1) + (k == 5 ? 1 : 0); });
    TargetMatrix<Bf16> c(8, 8);
    Run<CudaCores, Tile<16, 16, 32, SplitK<2>>>{}(a, filled<Bf16>(8192, 8, 1), c);
    CHECK(all_equal(c, 1));
}

KERNEL_CASE("an epilogue runs once an element on the thin and the tiny kernel") {
    check_epilogue_runs_once<float>(Run<>{}, 3, 2, 20000);
    check_epilogue_runs_once<float>(Run<>{}, 700, 1, 100);
    check_epilogue_runs_once<float>(Run<>{}, 3, 5, 2);
}

KERNEL_CASE("an epilogue gets the user's row and column from every strategy") {
    for (const auto& [m, n, k, entries] :
         {std::array<Index, 4>{3, 2, 9000, 2}, {1, 300, 50, 1}, {3, 5, 4, 900}, {40, 70, 900, 1}}) {
        TargetMatrix<std::int64_t, ColMajor> c(m, n * entries);
        Run<>{}(filled<float>(m, k, 1), filled<float>(k, n, 1), batched(c.block(0, 0, m, n), entries, m * n), {},
                Coordinates{});
        CHECK(count_wrong(c, [n = n, k = k](Index i, Index j) { return i * 1000 + j % n + k; }) == 0);
    }
}

KERNEL_CASE_TEMPLATE("NaN stays in its own rows, and padding makes none of an infinity", T, float, Bf16) {
    for (const auto& [m, n, k] : {std::array<Index, 3>{3, 3, 5}, {3, 2, 5001}, {301, 1, 33}, {67, 65, 259}}) {
        const auto a = generated<T>(m, k + 2, [k = k](Index i, Index j) {
            if (i > 1 || j >= k) return NAN;
            return i == 0 ? 1 : INFINITY;
        });
        TargetMatrix<float> c(m, n);
        Run<>{}(a.block(0, 0, m, k), filled<T>(k, n, 1), c);
        CHECK(all_equal(c.block(0, 0, 1, n), static_cast<double>(k)));
        CHECK(all_equal(c.block(1, 0, 1, n), INFINITY));
        CHECK(std::isnan(to_host(c)(2, 0)));
    }
}

KERNEL_CASE_TEMPLATE("a long K is split into as much scratch memory as there is", T, float, Bf16) {
    constexpr Index k = 9001;
    const auto a = filled<T>(5, k, 1);
    const auto b = filled<T>(k, 7, 2);
    TargetMatrix<float> c(5, 7);
    const Plan unlimited = plan_of(a, b, c);
    CHECK(unlimited.tile.parts > 1);
    for (const std::size_t bytes : {unlimited.scratch_bytes, unlimited.scratch_bytes / 3, std::size_t{1}}) {
        const auto size = static_cast<Index>(bytes);
        auto memory = filled<std::int8_t>(1, size + 16, -1);
        const Options<float> options{.scratch = {memory.data(), bytes}};
        CHECK(plan_of(a, b, c, options).scratch_bytes <= bytes);
        c = filled<float>(5, 7, NAN);
        Run<>{}(a, b, c, options);
        CHECK(all_equal(c, 2 * k));
        CHECK(all_equal(memory.block(0, size, 1, 16), -1));
    }
    c = filled<float>(5, 7, NAN);
    detail::multiply_on<detail::Choices<>>(FullGpu{executor()}, a.view(), b.view(), c.view(), {}, detail::NoEpilogue{});
    CHECK(all_equal(c, 2 * k));
}
