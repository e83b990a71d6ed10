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
        if (!detail::fits(kernel, exec.device()) || !detail::has_instructions_for(kernel, exec.device())) {
            *ran = true;  // it never can on this GPU
        } else if (detail::is_aligned_for(kernel, detail::workload_of(whole))) {
            list<A, B, C>.visit(index, [&]<class Kernel>() {
                detail::launch<Kernel>(exec, exec.device(), whole, {{0, whole.m()}, {0, whole.n()}});
            });
            *ran = true;
            return;
        }
        detail::solve<Chosen, false>(exec, whole);
    }
};

template <class T, class LayoutA, class LayoutB, class Output = T, class Chosen = detail::Choices<>, class Exec = Executor>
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
        if (!on_gpu && kernel.engine == Engine::warp_mma) cases = {{tile.m + 16, tile.n, tile.stages * tile.k + 16}, {7, 9, 11}};
        for (const Case& test : cases) {
            check_exact<T, LayoutA, LayoutB, RowMajor, Output>(test, Runner{exec, index, &ran});
        }
        CHECK(ran);
    }
}

/// Every default kernel of a type in every layout, and seeded random calls through the planner.
template <class T, class Output = T, class... Choices>
void check_type(unsigned seed) {
    std::mt19937 generator(seed);
    for_each_layout([&]<class LayoutA, class LayoutB>() {
        check_default_kernels<T, LayoutA, LayoutB, Output, detail::Choices<Choices...>>();
        for (int i = 0; i < (on_gpu ? 25 : 3); ++i) {
            check_exact<T, LayoutA, LayoutB, RowMajor, Output>(random_case(generator, on_gpu ? 300 : 100), Run<Choices...>{});
            check_exact<T, LayoutA, LayoutB, ColMajor, Output>(random_case(generator, on_gpu ? 300 : 100), Run<Choices...>{});
        }
    });
    // C is a 128 x 79 block of an aligned 128 x 128 matrix.
    check_exact<T, RowMajor, RowMajor, RowMajor, Output>({.m = 128, .n = 79, .k = 32, .c = {0, 49}}, Run<Choices...>{});
    // 35 x 79 x 19 with guard cells all round C.
    check_exact<T, RowMajor, RowMajor, RowMajor, Output>({.m = 35, .n = 79, .k = 19, .c = {200, 21}}, Run<Choices...>{});
}
