// Products with four-bit weights. The inputs are small integers and dyadic scales, so every result is exact.
#include "../support/quantized.hpp"

#ifdef __CUDACC__
#include "../support/gpu_runtime.hpp"
#endif

namespace {

using doctest::Contains;

template <class X, class W, class Y>
Plan explain_quantized(const X& x, const W& w, Y& y, const Options<float>& options) {
    if constexpr (on_gpu) return explain(x, w, y, options);
    else return explain<Emulated>(x, w, y, options);
}

/// Runs every `stride`-th of the planner's candidates, on a GPU with so few SMs that blocks take several tiles.
template <class Engine, class X, class T>
void check_variants(const X& x, const KnownWeights<T>& w, const HostMatrix<float>& expected, std::size_t stride) {
    using Chosen = std::conditional_t<on_gpu, detail::Choices<Engine>, detail::Choices<Emulated, Engine>>;
    const LesserGpu gpu{executor()};
    const auto old = filled<float>(expected.rows(), expected.cols(), NAN);
    auto y = old;
    const auto problem =
        detail::checked_quantized_problem<Executor::Side, Chosen>(x, w.packed, y.view(), {}, detail::NoEpilogue{});
    const auto product = detail::quantized_product<Chosen>(gpu, problem, {});
    const auto variants = detail::QuantizedPlanner(product.work(), target_device()).candidates();
    REQUIRE(!variants.empty());
    for (std::size_t i = 0; i < variants.size(); i += stride) {
        const auto& variant = variants[i];
        INFO("width ", variant.width, ", bands ", variant.bands, ", parts ", variant.parts, ", sharers ",
             variant.sharers);
        y = old;
        REQUIRE(product.try_to_run(product.work(), variant));
        CHECK(count_wrong(y, [&](Index row, Index col) { return expected(row, col); }) == 0);
    }
}

template <class Engine, class T>
void check_formats() {
    const Index k = is_target_fast() ? 544 : 352;
    for (const Format format : all_formats) {
        for (const Index group : {32, 64, 128}) {
            if (group < 128 && format != Format::gptq) continue;
            const KnownWeights<T> w(format, k, is_target_fast() ? 139 : 43, group);
            for (const Index tokens : {1, 16, 30, 48, 64, 96, 130, 300}) {
                if (!is_target_fast() && tokens > 1) continue;
                INFO("format ", static_cast<int>(format), ", group ", group, ", ", tokens, " tokens");
                const auto x = integers<T>(tokens, k, -3, 3, 1);
                auto y = filled<float>(tokens, w.packed.cols(), NAN);
                Run<Engine>{}(x, w.packed, y);
                const auto expected = exact_product(x, w);
                CHECK(count_wrong(y, [&](Index i, Index j) { return expected(i, j); }) == 0);
            }
        }
    }
}

template <class Engine>
void check_engine() {
    SUBCASE("formats") { check_formats<Engine, Bf16>(); }
    SUBCASE("decoding") { check_decoding<Engine, Bf16>(); }
    SUBCASE("variants") {
        if (std::is_same_v<Engine, CudaCores>) return;
        const KnownWeights<Bf16> w(Format::gptq, is_target_fast() ? 1000 : 328, is_target_fast() ? 270 : 140);
        for (const Index tokens : {13, on_gpu ? 270 : 230}) {
            const auto x = integers<Bf16>(tokens, w.packed.rows(), -3, 3, 2);
            const std::size_t emulated_stride = tokens < 16 ? 5 : 29;
            check_variants<Engine>(x, w, exact_product(x, w), on_gpu ? 1 : emulated_stride);
        }
    }
    SUBCASE("alpha, beta, an unaligned x and a part of y") {
        const KnownWeights<Bf16> w(Format::symmetric, 136, 21, 64);
        const auto wider = integers<Bf16>(11, 139, -3, 3, 3);
        const auto x = wider.block(0, 1, 11, 136);
        auto y = filled<float>(13, 24, 4);
        Run<Engine>{}(x, w.packed, y.block(1, 1, 11, 21), {.alpha = 2, .beta = -0.5});
        const auto expected = exact_product(x, w);
        CHECK(count_wrong(y, [&](Index i, Index j) {
                  return i < 1 || i > 11 || j < 1 || j > 21 ? 4 : 2 * expected(i - 1, j - 1) - 2;
              }) == 0);
        y = filled<float>(2, 21, 4);
        Run<Engine>{}(filled<Bf16>(2, 136, NAN), w.packed, y, {.alpha = 0, .beta = 2});
        Run<Engine>{}(TargetMatrix<Bf16>(2, 0), quantize_int4(TargetMatrix<Bf16>(0, 21)), y, {.beta = 2});
        Run<Engine>{}(TargetMatrix<Bf16>(0, 136), w.packed, y.block(0, 0, 0, 21));
        CHECK(all_equal(y, 16));
    }
    SUBCASE("batches") {
        for (const Format format : {Format::gptq, Format::shuffled_gptq}) {
            const KnownWeights<Bf16> w(format, 256, 18, 128, 4);
            const auto x = integers<Bf16>(12, 256, -3, 3, 4);
            auto y = filled<float>(12, 18, NAN);
            const auto nested = [](auto& m) {
                return batched(batched(m.block(0, 0, 3, m.cols()), 2, 3 * m.ld()), 2, 6 * m.ld());
            };
            Run<Engine>{}(nested(x), w.packed, nested(y));
            const auto expected = exact_product(x, w, [](Index i) { return i / 3; });
            CHECK(count_wrong(y, [&](Index i, Index j) { return expected(i, j); }) == 0);
        }
    }
    SUBCASE("groups") {
        // An empty group, one of a single row, and a tail.
        const int scale = on_gpu ? 13 : 1;
        const HostMatrix<int> ends{{9 * scale, 9 * scale, 9 * scale + 1, 29 * scale}};
        const TargetMatrix<int> there(ends.view());
        for (const Format format : {Format::mxfp4, Format::uneven_gptq}) {
            const KnownWeights<Bf16> w(format, 160, on_gpu ? 134 : 70, 64, 4);
            const auto x = integers<Bf16>(32 * scale, 160, -3, 3, 5);
            const auto expected = exact_product(x, w, [&](Index i) {
                const Index group = std::upper_bound(ends.data(), ends.data() + 4, i) - ends.data();
                return group < 4 ? group : -1;
            });
            check_variants<Engine>(grouped(x, there), w, expected, on_gpu ? 1 : 7);
        }
    }
}

}  // namespace

