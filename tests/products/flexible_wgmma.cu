// The wgmma kernels whose tile is a run-time value, in more ways than the planner would pick for small products.
#include "../support/epilogues.hpp"
#include "../support/exact.hpp"
#include "../support/wgmma_variants.hpp"

namespace {

/// Lines start at vectors, whatever their length.
template <class T, class Layout>
Placement aligned_lines(Index rows, Index cols) {
    const Index length = detail::along_line<Layout>(rows, cols);
    return {.gap = detail::round_up<Index>(length, 16 / sizeof(T)) - length};
}

template <class T, class LayoutA, class LayoutB, class Output>
void check(const WgmmaVariant& variant, Case test) {
    INFO(variant.rows, " x ", variant.width, " swaps ", variant.swaps, " parts ", variant.parts);
    test.a = aligned_lines<T, LayoutA>(test.m, test.k);
    test.b = aligned_lines<T, LayoutB>(test.k, test.n);
    check_exact<T, LayoutA, LayoutB, RowMajor, Output>(test, variant);
}

/// Two tiles and a bit along the width, and a bit more than one across it.
Case around(const WgmmaVariant& variant, Index k) {
    const Index along = 2 * variant.width + 8;
    const Index across = variant.rows + 24;
    return {variant.swaps ? along - 3 : across - 3, variant.swaps ? across : along, k};
}

template <class T, class LayoutA, class LayoutB, class Output>
void check_random(unsigned seed, int count) {
    using detail::is_row_major;
    std::mt19937 generator(seed);
    const auto pick = [&](int end) { return static_cast<int>(generator() % end); };
    const detail::InputKind input{.size = sizeof(T),
                                  .a_k_major = is_row_major<LayoutA>,
                                  .b_k_major = !is_row_major<LayoutB>,
                                  .is_float = !std::is_integral_v<T>};
    while (count > 0) {
        const detail::Sm90Config config = detail::Sm90Family::flexible_config(input, pick(4) == 0);
        const WgmmaVariant variant{64 + 64 * pick(3), 8 + 8 * pick(32), pick(2) == 0, 2 + pick(3),
                                   1 << pick(3),      1 << pick(3),     1 + pick(2),  pick(3) != 0};
        const detail::Sm90Memory memory(config, variant.rows, variant.width);
        if (variant.rows < config.least_rows || variant.rows > config.most_rows ||
            variant.cluster_m * variant.cluster_n * variant.parts > detail::most_cluster_blocks ||
            !config.has_width(variant.width, variant.swaps) ||
            memory.reduction_bytes(variant.width, variant.parts) > variant.stages * memory.stage_bytes)
            continue;
        const Case test = random_case(generator, on_gpu ? 500 : 150);
        if (test.m * test.n * test.entries == 0) continue;
        check<T, LayoutA, LayoutB, Output>(variant, test);
        --count;
    }
}

}  // namespace

ENGINE_CASE(WarpgroupMma, "every width, either way round") {
    for (int width = 8; width <= 256; width += width == 8 ? 8 : 16) {
        for (const bool swaps : {false, true}) {
            const WgmmaVariant variant{width > 192 ? 128 : 64, width, swaps};
            if (on_gpu || width <= 16 || swaps == (width % 32 == 0))
                check<Bf16, RowMajor, ColMajor, Bf16>(variant, around(variant, 16));
        }
    }
}

ENGINE_CASE(WarpgroupMma, "parts of K that meet in a cluster") {
    for (const WgmmaVariant& variant : {WgmmaVariant{.rows = 64, .width = 8, .swaps = true, .stages = 4, .parts = 8},
                                        {.rows = 192, .width = 48, .parts = 3},
                                        {.rows = 128, .width = 16, .swaps = true, .cluster_n = 2, .parts = 4},
                                        {.rows = 128, .width = 208, .parts = 2}}) {
        Case test{variant.swaps ? variant.width - 1 : 70, variant.swaps ? 136 : variant.width, variant.parts * 64 - 9};
        check<Bf16, RowMajor, ColMajor, Bf16>(variant, test);
        // The last part is shorter than the others.
        test.k = (2 * variant.parts - 1) * 64;
        test.beta = 2;
        check<Bf16, RowMajor, ColMajor, Bf16>(variant, test);
    }
}

