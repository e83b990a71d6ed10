// SplitDouble: ordinary data, panels, plans, and the guarantees of `multiply`.
#include "../support/exact.hpp"
#include "../support/split_errors.hpp"
#include "../support/split_plans.hpp"
#ifdef __CUDACC__
#include "../../bench/stopwatch.hpp"
#endif

using namespace split_errors;

namespace {

template <class Engine>
void check_ordinary_data() {
    // Rounding the exact result to double alone gives about 0.43.
    const Errors plain = product_of<Engine>(uniform(1), normal(2));
    CHECK(plain.moduli == 15);
    CHECK(plain.in_norm < 0.7);
    CHECK(product_of<Engine>(uniform(3, 0), uniform(4, 0), {5, 33, is_target_fast() ? 5000 : 530}).moduli == 15);
    CHECK(product_of<Engine>(spread(5, 8), spread(7, 8)).moduli <= 16);
}

template <class Engine>
void check_shapes(unsigned seed) {
    const auto check = [](const Case& test) { check_exact<double>(test, Run<SplitDouble, Engine>{}); };
    check({.m = 67, .n = 37, .k = 45, .a = {1, 3}, .b = {2, 1}, .c = {1, 2}, .alpha = 2, .beta = -1});
    check({.m = 5, .n = 9, .k = 130, .a = {0, 0, 3}, .b = {0, 0, repeated}, .entries = 2});
    check({.m = 8, .n = 8, .k = 0, .beta = 2});
    std::mt19937 generator(seed);
    for (int i = 0; i < random_cases(30, 1); ++i) check(random_case(generator, is_target_fast() ? 300 : 40));
}

/// Whole numbers, so that an epilogue's result is exact.
struct Stamp {
    int* calls;

    TILEMAT_HOST_DEVICE double operator()(double value, Index row, Index col, Index entry) const {
        ++calls[(entry * 40 + row) * 36 + col];
        return value + static_cast<double>(entry * 10000 + row * 100 + col);
    }
};

}  // namespace

ENGINE_CASE(WarpgroupMma, "SplitDouble takes ordinary data accurately, and any shape and stride, on WarpgroupMma") {
    check_ordinary_data<WarpgroupMma>();
    check_shapes<WarpgroupMma>(1);
}

ENGINE_CASE(WarpMma, "SplitDouble takes ordinary data accurately, and any shape and stride, on WarpMma") {
    check_ordinary_data<WarpMma>();
    check_shapes<WarpMma>(2);
}