ENGINE_CASE(WarpMma, "BatchInvariant gives a token the same bits however many there are") {
    std::mt19937 generator(1);
    std::normal_distribution<float> normal;
    const auto random = [&](Index rows, Index cols) {
        return generated<Bf16>(rows, cols, [&](Index, Index) { return normal(generator); });
    };
    const auto w = quantize_int4(random(is_target_fast() ? 4096 : 384, is_target_fast() ? 512 : 16));
    const auto x = random(is_target_fast() ? 700 : 20, w.rows());
    const auto check_rows = [&]<class... Choices>() {
        const auto product = [&](Index first, Index count) {
            TargetMatrix<float> y(count, w.cols());
            Run<BatchInvariant, Choices...>{}(x.block(first, 0, count, x.cols()), w, y);
            return y;
        };
        const auto all = product(0, x.rows());
        for (const Index count : {Index{1}, x.rows() / 8})
            CHECK(same_bits(product(5, count), TargetMatrix<float>(all.block(5, 0, count, w.cols()))));
    };
    check_rows.operator()<WarpMma>();
    check_rows.operator()<>();
}

ENGINE_CASE(WarpMma, "four-bit weights make do with the scratch memory that they are lent") {
    const KnownWeights<Bf16> w(Format::shuffled_gptq, 256, 16);
    const auto x = integers<Bf16>(3, 256, -3, 3, 1);
    const auto expected = exact_product(x, w);
    TargetMatrix<char> memory(1, 1536);
    for (const std::size_t bytes : {1536, 1535}) {
        auto y = filled<float>(3, 16, 5);
        const Options<float> options{.scratch = {memory.data(), bytes}};
        const Plan plan = explain_quantized(x, w.packed, y, options);
        CHECK(plan.scratch_bytes == (bytes == 1536 ? 1536 : 0));
        CHECK((plan.engine == Engine::cuda_cores) == (bytes < 1536));
        if (bytes < 1536) {
            CHECK_THROWS_WITH_AS(Run<WarpMma>{}(x, w.packed, y, options), Contains("needs 1536 bytes"), Error);
            CHECK_THROWS_WITH_AS(Run<BatchInvariant>{}(x, w.packed, y, options), Contains("one engine"), Error);
            CHECK(all_equal(y, 5));
        }
        Run<>{}(x, w.packed, y, options);
        CHECK(count_wrong(y, [&](Index i, Index j) { return expected(i, j); }) == 0);
    }
}

