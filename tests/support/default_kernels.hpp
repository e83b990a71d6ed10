// Small problems never get the large tiles from the planner, so this runs each default kernel itself.
#pragma once

#include "exact.hpp"

/// Runs the default kernel at `index`, or `multiply` if the operands are not aligned for it.
template <class Exec, class Chosen>
struct RunDefaultKernel {
    Exec exec;
    std::size_t index;
    bool* ran;

    template <class A, class B, class C>
    static auto problem(const A& a, const B& b, const C& c, const detail::OptionsFor<A>& options) {
        return detail::checked_problem<Exec>(a, b, c, options, detail::NoEpilogue{});
    }

    template <class A, class B, class C>
    static constexpr auto list = detail::shortlist<Chosen, decltype(problem(A{}, B{}, C{}, {})), false>();

    template <class A, class B, class C>
    void operator()(const A& a, const B& b, const C& c, const detail::OptionsFor<A>& options) const {
        const auto whole = problem(a, b, c, options);
        const detail::KernelInfo& kernel = list<A, B, C>.candidates.at(index).kernel;
        const detail::Workload work = detail::workload_of(whole);
        const detail::Obstacle obstacle = detail::obstacle_to(kernel, work, exec.device());
        *ran = *ran || obstacle != detail::Obstacle::alignment;  // with any other, it never can on this GPU
        if (obstacle == detail::Obstacle::none) {
            const auto scratch = exec.borrow(detail::scratch_bytes_for(kernel, work));
            list<A, B, C>.visit(index, [&]<class Kernel>() {
                detail::launch<Kernel>(exec, exec.device(), whole, detail::whole_of(work), scratch.data());
            });
            return;
        }
        detail::solve<Chosen, false>(exec, whole);
    }
};

template <class T, class LayoutA, class LayoutB, class Output = T, class Chosen = detail::Choices<>,
          class Exec = Executor>
void check_default_kernels(Exec exec = executor()) {
    using Runner = RunDefaultKernel<Exec, Chosen>;
    const auto& list = Runner::template list<MatrixView<T, LayoutA, Target>, MatrixView<T, LayoutB, Target>,
                                             MatrixView<Output, RowMajor, Target>>;
    for (std::size_t index = 0; index < list.candidates.size(); ++index) {
        const detail::KernelInfo& kernel = list.candidates[index].kernel;
        const TileShape tile = kernel.tile;
        INFO("kernel ", index, ", ", tile);
        bool ran = false;
        std::vector<Case> cases = cases_around(tile.m, tile.n, tile.k);
        // Each warp-wide instruction costs the emulator 64 changes of fiber, so there it gets two blocks.
        if (!on_gpu && kernel.capability > 0) cases = {{tile.m + 16, tile.n, tile.stages * tile.k + 16}, {7, 9, 11}};
        for (const Case& test : cases) {
            check_exact<T, LayoutA, LayoutB, RowMajor, Output>(test, Runner{exec, index, &ran});
        }
        CHECK(ran);
    }
}

/// Every default kernel of a pair of layouts, and seeded random calls through the planner.
template <class T, class LayoutA, class LayoutB, class Output, class... Choices>
void check_layouts(unsigned seed) {
    check_default_kernels<T, LayoutA, LayoutB, Output, detail::Choices<Choices...>>();
    std::mt19937 generator(seed);
    // The second is the first as the transposed product, so the two share their kernels.
    using detail::OtherLayout;
    for (int i = 0; i < random_cases(25, 3); ++i) {
        check_exact<T, LayoutA, LayoutB, RowMajor, Output>(random_case(generator, on_gpu ? 300 : 100),
                                                           Run<Choices...>{});
        check_exact<T, OtherLayout<LayoutB>, OtherLayout<LayoutA>, ColMajor, Output>(
            random_case(generator, on_gpu ? 300 : 100), Run<Choices...>{});
    }
}

template <class T, class Output = T, class... Choices>
void check_row_major(unsigned seed) {
    check_layouts<T, RowMajor, RowMajor, Output, Choices...>(seed);
    // C is a 128 x 79 block of an aligned 128 x 128 matrix.
    check_exact<T, RowMajor, RowMajor, RowMajor, Output>({.m = 128, .n = 79, .k = 32, .c = {0, 49}}, Run<Choices...>{});
    // 35 x 79 x 19 with guard cells all round C.
    check_exact<T, RowMajor, RowMajor, RowMajor, Output>({.m = 35, .n = 79, .k = 19, .c = {200, 21}},
                                                         Run<Choices...>{});
}

template <class T, class Output = T, class... Choices>
void check_type(unsigned seed) {
    check_row_major<T, Output, Choices...>(4 * seed);
    check_layouts<T, RowMajor, ColMajor, Output, Choices...>(4 * seed + 1);
    check_layouts<T, ColMajor, RowMajor, Output, Choices...>(4 * seed + 2);
    check_layouts<T, ColMajor, ColMajor, Output, Choices...>(4 * seed + 3);
}
