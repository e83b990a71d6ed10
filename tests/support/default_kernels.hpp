// Small problems never get the large tiles from the planner, so this runs each default kernel itself.
#pragma once

#include "../../bench/ways.hpp"
#include "exact.hpp"

std::vector<Case> cases_for(const detail::KernelInfo& kernel, bool are_many);

/// Runs the default kernel at `index`, in the way that `variant` picks of those it has, or else `multiply`.
template <class Exec, class Chosen>
struct RunDefaultKernel {
    Exec exec;
    std::size_t index;
    unsigned variant;
    bool* ran;

    template <class A, class B, class C>
    using ProblemOf = decltype(detail::checked_problem<Exec>(A{}, B{}, C{}, {}, detail::NoEpilogue{}));

    template <class A, class B, class C>
    static constexpr auto list = detail::shortlist_for<Chosen, ProblemOf<A, B, C>, false>;

    template <class A, class B, class C>
    void operator()(const A& a, const B& b, const C& c, const detail::OptionsFor<A>& options) const {
        const auto problem = detail::checked_problem<Exec>(a, b, c, options, detail::NoEpilogue{});
        const detail::Candidate& candidate = list<A, B, C>.candidates.at(index);
        const detail::Workload work = detail::workload_of(problem);
        const detail::Obstacle obstacle = detail::obstacle_to(candidate.kernel, work, exec.device());
        const std::vector<detail::Schedule> ways = bench::ways_to_run(candidate, index, work, exec.device());
        // With any other obstacle, it never can run on this GPU.
        *ran = *ran || !ways.empty() || obstacle < detail::Obstacle::size;
        if (ways.empty()) return detail::solve<Chosen, false>(exec, problem);
        const detail::Schedule& schedule = ways[variant % ways.size()];
        const auto scratch = exec.borrow(schedule.scratch_bytes);
        detail::Launcher(exec, exec.device(), work, scratch.data())
            .template run<std::remove_const_t<decltype(list<A, B, C>)>, true>(schedule, problem);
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
        INFO("kernel ", index, ", ", kernel.tile);
        bool ran = false;
        std::mt19937 generator(static_cast<unsigned>(index + 2 * sizeof(T)));
        unsigned variant = 0;
        for (const Case& test : cases_for(kernel, on_gpu)) {
            check_exact<T, LayoutA, LayoutB, RowMajor, Output>(test, Runner{exec, index, variant, &ran});
            variant = generator();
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