TEST_CASE("the planner fills an H200, and gives one token to mma.sync only if it may") {
    const detail::DeviceInfo h200{.memory_rate = 4.8e6, .resident_clusters = {0, 0, 66, 39, 30, 22, 17, 15, 15}};
    detail::QuantizedWork work{.engine = Engine::warpgroup_mma,
                               .tokens = 1,
                               .cols = 4096,
                               .steps = 112,
                               .panel_bytes = 4288,
                               .partials_limit = 1 << 20};
    const auto variant = detail::best_variant(work, h200);
    CHECK(variant.engine == Engine::warpgroup_mma);
    CHECK(64 / variant.bands * variant.parts >= 96);
    work.may_change_engine = true;
    CHECK(detail::best_variant(work, h200).engine == Engine::warp_mma);
}

KERNEL_CASE("a wrong product with four-bit weights throws before it writes") {
    auto w = quantize_int4(TargetMatrix<Bf16>(128, 16));
    auto y = filled<float>(3, 16, 5);
    CHECK_THROWS_WITH_AS(Run<>{}(TargetMatrix<Bf16>(3, 64), w, y), Contains("B has 128 rows"), Error);
    CHECK_THROWS_WITH_AS(Run<>{}(TargetMatrix<Bf16>(2, 128), w, y), Contains("but C is 3 x 16"), Error);
    const MatrixView<float, RowMajor, Target> inside(reinterpret_cast<float*>(w.data() + 1024), 3, 16);
    CHECK_THROWS_WITH_AS(Run<>{}(TargetMatrix<Bf16>(3, 128), w, inside), Contains("shares memory"), Error);
    CHECK(all_equal(y, 5));
}

#ifdef __CUDACC__
KERNEL_CASE("a graph keeps four-bit weights alive, and finds its own scratch memory") {
    KnownWeights<Bf16> w(Format::shuffled_gptq, 2048, 256);
    const auto x = integers<Bf16>(3, 2048, -3, 3, 1);
    const auto expected = exact_product(x, w);
    auto y = filled<float>(3, 256, 0);
    const Stream stream;
    const Graph graph(stream.handle, [&] { multiply(x, w.packed, y, {.beta = 1, .stream = stream.handle}); });
    w.packed = {};
    const Matrix<char> in_its_place(1, 1 << 20);
    graph.launch();
    graph.launch();
    CHECK(count_wrong(y, [&](Index i, Index j) { return 2 * expected(i, j); }) == 0);
}
#endif

ENGINE_CASE(WarpgroupMma, "four-bit weights on wgmma") { check_engine<WarpgroupMma>(); }
ENGINE_CASE(WarpMma, "four-bit weights on mma.sync") { check_engine<WarpMma>(); }
KERNEL_CASE("four-bit weights on CUDA cores") { check_engine<CudaCores>(); }
