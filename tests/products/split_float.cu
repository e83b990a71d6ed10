// SplitFloat: its error bound, its fallback to plain float, and the guarantees of `multiply`.
#include <cfloat>

#ifdef __CUDACC__
#include "../../bench/stopwatch.hpp"
#endif
#include "../support/epilogues.hpp"
#include "../support/exact.hpp"
#include "../support/split_plans.hpp"
#include "../support/values.hpp"

namespace {

constexpr Index rows = 40;
constexpr Index cols = 24;
constexpr Index depth = 300;

struct Outcome {
    /// Whether it has the bits of the plain product.
    bool fell_back;
    /// The largest error over abs(A)·abs(B), and the error in norm, both in units of 2^-24.
    double worst;
    double in_norm;
};

/// A is row-major and so is B, so that one input is K-major and the other is not.
template <class Engine>
Outcome outcome_of(const Values& of_a, const Values& of_b, Index k = depth) {
    const auto a = generated<float>(rows, k, of_a);
    const auto b = generated<float>(k, cols, of_b);
    auto c = filled<float>(rows, cols, NAN);
    auto plain = filled<float>(rows, cols, NAN);
    Run<SplitFloat, Engine>{}(a, b, c);
    Run<>{}(a, b, plain);

    const auto left = to_host(a);
    const auto right = to_host(b);
    const auto result = to_host(c);
    double worst = 0;
    double squared_error = 0;
    double squared_size = 0;
    for (Index i = 0; i < rows; ++i) {
        for (Index j = 0; j < cols; ++j) {
            double exact = 0;
            double size = 0;
            for (Index x = 0; x < k; ++x) {
                exact += double{left(i, x)} * right(x, j);
                size += std::fabs(double{left(i, x)} * right(x, j));
            }
            const double error = std::isnan(result(i, j)) ? INFINITY : std::fabs(result(i, j) - exact);
            if (error > 0) worst = std::max(worst, error / size);
            squared_error += error * error;
            squared_size += exact * exact;
        }
    }
    return {same_bits(c, plain), worst * 0x1p24, std::sqrt(squared_error / squared_size) * 0x1p24};
}

template <class Engine>
void check_halves(const Values& of_a, const Values& of_b, Index k = depth) {
    const Outcome outcome = outcome_of<Engine>(of_a, of_b, k);
    CHECK_FALSE(outcome.fell_back);
    // Without the low halves, these errors would be in the thousands.
    CHECK(outcome.worst < 10);
    CHECK(outcome.in_norm < 10);
}

template <class Engine>
void check_ordinary_data() {
    check_halves<Engine>(uniform(1), uniform(2));
    check_halves<Engine>(uniform(3, 0), uniform(4, 0), is_target_fast() ? 5000 : 700);
    check_halves<Engine>(normal(5), normal(6), 7);
    check_halves<Engine>(with(spread(11, 8), 0, 9, 1e-15), spread(13, 8));
    // Each row and column has its own scale, and some are all zeros.
    const auto scale = [](Index x) { return x % 7 == 3 ? 0 : std::ldexp(1.0, static_cast<int>(x * 13 % 80) - 40); };
    check_halves<Engine>([&](Index i, Index k) { return scale(i) * normal(7)(i, k); },
                         [&](Index k, Index j) { return scale(j) * normal(8)(k, j); });
    // A large matrix has a few tiny values. Half of A is zeros, as after a ReLU.
    const Values rectified = [](Index i, Index k) { return std::max(normal(9)(i, k), 0.0); };
    check_halves<Engine>(with(rectified, 3, 200, 1e-20), with(normal(10), 5, 7, 1e-42));
}

/// Tensor cores truncate each term at the last bit of the largest. Here all but one term are just under a power of two
/// near that bit, which is the worst case.
template <class Engine>
void check_truncation() {
    const auto terms = [](unsigned seed) {
        return [=](Index x, Index at) {
            const double wobble = 0x1p-10 * uniform(seed, 0)(x, at);
            return at == 0 ? 1 + wobble : std::ldexp(1 - wobble, -11 - static_cast<int>(x % 3));
        };
    };
    for (const Index k : {8, 16, 17, 32, 64}) {
        const Outcome outcome = outcome_of<Engine>(terms(1), [&](Index at, Index x) { return terms(2)(x, at); }, k);
        INFO("K is ", k);
        CHECK_FALSE(outcome.fell_back);
        CHECK(outcome.worst <= static_cast<double>(k + 16));
    }
}

template <class... Choices>
Plan plan_of(Index m, Index n, Index k, const detail::DeviceInfo& device, const Scratch& scratch = {}) {
    return split_plan<float, SplitFloat, Choices...>(m, n, k, device, scratch);
}

/// The target, with only so much memory to spare.
struct CrowdedGpu : Executor {
    Index free_bytes = 0;
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    [[nodiscard]] auto borrow(Index bytes) const { return Executor::borrow(bytes <= free_bytes ? bytes : 0); }
};

bool is_plain_because(const Plan& plan, const char* reason) {
    return plan.engine == Engine::cuda_cores && says(plan, reason);
}

template <class LayoutA, class LayoutB, class LayoutC, class... Choices>
void check_shapes(unsigned seed) {
    const auto check = [](const Case& test) {
        check_exact<float, LayoutA, LayoutB, LayoutC>(test, Run<SplitFloat, Choices...>{});
    };
    check({.m = 133, .n = 70, .k = 45, .a = {1, 3}, .b = {2, 1}, .c = {1, 2}, .alpha = 2, .beta = -1});
    check({.m = 5, .n = 9, .k = 600, .a = {0, 0, 3}, .b = {0, 0, repeated}, .entries = 3});
    check({.m = 8, .n = 8, .k = 0, .beta = 2});
    std::mt19937 generator(seed);
    for (int i = 0; i < random_cases(40, 2); ++i) check(random_case(generator, is_target_fast() ? 400 : 100));
}

}  // namespace

