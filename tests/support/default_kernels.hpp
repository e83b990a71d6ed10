// The planner never gives small problems the large tiles, so these functions run each default kernel directly.
#pragma once

#include "exact.hpp"

std::vector<Case> cases_for(const detail::KernelInfo& kernel, bool are_many);

/// The kernels that a call has on `Exec`, and the schedules by which each of them could run one product.
template <class Chosen, class Exec, class A, class B, class C, class Epilogue = detail::NoEpilogue>
class Ways {
    using Problem = decltype(detail::checked_problem<Exec, Chosen>(A{}, B{}, C{}, {}, std::declval<Epilogue>()));

public:
    static const detail::Catalogue& catalogue() { return detail::ProductOf<Chosen, Exec, Problem>::catalogue(); }

    Ways(const Exec& exec, const A& a, const B& b, const C& c, const detail::OptionsFor<A>& options,
         const Epilogue& epilogue = {})
        : exec_(exec), problem_(detail::checked_problem<Exec, Chosen>(a, b, c, options, epilogue)) {}

    [[nodiscard]] std::vector<detail::Schedule> of(std::size_t entry) const {
        return detail::Planner(catalogue().entries(), work_, exec_.device()).ways_to_run(entry);
    }

    void run(const detail::Schedule& way) const {
        const auto scratch = exec_.borrow(way.scratch_bytes);
        detail::Planned{catalogue(), work_, exec_.device(), way}.launch(exec_, problem_,
                                                                        static_cast<std::byte*>(scratch.data()));
    }

private:
    Exec exec_;
    Problem problem_;
    detail::Workload work_ = detail::workload_of(problem_);
};

/// Runs the default kernel at `entry`, by the schedule that `variant` selects. If the kernel cannot take the product,
/// this runs `multiply` instead, and leaves `ran` alone.
template <class Exec, class Chosen>
struct RunDefaultKernel {
    Exec exec;
    std::size_t entry;
    unsigned variant;
    bool* ran;

    template <class A, class B, class C>
    void operator()(const A& a, const B& b, const C& c, const detail::OptionsFor<A>& options) const {
        const Ways<Chosen, Exec, A, B, C> ways(exec, a, b, c, options);
        const std::vector<detail::Schedule> all = ways.of(entry);
        if (all.empty()) return run_fallback(a, b, c, options);
        ways.run(all[variant % all.size()]);
        *ran = true;
    }

private:
    /// In the emulator this is the plain loop, since the executor may have no kernel for the product.
    template <class A, class B, class C>
    void run_fallback(const A& a, const B& b, const C& c, const detail::OptionsFor<A>& options) const {
        if constexpr (on_gpu) detail::multiply_on<Chosen>(exec, a, b, c, options, detail::NoEpilogue{});
        else multiply(a, b, c, options);
    }
};

template <class T, class LayoutA, class LayoutB, class Output, class Chosen, class Exec>
using DefaultWays = Ways<Chosen, Exec, MatrixView<T, LayoutA, Target>, MatrixView<T, LayoutB, Target>,
                         MatrixView<Output, RowMajor, Target>>;

/// Checks that each kernel which is in the executor's build, and fits its GPU, runs and is exact. Returns how many
/// there were. emulator/superseded.cpp runs the kernels that a build for Hopper leaves out.
template <class T, class LayoutA, class LayoutB, class Output, class Chosen, class Exec>
int run_default_kernels(const Exec& exec) {
    const auto entries = DefaultWays<T, LayoutA, LayoutB, Output, Chosen, Exec>::catalogue().entries();
    const detail::DeviceInfo device = exec.device();
    int tested = 0;
    for (std::size_t entry = 0; entry < entries.size(); ++entry) {
        const detail::KernelInfo& kernel = entries[entry].kernel;
        if (!Exec::may_have(kernel) || !kernel.is_built_with(device.built_for)) continue;
        if (kernel.shared_bytes > device.shared_bytes) continue;
        INFO("kernel ", entry, ", ", kernel.tile);
        bool ran = false;
        std::mt19937 generator(static_cast<unsigned>(entry + 2 * sizeof(T)));
        unsigned variant = 0;
        for (const Case& test : cases_for(kernel, is_target_fast())) {
            check_exact<T, LayoutA, LayoutB, RowMajor, Output>(
                test, RunDefaultKernel<Exec, Chosen>{exec, entry, variant, &ran});
            variant = generator();
        }
        CHECK(ran);
        ++tested;
    }
    return tested;
}

template <class T, class LayoutA, class LayoutB, class Output = T, class Chosen = detail::Choices<>,
          class Exec = Executor>
void check_default_kernels(Exec exec = executor()) {
    CHECK(run_default_kernels<T, LayoutA, LayoutB, Output, Chosen>(exec) > 0);
}

/// Every default kernel of a pair of layouts, and seeded random calls through the planner.
template <class T, class LayoutA, class LayoutB, class Output, class... Choices>
void check_layouts(unsigned seed) {
    check_default_kernels<T, LayoutA, LayoutB, Output, detail::Choices<Choices...>>();
    std::mt19937 generator(seed);
    // The second call is the transposed product of the first, so the two share their kernels.
    using detail::OtherLayout;
    for (int i = 0; i < random_cases(25, 3); ++i) {
        check_exact<T, LayoutA, LayoutB, RowMajor, Output>(random_case(generator, is_target_fast() ? 300 : 100),
                                                           Run<Choices...>{});
        check_exact<T, OtherLayout<LayoutB>, OtherLayout<LayoutA>, ColMajor, Output>(
            random_case(generator, is_target_fast() ? 300 : 100), Run<Choices...>{});
    }
}

template <class T, class Output = T, class... Choices>
void check_row_major(unsigned seed) {
    check_layouts<T, RowMajor, RowMajor, Output, Choices...>(seed);
    // C is a 128 x 79 block of an aligned 128 x 128 matrix.
    check_exact<T, RowMajor, RowMajor, RowMajor, Output>({.m = 128, .n = 79, .k = 32, .c = {0, 49}}, Run<Choices...>{});
    // 35 x 79 x 19 with guard elements on every side of C.
    check_exact<T, RowMajor, RowMajor, RowMajor, Output>({.m = 35, .n = 79, .k = 19, .c = {200, 21}},
                                                         Run<Choices...>{});
}

/// In the first two pairs of layouts, each input is K-major once. The other two are slow tests.
template <class T, class Output = T, class... Choices>
void check_type(unsigned seed) {
    check_row_major<T, Output, Choices...>(4 * seed);
    check_layouts<T, ColMajor, ColMajor, Output, Choices...>(4 * seed + 3);
    if constexpr (are_all_tests_run) {
        check_layouts<T, RowMajor, ColMajor, Output, Choices...>(4 * seed + 1);
        check_layouts<T, ColMajor, RowMajor, Output, Choices...>(4 * seed + 2);
    }
}