ENGINE_CASE(WarpgroupMma, "SplitDouble works in panels within the scratch memory that it is lent") {
    const Sides sides{40, 40, 70};
    CHECK(product_of(normal(1), normal(2), sides, 66'000).moduli == 15);
    // Only the last panel has a reason to fall back.
    CHECK(product_of(with(normal(1), 39, 69, 1e30), with(normal(2), 69, 39, 0), sides, 66'000).moduli == fell_back);

    WatchedScratch little(1000);
    auto c = filled<double>(40, 40, 5);
    CHECK_THROWS_WITH_AS((Run<SplitDouble, WarpgroupMma>{}(filled<double>(40, 40, 1), filled<double>(40, 40, 1), c,
                                                           {.scratch = little.lent()})),
                         doctest::Contains("only 1000 can be had"), Error);
    CHECK(all_equal(c, 5));
}

ENGINE_CASE(WarpgroupMma, "SplitDouble takes complex numbers and their conjugates") {
    const auto pairs = [](const Values& re, const Values& im) {
        return [=](Index i, Index j) { return Pair(re(i, j), im(i, j)); };
    };
    const auto product = [](const auto& of_a, const auto& of_b, Index k) {
        const auto a = generated<Pair>(k, 20, of_a);
        return checked_product<WarpgroupMma>(adjoint(a), generated<Pair>(k, 33, of_b), filled<Pair>(20, 33, NAN));
    };
    const Errors ordinary = product(pairs(normal(1), normal(2)), pairs(uniform(3), uniform(4)), 50);
    CHECK(ordinary.moduli == 16);
    CHECK(ordinary.in_norm < 0.7);
    const Errors wide = product(pairs(spread(1, 8), spread(3, 8)), pairs(spread(5, 8), spread(7, 8)), 2);
    CHECK(wide.moduli > 16);
    CHECK(wide.moduli < fell_back);
    const auto whole = [](Index i, Index j) {
        return Pair(static_cast<double>(i - j), static_cast<double>(i * j % 5));
    };
    CHECK(product(whole, whole, 9).worst == 0);
    CHECK(product(pairs(normal(1), with(normal(2), 0, 7, 1e40)),
                  pairs(with(normal(3), 0, 0, 0), with(normal(4), 0, 0, 0)), 9)
              .moduli == fell_back);
}

ENGINE_CASE(WarpMma, "SplitDouble gives an epilogue each cell of a nested batch once, whichever product runs") {
    // C is column-major, A repeats along the inner batch, and the panels cut the batch, the rows and the columns.
    for (const double first : {1.0, 0x1p600}) {
        const auto a = generated<double, ColMajor>(
            40, 2 * 40, [=](Index, Index k) { return k % 40 == 0 ? first : 1 + int{k >= 40}; });
        const auto b = generated<double, ColMajor>(40, 4 * 36, [](Index k, Index j) { return k == 0 ? 0 : j / 36; });
        auto c = filled<float, ColMajor>(40, 4 * 36, 5);
        TargetMatrix<int> calls(4 * 40, 36);
        WatchedScratch scratch(on_gpu ? 300'000 : 400'000);
        Run<SplitDouble, WarpMma, Tile<64, 32, 32, SplitK<2>>>{}(
            batched(batched(a.block(0, 0, 40, 40), 2, 0), 2, 1600),
            batched(batched(b.block(0, 0, 40, 36), 2, 1440), 2, 2880),
            batched(batched(c.block(0, 0, 40, 36), 2, 1440), 2, 2880),
            {.alpha = 2, .beta = 3, .scratch = scratch.lent()}, with_batch(Stamp{calls.data()}));
        CHECK(scratch.moduli() == (first == 1 ? 15 : fell_back));
        CHECK(all_equal(calls, 1));
        CHECK(count_wrong(c, [](Index i, Index j) {
                  const Index entry = j / 36;
                  return 2 * 39 * (1 + entry / 2) * entry + 15 + entry * 10000 + i * 100 + j % 36;
              }) == 0);
    }
}

ENGINE_CASE(WarpgroupMma, "SplitDouble splits only where that pays, and within its limits of memory") {
    const detail::DeviceInfo hopper = target_device();
    const detail::DeviceInfo geforce{.capability = 89,
                                     .sm_count = 128,
                                     .shared_bytes = 99 * 1024,
                                     .built_for = 89,
                                     .clock_ghz = 2.5,
                                     .memory_rate = 1e6};
    const auto plan_of = [](Index m, Index n, Index k, const detail::DeviceInfo& device, const Scratch& scratch = {}) {
        return split_plan<double, SplitDouble>(m, n, k, device, scratch);
    };
    for (const auto& [m, n, k] :
         {Sides{4096, 4096, 4096}, {16384, 16384, 16384}, {100'000, 5000, 4001}, {4096, 4096, 300'000}}) {
        const Plan plan = plan_of(m, n, k, hopper);
        INFO(plan);
        CHECK(plan.engine == Engine::warpgroup_mma);
        CHECK(says(plan, "14 moduli"));
        CHECK(static_cast<Index>(plan.scratch_bytes) <= std::min(16 * (m * k + k * n + m * n), Index{8} << 30));
    }
    CHECK(says(plan_of(1024, 1024, 1024, hopper), "too small or too thin"));
    // This one loses on an H200 too, whose faster memory hardly shortens the passes.
    detail::DeviceInfo h200 = hopper;
    h200.memory_rate = 4.8e6;
    CHECK(says(plan_of(2100, 2300, 2500, h200), "too small or too thin"));
    CHECK(says(plan_of(4096, 4096, 4096, h200), "14 moduli"));
    CHECK(says(plan_of(16384, 16384, 256, hopper), "too small or too thin"));
    CHECK(says(plan_of(1024, 1024, 1024, geforce), "multiplies int8 residues"));
    CHECK(says(plan_of(8192, 8, 8192, geforce), "too small or too thin"));
    // The memory would allow a longer K, but the sums of residues could then overflow int32.
    CHECK(says(plan_of(256, 256, 300'000, geforce), "5 panels of up to 256 x 256 x 60032", 1));
    CHECK(says(plan_of(4096, 4096, 4096, {.capability = 75, .built_for = 75}), "tensor cores"));

    TargetMatrix<char> memory(1, 16);  // never touched
    const Plan smaller = plan_of(16384, 16384, 16384, hopper, {memory.data(), std::size_t{3} << 30U});
    CHECK(says(smaller, "panels of up to", 1));
    CHECK(smaller.scratch_bytes <= std::size_t{3} << 30U);
    CHECK(says(plan_of(4096, 4096, 4096, hopper, {memory.data(), 1 << 20}), "panels would be too small"));
    CHECK(says(plan_of(4096, 4096, 4096, hopper, {memory.data(), 64}), "only 64 can be had"));
}

#ifdef __CUDACC__
ENGINE_CASE(WarpMma, "heavy: SplitDouble takes a K beyond 2^17, in parts") {
    // Equal values have equal residues, so the sums grow in step with K.
    const Values constant = [](Index x, Index) { return static_cast<double>(x + 1) / 7; };
    CHECK(product_of<WarpMma>(constant, turned(constant), {4, 4, 300'001}).moduli == 15);
    CHECK(product_of<WarpMma>(uniform(2), uniform(3), {4, 4, 140'000}).moduli == 15);
}

ENGINE_CASE(WarpgroupMma,
            "heavy: SplitDouble takes the fewest moduli for a large product, and is as accurate as a plain sum") {
    constexpr Index side = 1600;
    constexpr Index k = 1100;
    const auto check = [&](const auto& a, const auto& b, auto c, int moduli, double terms) {
        WatchedScratch scratch(Index{200} << 20);
        Run<SplitDouble, WarpgroupMma>{}(a, b, c, {.scratch = scratch.lent()});
        CHECK(scratch.moduli() == moduli);
        const Errors corner = errors_of(a.block(side - 40, 0, 40, k), b.block(0, side - 40, k, 40),
                                        c.block(side - 40, side - 40, 40, 40));
        CHECK(corner.in_norm < 0.3 * std::sqrt(terms));
    };
    const auto a = generated<double>(side, k, uniform(1));
    const auto b = generated<double>(k, side, uniform(2));
    check(a.view(), b.view(), TargetMatrix<double>(side, side), 14, k);
    const auto z = generated<Pair>(
        k, side, [re = uniform(3), im = uniform(4)](Index i, Index j) { return Pair(re(i, j), im(i, j)); });
    check(adjoint(z.block(0, 0, k, side)), z.view(), TargetMatrix<Pair>(side, side), 15, 2 * k);
}

ENGINE_CASE(WarpMma, "a graph with SplitDouble decides anew at each launch whether to fall back") {
    const Index side = is_target_fast() ? 600 : 100;
    auto a = filled<double>(side, side, 1);
    const auto b = filled<double>(side, side, 0.5);
    TargetMatrix<double> c(side, side);
    bench::Stopwatch watch;
    watch.capture([&] { multiply<SplitDouble, WarpMma>(a, b, c, {.stream = watch.stream()}); });
    for (const double value : {3.0, double{INFINITY}, 0x1p-1000, 5.0}) {
        copy(filled<double>(side, side, value), a);
        detail::check_cuda(cudaDeviceSynchronize(), "filling A");
        static_cast<void>(watch.seconds_for([&] { watch.replay(); }));
        CHECK(all_equal(c, value * side / 2));
    }
}
#else
TEST_CASE("SplitDouble takes complex numbers on sm_80, where a thread converts its values in two halves") {
    using Chosen = detail::Choices<SplitDouble, WarpMma, Tile<32, 32, 32>>;
    // Up to 16 moduli, an integer has two words. Beyond that it has three.
    for (const auto& [range, moduli] : {std::pair{0, 16}, {6, 18}}) {
        const auto graded = [](unsigned seed, int exponent) {
            return [=](Index x, Index k) {
                return Pair(normal(seed)(x, k), normal(seed + 1)(x, k)) * std::exp2(k % 2 == 0 ? exponent : -exponent);
            };
        };
        const auto a = generated<Pair>(3, 21, graded(1, range));
        const auto b = generated<Pair>(2, 21, graded(3, -range));
        auto c = filled<Pair>(3, 2, NAN);
        WatchedScratch scratch(1 << 17);
        detail::multiply_on<Chosen>(detail::EmulatorExecutor<80>{}, a.view(), transposed(b), c.view(),
                                    {.scratch = scratch.lent()}, detail::NoEpilogue{});
        CHECK(scratch.moduli() == moduli);
        CHECK(errors_of(a, transposed(b), c).worst <= 21 + 8);
    }
}

TEST_CASE("the analyser follows SplitDouble, which reads a row-major B and writes C in whole sectors") {
    HostMatrix<double> c(32, 32);
    const Analysis analysis =
        analyze<SplitDouble, WarpgroupMma>(filled<double>(32, 128, 1), filled<double>(128, 32, 2), c);
    CHECK(all_equal(c, 256));
    int seen = 0;
    for (const auto& access : analysis.accesses) {
        if (access.matrix != "B" && access.matrix != "C") continue;
        ++seen;
        CHECK(access.cost == access.fewest);
    }
    CHECK(seen >= 2);
}
#endif

static_assert(tile_info<Tile<128, 256, 128>, double, SplitDouble>.engine == Engine::warpgroup_mma);
static_assert(!tile_info<Tile<128, 128, 16>, double, SplitDouble>.is_legal);
static_assert(tile_info<Tile<128, 128, 8>, float, SplitDouble>.is_legal);