ENGINE_CASE(WarpgroupMma, "SplitFloat splits ordinary data accurately on WarpgroupMma") {
    check_ordinary_data<WarpgroupMma>();
}
ENGINE_CASE(WarpMma, "SplitFloat splits ordinary data accurately on WarpMma") { check_ordinary_data<WarpMma>(); }

ENGINE_CASE(WarpgroupMma, "SplitFloat keeps its error bound although WarpgroupMma truncates") {
    check_truncation<WarpgroupMma>();
}
ENGINE_CASE(WarpMma, "SplitFloat keeps its error bound although WarpMma truncates") { check_truncation<WarpMma>(); }

ENGINE_CASE(WarpgroupMma, "SplitFloat takes any shape, layout and stride on WarpgroupMma") {
    check_shapes<RowMajor, RowMajor, RowMajor, WarpgroupMma>(1);
    check_shapes<ColMajor, ColMajor, RowMajor, WarpgroupMma>(2);
    check_shapes<ColMajor, ColMajor, ColMajor, Tile<32, 256, 16, Stages<1>, Cluster<1, 2>, SplitK<2>>>(3);
}

ENGINE_CASE(WarpMma, "SplitFloat takes any shape, layout and stride on WarpMma") {
    check_shapes<RowMajor, RowMajor, RowMajor, WarpMma>(4);
    check_shapes<RowMajor, RowMajor, ColMajor, Tile<32, 48, 16>>(5);
}

ENGINE_CASE(WarpMma, "SplitFloat falls back on values that halves cannot hold") {
    const auto falls_back = [](const Values& a, const Values& b) { return outcome_of<WarpMma>(a, b).fell_back; };
    CHECK(falls_back(with(uniform(1), rows - 1, depth - 1, INFINITY), uniform(2)));
    CHECK(falls_back(uniform(1), with(uniform(2), depth - 1, cols - 1, NAN)));
    CHECK(falls_back(with(uniform(1), 0, 0, -FLT_MAX), uniform(2)));
    // No product overflows, but their sum does.
    CHECK(falls_back(times(uniform(1, 0), 1e19), times(uniform(2, 0), 1e19)));
    // A row of subnormals, and results that are nearly so.
    CHECK(
        falls_back([](Index i, Index k) { return uniform(1)(i, k) * (i == 33 ? 1e-40 : 1); }, times(uniform(2), 1e20)));
    CHECK(falls_back(times(uniform(1), 1e-18), times(uniform(2), 1e-18)));
    // An infinity times zero must give NaN.
    CHECK(falls_back(times(uniform(1), 0), with(uniform(2), 9, 9, INFINITY)));
}

ENGINE_CASE(WarpMma, "SplitFloat keeps its error bound where only a row's small values meet non-zeros") {
    for (const Index k : {Index{2}, depth}) {
        for (const double small : {1e-30, 0x1p55, 0x1p60, 0x1p66, 0x1p72, 0x1p80}) {
            const Values wide = [=](Index x, Index at) { return at == 0 ? 1e30 : small * uniform(1, 0.5)(x, at); };
            const Values blind = [](Index x, Index at) { return at == 0 ? 0 : uniform(2, 0.5)(x, at); };
            INFO("K is ", k, ", and the small values about ", small);
            CHECK(outcome_of<WarpMma>(wide, turned(blind), k).worst <= static_cast<double>(k + 16));
            if (k == 2) CHECK(outcome_of<WarpMma>(blind, turned(wide), k).worst <= static_cast<double>(k + 16));
        }
    }
}