ENGINE_CASE(WarpgroupMma, "four blocks that share an input") {
    for (const WgmmaVariant& variant : {WgmmaVariant{.rows = 64, .width = 32, .cluster_m = 4, .cluster_n = 2},
                                        {.rows = 64, .width = 16, .swaps = true, .cluster_m = 4},
                                        {.rows = 64, .width = 64, .swaps = true, .cluster_n = 4, .parts = 2}}) {
        const Case test{variant.swaps ? 59 : 203, variant.swaps ? 216 : 56, 100};
        check<Bf16, RowMajor, ColMajor, Bf16>(variant, test);
        if (variant.width > 16) check<Half, RowMajor, RowMajor, float>(variant, test);
    }
}

ENGINE_CASE(WarpgroupMma, "a block with one small tile stores it from registers") {
    for (WgmmaVariant variant : {WgmmaVariant{.rows = 64, .width = 64},
                                 {.rows = 64, .width = 64, .swaps = true},
                                 {.rows = 64, .width = 32, .parts = 2, .reduces_in_cluster = false},
                                 {.rows = 128, .width = 16, .swaps = true}}) {
        variant.sms = 132;
        for (const Index n : {72, 61}) {
            check<Bf16, RowMajor, ColMajor, Bf16>(variant, {.m = 67, .n = n, .k = 72, .alpha = 2});
            if (variant.swaps) check<std::int8_t, RowMajor, RowMajor, int>(variant, {67, n, 72});
        }
    }
}

ENGINE_CASE(WarpgroupMma, "an unaligned 16-bit C is written whole, wherever its rows start and end in a pair") {
    for (const Index n : {81, 82, 145}) {
        for (const Placement c : {Placement{0, 2}, {0, 1}, {1, 2}, {1, 1}})
            check<Bf16, RowMajor, ColMajor, Bf16>({.rows = 64, .width = 80}, {.m = 19, .n = n, .k = 8, .c = c});
    }
}

ENGINE_CASE(WarpgroupMma, "a block stores each tile during the next, however few or many steps that has") {
    for (const Index k : {8, 192, 640}) {
        for (const int beta : {0, -1}) {
            check<Bf16, RowMajor, ColMajor, Bf16>({.rows = 128, .width = 256, .stages = 4, .sms = 1},
                                                  {.m = 136, .n = 256, .k = k, .alpha = 1 - beta, .beta = beta});
        }
    }
}

ENGINE_CASE(WarpgroupMma, "a remainder in either direction gets a launch of its own") {
    for (const bool swaps : {false, true}) {
        for (const auto& body : {detail::Region{{0, 64}, {0, 104}}, detail::Region{{0, 88}, {0, 64}}}) {
            check<Bf16, RowMajor, ColMajor, Bf16>({.rows = 64, .width = 32, .swaps = swaps, .parts = 2, .body = body},
                                                  {.m = 88, .n = 104, .k = 130, .beta = 1});
        }
    }
}

ENGINE_CASE(WarpgroupMma, "random ways to run random products") {
    const int count = random_cases(150, 5);
    check_random<Bf16, RowMajor, ColMajor, Bf16>(1, count);
    check_random<Half, RowMajor, RowMajor, float>(2, count);
    check_random<E4m3, RowMajor, ColMajor, E4m3>(3, count);
    check_random<std::int8_t, RowMajor, RowMajor, int>(4, count);
}

ENGINE_CASE(WarpgroupMma, "an epilogue gets the user's row and column, either way round") {
    for (const bool swaps : {false, true}) {
        for (const int parts : {1, 2}) {
            TargetMatrix<float> c(88, 104);
            WgmmaVariant{.rows = 64, .width = 48, .swaps = swaps, .parts = parts}(
                filled<Half>(88, 72, 1).view(), filled<Half, ColMajor>(72, 104, 1).view(), c.view(), {}, Coordinates{});
            CHECK(count_wrong(c, [](Index i, Index j) { return i * 1000 + j + 72; }) == 0);
        }
    }
}