ENGINE_CASE(WarpMma, "SplitFloat calls an epilogue once for each element, whichever product runs") {
    for (const double first : {1.0, 0x1p127}) {
        TargetMatrix<int> calls(rows, cols);
        auto c = filled<float>(rows, cols, 5);
        const auto a = generated<float>(rows, 64, [=](Index, Index k) { return k == 0 ? first : 1; });
        const auto b = generated<float>(64, cols, [](Index k, Index) { return k == 0 ? 0 : 1; });
        TargetMatrix<char> memory(1, 16'500);  // for two panels
        Run<SplitFloat, Tile<32, 32, 16, SplitK<2>>>{}(
            a, b, c, {.alpha = 2, .beta = 3, .scratch = {memory.data(), 16'500}}, CountCalls{calls.data(), cols});
        CHECK(all_equal(calls, 1));
        CHECK(all_equal(c, -(2 * 63 + 15)));
    }
}

ENGINE_CASE(WarpgroupMma, "SplitFloat's panels give an epilogue the coordinates and the matrix of the whole") {
    // Two entries of 70 x 72. One row of the second is out of range, so only its panels fall back.
    const Values by_row = [](Index i, Index k) { return k == 0 ? 0 : static_cast<double>(i); };
    const auto a = generated<float>(140, 32, with(by_row, 139, 0, 0x1p127));
    const auto b = generated<float>(32, 72, [](Index k, Index j) { return k == 0 ? 0 : j; });
    const auto added = generated<float>(140, 72, [](Index i, Index j) { return i - 3 * j; });
    auto c = filled<float>(140, 72, NAN);
    auto memory = filled<std::int8_t>(1, 12'016, -1);
    Run<SplitFloat, WarpgroupMma, Tile<64, 64, 16>>{}(
        batched(a.block(0, 0, 70, 32), 2, 70 * 32), batched(b, 2, 0), batched(c.block(0, 0, 70, 72), 2, 70 * 72),
        {.scratch = {memory.data(), 12'000}}, residual(batched(added.block(0, 0, 70, 72), 2, 70 * 72)));
    CHECK(count_wrong(c, [](Index i, Index j) { return 31 * i * j + i - 3 * j; }) == 0);
    CHECK(all_equal(memory.block(0, 12'000, 1, 16), -1));
}

ENGINE_CASE(WarpMma, "SplitFloat stays within the scratch memory that it is lent, whatever that held") {
    const auto a = generated<float>(rows, depth, uniform(1));
    const auto b = generated<float>(depth, cols, uniform(2));
    auto first = filled<float>(rows, cols, 5);
    auto second = first;
    const auto bytes = plan_of<WarpMma>(rows, cols, depth, target_device()).scratch_bytes;
    auto memory = filled<std::int8_t>(1, static_cast<Index>(bytes) + 16, -1);
    CHECK_THROWS_WITH_AS((Run<SplitFloat, WarpMma>{}(a, b, first, {.scratch = {memory.data(), 1000}})),
                         doctest::Contains("only 1000 can be had"), Error);
    CHECK(all_equal(first, 5));
    Run<SplitFloat, WarpMma>{}(a, b, first, {.scratch = {memory.data(), bytes}});
    Run<SplitFloat, WarpMma>{}(a, b, second);
    CHECK(same_bits(first, second));
    CHECK(all_equal(memory.block(0, static_cast<Index>(bytes), 1, 16), -1));
}

ENGINE_CASE(WarpgroupMma, "SplitFloat uses halves only where they pay, and says so") {
    const detail::DeviceInfo hopper = target_device();
    const Plan large = plan_of<>(4096, 4096, 4096, hopper);
    CHECK(large.engine == Engine::warpgroup_mma);
    CHECK(large.scratch_bytes <= (2 * 64 + 1) << 20);
    CHECK(plan_of<>(4096, 4096, 4096, {80, 108, 163 * 1024}).engine == Engine::warp_mma);
    CHECK(is_plain_because(plan_of<>(4096, 4096, 4096, {89, 128, 99 * 1024}), "too slow"));
    CHECK(is_plain_because(plan_of<>(128, 128, 128, hopper), "too small or too thin"));
    CHECK(is_plain_because(plan_of<>(14336, 8, 8192, hopper), "too small or too thin"));
    TargetMatrix<char> little(1, 64);
    CHECK(is_plain_because(plan_of<>(4096, 4096, 4096, hopper, {little.data(), 64}), "only 64 can be had"));
    for (const Plan& huge : {plan_of<>(1 << 20, 1024, 1000, hopper), plan_of<>(50'000, 50'000, 50'000, hopper)}) {
        CHECK(huge.engine == Engine::warpgroup_mma);
        CHECK(says(huge, "panels of up to", 1));
        CHECK(huge.scratch_bytes <= std::size_t{8} << 30U);
    }
}

ENGINE_CASE(WarpMma, "SplitFloat's fallback leaves room in scratch memory for the range check") {
    constexpr std::size_t matrix_bytes = sizeof(float) * 768 * 768;
    TargetMatrix<char> memory(1, 16);  // never touched
    for (std::size_t bytes = 3 * matrix_bytes; bytes <= 8 * matrix_bytes; bytes += matrix_bytes)
        CHECK(plan_of<WarpMma>(768, 768, 768, target_device(), {memory.data(), bytes}).scratch_bytes <= bytes);
}

ENGINE_CASE(WarpMma, "SplitFloat gives each entry of a nested batch its own scales") {
    // Entry (outer, inner) has its own rows of A and C, and its own magnitude. B repeats along inner.
    const auto a =
        generated<float>(6 * 8, 20, [](Index i, Index) { return std::ldexp(1.0, static_cast<int>(i / 8 * 9)); });
    const auto b = generated<float>(2 * 20, 8, [](Index k, Index) { return k < 20 ? 1 : -0x1p-30; });
    TargetMatrix<float> c(6 * 8, 8);
    Run<SplitFloat, WarpMma>{}(batched(batched(a.block(0, 0, 8, 20), 3, 160), 2, 480),
                               batched(batched(b.block(0, 0, 20, 8), 3, 0), 2, 160),
                               batched(batched(c.block(0, 0, 8, 8), 3, 64), 2, 192));
    CHECK(count_wrong(c, [](Index i, Index) {
              return std::ldexp(i < 24 ? 20 : -20 * 0x1p-30, static_cast<int>(i / 8 * 9));
          }) == 0);
}

#ifdef __CUDACC__
ENGINE_CASE(WarpMma, "a graph with SplitFloat decides anew at each launch whether to fall back") {
    constexpr Index side = 1024;
    auto a = filled<float>(side, side, 1);
    const auto b = filled<float>(side, side, 0.5);
    TargetMatrix<float> c(side, side);
    bench::Stopwatch watch;
    watch.capture([&] { multiply<SplitFloat>(a, b, c, {.stream = watch.stream()}); });
    for (const double value : {3.0, double{INFINITY}, 0x1p-120, 5.0}) {
        copy(filled<float>(side, side, value), a);
        detail::check_cuda(cudaDeviceSynchronize(), "filling A");
        static_cast<void>(watch.seconds_for([&] { watch.replay(); }));
        CHECK(all_equal(c, value * side / 2));
    }
}
#endif

KERNEL_CASE("SplitFloat gives the plain product where it does not pay, or has no memory") {
    const Index side = is_target_fast() ? 1024 : 33;
    const auto a =
        generated<float>(side, side, [](Index i, Index j) { return std::sin(static_cast<double>(i * 7 + j)); });
    TargetMatrix<float> plain(side, side);
    TargetMatrix<float> c(side, side);
    detail::multiply_on<detail::Choices<>>(FullGpu{executor()}, a.view(), a.view(), plain.view(), {},
                                           detail::NoEpilogue{});
    detail::multiply_on<detail::Choices<SplitFloat>>(CrowdedGpu{executor()}, a.view(), a.view(), c.view(), {},
                                                     detail::NoEpilogue{});
    CHECK(same_bits(c, plain));
}

ENGINE_CASE(WarpMma, "a split mode takes smaller panels on a GPU that is nearly full, and throws if none fit") {
    const auto a = filled<float>(70, 70, 3);
    auto c = filled<float>(70, 70, 5);
    const auto multiply_with = [&](Index free_bytes) {
        detail::multiply_on<detail::Choices<SplitFloat, WarpMma>>(CrowdedGpu{executor(), free_bytes}, a.view(),
                                                                  a.view(), c.view(), {}, detail::NoEpilogue{});
    };
    CHECK_THROWS_WITH_AS(multiply_with(1000), doctest::Contains("the GPU is full"), Error);
    CHECK(all_equal(c, 5));
    multiply_with(30'000);
    CHECK(all_equal(c, 630));
}

static_assert(tile_info<Tile<128, 128, 32>, float, SplitFloat>.engine == Engine::warpgroup_mma);
static_assert(tile_info<Tile<128, 128, 32>, float, SplitFloat>.tile.k == 32);
static_assert(!tile_info<Tile<128, 256, 32>, float, SplitFloat, WarpgroupMma>.is_legal);
static_assert(std::string_view(tile_info<Tile<64, 64, 144>, float, SplitFloat, WarpgroupMma>.reason).ends_with("128"));
static_assert(!tile_info<Tile<128, 128, 8>, float, SplitFloat>.is_legal);
static_assert(tile_info<Tile<128, 128, 8>, double, SplitFloat>.is_legal);
